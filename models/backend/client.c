#include "models/backend/client.h"

#include "models/backend/connection.h"
#include "sim/samplers.h"

#include <string.h>

enum { TRANSACTIONS_BETWEEN_REPORTS = 4096 };

/* Whose a random stream is. Those of the measured run do not depend on how long settling took. */
typedef enum Stream { STREAM_SCRIPT, STREAM_SERVER, STREAM_SCHEDULE, STREAM_KINDS } Stream;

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

static Random stream_for(const GroupRun *run, Stream kind, int member)
{
    const Stage *stage = run->stage;
    uint64_t family =
        ((uint64_t)run->number * 2 + (stage->phase == PHASE_MEASURING)) * STREAM_KINDS;
    return random_stream(stage->scenario->run.seed, family + kind, (uint64_t)member);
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

static Time now_of(const ClientThread *thread)
{
    return task_now(&thread->task);
}

static void spend(ClientThread *thread, double ns)
{
    if (!thread->run->group->replay)
        task_spend(&thread->task, ns);
}

static const Costs *costs_of(const ClientThread *thread)
{
    return &thread->task.machine->costs;
}

static const Script *script_of(const ClientThread *thread, const Client *client)
{
    return &thread->run->group->program.scripts.items[client->script];
}

/* ---- Counting ---- */

static bool is_measured(const ClientThread *thread)
{
    const Stage *stage = thread->run->stage;
    return stage->phase == PHASE_MEASURING &&
           (thread->run->group->transactions > 0 || now_of(thread) <= stage->end);
}

static void add_to_ledger(Ledger *ledger, const TransactionRecord *record)
{
    if (record->result == TRANSACTION_DONE) {
        moments_add(&ledger->latency, (double)record->latency);
        ledger->lag_sum += (double)record->lag;
    }
    ledger->failed += record->result == TRANSACTION_FAILED;
    ledger->skipped += record->result == TRANSACTION_SKIPPED;
}

static void count_transaction(ClientThread *thread, Client *client, int result)
{
    GroupRun *run = thread->run;
    Stage *stage = run->stage;
    Time now = now_of(thread);

    client->count++;
    if (unlikely(++stage->transactions % TRANSACTIONS_BETWEEN_REPORTS == 0))
        stage_report_progress(stage, &thread->task.process);
    if (!is_measured(thread))
        return;

    TransactionRecord record = {
        run->number,       thread->number,          client->number,
        client->script,    client->count,           result,
        now - stage->zero, now - client->scheduled, client->began - client->scheduled};
    add_to_ledger(&run->ledger, &record);
    add_to_ledger(&run->scripts[client->script].whole, &record);
    if (result == TRANSACTION_DONE) {
        histogram_add(&run->histogram, record.latency);
        run->longest_lag = larger(run->longest_lag, record.lag);
        run->late += run->group->latency_limit && record.latency > run->group->latency_limit;
    }
    stage->fingerprint = scramble(stage->fingerprint + (uint64_t)record.end) + client->number;
    if (stage->hooks->transaction)
        stage->hooks->transaction(stage->hooks->context, &record);
}

static void count_command(ClientThread *thread, Client *client, bool failed)
{
    Ledger *commands = thread->run->scripts[client->script].commands;
    if (likely(!commands) || !is_measured(thread))
        return;
    if (failed)
        commands[client->command].failed++;
    else
        moments_add(&commands[client->command].latency,
                    (double)(now_of(thread) - client->command_began));
}

/* ---- Between transactions ---- */

static void connect_client(ClientThread *thread, Client *client)
{
    Time began = now_of(thread);
    connection_open(&client->connection);
    thread->blocked_ns += now_of(thread) - began;
    if (thread->run->group->connect && is_measured(thread))
        thread->run->connection_ns += now_of(thread) - began;
}

static void finish_client(ClientThread *thread, Client *client)
{
    GroupRun *run = thread->run;
    Stage *stage = run->stage;

    client->state = CLIENT_FINISHED;
    process_order(&thread->task.process);
    if (--run->clients_running == 0) {
        run->ended_at = now_of(thread);
        if (run->group->transactions > 0 && --stage->counted_groups_running == 0)
            stage_alert(stage, &thread->task.process);
    }
    if (!run->group->connect)
        connection_send(&client->connection, MAIL_TERMINATE);
}

static void park_client(ClientThread *thread, Client *client)
{
    Stage *stage = thread->run->stage;

    process_order(&thread->task.process);
    client->state = CLIENT_PARKED;
    if (--stage->clients_to_drain == 0 && stage->phase == PHASE_DRAINING)
        stage_alert(stage, &thread->task.process);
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
    const Stage *stage = run->stage;

    if (stage->phase != PHASE_MEASURING) {
        if (group->transactions > 0 &&
            (stage->phase == PHASE_DRAINING || client->count >= run->settling_quota)) {
            park_client(thread, client);
            return;
        }
    } else if (group->transactions > 0 ? client->count >= group->transactions
                                       : now_of(thread) >= stage->end) {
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
    if (group->latency_limit && client->scheduled < now_of(thread) - group->latency_limit) {
        client->began = now_of(thread);
        count_transaction(thread, client, TRANSACTION_SKIPPED);
        client->state = CLIENT_CHOOSING;
    }
}

static void start_transaction(ClientThread *thread, Client *client)
{
    if (thread->run->group->connect)
        connect_client(thread, client);
    client->began = now_of(thread);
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
    Error *error = &thread->run->stage->server->instance->error;
    ExprContext context = {
        .variables = client->variables, .random = &client->random, .error = error};

    spend(thread, costs_of(thread)->client_meta_command);
    Value value = expr_evaluate(expr, &context);
    if (unlikely(error->kind != ERROR_NONE))
        engine_stop(&thread->task.process);
    return value;
}

static size_t variable_bytes(const ClientThread *thread)
{
    return thread->run->group->program.variables.count * sizeof(Value);
}

/* In a pipeline the script goes on, so each request has the variables as they were. */
static void add_request(ClientThread *thread, Client *client, const Command *command)
{
    Arena *arena = thread->task.machine->arena;
    Request request = {command, client->variables};

    if (client->pipelining)
        request.variables = memcpy(arena_alloc(arena, variable_bytes(thread)), client->variables,
                                   variable_bytes(thread));
    VECTOR_ADD(arena, client->connection.requests) = request;
    spend(thread, costs_of(thread)->client_command);
}

static void clear_requests(ClientThread *thread, Client *client)
{
    Connection *connection = &client->connection;
    for (int i = 0; client->pipelining && i < connection->requests.count; i++)
        arena_release(thread->task.machine->arena, connection->requests.items[i].variables,
                      variable_bytes(thread));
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
    mailbox_add_later(&thread->mailbox, &client->connection, now_of(thread) + length);
}

static void run_command(ClientThread *thread, Client *client, const Command *command)
{
    int next = client->command + 1;

    client->command_began = now_of(thread);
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

    spend(thread, costs_of(thread)->socket_receive);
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

/* Takes up what the client was waiting for, and goes on until it must wait again. */
static void advance(ClientThread *thread, Client *client)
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
        } else if (client->state == CLIENT_STARTING && client->scheduled <= now_of(thread)) {
            start_transaction(thread, client);
        } else {
            if (client->state == CLIENT_STARTING)
                mailbox_add_later(&thread->mailbox, &client->connection, client->scheduled);
            return;
        }
    }
}

