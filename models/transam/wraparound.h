/*
 * How far XIDs and multixacts may run ahead of the oldest that a table can still hold (varsup.c,
 * multixact.c), and the truncation of the SLRUs behind that point.
 *
 * The numbers themselves never wrap here, so they compare as plain integers.
 */
#pragma once

#include "models/transam/types.h"

/* No server holds an XID or a multixact that is older than this. */
enum { WRAPAROUND_STOP_AGE = INT32_MAX - 3000000 };

/* The next of each to be assigned. */
IdPair wraparound_next_ids(const Transam *transam);

/* `signal` stands for PMSIGNAL_START_AUTOVAC_LAUNCHER. */
void wraparound_set_signal(Transam *transam, void (*signal)(Proc *self, void *context),
                           void *context);

/* Before an assignment, under its lock. Each calls for autovacuum, or ends the run, if need be. */
void wraparound_check_xid(Proc *self, Transam *transam);
void wraparound_check_multixact(Proc *self, Transam *transam, int members);

/* MultiXactMemberFreezeThreshold: autovacuum_multixact_freeze_max_age, or less. */
int64_t wraparound_multixact_max_age(const Transam *transam);

/* vac_truncate_clog: no table holds anything older than `oldest`. */
void wraparound_truncate(Proc *self, Transam *transam, IdPair oldest);

/* The same for the past of `run.age`, in no simulated time. */
void wraparound_assume(Transam *transam, IdPair oldest);
