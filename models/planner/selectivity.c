/* The share of rows that meet a condition (clausesel.c, selfuncs.c). */
#include "models/access/analyze/analyze.h"
#include "models/language/expr_tree.h"
#include "models/planner/planning.h"

static bool is_only(const ExprList *keys, const Expr *expr)
{
    return keys->count == 1 && expr_matches(keys->items[0], expr, false);
}

static bool has_unique_index(const TableDefinition *table, int column)
{
    for (int i = 0; i < table->indexes.count; i++) {
        const IndexDefinition *index = &table->indexes.items[i];
        if (index->unique && !index->predicate && index->column_count == 1 &&
            index->columns[0] == column)
            return true;
    }
    return false;
}

/* examine_variable and get_variable_numdistinct */
Examined examine(Planning *planning, const Expr *expr)
{
    InputSet inputs = expr->inputs;
    const Relation *relation =
        inputs_are_one(inputs) ? planning->base[input_set_take(&inputs)] : NULL;
    Examined found = {relation, .distinct = DEFAULT_DISTINCT, .guessed = true};

    if (!relation)
        return found;
    const RangeEntry *entry = relation->entry;
    if (expr->op == EXPR_COLUMN) {
        int kept_at = relation->table->definition->columns.items[expr->column].kept_at;
        found.source = relation->largest_leaf ? relation->largest_leaf : relation;
        found.column = expr->column;
        found.unique = has_unique_index(relation->table->definition, expr->column);
        if (kept_at >= 0)
            found.statistics =
                analyze_column(found.source->table, kept_at,
                               (int)planning->planner->catalog->query_settings.items[0]
                                   ->default_statistics_target);
    } else if (expr->op == EXPR_FIELD && entry->queries.count == 1) {
        /* A subquery's column keeps its statistics, unless its rows have been grouped. */
        const Query *query = entry->queries.items[0];
        const Expr *target = query->targets.items[expr->position];
        if (target && !query->grouped && query->distinct.count == 0)
            found = examine(planning, target);
        found.relation = relation;
        found.unique =
            target && (is_only(&query->distinct, target) || is_only(&query->group_by, target));
    } else {
        found.unique = expr->op == EXPR_FIELD && entry->kind == RANGE_VALUES;
    }

    double rows = relation->size.rows;
    found.null_share = found.statistics ? found.statistics->null_share : 0;
    found.guessed = false;
    if (found.unique)
        found.distinct = whole_rows(rows * (1 - found.null_share));
    else if (found.statistics)
        found.distinct = statistics_distinct(found.statistics, rows);
    else if (expr->op == EXPR_COLUMN && expr->column_kind == COLUMN_BOOL)
        found.distinct = 2;
    else if (rows > 0 && rows < DEFAULT_DISTINCT)
        found.distinct = rows;
    else
        found.guessed = true, found.distinct = DEFAULT_DISTINCT;
    if (relation->largest_leaf &&
        partition_key_is_in(relation->table->definition, entry->input, expr))
        found.distinct = whole_rows(fmin(rows, found.distinct * relation->leaves.count));
    return found;
}

/* ---- Scans ---- */

/* By the statistics, if there are some and the values are known; or else -1. */
static double known_share(Planning *planning, const Examined *column, const Comparison *first,
                          const Comparison *second)
{
    int traits = second ? expr_traits(second->values[0]) : 0;
    bool known = column->statistics && (!second || planning_knows(planning, second->values[0]));

    for (int i = 0; i < first->count; i++) {
        known = known && planning_knows(planning, first->values[i]);
        traits |= expr_traits(first->values[i]);
    }
    if (!known)
        return -1;
    Probe probe = {probe_share,
                   false,
                   column->source->entry->input,
                   column->source->partition,
                   column->column,
                   *first,
                   .second = second ? *second : (Comparison){0}};
    return planning_probe(planning, probe,
                          traits &&
                              (comparison_is_range(first) || column->statistics->common.count > 0));
}

