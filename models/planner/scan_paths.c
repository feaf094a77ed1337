/* The size of each input, and the ways to scan it without an index (allpaths.c). */
#include "models/language/expr_tree.h"
#include "models/planner/planning.h"

enum { FIELD_BYTES = 8, ROWS_OF_A_FUNCTION = 1000 };

Path scan_path(PlanKind kind, const Relation *relation)
{
    return (Path){{kind, .input = relation->entry->input, .inputs = relation->inputs,
                   .rows = relation->rows, .width = relation->width,
                   .definition = relation->table ? relation->table->definition : NULL},
                  .tables = relation->table ? relation->inputs : 0,
                  .clauses = relation->restrictions};
}

/* ---- Tables ---- */

void table_set_size(Planning *planning, Relation *relation)
{
    const RangeEntry *entry = relation->entry;
    const TableDefinition *definition = relation->table->definition;

    planning_probe(planning,
                   (Probe){probe_table_state, true, entry->input, .partition = relation->partition},
                   true);
    relation->size = table_estimate_size(relation->table, planning->planner->mechanisms);
    relation->rows = whole_rows(relation->size.rows *
                                share_of_scan(planning, &relation->restrictions, entry->input));
    for (int i = 0; i < definition->columns.count; i++)
        if (column_set_has(&entry->columns_output, i))
            relation->width += column_typical_bytes(&definition->columns.items[i]);
    planning->total_pages += relation->size.pages;
    planning->steps++;
}

/*
 * cost_seqscan, for one of `sharers` processes. Plain comparisons become keys, which the host tests
 * faster than a filter.
 */
static Path sequential_path(Planning *planning, const Relation *relation, double sharers)
{
    const Settings *settings = planning->settings;
    Path path = scan_path(PLAN_SEQ_SCAN, relation);
    Comparisons *conditions = &path.plan.conditions;

    path.plan.total_cost = settings->seq_page_cost * relation->size.pages +
                           (settings->cpu_tuple_cost + clauses_cost(&relation->restrictions)) *
                               relation->size.rows / sharers;
    path.clauses = (Clauses){0};
    for (int i = 0; i < relation->restrictions.count; i++) {
        Clause *clause = relation->restrictions.items[i];
        const Comparison *side = clause_side(clause, path.plan.input);
        const Comparison *last =
            conditions->count ? &conditions->items[conditions->count - 1] : NULL;
        bool is_key = side && side->column->op == EXPR_COLUMN && side->op != SQL_NOT_EQUAL &&
                      side->column->position >= 0 && !clause->is_volatile &&
                      !clause->expr->executes;
        int key = !last || !is_key ? 0
                                   : last->key + (last->column->column != side->column->column ||
                                                  side->op == SQL_IN);
        if (is_key && key < MAX_INDEX_COLUMNS) {
            VECTOR_ADD(planning->scratch, *conditions) = *side;
            conditions->items[conditions->count - 1].key = key;
        } else {
            VECTOR_ADD(planning->scratch, path.clauses) = clause;
        }
    }
    return path;
}

Path *table_gather(Level *level, const Relation *relation, bool partial)
{
    Planning *planning = level->planning;
    const Settings *settings = planning->settings;
    int workers = 0;

    /* compute_parallel_worker: one more each time that the table triples. */
    for (int64_t pages = larger(settings->min_parallel_table_scan_size, 1);
         (double)pages <= relation->size.pages &&
         workers < settings->max_parallel_workers_per_gather;
         pages *= 3)
        workers++;
    for (int i = 0; i < relation->restrictions.count; i++) {
        const Expr *expr = relation->restrictions.items[i]->expr;
        if (expr->inputs != relation->inputs || (expr_traits(expr) & (IS_VOLATILE | NEEDS_BACKEND)))
            return NULL;
    }
    if (workers == 0 || planning->statement->writes || level->query->outer ||
        relation->table->definition->temporary || relation->table->definition->partitioning ||
        relation->partition)
        return NULL;

    /* get_parallel_divisor: the more workers the leader must serve, the less it scans. */
    double sharers = workers + fmax(0, 1 - 0.3 * workers);
    Path scan = sequential_path(planning, relation, sharers);
    scan.plan.workers = workers;
    scan.plan.rows = whole_rows(relation->rows / sharers);
    Path gather = path_over(PLAN_GATHER, path_keep(planning, scan));
    gather.plan.workers = workers;
    gather.plan.partial = partial;
    gather.plan.input = scan.plan.input;
    gather.plan.startup_cost += settings->parallel_setup_cost;
    gather.plan.total_cost += settings->parallel_setup_cost;
    if (!partial) {
        gather.plan.rows = relation->rows;
        gather.plan.total_cost += settings->parallel_tuple_cost * relation->rows;
    }
    return path_keep(planning, gather);
}

void table_add_paths(Level *level, Relation *relation)
{
    if (relation->table->definition->partitioning) {
        partitions_add_paths(level, relation);
        return;
    }
    relation_add(level, relation, sequential_path(level->planning, relation, 1));
    index_add_paths(level, relation);
    const Path *gather = table_gather(level, relation, false);
    if (gather)
        relation_add_kept(level, relation, gather);
}

/* ---- The other inputs ---- */

