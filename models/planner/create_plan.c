/* From the best path to a plan that outlasts the planning (createplan.c, setrefs.c). */
#include "models/language/expr_tree.h"
#include "models/planner/planning.h"

#include <string.h>

#define KEEP(arena, vector)                                                                   \
    ((vector).items = keep((arena), (vector).items, (vector).count * sizeof *(vector).items), \
     (vector).room = (vector).count)

static void *keep(Arena *arena, const void *items, size_t bytes)
{
    return bytes ? memcpy(arena_alloc(arena, bytes), items, bytes) : NULL;
}

static InputSet read_by(const Expr *const *exprs, int count)
{
    InputSet inputs = 0;

    for (int i = 0; i < count; i++)
        inputs |= exprs[i] ? exprs[i]->inputs : 0;
    return inputs;
}

/* order_qual_clauses: the cheapest are tested first. `deciding` picks those that match a join's
 * rows. */
static const Expr *conjunction(const Planning *planning, const Path *path, bool deciding)
{
    Clauses picked = {0};
    ExprList exprs = {0};

    for (int i = 0; i < path->clauses.count; i++) {
        Clause *clause = path->clauses.items[i];
        if ((path->plan.inner && (!path->special || clause->join == path->special)) != deciding)
            continue;
        int at = picked.count;
        VECTOR_ADD(planning->scratch, picked) = clause;
        for (; at > 0 && picked.items[at - 1]->cost > clause->cost; at--)
            picked.items[at] = picked.items[at - 1];
        picked.items[at] = clause;
    }
    for (int i = 0; i < picked.count; i++)
        VECTOR_ADD(planning->scratch, exprs) = picked.items[i]->expr;
    return expr_all_of(planning->arena, &exprs);
}

static Plan *create_node(const Planning *planning, PlanSummary *summary, const Plan *draft)
{
    Arena *arena = planning->arena;
    const Path *path = (const Path *)draft;
    Plan *plan = keep(arena, draft, sizeof *draft);

    plan->number = summary->node_count++;
    plan->filter = conjunction(planning, path, false);
    plan->join_filter = conjunction(planning, path, true);
    KEEP(arena, plan->members);
    KEEP(arena, plan->conditions);
    KEEP(arena, plan->row_bound);
    KEEP(arena, plan->keys);
    KEEP(arena, plan->inner_keys);
    KEEP(arena, plan->order);
    if (plan_index(plan))
        VECTOR_ADD(arena, summary->index_scans) = plan;

    InputSet read =
        read_by((const Expr *[]){plan->filter, plan->join_filter, plan->limit, plan->offset}, 4) |
        read_by(plan->keys.items, plan->keys.count) |
        read_by(plan->inner_keys.items, plan->inner_keys.count) |
        (plan->query ? plan->query->outer : 0);
    for (int i = 0; i < plan->conditions.count; i++)
        read |= read_by(plan->conditions.items[i].values, plan->conditions.items[i].count);
    for (int i = 0; i < plan->row_bound.count; i++)
        read |= plan->row_bound.items[i].values[0]->inputs;
    for (int i = 0; i < plan->order.count; i++)
        read |= plan->order.items[i].expr->inputs;
    if (plan->kind == PLAN_FUNCTION_SCAN || plan->kind == PLAN_VALUES_SCAN ||
        plan->kind == PLAN_CTE_SCAN)
        read |= planning->statement->inputs.items[plan->input]->lateral;

    if (plan->child)
        read |= (plan->child = create_node(planning, summary, plan->child))->parameters;
    if (plan->inner)
        read |= (plan->inner = create_node(planning, summary, plan->inner))->parameters;
    for (int i = 0; i < plan->members.count; i++)
        read |= (plan->members.items[i] = create_node(planning, summary, plan->members.items[i]))
                    ->parameters;
    plan->parameters = read & ~plan->inputs;
    return plan;
}

const Plan *create_plan(Planning *planning, const Path *best)
{
    const Statement *statement = planning->statement;
    PlanSummary *summary = ARENA_NEW(planning->arena, PlanSummary);
    Plan *top = create_node(planning, summary, &best->plan);
    int penalty = best->penalty;

    top->statement = statement;
    top->summary = summary;
    if (statement->subqueries.count > 0)
        top->subplans = ARENA_ARRAY(planning->arena, const Plan *, statement->subqueries.count);
    for (int i = 0; i < statement->subqueries.count; i++) {
        const Path *path = plan_subquery(planning, statement->subqueries.items[i], 0);
        top->subplans[i] = create_node(planning, summary, &path->plan);
        penalty += path->penalty;

        /* SS_charge_for_initplans */
        double once = statement->subqueries.items[i]->outer ? 0 : path->plan.total_cost;
        top->startup_cost += once;
        top->total_cost += once;
    }
    summary->partitions = planning->partitions;
    summary->steps = planning->steps;
    summary->has_range = planning->has_range;
    if (penalty > PENALTY_NOT_PASTED / 2)
        error_input(planning->planner->context->error, statement->place,
                    "the pasted plan is not one that pgsim can make of this statement and these "
                    "indexes; compare it with what `pgsim explain` prints without it");
    return top;
}
