/* Nested loops, hash joins and merge joins of two relations (joinpath.c, costsize.c). */
#include "models/planner/planning.h"

enum {
    LEAST_HASH_BUCKETS = 1024,
    HASHED_ROW_BYTES = 40, /* beside its columns: its headers, and its share of the buckets */
    MEMOIZED_KEY_BYTES = 56,
    MEMOIZED_ROW_BYTES = 16,
};

static bool decides_matches(const Join *join, const Clause *clause)
{
    return !join->special || join->special->kind == JOIN_SEMI || clause->join == join->special;
}

Clauses join_clauses_left(const Join *join, const ClauseSet *enforced)
{
    Clauses left = {0};

    for (int i = 0; i < join->clauses.count; i++) {
        Clause *clause = join->clauses.items[i];
        bool done = clause_set_has(enforced, clause);
        for (int k = 0; clause->class && k < join->clauses.count; k++)
            done |= join->clauses.items[k]->class == clause->class &&
                    (k < i || clause_set_has(enforced, join->clauses.items[k]));
        if (!done)
            VECTOR_ADD(join->level->planning->scratch, left) = clause;
    }
    return left;
}

/* Of the pairs, or with `semi` of the outer rows, by the clauses that decide matches or the rest.
 */
static double share_by(const Join *join, const Clauses *clauses, bool deciding, bool semi)
{
    double share = 1;

    for (int i = 0; i < clauses->count; i++)
        if (decides_matches(join, clauses->items[i]) == deciding)
            share *= share_of_join(join->level->planning, &(Clauses){&clauses->items[i], 1, 1},
                                   semi ? join->inner : NULL);
    return share;
}

double join_estimate_rows(const Join *join, const Clauses *clauses, double outer_rows,
                          double inner_rows)
{
    JoinKind kind = join->kind;
    double matched = share_by(join, clauses, true, kind == JOIN_SEMI || kind == JOIN_ANTI);
    double rows = kind == JOIN_SEMI   ? outer_rows * matched
                  : kind == JOIN_ANTI ? outer_rows * (1 - matched)
                                      : outer_rows * inner_rows * matched;

    if (kind == JOIN_LEFT || kind == JOIN_FULL)
        rows = fmax(rows, outer_rows);
    if (kind == JOIN_RIGHT || kind == JOIN_FULL)
        rows = fmax(rows, inner_rows);
    return whole_rows(rows * share_by(join, clauses, false, false));
}

/* What a join that stops at an outer row's first match is spared (SemiAntiJoinFactors). */
typedef struct EarlyStop {
    bool applies;
    double matched; /* the share of the outer rows that have one */
    double scanned; /* the share of the inner rows that those look at */
} EarlyStop;

static EarlyStop early_stop(const Join *join)
{
    bool semi = join->kind == JOIN_SEMI || join->kind == JOIN_ANTI;
    if (!semi && !join->inner_unique)
        return (EarlyStop){0};

    Clauses clauses = join_clauses_left(join, &(ClauseSet){0});
    double matched =
        share_by(join, &clauses, true, semi || (join->special && join->special->kind == JOIN_SEMI));
    double pairs = share_by(join, &clauses, true, false) * join->inner->rows;
    return (EarlyStop){true, matched, 2 / (1 + (matched > 0 ? fmax(1, pairs / matched) : 1))};
}

/*
 * Starts a join's path. Returns false if it would need rows from outside to no purpose: only a
 * special join's right side, which cannot be taken apart, and LATERAL have one.
 */
