/* Changes to a scenario by dotted path, as --set and sweeps make them. */
#pragma once

#include "tools/input/tree.h"

#define SETTINGS_PATH "postgres.settings"
#define STANDBY_SETTINGS_PATH "standby.settings"

typedef struct Override {
    const char *path;  /* from the top of the scenario */
    const Node *value; /* a map is merged into what is there; `null` removes the key */
    Place place;
} Override;

typedef VECTOR(Override) Overrides;

/* `path` is as a user writes it: a bare name that is no scenario key is a PostgreSQL setting. */
Override override_make(Arena *arena, const char *path, const Node *value, Place place);

/* Adds "KEY=VALUE". The value is plain text, unless it starts as a YAML list, map or string. */
bool overrides_add(Arena *arena, Overrides *overrides, const char *assignment, Error *error);

/* Adds a value that is plain text whatever it looks like. */
void overrides_add_text(Arena *arena, Overrides *overrides, const char *path, const char *text,
                        Place place);

/*
 * The tree with the change made; `tree` itself stays as it is. Groups go by name and scripts by
 * their position from 0. Whether the keys are real ones shows when the tree is read.
 */
const Node *override_apply(Arena *arena, const Node *tree, const Override *override, Error *error);
/* Each in turn. A NULL tree stays NULL. */
const Node *overrides_apply(Arena *arena, const Node *tree, const Overrides *overrides,
                            Error *error);

/* Whether `path` is `outer` or leads into it. */
bool path_is_within(const char *path, const char *outer);
