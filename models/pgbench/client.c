#include "models/pgbench/client.h"

#include "sim/samplers.h"

#include <string.h>

#define LOCAL_ROUND_TRIP (300 * MICROSECOND)

enum { TRANSACTIONS_BETWEEN_REPORTS = 4096 };

void client_connect(ClientThread *thread, Client *client)
{
    Time began = thread_now(thread);
    connection_open(&client->connection);
    thread->blocked_ns += thread_now(thread) - began;
    if (thread->run->group->connect && thread_is_measured(thread))
        thread->run->connection_ns += thread_now(thread) - began;
}

/* ---- Transactions ---- */

/* accumStats */
static void accumulate(StatsData *stats, const TransactionRecord *record)
{
    if (record->result == TRANSACTION_DONE) {
        moments_add(&stats->latency, (double)record->latency);
        stats->lag_sum += (double)record->lag;
    }
    stats->failed += record->result == TRANSACTION_FAILED;
    stats->skipped += record->result == TRANSACTION_SKIPPED;
}

/* processXactStats. Latency counts from the scheduled start, so with a rate it includes the lag. */
static void count_transaction(ClientThread *thread, Client *client, int result)
{
    GroupRun *run = thread->run;
    Benchmark *bench = run->bench;
    Time now = thread_now(thread);

    client->count++;
    run->transactions++;
    if (unlikely(++bench->transactions % TRANSACTIONS_BETWEEN_REPORTS == 0))
        benchmark_report_progress(bench, &thread->task.process);
    if (!thread_is_measured(thread))
        return;

    TransactionRecord record = {
        run->number,       thread->number,          client->number,
        client->script,    client->count,           result,
        now - bench->zero, now - client->scheduled, client->began - client->scheduled};
    accumulate(&run->stats, &record);
    accumulate(&run->scripts[client->script].whole, &record);
    if (result == TRANSACTION_DONE) {
        histogram_add(&run->histogram, record.latency);
        run->longest_lag = larger(run->longest_lag, record.lag);
        run->late += run->group->latency_limit && record.latency > run->group->latency_limit;
        bench->transactions_done += run->group->transactions > 0;
    }
    bench->fingerprint = scramble(bench->fingerprint + (uint64_t)record.end) + client->number;
    if (bench->hooks.transaction)
        bench->hooks.transaction(bench->hooks.context, &record);
}

/* Parks or finishes a client that is to run no further transaction, and returns whether it did. */
static bool stop_if_done(ClientThread *thread, Client *client)
{
    GroupRun *run = thread->run;
    Benchmark *bench = run->bench;
    Process *self = &thread->task.process;
    int64_t wanted = run->group->transactions;

    if (unlikely(run->clients_to_rest > 0)) {
        process_order(self);
        client->state = CSTATE_PARKED;
        run->rested_at_sum += self->now;
        run->clients_to_rest--;
        return true;
    }

    /* Before time 0 only clients with a count stop, so that they can all start it together. */
    if (bench->phase != PHASE_MEASURING) {
        if (wanted == 0 || (bench->phase == PHASE_SETTLING && client->count < run->settling_quota))
            return false;
        process_order(self);
        client->state = CSTATE_PARKED;
        if (--bench->clients_to_drain == 0 && bench->phase == PHASE_DRAINING)
            process_schedule(bench->director, self->now);
        return true;
    }

    if (wanted > 0 ? client->count < wanted : self->now < bench->end)
        return false;
    client->state = CSTATE_FINISHED;
    process_order(self);
    if (--run->clients_running == 0) {
        run->ended_at = self->now;
        if (wanted > 0 && --bench->counted_groups_running == 0)
            process_schedule(bench->director, self->now);
    }
    if (!run->group->connect)
        connection_send(&client->connection, MAIL_TERMINATE);
    return true;
}

