#include "models/server/checkpointer.h"

#include "models/buffer/checkpoint.h"
#include "models/buffer/estimate/stagger.h"
#include "models/wal/recovery.h"

#include <math.h>

enum { WRITES_PER_ABSORB = 1000 };
#define PACING_SLEEP (100 * MILLISECOND)
#define RESTARTPOINT_RETRY (15 * SECOND)

/* Why a checkpoint is wanted, other than by time. */
enum { WANTED_BY_WAL = 1 << 0, WANTED_AT_ONCE = 1 << 1 };

struct Checkpointer {
    Proc proc;
    Signal latch;
    BufferUser user;
    Transam *transam;
    Wal *wal;
    SyncQueue *sync_queue;
    Time timeout;
    double completion_target;

    int wanted;
    int64_t started, finished;
    Condition on_finish;
    Time due_at;
    bool must_resume; /* the run starts in the middle of a checkpoint */

    /* While checkpoints are staggered: */
    Time next_round;
    double writes_per_round, writes_owed;
    int64_t position;

    /* Of the latest checkpoint: */
    Time started_at, prior_started_at;
    int64_t bytes_at_start; /* since the redo point, which for a restartpoint lies in the past */
    bool at_once;
    int writes_since_absorb;
};

static double cycle_wal_bytes(const Checkpointer *checkpointer)
{
    return (double)wal_checkpoint_segments(checkpointer->wal) * WAL_SEGMENT_BYTES;
}

/* ---- Pacing ---- */

/* How much of the way to the next checkpoint has gone, by time or by WAL. */
static double share_of_cycle(const Checkpointer *checkpointer)
{
    Time elapsed = proc_now(&checkpointer->proc) - checkpointer->started_at;
    return fmax((double)elapsed / checkpointer->timeout,
                (wal_bytes_since_redo(checkpointer->wal) - checkpointer->bytes_at_start) /
                    cycle_wal_bytes(checkpointer));
}

/*
 * CheckpointWriteDelay and IsCheckpointOnSchedule, after each buffer. A checkpoint that is ahead of
 * its schedule rests. One that is not still empties the queue of fsync requests now and then, or
 * backends would have to sync for themselves.
 */
static void pace(void *context, double progress)
{
    Checkpointer *checkpointer = context;
    Proc *self = &checkpointer->proc;
    bool hurried = checkpointer->at_once || checkpointer->wanted & WANTED_AT_ONCE;
    bool may_rest =
        !hurried && progress * checkpointer->completion_target >= share_of_cycle(checkpointer);

    if (may_rest || ++checkpointer->writes_since_absorb >= WRITES_PER_ABSORB) {
        sync_queue_absorb(self, checkpointer->sync_queue);
        checkpointer->writes_since_absorb = 0;
    }
    if (may_rest)
        task_sleep_until(&self->task, proc_now(self) + PACING_SLEEP);
}

/* ---- One checkpoint ---- */

/*
 * The later part of CheckPointGuts, and the end of CreateCheckPoint: writes the buffers that are
 * dirty now, makes every file that has been written durable, and only then logs the checkpoint.
 */
static void write_and_finish(Checkpointer *checkpointer, double already_done)
{
    Proc *self = &checkpointer->proc;

    buffer_pool_checkpoint(&checkpointer->user, already_done, pace, checkpointer);
    sync_queue_sync_all(self, checkpointer->sync_queue);
    transam_log_running(self, checkpointer->transam);
    wal_finish_checkpoint(self, checkpointer->wal);
    transam_finish_checkpoint(self, checkpointer->transam);
}

/* CheckpointerMain, with the start of CreateCheckPoint. */
static void checkpointer_main(void *argument)
{
    Checkpointer *checkpointer = argument;
    Proc *self = &checkpointer->proc;
    Stats *stats = &self->instance->stats;

    for (;;) {
        checkpointer->latch = false;
        sync_queue_absorb(self, checkpointer->sync_queue);

        /* An aged server may start within a checkpoint, which has kept to its schedule so far. */
        if (checkpointer->must_resume) {
            double done = share_of_cycle(checkpointer) / checkpointer->completion_target;
            checkpointer->must_resume = false;
            write_and_finish(checkpointer, fmin(done, 1));
        }

        int wanted = checkpointer->wanted;
        if (wanted || proc_now(self) >= checkpointer->due_at) {
            /* Requests that arrive from here on are for the next checkpoint. */
            ++*(wanted ? &stats->checkpoints_req : &stats->checkpoints_timed);
            checkpointer->wanted = 0;
            checkpointer->started++;
            checkpointer->at_once = wanted & WANTED_AT_ONCE;

            /* The timeout counts from a checkpoint's start, whatever caused it. */
            checkpointer->prior_started_at = checkpointer->started_at;
            checkpointer->started_at = proc_now(self);
            if (checkpointer->due_at != TIME_NEVER)
                checkpointer->due_at = proc_now(self) + checkpointer->timeout;

            /* The first real checkpoint ends the staggered ones. */
            checkpointer->user.pool->stagger = NULL;
            checkpointer->next_round = TIME_NEVER;

            /*
             * A timed checkpoint is skipped if nothing has been logged since the last. A standby's
             * restartpoint (CreateRestartPoint) needs a new checkpoint record, or is tried again.
             */
            bool restarts = wal_is_in_recovery(checkpointer->wal);
            if ((wanted && !restarts) || !wal_is_idle(checkpointer->wal)) {
                wal_begin_checkpoint(self, checkpointer->wal);
                checkpointer->bytes_at_start =
                    restarts ? wal_bytes_since_redo(checkpointer->wal) : 0;
                transam_checkpoint(self, checkpointer->transam);
                write_and_finish(checkpointer, 0);
            } else if (restarts && checkpointer->due_at != TIME_NEVER) {
                checkpointer->due_at = proc_now(self) + RESTARTPOINT_RETRY;
            }
            checkpointer->finished = checkpointer->started;
            condition_broadcast(self, &checkpointer->on_finish);
        } else if (proc_now(self) >= checkpointer->next_round) {
            /* A staggered round writes what a paced checkpoint does between rests, on average. */
            checkpointer->next_round += PACING_SLEEP;
            checkpointer->writes_owed += checkpointer->writes_per_round;
            int64_t pages = (int64_t)checkpointer->writes_owed;
            checkpointer->writes_owed -= (double)pages;
            buffer_pool_write_next(&checkpointer->user, &checkpointer->position, pages);
        }
        task_wait(&self->task, &checkpointer->latch,
                  smaller(checkpointer->due_at, checkpointer->next_round));
    }
}

