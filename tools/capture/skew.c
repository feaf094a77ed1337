#include "tools/capture/skew.h"

#include "models/buffer/estimate/clock_chain.h"
#include "models/config/mechanisms.h"

#include <math.h>

/* Beyond this, a wider spread means that part of the relation is never touched. */
#define WIDEST_SIGMA 3.0
#define WIDEST_SPREAD 16.0
#define SPREAD_STEP 0.25
#define SHORTEST_REVOLUTION 1e-4 /* seconds */
#define LONGEST_REVOLUTION 1e7
/* Cohorts within this factor of heat are written as one tier. */
#define TIER_WIDTH 2.5
#define ALIKE_TIERS 1.03
#define COLDEST_TIER_HEAT 0.05
/* With more visits than this in a revolution, a page is as good as never evicted. */
#define ALWAYS_RESIDENT_HEAT 8.0
#define BTREE_FANOUT 280.0
#define LEAST_TURNOVER 0.001 /* of the pool, during the capture */

enum { COHORTS = 27, HALVINGS = 24 };

/* Pages that are equally hot. */
typedef struct Cohort {
    double pages;
    double rate; /* accesses a second to each */
} Cohort;

/* One relation's accesses, a second. */
typedef struct Traffic {
    const ObservedRelation *relation;
    double drawn;    /* that may be to any page */
    double repeated; /* that cannot miss: to an index's upper levels, or a page just used */
    double scanned;  /* through a ring, which leaves the pool as it was */
    double misses;
    Cohort cohorts[COHORTS]; /* from cold to hot */
} Traffic;

typedef struct Footprint {
    double resident; /* pages */
    double misses;   /* a second */
} Footprint;

static const ObservedRelation *table_of(const Observed *observed, const ObservedRelation *index)
{
    for (int i = 0; i < observed->relations.count; i++)
        if (observed->relations.items[i].oid == index->table)
            return &observed->relations.items[i];
    return index;
}

/* Rows that a table's indexes, or bitmaps, led to. */
static double rows_fetched(const Observed *observed, const ObservedRelation *table)
{
    double rows = table->fetches;

    for (int i = 0; i < observed->relations.count; i++)
        if (observed->relations.items[i].table == table->oid)
            rows += observed->relations.items[i].fetches;
    return rows;
}

/* Where there are enough lookups, a transaction is taken to read each row that it updates too. */
static double less_rereading(double lookups, double updates)
{
    return lookups - CLAMP(lookups - updates, 0, updates);
}

/* Each descent passes the upper levels, and a row's new entry goes where its old one was found. */
static double index_visits(const ObservedRelation *index, const ObservedRelation *table)
{
    double accesses = index->hits + index->reads;
    double upper_levels = ceil(log(index->pages) / log(BTREE_FANOUT));
    double entries = table->inserts + table->updates - table->hot_updates;
    double leaves =
        fmax(accesses - upper_levels * (index->scans + entries), accesses / (upper_levels + 1));
    double rereads = index->scans - less_rereading(index->scans, table->updates);

    return leaves - rereads - (index->scans > table->updates ? entries - table->inserts : 0);
}

/* Changing or locking a row goes back to its page, and inserts fill one page after another. */
static double table_visits(const Observed *observed, const ObservedRelation *table, double ringed)
{
    double changes = table->inserts + 2 * table->updates + table->deletes;

    return fmin(table->hits + table->reads - changes,
                less_rereading(rows_fetched(observed, table), table->updates) +
                    table->scans * table->pages) -
           ringed;
}

static Traffic traffic_of(const Observed *observed, const ObservedRelation *relation)
{
    const ObservedRelation *table = relation->table ? table_of(observed, relation) : relation;
    double accesses = relation->hits + relation->reads, seconds = observed->seconds;
    bool uses_ring = !relation->table && relation->pages > (double)observed->pool_pages / 4;
    double scanned = uses_ring ? fmin(relation->scans * relation->pages, accesses) : 0;
    double drawn =
        relation->table ? index_visits(relation, table) : table_visits(observed, table, scanned);

    drawn = CLAMP(drawn, fmax(relation->reads - scanned, 0), accesses - scanned);
    return (Traffic){relation, drawn / seconds, (accesses - drawn - scanned) / seconds,
                     scanned / seconds, .misses = relation->reads / seconds};
}

static double scan_misses(const Traffic *traffic, double resident)
{
    return traffic->scanned * fmax(1 - resident / traffic->relation->pages, 0);
}

static Footprint footprint_of(const Traffic *traffic, double revolution)
{
    Footprint footprint = {0};

    for (const Cohort *cohort = traffic->cohorts; cohort < traffic->cohorts + COHORTS; cohort++) {
        double resident =
            clock_chain_solve(cohort->rate * revolution, POSTGRES_MAX_USAGE_COUNT).resident;

        footprint.resident += cohort->pages * resident;
        footprint.misses += cohort->pages * cohort->rate * (1 - resident);
    }
    footprint.misses += scan_misses(traffic, footprint.resident);
    return footprint;
}

/* The cohorts are points of a normal curve, which reach further on the side that has the accesses.
 */
