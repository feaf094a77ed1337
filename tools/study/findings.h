/* Puts a source's claims to the test, on its own figures and on the simulated ones. */
#pragma once

#include "tools/study/study.h"

/* The least and the greatest of the figures that a finding speaks of. NAN if one is missing. */
typedef struct Spread {
    double least, greatest;
} Spread;

typedef struct Verdict {
    Spread published, simulated;
    bool borne_out; /* by the simulation */
} Verdict;

Verdict finding_judge(const Study *study, const Finding *finding);
