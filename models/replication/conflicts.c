/*
 * Recovery conflicts (standby.c). Replay stops for the readers that are in its way, until
 * max_standby_streaming_delay after the WAL arrived, and then cancels them.
 */
#include "models/executor/scans/gather.h"
#include "models/replication/standby_state.h"
#include "models/server/session.h"
#include "models/transam/known_xids.h"
#include "models/transam/snapshot.h"

#define FIRST_POLL MILLISECOND
#define LONGEST_POLL SECOND
#define BETWEEN_SIGNALS (5 * MILLISECOND)

/* GetStandbyLimitTime */
static Time deadline_of(const Standby *standby)
{
    int64_t delay_ms = standby->server->instance->settings.max_standby_streaming_delay;
    Time deadline = standby->receipt_time + delay_ms * MILLISECOND;

    return delay_ms < 0 || deadline >= EVENT_HORIZON ? TIME_NEVER : deadline;
}

static void cancel(Proc *self, Standby *standby, Session *victim, ConflictKind kind)
{
    standby->stats.conflicts[kind] += !victim->accessor.cancelled;
    session_cancel(self, victim);
}

/* ---- Snapshots ---- */

typedef struct VirtualXid {
    Session *session;
    uint32_t number;
} VirtualXid;

/*
 * ResolveRecoveryConflictWithSnapshot. Any backend whose xmin is that old is in the way, whatever
 * tables it reads, and until its transaction ends.
 */
void conflicts_clear_snapshots(Standby *standby, Xid horizon)
{
    Proc *self = &standby->startup.proc;
    const Server *server = standby->server;
    VECTOR(VirtualXid) victims = {0};

    if (!known_xids_find_conflict(self, server->storage->transam, horizon))
        return;
    proc_order(self);
    for (int i = 0; i < server->sessions.count; i++) {
        Session *session = server->sessions.items[i];
        Xid xmin = snapshot_held_xmin(session->accessor.xact);
        if (xmin && xmin <= horizon)
            VECTOR_ADD(standby->startup.arena, victims) =
                (VirtualXid){session, session->transactions_ended};
    }

    /* ResolveRecoveryConflictWithVirtualXIDs polls each in turn, ever less often. */
    gauge_open(&standby->stats.in_conflict, proc_now(self));
    for (const VirtualXid *victim = victims.items; victim < victims.items + victims.count;
         victim++) {
        for (Time poll = FIRST_POLL; victim->session->transactions_ended == victim->number;
             poll = smaller(2 * poll, LONGEST_POLL)) {
            bool overdue = proc_now(self) >= deadline_of(standby);
            if (overdue)
                cancel(self, standby, victim->session, CONFLICT_SNAPSHOT);
            proc_delay(self, WAIT_RECOVERY_CONFLICT, overdue ? BETWEEN_SIGNALS : poll);
            proc_order(self);
        }
    }
    gauge_close(&standby->stats.in_conflict, proc_now(self));
    VECTOR_RELEASE(standby->startup.arena, victims);
}

/* ---- Locks and pins: the startup process sleeps, and a timer does the rest ---- */

/* The error of a parallel worker that is cancelled becomes its leader's. */
static bool is_in_the_way(const Blockage *blockage, const Accessor *backend)
{
    return blockage->buffer ? gather_group_pins(backend, blockage->buffer)
                            : locker_holds(backend->locker, blockage->tag);
}

static Time next_check(const Standby *standby, Time now)
{
    Time patience = standby->server->instance->settings.deadlock_timeout * MILLISECOND;
    return smaller(larger(deadline_of(standby), now), now + patience);
}

/*
 * STANDBY_TIMEOUT, STANDBY_LOCK_TIMEOUT and STANDBY_DEADLOCK_TIMEOUT. A holder that waits for a
 * lock itself is waiting for replay, so it is cancelled before the deadline.
 */
static void timer_main(void *argument)
{
    Standby *standby = argument;
    Blockage *blockage = &standby->blockage;
    Proc *self = &blockage->timer;

    for (;;) {
        blockage->latch = false;
        task_wait(&self->task, &blockage->latch, blockage->check_at);
        proc_order(self);
        if (proc_now(self) < blockage->check_at)
            continue;

        bool overdue = proc_now(self) >= deadline_of(standby);
        blockage->check_at = next_check(standby, proc_now(self) + BETWEEN_SIGNALS);
        for (int i = 0; i < standby->server->sessions.count; i++) {
            Session *session = standby->server->sessions.items[i];
            proc_order(self);
            if (blockage->check_at == TIME_NEVER || !is_in_the_way(blockage, &session->accessor))
                continue;
            if (overdue)
                cancel(self, standby, session, blockage->buffer ? CONFLICT_PIN : CONFLICT_LOCK);
            else if (locker_is_waiting(session->accessor.locker))
                cancel(self, standby, session, CONFLICT_DEADLOCK);
        }
    }
}

void conflicts_init(Standby *standby)
{
    standby->blockage.check_at = TIME_NEVER;
    proc_start(&standby->blockage.timer, standby->server->instance, NULL, 0, timer_main, standby);
    standby->blockage.timer.task.title = "startup's timer";
}

static void begin_waiting(Standby *standby, const Buffer *buffer, LockTag tag)
{
    Proc *self = &standby->startup.proc;
    Blockage *blockage = &standby->blockage;

    proc_order(self);
    gauge_open(&standby->stats.in_conflict, proc_now(self));
    blockage->buffer = buffer;
    blockage->tag = tag;
    blockage->check_at = next_check(standby, proc_now(self));
    proc_set_latch(self, &blockage->timer, &blockage->latch);
}

static void end_waiting(Standby *standby)
{
    standby->blockage.check_at = TIME_NEVER;
    gauge_close(&standby->stats.in_conflict, proc_now(&standby->startup.proc));
}

/* ResolveRecoveryConflictWithLock. It waits in the lock's queue, so new readers wait behind it. */
void conflicts_take_lock(Standby *standby, LockTag tag)
{
    Locker *locker = standby->startup.locker;

    if (lock_acquire(locker, tag, ACCESS_EXCLUSIVE_LOCK, false) == LOCK_GRANTED)
        return;
    begin_waiting(standby, NULL, tag);
    while (lock_acquire(locker, tag, ACCESS_EXCLUSIVE_LOCK, true) != LOCK_GRANTED)
        proc_delay(&standby->startup.proc, WAIT_LOCK_RELATION, BETWEEN_SIGNALS);
    end_waiting(standby);
}

/* LockBufferForCleanup and ResolveRecoveryConflictWithBufferPin. New pins can come meanwhile. */
void conflicts_take_cleanup_lock(Standby *standby, Buffer *buffer)
{
    BufferUser *user = &standby->startup.buffers;

    if (buffer_try_cleanup_lock(user, buffer))
        return;
    begin_waiting(standby, buffer, (LockTag){0});
    buffer_cleanup_lock(user, buffer);
    end_waiting(standby);
}
