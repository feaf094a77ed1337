/*
 * Simulates a draft to settle what the server's statistics leave open. Each statement is first run
 * alone, to find how many rows its lost constants asked for, and whether it does the server's work
 * at all. The whole is then run several times, to find how skewed each key must be for its tables
 * to be read as often as on the server.
 */
#include "tools/capture/draft.h"

#include "models/run/simulation.h"
#include "results/record/text.h"
#include "tools/input/scenario/plan.h"
#include "tools/runner/memory.h"
#include "tools/server/interrupt.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DRAFT_FILE "draft"
#define GREATEST_SKEW 1e6
#define NEW_LOAD_SECONDS 300
#define WIDEST_STEP 30.0
#define FAR_OFF 1.7
#define CLOSE_ENOUGH 0.04
/* So few reads, in the interval of the capture, are mostly chance. */
#define FEW_READS 30.0

enum { MOST_AMOUNTS_TRIED = 5, MOST_ROUNDS = 10, LEAST_SKEWED_KEYS = 200, TRIAL_SECONDS = 20 };
enum { FIRST_WITH_TOPLEVEL = 14 };
enum { FITTING_SECONDS = 120 };        /* of the host's, after which no further run begins */
enum { MOST_RELATIONS_REPORTED = 32 }; /* in a run's metrics */

static bool is_in_time(void *deadline, double done)
{
    (void)done;
    return g_get_monotonic_time() < *(const int64_t *)deadline && interrupt_check(&(Error){0});
}

static Outcome *simulate(const char *text, int64_t deadline, Error *error)
{
    g_autoptr(Arena) arena = arena_create();
    const Node *tree = tree_parse(arena, text, DRAFT_FILE, error);
    g_autoptr(Plan) plan = tree ? plan_from_tree(tree, NULL, error) : NULL;
    g_autoptr(Point) point = plan ? plan_point(plan, 0, 0, error) : NULL;
    HostMemory memory = host_memory();
    SimulationHooks hooks = {&deadline, is_in_time, .memory_limit = memory.limit};

    return point && memory_check(point, &memory, error)
               ? simulation_run(&point->scenario, &hooks, error)
               : NULL;
}

/* "what is wrong" of "FILE:LINE: what is wrong; what to do". */
static const char *fault_of(Arena *arena, const Error *error)
{
    const char *fault =
        g_str_has_prefix(error->message, DRAFT_FILE) ? strchr(error->message, ' ') : NULL;

    return fault ? text_printable(arena, arena_printf(arena, "%.*s", (int)strcspn(fault + 1, ";\n"),
                                                      fault + 1))
                 : "it takes too long";
}

/* ---- Each statement alone ---- */

typedef struct Work {
    double blocks, wal_records, rows; /* of one call */
} Work;

static bool try_statement(Draft *draft, Bound *statement, Work *work)
{
    enum { PAGES_TRIED = 20000, ROWS_TRIED = 150, FEWEST_CALLS = 3, MOST_CALLS = 100 };
    double calls = fmin(PAGES_TRIED * statement->seen.calls / (statement->seen.blocks + 1),
                        statement->writes ? (double)ROWS_TRIED / statement->amount : MOST_CALLS);
    Error error = {0};

    calls = CLAMP(floor(calls), FEWEST_CALLS, MOST_CALLS);

    Outcome *outcome =
        simulate(draft_write_trial(draft, statement, (int)calls),
                 g_get_monotonic_time() + TRIAL_SECONDS * G_TIME_SPAN_SECOND, &error);
    if (!outcome) {
        statement->fault = fault_of(draft->arena, &error);
        return false;
    }

    const Metrics *all = &outcome->metrics;
    *work = (Work){.wal_records =
                       (metrics_value(all, "wal_records") - metrics_value(all, "xids")) / calls};
    foreach (const Metric, metric, *all) {
        work->blocks +=
            matches_any("heap_blks_* idx_blks_*", metric->name) ? metric->value / calls : 0;
        work->rows +=
            matches_any("n_tup_ins n_tup_upd n_tup_del", metric->name) ? metric->value / calls : 0;
    }
    outcome_destroy(outcome);
    return true;
}

/* The server's work over the draft's, by the surest count that there is of this statement. */
static double shortfall(const Bound *statement, const Work *work)
{
    const ObservedStatement *seen = &statement->seen;

    if (statement->is_plain)
        return (seen->rows / seen->calls + 0.001) / (work->rows + 0.001);
    return statement->targets.count > 0
               ? (seen->wal_records / seen->calls + 0.1) / (work->wal_records + 0.1)
               : (seen->blocks / seen->calls + 1) / (work->blocks + 1);
}

