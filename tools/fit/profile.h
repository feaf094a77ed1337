/* A machine profile in the making, which remembers how each of its costs was obtained. */
#pragma once

#include "tools/fit/fit.h"

typedef struct Profile {
    Arena *arena;
    MachineProfile machine;
    const char *description;

    const char *comment;  /* lines for the top of the file, without their #; may be NULL */
    const char **sources; /* for each of cost_definitions; a cost without one is not written */
} Profile;

/* Starts from a machine, with no source for any cost. */
Profile *profile_create(Arena *arena, const MachineProfile *machine);

/* Gives the costs that have no source yet the one that a profile's YAML states, if it does. */
void profile_keep_sources(Profile *profile, const Node *yaml);

/* Rounds the value and keeps it within its range, which the source then says. `name` is a cost. */
void profile_set(Profile *profile, const char *name, double value, const char *source_format, ...)
    PRINTF_LIKE(4, 5);

/* Takes the costs that a finished fit set. `cells` is as in "fitted to 12 runs of pgbench". */
void profile_take_fit(Profile *profile, const Fit *fit, const char *cells);

/* YAML that machine_read reads as this machine. */
const char *profile_text(const Profile *profile);
