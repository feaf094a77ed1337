#include "tools/input/script/assemble.h"

#include "results/record/idioms.h"
#include "tools/input/script/expression.h"
#include "tools/input/script/pipelines.h"

#include <glib.h>
#include <string.h>

enum { NO_COMMAND = -1 };

/* An \if whose \endif has not come yet. */
typedef struct OpenIf {
    Place place;
    int test;      /* the jump past the current branch; NO_COMMAND after \else */
    int last_exit; /* the jumps that end its branches are chained through their targets */
} OpenIf;

typedef struct OpenIfs {
    OpenIf items[MAX_IF_DEPTH];
    int count;
} OpenIfs;

bool script_declare_variables(Assembly *assembly)
{
    foreach (const ScriptItem, item, assembly->items)
        if (item->kind == ITEM_SET &&
            variables_assign(assembly->variables, item->words[0], item->place, assembly->error) < 0)
            return false;
    return true;
}

static SqlCommand sql_command_of(const Assembly *assembly, const ScriptItem *item)
{
    return (SqlCommand){.text = item->text,
                        .place = item->place,
                        .protocol = assembly->group->protocol,
                        .variables = assembly->variables,
                        .capture = item->capture,
                        .prefix = item->prefix};
}

bool script_declare_sql(Assembly *assembly)
{
    foreach (const ScriptItem, item, assembly->items) {
        SqlCommand command = sql_command_of(assembly, item);
        if (item->kind == ITEM_SQL && !item->empty && !sql_declare(assembly->catalog, &command))
            return false;
    }
    return true;
}

/* The command is valid until the next is added. */
static Command *add_command(Assembly *assembly, CommandKind kind, const ScriptItem *item)
{
    const char *text =
        arena_printf(assembly->arena, "%.*s", (int)strcspn(item->text, "\r\n"), item->text);
    Command *command = &VECTOR_ADD(assembly->arena, assembly->script->commands);
    *command = (Command){.kind = kind, .place = item->place, .text = text};
    return command;
}

static bool add_sql(Assembly *assembly, const ScriptItem *item)
{
    Command *command = add_command(assembly, COMMAND_SQL, item);
    SqlCommand sql = sql_command_of(assembly, item);
    return item->empty ||
           sql_compile(assembly->catalog, &sql, command, &assembly->group->program.statement_count);
}

static bool add_with_expression(Assembly *assembly, CommandKind kind, const ScriptItem *item)
{
    Command *command = add_command(assembly, kind, item);
    if (kind == COMMAND_SET)
        command->variable =
            variables_assign(assembly->variables, item->words[0], item->place, assembly->error);
    command->expr = script_parse_expression(assembly->arena, item->expression, assembly->variables,
                                            assembly->notes, assembly->error);
    return command->expr != NULL;
}

/* 0 if it is not a unit. */
static Time sleep_unit_named(const char *name)
{
    if (!name || g_ascii_strcasecmp(name, "s") == 0)
        return SECOND;
    if (g_ascii_strcasecmp(name, "ms") == 0)
        return MILLISECOND;
    return g_ascii_strcasecmp(name, "us") == 0 ? MICROSECOND : 0;
}

static bool add_sleep(Assembly *assembly, const ScriptItem *item)
{
    const char *amount = item->words[0], *unit = item->words[1];
    const Expr *count;
    bool valid = true;

    if (*amount == ':') {
        if (!variable_name_check(amount + 1, item->place, assembly->error))
            return false;
        count = variables_read(assembly->variables, amount + 1, item->place);
    } else {
        char *end;
        int64_t number = g_ascii_strtoll(amount, &end, 10);
        valid = end > amount && !(*end && unit) && number <= INT32_MAX;
        unit = *end ? end : unit;
        count = expr_constant(assembly->arena, value_int(number));
    }

    Command *command = add_command(assembly, COMMAND_SLEEP, item);
    command->expr = expr_unary(assembly->arena, item->place, BENCH_SLEEP_COUNT, count);
    command->sleep_unit = sleep_unit_named(unit);
    if (valid && command->sleep_unit)
        return true;
    return error_input(assembly->error, item->place,
                       "\"%.60s\" gives no valid time; write a whole number up to %d or a "
                       ":variable, then us, ms or s",
                       command->text, INT32_MAX);
}

