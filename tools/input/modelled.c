#include "tools/input/modelled.h"

#include <math.h>
#include <string.h>

#define FIELD_TYPE(Type)             \
    _Generic((Type)0, bool           \
             : FIELD_BOOL, int64_t   \
             : FIELD_INTEGER, double \
             : FIELD_REAL, default   \
             : FIELD_TEXT)
#define X(Type, name, unit, when_absent) \
    {#name, FIELD_TYPE(Type), unit, when_absent, offsetof(Settings, name), sizeof(Type)},
const ModelledSetting modelled_settings[] = {MODELLED_SETTINGS(X){0}};
#undef X

const ModelledSetting *modelled_find(const char *name)
{
    for (const ModelledSetting *which = modelled_settings; which->name; which++)
        if (strcmp(which->name, name) == 0)
            return which;
    return NULL;
}

void modelled_store(Settings *settings, const ModelledSetting *which, SettingValue value,
                    const char *unit)
{
    void *field = (char *)settings + which->offset;

    if (strcmp(unit, which->unit) != 0)
        value.number *= setting_unit_size(unit) / setting_unit_size(which->unit);
    if (which->type == FIELD_BOOL)
        *(bool *)field = value.number != 0;
    else if (which->type == FIELD_INTEGER)
        *(int64_t *)field = llround(value.number);
    else if (which->type == FIELD_REAL)
        *(double *)field = value.number;
    else
        *(const char **)field = value.text;
}

bool modelled_read_change(Arena *arena, const char *name, const char *text, Place place,
                          SettingChange *change, Error *error)
{
    const ModelledSetting *which = modelled_find(name);
    const SettingDefinition *setting = catalog_newest(name);
    SettingValue value;

    *change = (SettingChange){which->offset, which->bytes, NULL};
    if (!text)
        return true;
    if (!setting_value_parse(arena, setting, setting->last, text, place, &value, error))
        return false;
    Settings *source = ARENA_NEW(arena, Settings);
    modelled_store(source, which, value, setting->unit);
    change->source = source;
    return true;
}
