/*
 * The cache misses of one drop of buffers.
 *
 * Headers, and the table's entries, are each met once. They are cached only as far as the last drop
 * left them so, and the pages that have come into the pool since have passed through the same
 * cache. Those of pages that came in order are neighbours, which the processor fetches ahead.
 * The table's directory and buckets are met at random, so a large drop finds more and more of them
 * where it has left them itself. Buckets beyond the TLB's reach cost a read of the page tables too.
 */
#pragma once

#include "models/buffer/pool_state.h"

/* An array that is read at random. */
typedef struct RandomReads {
    double unseen;    /* the share of its lines that this drop has yet to read */
    double remaining; /* what one read leaves of that */
    double again_ns;
} RandomReads;

typedef struct DropMisses {
    double random_ns, next_line_ns; /* for a line that this drop has not read */
    double entries_per_bucket;
    double share_walking; /* of the reads of a bucket, those that miss the TLB */
    RandomReads directory, buckets, page_tables;
} DropMisses;

DropMisses drop_misses_begin(BufferPool *pool);

typedef enum Found { FOUND_NOTHING, FOUND_ANYWHERE, FOUND_NEXT } Found;

/* One search of the table. FOUND_NEXT is for the buffer after the one that was found last. */
double drop_misses_search_ns(DropMisses *misses, Found found);
