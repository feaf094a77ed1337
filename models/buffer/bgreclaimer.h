/*
 * The bgreclaimer, proposed in 2014 and never committed: a process that runs the sweep ahead of
 * the backends and keeps their victims ready on the free list. It neither writes nor unmaps them,
 * so a backend checks what it takes, and sweeps for itself when the list is empty.
 *
 * The marks are as remembered of the patch, and have not been checked against it.
 */
#pragma once

#include "models/buffer/pool.h"

/* Does nothing unless the `bgreclaimer` switch is on. */
void bgreclaimer_start(BufferPool *pool);
