/*
 * Prepared transactions (twophase.c).
 *
 * Left out: creating and removing a state file's directory entry costs time, but not a sync.
 */
#pragma once

#include "models/transam/types.h"

typedef enum PrepareResult { PREPARE_DONE, PREPARE_NAME_IN_USE, PREPARE_NO_SLOT } PrepareResult;

/* Unless it is done, the transaction is still open, and the caller aborts it. */
PrepareResult xact_prepare(Xact *xact, int64_t name);

/* COMMIT PREPARED or ROLLBACK PREPARED. Returns false if there is no such transaction. */
bool xact_finish_prepared(Xact *xact, int64_t name, bool commit);

/* CheckPointTwoPhase: the state of those still prepared moves from the WAL to files. */
void two_phase_checkpoint(Proc *self, Transam *transam);
