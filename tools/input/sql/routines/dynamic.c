/*
 * EXECUTE. No SQL is parsed during a run, so its text must be known beforehand, except for holes: a
 * value, or a number within a name (see text.h).
 */
#include "tools/input/sql/routines/compiler.h"

#include "tools/input/sql/tree.h"

#include <string.h>

enum { MOST_HOLES = 60000, LONGEST_SQL = 1 << 20 };

static bool spell(Compiler *compiler, const SqlText *text, const Node *node, GString *out);

/* As %I and %L do. A literal that is only a hole is that value. */
static bool spell_quoted(Compiler *compiler, const SqlText *text, const Node *node, char quote,
                         GString *out)
{
    g_autoptr(GString) word = g_string_new("");
    const char mark[] = {quote, 0}, doubled[] = {quote, quote, 0};

    if (!spell(compiler, text, node, word))
        return false;
    bool is_value = word->len == HOLE_BYTES && template_find_hole(word->str) && quote == '\'';
    g_string_replace(word, mark, doubled, 0);
    g_string_append_printf(out, "%s%s%s", is_value ? " " : mark, word->str, is_value ? " " : mark);
    return true;
}

static bool spell_format(Compiler *compiler, const SqlText *text, const PgQuery__FuncCall *call,
                         GString *out)
{
    g_autoptr(GString) format = g_string_new("");
    bool spelt = spell(compiler, text, call->args[0], format);

    const char *at = format->str;
    size_t next = 0;
    for (char kind; spelt && (kind = format_next(&at, &next, call->n_args, out));)
        spelt = kind != '?' && (kind == 's' ? spell(compiler, text, call->args[next], out)
                                            : spell_quoted(compiler, text, call->args[next],
                                                           kind == 'I' ? '"' : '\'', out));
    return spelt;
}

static bool spell_value(Compiler *compiler, const SqlText *text, const Node *node, GString *out)
{
    Scope scope = {compiler->catalog, text, .statement = &(Statement){0}, .use = VALUE_DISCARDED,
                   .runs = compiler->routine != NULL};
    int stand_ins = compiler->catalog->stand_ins;
    Typed value = scalar_compile(&scope, node);

    if (compiler->catalog->stand_ins > stand_ins || expr_is_volatile(value.expr) ||
        expr_is_null(value.expr) || compiler->holes.count == MOST_HOLES)
        return false;
    if (value.literal) {
        g_string_append(out, value.literal);
    } else if (value.expr->op == EXPR_CONSTANT) {
        const char *spelling = typed_convert(text, value, TYPE_TEXT).expr->spelling;
        g_string_append(out, spelling ? spelling : "");
        return spelling != NULL;
    } else {
        g_string_append_unichar(out, FIRST_HOLE + compiler->holes.count);
        VECTOR_ADD(compiler->arena, compiler->holes) = (Typed){value.expr, .type = value.type};
    }
    return true;
}

static bool spell(Compiler *compiler, const SqlText *text, const Node *node, GString *out)
{
    const PgQuery__FuncCall *call = NODE_IS(node, FUNC_CALL) ? node->func_call : NULL;
    const PgQuery__AExpr *infix = NODE_IS(node, A_EXPR) ? node->a_expr : NULL;
    const char *name =
        call && call->n_args ? tree_builtin_name(call->funcname, call->n_funcname) : "";

    if (out->len > LONGEST_SQL || compiler->reporter->failed)
        return false;
    if (g_str_equal(name, "format"))
        return spell_format(compiler, text, call, out);
    if (word_in(name, "quote_ident quote_literal quote_nullable"))
        return spell_quoted(compiler, text, call->args[0],
                            g_str_equal(name, "quote_ident") ? '"' : '\'', out);
    if (infix && infix->lexpr && g_str_equal(tree_builtin_name(infix->name, infix->n_name), "||"))
        return spell(compiler, text, infix->lexpr, out) && spell(compiler, text, infix->rexpr, out);

    Binding *binding = NODE_IS(node, COLUMN_REF) && node->column_ref->n_fields == 1
                           ? compiler_find(compiler, tree_last_name(node->column_ref->fields, 1))
                           : NULL;
    if (!binding || !binding->template)
        return spell_value(compiler, text, node, out);
    binding->template_used = true;
    g_string_append(out, binding->template);
    return true;
}

const char *compiler_spell(Compiler *compiler, const SqlText *text, const Node *node)
{
    g_autoptr(GString) out = g_string_new("");
    return spell(compiler, text, node, out) ? arena_copy_text(compiler->arena, out->str) : NULL;
}

const char *compiler_dynamic_sql(Compiler *compiler, const char *sql)
{
    const Node *node;
    const SqlText *text =
        compiler_parse(compiler, arena_printf(compiler->arena, "SELECT %s", sql), &node);
    const Node *item = text ? select_lone_item(node) : NULL;
    const char *template = item ? compiler_spell(compiler, text, item) : NULL;

    if (template && template_find_hole(template) != template)
        return template;
    compiler_refuse(compiler, "the text of this EXECUTE is not known until it runs; build it from "
                              "literals, format() and ||, with variables only for values and for "
                              "numbers in names");
    return NULL;
}

void binding_set_template(Compiler *compiler, Binding *binding, const char *template)
{
    if (compiler->routine && binding->template_used && compiler->loops > binding->template_loops)
        binding->template = NULL;
    else
        binding->template = template;
    binding->template_depth = compiler->depth;
    binding->template_loops = compiler->loops;
    binding->template_used = false;
}

void compiler_end_list(Compiler *compiler)
{
    compiler->depth--;
    for (int i = 0; i < compiler->names.count; i++) {
        Binding *binding = compiler->names.items[i].binding;
        if (binding->template_depth > compiler->depth)
            binding->template = NULL;
    }
}
