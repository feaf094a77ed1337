/*
 * Staggered checkpoints, by which a window that is shorter than a checkpoint cycle stands for all
 * of it. Each page has a redo point of its own, at a random moment of the cycle, so that images and
 * the checkpointer's writes come at the cycle's mean rate and not in a burst.
 *
 * A change then needs an image with the chance that a redo point has passed since the page's last
 * change: that time over the length of a cycle. The page's LSN gives the time. For a page that the
 * run has not changed yet it is drawn, at the rate at which the run is reaching its neighbours.
 *
 * Left out: what a burst does beyond its mean, such as a queue at the device, and the fsyncs that
 * end a checkpoint.
 */
#pragma once

#include "models/buffer/pool.h"

typedef struct Stagger Stagger;

/* For a server that has had no checkpoint. It applies while it is the pool's `stagger`. */
Stagger *stagger_create(BufferPool *pool);

/*
 * Call before asking whether a change needs an image, which would take `image_bytes`. Moves the
 * page's LSN to that side of the log's redo point on which it is of its own.
 */
void stagger_date_page(Stagger *stagger, const Proc *self, PageTag tag, Lsn *lsn, int image_bytes);

/* Keeps the rates found so far: what follows is not all a steady load. */
void stagger_freeze(Stagger *stagger);

typedef struct Cycle {
    double seconds, wal_bytes;
    double writes; /* by the checkpointer */
} Cycle;

/* As far as the run has shown it, but for its writes. */
Cycle stagger_cycle(const Stagger *stagger);

/* Makes those pages dirty that a checkpoint would find so, and describes the cycle. */
Cycle stagger_dirty_pool(Stagger *stagger, Time now);
