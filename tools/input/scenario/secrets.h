/*
 * Keeps passwords and tokens out of what pgsim stores and prints. Nothing tries to recognise one:
 * what is kept is what a run can use, and other free text is left out whatever it holds.
 */
#pragma once

#include "tools/input/scenario/override.h"

/* Stands for a value that was left out. As a setting's value it is accepted, and has no effect. */
#define NOT_STORED "(not stored)"

/* Whether this value of that setting is free text that must be left out. */
bool setting_is_private(const char *name, const char *value);

/* A script or a set-up without its comments and credentials. It runs alike, line for line. */
const char *secrets_hide_in_sql(Arena *arena, const char *sql);

/* The same for all the settings and SQL in a value at that path; "" is a whole scenario's. */
const Node *secrets_hide_in_value(Arena *arena, const char *path, const Node *value);

/* The same for the KEY=VALUE of a --set. */
const char *secrets_hide_in_assignment(Arena *arena, const char *assignment);
