/* The steps of ending a transaction that two-phase commit shares with xact.c. */
#pragma once

#include "models/transam/transam_state.h"

/* XactLogCommitRecord and XactLogAbortRecord. Returns where the record ends. */
Lsn xact_log_outcome(Xact *xact, WalKind kind, XidTree tree);

/* No checkpoint that starts between these two gets past its redo point. */
int xact_delay_checkpoints(Transam *transam);
void xact_allow_checkpoints(Transam *transam, int ticket);

void xact_release_all_savepoints(Xact *xact);

/* Forgets the backend's own side of a transaction that has ended or been prepared. */
void xact_clean_up(Xact *xact);
