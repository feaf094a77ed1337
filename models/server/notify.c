#include "models/server/notify.h"

#include "models/transam/slru.h"

/* An entry has its length, database, XID and sender, and then two strings. */
enum { EMPTY_ENTRY_BYTES = 18, ENTRY_ALIGNMENT = 4, LONGEST_PAYLOAD = 7999 };

void notify_add(Notifier *notifier, Value channel, Value payload)
{
    if (payload.width > LONGEST_PAYLOAD)
        instance_fail(&notifier->self->proc, "payload string too long; keep it under 8000 bytes");

    /* A transaction sends the same notification only once. */
    for (int i = 0; i < notifier->pending.count; i++)
        if (notifier->pending.items[i].channel == channel.integer &&
            notifier->pending.items[i].payload == payload.integer)
            return;
    int bytes = ENTRY_ALIGNMENT *
                (int)divide_up(EMPTY_ENTRY_BYTES + channel.width + payload.width, ENTRY_ALIGNMENT);
    VECTOR_ADD(notifier->self->arena, notifier->pending) =
        (Notification){channel.integer, payload.integer, bytes};
}

static int channel_position(const Notifier *notifier, int64_t channel)
{
    int at = notifier->channels.count - 1;
    while (at >= 0 && notifier->channels.items[at] != channel)
        at--;
    return at;
}

void notify_listen(NotifyQueue *queue, Notifier *notifier, Value channel, bool listens)
{
    Accessor *self = notifier->self;
    bool listened = notifier->channels.count > 0;
    int at = channel_position(notifier, channel.integer);

    if (channel.kind == VALUE_NULL)
        notifier->channels.count = 0;
    else if (listens && at < 0)
        VECTOR_ADD(self->arena, notifier->channels) = channel.integer;
    else if (!listens && at >= 0)
        notifier->channels.items[at] = notifier->channels.items[--notifier->channels.count];
    if (listened == (notifier->channels.count > 0))
        return;

    /* Exec_ListenPreCommit and asyncQueueUnregister */
    lwlock_acquire(&self->proc, &queue->lock, LW_EXCLUSIVE);
    notifier->position = queue->head;
    notifier->signalled = false;
    notifier->unread = 0;
    for (int i = 0; i < queue->listeners.count; i++)
        if (queue->listeners.items[i] == notifier)
            queue->listeners.items[i] = queue->listeners.items[--queue->listeners.count];
    if (!listened)
        VECTOR_ADD(self->arena, queue->listeners) = notifier;
    lwlock_release(&self->proc, &queue->lock);
}

/*
 * The queue must be in the order of the commits, so one lock of the whole server is held from here
 * until the transaction has ended. The flush of its WAL therefore serves nobody else who notifies.
 */
void notify_before_commit(NotifyQueue *queue, Notifier *notifier)
{
    Accessor *self = notifier->self;
    Slru *slru = transam_slru(self->storage->transam, SLRU_NOTIFY);

    xact_current_xid(self->xact);
    accessor_lock(self, (LockTag){.kind = LOCK_TAG_OBJECT}, ACCESS_EXCLUSIVE_LOCK);

    /* asyncQueueAddEntries, for a page at a time. An entry never spans two. */
    for (int next = 0; next < notifier->pending.count;) {
        lwlock_acquire(&self->proc, &queue->lock, LW_EXCLUSIVE);
        int page = (int)(queue->head / PAGE_BYTES);
        int64_t page_end = (page + INT64_C(1)) * PAGE_BYTES;
        slru_visit_range(&self->proc, slru, page, page, true);
        while (next < notifier->pending.count &&
               queue->head + notifier->pending.items[next].bytes <= page_end)
            queue->head += notifier->pending.items[next++].bytes;
        if (next < notifier->pending.count || queue->head + EMPTY_ENTRY_BYTES > page_end) {
            slru_add_page(&self->proc, slru, page + 1);
            queue->head = page_end;
        }
        lwlock_release(&self->proc, &queue->lock);
    }
}

/* SignalBackends. Every listener is woken, whatever its channels. */
void notify_after_commit(NotifyQueue *queue, Notifier *notifier)
{
    Proc *self = &notifier->self->proc;

    lwlock_acquire(self, &queue->lock, LW_EXCLUSIVE);
    lwlock_release(self, &queue->lock);
    for (int i = 0; i < queue->listeners.count; i++) {
        Notifier *listener = queue->listeners.items[i];
        for (int k = 0; k < notifier->pending.count; k++)
            listener->unread += channel_position(listener, notifier->pending.items[k].channel) >= 0;
        if (listener->position == queue->head)
            continue;
        listener->signalled = true;
        if (listener == notifier)
            continue;
        proc_spend(self, proc_costs(self)->system_call);
        task_signal(&self->task, &listener->self->proc.task, listener->latch);
    }
}

/* asyncQueueReadAllNotifications. The snapshot tells which of the senders have committed. */
void notify_receive(NotifyQueue *queue, Notifier *notifier)
{
    Accessor *self = notifier->self;
    const Costs *costs = accessor_costs(self);
    Slru *slru = transam_slru(self->storage->transam, SLRU_NOTIFY);
    int unread = notifier->unread;

    notifier->signalled = false;
    notifier->unread = 0;
    accessor_spend(self, costs->latch_signal + costs->transaction);
    xact_begin(self->xact);
    lwlock_acquire(&self->proc, &queue->lock, LW_SHARED);
    int64_t head = queue->head;
    lwlock_release(&self->proc, &queue->lock);

    if (notifier->position < head) {
        snapshot_take(self->xact);
        for (int64_t page = notifier->position / PAGE_BYTES; page * PAGE_BYTES < head; page++)
            slru_consult(&self->proc, slru, (int)page);
        lwlock_acquire(&self->proc, &queue->lock, LW_SHARED);
        notifier->position = head;
        lwlock_release(&self->proc, &queue->lock);
    }
    xact_commit(self->xact, false);
    if (unread > 0)
        accessor_spend(self, unread * costs->row_send + costs->socket_send);
}
