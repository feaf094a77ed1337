/* The files that this process has read as input, so that no output replaces one of them. */
#pragma once

#include <stdbool.h>

/* "-" is standard input. */
void opened_note(const char *path);

/* If `output` (which may be NULL) leads to `input`, the command means to update that file. */
void opened_allow_update(const char *input, const char *output);

/* Whether `path` leads to one that must be kept, by whatever name or link. */
bool opened_includes(const char *path);
