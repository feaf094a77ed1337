/*
 * How far a search's answer moves within the uncertainty of the costs. Under each draw of them
 * (`machine.draw`) it walks from the answer along the values that the search has tried.
 */
#pragma once

#include "tools/tune/trials.h"

typedef struct Doubt {
    double low, high; /* the least and the greatest answer */
    bool runs_out;    /* under some draw, no value that was tried meets the goal */
} Doubt;

/* For an answer that was found. */
bool doubt_measure(const Search *search, const Trials *trials, const Answer *answer, Doubt *doubt,
                   Error *error);
