/* Feeds the set-up to the catalogue as psql would feed it to a server, \gexec included. */
#include "tools/input/sql/setup/setup.h"

#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/statements/statements.h"
#include "tools/input/sql/tree.h"

#include <string.h>

enum {
    MAX_GENERATED_ROWS = 100000,
    MAX_GENERATED_PIECES = 1000000,
    MAX_GENERATED_BYTES = 64 << 20,
    BIGINT_ACCOUNTS_FROM_SCALE = 20000,
};

static void run_text(SqlCatalog *catalog, Source source, bool generated, bool ends_in_gexec);

/* What \gexec's query is being evaluated for. */
typedef struct Generator {
    Scope scope;
    int64_t series;
    int pieces; /* of text, over all its rows */
} Generator;

static void append_text(Generator *generator, const Node *node, GString *out);

static void append_quoted(GString *out, const char *word, char quote)
{
    g_string_append_c(out, quote);
    for (; *word; word++) {
        if (*word == quote)
            g_string_append_c(out, quote);
        g_string_append_c(out, *word);
    }
    g_string_append_c(out, quote);
}

static void append_format(Generator *generator, const PgQuery__FuncCall *call, GString *out)
{
    const SqlText *text = generator->scope.text;
    g_autoptr(GString) format = g_string_new("");
    append_text(generator, call->args[0], format);

    size_t next = 1;
    for (char *at = format->str; *at && !text->reporter->failed; at++) {
        if (*at != '%' || *++at == '%') {
            g_string_append_c(out, *at);
            continue;
        }
        size_t digits = strspn(at, "0123456789");
        if (digits && at[digits] == '$') {
            next = g_ascii_strtoull(at, NULL, 10);
            at += digits + 1;
        }
        if (!*at || !strchr("sIL", *at) || next < 1 || next >= call->n_args ||
            out->len > MAX_GENERATED_BYTES) {
            text_refuse(text, call,
                        "this format is not understood; use %%s, %%I, %%L or %%1$s, each with an "
                        "argument, and %%%% for a percent sign");
            return;
        }
        g_autoptr(GString) word = g_string_new("");
        append_text(generator, call->args[next++], word);
        if (*at == 's')
            g_string_append(out, word->str);
        else
            append_quoted(out, word->str, *at == 'I' ? '"' : '\'');
    }
}

/* The text is built here, from literals, integers, || and format(). */
static void append_text(Generator *generator, const Node *node, GString *out)
{
    const SqlText *text = generator->scope.text;
    if (++generator->pieces > MAX_GENERATED_PIECES) {
        text_refuse(text, node, "the limit is %d pieces of text for \\gexec; make fewer",
                    MAX_GENERATED_PIECES);
        return;
    }
    const PgQuery__FuncCall *call = NODE_IS(node, FUNC_CALL) ? node->func_call : NULL;
    const PgQuery__AExpr *infix = NODE_IS(node, A_EXPR) ? node->a_expr : NULL;
    if (call && call->n_args &&
        g_str_equal(tree_builtin_name(call->funcname, call->n_funcname), "format")) {
        if (tree_check(text, call, "funcname args"))
            append_format(generator, call, out);
        return;
    }
    if (infix && infix->lexpr && g_str_equal(tree_builtin_name(infix->name, infix->n_name), "||")) {
        append_text(generator, infix->lexpr, out);
        append_text(generator, infix->rexpr, out);
        return;
    }

    Typed typed = scalar_compile(&generator->scope, node);
    if (typed.literal) {
        g_string_append(out, typed.literal);
        return;
    }
    const Expr *number = typed.expr->op == SQL_TO_TEXT ? typed.expr->arguments[0] : typed.expr;
    Value value = expr_is_volatile(number)
                      ? value_null()
                      : load_evaluate(text->reporter, number, generator->series);
    if (value.kind != VALUE_INT)
        text_refuse(text, node,
                    "\\gexec cannot compute this; use literals, integers, || and format()");
    g_string_append_printf(out, "%" G_GINT64_FORMAT, value.integer);
}

static void run_generated(SqlCatalog *catalog, const SqlText *text, const Node *node)
{
    Statement statement = {0};
    Generator generator = {.scope = {catalog, text, &statement, .use = VALUE_DECIDES}};
    const PgQuery__SelectStmt *select = NODE_IS(node, SELECT_STMT) ? node->select_stmt : NULL;
    scope_begin_query(&generator.scope, QUERY_SELECT);
    if (select && tree_check(text, select, "target_list from_clause"))
        from_compile(&generator.scope, select->from_clause, select->n_from_clause);
    if (!select)
        text_refuse(text, NULL, "\\gexec needs SELECT ... FROM generate_series; write that");
    LoadedRows rows;
    if (text->reporter->failed || !load_read_series(text, &statement, &rows))
        return;
    if (rows.count > MAX_GENERATED_ROWS)
        text_refuse(text, NULL, "the limit is %d rows for \\gexec; make fewer", MAX_GENERATED_ROWS);

    size_t bytes = 0;
    for (int64_t row = 0; row < rows.count && !text->reporter->failed; row++) {
        generator.series = rows.series_first + row * rows.series_step;
        for (size_t i = 0; i < select->n_target_list && !text->reporter->failed; i++) {
            g_autoptr(GString) sql = g_string_new("");
            append_text(&generator, select->target_list[i]->res_target->val, sql);
            bytes += sql->len;
            if (bytes > MAX_GENERATED_BYTES)
                text_refuse(text, NULL, "the limit is %d MB of SQL from \\gexec; make less",
                            MAX_GENERATED_BYTES >> 20);
            run_text(catalog, (Source){sql->str, text_place(text, NULL)}, true, false);
        }
    }
}