/* eqsel, neqsel, scalararraysel, nulltestsel and scalarineqsel. `other` is a range's other end. */
static double comparison_share(Planning *planning, const Comparison *side, const Comparison *other)
{
    Examined column = examine(planning, side->column);

    if (side->op == SQL_IS_NULL || side->op == SQL_NOT) {
        double nulls = column.statistics ? column.null_share : DEFAULT_EQUAL_SHARE;
        return side->op == SQL_NOT ? 1 - nulls : nulls;
    }
    bool is_range = comparison_is_range(side);
    double share = column.unique && !is_range ? side->count / fmax(column.relation->size.rows, 1)
                                              : known_share(planning, &column, side, other);
    if (is_range) {
        planning->has_range |= side->column->op == EXPR_COLUMN;
        return share >= 0 ? share : other ? DEFAULT_RANGE_SHARE : DEFAULT_BOUND_SHARE;
    }
    if (share < 0) { /* var_eq_non_const */
        share = (1 - column.null_share) / column.distinct;
        if (column.statistics && column.statistics->common.count > 0)
            share = fmin(share, column.statistics->common.items[0].share);
        share = share * side->count <= 1 ? share * side->count : 1 - pow(1 - share, side->count);
    }
    share = fmin(share, 1);
    return side->op == SQL_NOT_EQUAL ? fmax(0, 1 - share - column.null_share) : share;
}

/* Of a condition that no statistics bear on. */
static double default_share(const Expr *expr)
{
    switch (expr->op) {
    case EXPR_CONSTANT:
        return value_is_true(expr->constant);
    case SQL_CHANCE:
        return expr->arguments[0]->constant.real;
    case SQL_EQUAL:
    case SQL_IS_NULL:
        return DEFAULT_EQUAL_SHARE;
    case SQL_NOT_EQUAL:
    case SQL_IS_DISTINCT:
        return 1 - DEFAULT_EQUAL_SHARE;
    case SQL_IN:
        return fmin(1, DEFAULT_EQUAL_SHARE * (expr->argument_count - 1));
    case SQL_LESS:
    case SQL_LESS_EQUAL:
    case SQL_GREATER:
    case SQL_GREATER_EQUAL:
    case EXPR_ROUTINE:
        return DEFAULT_BOUND_SHARE;
    default:
        return 0.5;
    }
}

static bool is_lower_bound(const Comparison *side)
{
    return side->op == SQL_GREATER || side->op == SQL_GREATER_EQUAL;
}

/* The first of the clauses that bounds the same column, at the same end or at the other. */
static const Comparison *find_bound(const Clauses *clauses, int input, const Comparison *like,
                                    bool lower)
{
    for (int i = 0; i < clauses->count; i++) {
        const Comparison *side = clause_side(clauses->items[i], input);
        if (side && comparison_is_range(side) && is_lower_bound(side) == lower &&
            expr_matches(side->column, like->column, false))
            return side;
    }
    return NULL;
}

double share_of_scan(Planning *planning, const Clauses *clauses, int input)
{
    double all = 1;

    for (int i = 0; i < clauses->count; i++) {
        const Clause *clause = clauses->items[i];
        const Comparison *side = clause_side(clause, input);
        if (clause->redundant)
            continue;
        if (side && comparison_is_range(side)) {
            /* The two ends of a range are not independent, so they are judged together. */
            const Comparison *lower = find_bound(clauses, input, side, true);
            const Comparison *upper = find_bound(clauses, input, side, false);
            if (side == (lower ? lower : upper))
                all *= comparison_share(planning, side, lower ? upper : NULL);
        } else if (side) {
            all *= comparison_share(planning, side, NULL);
        } else if (clause_continues_row(clause)) {
            continue; /* rowcomparesel goes by the first column, which has its own clause */
        } else if (clause->negated) {
            all *=
                1 - share_of_scan(planning, &(Clauses){(Clause *[]){clause->negated}, 1, 1}, input);
        } else if (clause->arms.count > 0) {
            double none = 1;
            for (int k = 0; k < clause->arms.count; k++)
                none *= 1 - share_of_scan(planning, &clause->arms.items[k], input);
            all *= 1 - none;
        } else {
            all *= default_share(clause->expr);
        }
    }
    return all;
}

/* ---- Joins ---- */

/* The common values that two columns share. */
typedef struct Overlap {
    int count;
    double shares[2], product;
} Overlap;

