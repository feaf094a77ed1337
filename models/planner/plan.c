#include "models/planner/plan.h"

const char *plan_name(const Plan *plan)
{
    static const char *const names[PLAN_KINDS] = {
        [PLAN_SEQ_SCAN] = "Seq Scan",
        [PLAN_INDEX_SCAN] = "Index Scan",
        [PLAN_BITMAP_HEAP_SCAN] = "Bitmap Heap Scan",
        [PLAN_BITMAP_INDEX_SCAN] = "Bitmap Index Scan",
        [PLAN_BITMAP_AND] = "BitmapAnd",
        [PLAN_BITMAP_OR] = "BitmapOr",
        [PLAN_GATHER] = "Gather",
        [PLAN_FUNCTION_SCAN] = "Function Scan",
        [PLAN_VALUES_SCAN] = "Values Scan",
        [PLAN_SUBQUERY_SCAN] = "Subquery Scan",
        [PLAN_CTE_SCAN] = "CTE Scan",
        [PLAN_RESULT] = "Result",
        [PLAN_APPEND] = "Append",
        [PLAN_PARTITION_APPEND] = "Append",
        [PLAN_NESTED_LOOP] = "Nested Loop",
        [PLAN_HASH_JOIN] = "Hash Join",
        [PLAN_MERGE_JOIN] = "Merge Join",
        [PLAN_MATERIALIZE] = "Materialize",
        [PLAN_MEMOIZE] = "Memoize",
        [PLAN_SORT] = "Sort",
        [PLAN_AGGREGATE] = "Aggregate",
        [PLAN_HASH_AGGREGATE] = "HashAggregate",
        [PLAN_UNIQUE] = "Unique",
        [PLAN_WINDOW] = "WindowAgg",
        [PLAN_LOCK_ROWS] = "LockRows",
        [PLAN_LIMIT] = "Limit",
        [PLAN_INSERT] = "Insert",
        [PLAN_COPY] = "Copy",
        [PLAN_MODIFY_TABLE] = "Update",
    };

    if (plan->index_only)
        return "Index Only Scan";
    if (plan->kind == PLAN_PARTITION_APPEND && plan->order.count > 0)
        return "Merge Append";
    if (plan->presorted > 0)
        return "Incremental Sort";
    if (plan->kind == PLAN_AGGREGATE && plan->keys.count > 0)
        return "GroupAggregate";
    if (plan->kind == PLAN_MODIFY_TABLE && plan->query->kind == QUERY_DELETE)
        return "Delete";
    return names[plan->kind];
}
