#include "tools/runner/runner.h"

#include "results/record/average.h"
#include "results/store/store.h"
#include "tools/input/machine/hardware.h"
#include "tools/runner/host.h"
#include "tools/runner/memory.h"
#include "tools/runner/record.h"

#include <glib.h>
#include <stdatomic.h>

enum {
    TICK_MICROSECONDS = 20000,
    /* How many finished points, for each worker, may wait in memory behind a slow one. */
    BACKLOG_PER_WORKER = 64,
};

/* A point, from its start until it is delivered. */
typedef struct Job {
    Run *run;           /* NULL if the point could not be read */
    Error *failure;     /* NULL unless it has failed */
    Outcome **outcomes; /* one for each repeat */
    int repeats, started, running, finished;
    int64_t memory_bytes; /* of one repeat */
} Job;

typedef struct Runner Runner;

/* One repeat of a job, on a thread of its own. */
typedef struct Task {
    Runner *runner;
    int index, repeat;
    Point *point;
    GThread *thread;
    _Atomic double done;
    atomic_bool evicted; /* for want of memory */
    bool was_alone;      /* when it was evicted */
    Outcome *outcome;
    Error error;
} Task;

struct Runner {
    Plan *plan;
    const RunnerOptions *options;
    Store *store;
    HostMemory memory;
    int64_t memory_in_use;

    /* Indexed by the order within the shard. Those from `delivered` to `opened` are in use. */
    Job *jobs;
    int opened, delivered;
    Point *first_repeat; /* of the newest job, until that repeat starts */
    /* Jobs from here on are not wanted: at first all are, and a failure lowers it. */
    _Atomic int end;
    bool failed;

    int workers;        /* fewer than were asked for, once memory has run short */
    GPtrArray *running; /* the oldest first */
    GQueue evicted;     /* tasks to start again */
    GAsyncQueue *finished;
    RunnerProgress progress;
    int64_t next_tick;
    Error *error;
};

static int position_of(const Runner *runner, int index)
{
    return runner->options->shard + index * MAX(runner->options->shards, 1);
}

/* The earliest point's error is the one reported, whichever came first in time. */
static void fail_from(Runner *runner, int index, const Error *error)
{
    if (runner->failed && index >= runner->end)
        return;
    runner->failed = true;
    runner->end = index;
    *runner->error = *error;
}

static void fail_point(Runner *runner, int index, Error *error)
{
    Job *job = &runner->jobs[index];

    plan_blame_point(runner->plan, position_of(runner, index), error);
    if (!runner->options->fail) {
        fail_from(runner, index, error);
    } else if (!job->failure) {
        job->failure = g_memdup2(error, sizeof *error);
        job->started = job->repeats;
        runner->progress.finished++;
    }
}

static bool task_progress(void *context, double done)
{
    Task *task = context;

    task->done = done;
    return task->index < task->runner->end && !task->evicted;
}

static void task_transaction(void *context, const TransactionRecord *record)
{
    const RunnerOptions *options = ((Task *)context)->runner->options;

    options->transaction(options->transaction_context, record);
}

static void *task_run(void *context)
{
    Task *task = context;
    SimulationHooks hooks = {
        task, task_progress, task->runner->options->transaction ? task_transaction : NULL,
        .tracer = task->runner->options->tracer, .memory_limit = task->runner->memory.limit};

    task->outcome = simulation_run(&task->point->scenario, &hooks, &task->error);
    g_async_queue_push(task->runner->finished, task);
    return NULL;
}

static void complete_job(Runner *runner, int index)
{
    const char *db = runner->options->db;
    Error error = {0};

    if (db && !runner->store)
        runner->store = store_open(db, STORE_WRITE, &error);
    /* A point that cannot be stored is still delivered, so its result is not lost. */
    if (db && !(runner->store && store_add(runner->store, runner->jobs[index].run, &error)))
        fail_from(runner, index + 1, &error);
    runner->progress.finished++;
}

