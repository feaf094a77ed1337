#include "tools/input/script/pipelines.h"

#include "models/language/expr_tree.h"

/* How a command can be reached. */
typedef struct Arrival {
    bool outside;         /* of any pipeline */
    const Command *start; /* of a pipeline that may be open, or NULL */
} Arrival;

static void arrive(Arrival *at, Arrival from)
{
    at->outside |= from.outside;
    if (from.start)
        at->start = from.start;
}

/* NULL if nothing is wrong. */
static const char *misuse(const Command *command, Arrival arrival, Protocol protocol, bool captures)
{
    bool ends = command->kind == COMMAND_SYNC_PIPELINE || command->kind == COMMAND_END_PIPELINE;
    if (command->kind == COMMAND_START_PIPELINE && protocol == PROTOCOL_SIMPLE)
        return "a pipeline does not work with the simple protocol; use -M extended or -M prepared";
    if (command->kind == COMMAND_START_PIPELINE && arrival.start)
        return "a pipeline may be open here already; put \\endpipeline before it";
    if (ends && arrival.outside)
        return "there may be no open pipeline here; put \\startpipeline before it, on every path";
    if (captures && arrival.start)
        return "\\gset and \\aset do not work in a pipeline; move the query out of it";
    return NULL;
}

bool script_check_pipelines(const Script *script, Protocol protocol, GHashTable *capturing,
                            Error *error)
{
    int count = script->commands.count;
    g_autofree Arrival *arrivals = g_new0(Arrival, count + 1);
    arrivals[0].outside = true;

    /* Jumps only go forward, so one pass sees every way to a command before the command. */
    for (int i = 0; i < count; i++) {
        const Command *command = &script->commands.items[i];
        Arrival state = arrivals[i];
        if (!state.outside && !state.start)
            continue;
        const char *problem =
            misuse(command, state, protocol, g_hash_table_contains(capturing, GINT_TO_POINTER(i)));
        if (problem)
            return error_input(error, command->place, "%s", problem);

        if (command->kind == COMMAND_START_PIPELINE)
            state = (Arrival){.start = command};
        if (command->kind == COMMAND_END_PIPELINE)
            state = (Arrival){.outside = true};

        bool may_jump = command->kind == COMMAND_JUMP || command->kind == COMMAND_JUMP_UNLESS;
        bool may_go_on = command->kind != COMMAND_JUMP;
        if (command->kind == COMMAND_JUMP_UNLESS && command->expr->op == EXPR_CONSTANT) {
            may_go_on = value_is_true(command->expr->constant);
            may_jump = !may_go_on;
        }
        if (may_jump)
            arrive(&arrivals[command->target], state);
        if (may_go_on)
            arrive(&arrivals[i + 1], state);
    }
    if (arrivals[count].start)
        return error_input(error, arrivals[count].start->place,
                           "the script can end with this pipeline open; add \\endpipeline");
    return true;
}