static Overlap overlap_of(const Examined *one, const Examined *other)
{
    Overlap overlap = {0};

    for (int i = 0; one->statistics && other->statistics && i < one->statistics->common.count; i++)
        for (int k = 0; k < other->statistics->common.count; k++) {
            CommonValue a = one->statistics->common.items[i],
                        b = other->statistics->common.items[k];
            if (a.datum == b.datum)
                overlap = (Overlap){overlap.count + 1,
                                    {overlap.shares[0] + a.share, overlap.shares[1] + b.share},
                                    overlap.product + a.share * b.share};
        }
    return overlap;
}

/* eqjoinsel_inner: common values are matched one by one, and the others spread evenly. */
static double equijoin_share(const Examined *sides)
{
    for (int i = 0; i < 2; i++)
        if (!sides[i].statistics || sides[i].statistics->common.count == 0)
            return (1 - sides[0].null_share) * (1 - sides[1].null_share) /
                   fmax(sides[0].distinct, sides[1].distinct);

    Overlap overlap = overlap_of(&sides[0], &sides[1]);
    double unmatched[2], rare[2], least = 1;
    for (int i = 0; i < 2; i++) {
        unmatched[i] = fmax(0, sides[i].statistics->common_share - overlap.shares[i]);
        rare[i] = fmax(0, 1 - sides[i].null_share - sides[i].statistics->common_share);
    }
    for (int i = 0, k = 1; i < 2; i++, k--) {
        double rare_values = sides[k].distinct - sides[k].statistics->common.count;
        double unmatched_values = sides[k].distinct - overlap.count;
        least = fmin(
            least,
            overlap.product + (rare_values > 0 ? unmatched[i] * rare[k] / rare_values : 0) +
                (unmatched_values > 0 ? rare[i] * (rare[k] + unmatched[k]) / unmatched_values : 0));
    }
    return least;
}

/* eqjoinsel_semi: the side with fewer distinct values is taken to have all of them in the other. */
static double semi_join_share(const Examined *outer, Examined inner, double inner_rows)
{
    double most = inner.relation ? fmin(inner.relation->rows, inner_rows) : inner_rows;
    if (inner.distinct >= most)
        inner.distinct = most, inner.guessed = false;

    Overlap overlap = overlap_of(outer, &inner);
    double outer_values = outer->distinct - overlap.count;
    double inner_values = inner.distinct - overlap.count;
    double matched = outer->guessed || inner.guessed ? 0.5
                     : outer_values <= inner_values || inner_values < 0
                         ? 1
                         : inner_values / outer_values;
    return overlap.shares[0] + matched * fmax(0, 1 - overlap.shares[0] - outer->null_share);
}

static double join_clause_share(Planning *planning, Clause *clause, const Relation *semi)
{
    const Expr *expr = clause->expr;
    InputSet inputs = clause->inputs;

    if (clause->redundant)
        return 1;
    if (inputs_are_one(inputs))
        return share_of_scan(planning, &(Clauses){&clause, 1, 1}, input_set_take(&inputs));
    if (clause->negated)
        return 1 - join_clause_share(planning, clause->negated, semi);
    if (clause->arms.count > 0) {
        double none = 1;
        for (int k = 0; k < clause->arms.count; k++)
            none *= 1 - share_of_join(planning, &clause->arms.items[k], semi);
        return 1 - none;
    }
    if (expr->op != SQL_EQUAL)
        return default_share(expr);
    if (!semi && clause->inner_share > 0)
        return clause->inner_share;

    Examined sides[] = {examine(planning, expr->arguments[0]),
                        examine(planning, expr->arguments[1])};
    clause->inner_share = equijoin_share(sides);
    if (!semi)
        return clause->inner_share;
    int inner = (expr->arguments[1]->inputs & semi->inputs) != 0;
    return fmin(semi_join_share(&sides[1 - inner], sides[inner], semi->rows),
                semi->rows * clause->inner_share);
}

double share_of_join(Planning *planning, const Clauses *clauses, const Relation *semi)
{
    double all = 1;

    for (int i = 0; i < clauses->count; i++)
        all *= join_clause_share(planning, clauses->items[i], semi);
    return all;
}

