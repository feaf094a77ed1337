/*
 * Makes a study's machine profile and fitted assumptions afresh. Of the published figures it reads
 * only those whose role is `fit`, and it starts from hardware.yaml and the assumptions' stated
 * starts, never from an earlier result.
 */
#pragma once

#include "tools/fit/profile.h"
#include "tools/runner/runner.h"
#include "tools/study/study.h"

typedef struct Refit {
    int workers;
    FILE *report; /* gets each stage's steps, parameters and cells */
    PlanRunner runner;

    /* The results, in the study's arena. */
    Profile *profile;
    Overrides assumptions;
} Refit;

bool study_refit(Study *study, Refit *refit, Error *error);

/* The text of the study's scenario.yaml, with the fitted assumptions written in. */
const char *refit_scenario_text(Study *study, const Refit *refit, Error *error);