/* chooseScript, and then CSTATE_PREPARE_THROTTLE if the group has a rate. */
static void choose_transaction(ClientThread *thread, Client *client)
{
    const Group *group = thread->run->group;

    client->script = 0;
    if (group->program.scripts.count > 1) {
        int64_t draw = (int64_t)random_below(&client->random, thread->run->total_weight);
        while ((draw -= group->program.scripts.items[client->script].weight) >= 0)
            client->script++;
    }
    client->state = CSTATE_START_TX;
    if (group->rate <= 0)
        return;

    /* A thread's clients share one Poisson schedule, which does not wait for those that lag. */
    double gap_ns = sample_exponential(&thread->schedule) * group->threads / group->rate * SECOND;
    thread->next_slot = smaller(
        thread->next_slot + (gap_ns < EVENT_HORIZON ? (Time)gap_ns : EVENT_HORIZON), EVENT_HORIZON);
    client->scheduled = thread->next_slot;

    /* A transaction that is past the latency limit before it starts is skipped. */
    if (group->latency_limit && client->scheduled < thread_now(thread) - group->latency_limit) {
        client->began = thread_now(thread);
        count_transaction(thread, client, TRANSACTION_SKIPPED);
        client->state = CSTATE_CHOOSE_SCRIPT;
    }
}

/* CSTATE_END_TX and CSTATE_FAILURE */
static void end_transaction(ClientThread *thread, Client *client, int result)
{
    Session *session = &client->connection.session;

    if (unlikely(session->in_block)) {
        error_input(thread->run->bench->error, session->accessor.proc.place,
                    "end of script reached without completing the last transaction; add COMMIT");
        engine_stop(&thread->task.process);
    }
    count_transaction(thread, client, result);
    if (thread->run->group->connect)
        connection_send(&client->connection, MAIL_TERMINATE);
    client->state = CSTATE_CHOOSE_SCRIPT;
}

/* ---- A script's commands ---- */

/* evaluateExpr. An error would abort the client, so it ends the run. */
static Value evaluate(ClientThread *thread, Client *client, const Expr *expr)
{
    Error *error = thread->run->bench->error;
    ExprContext context = {
        .variables = client->variables, .random = &client->random, .error = error};

    task_spend(&thread->task, thread_costs(thread)->client_meta_command);
    Value value = expr_evaluate(expr, &context);
    if (unlikely(error->kind != ERROR_NONE))
        engine_stop(&thread->task.process);
    return value;
}

/* sendCommand. In a pipeline the script goes on, so each request has the variables as they were. */
static void add_request(ClientThread *thread, Client *client, const Command *command)
{
    Arena *arena = thread->task.machine->arena;
    Request request = {command, client->variables};

    if (client->pipelining)
        request.variables = memcpy(arena_alloc(arena, thread_variable_bytes(thread)),
                                   client->variables, thread_variable_bytes(thread));
    VECTOR_ADD(arena, client->connection.requests) = request;
    task_spend(&thread->task, thread_costs(thread)->client_command);
}

/* Time that faster hardware would not shorten. A round trip within one site does not count. */
static void count_pause(ClientThread *thread, Time length)
{
    if (length > 0 && thread_is_measured(thread))
        thread->run->paused_ns += length;
}

/* readCommandResponse. One reply answers all the requests of a pipeline. */
static void read_reply(ClientThread *thread, Client *client)
{
    Connection *connection = &client->connection;

    task_spend(&thread->task, thread_costs(thread)->socket_receive);
    for (int i = 0; client->pipelining && i < connection->requests.count; i++)
        arena_release(thread->task.machine->arena, connection->requests.items[i].variables,
                      thread_variable_bytes(thread));
    connection->requests.count = 0;
    client->pipelining = false;
    count_pause(thread, connection->session.slept);
    count_pause(thread, 2 * connection->delay - LOCAL_ROUND_TRIP);
    connection->session.slept = 0;
}

