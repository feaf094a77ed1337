/* The diagnosis's account of an old transaction, and of the dead versions that it keeps. */
#pragma once

#include "models/observe/diagnosis_waits.h"

/* NULL unless those versions slow the groups that count. Otherwise it sets `advice` too. */
const char *describe_bloat(const Evidence *evidence, const Activity *activity, const char **advice);
