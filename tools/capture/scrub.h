/* Makes a server's texts safe to put in a draft that may be shared. */
#pragma once

#include "sim/arena.h"

/* Lower-case letters, digits and underscores, and short enough to take a suffix. */
const char *scrub_name(Arena *arena, const char *name);

/*
 * One line with a parameter for each constant, and no comments. pg_stat_statements leaves comments
 * in, and the constants of utility statements, so those are cut down to their first keyword.
 */
const char *scrub_statement(Arena *arena, const char *sql);

enum { MOST_PARAMETERS = 2000 };
