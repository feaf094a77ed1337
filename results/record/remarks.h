/* Sentences about a sweep's points, each kept once with the points that it holds for. */
#pragma once

#include "results/record/text.h"

/* The least and the greatest of the numbers that stood in one place of a sentence. */
typedef struct Figure {
    double low, high;
    const char *low_text, *high_text;
} Figure;

typedef struct Remark {
    const char *text; /* as it was first said */
    VECTOR(Figure) figures;
    Positions positions;
} Remark;

/* In the order in which they first appear. */
typedef struct Remarks {
    bool pools_figures; /* sentences that differ only in their numbers count as one */
    VECTOR(Remark *) list;
    GHashTable *by_text;
} Remarks;

/* Positions must come in ascending order. */
void remarks_add(Arena *arena, Remarks *remarks, const char *text, int position);
void remarks_free(Remarks *remarks);

/* With a range in place of each number that varies: "backends wait 87-88% of their time". */
const char *remark_sentence(Arena *arena, const Remark *remark);