static bool join_path(const Join *join, PlanKind kind, const Path *outer, const Path *inner,
                      Path *path)
{
    const Level *level = join->level;
    InputSet inputs = join->result->inputs, allowed = 0;

    *path = path_over(kind, outer);
    path->needs = (outer->needs | inner->needs) & ~inputs;
    for (int i = 0; path->needs && i < level->query->joins.count; i++)
        if (inputs_within(inputs, level->query->joins.items[i].right))
            allowed |= ~level->query->joins.items[i].right;
    for (InputSet left = path->needs ? inputs : 0; left;)
        allowed |= level->planning->statement->inputs.items[input_set_take(&left)]->lateral;
    if (!inputs_within(path->needs, allowed) || (outer->needs & inputs) ||
        (kind != PLAN_NESTED_LOOP && (inner->needs & inputs)))
        return false;

    path->plan.inner = &inner->plan;
    path->plan.inputs |= inner->plan.inputs;
    path->plan.join = join->kind;
    path->plan.inner_unique = join->inner_unique;
    path->plan.width = join->result->width;
    path->plan.rows = join->result->rows;
    path->special = join->special && join->special->kind != JOIN_SEMI ? join->special : NULL;
    path->tables |= inner->tables;
    path->penalty += inner->penalty;
    clause_set_merge(&path->enforced, &inner->enforced);
    path->clauses = join_clauses_left(join, &inner->enforced);
    if (path->needs)
        path->plan.rows =
            fmin(path->plan.rows,
                 join_estimate_rows(join, &path->clauses, outer->plan.rows, inner->plan.rows));
    bool keeps_order = kind != PLAN_HASH_JOIN && join->kind != JOIN_FULL && join->kind < JOIN_RIGHT;
    path->order = keeps_order ? order_useful(level, outer->order, inputs) : (Order){0};
    return true;
}

/* ---- Nested loops ---- */

/* What each scan of the inner side costs after the first (cost_rescan). */
typedef struct Rescan {
    double startup, run;
} Rescan;

/* has_indexed_join_quals: an outer row without a match then costs only an empty lookup. */
static bool looks_up_all(const Path *loop, const Path *inner)
{
    bool is_lookup =
        inner->plan.kind == PLAN_INDEX_SCAN || (inner->plan.kind == PLAN_BITMAP_HEAP_SCAN &&
                                                inner->plan.child->kind == PLAN_BITMAP_INDEX_SCAN);

    for (int i = 0; i < inner->clauses.count; i++)
        is_lookup = is_lookup && inputs_are_one(inner->clauses.items[i]->inputs);
    return is_lookup && inner->needs && loop->clauses.count == 0;
}

static void add_nested_loop(const Join *join, const EarlyStop *stop, const Path *outer,
                            const Path *inner, Rescan rescan)
{
    Path path;
    if (!join_path(join, PLAN_NESTED_LOOP, outer, inner, &path))
        return;

    double loops = outer->plan.rows, rows = inner->plan.rows, first = path_run_cost(inner);
    double tested = loops * rows, scans = first + (loops - 1) * rescan.run;
    if (stop->applies) {
        double matched = rint(loops * stop->matched), unmatched = loops - matched;
        tested = matched * rows * stop->scanned;
        if (looks_up_all(&path, inner)) {
            scans = (first + fmax(0, matched - 1) * rescan.run) * stop->scanned +
                    unmatched * rescan.run / rows;
        } else {
            tested += unmatched * rows;
            scans = first + rescan.run * (unmatched >= 1 ? matched * stop->scanned + unmatched - 1
                                                         : fmax(0, matched - 1) * stop->scanned);
        }
    }
    path.plan.startup_cost += inner->plan.startup_cost;
    path.plan.total_cost +=
        inner->plan.startup_cost + (loops - 1) * rescan.startup + scans +
        tested * (join->level->planning->settings->cpu_tuple_cost + clauses_cost(&path.clauses));
    relation_add(join->level, join->result, path);
}

