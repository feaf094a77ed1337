/*
 * The buffer table (buf_table.c): a chained hash table from page to buffer, under partition locks.
 * The chains run through the descriptors. The callers lock, and charge the time.
 */
#pragma once

#include "models/buffer/descriptor.h"

enum { PLACED_FORKS = 64 };

typedef struct BufferTable {
    BufferDescriptor *descriptors;
    uint32_t *buckets; /* a buffer's position plus one */
    uint32_t bucket_mask;
    int partition_count;
    LWLock *partitions;
    uint32_t fork_starts[PLACED_FORKS]; /* the bucket of block 0 */
    uint32_t buckets_placed;
} BufferTable;

void buffer_table_init(BufferTable *table, Arena *arena, BufferDescriptor *descriptors,
                       int64_t buffers, int partitions);

/*
 * For a fork that has no page in the table yet. The first few are laid end to end, so that they
 * share no bucket if there are enough.
 */
void buffer_table_place_fork(BufferTable *table, const Fork *fork);

/* Neighbouring blocks scatter over the partitions, as in PostgreSQL. */
static inline LWLock *buffer_table_partition(const BufferTable *table, PageTag tag)
{
    uint64_t hash = scramble((uint64_t)tag.fork << 32 | tag.block);
    return &table->partitions[(hash >> 32) * (uint64_t)table->partition_count >> 32];
}

/* But they have neighbouring buckets, which only the host's caches notice. */
static inline uint32_t *buffer_table_bucket(const BufferTable *table, PageTag tag)
{
    uint64_t start =
        likely(tag.fork < PLACED_FORKS) ? table->fork_starts[tag.fork] : scramble(tag.fork);
    return &table->buckets[(start + tag.block) & table->bucket_mask];
}

static inline BufferDescriptor *buffer_table_lookup(const BufferTable *table, PageTag tag)
{
    for (uint32_t link = *buffer_table_bucket(table, tag); link;) {
        BufferDescriptor *descriptor = &table->descriptors[link - 1];
        if (page_tag_equal(descriptor->tag, tag))
            return descriptor;
        link = descriptor->next_in_bucket;
    }
    return NULL;
}

/* Gives an untagged descriptor its tag. */
void buffer_table_insert(BufferTable *table, BufferDescriptor *descriptor, PageTag tag);

/* Clears the descriptor's tag, usage count, LSN and the flags of its page. */
void buffer_table_delete(BufferTable *table, BufferDescriptor *descriptor);
