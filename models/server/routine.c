/* Runs functions, procedures, DO blocks and triggers (pl_exec.c, functions.c). */
#include "models/server/session.h"

#include <string.h>

enum {
    MAX_ARGUMENTS_OF_A_BUILTIN = 2,
    FIRST_FETCH_ROWS = 10,
    LATER_FETCH_ROWS = 50,
    MOST_STORED_VALUES = 1 << 24,
    /* Of the coroutine's stack, for one more statement and all that is below it. */
    STACK_RESERVE_BYTES = 28 * 1024,
};

/* A tuplestore, which is read once from its start. */
typedef struct RowStore {
    VECTOR(Value) values;
    int taken;
    bool drained; /* its reader has asked for more than it has */
} RowStore;

/* One call. The session keeps the frames, with their memory, for later calls. */
struct Frame {
    Session *session;
    const Routine *routine;
    VECTOR(Value) variables;
    VECTOR(RowStore) stores;
    RowStore *result;     /* NULL if nobody wants its rows */
    const char *handling; /* the SQLSTATE that its latest handler caught */
};

static int run_steps(Frame *frame, int first, int end);

static void store_row(Frame *frame, RowStore *store, const SlotList *slots)
{
    if (!store)
        return;
    if (store->values.count > MOST_STORED_VALUES)
        session_fail(frame->session,
                     "a loop or a function has more rows than the limit of %d "
                     "values; take fewer at a time",
                     MOST_STORED_VALUES);
    for (int i = 0; i < slots->count; i++)
        VECTOR_ADD(frame->session->accessor.arena, store->values) =
            frame->variables.items[slots->items[i]];
}

/* ---- Statements ---- */

/* A statement that a step is running. */
typedef struct StepRun {
    Receiver receiver;
    Frame *frame;
    int at;
    int64_t rows;
    int left_for; /* the step for which a loop's body has left the loop, or 0 */
} StepRun;

static bool stack_has_room(const Session *session)
{
    return (char *)__builtin_frame_address(0) - (char *)session->accessor.proc.task.process.stack >=
           STACK_RESERVE_BYTES;
}

/*
 * exec_for_query: the loop's body runs on the rows so far, while their query waits. A commit would
 * end the query, so a loop that may commit gets all its rows first. Returns whether it wants more.
 */
static bool run_passes(StepRun *run)
{
    Frame *frame = run->frame;
    ExecState *exec = &frame->session->exec;
    const Step *steps = frame->routine->steps.items, *fetch = &steps[run->at];
    RowStore *store = &frame->stores.items[fetch->store];

    while (fetch->kind != STEP_FETCH)
        fetch++;
    for (const Step *step = fetch; step < steps + fetch->target; step++)
        if (step->statement && step->statement->kind > STATEMENT_DELETE)
            return true;

    const ExecMark query = exec_mark(exec);
    frame->variables.items[SLOT_FOUND] = value_bool(true);
    int next = run_steps(frame, run->at + 1, fetch->target);
    exec_resume(exec, &query, true);
    bool wants_more = store->drained;
    run->left_for = wants_more ? 0 : next;
    store->values.count = store->taken = store->drained = 0;
    return wants_more;
}

/* INTO reads one row, or two to see that there is only one. A statement that writes runs on. */
static bool receive_row(Receiver *receiver)
{
    StepRun *run = (StepRun *)receiver;
    Frame *frame = run->frame;
    const Step *step = &frame->routine->steps.items[run->at];
    bool writes = step->statement->query->kind != QUERY_SELECT;

    run->rows++;
    for (int i = 0; i < step->values.count; i++)
        frame->variables.items[step->slots.items[i]] =
            exec_evaluate(&frame->session->exec, step->values.items[i]);
    switch (step->rows) {
    case ROWS_FIRST:
    case ROWS_STRICT:
        return writes || (step->rows == ROWS_STRICT && run->rows == 1);
    case ROWS_STORED:
        store_row(frame, &frame->stores.items[step->store], &step->slots);
        return writes || run->rows % LATER_FETCH_ROWS != FIRST_FETCH_ROWS ||
               !stack_has_room(frame->session) || run_passes(run);
    case ROWS_RETURNED:
        store_row(frame, frame->result, &step->slots);
        return true;
    default:
        return true;
    }
}

