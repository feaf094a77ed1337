/* A statement that a comment describes by its pages: only its syntax and variables are checked. */
#include "results/record/idioms.h"
#include "tools/input/description.h"
#include "tools/input/pasted_plan.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/statements/statements.h"
#include "tools/input/suggest.h"

#include <string.h>

static bool is_description(const SqlText *text, const PgQuery__ScanToken *token)
{
    return token_is_comment(token) && description_body(text->sql->str + token->start);
}

static const PgQuery__ScanToken *find_description(const SqlText *text)
{
    const PgQuery__ScanToken *found = NULL;
    for (size_t i = text->first_token; i < text->end_token; i++) {
        const PgQuery__ScanToken *token = text->tokens->tokens[i];
        if (!is_description(text, token))
            continue;
        if (found)
            reporter_refuse(text->reporter, text_place_at(text, token->start),
                            "the statement has a pgsim comment already; merge the two");
        found = token;
    }
    return found;
}

bool described_check_rest(const SqlText *text)
{
    for (size_t i = text->end_token; i < text->tokens->n_tokens; i++)
        if (is_description(text, text->tokens->tokens[i]))
            return reporter_refuse(text->reporter,
                                   text_place_at(text, text->tokens->tokens[i]->start),
                                   NO_STATEMENT_TO_DESCRIBE);
    return true;
}

static Table *find_index(const SqlCatalog *catalog, const char *name, int *index,
                         Suggestion *suggestion)
{
    foreach_ptr (Table, table, catalog->tables) {
        if (table->dropped || template_find_hole(table->template))
            continue;
        *index = table_find_index(table, name);
        if (*index >= 0)
            return table;
        suggestion_offer(suggestion, table->definition->name);
        for (int k = 0; k < table->definition->indexes.count; k++)
            suggestion_offer(suggestion, table->definition->indexes.items[k].name);
    }
    return NULL;
}

static void add_use(Scope *scope, const DescribedUse *described)
{
    const SqlText *text = scope->text;
    const char *name = described->relation;
    if (g_str_has_prefix(name, "public."))
        name += strlen("public.");
    const char *template = text_template_of(text, name, described->place);

    PageUse use = described->use;
    use.index = -1;
    if (!catalog_match(scope->catalog, text, NULL, template)) {
        Suggestion suggestion = {.word = name};
        const Table *table = find_index(scope->catalog, name, &use.index, &suggestion);
        if (!table) {
            reporter_refuse(text->reporter, described->place,
                            "there is no table or index %.100s; %s", name,
                            suggestion_text(&suggestion, "declare it in database.tables"));
            return;
        }
        template = table->template;
    }
    if (use.leaves && use.index < 0)
        reporter_refuse(text->reporter, described->place,
                        "%.100s is a table, which has no leaves; remove `leaves`", name);
    use.table = template_name(text, NULL, template);
    VECTOR_ADD(text->arena, scope->statement->page_uses) = use;
}

/* The text is NULL after an error. */
static Source comment_body(const SqlText *text, const PgQuery__ScanToken *comment)
{
    const char *sql = text->sql->str, *body = description_body(sql + comment->start);
    Place place = text_place_at(text, (int)(body - sql));
    if (sql[comment->start] == '-')
        reporter_refuse(text->reporter, place, LINE_COMMENT_DESCRIBES);
    if (text->reporter->failed)
        return (Source){0};
    int length = (int)(sql + comment->end - strlen("*/") - body);
    return (Source){arena_printf(text->arena, "%.*s", length, body), place};
}

static bool holds_plan(const SqlText *text, const PgQuery__ScanToken *comment)
{
    const char *body = description_body(text->sql->str + comment->start);
    return body[strspn(body, " \t\r\n")] == '[';
}

void described_paste_plan(const Scope *scope)
{
    const SqlText *text = scope->text;
    const PgQuery__ScanToken *comment = find_description(text);
    Source json = comment ? comment_body(text, comment) : (Source){0};
    if (json.text)
        text->reporter->failed =
            !pasted_plan_read(text->arena, json, scope->statement, text->reporter->error);
}

bool described_compile(Scope *scope, const Node *node)
{
    const SqlText *text = scope->text;
    Statement *statement = scope->statement;
    const PgQuery__ScanToken *comment = find_description(text);
    if (!comment || holds_plan(text, comment))
        return false;
    if (NODE_IS(node, TRANSACTION_STMT) || NODE_IS(node, CREATE_STMT))
        text_refuse(text, NULL,
                    "later statements depend on this one, so it cannot be described by pages; move "
                    "the pgsim comment");
    if (text_captures(text))
        text_refuse(text, NULL,
                    "a statement that is described by pages computes no values to store; draw them "
                    "with \\set instead");

    Description description;
    Source yaml = comment_body(text, comment);
    if (!yaml.text || !description_read(text->arena, yaml, &description, text->reporter->error))
        return text->reporter->failed = true;
    statement->kind = STATEMENT_DESCRIBED;
    statement->cpu_ns = description.cpu_ns;
    for (int i = 0; i < description.uses.count && !text->reporter->failed; i++)
        add_use(scope, &description.uses.items[i]);

    /* pgbench would stop at a variable that nothing sets, wherever it stands. */
    for (size_t i = text->first_token; i < text->end_token; i++) {
        const PgQuery__ScanToken *token = text->tokens->tokens[i];
        if (token->token != PG_QUERY__TOKEN__PARAM)
            continue;
        guint64 number = g_ascii_strtoull(text->sql->str + token->start + 1, NULL, 10);
        if (number >= 1 && number <= text->variable_names->len)
            variables_read(text->command->variables, text->variable_names->pdata[number - 1],
                           text_place_at(text, token->start));
        statement->has_parameters = true;
    }
    return true;
}
