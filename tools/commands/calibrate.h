/* `pgsim calibrate`, for `pgsim validate --calibrate` to do too. */
#pragma once

#include "tools/cli/command.h"
#include "tools/server/calibrate.h"

/* With the default length and number of runs. */
Calibration calibration_by_default(const Arguments *arguments, const Installations *installations);

/* Writes the profile where `output` says. */
bool calibrate_to_file(const Arguments *arguments, Calibration *calibration,
                       const GivenOption *output, Error *error);
