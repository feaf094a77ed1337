/*
 * A running plan node (execProcnode.c). A parent pulls rows from its children, one call for each. A
 * kind of node is one file, which defines a NodeType and a struct that begins with a PlanState.
 */
#pragma once

#include "models/access/heap_modify.h"
#include "models/executor/executor.h"

/* An input's current row (TupleTableSlot). */
typedef struct Slot {
    ExecState *exec;
    const RangeEntry *entry;
    const int64_t **row; /* its place among those that expressions read */
    OpenTable *open;     /* the table that the row is in */
    Tid tid;
    int64_t *values; /* room for the row: a table's kept words, or the Values of its fields */
    int room;        /* in words */
} Slot;

typedef struct SubPlanState SubPlanState;

/* One run of a statement's plan (EState). A trigger or a function runs another inside it. */
struct Execution {
    ExecState *exec;
    const Plan *plan;
    PlanState *top;
    Execution *outer; /* the one that it runs inside; also links the spare ones */
    const int64_t *const *outer_rows;
    NodeCounts *counts;
    VECTOR(SubPlanState *) subplans;
    int subplan_count;
    const int64_t *rows[MAX_INPUTS];
    Slot slots[MAX_INPUTS];
};

typedef struct NodeType {
    size_t state_bytes;
    /* Optional: ExecInitNode, after its children's. The struct is as its last use left it. */
    void (*begin)(PlanState *node);
    /* Optional: comes before the first row, and before the first after each node_rescan. */
    void (*start)(PlanState *node);
    /* Makes the next row the current one, or returns false, after which it must be rescanned. */
    bool (*next)(PlanState *node);
    /*
     * Optional. With `failed` it only frees memory: no time may pass, its pins go elsewhere, and it
     * may not have begun.
     */
    void (*end)(PlanState *node, bool failed);
} NodeType;

struct PlanState {
    bool (*next)(PlanState *node);
    const NodeType *type;
    const Plan *plan;
    ExecState *exec;
    Execution *execution;
    Slot *slot; /* of plan->input */
    PlanState *child, *inner;
    PlanState *sibling; /* the next of an Append's members, from its child on; or the next spare */
    InputSet changed;   /* chgParam, for `start`: every input at first */
    int64_t bound;      /* ExecSetTupleBound: no more rows than this will be taken, if not 0 */
    PlanKind kind;
};

extern const NodeType seq_scan_node, index_scan_node, bitmap_heap_scan_node, bitmap_index_scan_node,
    bitmap_combination_node, gather_node, function_scan_node, values_scan_node, subquery_scan_node,
    cte_scan_node, result_node, append_node, partition_append_node, nested_loop_node,
    hash_join_node, merge_join_node, materialize_node, memoize_node, sort_node, aggregate_node,
    hash_aggregate_node, unique_node, window_node, lock_rows_node, limit_node, insert_node,
    copy_node, modify_table_node;

/*
 * ExecutorStart. `tables` is by input. Take rows with node_next(execution->top), and compute the
 * query's outputs for each.
 */
Execution *execution_begin(ExecState *exec, const Plan *plan, OpenTable *const *tables);

/* ExecutorFinish, without the triggers, and ExecutorEnd. It must be the innermost. */
void execution_end(Execution *execution);

/* ExecInitNode and ExecEndNode, for a plan that is not a child or member of another. */
void node_begin(PlanState **place, Execution *execution, const Plan *plan);
void node_end(PlanState *node, bool failed);

/* ExecReScan, put off until the next row is asked for. Those inputs have moved to other rows. */
void node_rescan(PlanState *node, InputSet changed);

/* A `start`, or part of one, that passes the rescan on. */
void node_rescan_children(PlanState *node);

/* In `start`: whether the rows that it has kept from its last scan are of no more use. */
static inline bool node_is_stale(const PlanState *node, const Plan *source)
{
    return node->changed == ~(InputSet)0 || (node->changed & source->parameters);
}

static inline bool node_next(PlanState *node)
{
    return node->next(node);
}

/* ExecQual. The condition may be NULL. */
static inline bool exec_passes(ExecState *exec, const Expr *condition)
{
    return !condition || value_is_true(exec_evaluate(exec, condition));
}

/* Makes those values the input's current row, and tests a condition. */
static inline bool slot_row_passes(Slot *slot, const Expr *condition, const int64_t *values)
{
    *slot->row = values;
    return exec_passes(slot->exec, condition);
}

static inline Value *slot_fields(const Slot *slot)
{
    return (Value *)slot->values;
}

/* ExecScan's step, for a node that has put a row in its slot's fields. */
static inline bool node_accept_fields(PlanState *node)
{
    accessor_spend(node->exec->self, exec_costs(node->exec)->row_scan);
    return slot_row_passes(node->slot, node->plan->filter, node->slot->values);
}

