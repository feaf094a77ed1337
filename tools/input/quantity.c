#include "tools/input/quantity.h"

#include "tools/input/text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

typedef struct Unit {
    Dimension dimension;
    double size;
    const char *names; /* the usual one first */
} Unit;

/* Each dimension's go from small to large. */
static const Unit units[] = {
    {DIMENSION_NONE, 1, ""},
    {DIMENSION_TIME, 1, "ns"},
    {DIMENSION_TIME, 1e3, "us|\u00b5s|\u03bcs|usec"},
    {DIMENSION_TIME, 1e6, "ms|msec"},
    {DIMENSION_TIME, 1e9, "s|sec|secs|second|seconds"},
    {DIMENSION_TIME, 60e9, "min|mins|minute|minutes"},
    {DIMENSION_TIME, 3600e9, "h|hour|hours"},
    {DIMENSION_TIME, 86400e9, "d|day|days"},
    {DIMENSION_BYTES, 1, "B"},
    {DIMENSION_BYTES, 0x1p10, "kB|KiB"},
    {DIMENSION_BYTES, 0x1p20, "MB|MiB"},
    {DIMENSION_BYTES, 0x1p30, "GB|GiB"},
    {DIMENSION_BYTES, 0x1p40, "TB|TiB"},
    {DIMENSION_RATE, 1, "B/s"},
    {DIMENSION_RATE, 0x1p10, "kB/s|KiB/s"},
    {DIMENSION_RATE, 0x1p20, "MB/s|MiB/s"},
    {DIMENSION_RATE, 0x1p30, "GB/s|GiB/s"},
    {DIMENSION_CLOCK, 1e-3, "MHz"},
    {DIMENSION_CLOCK, 1, "GHz"},
    {DIMENSION_SHARE, 0.01, "%"},
};

/* Copies the number that `text` starts with, without underscores. Returns what follows it. */
static const char *take_number(const char *text, char *number, size_t room)
{
    size_t used = 0;

    for (; *text && used + 1 < room && strchr("0123456789+-.eE_", *text); text++)
        if (*text != '_' || used == 0 || !g_ascii_isdigit(text[1]))
            number[used++] = *text;
    number[used] = '\0';
    return text;
}

bool quantity_parse(const char *text, Quantity *quantity)
{
    char number[64], name[16], *end;
    const char *rest = take_number(text + strspn(text, " \t"), number, sizeof number);
    double value = g_ascii_strtod(number, &end);

    while (*rest && g_unichar_isspace(g_utf8_get_char_validated(rest, -1)))
        rest = g_utf8_next_char(rest);
    if (end == number || *end || g_strlcpy(name, rest, sizeof name) >= sizeof name)
        return false;
    g_strchomp(name);
    for (int i = 0; i < LENGTH_OF(units); i++) {
        if (choices_find(units[i].names, name) >= 0) {
            *quantity = (Quantity){value * units[i].size, units[i].dimension};
            return isfinite(quantity->value);
        }
    }
    return false;
}

const char *quantity_text(Arena *arena, double value, Dimension dimension)
{
    const Unit *smallest = units;

    for (const Unit *unit = &units[LENGTH_OF(units) - 1]; unit >= units; unit--) {
        if (unit->dimension != dimension)
            continue;
        smallest = unit;

        double rounded = round(value / unit->size * 100) / 100;
        bool neat = unit->size <= 1e9 || dimension != DIMENSION_TIME || rounded == floor(rounded);
        if (fabs(rounded) >= 1 && rounded * unit->size == value && neat)
            break;
    }
    if (value == 0)
        return "0";

    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, "%.15g", value / smallest->size);
    if (g_ascii_strtod(number, NULL) * smallest->size != value)
        g_ascii_dtostr(number, sizeof number, value / smallest->size);
    return arena_printf(arena, "%s%s", number, choices_at(arena, smallest->names, 0));
}

const char *quantity_units(Arena *arena, Dimension dimension)
{
    const char *names[LENGTH_OF(units)];
    int count = 0;

    for (int i = 0; i < LENGTH_OF(units); i++)
        if (units[i].dimension == dimension)
            names[count++] = choices_at(arena, units[i].names, 0);
    return text_list(arena, names, count, "or");
}

bool boolean_parse(const char *text, bool *truth)
{
    *truth = choices_find("on|true|yes|1", text) >= 0;
    return *truth || choices_find("off|false|no|0", text) >= 0;
}
