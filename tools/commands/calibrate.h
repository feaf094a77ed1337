/* `pgsim calibrate`, for `pgsim validate --calibrate` to do too. */
#pragma once

#include "tools/commands/command.h"
#include "tools/server/calibrate.h"

/* With the default length and number of runs. */
Calibration calibration_by_default(const Arguments *arguments, const Installations *installations);

/* That a profile can be written there: now, rather than after minutes of measuring. */
bool calibration_check_output(const GivenOption *output, Error *error);

/* Writes the profile where `output` says, which is checked first. */
bool calibrate_to_file(Arena *arena, Calibration *calibration, const GivenOption *output,
                       Error *error);
