/* A scenario's `postgres` section: the release, its mechanism switches and its settings. */
#pragma once

#include "models/cluster/scenario.h"
#include "results/record/run.h"
#include "tools/input/conf.h"
#include "tools/input/modelled.h"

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

/* The setting as the release's pg_settings would show it. False if the release lacks it. */
bool postgres_show_setting(Arena *arena, const Scenario *scenario, const ModelledSetting *which,
                           RunSetting *shown);