static void spread_log_normally(Traffic *traffic, double spread)
{
    double sigma = fmin(spread, WIDEST_SIGMA), pages = 0, accesses = 0;
    double touched = fmax(traffic->relation->pages * exp(sigma - spread), 1);

    for (int k = 0; k < COHORTS; k++) {
        double z = -3 + 7.0 * k / (COHORTS - 1);

        traffic->cohorts[k] = (Cohort){exp(-z * z / 2), exp(sigma * z)};
        pages += traffic->cohorts[k].pages;
        accesses += traffic->cohorts[k].pages * traffic->cohorts[k].rate;
    }
    for (int k = 0; k < COHORTS; k++) {
        traffic->cohorts[k].pages *= touched / pages;
        traffic->cohorts[k].rate *= traffic->drawn / accesses * pages / touched;
    }
}

/* The least spread that leaves no more misses than were seen, give or take one. */
static void spread_to_match(Traffic *traffic, double revolution, double seconds)
{
    double allowed = traffic->misses + 1 / seconds, low = 0, high = 0;

    spread_log_normally(traffic, high);
    while (high < WIDEST_SPREAD && footprint_of(traffic, revolution).misses > allowed) {
        low = high;
        high += SPREAD_STEP;
        spread_log_normally(traffic, high);
    }
    for (int i = 0; high > 0 && i < HALVINGS / 3; i++) {
        double middle = (low + high) / 2;

        spread_log_normally(traffic, middle);
        *(footprint_of(traffic, revolution).misses <= allowed ? &high : &low) = middle;
    }
}

/* Leaves each relation spread for the time that it returns. */
static double find_revolution(const Observed *observed, Traffic *all)
{
    double low = SHORTEST_REVOLUTION, high = LONGEST_REVOLUTION, middle = 0;

    for (int i = 0; i < HALVINGS; i++) {
        double resident = 0;

        middle = sqrt(low * high);
        for (Traffic *traffic = all; traffic < all + observed->relations.count; traffic++) {
            spread_to_match(traffic, middle, observed->seconds);
            resident += footprint_of(traffic, middle).resident;
        }
        *(resident > (double)observed->pool_pages ? &high : &low) = middle;
    }
    return middle;
}

/* Joins cohorts into bands, from hot to cold. Returns how many there are. */
static int make_bands(const Traffic *traffic, double revolution, Cohort *bands)
{
    double floor_heat = INFINITY;
    int count = 0;

    for (int k = COHORTS - 1; k >= 0; k--) {
        const Cohort *cohort = &traffic->cohorts[k];
        double heat = cohort->rate * revolution;

        if (heat < floor_heat && (count == 0 || bands[count - 1].pages >= 1)) {
            floor_heat =
                heat < COLDEST_TIER_HEAT ? 0 : fmin(heat, ALWAYS_RESIDENT_HEAT) / TIER_WIDTH;
            bands[count++] = (Cohort){0};
        }

        Cohort *band = &bands[count - 1];
        double pages = band->pages + cohort->pages;
        if (pages > 0)
            *band =
                (Cohort){pages, (band->pages * band->rate + cohort->pages * cohort->rate) / pages};
    }
    return count;
}

/* One that is hardly wider than the last takes that one in. */
static void add_tier(Arena *arena, Usage *usage, Tier tier)
{
    Tier *last = usage->tiers.count ? &usage->tiers.items[usage->tiers.count - 1] : NULL;

    if (last && last->pages * ALIKE_TIERS > tier.pages)
        *last = (Tier){tier.pages, tier.accesses + last->accesses};
    else if (tier.accesses >= 0.5)
        VECTOR_ADD(arena, usage->tiers) = tier;
}

/* What the bands leave over goes to a single page, and any excess comes off the hottest. */
static Usage usage_of(const Observed *observed, const Traffic *traffic, double revolution)
{
    double seconds = observed->seconds, left = (traffic->drawn + traffic->repeated) * seconds;
    Usage usage = {traffic->relation, .scanned = traffic->scanned * seconds};
    Cohort bands[COHORTS + 1] = {0};
    Tier tiers[COHORTS];
    int count = make_bands(traffic, revolution, bands);

    for (int i = 0; i < count; i++) {
        double pages = bands[i].pages + (i ? tiers[i - 1].pages : 0);
        tiers[i] = (Tier){pages, pages * fmax(bands[i].rate - bands[i + 1].rate, 0) * seconds};
    }
    for (int i = count - 1; i >= 0; i--)
        left -= tiers[i].accesses = fmin(tiers[i].accesses, left);
    add_tier(observed->arena, &usage, (Tier){1, left});
    for (int i = 0; i < count; i++)
        add_tier(observed->arena, &usage, tiers[i]);
    return usage;
}

Usage *skew_guess(const Observed *observed)
{
    int count = observed->relations.count;
    Traffic *all = ARENA_ARRAY(observed->arena, Traffic, count);
    Usage *usages = ARENA_ARRAY(observed->arena, Usage, count);

    for (int i = 0; i < count; i++)
        all[i] = traffic_of(observed, &observed->relations.items[i]);

    double revolution = find_revolution(observed, all);
    for (int i = 0; i < count; i++)
        usages[i] = usage_of(observed, &all[i], revolution);
    return usages;
}

bool skew_pool_turns_over(const Observed *observed)
{
    double reads = 0;

    for (int i = 0; i < observed->relations.count; i++)
        reads += observed->relations.items[i].reads;
    return reads > LEAST_TURNOVER * (double)observed->pool_pages;
}
