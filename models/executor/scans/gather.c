/*
 * Gather (nodeGather.c, parallel.c). The leader and its workers each run the scan below it, on
 * pages that they take in turn, and the workers queue their rows for the leader.
 *
 * Left out: workers for a transaction that has written, and the workers' locks.
 */
#include "models/executor/scans/gather.h"

#include "models/executor/scans/scan.h"

#include <string.h>

enum { TUPLE_QUEUE_BYTES = 65536 }; /* for each worker */

/* A worker whose queue is full looks again after this, in place of being woken. */
static const Time FULL_QUEUE_PAUSE = 100 * MICROSECOND;

/* What they share. */
typedef struct Team {
    const PlanState *leader; /* NULL once it wants no more rows */
    SharedPages pages;
    int launched, running;
    int words; /* of a row in the queue: its Tid, then its values */
    VECTOR(int64_t) queue;
    int taken;
    Condition has_rows;
    int64_t hits, misses;
} Team;

typedef struct ParallelWorker {
    Accessor accessor;
    ExecState exec;
    Team *team; /* NULL while it is free */
    Signal launched;
} ParallelWorker;

typedef struct Gather {
    PlanState node;
    Team *team;
    bool scans; /* the leader's own scan has not ended */
} Gather;

/* ---- A worker ---- */

/* The only ones that a parallel scan may call tell when the statement or transaction began. */
static Value call_server(ExprContext *context, ServerFunction function, Value argument)
{
    const PlanState *leader = CONTAINER_OF(context, ParallelWorker, exec.context)->team->leader;
    return leader ? leader->exec->context.call_server(&leader->exec->context, function, argument)
                  : value_null();
}

static void send_row(ParallelWorker *worker, const Plan *gather, const Slot *slot)
{
    Accessor *self = &worker->accessor;
    Team *team = worker->team;
    int room =
        team->launched * TUPLE_QUEUE_BYTES / (tuple_space(gather->width) + ALIGNED_HEADER_BYTES);

    while (!gather->partial && team->leader && team->queue.count - team->taken > room * team->words)
        proc_delay(&self->proc, WAIT_MESSAGE_QUEUE_SEND, FULL_QUEUE_PAUSE);
    if (team->taken > room * team->words) {
        team->queue.count -= team->taken;
        memmove(team->queue.items, team->queue.items + team->taken,
                team->queue.count * sizeof(int64_t));
        team->taken = 0;
    }
    VECTOR_ADD(self->arena, team->queue) = slot->tid;
    for (int i = 1; i < team->words; i++)
        VECTOR_ADD(self->arena, team->queue) = slot->values[i - 1];
    if (gather->partial)
        return;
    accessor_spend(self, accessor_costs(self)->row_scan);
    condition_broadcast(&self->proc, &team->has_rows);
}

/* ParallelQueryMain */
static void scan_for_leader(ParallelWorker *worker)
{
    ExecState *exec = &worker->exec;
    Team *team = worker->team;
    const PlanState *leader = team->leader;
    const Plan *gather = leader->plan;
    Statement statement = {.inputs = leader->execution->plan->statement->inputs};
    OpenTable *tables[MAX_INPUTS] = {0};
    Plan scan = *gather->child;

    scan.statement = &statement;
    worker->accessor.proc.settings = exec_settings(leader->exec);
    tables[scan.input] = leader->slot->open;
    exec->relations.catalog = leader->exec->relations.catalog;
    exec->context = (ExprContext){leader->exec->context.variables, .call_server = call_server,
                                  .call_executor = exec_call, .error = leader->exec->context.error};
    Execution *execution = execution_begin(exec, &scan, tables);
    seq_scan_share(execution->top, &team->pages);
    while (team->leader && node_next(execution->top))
        send_row(worker, gather, execution->top->slot);
    execution_end(execution);
}

/* ParallelWorkerMain. Each round is the life of one worker, from its fork to its exit. */
static void worker_main(void *argument)
{
    ParallelWorker *worker = argument;
    Accessor *self = &worker->accessor;
    const Costs *costs = accessor_costs(self);

    for (;; worker->team = NULL) {
        task_wait(&self->proc.task, &worker->launched, TIME_NEVER);
        worker->launched = false;
        Team *team = worker->team;
        self->buffers.hits = self->buffers.misses = 0;
        exec_spend(&worker->exec, costs->process_fork + costs->backend_start);
        xact_connect(self->xact);
        xact_begin(self->xact);
        if (team->leader)
            snapshot_copy(self->xact, team->leader->exec->self->xact);
        if (team->leader)
            scan_for_leader(worker);
        xact_commit(self->xact, false);
        xact_disconnect(self->xact);
        exec_spend(&worker->exec, costs->backend_exit);

        proc_order(&self->proc);
        team->hits += self->buffers.hits;
        team->misses += self->buffers.misses;
        Condition waiting = team->has_rows;
        team->has_rows = (Condition){0};
        team->running--;
        condition_broadcast(&self->proc, &waiting);
    }
}

