/*
 * NOTIFY and LISTEN (async.c). A commit adds its notifications to one queue, in the pg_notify SLRU,
 * and then signals every listener, which reads the queue when it is next idle.
 *
 * Left out: moving the queue's tail, and the client's reading of what it is sent. LISTEN takes
 * effect at once, not at the commit.
 */
#pragma once

#include "models/access/accessor.h"

typedef struct Notification {
    int64_t channel, payload; /* their ranks */
    int bytes;                /* in the queue */
} Notification;

/* One backend's side. */
typedef struct Notifier {
    Accessor *self;
    Signal *latch; /* on which it waits while it is idle */
    VECTOR(Notification) pending;
    VECTOR(int64_t) channels;
    int64_t position; /* in the queue, up to which it has read */
    int unread;       /* notifications for its channels from there on */
    bool signalled;
} Notifier;

typedef struct NotifyQueue {
    LWLock lock;
    int64_t head; /* in bytes */
    VECTOR(Notifier *) listeners;
} NotifyQueue;

/* Async_Notify */
void notify_add(Notifier *notifier, Value channel, Value payload);

/* A null channel stops all listening. */
void notify_listen(NotifyQueue *queue, Notifier *notifier, Value channel, bool listens);

/* PreCommit_Notify and AtCommit_Notify, for a transaction that has notifications pending. */
void notify_before_commit(NotifyQueue *queue, Notifier *notifier);
void notify_after_commit(NotifyQueue *queue, Notifier *notifier);

/* ProcessIncomingNotify, for a listener that was signalled and is between transactions. */
void notify_receive(NotifyQueue *queue, Notifier *notifier);
