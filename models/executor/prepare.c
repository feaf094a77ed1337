/* What comes before a statement's execution: its locks, its parsing and its planning. */
#include "models/access/analyze/analyze.h"
#include "models/access/heap_fetch.h"
#include "models/access/nbtree/btree_page.h"
#include "models/access/visibility_map.h"
#include "models/executor/executor.h"

/*
 * get_actual_variable_endpoint: the first entry from that end whose row somebody may still see. It
 * becomes that end of the column's histogram.
 */
static void read_index_end(ExecState *exec, IndexEnd end)
{
    Accessor *self = exec->self;
    Table *table = end.open->table;
    const IndexDefinition *index = &table->definition->indexes.items[end.index];
    const Column *column = &table->definition->columns.items[index->columns[0]];
    HeapBuffer pinned = {.self = self, .table = table};
    BTreeScan *scan = &exec->planner.end_scan;
    Tid tid = 0;

    scan->backward = end.highest != index->descending[0];
    scan->lower = key_extreme(INT64_MIN);
    scan->upper = key_extreme(INT64_MAX);
    scan->lower.words[0]++;
    scan->upper.words[0]--;
    btree_scan_begin(scan, self, end.open, end.index);
    for (bool mapped = false; (tid = btree_scan_next(scan)); mapped = true) {
        if (!mapped && table->visibility->blocks > tid_block(tid) / HEAP_BLOCKS_PER_VISIBILITY_PAGE)
            buffer_release(&self->buffers, visibility_map_read(self, table, tid_block(tid)));
        if (tid_block(tid) >= table->heap->blocks)
            continue;
        if (table_page_is_all_visible(table, tid_block(tid)) ||
            heap_fetch(&pinned, tid, FETCH_NOT_REMOVABLE).tid)
            break;
        btree_scan_kill(scan);
    }
    heap_buffer_release(&pinned);

    ColumnStatistics *statistics = &table->statistics.columns[column->kept_at];
    if (tid && statistics->bounds.count > 2) {
        int64_t *bounds = statistics->bounds.items,
                word = btree_scan_entry(scan, scan->taken - 1)[0];
        int64_t datum = index->descending[0] ? ~word : word;
        int last = statistics->bounds.count - 1;
        bounds[end.highest ? last : 0] =
            end.highest ? larger(datum, bounds[last - 1]) : smaller(datum, bounds[1]);
    }
    btree_scan_end(scan);
}

/* ExecOpenIndices, or get_relation_info, which also wants each one's height from its metapage. */
static void open_indexes(Accessor *self, const RangeEntry *entry, OpenTable *open, bool plans)
{
    Table *table = open->table;
    bool has_pages = !table->definition->partitioning;

    if (!has_pages && !(plans && self->proc.instance->mechanisms.partitioned_index_locks))
        return;
    for (int i = 0; i < table->definition->indexes.count; i++) {
        accessor_lock_relation(self, table->relation + 1 + i, range_lock_mode(entry));
        if (unlikely(!open->indexes[i].root) && plans && has_pages)
            btree_read_metapage(self, table->indexes[i], &open->indexes[i]);
    }
}

static double planning_ns(const Costs *costs, const Plan *plan)
{
    const PlanSummary *summary = plan->summary;
    const Statement *statement = plan->statement;
    double ns = (double)larger(statement->query->targets.count - 1, 0) * costs->plan_column;

    if (summary->steps == 0)
        return ns + costs->plan_trivial;
    for (int i = 0; i < statement->inputs.count; i++)
        if (statement->inputs.items[i]->kind == RANGE_TABLE)
            ns += (double)larger(statement->inputs.items[i]->definition->indexes.count - 1, 0) *
                  costs->plan_index;
    return ns + summary->steps * costs->plan + (summary->has_range ? costs->plan_range : 0) +
           (plan->kind == PLAN_MODIFY_TABLE ? costs->plan_modify : 0);
}

/* AcquireExecutorLocks: every partition in a plan is locked, before the executor prunes any. */
static void lock_partitions(ExecState *exec, const Plan *plan, bool planned)
{
    for (int i = 0; i < plan->summary->partitions.count; i++) {
        const PlannedPartition *partition = &plan->summary->partitions.items[i];
        const RangeEntry *entry = plan->statement->inputs.items[partition->input];
        OpenTable *open = relcache_open(exec->self, &exec->relations, partition->entry->name,
                                        range_lock_mode(entry), entry->table.written);
        if (planned)
            open_indexes(exec->self, entry, open, true);
    }
}

const Plan *exec_prepare(ExecState *exec, CachedPlan *cached, const Statement *statement,
                         Protocol protocol, OpenTable **tables)
{
    Accessor *self = exec->self;
    PlannerState *planner = &exec->planner;
    int named = 0;

    for (int i = 0; i < statement->inputs.count; i++) {
        const RangeEntry *entry = statement->inputs.items[i];
        if (entry->kind != RANGE_TABLE)
            continue;
        tables[i] = relcache_open(self, &exec->relations, exec_name(exec, &entry->table),
                                  range_lock_mode(entry), entry->table.written);
        named++;
    }
    const Plan *plan = plan_cache_get(planner, cached, statement, protocol, tables);
    if (unlikely(exec->context.error->kind != ERROR_NONE))
        exec_throw(exec, exec->context.sqlstate);
    bool planned = planner->plans_made > 0;
    if (planned)
        exec_spend(exec, (cached->parsed ? 0 : named * exec_costs(exec)->parse) +
                             planner->plans_made * planning_ns(exec_costs(exec), plan));
    cached->parsed = protocol == PROTOCOL_PREPARED;

    /* Planning and writing lock every index. A cached plan that reads locks only its own. */
    for (int i = 0; i < statement->inputs.count; i++) {
        const RangeEntry *entry = statement->inputs.items[i];
        if (entry->kind == RANGE_TABLE && (planned || entry->is_result))
            open_indexes(self, entry, tables[i], planned && plan->summary->steps > 0);
    }
    if (unlikely(planner->plans_made > 1)) /* a generic plan was made, and lost */
        lock_partitions(exec, cached->generic, true);
    lock_partitions(exec, plan, planned);
    for (int i = 0; !planned && i < plan->summary->index_scans.count; i++) {
        const Plan *scan = plan->summary->index_scans.items[i];
        const RangeEntry *entry = statement->inputs.items[scan->input];
        if (!entry->is_result && !entry->definition->partitioning)
            accessor_lock_relation(self, tables[scan->input]->table->relation + 1 + scan->index,
                                   range_lock_mode(entry));
    }
    for (int i = 0; i < planner->ends.count; i++)
        read_index_end(exec, planner->ends.items[i]);
    return plan;
}