double estimate_bucket_share(Planning *planning, const Expr *key, double buckets)
{
    Examined column = examine(planning, key);
    if (column.guessed)
        return 0.1;

    double average = (1 - column.null_share) / column.distinct;
    double left =
        whole_rows(column.distinct * column.relation->rows / fmax(column.relation->size.rows, 1));
    double share = 1 / fmin(left, buckets);
    if (column.statistics && column.statistics->common.count > 0)
        share *= fmax(1, column.statistics->common.items[0].share / average);
    return fmin(1, fmax(share, 1e-6));
}

/* The share of the column's rows that meet a comparison with the other's least or greatest value.
 */
static double share_against(Planning *planning, const Examined *column, const Examined *other,
                            bool greatest)
{
    const ColumnStatistics *statistics = other->statistics;
    int bounds = statistics->bounds.count;
    int64_t datum = bounds > 0 ? statistics->bounds.items[greatest ? bounds - 1 : 0]
                    : greatest ? INT64_MIN
                               : INT64_MAX;

    for (int i = 0; i < statistics->common.count; i++)
        datum = (greatest ? larger : smaller)(datum, statistics->common.items[i].datum);
    const Expr **value = ARENA_NEW(planning->arena, const Expr *);
    *value = expr_constant(
        planning->arena,
        column_value(&other->source->table->definition->columns.items[other->column], datum));
    return known_share(planning, column,
                       &(Comparison){NULL, greatest ? SQL_LESS_EQUAL : SQL_LESS, 1, value, 0},
                       NULL);
}

void estimate_merge_ends(Planning *planning, Clause *clause)
{
    double(*ends)[2] = clause->merge_ends;
    if (ends[0][1] > 0)
        return;

    Examined sides[] = {examine(planning, clause->expr->arguments[0]),
                        examine(planning, clause->expr->arguments[1])};
    ends[0][1] = ends[1][1] = 1;
    if (!sides[0].statistics || !sides[1].statistics)
        return;

    /* Only one side can start late, and only one can stop early. */
    for (int end = 0; end < 2; end++) {
        double shares[] = {share_against(planning, &sides[0], &sides[1], end),
                           share_against(planning, &sides[1], &sides[0], end)};
        int side = end ? shares[1] < shares[0] : shares[1] > shares[0];
        if (shares[0] != shares[1])
            ends[side][end] = shares[side];
    }
    for (int side = 0; side < 2; side++)
        if (ends[side][0] >= ends[side][1])
            ends[side][0] = 0, ends[side][1] = 1;
}

/* ---- Groups ---- */

static void add_columns(Arena *arena, const Expr *expr, ExprList *columns)
{
    for (int i = 0; i < expr->argument_count; i++)
        add_columns(arena, expr->arguments[i], columns);
    for (int i = 0; i < columns->count; i++)
        if (expr_matches(columns->items[i], expr, false))
            return;
    if (expr->op == EXPR_COLUMN || expr->op == EXPR_FIELD)
        VECTOR_ADD(arena, *columns) = expr;
}

double estimate_groups(Planning *planning, const ExprList *keys, double rows, bool *guessed)
{
    ExprList columns = {0};
    InputSet inputs = 0;
    double groups = 1;

    for (int i = 0; i < keys->count; i++) {
        add_columns(planning->scratch, keys->items[i], &columns);
        inputs |= keys->items[i]->inputs;
    }
    while (inputs) {
        int input = input_set_take(&inputs), count = 0;
        double product = 1, most = 1;
        for (int i = 0; i < columns.count; i++) {
            if (columns.items[i]->input != input)
                continue;
            Examined column = examine(planning, columns.items[i]);
            product *= column.distinct;
            most = fmax(most, column.distinct);
            count++;
            if (guessed)
                *guessed |= column.guessed;
        }

        /* Several columns of one table are probably related, and a filter removes some values. */
        const Relation *relation = planning->base[input];
        double all = relation ? relation->size.rows : 0;
        if (all > 0)
            product = fmin(product, count > 1 ? fmin(all, fmax(0.1 * all, most)) : all);
        if (all > 0 && relation->rows < all)
            product *= 1 - pow(1 - relation->rows / all, all / product);
        groups *= whole_rows(product);
    }
    return fmin(ceil(groups), whole_rows(rows));
}
