/* A search for capacity as the store has it, and the report of any stored sweep. */
#pragma once

#include "results/store/selection.h"
#include "tools/capacity/findings.h"

/* Leaves `findings` without curves unless the selection is all of such a search. */
bool recall_findings(Arena *arena, const Selection *selection, Findings *findings, Error *error);

/* To g_free. A search's begins with its answer. */
char *recall_report(Arena *arena, const Selection *selection, bool html, Error *error);
