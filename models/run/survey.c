#include "models/run/survey.h"

#include "models/executor/executor.h"
#include "models/language/expr_tree.h"

enum { LEAST_RUNS_IN_A_SAMPLE = 3 };

typedef bool StatementTest(const Statement *statement);

static bool may_write(const Statement *statement)
{
    for (int i = 0; statement->query && i < statement->query->outputs.count; i++)
        if (expr_contains(statement->query->outputs.items[i].expr, EXPR_SERVER))
            return true;
    for (int i = 0; i < statement->inputs.count; i++)
        if (statement->inputs.items[i]->is_result)
            return true;
    if (statement->kind == STATEMENT_DESCRIBED)
        return described_changes_pages(statement);
    return statement->kind != STATEMENT_SELECT && statement->kind != STATEMENT_BEGIN &&
           statement->kind != STATEMENT_COMMIT;
}

static bool updates(const Statement *statement)
{
    for (int i = 0; i < statement->subqueries.count; i++)
        if (statement->subqueries.items[i]->kind == QUERY_UPDATE)
            return true;
    return statement->kind == STATEMENT_UPDATE;
}

static bool has_statement(const Group *group, StatementTest *matches)
{
    for (int s = 0; s < group->program.scripts.count; s++) {
        const Script *script = &group->program.scripts.items[s];
        for (int c = 0; c < script->commands.count; c++)
            for (int i = 0; i < script->commands.items[c].statements.count; i++)
                if (matches(script->commands.items[c].statements.items[i]))
                    return true;
    }
    return false;
}

bool group_may_write(const Group *group)
{
    return has_statement(group, may_write);
}

bool group_updates(const Group *group)
{
    return has_statement(group, updates);
}

/* Whether it calls pg_sleep, or with a `variable` that is not negative, reads that. */
static bool mentions(const Expr *expr, int variable)
{
    bool found = variable < 0 ? expr->op == EXPR_SERVER && expr->server_function == SERVER_SLEEP
                              : expr->op == EXPR_VARIABLE && expr->position == variable;
    for (int i = 0; i < expr->argument_count && !found; i++)
        found = mentions(expr->arguments[i], variable);
    return found;
}

static bool sleeps_in_transaction(const Script *script)
{
    bool open = false;

    for (int c = 0; c < script->commands.count; c++) {
        const Command *command = &script->commands.items[c];
        if (open && command->kind == COMMAND_SLEEP)
            return true;
        for (int i = 0; i < command->statements.count; i++) {
            const Statement *statement = command->statements.items[i];
            open = statement->kind == STATEMENT_BEGIN ||
                   (open && statement->kind != STATEMENT_COMMIT &&
                    statement->kind != STATEMENT_ROLLBACK);
            for (int k = 0; statement->query && k < statement->query->outputs.count; k++)
                if ((open || script->commands.count == 1) &&
                    mentions(statement->query->outputs.items[k].expr, -1))
                    return true;
        }
    }
    return false;
}

bool group_sleeps_in_transaction(const Group *group)
{
    for (int s = 0; s < group->program.scripts.count && group->start_at == 0; s++)
        if (sleeps_in_transaction(&group->program.scripts.items[s]))
            return true;
    return false;
}

/* A client would take up such a count where it left it, and find the stand-in's keys there. */
static bool counts_on(const Program *program, const Script *script, int position)
{
    const Command *command = &script->commands.items[position];
    bool counts = command->kind == COMMAND_SET && mentions(command->expr, command->variable) &&
                  program->variables.items[command->variable].initial.kind != VALUE_UNSET;

    for (int i = 0; i < position && counts; i++)
        counts = script->commands.items[i].kind != COMMAND_SET ||
                 script->commands.items[i].variable != command->variable;
    return counts;
}

Obstacle group_obstacle(const Group *group, int64_t transactions, bool replaced)
{
    static const char OWN_GROUP[] = "give it a group of its own, with a low rate";
    const Program *program = &group->program;
    int64_t total_weight = 0;

    for (int s = 0; s < program->scripts.count; s++)
        total_weight += program->scripts.items[s].weight;
    for (int s = 0; s < program->scripts.count; s++) {
        const Script *script = &program->scripts.items[s];
        bool rare = (double)transactions * (double)script->weight <
                    LEAST_RUNS_IN_A_SAMPLE * (double)total_weight;

        for (int c = 0; c < script->commands.count && script->weight > 0; c++) {
            const Command *command = &script->commands.items[c];
            if (counts_on(program, script, c) && group_may_write(group))
                return (Obstacle){command->place,
                                  "a variable that counts from one transaction to the next",
                                  "use a sequence, or simulate the whole run"};
            for (int i = 0; i < command->statements.count; i++) {
                StatementKind kind = command->statements.items[i]->kind;
                if (kind == STATEMENT_VACUUM || kind == STATEMENT_CHECKPOINT)
                    return (Obstacle){command->place,
                                      "a VACUUM, ANALYZE or CHECKPOINT in a busy group", OWN_GROUP};
                if (((kind == STATEMENT_TRUNCATE || kind == STATEMENT_DROP_TABLE) && !replaced) ||
                    (kind == STATEMENT_DELETE && rare))
                    return (Obstacle){command->place,
                                      "a DELETE, TRUNCATE or DROP that a busy group seldom runs",
                                      OWN_GROUP};
            }
        }
    }
    return (Obstacle){0};
}