static bool open_job(Runner *runner, Error *error)
{
    int index = runner->opened++, position = position_of(runner, index);
    Job *job = &runner->jobs[index];
    Point *point = plan_point(runner->plan, position, 0, error);
    if (!point)
        return false;

    point_destroy(runner->first_repeat);
    runner->first_repeat = point;
    job->repeats = point->repeats;
    job->run = record_create(&runner->plan->sweep, position, point);
    job->outcomes = ARENA_ARRAY(job->run->arena, Outcome *, point->repeats);
    job->memory_bytes = (int64_t)simulation_memory_bytes(&point->scenario);
    if (runner->store && !runner->options->transaction && !runner->options->tracer.mark &&
        !store_find_outcome(runner->store, job->run->reuse_key, &job->run->outcome, error))
        return false;
    if (!job->run->outcome)
        return memory_check(point, &runner->memory, error);

    point_destroy(g_steal_pointer(&runner->first_repeat));
    job->started = job->repeats;
    runner->progress.reused++;
    complete_job(runner, index);
    return true;
}

static bool launch(Runner *runner, Task *task, Error *error)
{
    g_autoptr(GError) failure = NULL;

    task->evicted = false;
    task->thread = g_thread_try_new("worker", task_run, task, &failure);
    if (!task->thread) {
        point_destroy(task->point);
        return error_failure(error, "cannot start a worker: %s; use fewer --workers",
                             failure->message);
    }
    runner->jobs[task->index].running++;
    runner->memory_in_use += runner->jobs[task->index].memory_bytes;
    g_ptr_array_add(runner->running, task);
    return true;
}

static bool start_task(Runner *runner, int index, Error *error)
{
    Job *job = &runner->jobs[index];
    Point *point = job->started == 0
                       ? g_steal_pointer(&runner->first_repeat)
                       : plan_point(runner->plan, job->run->position, job->started, error);
    if (!point)
        return false;

    Task *task = ARENA_NEW(point->arena, Task);
    *task = (Task){.runner = runner, .index = index, .repeat = job->started++, .point = point};
    return launch(runner, task, error);
}

/* Opens the next point or starts its next repeat. Returns false if that has to wait. */
static bool advance(Runner *runner)
{
    int index = runner->opened - 1;
    const Job *newest = index >= runner->delivered ? &runner->jobs[index] : NULL;
    bool all_busy = (int)runner->running->len >= runner->workers;
    Error error = {0};

    if (runner->evicted.length > 0) {
        if (all_busy)
            return false;
        Task *task = g_queue_pop_head(&runner->evicted);
        index = task->index;
        runner->jobs[index].running--;
        if (!launch(runner, task, &error))
            fail_point(runner, index, &error);
        return true;
    }
    if (newest && newest->started < newest->repeats) {
        bool fits = runner->memory_in_use + newest->memory_bytes <= runner->memory.available;
        if (index >= runner->end || all_busy || (!fits && runner->running->len > 0))
            return false;
        if (!start_task(runner, index, &error))
            fail_point(runner, index, &error);
        return true;
    }

    index++;
    if (index >= runner->end || index - runner->delivered >= runner->workers * BACKLOG_PER_WORKER)
        return false;
    if (!open_job(runner, &error))
        fail_point(runner, index, &error);
    return true;
}

static void finish_task(Runner *runner, Task *task)
{
    int index = task->index;
    Job *job = &runner->jobs[index];

    g_thread_join(task->thread);
    g_ptr_array_remove(runner->running, task);
    runner->memory_in_use -= job->memory_bytes;
    if (task->evicted && !task->outcome && !task->was_alone) {
        runner->workers = MAX((int)runner->running->len, 1);
        g_queue_push_head(&runner->evicted, task);
        return;
    }
    if (task->evicted)
        memory_blame_growth(task->point, &runner->memory, task->done, &task->error);

    job->running--;
    job->outcomes[task->repeat] = task->outcome;
    if (task->outcome)
        job->finished++;
    else
        fail_point(runner, index, &task->error);
    point_destroy(task->point);
    if (job->finished < job->repeats)
        return;

    job->run->outcome = job->repeats == 1 ? g_steal_pointer(&job->outcomes[0])
                                          : outcome_average(job->outcomes, job->repeats);
    for (int i = 0; i < job->repeats; i++)
        outcome_destroy(g_steal_pointer(&job->outcomes[i]));

    ModelErrors errors = hardware_errors(runner->plan->files);
    likely_add(job->run, &errors);
    complete_job(runner, index);
}

static void discard_job(Job *job)
{
    for (int repeat = 0; repeat < job->repeats; repeat++)
        outcome_destroy(job->outcomes[repeat]);
    run_destroy(job->run);
    g_free(job->failure);
}