/* ---- Threads ---- */

static void await_other_threads(ClientThread *thread)
{
    GroupRun *run = thread->run;

    process_order(&thread->task.process);
    if (--run->threads_connecting > 0) {
        task_wait(&thread->task, &thread->may_begin, TIME_NEVER);
        return;
    }
    run->connected_at = now_of(thread);
    if (!run->group->connect)
        run->connection_ns = run->connected_at - run->started_at;
    run->stage->groups_connecting--;
    for (int i = 0; i < run->group->threads; i++)
        task_signal(&thread->task, &run->threads[i].task, &run->threads[i].may_begin);
}

static void thread_main(void *argument)
{
    ClientThread *thread = argument;
    const Costs *costs = costs_of(thread);

    for (int i = 0; i < thread->client_count && !thread->run->group->connect; i++)
        connect_client(thread, &thread->clients[i]);
    await_other_threads(thread);
    thread->next_slot = now_of(thread);
    for (int i = 0; i < thread->client_count; i++)
        mailbox_add(&thread->mailbox, &thread->clients[i].connection);

    for (;;) {
        Connection *ready = mailbox_wait(&thread->mailbox);
        Time woken = now_of(thread);
        Time blocked = thread->blocked_ns;
        task_spend(&thread->task, costs->system_call + thread->client_count * costs->client_poll);
        while (ready) {
            Client *client = CONTAINER_OF(ready, Client, connection);
            ready = ready->next_ready;
            if (ready)
                host_fetch(CONTAINER_OF(ready, Client, connection),
                           offsetof(Client, connection.session) + sizeof(Task));
            advance(thread, client);
        }
        if (is_measured(thread))
            thread->run->thread_busy_ns += now_of(thread) - woken - (thread->blocked_ns - blocked);
    }
}

