/* Microbenchmarks of this host. Each sets costs of a profile, and says there what it timed. */
#pragma once

#include "tools/fit/profile.h"
#include "tools/server/topology.h"

typedef struct Probes {
    Profile *profile;
    const Topology *topology;
    const char *folder; /* for scratch files, on the storage that a database would use */
} Probes;

/*
 * Each pins the calling thread to the topology's home CPU. A cost that the host cannot show, such
 * as another socket's, is left as it is. Storage comes last, as it needs the system call's cost.
 */
void probe_processor(const Probes *probes);
void probe_memory(const Probes *probes);
bool probe_kernel(const Probes *probes, Error *error);
bool probe_storage(const Probes *probes, Error *error);

enum { PROBE_BATCHES = 15 };

Time probe_clock(void);
Time probe_cpu_clock(void); /* of the calling thread */

/* Reorders the values. */
double probe_median(double *values, int count);

typedef void ProbeStep(void *context, int count);

/* The time of one step, in one of the quicker batches of `count`: other work only lengthens them.
 */
double probe_time(ProbeStep *step, void *context, int count);