/* ---- The leader ---- */

/* LaunchParallelWorkers: as many of those planned as the server has slots left for. */
static void launch(Gather *gather)
{
    Accessor *self = gather->node.exec->self;
    Storage *storage = self->storage;
    Team *team = gather->team;
    int64_t most = smaller(exec_settings(gather->node.exec)->max_parallel_workers,
                           storage->instance->settings.max_worker_processes);

    proc_order(&self->proc);
    for (int i = 0; i < most && team->launched < gather->node.plan->workers; i++) {
        if (i == storage->parallel_workers.count) {
            ParallelWorker *added = VECTOR_ADD(self->arena, storage->parallel_workers) =
                ARENA_NEW(self->arena, ParallelWorker);
            accessor_start(&added->accessor, storage, NULL, proc_now(&self->proc), worker_main,
                           added);
            added->accessor.proc.task.title = "parallel worker";
            added->accessor.buffers.type = BACKEND_PARALLEL;
            added->exec.self = &added->accessor;
        }
        ParallelWorker *worker = storage->parallel_workers.items[i];
        if (worker->team)
            continue;
        worker->team = team;
        team->launched++;
        team->running++;
        task_signal(&self->proc.task, &worker->accessor.proc.task, &worker->launched);
    }
}

/*
 * ExecShutdownGather, or DestroyParallelContext after a failure. Even then it waits for the
 * workers, as only its lock keeps the table from being dropped under their reads.
 */
static void end(PlanState *node, bool failed)
{
    Gather *gather = (Gather *)node;
    Accessor *self = node->exec->self;
    Team *team = gather->team;

    (void)failed;
    if (!team)
        return;
    team->leader = NULL;
    team->pages.next = team->pages.end;
    gather->team = NULL;
    while (team->running > 0)
        condition_sleep(&self->proc, &team->has_rows, WAIT_PARALLEL_FINISH);
    VECTOR_RELEASE(self->arena, team->queue);
    arena_release(self->arena, team, sizeof *team);
}

static void start(PlanState *node)
{
    Gather *gather = (Gather *)node;
    Accessor *self = node->exec->self;

    end(node, false);
    gather->team = ARENA_NEW(self->arena, Team);
    *gather->team = (Team){node,
                           {0, node->slot->open->table->heap->blocks},
                           .words = 1 + node->slot->entry->definition->kept_count};
    gather->scans = true;
    node_rescan_children(node);
    seq_scan_share(node->child, &gather->team->pages);
    if (!xact_current_xid_if_any(self->xact))
        launch(gather);
}

/* InstrAccumParallelQuery: EXPLAIN shows them in the scan, and in the nodes above it. */
static void add_workers_buffers(const PlanState *node, const Team *team)
{
    NodeCounts *counts = node->execution->counts;

    if (!counts)
        return;
    node->exec->self->buffers.hits += team->hits;
    node->exec->self->buffers.misses += team->misses;
    counts[node->plan->child->number].hits += team->hits;
    counts[node->plan->child->number].reads += team->misses;
}

/* gather_getnext: the workers' rows come first. */
static bool next(PlanState *node)
{
    Gather *gather = (Gather *)node;
    Accessor *self = node->exec->self;
    Team *team = gather->team;

    while (team->taken == team->queue.count) {
        team->taken = team->queue.count = 0;
        if (gather->scans) {
            if ((gather->scans = node_next(node->child)))
                return true;
        } else if (team->running > 0) {
            condition_sleep(&self->proc, &team->has_rows, WAIT_EXECUTE_GATHER);
        } else {
            add_workers_buffers(node, team);
            return false;
        }
    }
    const int64_t *row = team->queue.items + team->taken;
    team->taken += team->words;
    node->slot->tid = row[0];
    *node->slot->row = memcpy(node->slot->values, row + 1, (team->words - 1) * sizeof *row);
    if (!node->plan->partial)
        accessor_spend(self, accessor_costs(self)->row_scan);
    return true;
}

const NodeType gather_node = {sizeof(Gather), scan_begin, start, next, end};

/* ---- For onlookers ---- */

static bool pins(const Accessor *process, const Buffer *buffer)
{
    for (int i = 0; i < process->buffers.pins.count; i++)
        if (process->buffers.pins.items[i].buffer == buffer)
            return true;
    return false;
}

bool gather_group_pins(const Accessor *leader, const Buffer *buffer)
{
    for (int i = 0; i < leader->storage->parallel_workers.count; i++) {
        const ParallelWorker *worker = leader->storage->parallel_workers.items[i];
        const PlanState *node = worker->team ? worker->team->leader : NULL;
        if (node && node->exec->self == leader && pins(&worker->accessor, buffer))
            return true;
    }
    return pins(leader, buffer);
}
