/* Index, index-only and bitmap scans of a table (indxpath.c, predtest.c, btcostestimate). */
#include "models/access/nbtree/btree_page.h"
#include "models/language/expr_tree.h"
#include "models/planner/planning.h"

#include <stdlib.h>

enum {
    OPERATORS_FOR_A_PAGE = 50,    /* of a descent */
    OPERATORS_FOR_A_BITMAP = 100, /* to combine it with another */
    BITMAP_BYTES_FOR_A_PAGE = 64,
    MOST_OUTER_SETS = 16,
};

/* The scans of a table that may use the rows of the inputs in `needs`. */
typedef struct Scans {
    Level *level;
    Planning *planning;
    Relation *relation;
    int input;
    Path blank;   /* has the rows, the needs, and every clause that such a scan tests */
    double loops; /* how often it is likely to run */
} Scans;

/* ---- Partial indexes ---- */

static bool reads_only(const Expr *expr, int column)
{
    for (int i = 0; i < expr->argument_count; i++)
        if (!reads_only(expr->arguments[i], column))
            return false;
    return expr->op != EXPR_COLUMN || expr->column == column;
}

static bool implies(const Scans *scans, const Clauses *clauses, const Expr *predicate);

static bool clause_implies(const Scans *scans, const Clause *clause, const Expr *predicate)
{
    const Comparison *side = clause_side(clause, scans->input);
    bool all_arms = clause->arms.count > 0;
    int traits = 0;

    if (clause->inputs == scans->relation->inputs && expr_matches(clause->expr, predicate, true))
        return true;
    for (int i = 0; i < clause->arms.count; i++)
        all_arms = all_arms && implies(scans, &clause->arms.items[i], predicate);
    if (!side || side->column->op != EXPR_COLUMN || !reads_only(predicate, side->column->column))
        return all_arms;
    if (predicate->op == SQL_NOT && predicate->arguments[0]->op == SQL_IS_NULL &&
        predicate->arguments[0]->arguments[0]->op == EXPR_COLUMN)
        return side->op != SQL_IS_NULL;

    /* operator_predicate_proof, which needs the values. */
    bool is_bound = predicate->op >= SQL_LESS && predicate->op <= SQL_GREATER_EQUAL &&
                    predicate->arguments[0]->op == EXPR_COLUMN;
    if (side->op == SQL_NOT_EQUAL || side->op == SQL_NOT ||
        (comparison_is_range(side) && !is_bound))
        return false;
    for (int i = 0; i < side->count; i++) {
        traits |= expr_traits(side->values[i]);
        if (!planning_knows(scans->planning, side->values[i]) || (traits & READS_CLOCK))
            return false;
    }
    Probe probe = {probe_implies,        true,  scans->input,        scans->relation->partition,
                   side->column->column, *side, .subject = predicate};
    return planning_probe(scans->planning, probe, traits != 0) != 0;
}

/* predicate_implied_by */
static bool implies(const Scans *scans, const Clauses *clauses, const Expr *predicate)
{
    for (int i = 0; i < clauses->count; i++)
        if (clause_implies(scans, clauses->items[i], predicate))
            return true;
    bool needs_all = predicate->op == SQL_AND;
    for (int i = 0; (needs_all || predicate->op == SQL_OR) && i < predicate->argument_count; i++)
        if (implies(scans, clauses, predicate->arguments[i]) != needs_all)
            return !needs_all;
    return needs_all;
}

/* Whether every entry of the index meets the clause, which so need not be tested. */
static bool is_in_predicate(const Scans *scans, const Clause *clause, const Expr *predicate)
{
    const Comparison *side = clause_side(clause, scans->input);

    if (!predicate || clause->inputs != scans->relation->inputs)
        return false;
    for (int i = 0; predicate->op == SQL_AND && i < predicate->argument_count; i++)
        if (is_in_predicate(scans, clause, predicate->arguments[i]))
            return true;

    /* If a predicate that admits one value follows from an equality, they are the same. */
    bool one_value =
        predicate->op == EXPR_COLUMN || ((predicate->op == SQL_EQUAL || predicate->op == SQL_NOT) &&
                                         predicate->arguments[0]->op == EXPR_COLUMN);
    return one_value && side && side->op == SQL_EQUAL ? clause_implies(scans, clause, predicate)
                                                      : expr_matches(clause->expr, predicate, true);
}