/* get_memoize_path and cost_memoize_rescan: a cache of lookups, for outer rows that repeat. */
static void add_memoized_loop(const Join *join, const EarlyStop *stop, const Path *outer,
                              const Path *inner)
{
    Planning *planning = join->level->planning;
    const Settings *settings = planning->settings;
    Path cache = path_over(PLAN_MEMOIZE, inner);
    bool guessed = false;

    if (!settings->enable_memoize || !inner->needs || !join->inner->table ||
        join->outer->rows < 2 ||
        (stop->applies &&
         (!join->inner_unique || join_clauses_left(join, &inner->enforced).count > 0)))
        return;
    for (int i = 0; i < join->level->clauses.count; i++) {
        const Clause *clause = join->level->clauses.items[i];
        const Comparison *side = clause_side(clause, join->inner->entry->input);
        if (!clause_set_has(&inner->enforced, clause))
            continue;
        if (!side || side->count != 1)
            return;
        VECTOR_ADD(planning->scratch, cache.plan.keys) = side->values[0];
    }

    double calls = outer->plan.rows, rows = inner->plan.rows;
    double distinct = estimate_groups(planning, &cache.plan.keys, calls, &guessed);
    distinct = guessed ? calls : distinct;
    double entries = floor(hash_memory(settings) /
                           (path_bytes(inner) + MEMOIZED_KEY_BYTES + MEMOIZED_ROW_BYTES * rows));
    double cached = fmin(1, entries / distinct), missed = 1 - (1 - distinct / calls) * cached;
    double each =
        settings->cpu_operator_cost * (1 + rows) +
        (1 - cached) * (settings->cpu_tuple_cost + settings->cpu_operator_cost / 10 * rows);
    cache.plan.inner_unique = join->inner_unique;
    cache.plan.startup_cost += settings->cpu_tuple_cost;
    cache.plan.total_cost += settings->cpu_tuple_cost;
    add_nested_loop(join, stop, outer, path_keep(planning, cache),
                    (Rescan){inner->plan.startup_cost * missed + settings->cpu_tuple_cost,
                             path_run_cost(inner) * missed + each});
}

/* match_unsorted_outer's nested loops. */
static void add_nested_loops(const Join *join, const EarlyStop *stop)
{
    Planning *planning = join->level->planning;
    const Settings *settings = planning->settings;
    const Path *cheapest = join->inner->cheapest;

    /* cost_material */
    double spilled = path_bytes(cheapest) > (double)settings->work_mem * 1024
                         ? settings->seq_page_cost * ceil(path_bytes(cheapest) / PAGE_BYTES)
                         : 0;
    double reread = settings->cpu_operator_cost * cheapest->plan.rows;
    Path material = path_over(PLAN_MATERIALIZE, cheapest);
    material.plan.total_cost += 2 * reread + spilled;
    const Path *stored = path_keep(planning, material);
    bool stores = cheapest->plan.kind == PLAN_CTE_SCAN || cheapest->plan.kind == PLAN_FUNCTION_SCAN;

    for (int i = 0; i < join->outer->paths.count; i++) {
        const Path *outer = join->outer->paths.items[i];
        for (int k = 0; k < join->inner->paths.count; k++) {
            const Path *inner = join->inner->paths.items[k];
            if (inner != cheapest && !inner->needs)
                continue;
            Rescan rescan = {inner->plan.startup_cost, path_run_cost(inner)};
            if (inner->plan.kind == PLAN_CTE_SCAN)
                rescan.run = settings->cpu_tuple_cost * inner->plan.rows;
            add_nested_loop(join, stop, outer, inner, rescan);
            add_memoized_loop(join, stop, outer, inner);
        }
        if (!stores && !(cheapest->needs & join->outer->inputs))
            add_nested_loop(join, stop, outer, stored, (Rescan){0, reread + spilled});
    }
}

/* ---- Joins by equal keys ---- */

static const Expr *outer_key(const Join *join, const Clause *clause)
{
    return clause->expr
        ->arguments[clause_argument_within(join->level, clause, join->outer->inputs)];
}

static const Expr *inner_key(const Join *join, const Clause *clause)
{
    return clause->expr
        ->arguments[clause_argument_within(join->level, clause, join->inner->inputs)];
}

