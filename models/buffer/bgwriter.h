/*
 * The background writer (bgwriter.c, BgBufferSync). Each round it guesses how many buffers will be
 * allocated before the next, and cleans that many reusable ones ahead of the clock hand.
 *
 * Under an eviction policy that has no hand it goes round the pool once and then finds nothing to
 * do. Left out: the snapshots of running transactions that it logs for standbys.
 */
#pragma once

#include "models/buffer/pool.h"

void bgwriter_start(BufferPool *pool);