/* ---- Costs ---- */

/* index_pages_fetched: the formula of Mackert and Lohman, for so many fetches through a cache. */
static double pages_fetched(const Planning *planning, double fetches, double pages,
                            double index_pages)
{
    pages = fmax(pages, 1);
    double cached = fmax(1, ceil((double)planning->settings->effective_cache_size * pages /
                                 fmax(planning->total_pages + index_pages, 1)));
    double unlimited = 2 * pages * fetches / (2 * pages + fetches);
    if (pages <= cached)
        return fmin(pages, ceil(unlimited));
    double to_fill = 2 * pages * cached / (2 * pages - cached);
    return ceil(fetches <= to_fill ? unlimited
                                   : cached + (fetches - to_fill) * (pages - cached) / pages);
}

static const Expr *column_expr(const Scans *scans, int position)
{
    const Column *column = &scans->relation->table->definition->columns.items[position];
    return expr_column(scans->planning->scratch, scans->input, column->kind, position);
}

static double index_pages(const Scans *scans, const Plan *plan)
{
    double pages =
        plan_index(plan) ? scans->relation->table->indexes[plan->index]->fork->blocks : 0;

    for (int i = 0; i < plan->members.count; i++)
        pages += index_pages(scans, plan->members.items[i]);
    return pages;
}

/* The share of the table's rows that the index has. */
static double indexed_share(const Scans *scans, const IndexDefinition *index)
{
    if (!index->predicate)
        return 1;
    const ColumnStatistics *statistics =
        examine(scans->planning, column_expr(scans, index->predicate_column)).statistics;
    for (int i = 0; statistics && i < statistics->common.count; i++)
        if (statistics->common.items[i].datum == 1)
            return statistics->common.items[i].share;
    return statistics ? 1 / fmax(scans->relation->size.rows, 1) : DEFAULT_EQUAL_SHARE;
}

/* What bounds the part of an index that is read. */
typedef struct Boundary {
    Clauses clauses;
    double descents;
    bool one_row;
} Boundary;

/*
 * Equalities on the leading columns, and any conditions on the next. A skip scan goes on past a
 * column without an equality, with a descent for each of its values, if those are few.
 */
static Boundary find_boundary(const Scans *scans, Plan *plan, const Clauses *used, double pages)
{
    const IndexDefinition *index = plan_index(plan);
    const Comparisons *conditions = &plan->conditions;
    Boundary boundary = {{used->items, 0, 0}, 1, index->unique};

    for (int key = 0, i = 0; key < index->column_count; key++) {
        Clauses on_key = {used->items + i, 0, 0};
        bool equal = false, single = false;
        for (; i < conditions->count && conditions->items[i].key == key; i++, on_key.count++) {
            ExprOp op = conditions->items[i].op;
            equal |= op == SQL_EQUAL || op == SQL_IN || op == SQL_IS_NULL;
            single |= op == SQL_EQUAL;
            boundary.descents *= op == SQL_IN ? conditions->items[i].count : 1;
        }
        boundary.clauses.count = i;
        boundary.one_row = boundary.one_row && single;
        if (equal)
            continue;
        if (i == conditions->count || plan->backward ||
            scans->planning->planner->mechanisms->index_lists != INDEX_LISTS_SKIP)
            break;
        Examined column = examine(scans->planning, column_expr(scans, index->columns[key]));
        double share = share_of_scan(scans->planning, &on_key, scans->input);
        double values =
            on_key.count > 0 ? whole_rows(column.distinct * share) : column.distinct + 1;
        if (column.guessed || share < DEFAULT_RANGE_SHARE || boundary.descents * values > pages)
            break;
        boundary.descents *= values;
        plan->skipped = key + 1;
    }
    return boundary;
}