/* convert_subquery_pathkeys. The keys of a subquery's order are matched by their expressions. */
static Order order_outside(Level *level, const RangeEntry *entry, const Path *below)
{
    const ExprList *targets = &entry->queries.items[0]->targets;
    Order order = {0};

    for (int i = 0; i < below->order.count; i++) {
        SortKey key = below->order.items[i].key;
        int position = 0;
        while (
            position < targets->count &&
            !(targets->items[position] && expr_matches(targets->items[position], key.expr, false)))
            position++;
        if (position == targets->count)
            break;
        key.expr = expr_field(level->planning->scratch, entry->input, COLUMN_INT, position);
        order_add(level, &order, key);
    }
    return order_useful(level, order, input_bit(entry->input));
}

/* set_subquery_pathlist. It may be cut short only if nothing else stands between it and a LIMIT. */
static Path subquery_path(Level *level, const Relation *relation)
{
    Planning *planning = level->planning;
    const RangeEntry *entry = relation->entry;
    const Query *around = level->query;
    bool alone = around->from == relation->inputs && !around->grouped && level->wanted.count == 0;
    Path append = scan_path(PLAN_APPEND, relation);

    append.clauses = (Clauses){0};
    append.plan.rows = 0;
    for (int i = 0; i < entry->queries.count; i++) {
        const Path *below =
            plan_query(planning, entry->queries.items[i], alone ? level->rows_wanted : 0);
        Path scan = path_over(PLAN_SUBQUERY_SCAN, below);
        scan.plan.query = entry->queries.items[i];
        scan.plan.input = entry->input;
        scan.plan.inputs = relation->inputs;
        scan.clauses = relation->restrictions;
        scan.enforced = (ClauseSet){0};
        if (entry->queries.count == 1) {
            scan.order = order_outside(level, entry, below);
            return scan;
        }
        const Path *kept = path_keep(planning, scan);
        VECTOR_ADD(planning->scratch, append.plan.members) = &kept->plan;
        append.plan.startup_cost += i == 0 ? scan.plan.startup_cost : 0;
        append.plan.total_cost +=
            scan.plan.total_cost + 0.5 * planning->settings->cpu_tuple_cost * scan.plan.rows;
        append.plan.rows += scan.plan.rows;
        append.tables |= scan.tables;
        append.penalty += scan.penalty;
    }
    return append;
}

/* The one path of an input that is not a table, with all its rows and without its filter's cost. */
static Path other_path(Level *level, const Relation *relation)
{
    Planning *planning = level->planning;
    const Settings *settings = planning->settings;
    const RangeEntry *entry = relation->entry;
    Path path;

    if (entry->kind == RANGE_SUBQUERY)
        return subquery_path(level, relation);
    if (entry->kind == RANGE_CTE) {
        path = scan_path(PLAN_CTE_SCAN, relation);
        path.plan.query = entry->queries.items[0];
        path.plan.rows = plan_subquery(planning, path.plan.query, 0)->plan.rows;
        /* cost_recursive_union: it is taken to go on for ten rounds. */
        if (entry->is_work_table)
            path.plan.rows *= 10;
        else if (path.plan.query->step)
            path.plan.rows += 10 * plan_subquery(planning, path.plan.query->step, 0)->plan.rows;
        path.plan.total_cost = 2 * settings->cpu_tuple_cost * path.plan.rows;
    } else if (entry->kind == RANGE_VALUES) {
        path = scan_path(PLAN_VALUES_SCAN, relation);
        path.plan.rows = entry->rows.count;
        path.plan.total_cost =
            (settings->cpu_tuple_cost + settings->cpu_operator_cost) * path.plan.rows;
    } else {
        const SeriesBounds *series = &entry->series;
        const Expr *span = expr_binary(planning->arena, planning->statement->place, SQL_SUBTRACT,
                                       series->last, series->first);
        double steps = planning_number(planning, span, NAN) /
                       (series->step ? planning_number(planning, series->step, NAN) : 1);
        path = scan_path(PLAN_FUNCTION_SCAN, relation);
        path.plan.rows = isfinite(steps) ? whole_rows(floor(steps) + 1) : ROWS_OF_A_FUNCTION;
        path.plan.total_cost = settings->cpu_tuple_cost * path.plan.rows;
    }
    return path;
}

Relation *scan_relation(Level *level, const RangeEntry *entry)
{
    Planning *planning = level->planning;
    Relation *relation = planning->base[entry->input] = ARENA_NEW(planning->scratch, Relation);

    *relation = (Relation){input_bit(entry->input), .entry = entry};
    for (int i = 0; i < level->clauses.count; i++)
        if (level->clauses.items[i]->required == relation->inputs)
            VECTOR_ADD(planning->scratch, relation->restrictions) = level->clauses.items[i];
    if (entry->kind == RANGE_TABLE) {
        relation->table = planning->planner->tables[entry->input]->table;
        (relation->table->definition->partitioning ? partitions_set_size
                                                   : table_set_size)(planning, relation);
        return relation;
    }

    relation->width = FIELD_BYTES * entry->field_count;
    Path path = other_path(level, relation);
    relation->size.rows = path.plan.rows;
    path.plan.total_cost += clauses_cost(&relation->restrictions) * path.plan.rows;
    relation->rows = path.plan.rows =
        whole_rows(path.plan.rows * share_of_scan(planning, &relation->restrictions, entry->input));
    path.needs = entry->lateral & level->query->from;
    relation_add(level, relation, path);
    return relation;
}
