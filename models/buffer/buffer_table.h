/*
 * The buffer table (buf_table.c): a chained hash table from page to buffer, under partition locks.
 * The chains run through the descriptors. The callers lock, and charge the time.
 * Left out: the spinlock on the table's free entries.
 */
#pragma once

#include "models/buffer/descriptor.h"

typedef struct BufferTable {
    BufferDescriptor *descriptors;
    uint32_t *buckets; /* a buffer's position plus one */
    uint32_t bucket_mask;
    int partition_count;
    LWLock *partitions;
} BufferTable;

void buffer_table_init(BufferTable *table, Arena *arena, BufferDescriptor *descriptors,
                       int64_t buffers, int partitions);

static inline uint64_t page_tag_hash(PageTag tag)
{
    return scramble((uint64_t)tag.fork << 32 | tag.block);
}

static inline LWLock *buffer_table_partition(const BufferTable *table, uint64_t hash)
{
    return &table->partitions[(hash >> 32) * (uint64_t)table->partition_count >> 32];
}

static inline BufferDescriptor *buffer_table_lookup(const BufferTable *table, PageTag tag,
                                                    uint64_t hash)
{
    for (uint32_t link = table->buckets[hash & table->bucket_mask]; link;) {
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
