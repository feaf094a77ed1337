/* psql's \gexec. */
#include "tools/input/sql/setup/setup.h"

#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/setup/source.h"
#include "tools/input/sql/tree.h"

#include <string.h>

enum {
    MAX_GENERATED_ROWS = 100000,
    MAX_GENERATED_PIECES = 1000000,
    MAX_GENERATED_BYTES = 64 << 20,
};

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

    const char *at = format->str;
    size_t next = 0;
    for (char kind;
         !text->reporter->failed && (kind = format_next(&at, &next, call->n_args, out));) {
        if (kind == '?' || out->len > MAX_GENERATED_BYTES) {
            text_refuse(text, call,
                        "this format is not understood; use %%s, %%I, %%L or %%1$s, each with an "
                        "argument, and %%%% for a percent sign");
            return;
        }
        g_autoptr(GString) word = g_string_new("");
        append_text(generator, call->args[next], word);
        if (kind == 's')
            g_string_append(out, word->str);
        else
            append_quoted(out, word->str, kind == 'I' ? '"' : '\'');
    }
}

/* The text is built here, by || and format(), so that it may be long. */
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

    Typed typed = typed_convert(text, scalar_compile(&generator->scope, node), TYPE_TEXT);
    const Expr *value = load_settle(text, typed.expr);
    Random random = random_stream(0, 0, (uint64_t)generator->series);
    Error fault = {0};
    Spelling spelt;
    if (value->spelling)
        g_string_append(out, value->spelling);
    else if (expr_spell(
                 value,
                 &(ExprContext){.random = &random, .series = generator->series, .error = &fault},
                 &spelt) &&
             !fault.kind && spelt.length <= MAX_SPELT_BYTES)
        g_string_append_len(out, spelt.chars, spelt.length);
    else
        text_refuse(text, node,
                    "\\gexec cannot compute this; use literals, numbers, times, || and format()");
}

void setup_gexec(SqlCatalog *catalog, const SqlText *text, const Node *query)
{
    Generator generator = {.scope = {catalog, text, &(Statement){0}, .use = VALUE_DECIDES}};
    if (!NODE_IS(query, SELECT_STMT)) {
        text_refuse(text, NULL, "\\gexec needs a SELECT; write one");
        return;
    }
    const PgQuery__SelectStmt *select = query->select_stmt;
    LoadedRows rows = source_open(&generator.scope, select);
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
            setup_run_text(catalog, (Source){sql->str, text_place(text, NULL)});
        }
    }
}
