/* Says what a search found: in words, as JSON and as a chart. */
#pragma once

#include "results/plot/chart.h"
#include "results/record/json.h"
#include "tools/tune/doubt.h"

typedef struct Verdict {
    const Search *search;
    const Trials *trials;
    Answer answer;
    Doubt doubt;
} Verdict;

/* The answer, its uncertainty, and a table of the probes. To g_free. */
char *verdict_text(const Verdict *verdict);

/* The answer, as an object to which the runs can be added. */
Json *verdict_json(const Verdict *verdict);

Chart verdict_chart(const Verdict *verdict);
