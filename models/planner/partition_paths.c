/*
 * A partitioned table's scan: an Append of the scans of those partitions that pruning leaves
 * (inherit.c, allpaths.c).
 *
 * Left out: Parallel Append, and joins and aggregates partition by partition.
 */
#include "models/language/expr_tree.h"
#include "models/planner/planning.h"

/* Of cpu_tuple_cost, for each row that passes through. */
static const double APPEND_COST = 0.5;

/* ---- Pruning ---- */

static bool is_constant(const Expr *value, const Pruning *pruning)
{
    (void)pruning;
    return expr_traits(value) == 0;
}

static bool is_bound(const Expr *value, const Pruning *pruning)
{
    (void)pruning;
    return (expr_traits(value) & ~READS_PARAMETER) == 0;
}

/* The list is valid until the next call. now() is left for the executor to prune by. */
static const PartitionList *prune(PlannerState *planner, int input, const ExprList *conjuncts)
{
    ErrorKind before = planner->context->error->kind;
    Pruning pruning = {planner->catalog->arena, conjuncts, input, planner->context,
                       .is_known = planner->custom ? is_bound : is_constant};

    planner->partitions.count = 0;
    partitions_prune(&pruning, planner->tables[input]->table->definition, &planner->partitions);
    planner->context->error->kind = before;
    return &planner->partitions;
}

static double probe_partitions(const Probe *probe, PlannerState *planner)
{
    const PartitionList *left = prune(planner, probe->input, probe->subject);
    uint64_t digest = 0;

    for (int i = 0; i < left->count; i++)
        digest = scramble(digest + (uint64_t)left->items[i]->hash);
    return (double)(int64_t)(digest >> 11);
}

/* Those of the clauses that read the table, and that are among `enforced` unless that is NULL. */
static void add_conjuncts(Arena *arena, ExprList *conjuncts, const Clauses *clauses,
                          const ClauseSet *enforced)
{
    for (int i = 0; i < clauses->count; i++)
        if (!enforced || clause_set_has(enforced, clauses->items[i]))
            VECTOR_ADD(arena, *conjuncts) = clauses->items[i]->expr;
}

/* ---- Sizes ---- */

/* expand_partitioned_rtentry and set_append_rel_size */
void partitions_set_size(Planning *planning, Relation *relation)
{
    PlannerState *planner = planning->planner;
    int input = relation->entry->input;
    ExprList *conjuncts = ARENA_NEW(planning->arena, ExprList);
    bool has_parameters = false;

    add_conjuncts(planning->arena, conjuncts, &relation->restrictions, NULL);
    for (int i = 0; i < conjuncts->count; i++)
        has_parameters |= expr_traits(conjuncts->items[i]) & READS_PARAMETER;
    planning_probe(planning, (Probe){probe_table_state, true, .input = input},
                   relation->entry->table.expr);
    planning_probe(planning, (Probe){probe_partitions, true, input, .subject = conjuncts},
                   has_parameters && planner->custom);

    const PartitionList *left = prune(planner, input, conjuncts);
    int first = planning->partitions.count, end = first + left->count;
    for (int i = 0; i < left->count; i++)
        VECTOR_ADD(planning->arena, planning->partitions) =
            (PlannedPartition){catalog_entry(planner->catalog, left->items[i]->hash), input};
    for (int i = first; i < end; i++) {
        const CatalogEntry *entry = planning->partitions.items[i].entry;
        if (entry->table->definition->partitioning) {
            relation->has_subpartitions = true;
            continue;
        }
        Relation *leaf = planning->base[input] = ARENA_NEW(planning->scratch, Relation);
        *leaf = (Relation){relation->inputs, .entry = relation->entry,
                           .restrictions = relation->restrictions, .table = entry->table,
                           .partition = entry};
        table_set_size(planning, leaf);
        VECTOR_ADD(planning->scratch, relation->leaves) = leaf;

        relation->rows += leaf->rows;
        relation->width = leaf->width;
        relation->size.rows += leaf->size.rows;
        relation->size.pages += leaf->size.pages;
        if (!relation->largest_leaf || leaf->size.rows > relation->largest_leaf->size.rows)
            relation->largest_leaf = leaf;
    }
    planning->base[input] = relation;
}

/* ---- Paths ---- */

/* The cheapest that needs no more than those inputs, and has that order. NULL if none has. */
static Path *best_member(const Relation *leaf, InputSet needs, const Order *order)
{
    Path *best = NULL;

    for (int i = 0; i < leaf->paths.count; i++) {
        Path *path = leaf->paths.items[i];
        if (!inputs_within(path->needs, needs) || order_common(&path->order, order) < order->count)
            continue;
        if (!best ||
            (path->penalty != best->penalty ? path->penalty < best->penalty
                                            : path->plan.total_cost < best->plan.total_cost))
            best = path;
    }
    return best;
}