/* exec_stmt_execsql. Returns the step to go on with. */
static int run_sql(Frame *frame, int at)
{
    Session *session = frame->session;
    const Step *step = &frame->routine->steps.items[at];
    Value *variables = frame->variables.items;
    StepRun run = {{receive_row}, frame, .at = at};

    if (step->rows == ROWS_STORED) {
        RowStore *store = &frame->stores.items[step->store];
        store->values.count = store->taken = store->drained = 0;
    }
    session_run_inner(session, step->statement,
                      (InnerRun){&run.receiver, step->is_dynamic, frame->routine->is_read_only});
    if (run.left_for)
        return run.left_for;

    if (!step->is_expression)
        variables[SLOT_ROW_COUNT] = value_int(run.rows);
    if (step->sets_found)
        variables[SLOT_FOUND] = value_bool(run.rows > 0);
    if (step->rows != ROWS_FIRST && step->rows != ROWS_STRICT)
        return at + 1;
    for (int i = 0; run.rows == 0 && i < step->slots.count; i++)
        variables[step->slots.items[i]] = value_null();
    if (run.rows == 0 && step->rows == ROWS_STRICT)
        exec_raise(&session->exec, SQLSTATE_NO_DATA_FOUND,
                   "query returned no rows; catch no_data_found, or leave out STRICT");
    if (run.rows > 1)
        exec_raise(&session->exec, SQLSTATE_TOO_MANY_ROWS,
                   "query returned more than one row; narrow it");
    return at + 1;
}

static bool fetch_row(Frame *frame, const Step *step)
{
    RowStore *store = &frame->stores.items[step->store];

    store->drained = store->taken == store->values.count;
    if (store->drained)
        return false;
    for (int i = 0; i < step->slots.count; i++)
        frame->variables.items[step->slots.items[i]] = store->values.items[store->taken++];
    return true;
}

/* ---- Errors ---- */

/* exception_matches_conditions. A code that ends in three zeros stands for its class. */
static const Handler *find_handler(const Step *step, const char *sqlstate)
{
    for (int i = 0; i < step->handlers.count; i++) {
        const char *wanted = step->handlers.items[i].sqlstate;
        bool is_class = strlen(wanted) == strlen("00000") && strcmp(wanted + 2, "000") == 0;
        if (*wanted ? strncmp(wanted, sqlstate, is_class ? 2 : SIZE_MAX) == 0
                    : strcmp(sqlstate, SQLSTATE_ASSERT_FAILURE) != 0)
            return &step->handlers.items[i];
    }
    return NULL;
}

/* ResourceOwnerRelease: gives up every pin beyond those noted from `first` on. */
static void release_newer_pins(Session *session, int first, int end)
{
    BufferUser *buffers = &session->accessor.buffers;

    for (int at = buffers->pins.count - 1; at >= 0; at--) {
        PrivatePin pin = buffers->pins.items[at];
        for (int i = first; i < end; i++)
            if (session->noted_pins.items[i].buffer == pin.buffer)
                pin.count -= session->noted_pins.items[i].count;
        for (; pin.count > 0; pin.count--)
            buffer_release(buffers, pin.buffer);
    }
}

/*
 * exec_stmt_block, for one with an EXCEPTION clause. Each entry starts a subtransaction, which gets
 * an XID if it writes. Returns the step to go on with.
 */
