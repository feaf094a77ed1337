/* The diagnosis's account of what changes in the course of a run. Each returns NULL if nothing
 * does. */
#pragma once

#include "models/backend/diagnosis.h"

/* The deepest fall in throughput. Sets `advice` if one cause of waiting stands out there. */
const char *describe_slump(const Evidence *evidence, const Outcome *outcome, const char **advice);

/* The first checkpoint that brings many more full-page images. */
const char *describe_image_burst(const Outcome *outcome);
