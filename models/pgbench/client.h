/*
 * One pgbench client's way through its scripts (advanceConnectionState), within its thread.
 * Left out: --max-tries, and the extra round trip that prepares a statement.
 */
#pragma once

#include "models/pgbench/benchmark.h"
#include "models/server/connection.h"

typedef enum ClientState {
    CSTATE_CHOOSE_SCRIPT,
    CSTATE_START_TX, /* at its scheduled time, so this is CSTATE_THROTTLE too */
    CSTATE_START_COMMAND,
    CSTATE_WAIT_RESULT,
    CSTATE_SLEEP,
    CSTATE_END_COMMAND,
    CSTATE_ERROR,
    CSTATE_WAIT_ROLLBACK_RESULT,
    CSTATE_FINISHED,
    CSTATE_PARKED, /* not in pgbench: it waits for time 0, or while a stand-in does its work */
} ClientState;

/* pgbench's CState. */
typedef struct Client {
    ClientState state;
    int number;
    int script, command, next_command;
    bool pipelining;
    int64_t count; /* of transactions in this phase, skipped ones too */
    Time scheduled, began, command_began;
    Value *variables;
    Random random;
    Connection connection;
} Client;

/* pgbench's TState. */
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
    const Benchmark *bench = thread->run->bench;
    return bench->phase == PHASE_MEASURING &&
           (thread->run->group->transactions > 0 || thread_now(thread) <= bench->end);
}

static inline size_t thread_variable_bytes(const ClientThread *thread)
{
    return thread->run->group->program.variables.count * sizeof(Value);
}

/* Blocks the thread until the backend is ready. */
void client_connect(ClientThread *thread, Client *client);

/* Takes up what the client was waiting for, and goes on until it must wait again. */
void client_advance(ClientThread *thread, Client *client);
