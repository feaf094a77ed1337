/* What the commands that work on stored results share. */
#pragma once

#include "results/selection.h"
#include "tools/commands/command.h"

#define RUNS_HELP                                                                             \
    "RUNS is a sweep's number or name from pgsim list, \"latest\" or \"previous\". Add :3,\n" \
    ":1-4 or :clients=64 to choose among its points; alone, these choose from the latest.\n"

/* Opens --db and finds the runs that the one operand names, or else the latest sweep. */
Store *stored_open(const Arguments *arguments, Selection *selection, Error *error);

/* Every name given with --metric, once or more and comma-separated. One side must have each. */
bool stored_metrics(const Arguments *arguments, const Digest *one, const Digest *other_or_null,
                    Sentences *names, Error *error);

/* Whether a file's name ends so, in either case. */
bool stored_has_extension(const char *path, const char *extension);

/* Writes the file that --output names, unless that is the database. */
bool stored_write(const Arguments *arguments, const char *path, const void *bytes, size_t size,
                  Error *error);