/* Takes those clauses out of the path's filter, as its keys. */
static void set_keys(const Join *join, Path *path, const Clauses *keyed)
{
    Arena *scratch = join->level->planning->scratch;
    int left = 0;

    for (int i = 0; i < keyed->count; i++) {
        VECTOR_ADD(scratch, path->plan.keys) = outer_key(join, keyed->items[i]);
        VECTOR_ADD(scratch, path->plan.inner_keys) = inner_key(join, keyed->items[i]);
    }
    for (int i = 0; i < path->clauses.count; i++) {
        bool is_key = false;
        for (int k = 0; k < keyed->count; k++)
            is_key |= keyed->items[k] == path->clauses.items[i];
        if (!is_key)
            path->clauses.items[left++] = path->clauses.items[i];
    }
    path->clauses.count = left;
}

static void add_hash_join(const Join *join, const EarlyStop *stop, const Clauses *keyed,
                          const Path *outer)
{
    Planning *planning = join->level->planning;
    const Settings *settings = planning->settings;
    const Path *inner = join->inner->cheapest;
    Path path;

    if (!join_path(join, PLAN_HASH_JOIN, outer, inner, &path))
        return;
    set_keys(join, &path, keyed);
    double probes = outer->plan.rows, rows = inner->plan.rows, bucket = 1;
    double hashing = settings->cpu_operator_cost * keyed->count, comparing = clauses_cost(keyed);
    double buckets = exp2(ceil(log2(fmax(rows, LEAST_HASH_BUCKETS))));
    double build = inner->plan.total_cost + (hashing + settings->cpu_tuple_cost) * rows;
    double run = hashing * probes;

    /* With several batches, both sides are written out and read back. */
    if (rows * (tuple_space(inner->plan.width) + HASHED_ROW_BYTES) > hash_memory(settings)) {
        double pages = ceil(path_bytes(inner) / PAGE_BYTES);
        build += settings->seq_page_cost * pages;
        run += settings->seq_page_cost * (pages + 2 * ceil(path_bytes(outer) / PAGE_BYTES));
    }
    for (int i = 0; i < keyed->count; i++)
        bucket = fmin(
            bucket, inner->plan.kind == PLAN_HASH_AGGREGATE
                        ? 1 / buckets
                        : estimate_bucket_share(planning, path.plan.inner_keys.items[i], buckets));

    double matches = whole_rows(probes * rows * share_of_join(planning, keyed, NULL));
    if (stop->applies) {
        double matched = rint(probes * stop->matched);
        run += comparing * (0.5 * matched * whole_rows(rows * bucket * stop->scanned) +
                            0.05 * (probes - matched) * whole_rows(rows / buckets));
        matches = join->kind == JOIN_ANTI ? probes - matched : matched;
    } else {
        run += comparing * 0.5 * probes * whole_rows(rows * bucket);
    }
    path.plan.startup_cost += build;
    path.plan.total_cost +=
        build + run + matches * (settings->cpu_tuple_cost + clauses_cost(&path.clauses));
    relation_add(join->level, join->result, path);
}

/* The keys have the directions in `order`, and both paths are in that order. */
static void add_merge_join(const Join *join, const Clauses *keyed, SortKeys order,
                           const Path *outer, const Path *inner)
{
    Planning *planning = join->level->planning;
    const Settings *settings = planning->settings;
    Path path;

    if (!join_path(join, PLAN_MERGE_JOIN, outer, inner, &path))
        return;
    set_keys(join, &path, keyed);
    path.plan.order = order;

    /* It stops with the side that ends first, unless the other must be returned whole. */
    const Path *sides[] = {outer, inner};
    bool whole[] = {join->kind == JOIN_LEFT || join->kind == JOIN_ANTI, join->kind == JOIN_RIGHT};
    double pairs =
        whole_rows(outer->plan.rows * inner->plan.rows * share_of_join(planning, keyed, NULL));
    bool returns = !(join->inner_unique || join->kind == JOIN_SEMI || join->kind == JOIN_ANTI) ||
                   path.clauses.count > 0;
    double repeats[] = {1, returns && outer->plan.kind != PLAN_HASH_AGGREGATE
                               ? fmax(1, pairs / inner->plan.rows)
                               : 1};
    path.plan.startup_cost = 0;
    path.plan.total_cost = pairs * (settings->cpu_tuple_cost + clauses_cost(&path.clauses));
    for (int i = 0; i < 2; i++) {
        double ends[] = {0, 1}, rows = sides[i]->plan.rows;
        if (keyed->count > 0 && join->kind != JOIN_FULL && !whole[i] &&
            settings->enable_mergejoin) {
            estimate_merge_ends(planning, keyed->items[0]);
            const double *own = keyed->items[0]->merge_ends[clause_argument_within(
                join->level, keyed->items[0], (i ? join->inner : join->outer)->inputs)];
            ends[0] = rint(rows * (order.items[0].descending ? 1 - own[1] : own[0])) / rows;
            ends[1] = whole_rows(rows * (order.items[0].descending ? 1 - own[0] : own[1])) / rows;
        }
        double run = path_run_cost(sides[i]), comparing = clauses_cost(keyed) * rows * repeats[i];
        double reread =
            fmin(run * repeats[i], run + settings->cpu_operator_cost * rows * repeats[i]);
        path.plan.startup_cost += sides[i]->plan.startup_cost + ends[0] * (run + comparing);
        path.plan.total_cost += (ends[1] - ends[0]) * (reread + comparing);
    }
    path.plan.total_cost += path.plan.startup_cost;
    relation_add(join->level, join->result, path);
}