/* ---- Requests ---- */

/* RequestCheckpoint(CHECKPOINT_CAUSE_XLOG), from whoever fills the segment that passes the limit.
 */
static void request_for_wal(Proc *self, void *context)
{
    Checkpointer *checkpointer = context;
    checkpointer->wanted |= WANTED_BY_WAL;
    proc_set_latch(self, &checkpointer->proc, &checkpointer->latch);
}

/* RequestCheckpoint with CHECKPOINT_WAIT. One that has begun may miss the caller's changes. */
void checkpointer_request_and_wait(Proc *self, Checkpointer *checkpointer)
{
    proc_order(self);
    int64_t own = checkpointer->started + 1;
    checkpointer->wanted |= WANTED_AT_ONCE;
    proc_set_latch(self, &checkpointer->proc, &checkpointer->latch);
    while (checkpointer->finished < own)
        condition_sleep(self, &checkpointer->on_finish, WAIT_CHECKPOINT_DONE);
}

/* ---- Starting ---- */

Checkpointer *checkpointer_start(BufferPool *pool, Transam *transam)
{
    Instance *instance = pool->instance;
    Checkpointer *checkpointer = ARENA_NEW(instance->arena, Checkpointer);
    Proc *proc = &checkpointer->proc;

    checkpointer->transam = transam;
    checkpointer->wal = pool->wal;
    checkpointer->sync_queue = pool->sync_queue;
    checkpointer->timeout = instance->settings.checkpoint_timeout * SECOND;
    checkpointer->completion_target = instance->settings.checkpoint_completion_target;
    checkpointer->due_at = checkpointer->next_round = TIME_NEVER;
    buffer_user_init(&checkpointer->user, pool, proc, BACKEND_CHECKPOINTER);
    checkpointer->user.flush_after = instance->settings.checkpoint_flush_after;

    sync_queue_set_checkpointer(pool->sync_queue, proc, &checkpointer->latch);
    wal_set_checkpoint_trigger(pool->wal, request_for_wal, checkpointer);
    proc_start(proc, instance, NULL, 0, checkpointer_main, checkpointer);
    proc->task.title = "checkpointer";
    return checkpointer;
}

/* Takes every checkpoint to have ended in time for the next. */
static void assume_past(Checkpointer *checkpointer, Time now, Time age, double wal_rate)
{
    double cycle_ns = (double)checkpointer->timeout;
    if (wal_rate > 0)
        cycle_ns = fmin(cycle_ns, cycle_wal_bytes(checkpointer) / wal_rate * SECOND);
    Time cycle = (Time)ceil(cycle_ns);
    Time since_redo = age % cycle;

    checkpointer->started_at = now - since_redo;
    checkpointer->prior_started_at = checkpointer->started_at - cycle;
    checkpointer->must_resume =
        age >= cycle && since_redo < checkpointer->completion_target * cycle;
    if (age > 0)
        wal_assume_bytes_since_redo(checkpointer->wal,
                                    (int64_t)(time_in_seconds(since_redo) * wal_rate));
}

CheckpointPhase checkpointer_start_timer(const Process *caller, Checkpointer *checkpointer,
                                         Time age, double wal_bytes_per_second)
{
    Time now = caller->now;
    if (checkpointer->started == 0)
        assume_past(checkpointer, now, age, wal_bytes_per_second);
    checkpointer->due_at = checkpointer->started_at + checkpointer->timeout;
    task_interrupt(caller, &checkpointer->proc.task, &checkpointer->latch);

    bool writing = checkpointer->must_resume || checkpointer->finished < checkpointer->started;
    Time clean_at = writing ? checkpointer->prior_started_at : checkpointer->started_at;
    return (CheckpointPhase){larger(now - checkpointer->started_at, 0), larger(now - clean_at, 0)};
}

void checkpointer_start_staggered(const Process *caller, Checkpointer *checkpointer, Time window)
{
    BufferPool *pool = checkpointer->user.pool;
    Cycle cycle = pool->stagger ? stagger_dirty_pool(pool->stagger, caller->now) : (Cycle){0};

    checkpointer_start_timer(caller, checkpointer, 0, 0);
    if (cycle.wal_bytes <= 0) {
        pool->stagger = NULL;
        return;
    }
    Time length = (Time)(cycle.seconds * SECOND);
    Time gone = window < length ? 0 : length - window % length;

    checkpointer->due_at -= gone;
    wal_assume_bytes_since_redo(checkpointer->wal,
                                (int64_t)(cycle.wal_bytes * (double)gone / (double)length));
    checkpointer->writes_per_round = cycle.writes * PACING_SLEEP / (double)length;
    checkpointer->next_round = caller->now + PACING_SLEEP / 2;
}
