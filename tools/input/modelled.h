/* MODELLED_SETTINGS as a table. */
#pragma once

#include "models/config/settings.h"
#include "tools/input/setting_value.h"

typedef enum FieldType { FIELD_BOOL, FIELD_INTEGER, FIELD_REAL, FIELD_TEXT } FieldType;

typedef struct ModelledSetting {
    const char *name;
    FieldType type;
    const char *unit, *when_absent;
    size_t offset, bytes; /* in Settings */
} ModelledSetting;

/* Ends with a NULL name. */
extern const ModelledSetting modelled_settings[];
const ModelledSetting *modelled_find(const char *name);

/* `unit` is the value's. */
void modelled_store(Settings *settings, const ModelledSetting *which, SettingValue value,
                    const char *unit);

/* For a script's SET of a modelled setting. `text` is NULL for RESET. */
bool modelled_read_change(Arena *arena, const char *name, const char *text, Place place,
                          SettingChange *change, Error *error);
