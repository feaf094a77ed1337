/* What the commands that work on stored results share. */
#pragma once

#include "results/plot/chart.h"
#include "results/store/selection.h"
#include "tools/cli/output.h"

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

#define PICTURE_OPTION                                                               \
    {                                                                                \
        "output", 'o', "FILE", "also draw it: a .png or .svg, or .gp for the script" \
    }

/* Fails if --output names a file that is no kind of picture, or one that cannot be drawn. */
bool stored_check_picture(const Arguments *arguments, Error *error);

/* In the format that the file's name asks for. */
bool stored_write_chart(const Arguments *arguments, const Chart *chart, const char *path,
                        Error *error);