static __attribute__((noinline)) int run_guarded(Frame *frame, int at)
{
    Session *session = frame->session;
    Accessor *self = &session->accessor;
    ExecState *exec = &session->exec;
    const Step *step = &frame->routine->steps.items[at];
    const ExecMark mark = exec_mark(exec);
    const int depth = session->depth, savepoints = session->savepoints.count;
    const int first_pin = session->noted_pins.count, pins = self->buffers.pins.count;
    jmp_buf outer;

    for (int i = 0; i < pins; i++)
        VECTOR_ADD(self->arena, session->noted_pins) = self->buffers.pins.items[i];
    session_begin_subtransaction(session, 0);
    memcpy(outer, self->on_failure, sizeof outer);
    exec->handlers = mark.handlers + 1;

    if (!_setjmp(self->on_failure)) {
        int next = run_steps(frame, at + 1, step->target);
        memcpy(self->on_failure, outer, sizeof outer);
        exec->handlers = mark.handlers;
        session->noted_pins.count = first_pin;
        session_end_subtransactions(session, savepoints, true);
        return next;
    }

    /* No time may pass until the error is cleared, or other processes would see it. */
    memcpy(self->on_failure, outer, sizeof outer);
    exec->handlers = mark.handlers;
    const Handler *handler = find_handler(step, self->sqlstate);
    if (!handler)
        exec_throw(exec, self->sqlstate);
    exec->context.error->kind = ERROR_NONE;
    /* A recovery conflict within a subtransaction is fatal, and so is never caught. */
    accessor_check_for_interrupts(self);
    frame->handling = self->sqlstate;
    session->depth = depth;
    exec->queued.count = mark.queued;
    exec_resume(exec, &mark, true);
    release_newer_pins(session, first_pin, first_pin + pins);
    session->noted_pins.count = first_pin;
    session_end_subtransactions(session, savepoints, false);
    return handler->target;
}

/* pgbench counts a transaction that cannot be serialized as failed. Any other error aborts it. */
static _Noreturn void raise_error(Frame *frame, const Step *step)
{
    ExecState *exec = &frame->session->exec;
    const char *sqlstate = step->sqlstate ? step->sqlstate : frame->handling;

    if (sqlstate && (strcmp(sqlstate, SQLSTATE_SERIALIZATION_FAILURE) == 0 ||
                     strcmp(sqlstate, SQLSTATE_DEADLOCK_DETECTED) == 0))
        exec_throw(exec, sqlstate);
    exec_raise(exec, sqlstate ? sqlstate : SQLSTATE_RAISE_EXCEPTION,
               "%s raises \"%s\", which aborts a pgbench client; catch it, or draw other values",
               frame->routine->name, step->message);
}

/* ---- Steps ---- */

/* exec_stmts. Runs from `first` until it gets outside the range, and returns where. */
static int run_steps(Frame *frame, int first, int end)
{
    ExecState *exec = &frame->session->exec;
    int at = first;

    while (at >= first && at < end) {
        const Step *step = &frame->routine->steps.items[at++];

        exec->self->proc.place = step->place;
        if (step->expr)
            accessor_spend(exec->self, exec_costs(exec)->row_form);
        switch (step->kind) {
        case STEP_SET:
            frame->variables.items[step->slot] = exec_evaluate(exec, step->expr);
            break;
        case STEP_JUMP:
            if (step->target < at)
                accessor_spend(exec->self, exec_costs(exec)->row_scan);
            if (!step->expr || !value_is_true(exec_evaluate(exec, step->expr)))
                at = step->target;
            break;
        case STEP_SQL:
            at = run_sql(frame, at - 1);
            break;
        case STEP_FETCH:
            at = fetch_row(frame, step) ? at : step->target;
            break;
        case STEP_RETURN_NEXT:
            store_row(frame, frame->result, &step->slots);
            break;
        case STEP_TRY:
            at = run_guarded(frame, at - 1);
            break;
        case STEP_RAISE:
            raise_error(frame, step);
        }
    }
    return at;
}

/* ---- Calls ---- */

static Frame *push_frame(Session *session, const Routine *routine)
{
    Accessor *self = &session->accessor;

    if (!stack_has_room(session))
        session_fail(session, "calls and triggers nest too deeply in %s; write a loop",
                     routine->name);
    if (session->depth == session->frames.count)
        VECTOR_ADD(self->arena, session->frames) = ARENA_NEW(self->arena, Frame);
    Frame *frame = session->frames.items[session->depth++];

    frame->session = session;
    frame->routine = routine;
    frame->result = NULL;
    frame->handling = NULL;
    VECTOR_RESERVE(self->arena, frame->variables, routine->slot_count);
    for (int i = 0; i < routine->slot_count; i++)
        frame->variables.items[i] = value_null();
    frame->variables.items[SLOT_FOUND] = value_bool(false);
    while (frame->stores.count < routine->store_count)
        VECTOR_ADD(self->arena, frame->stores) = (RowStore){0};
    return frame;
}

