#include "models/pgbench/thread.h"

#include "models/pgbench/client.h"

/* Whose a random stream is. Those of the measured run do not depend on how long settling took. */
typedef enum Stream { STREAM_SCRIPT, STREAM_SERVER, STREAM_SCHEDULE, STREAM_KINDS } Stream;

static Random stream_for(const GroupRun *run, Stream kind, int member)
{
    uint64_t family =
        ((uint64_t)run->number * 2 + (run->bench->phase == PHASE_MEASURING)) * STREAM_KINDS;
    return random_stream(run->bench->seed, family + kind, (uint64_t)member);
}

static void seed_thread(ClientThread *thread)
{
    thread->schedule = stream_for(thread->run, STREAM_SCHEDULE, thread->number);
    for (int i = 0; i < thread->client_count; i++) {
        Client *client = &thread->clients[i];
        client->random = stream_for(thread->run, STREAM_SCRIPT, client->number);
        client->connection.session.random = stream_for(thread->run, STREAM_SERVER, client->number);
        client->count = 0;
    }
}

/* threadRun */
static void thread_main(void *argument)
{
    ClientThread *thread = argument;
    GroupRun *run = thread->run;
    const Costs *costs = thread_costs(thread);

    for (int i = 0; i < thread->client_count && !run->group->connect; i++)
        client_connect(thread, &thread->clients[i]);

    /* The threads meet at a barrier, so that connecting is no part of the run's time. */
    process_order(&thread->task.process);
    if (--run->threads_connecting > 0) {
        task_wait(&thread->task, &thread->may_begin, TIME_NEVER);
    } else {
        run->connected_at = thread_now(thread);
        if (!run->group->connect)
            run->connection_ns = run->connected_at - run->started_at;
        run->bench->groups_connecting--;
        for (int i = 0; i < run->group->threads; i++)
            task_signal(&thread->task, &run->threads[i].task, &run->threads[i].may_begin);
    }
    thread->next_slot = thread_now(thread);
    for (int i = 0; i < thread->client_count; i++)
        mailbox_add(&thread->mailbox, &thread->clients[i].connection);

    /* Each poll costs time for every client of the thread, however few of them are ready. */
    for (;;) {
        Connection *ready = mailbox_wait(&thread->mailbox);
        Time woken = thread_now(thread);
        Time blocked = thread->blocked_ns;
        task_spend(&thread->task, costs->system_call + thread->client_count * costs->client_poll);
        while (ready) {
            Client *client = CONTAINER_OF(ready, Client, connection);
            ready = ready->next_ready;
            if (ready)
                host_fetch(CONTAINER_OF(ready, Client, connection),
                           offsetof(Client, connection.session) + sizeof(Task));
            client_advance(thread, client);
        }
        if (thread_is_measured(thread))
            run->thread_busy_ns += thread_now(thread) - woken - (thread->blocked_ns - blocked);
    }
}

/* With `pin`, the thread and all its clients' backends share one CPU. */
static void start_thread(GroupRun *run, int number, int first_client, int clients, Time start)
{
    const Group *group = run->group;
    SessionOptions options = {run->number, group->protocol, group->program.statement_count};
    Machine *machine = run->server->instance->machine;
    ClientThread *thread = &run->threads[number];
    Cpu *shared = group->pin ? machine_spread_cpu(machine, machine->cpus_pinned++) : NULL;

    *thread = (ClientThread){.run = run, .number = number, .client_count = clients};
    task_start(&thread->task, machine, group->remote ? machine_remote_cpu(machine) : shared, start,
               thread_main, thread);
    thread->task.title = "pgbench";
    mailbox_init(&thread->mailbox, &thread->task);
    thread->clients = ARENA_ARRAY(machine->arena, Client, clients);
    for (int i = 0; i < clients; i++) {
        Client *client = &thread->clients[i];
        client->number = first_client + i;
        client->variables = arena_alloc(machine->arena, thread_variable_bytes(thread));
        for (int slot = 0; slot < group->program.variables.count; slot++)
            client->variables[slot] = group->program.variables.items[slot].initial;
        client->variables[VARIABLE_CLIENT_ID] = value_int(client->number);
        client->connection.mailbox = &thread->mailbox;
        connection_set_transport(&client->connection, group->tcp, group->remote, group->round_trip);
        connection_init(&client->connection, run->server, options, shared, start);
    }
    seed_thread(thread);
}

void group_start(GroupRun *run, Time start)
{
    Arena *arena = run->server->instance->arena;
    const Group *group = run->group;
    const Program *program = &group->program;

    run->started_at = start;
    if (group->idle) {
        transam_add_idle_backends(run->server->storage->transam, group->clients);
        return;
    }
    run->scripts = ARENA_ARRAY(arena, ScriptStats, program->scripts.count);
    for (int i = 0; i < program->scripts.count; i++) {
        run->total_weight += program->scripts.items[i].weight;
        if (group->per_command)
            run->scripts[i].commands =
                ARENA_ARRAY(arena, StatsData, program->scripts.items[i].commands.count);
    }
    run->threads_connecting = group->threads;
    run->clients_running = group->clients;
    run->bench->groups_connecting++;
    if (run->bench->phase != PHASE_MEASURING && group->transactions > 0)
        run->bench->clients_to_drain += group->clients;

    /* The clients are dealt out as evenly as possible, and the first threads get the odd ones. */
    run->threads = ARENA_ARRAY(arena, ClientThread, group->threads);
    for (int i = 0, first = 0; i < group->threads; i++) {
        int clients = (int)divide_up(group->clients - first, group->threads - i);
        start_thread(run, i, first, clients, start);
        first += clients;
    }
}

void group_resume(GroupRun *run, int clients)
{
    const Process *director = run->bench->director;

    for (int i = 0; i < run->group->threads; i++) {
        ClientThread *thread = &run->threads[i];
        /* No backlog is carried over. */
        thread->next_slot = larger(thread->next_slot, director->now);
        for (int k = 0; k < thread->client_count && clients > 0; k++) {
            if (thread->clients[k].state == CSTATE_PARKED) {
                thread->clients[k].state = CSTATE_CHOOSE_SCRIPT;
                mailbox_add(&thread->mailbox, &thread->clients[k].connection);
                clients--;
            }
        }
        if (thread->mailbox.first_ready)
            task_interrupt(director, &thread->task, &thread->mailbox.signal);
    }
}

void group_begin_measuring(GroupRun *run)
{
    for (int i = 0; i < run->group->threads; i++) {
        seed_thread(&run->threads[i]);
        /* The slots of clients that stopped are not kept. */
        if (run->group->transactions > 0)
            run->threads[i].next_slot = 0;
    }
    group_resume(run, run->group->clients);
}