/* btcostestimate and genericcostestimate. `used` has the clause of each condition. */
static void cost_index_part(const Scans *scans, Path *path, const Clauses *used)
{
    Planning *planning = scans->planning;
    const Settings *settings = planning->settings;
    Plan *plan = &path->plan;
    const IndexDefinition *index = plan_index(plan);
    double pages = index_pages(scans, plan), rows = scans->relation->size.rows;
    double entries = rows * indexed_share(scans, index),
           operator_cost = settings->cpu_operator_cost;
    double predicate_share = index->predicate && !implies(scans, used, index->predicate)
                                 ? indexed_share(scans, index)
                                 : 1;
    Boundary boundary = find_boundary(scans, plan, used, pages);
    double descents = boundary.descents;

    if (planning->planner->mechanisms->index_lists != INDEX_LISTS_DESCEND)
        descents = fmin(descents, ceil(pages / 3));
    double read = boundary.one_row ? 1
                                   : rint(share_of_scan(planning, &boundary.clauses, scans->input) *
                                          predicate_share * rows / descents);
    read = fmax(1, fmin(read, entries));
    double leaves = pages > 1 && entries > 1 ? ceil(read * pages / entries) : 1;
    if (descents * scans->loops > 1)
        leaves =
            pages_fetched(planning, leaves * descents * scans->loops, pages, pages) / scans->loops;

    int height = scans->relation->table->indexes[plan->index]->root_level;
    double descent =
        operator_cost * (ceil(log2(fmax(entries, 1))) + (height + 1) * OPERATORS_FOR_A_PAGE);
    double arguments = 0;
    for (int i = 0; i < plan->conditions.count; i++)
        for (int k = 0; k < plan->conditions.items[i].count; k++)
            arguments += expr_cost(planning, plan->conditions.items[i].values[k]);
    path->share = share_of_scan(planning, used, scans->input) * predicate_share;
    plan->startup_cost = descent + arguments;
    plan->total_cost =
        descents * descent + arguments + leaves * settings->random_page_cost +
        read * descents * (settings->cpu_index_tuple_cost + operator_cost * used->count);
}

/* cost_index: between a page for each row and pages in sequence, by the column's correlation. */
static void cost_heap_part(const Scans *scans, Path *path)
{
    const Settings *settings = scans->planning->settings;
    const IndexDefinition *index = plan_index(&path->plan);
    TableSize size = scans->relation->size;
    double own_pages = index_pages(scans, &path->plan), loops = scans->loops;
    double rows = whole_rows(path->share * size.rows);
    double visited = path->plan.index_only ? 1 - size.visible_share : 1;

    double scattered =
        ceil(visited * pages_fetched(scans->planning, rows * loops, size.pages, own_pages));
    double most = scattered * settings->random_page_cost / loops;
    double packed = ceil(path->share * size.pages);
    if (loops > 1)
        packed = pages_fetched(scans->planning, packed * loops, size.pages, own_pages);
    packed = ceil(visited * packed);
    double least = loops > 1 ? packed * settings->random_page_cost / loops
                   : packed > 0
                       ? settings->random_page_cost + (packed - 1) * settings->seq_page_cost
                       : 0;

    const ColumnStatistics *leading =
        examine(scans->planning, column_expr(scans, index->columns[0])).statistics;
    double correlation = leading ? leading->correlation * (index->column_count > 1 ? 0.75 : 1) : 0;
    path->plan.total_cost += most + correlation * correlation * (least - most) +
                             rows * (settings->cpu_tuple_cost + clauses_cost(&path->clauses));
}

/* cost_bitmap_heap_scan: each page once, and the cheaper the closer they lie. */
static Path bitmap_heap_path(const Scans *scans, const Path *bitmap)
{
    const Settings *settings = scans->planning->settings;
    TableSize size = scans->relation->size;
    Path path = scans->blank;
    double all = fmax(size.pages, 1), rows = whole_rows(bitmap->share * size.rows);
    double pages = 2 * all * rows / (2 * all + rows);

    /* Past work_mem, a bitmap has only the numbers of some pages, all of whose rows are tested. */
    double room = (double)settings->work_mem * 1024 / BITMAP_BYTES_FOR_A_PAGE;
    double lossy = room < fmin(pages, all) ? 1 - room / 2 / fmin(pages, all) : 0;
    if (scans->loops > 1)
        pages = pages_fetched(scans->planning, rows * scans->loops, size.pages,
                              index_pages(scans, &bitmap->plan)) /
                scans->loops;
    pages = fmin(all, ceil(pages));
    double page_cost =
        settings->random_page_cost -
        (pages >= 2 ? (settings->random_page_cost - settings->seq_page_cost) * sqrt(pages / all)
                    : 0);

    path.plan.kind = PLAN_BITMAP_HEAP_SCAN;
    path.plan.child = &bitmap->plan;
    path.penalty = bitmap->penalty;
    path.plan.startup_cost =
        bitmap->plan.total_cost + 0.1 * settings->cpu_operator_cost * path.plan.rows;
    path.plan.total_cost = path.plan.startup_cost + pages * page_cost +
                           (settings->cpu_tuple_cost + clauses_cost(&path.clauses)) *
                               whole_rows(rows * (1 - lossy) + size.rows * lossy);
    path.clauses = (Clauses){0};
    for (int i = 0; i < scans->blank.clauses.count; i++) {
        Clause *clause = scans->blank.clauses.items[i];
        if (!clause_set_has(&bitmap->enforced, clause) ||
            (clause->arms.count > 0 && clause->side_count == 0))
            VECTOR_ADD(scans->planning->scratch, path.clauses) = clause;
    }
    return path;
}

