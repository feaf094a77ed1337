#include "tools/input/setting_value.h"

#include "tools/input/quantity.h"
#include "tools/input/text.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FRACTIONS_SINCE = 120000, SLRU_STEP = 16, SMALLEST_RING_KB = 128, WAL_SEGMENT_MB = 16 };

typedef struct ServerUnit {
    const char *name;
    Dimension dimension;
    double size;
    int since;
} ServerUnit;

/* Each dimension's go from small to large. */
static const ServerUnit server_units[] = {
    {"B", DIMENSION_BYTES, 1, 110000},  {"kB", DIMENSION_BYTES, 0x1p10, 0},
    {"MB", DIMENSION_BYTES, 0x1p20, 0}, {"GB", DIMENSION_BYTES, 0x1p30, 0},
    {"TB", DIMENSION_BYTES, 0x1p40, 0}, {"us", DIMENSION_TIME, 1e3, 120000},
    {"ms", DIMENSION_TIME, 1e6, 0},     {"s", DIMENSION_TIME, 1e9, 0},
    {"min", DIMENSION_TIME, 60e9, 0},   {"h", DIMENSION_TIME, 3600e9, 0},
    {"d", DIMENSION_TIME, 86400e9, 0},
};

/* Spellings that an enumeration takes without listing them, if it has the choice that they mean. */
static const struct {
    const char *setting; /* NULL for any */
    const char *spellings, *meaning;
    int until; /* the last release that takes them; 0 if all do */
} synonyms[] = {
    {NULL, "true|yes|1", "on", 0},
    {NULL, "false|no|0", "off", 0},
    {NULL, "debug", "debug2", 0},
    {"wal_level", "archive|hot_standby", "replica", 0},
    {"client_min_messages", "info", "notice", 0},
    {"icu_validation_level", "info", "notice", 0},
    {"trace_recovery_messages", "info", "notice", 0},
    {"password_encryption", "on|true|yes|1", "md5", 130000},
};

typedef struct Reading {
    Arena *arena;
    const SettingDefinition *setting;
    const Release *release;
    const char *text;
    Place place;
    Error *error;
} Reading;

static bool refuse(const Reading *reading, const char *remedy)
{
    return error_input(reading->error, reading->place, "%s cannot be \"%.80s\"; %s",
                       reading->setting->name, reading->text, remedy);
}

static Quantity unit_quantity(const char *unit)
{
    Quantity quantity = {1, DIMENSION_NONE};

    if (g_ascii_isdigit(*unit))
        quantity_parse(unit, &quantity);
    for (int i = 0; i < LENGTH_OF(server_units); i++)
        if (strcmp(server_units[i].name, unit) == 0)
            quantity = (Quantity){server_units[i].size, server_units[i].dimension};
    return quantity;
}

double setting_unit_size(const char *unit)
{
    return unit_quantity(unit).value;
}

/* The server takes any start of a word that is not also the start of its opposite. */
static bool parse_boolean(const Reading *reading, double *number)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};
    size_t length = strlen(reading->text);

    for (int i = 0; i < LENGTH_OF(words); i++) {
        if (length >= (words[i][0] == 'o' ? 2 : 1) &&
            g_ascii_strncasecmp(reading->text, words[i], length) == 0) {
            *number = i % 2;
            return true;
        }
    }
    return refuse(reading, "write on or off");
}

static bool parse_choice(const Reading *reading, const char **choice)
{
    const SettingDefinition *setting = reading->setting;
    int position = choices_find(setting->choices, reading->text);

    for (int i = 0; i < LENGTH_OF(synonyms) && position < 0; i++)
        if ((!synonyms[i].setting || strcmp(synonyms[i].setting, setting->name) == 0) &&
            (!synonyms[i].until || reading->release->number <= synonyms[i].until) &&
            choices_find(synonyms[i].spellings, reading->text) >= 0)
            position = choices_find(setting->choices, synonyms[i].meaning);
    if (position < 0)
        return refuse(reading, arena_printf(reading->arena, "write %s",
                                            choices_list(reading->arena, setting->choices)));
    *choice = choices_at(reading->arena, setting->choices, position);
    return true;
}

