/* A simulated study as text: its assumptions, tables, progress lines, findings and errors. */
#pragma once

#include "tools/study/study.h"

/* To g_free. */
char *study_text(const Study *study);

/* The errors of the `predict` cells, in one line. */
const char *study_headline(const Study *study);
