#include "models/pgbench/client.h"

#include "sim/samplers.h"

#include <string.h>

enum { TRANSACTIONS_BETWEEN_REPORTS = 4096 };

static void spend(ClientThread *thread, double ns)
{
    if (!thread->run->group->replay)
        task_spend(&thread->task, ns);
}

static const Script *script_of(const ClientThread *thread, const Client *client)
{
    return &thread->run->group->program.scripts.items[client->script];
}

/* ---- Counting ---- */

static void add_to_ledger(StatsData *stats, const TransactionRecord *record)
{
    if (record->result == TRANSACTION_DONE) {
        moments_add(&stats->latency, (double)record->latency);
        stats->lag_sum += (double)record->lag;
    }
    stats->failed += record->result == TRANSACTION_FAILED;
    stats->skipped += record->result == TRANSACTION_SKIPPED;
}

static void count_transaction(ClientThread *thread, Client *client, int result)
{
    GroupRun *run = thread->run;
    Cluster *cluster = run->cluster;
    Time now = thread_now(thread);

    client->count++;
    if (unlikely(++cluster->transactions % TRANSACTIONS_BETWEEN_REPORTS == 0))
        cluster_report_progress(cluster, &thread->task.process);
    if (!thread_is_measured(thread))
        return;

    TransactionRecord record = {
        run->number,         thread->number,          client->number,
        client->script,      client->count,           result,
        now - cluster->zero, now - client->scheduled, client->began - client->scheduled};
    add_to_ledger(&run->stats, &record);
    add_to_ledger(&run->scripts[client->script].whole, &record);
    if (result == TRANSACTION_DONE) {
        histogram_add(&run->histogram, record.latency);
        run->longest_lag = larger(run->longest_lag, record.lag);
        run->late += run->group->latency_limit && record.latency > run->group->latency_limit;
    }
    cluster->fingerprint = scramble(cluster->fingerprint + (uint64_t)record.end) + client->number;
    if (cluster->hooks->transaction)
        cluster->hooks->transaction(cluster->hooks->context, &record);
}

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

/* ---- Between transactions ---- */

void client_connect(ClientThread *thread, Client *client)
{
    Time began = thread_now(thread);
    connection_open(&client->connection);
    thread->blocked_ns += thread_now(thread) - began;
    if (thread->run->group->connect && thread_is_measured(thread))
        thread->run->connection_ns += thread_now(thread) - began;
}

static void finish_client(ClientThread *thread, Client *client)
{
    GroupRun *run = thread->run;
    Cluster *cluster = run->cluster;

    client->state = CLIENT_FINISHED;
    process_order(&thread->task.process);
    if (--run->clients_running == 0) {
        run->ended_at = thread_now(thread);
        if (run->group->transactions > 0 && --cluster->counted_groups_running == 0)
            cluster_alert(cluster, &thread->task.process);
    }
    if (!run->group->connect)
        connection_send(&client->connection, MAIL_TERMINATE);
}

static void park_client(ClientThread *thread, Client *client)
{
    Cluster *cluster = thread->run->cluster;

    process_order(&thread->task.process);
    client->state = CLIENT_PARKED;
    if (--cluster->clients_to_drain == 0 && cluster->phase == PHASE_DRAINING)
        cluster_alert(cluster, &thread->task.process);
}

static int choose_script(const GroupRun *run, Random *random)
{
    const Program *program = &run->group->program;
    if (program->scripts.count == 1)
        return 0;
    int script = 0;
    for (int64_t draw = (int64_t)random_below(random, run->total_weight);; script++)
        if ((draw -= program->scripts.items[script].weight) < 0)
            return script;
}

/* Chooses the next transaction and its time, if the client has another. */
static void choose(ClientThread *thread, Client *client)
{
    const GroupRun *run = thread->run;
    const Group *group = run->group;
    const Cluster *cluster = run->cluster;

    if (cluster->phase != PHASE_MEASURING) {
        if (group->transactions > 0 &&
            (cluster->phase == PHASE_DRAINING || client->count >= run->settling_quota)) {
            park_client(thread, client);
            return;
        }
    } else if (group->transactions > 0 ? client->count >= group->transactions
                                       : thread_now(thread) >= cluster->end) {
        finish_client(thread, client);
        return;
    }

    client->script = choose_script(run, &client->random);
    client->state = CLIENT_STARTING;
    if (group->rate <= 0)
        return;
    double gap_ns = sample_exponential(&thread->schedule) * group->threads / group->rate * SECOND;
    thread->next_slot = smaller(
        thread->next_slot + (gap_ns < EVENT_HORIZON ? (Time)gap_ns : EVENT_HORIZON), EVENT_HORIZON);
    client->scheduled = thread->next_slot;
    if (group->latency_limit && client->scheduled < thread_now(thread) - group->latency_limit) {
        client->began = thread_now(thread);
        count_transaction(thread, client, TRANSACTION_SKIPPED);
        client->state = CLIENT_CHOOSING;
    }
}

static void start_transaction(ClientThread *thread, Client *client)
{
    if (thread->run->group->connect)
        client_connect(thread, client);
    client->began = thread_now(thread);
    if (thread->run->group->rate <= 0)
        client->scheduled = client->began;
    client->command = 0;
    client->state = CLIENT_IN_SCRIPT;
}

