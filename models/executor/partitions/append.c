/*
 * Append and Merge Append over a table's partitions (nodeAppend.c, nodeMergeAppend.c). It prunes as
 * it begins, by the parameters, and again at each rescan by the outer rows. The table's slot has
 * the partition of the current row.
 */
#include "models/executor/node.h"
#include "models/planner/planning.h"

typedef struct Member {
    PlanState *node;
    OpenTable *open;
    bool left; /* by the latest pruning, and in a merge not yet at its end */
    Tid tid;   /* in a merge, of its next row */
    int64_t key[MAX_INDEX_COLUMNS];
} Member;

typedef struct PartitionAppend {
    PlanState node;
    PartitionList partitions;
    VECTOR(Member) members; /* those that have begun */
    int current;            /* that gave the last row; -1 before the first */
} PartitionAppend;

static bool is_known(const Expr *value, const Pruning *pruning)
{
    return !(value->inputs & ~pruning->known_inputs) && !value->executes &&
           !(expr_traits(value) & IS_VOLATILE);
}

/* ExecFindMatchingSubPlans. The partitions are then in the order of the members. */
static void prune(PartitionAppend *append, InputSet known_inputs)
{
    const Plan *plan = append->node.plan;
    ExecState *exec = append->node.exec;
    Pruning pruning = {exec->self->arena, &plan->keys, plan->input,
                       &exec->context,    is_known,    known_inputs};
    PartitionList *list = &append->partitions;

    list->count = 0;
    partitions_prune(&pruning, plan->definition, list);
    if (unlikely(exec->context.error->kind != ERROR_NONE))
        engine_stop(&exec->self->proc.task.process);
    for (int i = 0, k = list->count - 1; plan->backward && i < k; i++, k--) {
        const TableDefinition *swapped = list->items[i];
        list->items[i] = list->items[k];
        list->items[k] = swapped;
    }
}

/* Whether the pruned list has the table from `*at` on. Both lists are in one order. */
static bool is_left(const PartitionList *list, int *at, const TableDefinition *table)
{
    for (int i = *at; i < list->count; i++) {
        if (list->items[i] == table) {
            *at = i + 1;
            return true;
        }
    }
    return false;
}

static const TableDefinition *table_of(const Plan *member)
{
    return member->definition ? member->definition : table_of(member->child);
}

/* A scan locks its index as it begins. The table itself was locked with the plan. */
static void lock_indexes(const Slot *slot, const Plan *plan)
{
    if (plan_index(plan))
        accessor_lock_relation(slot->exec->self, slot->open->table->relation + 1 + plan->index,
                               range_lock_mode(slot->entry));
    if (plan->child)
        lock_indexes(slot, plan->child);
    for (int i = 0; i < plan->members.count; i++)
        lock_indexes(slot, plan->members.items[i]);
}

static void begin(PlanState *node)
{
    PartitionAppend *append = (PartitionAppend *)node;
    const Plan *plan = node->plan;
    PlanState **place = &node->child;

    append->members.count = 0;
    prune(append, 0);
    for (int i = 0, at = 0; i < plan->members.count; i++) {
        const TableDefinition *table = table_of(plan->members.items[i]);
        if (!is_left(&append->partitions, &at, table))
            continue;
        partition_open(node->slot, table);
        lock_indexes(node->slot, plan->members.items[i]);
        node_begin(place, node->execution, plan->members.items[i]);
        VECTOR_ADD(node->exec->self->arena, append->members) =
            (Member){*place, .open = node->slot->open};
        place = &(*place)->sibling;
    }
}

static void start(PlanState *node)
{
    PartitionAppend *append = (PartitionAppend *)node;
    InputSet outer = node->plan->parameters;

    if (outer)
        prune(append, outer);
    for (int i = 0, at = 0; i < append->members.count; i++) {
        Member *member = &append->members.items[i];
        member->left = !outer || is_left(&append->partitions, &at, member->open->table->definition);
    }
    append->current = -1;
    node_rescan_children(node);
}

static bool next_of(PlanState *node, const Member *member)
{
    node->slot->open = member->open;
    return member->left && node_next(member->node);
}

/* Moves a member of a merge to its next row, and notes where that sorts. */
static void advance(PlanState *node, Member *member)
{
    const SortKeys *order = &node->plan->order;
    Slot *slot = node->slot;

    member->left = next_of(node, member);
    if (!member->left)
        return;
    member->tid = slot->tid;
    table_read_values(slot->open->table, slot->tid, slot->values);
    for (int k = 0; k < order->count; k++) {
        const SortKey *key = &order->items[k];
        int64_t datum = slot->values[key->expr->position];
        member->key[k] = datum == DATUM_NULL ? (key->nulls_first ? INT64_MIN : INT64_MAX)
                         : key->descending   ? ~datum
                                             : datum;
    }
}

/* ExecMergeAppend: every member reads its first row before any row is returned. */
static bool next_merged(PartitionAppend *append)
{
    PlanState *node = &append->node;
    Member *members = append->members.items, *least = NULL;

    for (int i = 0; i < append->members.count; i++) {
        if (append->current < 0 || append->current == i)
            advance(node, &members[i]);
        if (members[i].left && (!least || partition_compare_keys(members[i].key, least->key,
                                                                 node->plan->order.count) < 0))
            least = &members[i];
    }
    if (!least)
        return false;
    append->current = (int)(least - members);
    node->slot->open = least->open;
    node->slot->tid = least->tid;
    *node->slot->row = node->slot->values;
    table_read_values(least->open->table, least->tid, node->slot->values);
    return true;
}

static bool next(PlanState *node)
{
    PartitionAppend *append = (PartitionAppend *)node;

    if (node->plan->order.count > 0)
        return next_merged(append);
    for (append->current += append->current < 0; append->current < append->members.count;
         append->current++)
        if (next_of(node, &append->members.items[append->current]))
            return true;
    return false;
}

const NodeType partition_append_node = {sizeof(PartitionAppend), begin, start, next, NULL};
