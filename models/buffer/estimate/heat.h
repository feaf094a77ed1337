/*
 * How often a pilot run used each page, for a warm start.
 *
 * A short run sees few of a large table's pages. So pages are counted one by one only if they
 * stand out, and otherwise by ranges of their file. Accesses that follow each other closely, as
 * within one statement, are one *visit*: they say nothing of how soon the page is needed again.
 */
#pragma once

#include "models/buffer/pool.h"

typedef struct Heat Heat;

/* For a new server. Only the pages that exist now will count, as the real run starts with no more.
 */
Heat *heat_create(const BufferPool *pool);

/* Observes the pool from now on, but not reads through a ring. */
void heat_watch(Heat *heat, BufferPool *pool, int clients);

/* Pages of one fork that are used alike. */
typedef struct HeatClass {
    uint32_t fork;
    Block first, end;
    double visits, changes; /* of one page, a second */
} HeatClass;

typedef VECTOR(HeatClass) HeatClasses;

/* Single hot pages come first; the ranges that follow include them again. */
HeatClasses heat_classify(const Heat *heat, Arena *arena, double seconds);

enum { HEAT_RANGES = 256 };

/* The counts of one file's HEAT_RANGES equal parts. */
typedef struct RangeCounts {
    int64_t total;
    int64_t counts[HEAT_RANGES];
} RangeCounts;

static inline void range_counts_add(RangeCounts *ranges, Block block, Block blocks, int64_t count)
{
    ranges->counts[(int64_t)block * HEAT_RANGES / blocks] += count;
    ranges->total += count;
}

/* Into how many parts the counts can be divided and still be more than noise: a power of two. */
int range_counts_resolution(const RangeCounts *ranges, Block blocks);

static inline Block range_first_block(int part, int parts, Block blocks)
{
    return (Block)divide_up((int64_t)part * blocks, parts);
}

/* For one page of that part, on average. */
double range_counts_mean(const RangeCounts *ranges, int part, int parts, Block blocks);
