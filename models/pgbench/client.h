/*
 * One pgbench client's way through its scripts (advanceConnectionState), within its thread.
 * Left out: --max-tries, and the extra round trip that prepares a statement.
 */
#pragma once

#include "models/cluster/cluster.h"
#include "models/server/connection.h"

typedef enum ClientState {
    CLIENT_CHOOSING,
    CLIENT_STARTING, /* at its scheduled time */
    CLIENT_IN_SCRIPT,
    CLIENT_SLEEPING,
    CLIENT_AWAITING_REPLY,
    CLIENT_ROLLING_BACK,
    CLIENT_PARKED, /* until time 0 */
    CLIENT_FINISHED,
} ClientState;

typedef struct Client {
    ClientState state;
    int number;
    int script, command;
    bool pipelining;
    int64_t count; /* of transactions in this phase, skipped ones too */
    Time scheduled, began, command_began;
    Value *variables;
    Random random;
    Connection connection;
} Client;

typedef struct ClientThread {
    Task task;
    Mailbox mailbox;
    GroupRun *run;
    int number;
    Client *clients;
    int client_count;
    Signal may_begin;
    Random schedule;
    Time blocked_ns; /* in connecting */
    Time next_slot;  /* of the Poisson schedule, with a rate */
} ClientThread;

static inline Time thread_now(const ClientThread *thread)
{
    return task_now(&thread->task);
}

static inline const Costs *thread_costs(const ClientThread *thread)
{
    return &thread->task.machine->costs;
}

static inline bool thread_is_measured(const ClientThread *thread)
{
    const Cluster *cluster = thread->run->cluster;
    return cluster->phase == PHASE_MEASURING &&
           (thread->run->group->transactions > 0 || thread_now(thread) <= cluster->end);
}

static inline size_t thread_variable_bytes(const ClientThread *thread)
{
    return thread->run->group->program.variables.count * sizeof(Value);
}

/* Blocks the thread until the backend is ready. */
void client_connect(ClientThread *thread, Client *client);

/* Takes up what the client was waiting for, and goes on until it must wait again. */
void client_advance(ClientThread *thread, Client *client);