/*
 * plpgsql_exec_function. The statements inside take snapshots and command IDs of their own, and the
 * caller then goes on with those that it had. The frame can be read until the next call.
 */
static void run_frame(Frame *frame)
{
    Session *session = frame->session;
    ExecState *exec = &session->exec;
    const Routine *routine = frame->routine;
    const ExecMark caller = exec_mark(exec);
    Place place = exec->self->proc.place;

    exec->context.variables = exec->variables = frame->variables.items;
    exec->atomic_calls += !routine->may_commit;
    accessor_spend(exec->self, exec_costs(exec)->row_form);
    run_steps(frame, 0, routine->steps.count);
    if (!routine->returns_set)
        store_row(frame, frame->result, &routine->results);
    exec_resume(exec, &caller, !routine->may_commit);
    exec->self->proc.place = place;
    session->depth--;
}

static Value call_steps(Session *session, const Routine *routine, const Expr *call, RowStore *rows)
{
    Frame *frame = push_frame(session, routine);
    bool any_null = false;

    for (int i = 0; i < call->argument_count; i++) {
        Value value = exec_evaluate(&session->exec, call->arguments[i]);
        frame->variables.items[FIRST_ARGUMENT_SLOT + i] = value;
        any_null |= value.kind == VALUE_NULL;
    }
    if (any_null && routine->is_strict) {
        session->depth--;
        return value_null();
    }
    for (int i = 0; routine->is_inline && i < routine->steps.count; i++)
        if (routine->steps.items[i].statement)
            *session_inner_plan(session, routine->steps.items[i].statement) = (CachedPlan){0};
    frame->result = rows;
    run_frame(frame);
    return frame->variables.items[routine->results.items[0]];
}

static RowStore *rows_of(Session *session, const Routine *call_site)
{
    Arena *arena = session->accessor.arena;
    MapValue *place = map_place(&session->function_rows, arena, (uintptr_t)call_site);

    if (!place->pointer)
        place->pointer = ARENA_NEW(arena, RowStore);
    return place->pointer;
}

Value session_call(ExecState *exec, const Expr *call)
{
    Session *session = CONTAINER_OF(exec, Session, exec);
    const Routine *routine = call->prepared;
    Value arguments[MAX_ARGUMENTS_OF_A_BUILTIN] = {0};

    if (routine->kind == ROUTINE_STEPS)
        return call_steps(session, routine, call, NULL);
    if (routine->kind == ROUTINE_ROWS) {
        RowStore *rows = rows_of(session, routine);
        rows->values.count = 0;
        call_steps(session, routine->source, call, rows);
        return value_int(rows->values.count / routine->source->results.count);
    }

    for (int i = 0; i < call->argument_count; i++)
        if ((arguments[i] = exec_evaluate(exec, call->arguments[i])).kind == VALUE_NULL &&
            routine->is_strict)
            return value_null();
    switch (routine->kind) {
    case ROUTINE_FIELD: {
        const RowStore *rows = rows_of(session, routine->source);
        int64_t at =
            (arguments[0].integer - 1) * routine->source->source->results.count + routine->position;
        return at >= 0 && at < rows->values.count ? rows->values.items[at] : value_null();
    }
    case ROUTINE_NOTIFY:
        session_refuse_on_standby(session);
        notify_add(&session->notifier, arguments[0], arguments[1]);
        return value_null();
    case ROUTINE_LISTEN:
    case ROUTINE_UNLISTEN:
        notify_listen(&session->server->notify, &session->notifier, arguments[0],
                      routine->kind == ROUTINE_LISTEN);
        return value_null();
    default:
        return advisory_call(session, routine, arguments, call->argument_count);
    }
}

const Value *session_call_trigger(ExecState *exec, const Routine *routine, const int64_t *old_row,
                                  const int64_t *new_row)
{
    Frame *frame = push_frame(CONTAINER_OF(exec, Session, exec), routine);
    const int64_t *const *rows = exec->context.rows;

    for (int i = 0; i < routine->fields.count; i++) {
        const TriggerField *field = &routine->fields.items[i];
        exec->context.rows = field->is_old ? &old_row : &new_row;
        frame->variables.items[field->slot] = exec_evaluate(exec, field->column);
    }
    exec->context.rows = rows;
    run_frame(frame);
    return frame->variables.items;
}
