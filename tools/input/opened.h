/* The files that this process has read as input, so that no output replaces one of them. */
#pragma once

#include <stdbool.h>

/* "-" is standard input. */
void opened_note(const char *path);

/* Whether `path` leads to one of them, by whatever name or link. */
bool opened_includes(const char *path);
