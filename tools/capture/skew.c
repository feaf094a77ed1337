#include "tools/capture/skew.h"

#include "tools/capture/clock_chain.h"

#include <math.h>

/* Beyond this, a wider spread means that part of the relation is never touched. */
#define WIDEST_SIGMA 3.0
#define WIDEST_SPREAD 16.0
#define SPREAD_STEP 0.25
#define SHORTEST_REVOLUTION 1e-4 /* seconds */
#define LONGEST_REVOLUTION 1e7
/* Cohorts within this factor of heat are written as one tier. */
#define TIER_WIDTH 2.5
#define COLDEST_TIER_HEAT 0.05
#define BTREE_FANOUT 280.0
#define LEAST_TURNOVER 0.001 /* of the pool, during the capture */

enum { COHORTS = 27, HALVINGS = 24, REFINEMENTS = 12, REFINEMENT_STEPS = 200 };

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
    double changed, misses;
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

/* An update goes back to its page twice, a delete once, and inserts fill one page after another. */
static Traffic traffic_of(const Observed *observed, const ObservedRelation *relation)
{
    double accesses = relation->hits + relation->reads, repeated, scanned = 0, changed;

    if (relation->table) {
        const ObservedRelation *table = table_of(observed, relation);
        double upper_levels = ceil(log(relation->pages) / log(BTREE_FANOUT));

        changed = table->inserts + table->updates - table->hot_updates;
        repeated = fmin(upper_levels * (relation->scans + changed),
                        accesses * upper_levels / (upper_levels + 1));
    } else {
        changed = relation->inserts + relation->updates + relation->deletes;
        repeated = changed + relation->updates;
        if (relation->pages > (double)observed->pool_pages / 4)
            scanned = fmin(relation->scans * relation->pages, accesses);
    }
    repeated = fmin(repeated, fmin(relation->hits, accesses - scanned));

    double seconds = observed->seconds;
    return (Traffic){relation,           (accesses - repeated - scanned) / seconds,
                     repeated / seconds, scanned / seconds,
                     changed / seconds,  .misses = relation->reads / seconds};
}

static double scan_misses(const Traffic *traffic, double resident)
{
    return traffic->scanned * fmax(1 - resident / traffic->relation->pages, 0);
}

static Footprint footprint_of(const Traffic *traffic, double revolution)
{
    Footprint footprint = {0};

    for (const Cohort *cohort = traffic->cohorts; cohort < traffic->cohorts + COHORTS; cohort++) {
        PageFate fate = clock_chain_fate(cohort->rate * revolution);

        footprint.resident += cohort->pages * fate.resident;
        footprint.misses += cohort->pages * cohort->rate * (1 - fate.resident);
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

/* What is known of a relation: its buffers by usage count, its other pages, and its misses. */
enum { ABSENT = USAGE_COUNTS, MISSES, FACTS };

static double heat_of_cohort(int k)
{
    return ALWAYS_RESIDENT_HEAT * exp2((k + 1 - COHORTS) / 2.0);
}

static void tabulate_facts(double table[COHORTS][FACTS])
{
    for (int k = 0; k < COHORTS; k++) {
        PageFate fate = clock_chain_fate(heat_of_cohort(k));

        for (int count = 0; count < USAGE_COUNTS; count++)
            table[k][count] = fate.usage[count];
        table[k][ABSENT] = 1 - fate.resident;
        table[k][MISSES] = fate.misses;
    }
}

/* One step of Richardson and Lucy's deconvolution, which keeps every cohort's pages positive. */
static void deconvolve(Cohort *cohorts, double table[COHORTS][FACTS], const double *facts)
{
    double expected[FACTS] = {0};

    for (int k = 0; k < COHORTS; k++)
        for (int j = 0; j < FACTS; j++)
            expected[j] += cohorts[k].pages * table[k][j];
    for (int k = 0; k < COHORTS; k++) {
        double support = 0, weight = 0;

        for (int j = 0; j < FACTS; j++) {
            support += expected[j] > 0 ? table[k][j] * facts[j] / expected[j] : 0;
            weight += table[k][j];
        }
        cohorts[k].pages *= support / weight;
    }
}

/* Returns the misses a second, ring scans aside, that the cohorts have to explain. */
static double match_usage_counts(Traffic *traffic, double table[COHORTS][FACTS], double revolution)
{
    const ObservedRelation *relation = traffic->relation;
    double facts[FACTS], resident = 0;

    for (int count = 0; count < USAGE_COUNTS; count++)
        resident += facts[count] = relation->buffers[count];
    facts[ABSENT] = fmax(relation->pages - resident, 0);
    facts[MISSES] = fmax(traffic->misses - scan_misses(traffic, resident), 0) * revolution;
    for (int k = 0; k < COHORTS; k++)
        traffic->cohorts[k] = (Cohort){relation->pages / COHORTS, heat_of_cohort(k) / revolution};
    for (int step = 0; step < REFINEMENT_STEPS; step++)
        deconvolve(traffic->cohorts, table, facts);
    return facts[MISSES] / revolution;
}

/* The usage counts also give the misses of one revolution, and so correct its time. */
static double refine(const Observed *observed, Traffic *all, double revolution)
{
    double table[COHORTS][FACTS], used = revolution;

    tabulate_facts(table);
    for (int i = 0; i < REFINEMENTS; i++) {
        double misses_a_second = 0, misses_a_revolution = 0;

        used = revolution;
        for (Traffic *traffic = all; traffic < all + observed->relations.count; traffic++) {
            misses_a_second += match_usage_counts(traffic, table, revolution);
            for (int k = 0; k < COHORTS; k++)
                misses_a_revolution += traffic->cohorts[k].pages * table[k][MISSES];
        }
        if (misses_a_second > 0)
            revolution = misses_a_revolution / misses_a_second;
    }
    return used;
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
            *band = (Cohort){pages, (band->pages * band->rate + cohort->pages * cohort->rate) / pages};
    }
    return count;
}

/* What the bands leave over goes to a single page, and any excess comes off the hottest. */
static Usage usage_of(const Observed *observed, const Traffic *traffic, double revolution)
{
    double seconds = observed->seconds, left = (traffic->drawn + traffic->repeated) * seconds;
    Usage usage = {traffic->relation, .scanned = traffic->scanned * seconds,
                   .changed = traffic->changed * seconds};
    Cohort bands[COHORTS + 1] = {0};
    Tier tiers[COHORTS];
    int count = make_bands(traffic, revolution, bands);

    for (int i = 0; i < count; i++) {
        double pages = bands[i].pages + (i ? tiers[i - 1].pages : 0);
        tiers[i] = (Tier){pages, pages * fmax(bands[i].rate - bands[i + 1].rate, 0) * seconds};
    }
    for (int i = count - 1; i >= 0; i--)
        left -= tiers[i].accesses = fmin(tiers[i].accesses, left);
    if (left >= 1)
        VECTOR_ADD(observed->arena, usage.tiers) = (Tier){1, left};
    for (int i = 0; i < count; i++)
        if (tiers[i].accesses >= 0.5)
            VECTOR_ADD(observed->arena, usage.tiers) = tiers[i];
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
    if (observed->has_buffers && skew_pool_turns_over(observed))
        revolution = refine(observed, all, revolution);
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
