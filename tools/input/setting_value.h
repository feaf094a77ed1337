/* A setting's value, read from text by the rules of the chosen release. */
#pragma once

#include "sim/arena.h"
#include "sim/error.h"
#include "tools/input/catalog.h"

typedef struct SettingValue {
    double number;    /* in the setting's unit; 0 or 1 for a boolean */
    const char *text; /* an enumeration's canonical name, or a string */
} SettingValue;

bool setting_value_parse(Arena *arena, const SettingDefinition *setting, const Release *release,
                         const char *text, Place place, SettingValue *value, Error *error);

/* A unit of pg_settings, such as "8kB" or "min", in bytes or nanoseconds; 1 for "". */
double setting_unit_size(const char *unit);
