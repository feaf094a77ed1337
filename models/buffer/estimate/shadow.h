/*
 * Shadow pools: pools of other sizes that see every access of the real one, take no simulated time,
 * and only count their misses. A clock sweep has no stack property (a larger pool need not hold all
 * that a smaller one does), so each size has to run the policy for itself.
 *
 * Each has its own free list, hand, usage counts and rings, and decides by its own size whether a
 * scan needs a ring. A page is pinned in a shadow for as long as it is in the real pool.
 *
 * Left out: what another size would do to the order of the accesses. That covers the pace of each
 * client, and whether sequential scans are synchronised.
 */
#pragma once

#include "models/buffer/pool_state.h"

/* Adds an empty one. Only before any ring is made. */
Shadow *shadow_add(BufferPool *pool, int64_t size);

static inline int64_t shadow_reads(const Shadow *shadow, const Fork *fork)
{
    return (int)fork->number < shadow->reads.room ? shadow->reads.items[fork->number] : 0;
}

/* The process has just pinned the page, perhaps not for the first time. */
void shadows_note_read(BufferUser *user, const Buffer *buffer, Ring *ring);

/* `first` is the first of `count` new pages, which count as read if `as_reads` is set. */
void shadows_note_extension(BufferPool *pool, const Buffer *first, int count, Ring *ring,
                            bool as_reads);

void shadows_note_change(BufferPool *pool, PageTag tag, Lsn lsn);

/* The fork is about to lose its blocks from `kept` on. */
void shadows_note_cut(BufferPool *pool, const Fork *fork, Block kept);