/* ---- One index ---- */

/*
 * expand_indexqual_rowcompare: the comparisons of a row's columns, for as long as those follow the
 * index's from `key` on. The clause is `a > x OR b > y`, or `a > x OR (b >= y AND (b > y OR ...))`.
 */
static Comparisons match_row(const Scans *scans, const IndexDefinition *index, int key,
                             const Clause *clause)
{
    Comparisons row = {0};

    for (; clause && key < index->column_count; key++) {
        bool goes_on = clause_continues_row(clause);
        const Comparison *side =
            clause_side(goes_on ? clause->arms.items[0].items[0] : clause, scans->input);
        if (!side || clause->is_volatile || !comparison_is_range(side) ||
            side->column->op != EXPR_COLUMN || side->column->column != index->columns[key])
            break;
        VECTOR_ADD(scans->planning->scratch, row) = *side;
        row.items[row.count - 1].key = key;
        const Clauses *rest = goes_on ? &clause->arms.items[1] : NULL;
        clause = rest ? rest->items[rest->count - 1] : NULL;
        if (rest)
            row.items[row.count - 1].op = side->op == SQL_LESS ? SQL_LESS_EQUAL : SQL_GREATER_EQUAL;
    }
    return row;
}

/*
 * match_clauses_to_index: gives the path its conditions, and returns their clauses. Without
 * `later_lists`, only the first column may have an IN list.
 */
static Clauses match_clauses(const Scans *scans, Path *path, const Clauses *clauses,
                             bool later_lists)
{
    Arena *scratch = scans->planning->scratch;
    const IndexDefinition *index = plan_index(&path->plan);
    Clauses used = {0};

    path->enforced = (ClauseSet){0};
    for (int key = 0; key < index->column_count; key++) {
        bool takes_list = key == 0 || later_lists;
        for (int i = 0; i < clauses->count; i++) {
            Clause *clause = clauses->items[i];
            const Comparison *side = clause_side(clause, scans->input);
            if (clause_continues_row(clause) && path->plan.row_bound.count < 2)
                path->plan.row_bound = match_row(scans, index, key, clause);
            if (!side || side->column->op != EXPR_COLUMN ||
                side->column->column != index->columns[key] || side->op == SQL_NOT_EQUAL ||
                clause->is_volatile || (side->op == SQL_IN && !takes_list))
                continue;
            takes_list = takes_list && side->op != SQL_IN;
            VECTOR_ADD(scratch, path->plan.conditions) = *side;
            path->plan.conditions.items[used.count].key = key;
            VECTOR_ADD(scratch, used) = clause;
            clause_set_add(&path->enforced, clause);
        }
    }
    return used;
}

/* build_index_pathkeys */
static Order index_order(const Scans *scans, const IndexDefinition *index, bool backward)
{
    Order order = {0};

    for (int k = 0; k < index->column_count && !scans->blank.needs; k++) {
        const Expr *column = column_expr(scans, index->columns[k]);
        if (!level_class(scans->level, column)->constant)
            order_add(scans->level, &order,
                      (SortKey){column, index->descending[k] != backward,
                                index->nulls_first[k] != backward});
    }
    return order_useful(scans->level, order, scans->relation->inputs);
}

static bool reads_column(const Expr *expr, int input, int column)
{
    for (int i = 0; i < expr->argument_count; i++)
        if (reads_column(expr->arguments[i], input, column))
            return true;
    return expr->op == EXPR_COLUMN && expr->input == input && expr->column == column;
}

