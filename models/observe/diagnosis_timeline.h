/* The diagnosis's account of what changes in the course of a run. Each returns NULL if nothing
 * does. */
#pragma once

#include "models/observe/outcome.h"

typedef struct Evidence Evidence;

double stretch_metric(const Outcome *outcome, int stretch, const char *name);

/* The stretch that a quarter of the others beat, as a slump may last for most of the run. */
int usual_stretch(const Outcome *outcome);

/* Clients that have finished, or have not started, are no slump. */
bool has_slumped(const Outcome *outcome, int stretch, int usual);

/* The deepest fall in throughput. Sets `advice` if one cause of waiting stands out there. */
const char *describe_slump(const Evidence *evidence, const char **advice);

/* The first checkpoint that brings many more full-page images. */
const char *describe_image_burst(const Outcome *outcome);
