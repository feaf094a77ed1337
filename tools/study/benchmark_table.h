/*
 * A study in its short form: a scenario without a sweep, and a table.json that gives each published
 * figure with the overrides that make its point.
 */
#pragma once

#include "tools/study/study.h"

#define BENCHMARK_TABLE_FILE "table.json"

/* Fills in the study's cells, and gives its scenario a sweep over their points. */
bool benchmark_table_read(Study *study, Error *error);

/* Where the source gives only gains, makes each simulated figure a multiple of its baseline's. */
void benchmark_table_finish(Study *study);