/* check_index_only. A column that only the index's predicate reads is not needed. */
static bool covers(const Scans *scans, const IndexDefinition *index)
{
    const RangeEntry *entry = scans->relation->entry;
    const Clauses *clauses = &scans->relation->restrictions;

    for (int column = 0; column < entry->definition->columns.count; column++) {
        if (!column_set_has(&entry->columns_read, column) || column_set_has(&index->held, column))
            continue;
        bool excused = false;
        for (int i = 0; i < clauses->count; i++)
            if (reads_column(clauses->items[i]->expr, scans->input, column) &&
                !(excused = is_in_predicate(scans, clauses->items[i], index->predicate)))
                break;
        if (!excused || column_set_has(&entry->columns_output, column))
            return false;
    }
    return !entry->reads_header && !entry->is_result && !entry->row_lock &&
           (scans->planning->settings->enable_indexonlyscan ||
            scans->planning->statement->pasted_plan.count > 0);
}

/* Whether a scan for each outer row looks that row's values up, without which it is of no use. */
static bool uses_outer_rows(const Scans *scans, const Clauses *used)
{
    InputSet read = 0;

    for (int i = 0; i < used->count; i++)
        read |= used->items[i]->inputs;
    return inputs_within(scans->blank.needs, read);
}

/* build_index_paths, for one direction. */
static void add_index_scan(const Scans *scans, int position, bool backward, bool later_lists)
{
    Path path = scans->blank;
    path.plan.kind = PLAN_INDEX_SCAN;
    path.plan.index = position;
    path.plan.backward = backward;
    const IndexDefinition *index = plan_index(&path.plan);
    Clauses used = match_clauses(scans, &path, &scans->blank.clauses, later_lists);

    /* A list on a later column spoils the order, where each value has a descent of its own. */
    bool ordered = true;
    for (int i = 0; i < used.count; i++)
        if (path.plan.conditions.items[i].op == SQL_IN && path.plan.conditions.items[i].key > 0 &&
            scans->planning->planner->mechanisms->index_lists == INDEX_LISTS_DESCEND)
            ordered = false;
    if (ordered)
        path.order = index_order(scans, index, backward);
    else
        add_index_scan(scans, position, backward, false);
    path.plan.index_only = covers(scans, index);
    if (!uses_outer_rows(scans, &used) ||
        (path.order.count == 0 &&
         (backward || !(used.count > 0 || index->predicate || path.plan.index_only))))
        return;

    path.clauses = (Clauses){0};
    for (int i = 0; i < scans->blank.clauses.count; i++) {
        Clause *clause = scans->blank.clauses.items[i];
        if (!clause_set_has(&path.enforced, clause) &&
            !is_in_predicate(scans, clause, index->predicate))
            VECTOR_ADD(scans->planning->scratch, path.clauses) = clause;
    }
    path.enforced = scans->blank.enforced;
    cost_index_part(scans, &path, &used);
    cost_heap_part(scans, &path);
    relation_add(scans->level, scans->relation, path);
}

/* ---- Bitmaps ---- */

/* cost_bitmap_and_node and cost_bitmap_or_node */
static Path *combine(const Scans *scans, PlanKind kind, const Paths *members)
{
    double operator_cost = scans->planning->settings->cpu_operator_cost;
    Path path = scan_path(kind, scans->relation);

    if (members->count == 1)
        return members->items[0];
    path.clauses = (Clauses){0};
    path.share = kind == PLAN_BITMAP_AND;
    for (int i = 0; i < members->count; i++) {
        const Path *member = members->items[i];
        bool is_scan = member->plan.kind == PLAN_BITMAP_INDEX_SCAN;
        VECTOR_ADD(scans->planning->scratch, path.plan.members) = &member->plan;
        path.share = kind == PLAN_BITMAP_AND ? path.share * member->share
                                             : fmin(1, path.share + member->share);
        path.plan.total_cost +=
            member->plan.total_cost + (is_scan ? 0.1 * operator_cost * scans->blank.plan.rows : 0) +
            (i > 0 && (kind == PLAN_BITMAP_AND || !is_scan) ? OPERATORS_FOR_A_BITMAP * operator_cost
                                                            : 0);
        path.penalty += member->penalty;
        if (kind == PLAN_BITMAP_AND)
            clause_set_merge(&path.enforced, &member->enforced);
    }
    path.plan.startup_cost = path.plan.total_cost;
    path.plan.rows = whole_rows(path.share * scans->relation->size.rows);
    return path_keep(scans->planning, path);
}