/* Brings `number`, which is in the unit that was written, into the setting's own. */
static bool convert_unit(const Reading *reading, const char *written, double *number)
{
    Quantity base = unit_quantity(reading->setting->unit);

    for (int i = 0; i < LENGTH_OF(server_units); i++) {
        const ServerUnit *unit = &server_units[i];
        if (unit->dimension != base.dimension || unit->since > reading->release->number ||
            strcmp(unit->name, written) != 0)
            continue;

        *number *= unit->size / base.value;
        if (reading->release->number < FRACTIONS_SINCE) {
            *number = trunc(*number + copysign(1e-9, *number));
        } else if (i > 0 && unit[-1].dimension == unit->dimension) {
            /* The server keeps a fraction only down to the next smaller unit. */
            double step = unit[-1].size / base.value;
            *number = rint(*number / step) * step;
        }
        return true;
    }

    /* The server does not take this unit here, so say which ones it does. */
    const char *names[LENGTH_OF(server_units)];
    int count = 0;

    for (int i = 0; i < LENGTH_OF(server_units); i++) {
        const ServerUnit *unit = &server_units[i];
        if (unit->dimension != base.dimension || unit->since > reading->release->number)
            continue;
        if (g_ascii_strcasecmp(unit->name, written) == 0)
            return refuse(
                reading,
                arena_printf(reading->arena, "units are case-sensitive, so write %s", unit->name));
        names[count++] = unit->name;
    }
    if (count == 0)
        return refuse(reading, "write a plain number, without a unit");
    return refuse(reading, arena_printf(reading->arena, "write a number with the unit %s",
                                        text_list(reading->arena, names, count, "or")));
}

static bool parse_number(const Reading *reading, double *number)
{
    bool whole = reading->setting->type == SETTING_INTEGER;
    char *end;

    /* An integer may be octal or hexadecimal, as in C. */
    errno = 0;
    *number = (double)strtoll(reading->text, &end, 0);
    if (!whole || errno || (*end && strchr(".eE", *end))) {
        if (whole && !errno && reading->release->number < FRACTIONS_SINCE)
            return refuse(reading, "write a whole number, as fractions need PostgreSQL 12");
        *number = g_ascii_strtod(reading->text, &end);
    }
    if (end == reading->text || isnan(*number))
        return refuse(reading, "write a number");

    char *unit = g_strstrip(arena_copy_text(reading->arena, end));
    if (*unit && !convert_unit(reading, unit, number))
        return false;
    if (whole)
        *number = rint(*number);
    return true;
}

/* The setting's range, and then what the server checks beyond it. */
static bool check_number(const Reading *reading, double number)
{
    const SettingDefinition *setting = reading->setting;
    const char *name = setting->name;

    if (number < setting->low || number > setting->high)
        return refuse(reading, arena_printf(reading->arena,
                                            "keep within the server's limits of %.10g to %.10g%s%s",
                                            setting->low, setting->high,
                                            *setting->unit ? ", in units of " : "", setting->unit));

    if (choices_find("commit_timestamp_buffers|multixact_member_buffers|multixact_offset_buffers|"
                     "notify_buffers|serializable_buffers|subtransaction_buffers|"
                     "transaction_buffers",
                     name) >= 0 &&
        fmod(number, SLRU_STEP) != 0)
        return refuse(reading,
                      arena_printf(reading->arena, "make it a multiple of %d blocks, such as %.0f",
                                   SLRU_STEP, ceil(number / SLRU_STEP) * SLRU_STEP));
    if (strcmp(name, "vacuum_buffer_usage_limit") == 0 && number > 0 && number < SMALLEST_RING_KB)
        return refuse(reading, "make it 0, or at least 128kB");
    if (strcmp(name, "io_max_concurrency") == 0 && number == 0)
        return refuse(reading, "make it at least 1, or -1 to let the server choose");
    if (g_str_has_suffix(name, "_wal_size") &&
        number * setting_unit_size(reading->setting->unit) < 2 * WAL_SEGMENT_MB * 0x1p20)
        return refuse(reading, "make it at least 32MB, which is two WAL segments");
    return true;
}

bool setting_value_parse(Arena *arena, const SettingDefinition *setting, const Release *release,
                         const char *text, Place place, SettingValue *value, Error *error)
{
    Reading reading = {arena, setting, release, text, place, error};

    *value = (SettingValue){0, text};
    switch (setting->type) {
    case SETTING_BOOL:
        return parse_boolean(&reading, &value->number);
    case SETTING_ENUM:
        return parse_choice(&reading, &value->text);
    case SETTING_STRING:
        if (strcmp(setting->name, "debug_io_direct") == 0 && *text)
            return refuse(&reading, "remove it, as direct I/O is not modelled");
        return true;
    default:
        return parse_number(&reading, &value->number) && check_number(&reading, value->number);
    }
}
