#include "tests/support/scripts.h"

#include <glib.h>

const Program *test_script_compile(Arena *arena, const char *text, ScriptOptions options,
                                   Sentences *notes, Error *error)
{
    GroupSource group = {0};
    VECTOR_ADD(arena, group.scripts) =
        (ScriptSource){options.builtin, options.builtin ? text : "s", {text, {"s", 1}}, 1};
    if (options.other_script)
        VECTOR_ADD(arena, group.scripts) =
            (ScriptSource){false, "other", {options.other_script, {"other", 1}}, 1};

    g_auto(GStrv) words = g_strsplit_set(options.defines ? options.defines : "", " =", 0);
    for (char **word = words; *word; word += 2)
        VECTOR_ADD(arena, group.variables) = (VariableSource){word[0], word[1], {"-D", 0}};

    Scenario *scenario = ARENA_NEW(arena, Scenario);
    scenario->scale = 3;
    scenario->run.seed = options.seed;
    VECTOR_ADD(arena, scenario->groups) = (Group){.protocol = options.protocol};
    DatabaseSource database = {
        .scale = 3, .fillfactor = 100, .setup = {options.setup, {"setup", 1}}};
    VECTOR_ADD(arena, database.files) = (DataFile){"rows.csv", .rows = 10, .text_width = 10};
    return compile_workload(arena, scenario, &database, &group, notes, error)
               ? &scenario->groups.items[0].program
               : NULL;
}

ScriptTrace test_script_run(Arena *arena, const Program *program, Error *error)
{
    Value *variables = ARENA_ARRAY(arena, Value, program->variables.count);
    for (int i = 0; i < program->variables.count; i++)
        variables[i] = program->variables.items[i].initial;
    variables[VARIABLE_CLIENT_ID] = value_int(5);

    Random random = random_stream(1, 0, 0);
    ExprContext context = {.variables = variables, .random = &random, .error = error};
    const Script *script = &program->scripts.items[0];
    ScriptTrace trace = {0};
    for (int at = 0; at < script->commands.count && !error->kind;) {
        const Command *command = &script->commands.items[at++];
        Value value = command->expr ? expr_evaluate(command->expr, &context) : value_null();
        if (command->kind == COMMAND_SET)
            trace.last_set = variables[command->variable] = value;
        if (command->kind == COMMAND_JUMP ||
            (command->kind == COMMAND_JUMP_UNLESS && !value_is_true(value)))
            at = command->target;
        trace.slept = smaller(trace.slept + value.integer * command->sleep_unit, TIME_NEVER);
        trace.round_trips += command->kind == COMMAND_SQL;
    }
    return trace;
}
