#include "models/run/shadows.h"

#include "models/buffer/estimate/shadow.h"
#include "models/buffer/estimate/warm.h"
#include "models/buffer/ring.h"
#include "models/transam/slru.h"

enum {
    SMALLEST_POOL = 128,
    RANGE_OF_POOLS = 512, /* the data, or the memory, over the smallest pool worth trying */
    SMALLEST_SLRU = 16,
    LARGEST_SLRU = 131072,
};

typedef VECTOR(int64_t) Sizes;

/* In ascending order. The largest holds the data with room to grow, or fills the machine. */
static Sizes pool_sizes(Arena *arena, const Scenario *scenario, const BufferPool *pool)
{
    Sizes sizes = {0};
    const RunPlan *run = &scenario->run;

    for (int i = 0; i < run->shadow_sizes.count; i++)
        VECTOR_ADD(arena, sizes) = run->shadow_sizes.items[i];
    if (sizes.count > 0)
        return sizes;

    int64_t memory = scenario->machine.memory_bytes / PAGE_BYTES;
    int64_t data = smaller(buffer_pool_data_pages(pool), memory);
    int64_t largest = smaller(larger(2 * data, pool->size), memory);
    /* The sizes go as 2, 3, 4, 6, 8, 12 and so on. */
    for (int64_t size = SMALLEST_POOL; size <= largest; size += size / (size & (size - 1) ? 3 : 2))
        if (size >= data / RANGE_OF_POOLS)
            VECTOR_ADD(arena, sizes) = size;
    return sizes;
}

size_t shadows_host_bytes(const Scenario *scenario)
{
    Arena *arena = arena_create();
    const Cluster *cluster = cluster_build(arena, scenario, (SimulationHooks){0});
    Sizes sizes = pool_sizes(arena, scenario, cluster->subject->storage->pool);
    size_t bytes = 0;

    for (int i = 0; i < sizes.count; i++)
        bytes += buffer_pool_host_bytes(sizes.items[i]);
    arena_destroy(arena);
    return bytes;
}

static int tables_scanned_by_ring(const BufferPool *pool, int64_t size)
{
    int tables = 0;
    for (int i = 1; i < pool->forks.count; i++)
        tables += pool->forks.items[i]->kind == FORK_HEAP &&
                  scan_is_large(pool->forks.items[i]->blocks, size);
    return tables;
}

/* A scan through a ring warms nothing, so sizes share a pilot only if the same scans have one. */
static bool warm_pools(Cluster *cluster, const Pilot *pilot, Error *error)
{
    const BufferPool *real = cluster->subject->storage->pool;
    HeatClasses classes = pilot->classes[cluster->subject != cluster->primary];
    int64_t piloted_size = real->size;

    for (int i = real->shadows.count - 1; i >= 0; i--) {
        BufferPool *pool = &real->shadows.items[i]->pool;
        if (buffer_pool_holds_everything(pool)) {
            buffer_pool_warm(pool, (HeatClasses){0}, 0, (WarmPulse){0});
            continue;
        }
        if (classes.count == 0 || tables_scanned_by_ring(real, pool->size) !=
                                      tables_scanned_by_ring(real, piloted_size)) {
            piloted_size = pool->size;
            if (!pilot_heat_at_size(cluster, pilot, pool->size, &classes, error))
                return false;
        }
        buffer_pool_warm(pool, classes, 0, (WarmPulse){0});
    }
    return true;
}

bool shadows_create(Cluster *cluster, const Pilot *pilot, Error *error)
{
    Storage *storage = cluster->subject->storage;
    Sizes sizes = pool_sizes(cluster->arena, cluster->scenario, storage->pool);

    for (int kind = 0; kind < SLRU_KIND_COUNT; kind++)
        for (int size = SMALLEST_SLRU; size <= LARGEST_SLRU; size *= 2)
            slru_add_shadow(transam_slru(storage->transam, kind), size);
    for (int i = 0; i < sizes.count; i++) {
        Shadow *shadow = shadow_add(storage->pool, sizes.items[i]);
        if (!cluster->scenario->run.warm)
            buffer_pool_fill_catalogs(&shadow->pool, UINT32_MAX);
    }
    return !cluster->scenario->run.warm || warm_pools(cluster, pilot, error);
}
