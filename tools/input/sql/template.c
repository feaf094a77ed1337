/* Literals and names that have variables inside them (see text.h). */
#include "tools/input/sql/routines/routines.h"

#include <string.h>

const char *template_find_hole(const char *template)
{
    /* In UTF-8 only the characters from FIRST_HOLE on start with this byte. */
    const char *hole = strchr(template, 0xf4);
    return hole && strnlen(hole, HOLE_BYTES) == HOLE_BYTES ? hole : NULL;
}

static const char *variable_name(const SqlText *text, guint index)
{
    return index < text->variable_names->len ? text->variable_names->pdata[index] : NULL;
}

const Expr *text_parameter(const SqlText *text, const void *part, int number)
{
    const char *name = variable_name(text, (guint)number - 1);
    if (name) {
        const Expr *value = variables_read(text->command->variables, name, text_place(text, part));
        const char *first = variables_first_text(text->command->variables, name);
        if (!first)
            return value;
        const Expr *spelt = expr_text(text->arena, first, strlen(first));
        if (value->op == EXPR_CONSTANT)
            return spelt;
        /* Until \gset gives it ranked text, it holds the hash of what -D gave. */
        const Expr *arms[] = {expr_binary(text->arena, value->place, SQL_EQUAL, value, spelt),
                              spelt, value};
        return expr_call(text->arena, value->place, EXPR_CASE, LENGTH_OF(arms), arms);
    }
    text_refuse(text, part, "nothing binds this parameter; write its value");
    return expr_constant(text->arena, value_null());
}

const Expr *template_hole(const SqlText *text, const void *part, const char *hole)
{
    int position = (int)(g_utf8_get_char(hole) - FIRST_HOLE);
    return text->routine ? routine_hole(text, position) : text_parameter(text, part, position + 1);
}

const Expr *template_expr(const SqlText *text, const void *part, const char *template)
{
    ExprList pieces = {0};
    const char *hole;
    for (; (hole = template_find_hole(template)); template = hole + HOLE_BYTES) {
        if (hole > template)
            VECTOR_ADD(text->arena, pieces) = expr_text(text->arena, template, hole - template);
        const Expr *value = template_hole(text, part, hole);
        VECTOR_ADD(text->arena, pieces) =
            value->op == EXPR_VARIABLE ? expr_unrank(text->arena, &text->reporter->order, value)
                                       : value;
    }
    const Expr *rest = expr_text(text->arena, template, strlen(template));
    if (pieces.count == 0)
        return rest;
    VECTOR_ADD(text->arena, pieces) = rest;
    return expr_call(text->arena, text_place(text, part), SQL_CONCAT, pieces.count, pieces.items);
}

const char *template_written(const SqlText *text, const char *template)
{
    g_autoptr(GString) written = g_string_new("");
    const char *hole;
    for (; (hole = template_find_hole(template)); template = hole + HOLE_BYTES) {
        const char *name = variable_name(text, g_utf8_get_char(hole) - FIRST_HOLE);
        g_string_append_len(written, template, hole - template);
        g_string_append_printf(written, ":%s", name ? name : "");
    }
    g_string_append(written, template);
    return arena_copy_text(text->arena, written->str);
}

Name template_name(const SqlText *text, const void *part, const char *template)
{
    Name name = {.written = template_written(text, template)};
    if (template_find_hole(template))
        name.expr = template_expr(text, part, template);
    else
        name.hash = value_text(template, strlen(template)).integer;
    return name;
}

/* The holes of `pattern` match digits, and the holes of `instance` count as digits. */
static bool template_covers(const char *pattern, const char *instance)
{
    size_t length = strlen(instance);
    g_autofree bool *reached = g_new0(bool, length + 1); /* by what has been read of the pattern */
    g_autofree bool *digit = g_new0(bool, length + 1);
    for (size_t i = 0; i < length; i++)
        digit[i] = g_ascii_isdigit(instance[i]);
    for (const char *at = instance; (at = template_find_hole(at)); at += HOLE_BYTES)
        memset(digit + (at - instance), true, HOLE_BYTES);

    reached[0] = true;
    while (*pattern) {
        bool hole = pattern == template_find_hole(pattern);
        for (size_t i = length; i > 0; i--)
            reached[i] = reached[i - 1] && (hole ? digit[i - 1] : instance[i - 1] == *pattern);
        reached[0] = false;
        for (size_t i = 1; hole && i < length; i++)
            reached[i + 1] |= reached[i] && digit[i];
        pattern += hole ? HOLE_BYTES : 1;
    }
    return reached[length];
}

bool templates_overlap(const char *one, const char *other)
{
    return template_covers(one, other) || template_covers(other, one);
}