static void start_thread(GroupRun *run, int number, int first_client, int clients, Time start)
{
    Stage *stage = run->stage;
    const Group *group = run->group;
    Machine *machine = stage->server->instance->machine;
    ClientThread *thread = &run->threads[number];
    Cpu *shared = group->pin ? machine_spread_cpu(machine, stage->cpus_pinned++) : NULL;

    *thread = (ClientThread){.run = run, .number = number, .client_count = clients};
    task_start(&thread->task, machine,
               group->remote || group->replay ? machine_remote_cpu(machine) : shared, start,
               thread_main, thread);
    thread->task.title = "pgbench";
    mailbox_init(&thread->mailbox, &thread->task);
    thread->clients = ARENA_ARRAY(stage->arena, Client, clients);
    for (int i = 0; i < clients; i++) {
        Client *client = &thread->clients[i];
        client->number = first_client + i;
        client->variables = arena_alloc(stage->arena, variable_bytes(thread));
        for (int slot = 0; slot < group->program.variables.count; slot++)
            client->variables[slot] = group->program.variables.items[slot].initial;
        client->variables[VARIABLE_CLIENT_ID] = value_int(client->number);
        connection_init(&client->connection, stage->server, group, &thread->mailbox, shared, start);
    }
    seed_thread(thread);
}

void group_start(GroupRun *run, Time start)
{
    Stage *stage = run->stage;
    const Group *group = run->group;
    const Program *program = &group->program;

    if (group->idle) {
        transam_add_idle_backends(stage->server->storage->transam, group->clients);
        run->started_at = start;
        return;
    }
    run->scripts = ARENA_ARRAY(stage->arena, ScriptLedger, program->scripts.count);
    for (int i = 0; i < program->scripts.count; i++) {
        run->total_weight += program->scripts.items[i].weight;
        if (group->per_command)
            run->scripts[i].commands =
                ARENA_ARRAY(stage->arena, Ledger, program->scripts.items[i].commands.count);
    }
    run->started_at = start;
    run->threads_connecting = group->threads;
    run->clients_running = group->clients;
    stage->groups_connecting++;
    if (stage->phase != PHASE_MEASURING && group->transactions > 0)
        stage->clients_to_drain += group->clients;

    run->threads = ARENA_ARRAY(stage->arena, ClientThread, group->threads);
    for (int i = 0, first = 0; i < group->threads; i++) {
        int clients = (int)divide_up(group->clients - first, group->threads - i);
        start_thread(run, i, first, clients, start);
        first += clients;
    }
}

void group_begin_measuring(GroupRun *run)
{
    Stage *stage = run->stage;

    for (int i = 0; i < run->group->threads; i++) {
        ClientThread *thread = &run->threads[i];
        seed_thread(thread);
        /* No backlog is carried over, and the slots of clients that stopped are not kept. */
        if (run->group->transactions > 0 || thread->next_slot < stage->zero)
            thread->next_slot = stage->zero;
        for (int k = 0; k < thread->client_count; k++) {
            if (thread->clients[k].state == CLIENT_PARKED) {
                thread->clients[k].state = CLIENT_CHOOSING;
                mailbox_add(&thread->mailbox, &thread->clients[k].connection);
            }
        }
        if (thread->mailbox.first_ready)
            task_interrupt(&stage->director, &thread->task, &thread->mailbox.signal);
    }
}