/*
 * Work grows about in a straight line with the amount, from what it takes to find the first row.
 * Leaves the amount that came nearest, and its work in `best`.
 */
static void fit_amount(Draft *draft, Bound *statement, Work *best)
{
    /* The count of rows that it began with is better evidence than a small difference in work. */
    double leeway = statement->amount > 1 && !statement->is_plain ? log(FAR_OFF) : 0.1;
    double done = 1 / shortfall(statement, best);
    /* An aggregate returns one row however many it reads, and a few more touch no further page. */
    bool may_aggregate = statement->amount == 1 && !statement->writes && done < 1;
    double next = may_aggregate ? WIDEST_STEP : statement->amount / done;
    int best_amount = statement->amount;

    for (int i = 1; i < MOST_AMOUNTS_TRIED && fabs(log(done)) > leeway; i++) {
        double last = statement->amount, last_done = done;
        Work work;

        next = CLAMP(next, last / WIDEST_STEP, last * WIDEST_STEP);
        statement->amount = (int)CLAMP(round(next), 1, MOST_AMOUNT);
        if (statement->amount == last || !try_statement(draft, statement, &work))
            break;
        done = 1 / shortfall(statement, &work);
        if (fabs(log(done)) < fabs(log(shortfall(statement, best))) - 0.05) {
            *best = work;
            best_amount = statement->amount;
        }

        double slope = (done - last_done) / (statement->amount - last);
        next = slope > 0 ? statement->amount + (1 - done) / slope : statement->amount / done;
    }
    statement->fault = NULL;
    statement->amount = best_amount;
}

static void rehearse_statement(Draft *draft, Bound *statement)
{
    ObservedStatement *seen = &statement->seen;
    Work best;

    if (statement->fault || !try_statement(draft, statement, &best))
        return;
    if (statement->has_amount)
        fit_amount(draft, statement, &best);
    statement->rows = best.rows;

    /* What a statement leaves undone is made up for later; what it overdoes cannot be. */
    double ratio = shortfall(statement, &best);
    if (!statement->host && best.blocks > 3 * seen->blocks / seen->calls + 20 && ratio < 1.5)
        statement->fault = "it touches far more pages here than on the server";
    else if (statement->targets.count > 0 && ratio > (statement->host ? 10 : FAR_OFF))
        statement->fault = "it finds too few rows here";
    else if (statement->targets.count > 0 && ratio < 1 / FAR_OFF &&
             (!statement->is_plain || best.rows > 1.5) && !statement->host)
        statement->fault = "it finds too many rows here";
    else if (statement->host || (statement->is_plain && ratio < 0.95))
        seen->calls *= ratio; /* a call that finds no row takes no XID */
    statement->blocks = statement->fault ? 0 : best.blocks * seen->calls;
}

/* Where the server does not mark them, a function's statements show by naming its variables. */
static void drop_nested(Draft *draft)
{
    int kept = 0;

    foreach_ptr (Bound, statement, draft->statements)
        if (!statement->fault || !strstr(statement->fault, "no column"))
            draft->statements.items[kept++] = statement;
    draft->statements.count = kept ? kept : draft->statements.count;
}

static void make_scripts(Draft *draft)
{
    stand_ins_add(draft);
    foreach_ptr (Bound, stand_in, draft->stand_ins)
        rehearse_statement(draft, stand_in);
    mix_group(draft);
    foreach_ptr (Domain, domain, draft->keys.domains)
        domain->is_drawn = false; /* until a script draws it */
}

/* ---- The whole ---- */

/* A statement may fail only among the others, as when invented keys collide. */
static bool blame_statement(Draft *draft, const char *text, const Error *error)
{
    long line = g_str_has_prefix(error->message, DRAFT_FILE ":")
                    ? strtol(error->message + strlen(DRAFT_FILE ":"), NULL, 10)
                    : 0;

    foreach (const StatementPlace, place, draft->places) {
        if (place->statement->fault || text_line_at(text, place->offset) != line)
            continue;
        place->statement->fault = fault_of(draft->arena, error);
        place->statement->blocks = 0;
        if (place->statement->host)
            mix_group(draft);
        else
            make_scripts(draft);
        return true;
    }
    return false;
}

static bool simulate_whole(Draft *draft, Error *error)
{
    for (;;) {
        const char *text = draft_write(draft);

        outcome_destroy(draft->outcome);
        *error = (Error){0};
        draft->outcome = simulate(text, INT64_MAX, error);
        if (!draft->outcome && !interrupt_check(error))
            return false;
        if (!draft->outcome && draft->age_seconds > 0)
            draft->age_seconds = 0; /* which not every workload can have */
        else if (draft->outcome || !blame_statement(draft, text, error))
            return draft->outcome != NULL;
    }
}

