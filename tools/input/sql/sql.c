#include "tools/input/sql/sql.h"

#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/setup.h"
#include "tools/input/sql/statements/statements.h"

/* Each is compared with every other, as their names may hold variables. */
enum { MAX_SCRIPT_TABLES = 2000 };

SqlCatalog *sql_catalog_open(Arena *arena, const DatabaseSource *database, bool inlines_ctes,
                             Sentences *notes, Error *error)
{
    SqlCatalog *catalog = ARENA_NEW(arena, SqlCatalog);
    *catalog = (SqlCatalog){
        .reporter = {arena, notes, .error = error, .parsed = parser_cache_create()},
        .arena = arena,
        .database = database,
        .inlines_ctes = inlines_ctes,
        .setup_tables = g_hash_table_new(g_str_hash, g_str_equal),
        .views = g_hash_table_new(g_str_hash, g_str_equal),
        .unmade = g_hash_table_new(g_str_hash, g_str_equal),
        .sequences_by_hash = g_hash_table_new(g_int64_hash, g_int64_equal),
        .uuid_clock.definition = {"uuidv7", -(INT64_C(1) << 42), .increment = 1},
    };
    catalog->reporter.names.declared = g_hash_table_new(g_str_hash, g_str_equal);
    catalog->reporter.names.types = g_hash_table_new(g_str_hash, g_str_equal);
    setup_run(catalog);
    if (!catalog->reporter.failed)
        return catalog;
    sql_catalog_close(catalog);
    return NULL;
}

void sql_catalog_close(SqlCatalog *catalog)
{
    if (!catalog)
        return;
    for (int i = 0; i < catalog->texts.count; i++)
        text_free(catalog->texts.items[i]);
    g_hash_table_unref(catalog->reporter.names.declared);
    g_hash_table_unref(catalog->reporter.names.types);
    g_hash_table_unref(catalog->views);
    g_hash_table_unref(catalog->unmade);
    parser_cache_destroy(&catalog->reporter.parsed);
    g_hash_table_unref(catalog->setup_tables);
    g_hash_table_unref(catalog->sequences_by_hash);
}

bool sql_declare(SqlCatalog *catalog, const SqlCommand *command)
{
    SqlText text;
    size_t count = text_parse_command(&text, &catalog->reporter, command) ? text.tree->n_stmts : 0;
    for (size_t i = 0; i < count && !catalog->reporter.failed; i++) {
        const Node *node = text_statement(&text, i);
        if (i > 0 && command->protocol != PROTOCOL_SIMPLE)
            text_refuse(&text, NULL,
                        "the extended and prepared protocols take one statement a command; use the "
                        "simple protocol, or \\startpipeline");

        const PgQuery__SelectStmt *select = NODE_IS(node, SELECT_STMT) ? node->select_stmt : NULL;
        while (select && select->larg)
            select = select->larg;
        if (select)
            targets_declare(&text, select->target_list, select->n_target_list);
        else if (NODE_IS(node, INSERT_STMT))
            targets_declare(&text, node->insert_stmt->returning_list,
                            node->insert_stmt->n_returning_list);
        else if (NODE_IS(node, UPDATE_STMT))
            targets_declare(&text, node->update_stmt->returning_list,
                            node->update_stmt->n_returning_list);
        else if (NODE_IS(node, DELETE_STMT))
            targets_declare(&text, node->delete_stmt->returning_list,
                            node->delete_stmt->n_returning_list);

        if (NODE_IS(node, CREATE_STMT)) {
            if (catalog->creators.count == MAX_SCRIPT_TABLES)
                text_refuse(&text, NULL,
                            "the limit is %d CREATE TABLE statements in scripts; put a variable in "
                            "the name, as in t_:n",
                            MAX_SCRIPT_TABLES);
            Creator creator = {*command, i};
            creator.command.text = arena_copy_text(catalog->arena, command->text);
            creator.command.capture = SQL_CAPTURE_NONE;
            VECTOR_ADD(catalog->arena, catalog->creators) = creator;
        }
    }
    text_free(&text);
    return !catalog->reporter.failed;
}

static bool try_create(SqlCatalog *catalog, const Creator *creator)
{
    SqlText text;
    bool created =
        text_parse_command(&text, &catalog->reporter, &creator->command) &&
        create_table(catalog, &text, text_statement(&text, creator->statement)->create_stmt);
    text_free(&text);
    return created;
}

Statement *statement_compile(SqlCatalog *catalog, const SqlText *text, const Node *node,
                             Targets *wanted)
{
    Statement *statement = ARENA_NEW(catalog->arena, Statement);
    Scope scope = {catalog, text, statement, .runs = true};

    statement->place = text_place(text, NULL);
    if (text->command && described_compile(&scope, node))
        return statement;
    if (NODE_IS(node, SELECT_STMT) || NODE_IS(node, INSERT_STMT) || NODE_IS(node, UPDATE_STMT) ||
        NODE_IS(node, DELETE_STMT) || NODE_IS(node, COPY_STMT)) {
        query_compile(&scope, node);
        statement_finish(&scope, wanted);
    } else if (!routine_statement(&scope, node)) {
        utility_compile(&scope, node);
    }
    if (text->command)
        described_paste_plan(&scope);
    if (text_captures(text) && text->command->capture == SQL_CAPTURE_GSET &&
        !statement->needs_one_row)
        text_refuse(text, NULL, "\\gset needs a row, and this returns none; add RETURNING");
    return statement;
}

bool sql_compile(SqlCatalog *catalog, const SqlCommand *command, Command *compiled,
                 int *statement_count)
{
    Reporter *reporter = &catalog->reporter;

    /* One table may be LIKE or refer to a later one, so those that fail are tried again. */
    for (int before = 0; catalog->creators.count != before;) {
        before = catalog->creators.count;
        catalog->creators.count = 0;
        for (int i = 0; i < before; i++) {
            Error ignored = {0}, *error = reporter->error;
            reporter->error = &ignored;
            if (!try_create(catalog, &catalog->creators.items[i]))
                catalog->creators.items[catalog->creators.count++] = catalog->creators.items[i];
            reporter->error = error;
            reporter->failed = false;
        }
    }
    if (catalog->creators.count)
        try_create(catalog, &catalog->creators.items[0]);

    if (reporter->failed)
        return false;

    SqlText text;
    size_t count = text_parse_command(&text, reporter, command) ? text.tree->n_stmts : 0;
    for (size_t i = 0; i < count && !reporter->failed; i++) {
        const Node *parts[2];
        int part_count = statement_expand(catalog, &text, text_statement(&text, i), parts);
        for (int k = 0; k < part_count && !reporter->failed; k++) {
            Statement *statement = statement_compile(catalog, &text, parts[k], NULL);
            statement->number = (*statement_count)++;
            VECTOR_ADD(catalog->arena, compiled->statements) = statement;
        }
    }
    if (!reporter->failed)
        described_check_rest(&text);
    text_free(&text);
    return !reporter->failed;
}
