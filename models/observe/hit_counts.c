#include "models/observe/hit_counts.h"

#include "models/buffer/estimate/shadow.h"
#include "models/transam/slru.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The busiest relations get metrics of their own. */
enum { MOST_RELATIONS = 32 };

/* Of all the files that have had one relation's number. */
typedef struct RelationCounts {
    uint32_t relation;
    int64_t accesses;
    int64_t reads[]; /* of the real pool, then of each shadow */
} RelationCounts;

struct HitCounts {
    Map by_relation;
    VECTOR(RelationCounts *) relations;
    IoCounts io[BACKEND_TYPE_COUNT][IO_CONTEXT_COUNT];
    Time io_worker_ns;
    int64_t slru_accesses[SLRU_KIND_COUNT];
    int64_t *slru_reads[SLRU_KIND_COUNT]; /* by shadow */
};

static RelationCounts *relation_counts_create(Arena *arena, const BufferPool *pool)
{
    return arena_alloc(arena, sizeof(RelationCounts) + (1 + pool->shadows.count) * sizeof(int64_t));
}

const HitCounts *hit_counts_take(Arena *arena, const Server *server)
{
    const BufferPool *pool = server->storage->pool;
    HitCounts *counts = ARENA_NEW(arena, HitCounts);

    memcpy(counts->io, server->instance->stats.io, sizeof counts->io);
    counts->io_worker_ns = server->instance->stats.io_worker_ns;
    for (int i = 1; i < pool->forks.count; i++) {
        const Fork *fork = pool->forks.items[i];
        if (fork->kind == FORK_SEQUENCE || fork->hits + fork->reads == 0)
            continue;
        MapValue *place = map_place(&counts->by_relation, arena, fork->relation);
        if (!place->pointer)
            place->pointer = VECTOR_ADD(arena, counts->relations) =
                relation_counts_create(arena, pool);

        RelationCounts *relation = place->pointer;
        relation->relation = fork->relation;
        relation->accesses += fork->hits + fork->reads;
        relation->reads[0] += fork->reads;
        for (int k = 0; k < pool->shadows.count; k++)
            relation->reads[1 + k] += shadow_reads(pool->shadows.items[k], fork);
    }
    for (int kind = 0; kind < SLRU_KIND_COUNT; kind++) {
        const Slru *slru = transam_slru(server->storage->transam, kind);
        const SlruCounts *own = &server->instance->stats.slru[kind];

        counts->slru_accesses[kind] = own->blks_hit + own->blks_read;
        counts->slru_reads[kind] = ARENA_ARRAY(arena, int64_t, slru->shadows.count + 1);
        for (int i = 0; i < slru->shadows.count; i++)
            counts->slru_reads[kind][i] = slru->shadows.items[i]->shadow_reads;
    }
    return counts;
}

static void add_counts(RelationCounts *sum, const RelationCounts *part, int sign,
                       const BufferPool *pool)
{
    sum->accesses += sign * part->accesses;
    for (int i = 0; i <= pool->shadows.count; i++)
        sum->reads[i] += sign * part->reads[i];
}

static int busiest_first(const void *left, const void *right)
{
    const RelationCounts *a = *(RelationCounts *const *)left, *b = *(RelationCounts *const *)right;
    if (a->accesses != b->accesses)
        return a->accesses > b->accesses ? -1 : 1;
    return a->relation < b->relation ? -1 : 1;
}

/* Tables that one statement makes under several names share its metrics, so these accumulate. */
static void add_shadow_reads(const BufferPool *pool, const RelationCounts *counts,
                             const char *prefix, Outcome *outcome)
{
    Arena *arena = outcome->arena;

    for (int i = 0; i < pool->shadows.count; i++) {
        const Shadow *shadow = pool->shadows.items[i];
        if (!shadow->exhausted)
            metrics_accumulate(
                arena, &outcome->metrics,
                arena_printf(arena, "%sblks_read_at.%lld", prefix, (long long)shadow->pool.size),
                (double)counts->reads[1 + i]);
    }
}