static void run_text(SqlCatalog *catalog, Source source, bool generated, bool ends_in_gexec)
{
    if (catalog->reporter.failed)
        return;
    SqlText text;
    size_t count =
        text_parse(&text, &catalog->reporter, source, generated) ? text.tree->n_stmts : 0;
    if (count == 0 && ends_in_gexec)
        reporter_refuse(&catalog->reporter, source.place,
                        "\\gexec has no query; write one before it");
    for (size_t i = 0; i < count && !catalog->reporter.failed; i++) {
        const Node *node = text_statement(&text, i);
        if (ends_in_gexec && text.at_last_statement)
            run_generated(catalog, &text, node);
        else
            setup_statement(catalog, &text, node);
    }
    text_free(&text);
}

static void run_with_meta_commands(SqlCatalog *catalog, Source source)
{
    SqlText whole;
    int done = 0;
    size_t count = text_scan(&whole, &catalog->reporter, source) ? whole.tokens->n_tokens : 0;
    for (size_t i = 0; i < count && !catalog->reporter.failed; i++) {
        int at = whole.tokens->tokens[i]->start;
        if (whole.tokens->tokens[i]->token != '\\')
            continue;
        if (!g_str_has_prefix(source.text + at, "\\gexec"))
            reporter_refuse(&catalog->reporter, text_place_at(&whole, at),
                            "of psql's commands the set-up has only \\gexec; leave this one out");
        g_autofree char *before = g_strndup(source.text + done, at - done);
        run_text(catalog, (Source){before, text_place_at(&whole, done)}, false, true);
        done = at + (int)strlen("\\gexec");
    }
    if (!catalog->reporter.failed)
        run_text(catalog, (Source){source.text + done, text_place_at(&whole, done)}, false, false);
    text_free(&whole);
}

/* The tables as pgbench -i leaves them. */
static void create_pgbench_tables(SqlCatalog *catalog)
{
    static const char foreign_keys[] =
        "ALTER TABLE pgbench_tellers ADD FOREIGN KEY (bid) REFERENCES pgbench_branches;"
        "ALTER TABLE pgbench_accounts ADD FOREIGN KEY (bid) REFERENCES pgbench_branches;"
        "ALTER TABLE pgbench_history ADD FOREIGN KEY (bid) REFERENCES pgbench_branches;"
        "ALTER TABLE pgbench_history ADD FOREIGN KEY (tid) REFERENCES pgbench_tellers;"
        "ALTER TABLE pgbench_history ADD FOREIGN KEY (aid) REFERENCES pgbench_accounts;";
    const DatabaseSource *database = catalog->database;
    const char *aid = database->scale >= BIGINT_ACCOUNTS_FROM_SCALE ? "bigint" : "int";
    g_autofree char *sql = g_strdup_printf(
        "CREATE TABLE pgbench_history"
        "  (tid int, bid int, aid %1$s, delta int, mtime timestamp, filler char(22));"
        "CREATE TABLE pgbench_tellers (tid int PRIMARY KEY, bid int, tbalance int, filler char(84))"
        "  WITH (fillfactor = %2$d);"
        "CREATE TABLE pgbench_accounts"
        "  (aid %1$s PRIMARY KEY, bid int, abalance int, filler char(84)) WITH (fillfactor = %2$d);"
        "CREATE TABLE pgbench_branches (bid int PRIMARY KEY, bbalance int, filler char(88))"
        "  WITH (fillfactor = %2$d);"
        "INSERT INTO pgbench_branches SELECT g, 0 FROM generate_series(1, %3$lld) g;"
        "INSERT INTO pgbench_tellers"
        "  SELECT g, (g - 1) / 10 + 1, 0 FROM generate_series(1, 10 * %3$lld) g;"
        "INSERT INTO pgbench_accounts"
        "  SELECT g, (g - 1) / 100000 + 1, 0, '' FROM generate_series(1, 100000 * %3$lld) g;"
        "%4$s",
        aid, database->fillfactor, (long long)database->scale,
        database->foreign_keys ? foreign_keys : "");
    run_text(catalog, (Source){sql, {"database.scale", 0}}, true, false);

    Table *accounts = g_hash_table_lookup(catalog->setup_tables, "pgbench_accounts");
    if (accounts)
        accounts->definition->loaded_by_pgbench_copy = true;
}

void setup_run(SqlCatalog *catalog)
{
    if (catalog->database->scale > 0)
        create_pgbench_tables(catalog);
    for (int i = 0; i < catalog->database->declared.count; i++)
        run_text(catalog, catalog->database->declared.items[i], true, false);
    if (catalog->database->setup.text && !catalog->reporter.failed)
        run_with_meta_commands(catalog, catalog->database->setup);
}
