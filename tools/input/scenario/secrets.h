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

/* Leaves out private settings, and SQL's comments and credentials. A whole scenario's path is "".
 */
const Node *secrets_hide_in_value(Arena *arena, const char *path, const Node *value);

/* The same for the KEY=VALUE of a --set. */
const char *secrets_hide_in_assignment(Arena *arena, const char *assignment);