static bool add_if(Assembly *assembly, OpenIfs *open, const ScriptItem *item)
{
    if (open->count == MAX_IF_DEPTH)
        return error_input(assembly->error, item->place,
                           "\\if is nested past the limit of %d levels; use \\elif", MAX_IF_DEPTH);
    open->items[open->count++] =
        (OpenIf){item->place, assembly->script->commands.count, NO_COMMAND};
    return add_with_expression(assembly, COMMAND_JUMP_UNLESS, item);
}

/* \elif, \else and \endif each end a branch with a jump past the \endif. */
static bool end_branch(Assembly *assembly, OpenIfs *open, const ScriptItem *item)
{
    const char *word = item->kind == ITEM_ELIF   ? "elif"
                       : item->kind == ITEM_ELSE ? "else"
                                                 : "endif";
    if (!open->count)
        return error_input(assembly->error, item->place, "\\%s has no \\if; add one or remove it",
                           word);
    OpenIf *block = &open->items[open->count - 1];
    if (block->test == NO_COMMAND && item->kind != ITEM_ENDIF)
        return error_input(assembly->error, item->place,
                           "\\%s comes after \\else; make \\else the last branch", word);

    Command *leave = add_command(assembly, COMMAND_JUMP, item);
    Command *commands = assembly->script->commands.items;
    int next = assembly->script->commands.count;
    leave->target = block->last_exit;
    block->last_exit = next - 1;
    if (block->test != NO_COMMAND)
        commands[block->test].target = next;
    block->test = NO_COMMAND;

    if (item->kind == ITEM_ELIF) {
        leave->text = NULL;
        block->test = next;
        return add_with_expression(assembly, COMMAND_JUMP_UNLESS, item);
    }
    if (item->kind == ITEM_ENDIF) {
        for (int at = block->last_exit; at != NO_COMMAND;) {
            Command *jump = &commands[at];
            at = jump->target;
            jump->target = next;
        }
        open->count--;
    }
    return true;
}

static bool add_item(Assembly *assembly, OpenIfs *open, const ScriptItem *item)
{
    switch (item->kind) {
    case ITEM_SQL:
        return add_sql(assembly, item);
    case ITEM_SET:
        return add_with_expression(assembly, COMMAND_SET, item);
    case ITEM_SLEEP:
        return add_sleep(assembly, item);
    case ITEM_IF:
        return add_if(assembly, open, item);
    case ITEM_ELIF:
    case ITEM_ELSE:
    case ITEM_ENDIF:
        return end_branch(assembly, open, item);
    case ITEM_START_PIPELINE:
        add_command(assembly, COMMAND_START_PIPELINE, item);
        break;
    case ITEM_SYNC_PIPELINE:
        add_command(assembly, COMMAND_SYNC_PIPELINE, item);
        break;
    case ITEM_END_PIPELINE:
        add_command(assembly, COMMAND_END_PIPELINE, item);
        break;
    }
    return true;
}

bool script_assemble(Assembly *assembly)
{
    OpenIfs open = {0};
    g_autoptr(GHashTable) capturing = g_hash_table_new(NULL, NULL);

    foreach (const ScriptItem, item, assembly->items) {
        if (item->capture)
            g_hash_table_add(capturing, GINT_TO_POINTER(assembly->script->commands.count));
        if (!add_item(assembly, &open, item))
            return false;
    }
    if (open.count)
        return error_input(assembly->error, open.items[open.count - 1].place,
                           "\\if is never closed; add \\endif");
    return variables_check(assembly->variables, assembly->error) &&
           script_check_pipelines(assembly->script, assembly->group->protocol, capturing,
                                  assembly->error);
}
