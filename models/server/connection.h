/*
 * A connection between a pgbench thread and a backend. With pgbench -C the same coroutine stands
 * for each new backend in turn.
 */
#pragma once

#include "models/server/session.h"

typedef struct Connection Connection;

/* Where a pgbench thread finds the connections that have something for it. */
typedef struct Mailbox {
    Task *owner;
    Signal signal;
    Connection *first_ready, *last_ready;
    EventQueue later; /* replies that are still on the network, and the thread's own timers */
} Mailbox;

/* An SQL command, or with no command a Sync or a ROLLBACK. */
typedef struct Request {
    const Command *command;
    Value *variables;
} Request;

typedef enum Mail { MAIL_NONE, MAIL_REQUESTS, MAIL_ROLLBACK, MAIL_TERMINATE } Mail;

struct Connection {
    Mailbox *mailbox;
    Time delay;          /* of the network, one way; 0 on the same machine */
    double transport_ns; /* what each end pays for a message, beyond a Unix socket's cost */
    Event event;
    Connection *next_ready;
    PendingFork pending;
    Signal connected, has_mail;

    Mail mail;
    Time mail_arrives;
    VECTOR(Request) requests; /* run in order, and then a Sync */
    bool failed;              /* the reply: a deadlock or a serialization failure */
    Session session;
};

void mailbox_init(Mailbox *mailbox, Task *owner);

/* Makes a connection ready at once. */
void mailbox_add(Mailbox *mailbox, Connection *connection);

/* Makes it ready at `time`, for the owner's own timers. */
void mailbox_add_later(Mailbox *mailbox, Connection *connection, Time time);

/* Sleeps until some are ready, and returns them, linked by next_ready. */
Connection *mailbox_wait(Mailbox *mailbox);

/* Once `mailbox` is set. With neither `tcp` nor `remote`, it is a Unix socket. */
void connection_set_transport(Connection *connection, bool tcp, bool remote, Time round_trip);

/* The caller sets `mailbox` and the transport. With a `cpu`, the backend is pinned to it. */
void connection_init(Connection *connection, Server *server, SessionOptions options, Cpu *cpu,
                     Time start);

/* These are for the mailbox's owner. Opening blocks it; a reply arrives in the mailbox. */
void connection_open(Connection *connection);
void connection_send(Connection *connection, Mail mail);