static void report_progress(Runner *runner)
{
    RunnerProgress *progress = &runner->progress;
    int64_t now = g_get_monotonic_time();
    if (!runner->options->progress || now < runner->next_tick || runner->delivered == runner->end)
        return;

    double done = progress->finished - progress->reused;
    for (int i = runner->delivered; i < runner->opened; i++)
        if (!runner->jobs[i].failure && runner->jobs[i].finished < runner->jobs[i].repeats)
            done += (double)runner->jobs[i].finished / runner->jobs[i].repeats;
    for (unsigned i = 0; i < runner->running->len; i++) {
        const Task *task = runner->running->pdata[i];
        done += task->done / runner->jobs[task->index].repeats;
    }
    progress->share = done / MAX(progress->points - progress->reused, 1);
    runner->next_tick = now + 4 * TICK_MICROSECONDS;

    if (!runner->options->progress(runner->options->context, progress)) {
        Error error;
        error_failure(&error, "interrupted%s",
                      runner->store ? "; the finished points are stored, and the same command "
                                      "resumes from them"
                                    : "");
        fail_from(runner, runner->delivered, &error);
    }
}

static void run_jobs(Runner *runner)
{
    while (runner->delivered < runner->end || runner->running->len + runner->evicted.length > 0) {
        Task *task = advance(runner)
                         ? g_async_queue_try_pop(runner->finished)
                         : g_async_queue_timeout_pop(runner->finished, TICK_MICROSECONDS);
        if (task)
            finish_task(runner, task);

        /* Hand over the finished points, in the sweep's order. */
        const RunnerOptions *options = runner->options;

        for (; runner->delivered < MIN(runner->opened, runner->end); runner->delivered++) {
            Job *job = &runner->jobs[runner->delivered];

            if (job->failure && job->running == 0) {
                options->fail(options->context, position_of(runner, runner->delivered),
                              job->failure);
                discard_job(job);
            } else if (!job->failure && job->run->outcome) {
                options->deliver(options->context, job->run);
            } else {
                break;
            }
        }

        /*
         * A run grows with the rows that it writes. Before the kernel ends the whole process for
         * that, the newest run gives way, to start again with fewer beside it. One that runs alone
         * fails.
         */
        int count = (int)runner->running->len;
        Task *newest = count ? runner->running->pdata[count - 1] : NULL;

        if (newest && !newest->evicted && host_memory_is_short(&runner->memory)) {
            newest->was_alone = count == 1;
            newest->evicted = true;
        }

        report_progress(runner);
    }
}

bool runner_run(Plan *plan, const RunnerOptions *options, Error *error)
{
    int size = sweep_size(&plan->sweep);
    int count = (int)divide_up(size - smaller(options->shard, size), MAX(options->shards, 1));
    Runner runner = {.plan = plan,
                     .options = options,
                     .memory = host_memory(),
                     .workers = options->workers,
                     .end = count,
                     .progress.points = count,
                     .error = error};

    Point *largest = plan_point(plan, plan->largest_position, 0, error);
    bool fits = largest && memory_check(largest, &runner.memory, error);

    point_destroy(largest);
    if (!fits)
        return false;

    Sweep *sweep = &plan->sweep;

    sweep->version = PGSIM_VERSION;
    sweep->build = host_build_id(plan->arena);
    sweep->command = options->command ? options->command : "";
    sweep->shards = options->shards;
    sweep->key = options->is_search
                     ? store_search_key(plan->arena, sweep)
                     : arena_printf(plan->arena, "%.32s-%s", plan_checksum(plan), sweep->build);

    /* What is wrong with the database should show now, not after the first long simulation. */
    if (options->db && g_file_test(options->db, G_FILE_TEST_EXISTS) &&
        !(runner.store = store_open(options->db, STORE_WRITE, error)))
        return false;
    runner.jobs = g_new0(Job, count + 1);
    runner.running = g_ptr_array_new();
    runner.finished = g_async_queue_new();
    run_jobs(&runner);

    for (int i = runner.delivered; i < runner.opened; i++)
        discard_job(&runner.jobs[i]);
    point_destroy(runner.first_repeat);
    g_free(runner.jobs);
    g_ptr_array_unref(runner.running);
    g_async_queue_unref(runner.finished);
    store_close(runner.store);
    return !runner.failed;
}
