/*
 * The checkpointer (checkpointer.c, CreateCheckPoint): starts a checkpoint after
 * checkpoint_timeout, after enough WAL, or on request, and spreads its writes over
 * checkpoint_completion_target of the time or WAL until the next. In between it absorbs fsync
 * requests.
 *
 * On a standby it makes restartpoints in the same way, each from a checkpoint record that has been
 * replayed. Left out: a primary's control file, and shutdown.
 */
#pragma once

#include "models/buffer/pool.h"
#include "models/transam/transam.h"

typedef struct Checkpointer Checkpointer;

/* No checkpoint is due by time until checkpointer_start_timer. The other triggers work at once. */
Checkpointer *checkpointer_start(BufferPool *pool, Transam *transam);

/* CHECKPOINT: hurries any checkpoint in progress, then waits for a whole one at full speed. */
void checkpointer_request_and_wait(Proc *self, Checkpointer *checkpointer);

typedef struct CheckpointPhase {
    /* Pages changed within this time carry no image at their next change. At most the age. */
    Time since_redo;
    /*
     * Pages changed within this time, and not evicted since, are dirty. While a checkpoint is
     * writing, that goes back to the redo point before its own.
     */
    Time since_clean;
} CheckpointPhase;

/*
 * Call once, at the start of the measured run, with `caller` in exact order. Puts the checkpointer
 * where it would be `age` after a checkpoint, had WAL been written at that rate all along: its
 * timer, its count of WAL, and any checkpoint that would be writing. That one resumes once the
 * caller yields, with its remaining share of the buffers that are dirty then.
 *
 * If real checkpoints have begun already, while the run was settling, they go on undisturbed, and
 * the result describes them.
 */
CheckpointPhase checkpointer_start_timer(const Process *caller, Checkpointer *checkpointer,
                                         Time age, double wal_bytes_per_second);

/*
 * In place of that, for a run that has settled with staggered checkpoints (stagger.h) and will last
 * about `window`. They stay staggered for as much of it as leaves whole cycles of real ones.
 */
void checkpointer_start_staggered(const Process *caller, Checkpointer *checkpointer, Time window);