/* reparameterize_path: a scan that needs less tests the Append's other join clauses itself. */
static Path *enforcing(Level *level, Path *member, const Path *model)
{
    if (member->needs == model->needs)
        return member;

    Path *copy = ARENA_NEW(level->planning->scratch, Path);
    *copy = *member;
    copy->clauses = (Clauses){0};
    for (int i = 0; i < member->clauses.count; i++)
        VECTOR_ADD(level->planning->scratch, copy->clauses) = member->clauses.items[i];
    for (int i = 0; i < level->clauses.count; i++)
        if (clause_set_has(&model->enforced, level->clauses.items[i]) &&
            !clause_set_has(&member->enforced, level->clauses.items[i]))
            VECTOR_ADD(level->planning->scratch, copy->clauses) = level->clauses.items[i];
    return copy;
}

/* partitions_are_ordered */
static bool bounds_give_order(const Relation *relation, const Order *order)
{
    const Partitioning *partitioning = relation->table->definition->partitioning;
    const PartitionList *partitions = &partitioning->partitions;
    const TableDefinition *last =
        relation->leaves.items[relation->leaves.count - 1]->table->definition;
    const Expr *key = order->items[0].key.expr;

    return partitioning->method == PARTITION_RANGE && !relation->has_subpartitions &&
           !(partitioning->has_default && last == partitions->items[partitions->count - 1]) &&
           key->column == partitioning->columns[0] &&
           (partitioning->column_count == 1 || order->count == 1);
}

/* create_append_path and create_merge_append_path, with the order and the needs of `model`. */
static void add_append(Level *level, Relation *relation, const Path *model)
{
    Planning *planning = level->planning;
    const Settings *settings = planning->settings;
    int count = relation->leaves.count;
    Path path = scan_path(PLAN_PARTITION_APPEND, relation);
    Plan *plan = &path.plan;
    bool merges =
        model->order.count > 0 && count > 1 && !bounds_give_order(relation, &model->order);
    bool backward = model->order.count > 0 && !merges && model->order.items[0].key.descending;

    path.clauses = (Clauses){0};
    path.order = model->order;
    path.needs = model->needs;
    path.enforced = model->enforced;
    plan->rows = 0;
    plan->backward = backward;
    add_conjuncts(planning->scratch, &plan->keys, &relation->restrictions, NULL);
    add_conjuncts(planning->scratch, &plan->keys, &level->clauses, &model->enforced);
    for (int i = 0; i < count; i++) {
        const Relation *leaf = relation->leaves.items[backward ? count - 1 - i : i];
        Path *member = best_member(leaf, model->needs, &model->order);
        member = member ? enforcing(level, member, model)
                        : path_sorted(planning, leaf->cheapest, model->order, 0, false);
        VECTOR_ADD(planning->scratch, plan->members) = &member->plan;
        plan->startup_cost += i == 0 || model->order.count > 0 ? member->plan.startup_cost : 0;
        plan->total_cost += member->plan.total_cost;
        plan->rows += member->plan.rows;
        path.penalty += member->penalty;
    }

    for (int i = 0; merges && i < model->order.count; i++)
        VECTOR_ADD(planning->scratch, plan->order) = model->order.items[i].key;
    double comparing = merges ? 2 * settings->cpu_operator_cost * log2(count) : 0;
    plan->startup_cost += comparing * count;
    if (count > 1)
        plan->total_cost +=
            comparing * count + (comparing + APPEND_COST * settings->cpu_tuple_cost) * plan->rows;
    plan->rows = whole_rows(plan->rows);
    relation_add(level, relation, path);
}

/* An index's order is of columns that do not outlast the planning, and that cannot be evaluated. */
static Order lasting_order(const Planning *planning, const Relation *relation, Order order)
{
    Order copy = {0};

    for (int i = 0; i < order.count; i++) {
        OrderKey key = order.items[i];
        const Column *column = &relation->table->definition->columns.items[key.key.expr->column];
        Expr *expr = expr_column(planning->arena, relation->entry->input, column->kind,
                                 key.key.expr->column);
        expr->position = column->kept_at;
        key.key.expr = expr;
        VECTOR_ADD(planning->scratch, copy) = key;
    }
    return copy;
}

/* add_paths_to_append_rel: one for each order, and each set of outer inputs, that any leaf offers.
 */
void partitions_add_paths(Level *level, Relation *relation)
{
    Planning *planning = level->planning;
    Paths models = {0};

    VECTOR_ADD(planning->scratch, models) = ARENA_NEW(planning->scratch, Path);
    for (int i = 0; i < relation->leaves.count; i++) {
        Relation *leaf = planning->base[relation->entry->input] = relation->leaves.items[i];
        table_add_paths(level, leaf);
        for (int k = 0; k < leaf->paths.count; k++) {
            Path model = *leaf->paths.items[k];
            model.order.count = model.needs ? 0 : model.order.count;
            bool is_new = true;
            for (int m = 0; m < models.count && is_new; m++)
                is_new = models.items[m]->needs != model.needs ||
                         models.items[m]->order.count != model.order.count ||
                         order_common(&models.items[m]->order, &model.order) < model.order.count;
            if (!is_new)
                continue;
            model.order = lasting_order(planning, relation, model.order);
            *(VECTOR_ADD(planning->scratch, models) = ARENA_NEW(planning->scratch, Path)) = model;
        }
    }
    planning->base[relation->entry->input] = relation;
    relation->rows = whole_rows(relation->rows);
    for (int i = 0; i < models.count; i++)
        add_append(level, relation, models.items[i]);
}