static void add_relation(const Server *server, const RelationCounts *counts, Outcome *outcome)
{
    Arena *arena = outcome->arena;
    const char *name = catalog_relation_name(&server->catalog, counts->relation);
    if (!name || counts->accesses == 0)
        return;

    const char *prefix = arena_printf(arena, "relation.%s.", name);
    metrics_accumulate(arena, &outcome->metrics, arena_printf(arena, "%sblks_hit", prefix),
                       (double)(counts->accesses - counts->reads[0]));
    metrics_accumulate(arena, &outcome->metrics, arena_printf(arena, "%sblks_read", prefix),
                       (double)counts->reads[0]);
    add_shadow_reads(server->storage->pool, counts, prefix, outcome);
}

/* pg_stat_io, without its zeros. */
static void add_io(const HitCounts *before, const HitCounts *after, Outcome *outcome)
{
#define X(id, name) name,
    static const char *const types[] = {BACKEND_TYPES(X)}, *const contexts[] = {IO_CONTEXTS(X)};
#undef X

    for (int type = 0; type < BACKEND_TYPE_COUNT; type++) {
        for (int context = 0; context < IO_CONTEXT_COUNT; context++) {
            const IoCounts *from = &before->io[type][context], *to = &after->io[type][context];
#define X(name)                                                                               \
    if (to->name > from->name)                                                                \
        outcome_add(outcome, (double)(to->name - from->name), "io.%s.%s." #name, types[type], \
                    contexts[context]);
            IO_COUNTS(X)
#undef X
        }
    }
}

void hit_counts_add_metrics(const HitCounts *before, const Server *server, Outcome *outcome)
{
    const BufferPool *pool = server->storage->pool;
    Arena *arena = server->instance->arena;
    const HitCounts *after = hit_counts_take(arena, server);
    RelationCounts **relations = after->relations.items;
    RelationCounts *all = relation_counts_create(arena, pool);

    add_io(before, after, outcome);
    double worker_seconds = (double)server->instance->settings.io_workers *
                            metrics_value(&outcome->metrics, "simulated_seconds");
    if (after->io_worker_ns > before->io_worker_ns && worker_seconds > 0)
        outcome_add(
            outcome,
            fmin(time_in_seconds(after->io_worker_ns - before->io_worker_ns) / worker_seconds, 1),
            "io_workers_busy");
    for (int i = 0; i < after->relations.count; i++) {
        const RelationCounts *earlier =
            map_get(&before->by_relation, relations[i]->relation).pointer;
        if (earlier)
            add_counts(relations[i], earlier, -1, pool);
        add_counts(all, relations[i], 1, pool);
    }
    if (after->relations.count > 1)
        qsort(relations, after->relations.count, sizeof(RelationCounts *), busiest_first);
    add_shadow_reads(pool, all, "", outcome);
    for (int i = 0; i < smaller(after->relations.count, MOST_RELATIONS); i++)
        add_relation(server, relations[i], outcome);

    for (int kind = 0; kind < SLRU_KIND_COUNT; kind++) {
        const Slru *slru = transam_slru(server->storage->transam, kind);
        if (after->slru_accesses[kind] == before->slru_accesses[kind])
            continue;
        for (int i = 0; i < slru->shadows.count; i++)
            outcome_add(outcome, (double)(after->slru_reads[kind][i] - before->slru_reads[kind][i]),
                        "slru.%s.blks_read_at.%d", slru_kind_name(kind),
                        slru->shadows.items[i]->size);
    }

    for (int i = 0; i < pool->shadows.count; i++)
        if (pool->shadows.items[i]->exhausted)
            outcome_note(outcome, "a pool of %lld buffers would run out of unpinned ones",
                         (long long)pool->shadows.items[i]->pool.size);
}
