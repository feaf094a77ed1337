/* A scenario's `postgres` section: the release, its mechanism switches and its settings. */
#pragma once

#include "models/cluster/scenario.h"
#include "results/record/run.h"
#include "tools/input/conf.h"

/* Each is NULL if it was left out. */
typedef struct PostgresSource {
    const Node *version, *conf, *settings, *mechanisms;
} PostgresSource;

/*
 * Fills in the scenario's release, mechanisms and resolved settings. `given` gets every setting
 * that the user gave, modelled or not: once each, by the server's name, with its last value.
 */
bool postgres_read(Arena *arena, Files *files, const PostgresSource *source, Scenario *scenario,
                   GivenSettings *given, Sentences *notes, Error *error);

/* MODELLED_SETTINGS as a table. */
typedef enum FieldType { FIELD_BOOL, FIELD_INTEGER, FIELD_REAL, FIELD_TEXT } FieldType;

typedef struct ModelledSetting {
    const char *name;
    FieldType type;
    const char *unit, *when_absent;
    size_t offset; /* in Settings */
} ModelledSetting;

/* Ends with a NULL name. */
extern const ModelledSetting modelled_settings[];
const ModelledSetting *modelled_find(const char *name);

/* The setting as the release's pg_settings would show it. False if the release lacks it. */
bool postgres_show_setting(Arena *arena, const Scenario *scenario, const ModelledSetting *which,
                           RunSetting *shown);