static int cheapest_first(const void *left, const void *right)
{
    const Path *a = *(Path *const *)left, *b = *(Path *const *)right;
    return a->plan.total_cost != b->plan.total_cost
               ? (a->plan.total_cost > b->plan.total_cost ? 1 : -1)
               : b->plan.index - a->plan.index;
}

static bool is_better_bitmap(const Scans *scans, const Path *one, const Path *other)
{
    return one->penalty != other->penalty ? one->penalty < other->penalty
                                          : bitmap_heap_path(scans, one).plan.total_cost <
                                                bitmap_heap_path(scans, other).plan.total_cost;
}

/* choose_bitmap_and: each leads in turn, and takes on the dearer ones that pay for themselves. */
static Path *choose_bitmap(const Scans *scans, Paths bitmaps)
{
    Path *best = NULL;

    qsort((void *)bitmaps.items, bitmaps.count, sizeof(Path *), cheapest_first);
    for (int i = 0; i < bitmaps.count; i++) {
        Paths chosen = {0};
        Path *so_far = VECTOR_ADD(scans->planning->scratch, chosen) = bitmaps.items[i];
        for (int k = i + 1; k < bitmaps.count; k++) {
            ClauseSet used = so_far->enforced;
            if (clause_set_merge(&used, &bitmaps.items[k]->enforced))
                continue;
            VECTOR_ADD(scans->planning->scratch, chosen) = bitmaps.items[k];
            Path *both = combine(scans, PLAN_BITMAP_AND, &chosen);
            if (is_better_bitmap(scans, both, so_far))
                so_far = both;
            else
                chosen.count--;
        }
        if (!best || is_better_bitmap(scans, so_far, best))
            best = so_far;
    }
    return best;
}

/* The best bitmap that uses at least one of the clauses, and perhaps the `others`; or NULL. */
static Path *best_bitmap(const Scans *scans, const Clauses *clauses, const Clauses *others)
{
    Arena *scratch = scans->planning->scratch;
    const TableDefinition *table = scans->relation->table->definition;
    Clauses all = {0};
    Paths bitmaps = {0};

    for (int i = 0; i < clauses->count + others->count; i++)
        VECTOR_ADD(scratch, all) =
            i < clauses->count ? clauses->items[i] : others->items[i - clauses->count];
    for (int i = 0; i < table->indexes.count; i++) {
        const Expr *predicate = table->indexes.items[i].predicate;
        if (predicate && !implies(scans, &all, predicate))
            continue;
        Path path = scan_path(PLAN_BITMAP_INDEX_SCAN, scans->relation);
        path.plan.index = i;
        path.clauses = (Clauses){0};
        Clauses used = match_clauses(scans, &path, &all, true);
        bool helps = predicate && !implies(scans, others, predicate);
        for (int k = 0; k < clauses->count; k++) {
            if (is_in_predicate(scans, clauses->items[k], predicate))
                clause_set_add(&path.enforced, clauses->items[k]);
            helps |= clause_set_has(&path.enforced, clauses->items[k]);
        }
        if (!helps)
            continue;
        cost_index_part(scans, &path, &used);
        path.plan.startup_cost = 0;
        path.plan.rows = whole_rows(path.share * scans->relation->size.rows);
        VECTOR_ADD(scratch, bitmaps) = path_keep(scans->planning, path);
    }

    /* generate_bitmap_or_paths: every arm must have a bitmap. */
    for (int i = 0; i < clauses->count; i++) {
        const Clause *clause = clauses->items[i];
        Paths arms = {0};
        if (clause_continues_row(clause))
            continue;
        for (Path *arm; clause->side_count == 0 && arms.count < clause->arms.count &&
                        (arm = best_bitmap(scans, &clause->arms.items[arms.count], &all));)
            VECTOR_ADD(scratch, arms) = arm;
        if (arms.count < 2 || arms.count < clause->arms.count)
            continue;
        Path *either = VECTOR_ADD(scratch, bitmaps) = combine(scans, PLAN_BITMAP_OR, &arms);
        clause_set_add(&either->enforced, clause);
    }
    return bitmaps.count > 0 ? choose_bitmap(scans, bitmaps) : NULL;
}