/* Over as long as the server was watched. A run reports only its busiest relations. */
static double simulated(const Draft *draft, const ObservedRelation *relation, const char *counter)
{
    const Metrics *all = &draft->outcome->metrics;
    const Metric *metric = metrics_find(all, "relation.%s.%s", relation->name, counter);
    int reported = 0;

    foreach (const Metric, each, *all)
        reported += matches_any("relation.*.blks_hit", each->name);
    if (!metric)
        return reported < MOST_RELATIONS_REPORTED ? 0 : NAN;
    return metric->value * draft->observed->seconds / metrics_value(all, "simulated_seconds");
}

/* Whether the skew of those keys decides which pages of the relation are used. */
static bool is_found_by(const ObservedRelation *relation, const Domain *domain)
{
    foreach_ptr (const ObservedColumn, column, relation->columns)
        if (column->domain == domain && column->is_indexed &&
            (relation->table || column->is_tested))
            return true;
    return false;
}

/* The draft's reads over the server's, of the relations that are found by those keys, or of all. */
static double excess_reads(const Draft *draft, const Domain *domain)
{
    double real = FEW_READS, own = FEW_READS;

    foreach (const ObservedRelation, relation, draft->observed->relations) {
        double reads = simulated(draft, relation, "blks_read");
        if ((!domain || is_found_by(relation, domain)) && !isnan(reads)) {
            real += relation->reads;
            own += reads;
        }
    }
    return own / real;
}

/* Reads fall about in proportion as the skew rises. Each key also answers for the total. */
static void adjust_skews(Draft *draft)
{
    double total = CLAMP(excess_reads(draft, NULL), 0.85, 1.15);

    foreach_ptr (Domain, domain, draft->keys.domains) {
        bool finds_rows = false;
        foreach (const ObservedRelation, relation, draft->observed->relations)
            finds_rows |= is_found_by(relation, domain);
        if (!finds_rows || !domain->is_drawn || domain->count < LEAST_SKEWED_KEYS)
            continue;
        domain->skew *= CLAMP(excess_reads(draft, domain) * total, 0.1, 10);
        domain->skew = domain->skew < 1.02 ? 1 : fmin(domain->skew, GREATEST_SKEW);
    }
}

/* Reads that less skew could not bring about, and all hits that are missing, are described. */
static void adjust_remainders(Draft *draft, bool first)
{
    double all_hits = 0;

    foreach (const ObservedRelation, relation, draft->observed->relations)
        all_hits += relation->hits;
    for (int i = 0; i < draft->observed->relations.count; i++) {
        const ObservedRelation *relation = &draft->observed->relations.items[i];
        Remainder *remainder = &draft->remainders[i];
        double reads = simulated(draft, relation, "blks_read");
        double accesses = relation->hits + relation->reads;
        double missing = accesses - reads - simulated(draft, relation, "blks_hit"),
               spread = draft->usages[i].scanned;
        bool skewed = false;

        if (isnan(reads) || accesses == 0)
            continue;
        foreach_ptr (const Domain, domain, draft->keys.domains)
            skewed |= domain->skew > 1 && is_found_by(relation, domain);
        foreach (const Tier, tier, draft->usages[i].tiers)
            spread += tier->pages > 1 ? tier->accesses : 0;

        double change = (relation->reads - reads) / (relation->reads + FEW_READS);
        if (first)
            change = missing > accesses / 2 ? missing / accesses : 0;
        else if ((skewed && change > 0) || (remainder->share == 0 && change < 2 * CLOSE_ENOUGH))
            change = 0;
        /* More accesses bring no more reads from a relation that stays in the pool. */
        change = fmin(change,
                      (missing + remainder->repeats + 3 * CLOSE_ENOUGH * accesses) / (spread + 1));
        change = CLAMP(remainder->share + change, 0, 2) - remainder->share;
        remainder->share += change;
        if (remainder->repeats > 0 || missing > fmax(2 * CLOSE_ENOUGH * accesses, all_hits / 100))
            remainder->repeats = fmax(remainder->repeats + missing - change * spread, 0);
    }
}

/*
 * The longer a flush takes, the more commits share it. Their excess over one goes about with the
 * square of that time. Returns whether the draft's machine had to change.
 */
