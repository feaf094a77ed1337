#include "models/buffer/buffer_table.h"

void buffer_table_init(BufferTable *table, Arena *arena, BufferDescriptor *descriptors,
                       int64_t buffers, int partitions)
{
    int64_t buckets = 1;
    while (buckets < buffers)
        buckets *= 2;

    *table = (BufferTable){
        .descriptors = descriptors,
        .buckets = arena_alloc_dense(arena, buckets * sizeof(uint32_t)),
        .bucket_mask = (uint32_t)(buckets - 1),
        .partition_count = partitions,
        .partitions = lwlock_create_array(arena, partitions, WAIT_BUFFER_MAPPING),
    };
    for (int i = 0; i < PLACED_FORKS; i++)
        table->fork_starts[i] = (uint32_t)scramble(i);
}

void buffer_table_place_fork(BufferTable *table, const Fork *fork)
{
    if (fork->number < PLACED_FORKS && fork->blocks > 0) {
        table->fork_starts[fork->number] = table->buckets_placed;
        table->buckets_placed += fork->blocks;
    }
}

void buffer_table_insert(BufferTable *table, BufferDescriptor *descriptor, PageTag tag)
{
    uint32_t *bucket = buffer_table_bucket(table, tag);
    descriptor->tag = tag;
    descriptor->next_in_bucket = *bucket;
    *bucket = (uint32_t)(descriptor - table->descriptors) + 1;
}

void buffer_table_delete(BufferTable *table, BufferDescriptor *descriptor)
{
    uint32_t *link = buffer_table_bucket(table, descriptor->tag);
    while (&table->descriptors[*link - 1] != descriptor)
        link = &table->descriptors[*link - 1].next_in_bucket;
    *link = descriptor->next_in_bucket;

    *descriptor = (BufferDescriptor){
        .borrowed = descriptor->borrowed,
        .flags = descriptor->flags & BUFFER_ON_FREE_LIST,
    };
}