/* Sends an SQL command, or runs a backslash command (executeMetaCommand). Gives the next state. */
static ClientState start_command(ClientThread *thread, Client *client, const Command *command)
{
    client->command_began = thread_now(thread);
    client->next_command = client->command + 1;
    switch (command->kind) {
    case COMMAND_SQL:
        add_request(thread, client, command);
        if (client->pipelining)
            break;
        connection_send(&client->connection, MAIL_REQUESTS);
        return CSTATE_WAIT_RESULT;
    case COMMAND_SET:
        client->variables[command->variable] = evaluate(thread, client, command->expr);
        break;
    case COMMAND_SLEEP: {
        int64_t units = evaluate(thread, client, command->expr).integer;
        Time length = smaller(units, EVENT_HORIZON / command->sleep_unit) * command->sleep_unit;
        Time from = thread_now(thread) + length < thread->run->awake_from ? thread->run->awake_from
                                                                          : thread_now(thread);
        mailbox_add_later(&thread->mailbox, &client->connection, from + length);
        count_pause(thread, length);
        return CSTATE_SLEEP;
    }
    case COMMAND_JUMP_UNLESS: /* \if and its kin were compiled into jumps */
        if (!value_is_true(evaluate(thread, client, command->expr)))
            client->next_command = command->target;
        break;
    case COMMAND_JUMP:
        client->next_command = command->target;
        break;
    case COMMAND_START_PIPELINE:
        client->pipelining = true;
        break;
    case COMMAND_SYNC_PIPELINE:
        add_request(thread, client, NULL);
        break;
    case COMMAND_END_PIPELINE:
        connection_send(&client->connection, MAIL_REQUESTS);
        return CSTATE_WAIT_RESULT;
    }
    return CSTATE_END_COMMAND;
}

/* The figures of pgbench -r. */
static void count_command(ClientThread *thread, Client *client, bool failed)
{
    StatsData *commands = thread->run->scripts[client->script].commands;
    if (likely(!commands) || !thread_is_measured(thread))
        return;
    if (failed)
        commands[client->command].failed++;
    else
        moments_add(&commands[client->command].latency,
                    (double)(thread_now(thread) - client->command_began));
}

/*
 * advanceConnectionState. A thread serves many clients, so none may block: a client that must wait
 * returns, and its connection comes up in the thread's mailbox when the wait is over.
 */
void client_advance(ClientThread *thread, Client *client)
{
    const Group *group = thread->run->group;
    Connection *connection = &client->connection;

    for (bool has_chosen = false;;) {
        const Script *script = &group->program.scripts.items[client->script];

        switch (client->state) {
        case CSTATE_CHOOSE_SCRIPT:
            if (has_chosen) {
                /* It has not had to wait for anything, and must let the others have their turn. */
                process_order(&thread->task.process);
                mailbox_add(&thread->mailbox, connection);
                return;
            }
            if (stop_if_done(thread, client))
                return;
            choose_transaction(thread, client);
            has_chosen = true;
            break;

        case CSTATE_START_TX:
            if (client->scheduled > thread_now(thread)) {
                mailbox_add_later(&thread->mailbox, connection, client->scheduled);
                return;
            }
            if (group->connect)
                client_connect(thread, client);
            client->began = thread_now(thread);
            if (group->rate <= 0)
                client->scheduled = client->began;
            client->command = 0;
            client->state = CSTATE_START_COMMAND;
            break;

        case CSTATE_START_COMMAND:
            if (client->command >= script->commands.count) {
                end_transaction(thread, client, TRANSACTION_DONE);
                break;
            }
            client->state = start_command(thread, client, &script->commands.items[client->command]);
            if (client->state != CSTATE_END_COMMAND)
                return;
            break;

        case CSTATE_WAIT_RESULT:
            read_reply(thread, client);
            if (unlikely(connection->failed))
                count_command(thread, client, true);
            client->state = connection->failed ? CSTATE_ERROR : CSTATE_END_COMMAND;
            break;

        case CSTATE_SLEEP:
        case CSTATE_END_COMMAND:
            count_command(thread, client, false);
            client->command = client->next_command;
            client->state = CSTATE_START_COMMAND;
            break;

        case CSTATE_ERROR:
            /* A deadlock or a serialization failure leaves a block open until it is rolled back. */
            if (connection->session.in_block) {
                client->state = CSTATE_WAIT_ROLLBACK_RESULT;
                connection_send(connection, MAIL_ROLLBACK);
                return;
            }
            end_transaction(thread, client, TRANSACTION_FAILED);
            break;

        case CSTATE_WAIT_ROLLBACK_RESULT:
            read_reply(thread, client);
            end_transaction(thread, client, TRANSACTION_FAILED);
            break;

        case CSTATE_FINISHED:
        case CSTATE_PARKED:
            return;
        }
    }
}
