#include "models/server/connection.h"

#include "models/buffer/freelist.h"
#include "models/machine/network.h"

/* The TCP handshake, and the start-up packet with its answer. */
enum { TRIPS_TO_CONNECT = 4 };

/* ---- The thread's mailbox ---- */

void mailbox_init(Mailbox *mailbox, Task *owner)
{
    *mailbox = (Mailbox){.owner = owner};
    event_queue_init(&mailbox->later, owner->machine->arena);
}

void mailbox_add(Mailbox *mailbox, Connection *connection)
{
    connection->next_ready = NULL;
    *(mailbox->first_ready ? &mailbox->last_ready->next_ready : &mailbox->first_ready) = connection;
    mailbox->last_ready = connection;
}

void mailbox_add_later(Mailbox *mailbox, Connection *connection, Time time)
{
    event_queue_put(&mailbox->later, &connection->event, smaller(time, EVENT_HORIZON - 1));
}

Connection *mailbox_wait(Mailbox *mailbox)
{
    for (;;) {
        Time next;
        while ((next = event_queue_first_time(&mailbox->later)) <= task_now(mailbox->owner)) {
            Event *event = event_queue_first(&mailbox->later);
            event_queue_remove(&mailbox->later, event);
            mailbox_add(mailbox, CONTAINER_OF(event, Connection, event));
        }
        Connection *ready = mailbox->first_ready;
        mailbox->first_ready = NULL;
        mailbox->signal = false;
        if (ready)
            return ready;
        task_wait(mailbox->owner, &mailbox->signal, next < EVENT_HORIZON ? next : TIME_NEVER);
    }
}

/* ---- The backend ---- */

static Proc *backend_of(Connection *connection)
{
    return &connection->session.accessor.proc;
}

/* ReadCommand: sleeps until the client's message has crossed the network. */
static Mail receive(Connection *connection)
{
    Task *self = &backend_of(connection)->task;
    Session *session = &connection->session;

    while (!connection->mail || task_now(self) < connection->mail_arrives) {
        connection->has_mail = false;
        if (unlikely(session_has_interrupt(session))) {
            session_process_interrupt(session);
            continue;
        }
        task_wait(self, &connection->has_mail,
                  connection->mail ? connection->mail_arrives : TIME_NEVER);
    }
    if (engine_is_large(self->process.engine)) {
        /* The host fetches what the process's own `state` only points to. No model notices. */
        __builtin_prefetch(connection->requests.items);
        session_prefetch(&connection->session);
    }
    Mail mail = connection->mail;
    connection->mail = MAIL_NONE;
    task_spend(self, self->machine->costs.socket_receive + connection->transport_ns);
    return mail;
}

/* ReadyForQuery: sends the results, and wakes the client's thread when they reach it. */
static void reply(Connection *connection, bool failed)
{
    Proc *backend = backend_of(connection);
    Task *self = &backend->task;
    Mailbox *mailbox = connection->mailbox;
    Time done = task_now(self);

    connection->failed = failed;
    task_spend(self, self->machine->costs.socket_send + connection->transport_ns);
    /*
     * A backend is idle while it sends. But only once it is in order is it known whether it lost
     * its CPU before that, so its active time ends afterwards, less the sending.
     */
    Time sending = task_now(self) - done;
    proc_order(backend);
    proc_set_active_at(backend, false, task_now(self) - sending);

    if (connection->delay) {
        Time arrives = network_arrival(self->machine, task_now(self), connection->delay);
        mailbox_add_later(mailbox, connection, arrives);
        task_wake_at(mailbox->owner, &mailbox->signal, arrives);
    } else {
        task_pay_to_wake_in_order(self, mailbox->owner);
        mailbox_add(mailbox, connection);
        task_deliver_message(self, mailbox->owner, &mailbox->signal);
    }
}

/* PostgresMain's loop. It returns when the client says that it is leaving. */
static void serve(Connection *connection)
{
    Session *session = &connection->session;

    for (Mail mail; (mail = receive(connection)) != MAIL_TERMINATE; reply(connection, false)) {
        proc_set_active(backend_of(connection), true);
        if (mail == MAIL_ROLLBACK)
            session_rollback(session);
        for (int i = 0; i < connection->requests.count; i++) {
            const Request *request = &connection->requests.items[i];
            if (request->command)
                session_run(session, request->command, request->variables);
            else
                session_sync(session);
        }
        session_sync(session);
    }
}

/* A statement that fails lands here, as at PostgresMain's sigsetjmp, and the loop starts again. */
static void serve_until_closed(Connection *connection)
{
    if (_setjmp(connection->session.accessor.on_failure)) {
        session_recover(&connection->session);
        reply(connection, true);
    }
    serve(connection);
}

/* BackendMain. Each round is the life of one backend, from its fork to its exit. */
static void backend_main(void *argument)
{
    Connection *connection = argument;
    Task *self = &backend_of(connection)->task;
    BufferPool *pool = connection->session.server->storage->pool;

    for (;;) {
        task_wait(self, &connection->pending.forked, TIME_NEVER);
        connection->pending.forked = false;
        buffer_pool_count_readers(pool, 1);
        session_connect(&connection->session);
        task_signal(self, connection->mailbox->owner, &connection->connected);
        serve_until_closed(connection);
        session_disconnect(&connection->session);
        buffer_pool_count_readers(pool, -1);
    }
}

void connection_set_transport(Connection *connection, bool tcp, bool remote, Time round_trip)
{
    const Costs *costs = &connection->mailbox->owner->machine->costs;

    connection->delay = remote ? round_trip / 2 : 0;
    connection->transport_ns =
        (tcp || remote ? costs->tcp_message / 2 : 0) + (remote ? costs->network_message : 0);
}

void connection_init(Connection *connection, Server *server, SessionOptions options, Cpu *cpu,
                     Time start)
{
    connection->event.slot = -1;
    connection->pending.backend = &backend_of(connection)->task;
    session_start(&connection->session, server, options, cpu, start, backend_main, connection);
    connection->session.notifier.latch = &connection->has_mail;

    Process *process = &backend_of(connection)->task.process;
    process->state = connection;
    process->state_bytes = offsetof(Connection, session) + SESSION_HOT_BYTES;
}

/* ---- The client's side ---- */

void connection_open(Connection *connection)
{
    Task *self = connection->mailbox->owner;
    const Costs *costs = &self->machine->costs;

    task_spend(self, costs->file_open + costs->socket_send + costs->socket_receive);
    if (connection->delay)
        task_sleep_until(self, task_now(self) + TRIPS_TO_CONNECT * connection->delay);
    postmaster_connect(self, connection->session.server->postmaster, &connection->pending);
    task_wait(self, &connection->connected, TIME_NEVER);
    connection->connected = false;
}

void connection_send(Connection *connection, Mail mail)
{
    Task *self = connection->mailbox->owner;
    Task *backend = &backend_of(connection)->task;

    task_spend(self, self->machine->costs.socket_send + connection->transport_ns);
    task_prepare_signal(self, backend);
    if (mail == MAIL_REQUESTS && connection->requests.count > 0)
        session_expect(&connection->session, connection->requests.items[0].command);
    connection->mail = mail;
    connection->mail_arrives =
        connection->delay ? network_arrival(backend->machine, task_now(self), connection->delay)
                          : task_now(self);
    if (connection->delay)
        task_wake_at(backend, &connection->has_mail, connection->mail_arrives);
    else
        task_deliver_message(self, backend, &connection->has_mail);
}
