/*
 * A checkpoint's writing of the pool (BufferSync): mark the buffers of logged relations that are
 * dirty now, then write those that nobody else has written meanwhile. There is one tablespace.
 */
#pragma once

#include "models/buffer/pool.h"

/* Called between writes with the share (0 to 1) that is done. It may sleep. */
typedef void CheckpointPace(void *context, double progress);

/* Leaves out the first `already_done` (0 to 1) of them, for a run that starts in mid-checkpoint. */
void buffer_pool_checkpoint(BufferUser *user, double already_done, CheckpointPace *pace,
                            void *context);

/* For staggered checkpoints: writes that many dirty pages from `position` on, and advances it. */
void buffer_pool_write_next(BufferUser *user, int64_t *position, int64_t pages);
