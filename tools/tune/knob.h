/* What `--vary` names: one key of a scenario, and the values that it may take. */
#pragma once

#include "models/config/release.h"
#include "results/record/run.h"
#include "tools/input/quantity.h"
#include "tools/input/scenario/override.h"

/* Its values are numbers: in the units of pg_settings, in bytes or nanoseconds, or a position. */
typedef struct Knob {
    const char *key; /* as the user wrote it */
    const char *path;
    Place place;
    Sentences words; /* the choices, or the two ends of the range */
    bool has_choices;

    double low, high;
    bool whole;
    const char *setting_unit; /* NULL unless it is a PostgreSQL setting */
    Dimension dimension;
} Knob;

/* Splits KEY=LO..HI or KEY=A,B,C. */
bool knob_parse(Arena *arena, const char *text, Place place, Knob *knob, Error *error);

/* Reads the ends, which for a setting depends on the release. */
bool knob_read_range(Arena *arena, Knob *knob, const Release *release, Error *error);

/* Whether equal steps are equal ratios, as suits a wide range. */
bool knob_is_logarithmic(const Knob *knob);

/* The value that share of the way from one to another. */
double knob_interpolate(const Knob *knob, double from, double to, double share);

/* The roundest value from `low` to `high`; if there is none, the nearest to them. */
double knob_roundest(const Knob *knob, double low, double high);

/* As a scenario would have it. */
const char *knob_text(Arena *arena, const Knob *knob, double value);

/* For JSON: a setting in the units of pg_settings, any other time in seconds. */
Datum knob_datum(const Knob *knob, double value);