static bool adjust_flush(Draft *draft)
{
    enum { MOST_IN_A_GROUP = 20 }; /* more than that, and commits do not wait for the flush */
    const Observed *observed = draft->observed;
    const Metrics *own = &draft->outcome->metrics;
    double flushes = metrics_value(&observed->totals, "wal_sync");
    double real_group = metrics_value(&observed->totals, "xids") / flushes;
    double own_group = metrics_value(own, "xids") / metrics_value(own, "wal_sync");
    double seen_flushing = metrics_value(&observed->activity, "IO:WalSync") +
                           metrics_value(&observed->activity, "IO:WALSync");

    if (draft->machine || draft->savepoints > 0 || flushes < 10 * FEW_READS ||
        !(real_group < MOST_IN_A_GROUP) || !(own_group < MOST_IN_A_GROUP) ||
        fabs(log(real_group / own_group)) < 2 * CLOSE_ENOUGH)
        return false;
    if (draft->flush_ns == 0)
        draft->flush_ns =
            (seen_flushing + 0.5) / observed->samples * observed->seconds * SECOND / flushes;
    else
        draft->flush_ns *= sqrt(
            CLAMP((fmax(real_group - 1, 0) + 0.02) / (fmax(own_group - 1, 0) + 0.02), 0.25, 4));
    draft->flush_ns = CLAMP(draft->flush_ns, 10 * MICROSECOND, 20 * MILLISECOND);
    return true;
}

/* The errors in the relations' reads and hits, each as a share of all. */
static double misfit(const Draft *draft)
{
    double reads = 10 * FEW_READS, hits = 1, wrong_reads = 0, wrong_hits = 0;

    foreach (const ObservedRelation, relation, draft->observed->relations) {
        if (isnan(simulated(draft, relation, "blks_read")))
            continue;
        reads += relation->reads;
        hits += relation->hits;
        wrong_reads += fabs(simulated(draft, relation, "blks_read") - relation->reads);
        wrong_hits += fmax(relation->hits - simulated(draft, relation, "blks_hit"), 0);
    }
    return fmax(wrong_reads / reads, wrong_hits / hits / 2);
}

static double wal_misfit(const Draft *draft)
{
    const Metrics *own = &draft->outcome->metrics, *real = &draft->observed->totals;
    double span = draft->observed->seconds / metrics_value(own, "simulated_seconds");

    return fabs(
               log(span * metrics_value(own, "wal_records") / metrics_value(real, "wal_records"))) +
           fabs(log(span * metrics_value(own, "wal_bytes") / metrics_value(real, "wal_bytes"))) / 4;
}

/*
 * Updates log far more while their pages are as full as they were loaded. If the counters say that
 * the load is that new, the draft gets its age, provided that the WAL bears it out.
 */
static void choose_age(Draft *draft)
{
    double ever = 0, seen = 0, steady = wal_misfit(draft);

    foreach_table (table, draft->observed) {
        ever += table->rewrites_ever;
        seen += table->updates + table->deletes;
    }

    double age = ceil((ever / seen - 1) * draft->observed->seconds);
    if (!(age > 0 && age < NEW_LOAD_SECONDS && steady > 2 * CLOSE_ENOUGH && isfinite(steady)))
        return;

    Outcome *ageless = draft->outcome;
    draft->age_seconds = age;
    draft->outcome = simulate(draft_write(draft), INT64_MAX, &(Error){0});
    if (draft->outcome && wal_misfit(draft) < steady) {
        outcome_destroy(ageless);
        return;
    }
    outcome_destroy(draft->outcome);
    draft->outcome = ageless;
    draft->age_seconds = 0;
}

bool rehearse(Draft *draft, Error *error)
{
    foreach_ptr (Bound, statement, draft->statements)
        if (interrupt_check(error))
            rehearse_statement(draft, statement);
    if (draft->observed->major < FIRST_WITH_TOPLEVEL)
        drop_nested(draft);
    make_scripts(draft);

    int64_t deadline = g_get_monotonic_time() + FITTING_SECONDS * G_TIME_SPAN_SECOND;
    double last_off = INFINITY;
    for (int round = 1; simulate_whole(draft, error); round++) {
        fprintf(stderr, "run %d of at most %d: reads are off by %+.0f%%\n", round, MOST_ROUNDS,
                100 * (excess_reads(draft, NULL) - 1));
        if (round == 1)
            choose_age(draft);

        /* The total matters most, and some relations may never come right. */
        double off = fabs(log(excess_reads(draft, NULL)));
        bool is_stuck = off < 2 * CLOSE_ENOUGH && fabs(off - last_off) < CLOSE_ENOUGH / 4;
        bool is_close =
            (off < CLOSE_ENOUGH / 2 || is_stuck) && misfit(draft) < CLOSE_ENOUGH * round;

        last_off = off;
        if (round == MOST_ROUNDS || g_get_monotonic_time() > deadline ||
            (!adjust_flush(draft) && is_close))
            return true;
        adjust_remainders(draft, round == 1);
        adjust_skews(draft);
    }
    return false;
}