/* ---- All of them ---- */

static bool is_movable(const Clause *clause, const Relation *relation)
{
    return (clause->movable_to & relation->inputs) && clause->inputs != relation->inputs &&
           !clause->is_volatile && !clause->redundant;
}

/* get_loop_count. A semi-join's right side can be the outer one only without its duplicates. */
static double loops_for(const Scans *scans, int outer)
{
    const Query *query = scans->level->query;
    double rows = scans->planning->base[outer]->rows;
    ExprList keys = {0};

    for (int i = 0; i < scans->blank.clauses.count; i++) {
        const Comparison *side = clause_side(scans->blank.clauses.items[i], scans->input);
        if (side && side->op == SQL_EQUAL && side->values[0]->inputs == input_bit(outer))
            VECTOR_ADD(scans->planning->scratch, keys) = side->values[0];
    }
    for (int i = 0; i < query->joins.count && keys.count > 0; i++) {
        const SpecialJoin *join = &query->joins.items[i];
        if (join->kind == JOIN_SEMI && (join->right & input_bit(outer)) &&
            !(join->right & scans->relation->inputs))
            return estimate_groups(scans->planning, &keys, rows, NULL);
    }
    return rows;
}

static void add_scans(Level *level, Relation *relation, InputSet needs)
{
    Planning *planning = level->planning;
    const TableDefinition *table = relation->table->definition;
    Scans scans = {level,
                   planning,
                   relation,
                   relation->entry->input,
                   scan_path(PLAN_INDEX_SCAN, relation),
                   needs ? INFINITY : 1};
    Path *blank = &scans.blank;

    /* get_baserel_parampathinfo */
    blank->needs = needs;
    blank->clauses = (Clauses){0};
    for (int i = 0; i < level->clauses.count; i++) {
        Clause *clause = level->clauses.items[i];
        bool joins =
            is_movable(clause, relation) && inputs_within(clause->inputs, needs | relation->inputs);
        for (int k = 0; joins && clause->class && k < blank->clauses.count; k++)
            joins = blank->clauses.items[k]->class != clause->class;
        if (joins)
            clause_set_add(&blank->enforced, clause);
        if (joins || clause->required == relation->inputs)
            VECTOR_ADD(planning->scratch, blank->clauses) = clause;
    }
    if (needs)
        blank->plan.rows =
            fmin(relation->rows, whole_rows(relation->size.rows *
                                            share_of_scan(planning, &blank->clauses, scans.input)));
    while (needs)
        scans.loops = fmin(scans.loops, loops_for(&scans, input_set_take(&needs)));

    /* Of two that cost the same the first is kept, and a server lists the newest index first. */
    for (int i = table->indexes.count - 1; i >= 0; i--) {
        const Expr *predicate = table->indexes.items[i].predicate;
        for (int backward = 0;
             backward < 2 && (!predicate || implies(&scans, &blank->clauses, predicate));
             backward++)
            add_index_scan(&scans, i, backward, true);
    }
    const Path *bitmap = best_bitmap(&scans, &blank->clauses, &(Clauses){0});
    ClauseSet joined = blank->enforced;
    if (bitmap && (!blank->needs || clause_set_merge(&joined, &bitmap->enforced)))
        relation_add(level, relation, bitmap_heap_path(&scans, bitmap));
}

static void add_set(InputSet *sets, int *count, InputSet set)
{
    for (int i = 0; i < *count; i++)
        if (sets[i] == set)
            return;
    if (*count < MOST_OUTER_SETS)
        sets[(*count)++] = set;
}

void index_add_paths(Level *level, Relation *relation)
{
    InputSet sets[MOST_OUTER_SETS] = {0};
    int count = 1;

    /* consider_index_join_clauses: the inputs that each join clause needs, and their unions. */
    for (int i = 0; i < level->clauses.count; i++)
        if (is_movable(level->clauses.items[i], relation))
            add_set(sets, &count, level->clauses.items[i]->inputs & ~relation->inputs);
    for (int i = 1; i < count; i++)
        for (int k = 1; k < i; k++)
            add_set(sets, &count, sets[i] | sets[k]);
    for (int i = 0; i < count && relation->table->definition->indexes.count > 0; i++)
        add_scans(level, relation, sets[i]);
}
