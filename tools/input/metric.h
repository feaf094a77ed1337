/* Checks the name of a metric that a user wrote, so that a misspelt one never reads as 0. */
#pragma once

#include "models/observe/metric_names.h"
#include "sim/error.h"

/* Before any run: refuses a name that no run can have. */
bool metric_check_name(const char *name, Place place, Error *error);

/*
 * Refuses a name that is neither among a run's metrics nor left out of them for being 0, such as
 * one with a group that the run does not have.
 */
bool metric_check_in(const Metrics *metrics, const char *name, Place place, Error *error);
