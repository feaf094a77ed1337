#include "results/record/remarks.h"

#include <string.h>

#define DIGITS "0123456789"

/* The length of the number that starts at `at`; 0 if none does, or it is part of a name. */
static size_t figure_length(const char *text, const char *at)
{
    size_t length = strspn(at, DIGITS);

    if (!length || (at > text && !strchr(" (", at[-1])))
        return 0;
    if (at[length] == '.' && g_ascii_isdigit(at[length + 1]))
        length += 1 + strspn(at + length + 1, DIGITS);
    return length;
}

static char *without_figures(const char *text)
{
    GString *shape = g_string_new("");

    for (const char *at = text; *at;) {
        size_t length = figure_length(text, at);
        g_string_append_c(shape, length ? '0' : *at);
        at += MAX(length, 1);
    }
    return g_string_free(shape, false);
}

void remarks_add(Arena *arena, Remarks *remarks, const char *text, int position)
{
    g_autofree char *key = remarks->pools_figures ? without_figures(text) : g_strdup(text);

    if (!remarks->by_text)
        remarks->by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Remark *remark = g_hash_table_lookup(remarks->by_text, key);
    if (!remark) {
        remark = VECTOR_ADD(arena, remarks->list) = ARENA_NEW(arena, Remark);
        remark->text = arena_copy_text(arena, text);
        g_hash_table_insert(remarks->by_text, g_steal_pointer(&key), remark);
    }

    /* Widen the range of each number in the sentence. */
    int index = 0;

    for (const char *at = text; *at;) {
        size_t length = figure_length(text, at);
        g_autofree char *digits = length ? g_strndup(at, length) : NULL;
        at += MAX(length, 1);
        if (!digits)
            continue;

        if (index == remark->figures.count)
            VECTOR_ADD(arena, remark->figures) = (Figure){0};
        Figure *figure = &remark->figures.items[index++];
        double value = g_ascii_strtod(digits, NULL);
        if (!figure->low_text || value < figure->low) {
            figure->low = value;
            figure->low_text = arena_copy_text(arena, digits);
        }
        if (!figure->high_text || value > figure->high) {
            figure->high = value;
            figure->high_text = arena_copy_text(arena, digits);
        }
    }

    Positions *positions = &remark->positions;
    if (!positions->count || positions->items[positions->count - 1] != position)
        VECTOR_ADD(arena, *positions) = position;
}

void remarks_free(Remarks *remarks)
{
    if (remarks->by_text)
        g_hash_table_destroy(remarks->by_text);
}

const char *remark_sentence(Arena *arena, const Remark *remark)
{
    g_autoptr(GString) sentence = g_string_new("");
    const Figure *figure = remark->figures.items;

    for (const char *at = remark->text; *at;) {
        size_t length = figure_length(remark->text, at);
        if (!length) {
            g_string_append_c(sentence, *at++);
            continue;
        }
        g_string_append(sentence, figure->low_text);
        if (figure->high > figure->low)
            g_string_append_printf(sentence, "-%s", figure->high_text);
        figure++;
        at += length;
    }
    return arena_copy_text(arena, sentence->str);
}
