/* Measures this host's costs: microbenchmarks, and then a fit to short runs of a real server. */
#pragma once

#include "tools/fit/profile.h"
#include "tools/server/installation.h"

typedef struct Calibration {
    const Installations *installations; /* the first is used */
    Time run_length;                    /* of each real run */
    int repeats;
    Time time_limit; /* 0 for none; a slow host gets fewer repeats and a rougher fit */
    int workers;
    FILE *progress;
    /* Optional: called after each real run, with the share of them that is done. */
    bool (*between_runs)(void *context, double share, Error *error);
    void *context;

    /* The results. */
    Profile *profile;
    Fit fit;
} Calibration;

/* The profile starts as the default one, whose values stand where the host shows nothing. */
bool calibrate(Arena *arena, Calibration *calibration, Error *error);
