#include "models/access/redo/btree_redo.h"
#include "models/access/redo/heap_redo.h"
#include "models/replication/standby_state.h"
#include "models/transam/known_xids.h"
#include "models/transam/varsup.h"
#include "models/wal/recovery.h"

Standby *standby_start(Server *primary, Server *server, Time round_trip, bool synchronous)
{
    Standby *standby = ARENA_NEW(server->instance->arena, Standby);
    const Settings *settings = &server->instance->settings;
    Transam *transam = primary->storage->transam;

    *standby = (Standby){primary, server, primary->storage->wal, .delay = round_trip / 2};
    wal_start_streaming(standby->source, &standby->walsender.proc, &standby->walsender.latch,
                        synchronous);
    /* The walreceiver has sent its first feedback before the run begins. */
    if (settings->hot_standby_feedback && settings->wal_receiver_status_interval > 0)
        transam_hold_horizon(transam, transam_next_xid(transam));
    walsender_start(standby);
    walreceiver_start(standby);
    startup_start(standby);
    return standby;
}

/* ---- The connection ---- */

void endpoint_start(Endpoint *endpoint, Instance *instance, const char *title, ProcessMain *main,
                    Standby *standby)
{
    window_init(&endpoint->inbox, sizeof(Message), 0);
    proc_start(&endpoint->proc, instance, NULL, 0, main, standby);
    endpoint->proc.task.title = title;
}

void endpoint_send(Endpoint *from, Endpoint *to, Time delay, Message message)
{
    Proc *self = &from->proc;

    proc_spend(self, proc_costs(self)->socket_send);
    proc_order(self);
    message.arrives = proc_now(self) + delay;
    *(Message *)window_add(&to->inbox, self->instance->arena) = message;
    task_wake_at(&to->proc.task, &to->latch, message.arrives);
}

static Time next_arrival(const Endpoint *self)
{
    const Window *inbox = &self->inbox;
    return inbox->first < inbox->end ? ((const Message *)window_at(inbox, inbox->first))->arrives
                                     : TIME_NEVER;
}

/* Returns false if none has arrived. */
bool endpoint_receive(Endpoint *self, Message *message)
{
    proc_order(&self->proc);
    if (next_arrival(self) > proc_now(&self->proc))
        return false;
    *message = *(const Message *)window_at(&self->inbox, self->inbox.first++);
    proc_spend(&self->proc, proc_costs(&self->proc)->socket_receive);
    return true;
}

/* WaitLatchOrSocket, and ResetLatch. */
void endpoint_wait(Endpoint *self, Time deadline)
{
    task_wait(&self->proc.task, &self->latch, smaller(deadline, next_arrival(self)));
    self->latch = false;
}

/* ---- For onlookers ---- */

ReplayStats standby_stats(const Standby *standby, Time now)
{
    const Storage *storage = standby->server->storage;
    const Streamed *oldest = wal_first_unreplayed(standby->source);
    int64_t flushed = (int64_t)wal_flushed(standby->source);
    ReplayStats stats = standby->stats;

    stats.replayed_bytes = (int64_t)standby->replayed;
    stats.lag_bytes = flushed - stats.replayed_bytes;
    stats.unreceived_bytes = flushed - (int64_t)standby->flushed;
    stats.lag = oldest && oldest->flushed_at < now ? now - oldest->flushed_at : 0;
    stats.longest_lag = larger(stats.longest_lag, stats.lag);
    stats.snapshots = known_xids_count_snapshots(storage->transam, &stats.overflowed_snapshots);
    stats.min_recovery_point_updates = wal_min_recovery_point_updates(storage->wal);
    return stats;
}

void standby_forget_peaks(Standby *standby)
{
    standby->stats.longest_lag = standby->stats.longest_hold = 0;
}

const Proc *standby_startup_process(const Standby *standby)
{
    return &standby->startup.proc;
}

Lsn standby_goal(const Standby *standby)
{
    return wal_due_to_be_flushed(standby->source);
}

/* The position need not be the end of a record. */
bool standby_has_replayed(const Standby *standby, Lsn lsn)
{
    const Streamed *next = wal_first_unreplayed(standby->source);
    return !next || next->end > lsn || standby->replayed >= lsn;
}

bool standby_await(Standby *standby, Process *self, Lsn goal, Time limit)
{
    if (!standby_has_replayed(standby, goal)) {
        standby->awaiter = self;
        standby->goal = goal;
        process_wait_until(self, limit);
        standby->awaiter = NULL;
    }
    return standby_has_replayed(standby, goal);
}

void standby_check(Standby *standby, const Process *self)
{
    const Catalog *catalog = &standby->primary->catalog;

    /* A page that is pinned may have a change that is not logged yet. */
    if (wal_first_unreplayed(standby->source) || standby->replacements.count > 0 ||
        standby->primary->storage->pool->buffers_pinned > 0)
        return;
    for (int i = 0; i < catalog->entries.count; i++) {
        Table *theirs = catalog->entries.items[i]->table;
        Table *own = redo_find_entry(standby, catalog->entries.items[i]->relation)->table;
        if (!theirs || !own || !theirs->heap->logged)
            continue;
        heap_redo_check(theirs, own, self);
        for (int k = 0; k < theirs->definition->indexes.count; k++)
            btree_redo_check(theirs->indexes[k], own->indexes[k], self);
    }
}