static void end_transaction(ClientThread *thread, Client *client, int result)
{
    Session *session = &client->connection.session;

    if (unlikely(session->in_block)) {
        error_input(&session->server->instance->error, session->accessor.proc.place,
                    "end of script reached without completing the last transaction; add COMMIT");
        engine_stop(&thread->task.process);
    }
    count_transaction(thread, client, result);
    if (thread->run->group->connect)
        connection_send(&client->connection, MAIL_TERMINATE);
    client->state = CLIENT_CHOOSING;
}

/* ---- A script's commands ---- */

static Value evaluate(ClientThread *thread, Client *client, const Expr *expr)
{
    Error *error = &thread->run->cluster->server->instance->error;
    ExprContext context = {
        .variables = client->variables, .random = &client->random, .error = error};

    spend(thread, thread_costs(thread)->client_meta_command);
    Value value = expr_evaluate(expr, &context);
    if (unlikely(error->kind != ERROR_NONE))
        engine_stop(&thread->task.process);
    return value;
}

/* In a pipeline the script goes on, so each request has the variables as they were. */
static void add_request(ClientThread *thread, Client *client, const Command *command)
{
    Arena *arena = thread->task.machine->arena;
    Request request = {command, client->variables};

    if (client->pipelining)
        request.variables = memcpy(arena_alloc(arena, thread_variable_bytes(thread)),
                                   client->variables, thread_variable_bytes(thread));
    VECTOR_ADD(arena, client->connection.requests) = request;
    spend(thread, thread_costs(thread)->client_command);
}

static void clear_requests(ClientThread *thread, Client *client)
{
    Connection *connection = &client->connection;
    for (int i = 0; client->pipelining && i < connection->requests.count; i++)
        arena_release(thread->task.machine->arena, connection->requests.items[i].variables,
                      thread_variable_bytes(thread));
    connection->requests.count = 0;
    client->pipelining = false;
}

static void send_requests(Client *client)
{
    client->state = CLIENT_AWAITING_REPLY;
    connection_send(&client->connection, MAIL_REQUESTS);
}

static void next_command(ClientThread *thread, Client *client, int command)
{
    count_command(thread, client, false);
    client->command = command;
    client->state = CLIENT_IN_SCRIPT;
}

static void begin_sleep(ClientThread *thread, Client *client, const Command *command)
{
    int64_t units = evaluate(thread, client, command->expr).integer;
    Time length = smaller(units, EVENT_HORIZON / command->sleep_unit) * command->sleep_unit;

    client->state = CLIENT_SLEEPING;
    mailbox_add_later(&thread->mailbox, &client->connection, thread_now(thread) + length);
}

static void run_command(ClientThread *thread, Client *client, const Command *command)
{
    int next = client->command + 1;

    client->command_began = thread_now(thread);
    switch (command->kind) {
    case COMMAND_SQL:
        add_request(thread, client, command);
        if (client->pipelining)
            break;
        send_requests(client);
        return;
    case COMMAND_SET:
        client->variables[command->variable] = evaluate(thread, client, command->expr);
        break;
    case COMMAND_SLEEP:
        begin_sleep(thread, client, command);
        return;
    case COMMAND_JUMP_UNLESS:
        next = value_is_true(evaluate(thread, client, command->expr)) ? next : command->target;
        break;
    case COMMAND_JUMP:
        next = command->target;
        break;
    case COMMAND_START_PIPELINE:
        client->pipelining = true;
        break;
    case COMMAND_SYNC_PIPELINE:
        add_request(thread, client, NULL);
        break;
    case COMMAND_END_PIPELINE:
        send_requests(client);
        return;
    }
    next_command(thread, client, next);
}

static void take_reply(ClientThread *thread, Client *client)
{
    Connection *connection = &client->connection;

    spend(thread, thread_costs(thread)->socket_receive);
    clear_requests(thread, client);
    if (client->state == CLIENT_AWAITING_REPLY && likely(!connection->failed)) {
        next_command(thread, client, client->command + 1);
        return;
    }
    if (client->state == CLIENT_AWAITING_REPLY)
        count_command(thread, client, true);
    if (connection->session.in_block) {
        client->state = CLIENT_ROLLING_BACK;
        connection_send(connection, MAIL_ROLLBACK);
    } else {
        end_transaction(thread, client, TRANSACTION_FAILED);
    }
}

void client_advance(ClientThread *thread, Client *client)
{
    if (client->state == CLIENT_SLEEPING)
        next_command(thread, client, client->command + 1);
    else if (client->state == CLIENT_AWAITING_REPLY || client->state == CLIENT_ROLLING_BACK)
        take_reply(thread, client);

    for (bool has_chosen = false;;) {
        if (client->state == CLIENT_IN_SCRIPT) {
            const Script *script = script_of(thread, client);
            if (client->command < script->commands.count)
                run_command(thread, client, &script->commands.items[client->command]);
            else
                end_transaction(thread, client, TRANSACTION_DONE);
        } else if (client->state == CLIENT_CHOOSING && has_chosen) {
            /* It has not had to wait for anything, and must let the others have their turn. */
            process_order(&thread->task.process);
            mailbox_add(&thread->mailbox, &client->connection);
            return;
        } else if (client->state == CLIENT_CHOOSING) {
            choose(thread, client);
            has_chosen = true;
        } else if (client->state == CLIENT_STARTING && client->scheduled <= thread_now(thread)) {
            start_transaction(thread, client);
        } else {
            if (client->state == CLIENT_STARTING)
                mailbox_add_later(&thread->mailbox, &client->connection, client->scheduled);
            return;
        }
    }
}
