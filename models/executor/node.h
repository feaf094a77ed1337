/*
 * A running plan node (execProcnode.c). A parent pulls rows from its child, one call for each. A
 * kind of node is one file, which defines a NodeType and a struct that begins with a PlanState.
 */
#pragma once

#include "models/access/heap_modify.h"
#include "models/executor/executor.h"

/* One run of a plan. A trigger runs another inside it. */
typedef struct Query {
    ExecState *exec;
    OpenTable *open;
    Tid tid;                         /* of the table's current row; its page is pinned */
    int64_t *values;                 /* that row's kept columns, in its scan's memory */
    const int64_t *rows[MAX_INPUTS]; /* what expressions read */
    const int64_t *const *outer_rows;
} Query;

typedef struct NodeType {
    size_t state_bytes;
    /* The struct holds what the node's last use left there. It begins its child itself. */
    void (*begin)(PlanState *node);
    /* Makes the next row the current one, or returns false. */
    bool (*next)(PlanState *node);
    /* Optional. With `failed` it only frees memory: no time may pass, and its pins go elsewhere. */
    void (*end)(PlanState *node, bool failed);
} NodeType;

struct PlanState {
    const NodeType *type;
    const Plan *plan;
    Query *query;
    PlanState *child; /* NULL before it begins and once it has ended; links the spare nodes */
    PlanKind kind;
};

extern const NodeType seq_scan_node, index_scan_node, function_scan_node, sort_node, lock_rows_node,
    limit_node, aggregate_node, insert_node, copy_node, modify_table_node;

/* ExecutorStart and ExecutorEnd. The first returns the top node. */
PlanState *query_begin(Query *query, ExecState *exec, const Plan *plan, OpenTable *open);
void query_end(Query *query);

void node_begin_child(PlanState *node);

/* A node that needs no more rows lets its child give up its pins at once. */
void node_end_child(PlanState *node);

static inline bool node_next(PlanState *node)
{
    return node && node->type->next(node);
}

/* Makes those values the table's current row, and tests a condition, which may be NULL. */
static inline bool query_row_passes(Query *query, const Expr *condition, const int64_t *values)
{
    query->rows[INPUT_TABLE] = values;
    return !condition || value_is_true(exec_evaluate(query->exec, condition));
}

/* ---- What several kinds of node share ---- */

/* function_scan.c. A statement without generate_series has a series of one. */
typedef struct Series {
    int64_t next, last, step;
    bool ended;
} Series;

Series series_begin(ExecState *exec, const Statement *statement);

/* Makes the next value the current one. */
bool series_advance(ExecState *exec, Series *series);

/*
 * lock_rows.c: locks the current row, or at READ COMMITTED its newest version, which then becomes
 * the current row and must still pass `recheck`. If it has the row, it leaves `pin` pinned.
 */
bool lock_newest_version(Query *query, RowRequest request, const Expr *recheck, HeapBuffer *pin);

/* modify_table.c: what an UPDATE or DELETE holds while its RETURNING list is computed. */
typedef struct Modification {
    HeapBuffer newest; /* the version that it had to lock first, if there was one */
    int64_t values[MAX_KEPT_COLUMNS];
} Modification;

/* Updates or deletes the current row. Returns whether there was still a row to change. */
bool modify_row(Query *query, const Statement *statement, Modification *modification);

/* new_row.c. Converts a value that is about to be stored, and checks it against its column. */
int64_t checked_datum(ExecState *exec, const TableDefinition *table, const Column *column,
                      Value value);
int checked_row_bytes(ExecState *exec, int bytes);

/* heap_form_tuple, from an expression for each column. */
NewTuple form_row(ExecState *exec, const TableDefinition *table, const Expr *const *columns,
                  int64_t *kept);

/* Computes the generated and derived columns, into `values` too unless that is NULL. */
void derive_columns(ExecState *exec, const TableDefinition *table, int64_t *kept, Value *values);

/* The same for an updated row. It also tells `update` which kinds of column have changed. */
void complete_update(ExecState *exec, const TableDefinition *table, const int64_t *before,
                     int64_t *after, HeapUpdate *update);

/* Returns the position of a unique index that has the key already, or -1 once all have an entry. */
int index_new_row(Query *query, const int64_t *values, Tid tid, const int64_t *old_values);

_Noreturn void fail_on_duplicate(const Query *query, int index);

/* trigger.c: queues the checks for a row that was inserted (no `before`), updated or deleted. */
void triggers_queue(Query *query, Tid old_tid, Tid tid, const int64_t *before,
                    const int64_t *after);
void triggers_fire(ExecState *exec, Table *table);
