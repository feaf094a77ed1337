#include "models/buffer/drop_misses.h"

#include "models/buffer/freelist.h"

#include <math.h>

/* As dynahash lays the table out. */
enum { POINTER_BYTES = 8, BUCKETS_PER_SEGMENT = 256, ENTRY_BYTES = 40 };

/* An entry of 8 bytes maps a page of 4 kB. */
enum { BYTES_MAPPED_PER_BYTE = 512 };

static RandomReads random_reads(const Machine *machine, double bytes)
{
    return (RandomReads){1, exp(-CACHE_LINE_BYTES / bytes),
                         machine_random_access_ns(machine, bytes)};
}

static double read_ns(RandomReads *reads, double unseen_ns)
{
    double ns = reads->unseen * unseen_ns + (1 - reads->unseen) * reads->again_ns;

    /* Arithmetic on the smallest numbers is slow. */
    reads->unseen = reads->unseen > 1e-9 ? reads->unseen * reads->remaining : 0;
    return ns;
}

DropMisses drop_misses_begin(BufferPool *pool)
{
    const Machine *machine = pool->instance->machine;

    /* This much has passed through the cache since the last drop, or a poolful before the first. */
    int64_t allocations = pool->strategy.allocations;
    int64_t pages = pool->has_dropped ? allocations - pool->allocations_at_drop : pool->size;
    double passed = (double)pool->size * TABLE_BYTES_PER_BUFFER + (double)pages * PAGE_BYTES;
    pool->has_dropped = true;
    pool->allocations_at_drop = allocations;

    double buckets = 1;
    while (buckets < (double)(pool->size + pool->table.partition_count))
        buckets *= 2;
    return (DropMisses){
        .random_ns = machine_random_access_ns(machine, passed),
        .next_line_ns = machine_scan_line_ns(machine, passed),
        .entries_per_bucket = (double)buffer_pool_used(pool) / buckets,
        .directory = random_reads(machine, buckets / BUCKETS_PER_SEGMENT * POINTER_BYTES),
        .share_walking = fmax(0, 1 - machine->costs.tlb_reach / (buckets * POINTER_BYTES)),
        .page_tables = random_reads(machine, buckets * POINTER_BYTES / BYTES_MAPPED_PER_BYTE),
        .buckets = random_reads(machine, buckets * POINTER_BYTES),
    };
}

double drop_misses_search_ns(DropMisses *misses, Found found)
{
    double ns = read_ns(&misses->directory, misses->random_ns) +
                read_ns(&misses->buckets, misses->random_ns) +
                misses->share_walking * read_ns(&misses->page_tables, misses->random_ns);

    /* A chain grows at its tail, so the oldest page is at its head. */
    if (found == FOUND_NEXT)
        return ns + misses->next_line_ns * ENTRY_BYTES / CACHE_LINE_BYTES;
    double entries =
        found == FOUND_ANYWHERE ? 1 + misses->entries_per_bucket / 2 : misses->entries_per_bucket;
    return ns + entries * misses->random_ns;
}
