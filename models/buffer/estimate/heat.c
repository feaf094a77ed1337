#include "models/buffer/estimate/heat.h"

#include "sim/map.h"

enum {
    LEAST_COUNT_PER_RANGE = 200,
    VISIT_ACCESSES_PER_CLIENT = 32,
    LEAST_VISITS_TO_STAND_OUT = 4,
    TIMES_THE_MEAN_TO_STAND_OUT = 4,
};

/* A range in which the pilot saw nothing is rarely used, not never. */
static const double VISITS_OF_AN_UNSEEN_RANGE = 0.3;

typedef struct PageHeat {
    int64_t visit_began; /* as a count of accesses */
    int32_t visits, changes;
    bool changed; /* in this visit */
} PageHeat;

struct Heat {
    Arena *arena;
    int64_t accesses, visit_length;
    VECTOR(Block) blocks; /* by fork */
    Map pages;
};

static void observe(void *context, PageEvent event, const Fork *fork, Block block)
{
    Heat *heat = context;

    heat->accesses += event != PAGE_CHANGED;
    if (event == PAGE_READ_BY_RING || fork->number >= (uint32_t)heat->blocks.count ||
        block >= heat->blocks.items[fork->number])
        return;

    uint64_t key = (uint64_t)fork->number << 32 | block;
    PageHeat *page = map_get(&heat->pages, key).pointer;
    if (event == PAGE_CHANGED) {
        if (page && !page->changed)
            page->changes += page->changed = true;
        return;
    }
    if (!page)
        page = map_place(&heat->pages, heat->arena, key)->pointer =
            ARENA_NEW(heat->arena, PageHeat);
    if (page->visits == 0 || heat->accesses - page->visit_began > heat->visit_length)
        *page = (PageHeat){heat->accesses, page->visits + 1, page->changes, false};
}

Heat *heat_create(const BufferPool *pool)
{
    Arena *arena = pool->instance->arena;
    Heat *heat = ARENA_NEW(arena, Heat);

    heat->arena = arena;
    for (int i = 0; i < pool->forks.count; i++)
        VECTOR_ADD(arena, heat->blocks) = i > 0 ? pool->forks.items[i]->blocks : 0;
    return heat;
}

void heat_watch(Heat *heat, BufferPool *pool, int clients)
{
    heat->visit_length = smaller(VISIT_ACCESSES_PER_CLIENT * clients, pool->size / 8);
    pool->observer = observe;
    pool->observer_context = heat;
}

int range_counts_resolution(const RangeCounts *ranges, Block blocks)
{
    int parts = 1;
    while (2 * parts <=
           smaller(smaller(HEAT_RANGES, blocks), ranges->total / LEAST_COUNT_PER_RANGE))
        parts *= 2;
    return parts;
}

double range_counts_mean(const RangeCounts *ranges, int part, int parts, Block blocks)
{
    int width = HEAT_RANGES / parts;
    int64_t count = 0;
    for (int i = part * width; i < (part + 1) * width; i++)
        count += ranges->counts[i];
    return (double)count /
           (range_first_block(part + 1, parts, blocks) - range_first_block(part, parts, blocks));
}

typedef struct ForkHeat {
    RangeCounts visits, changes;
    RangeCounts all_visits; /* with those of the pages that stand out */
    int parts;
} ForkHeat;

static PageTag tag_of(const MapEntry *entry)
{
    return (PageTag){(uint32_t)(entry->key >> 32), (Block)entry->key};
}

HeatClasses heat_classify(const Heat *heat, Arena *arena, double seconds)
{
    ForkHeat **forks = ARENA_ARRAY(heat->arena, ForkHeat *, heat->blocks.count);
    const MapEntry *end = heat->pages.entries + heat->pages.room;
    HeatClasses classes = {0};

    /* The more visits a fork has had, the more finely it is divided into ranges. */
    for (const MapEntry *entry = heat->pages.entries; entry != end; entry++) {
        const PageHeat *page = entry->value.pointer;
        PageTag tag = tag_of(entry);
        if (!page)
            continue;
        if (!forks[tag.fork])
            forks[tag.fork] = ARENA_NEW(heat->arena, ForkHeat);
        ForkHeat *fork = forks[tag.fork];
        range_counts_add(&fork->all_visits, tag.block, heat->blocks.items[tag.fork], page->visits);
        fork->parts = range_counts_resolution(&fork->all_visits, heat->blocks.items[tag.fork]);
    }

    /* A page that is much hotter than its range, such as an index's root, is a class of its own. */
    for (const MapEntry *entry = heat->pages.entries; entry != end; entry++) {
        const PageHeat *page = entry->value.pointer;
        PageTag tag = tag_of(entry);
        if (!page)
            continue;
        ForkHeat *fork = forks[tag.fork];
        Block blocks = heat->blocks.items[tag.fork];
        int part = (int)((int64_t)tag.block * fork->parts / blocks);
        if (page->visits >= LEAST_VISITS_TO_STAND_OUT &&
            page->visits > TIMES_THE_MEAN_TO_STAND_OUT *
                               range_counts_mean(&fork->all_visits, part, fork->parts, blocks)) {
            VECTOR_ADD(arena, classes) =
                (HeatClass){tag.fork, tag.block, tag.block + 1, page->visits / seconds,
                            page->changes / seconds};
        } else {
            range_counts_add(&fork->visits, tag.block, blocks, page->visits);
            range_counts_add(&fork->changes, tag.block, blocks, page->changes);
        }
    }

    /* The other pages are classed by their range of the fork. */
    for (int number = 0; number < heat->blocks.count; number++) {
        const ForkHeat *fork = forks[number];
        Block blocks = heat->blocks.items[number];
        for (int part = 0; fork && part < fork->parts; part++) {
            HeatClass range = {
                number, range_first_block(part, fork->parts, blocks),
                range_first_block(part + 1, fork->parts, blocks),
                range_counts_mean(&fork->visits, part, fork->parts, blocks) / seconds,
                range_counts_mean(&fork->changes, part, fork->parts, blocks) / seconds};
            if (range.visits <= 0)
                range.visits = VISITS_OF_AN_UNSEEN_RANGE / (range.end - range.first) / seconds;
            VECTOR_ADD(arena, classes) = range;
        }
    }
    return classes;
}