/* By as many keys as `outer` is in the order of, or for NULL by all, after a sort. */
static void add_merge_joins(const Join *join, const Clauses *equalities, Path *outer)
{
    Level *level = join->level;
    Arena *scratch = level->planning->scratch;
    Clauses keyed = {0};
    SortKeys keys = {0};
    Order outer_order = {0}, inner_order = {0};

    for (int i = 0; i < (outer ? outer->order.count : 1); i++) {
        int before = keyed.count;
        for (int k = 0; k < equalities->count; k++) {
            SortKey key = outer ? outer->order.items[i].key : (SortKey){0};
            key.expr = outer_key(join, equalities->items[k]);
            if (outer && level_class(level, key.expr) != outer->order.items[i].class)
                continue;
            VECTOR_ADD(scratch, keyed) = equalities->items[k];
            VECTOR_ADD(scratch, keys) = key;
            order_add(level, &outer_order, key);
            key.expr = inner_key(join, equalities->items[k]);
            order_add(level, &inner_order, key);
        }
        if (keyed.count == before)
            break;
    }
    if (outer && keyed.count == 0)
        return;
    outer =
        path_sorted(level->planning, outer ? outer : join->outer->cheapest, outer_order, 0, false);
    for (int i = 0; i < join->inner->paths.count; i++) {
        Path *inner = join->inner->paths.items[i];
        if (inner == join->inner->cheapest ||
            order_common(&inner->order, &inner_order) == inner_order.count)
            add_merge_join(join, &keyed, keys, outer,
                           path_sorted(level->planning, inner, inner_order, 0, false));
    }
}

void join_add_paths(const Join *join)
{
    Clauses all = join_clauses_left(join, &(ClauseSet){0}), equalities = {0};
    EarlyStop stop = early_stop(join);

    for (int i = 0; i < all.count; i++)
        if (decides_matches(join, all.items[i]) &&
            clause_argument_within(join->level, all.items[i], join->outer->inputs) >= 0)
            VECTOR_ADD(join->level->planning->scratch, equalities) = all.items[i];

    bool merges = equalities.count > 0 && join->kind <= JOIN_RIGHT;
    if (merges)
        add_merge_joins(join, &equalities, NULL);
    if (join->kind != JOIN_FULL && join->kind < JOIN_RIGHT)
        add_nested_loops(join, &stop);
    for (int i = 0; merges && i < join->outer->paths.count; i++)
        add_merge_joins(join, &equalities, join->outer->paths.items[i]);
    if (equalities.count == 0 && join->kind != JOIN_FULL)
        return;
    add_hash_join(join, &stop, &equalities, join->outer->cheapest);
    if (join->level->rows_wanted > 0)
        add_hash_join(join, &stop, &equalities, relation_best(join->outer, 1e-9));
}
