/* The multixacts' part in starting the server and in ending a transaction. */
#pragma once

#include "models/transam/transam_state.h"

void multixacts_init(MultiXacts *multixacts, SlruStorage storage);

/* The two halves of AtEOXact_MultiXact. PREPARE does only the first. */
void multixact_forget_reads(Xact *xact);
void multixact_end_membership(Xact *xact, Transaction *transaction);