/* ExecProject, into an array with a place for each target. */
static inline void exec_project(ExecState *exec, const Query *query, Value *fields)
{
    for (int i = 0; i < query->outputs.count; i++)
        fields[query->outputs.items[i].position] =
            exec_evaluate(exec, query->outputs.items[i].expr);
}

/* ---- What several kinds of node share ---- */

/* subplan.c: ExecSubPlan, for an EXPR_SUBLINK of the innermost execution. */
Value subplan_evaluate(ExecState *exec, const Expr *expr);
void subplans_begin(Execution *execution);
void subplans_invalidate(Execution *execution, InputSet changed);
void subplans_finish(Execution *execution); /* runs the CTEs that write to their ends */
void subplans_end(Execution *execution, bool failed);

/* function_scan.c. Bounds without expressions give a series of one. */
typedef struct Series {
    int64_t value, next, last, step;
    bool ended;
} Series;

Series series_begin(ExecState *exec, const SeriesBounds *bounds);
bool series_advance(Series *series);

/*
 * lock_rows.c: locks the current row, or at READ COMMITTED its newest version, which then becomes
 * the current row and must still pass `recheck`. If it has the row, it leaves `pin` pinned.
 */
bool lock_newest_version(Slot *slot, RowRequest request, const Expr *recheck, HeapBuffer *pin);

/* modify_table.c: what an UPDATE or DELETE holds while its RETURNING list is computed. */
typedef struct Modification {
    HeapBuffer newest; /* the version that it had to lock first, if there was one */
    int64_t values[MAX_KEPT_COLUMNS];
} Modification;

/* Updates or deletes the current row. Returns whether there was still a row to change. */
bool modify_row(Slot *slot, const Query *query, Modification *modification);

/* partitions/routing.c: locks a partition of the slot's table, and makes it the slot's open one. */
void partition_open(Slot *slot, const TableDefinition *partition);

/* The leaf that a new row belongs in. It ends the run if the statement cannot write there. */
const TableDefinition *partition_for_row(const Slot *slot, const int64_t *row);

/* Readies that leaf for new rows, unless it is open already. */
void partition_enter(Slot *slot, const TableDefinition *leaf);

static inline bool slot_is_partitioned(const Slot *slot)
{
    return slot->entry->definition->partitioning || slot->entry->definition->parent;
}

/* new_row.c. Converts a value that is about to be stored, and checks it against its column. */
int64_t checked_datum(ExecState *exec, const TableDefinition *table, const Column *column,
                      Value value);
int checked_row_bytes(ExecState *exec, const TableDefinition *table, int bytes);

/* Stores such a value in a row's kept words. */
void keep_value(ExecState *exec, const TableDefinition *table, const Column *column, Value value,
                int64_t *kept);

/* heap_form_tuple, from an expression for each column. */
NewTuple form_row(ExecState *exec, const TableDefinition *table, const Expr *const *columns,
                  int64_t *kept);

/* Computes the generated and derived columns, into `values` too unless that is NULL. */
void derive_columns(ExecState *exec, const TableDefinition *table, int64_t *kept, Value *values);

/* The same for an updated row. It also tells `update` which kinds of column have changed. */
void complete_update(ExecState *exec, const TableDefinition *table, const int64_t *before,
                     int64_t *after, HeapUpdate *update);

/* Returns the position of a unique index that has the key already, or -1 once all have an entry. */
int index_new_row(Slot *slot, const int64_t *values, Tid tid, const int64_t *old_values);

_Noreturn void fail_on_duplicate(const Slot *slot, int index);

/* trigger.c. Whether any BEFORE ROW trigger is for that event. */
bool triggers_come_before(const TableDefinition *table, TriggerEvent event);

/*
 * Fires them, for a row that is to be inserted (no `before`), updated or deleted (no `after`). They
 * may change `after`. Returns false if the row is to be passed over.
 */
bool triggers_before_row(Slot *slot, const Query *query, const int64_t *before, int64_t *after);

/* The same for a row that form_row has made. */
bool triggers_before_insert(Slot *slot, NewTuple *row);

/* Queues the AFTER ROW triggers and the foreign keys' checks. `query` is NULL for an insert. */
void triggers_queue(Slot *slot, const Query *query, Tid old_tid, Tid tid, const int64_t *before,
                    const int64_t *after);

/* Fires the triggers that come before a statement, or queues those that come after it. */
void triggers_for_statement(ExecState *exec, const Statement *statement, OpenTable *const *tables,
                            bool before);

/* AfterTriggerEndQuery, for those from that position on. */
void triggers_fire(ExecState *exec, int first);
