#include "results/record/text.h"

#include <math.h>
#include <string.h>

/* Below this, a double holds every whole number. */
static const double EXACT_INTEGERS = 9007199254740992.0;

static NumberText formatted(const char *format, double number)
{
    NumberText result;
    g_ascii_formatd(result.text, sizeof result.text, format, number == 0 ? 0 : number);
    return result;
}

static bool is_whole(double number)
{
    return number == trunc(number) && fabs(number) < EXACT_INTEGERS;
}

NumberText number_exact(double number)
{
    if (is_whole(number))
        return formatted("%.0f", number);
    const char *shorter[] = {"%.15g", "%.16g"};
    for (int i = 0; i < LENGTH_OF(shorter); i++) {
        NumberText result = formatted(shorter[i], number);
        if (g_ascii_strtod(result.text, NULL) == number)
            return result;
    }
    return formatted("%.17g", number);
}

NumberText number_rounded(double number)
{
    double size = fabs(number);
    if (!isfinite(number))
        return (NumberText){"-"};
    if (size >= EXACT_INTEGERS || (size > 0 && size < 0.01))
        return formatted("%.3g", number);
    if (size >= 1000 || is_whole(number))
        return formatted("%.0f", number);
    return formatted(size >= 100 ? "%.1f" : size >= 10 ? "%.2f" : "%.3f", number);
}

NumberText number_rough(double number)
{
    return number_rounded(g_ascii_strtod(formatted("%.2g", number).text, NULL));
}

NumberText number_percent(double share)
{
    if (!isfinite(share))
        return (NumberText){"-"};
    bool nearly_all = share > 0.999 && share < 1;
    NumberText result = formatted(nearly_all ? "%.3f" : "%.1f", 100 * share);
    g_strlcat(result.text, "%", sizeof result.text);
    return result;
}

const char *datum_label(Arena *arena, Datum datum)
{
    if (datum.kind == DATUM_NUMBER)
        return arena_copy_text(arena, number_exact(datum.number).text);
    if (datum.kind == DATUM_BOOLEAN)
        return datum.number != 0 ? "on" : "off";
    return datum.text;
}

char *text_printable(Arena *arena, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *result = arena_alloc(arena, strlen(valid) + 1);
    char *end = result;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        end += g_unichar_to_utf8(g_unichar_iscntrl(character) ? ' ' : character, end);
    }
    return result;
}

static int character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

int text_width(const char *text)
{
    int width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

size_t text_fitting_bytes(const char *text, int columns)
{
    const char *at = text;
    for (; *at && character_width(at) <= columns; at = g_utf8_next_char(at))
        columns -= character_width(at);
    return at - text;
}

const char *text_shortened(Arena *arena, const char *text, int columns)
{
    const char *printable = text_printable(arena, text);
    if (text_width(printable) <= columns)
        return printable;
    return arena_printf(arena, "%.*s...", (int)text_fitting_bytes(printable, columns - 3),
                        printable);
}

const char *positions_label(Arena *arena, const Positions *positions)
{
    g_autoptr(GString) label = g_string_new("");
    const int *items = positions->items;
    for (int first = 0, last = 0; first < positions->count; first = ++last) {
        while (last + 1 < positions->count && items[last + 1] == items[last] + 1)
            last++;
        g_string_append_printf(label, "%s%d", first ? ", " : "", items[first] + 1);
        if (last > first)
            g_string_append_printf(label, "-%d", items[last] + 1);
    }
    return arena_copy_text(arena, label->str);
}

void csv_append_text(GString *out, const char *text)
{
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@\t\r\n", first);
    /* Spreadsheets in some locales split at semicolons and tabs too. */
    bool quoted = formula || strpbrk(text, "\",;\t\r\n");
    g_string_append(out, formula ? "\"'" : quoted ? "\"" : "");
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *at);
    }
    g_string_append(out, quoted ? "\"" : "");
}

void csv_append_datum(GString *out, Datum datum)
{
    if (datum.kind == DATUM_TEXT)
        csv_append_text(out, datum.text);
    else if (datum.kind == DATUM_BOOLEAN)
        g_string_append(out, datum.number != 0 ? "true" : "false");
    else if (isfinite(datum.number))
        g_string_append(out, number_exact(datum.number).text);
}

const char *point_values(Arena *arena, const Sweep *sweep, int position, const char *separator)
{
    const char *values = "";

    for (int axis = 0; axis < sweep->axes.count; axis++)
        values = arena_printf(arena, "%s%s%s", values, axis ? separator : "",
                              datum_label(arena, sweep_value(sweep, position, axis)->datum));
    return values;
}

bool matches_any(const char *patterns, const char *name)
{
    g_auto(GStrv) list = g_strsplit(patterns, " ", -1);

    for (char **pattern = list; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, name))
            return true;
    return false;
}
