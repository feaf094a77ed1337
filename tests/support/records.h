/* Hand-made records of runs, for the tests of what prints, stores and plots them. */
#pragma once

#include "results/print/writer.h"
#include "results/store/store.h"
#include "tests/support/metrics.h"

/* shared_buffers (128MB, 1GB, 8GB) by build (master, patched): six points. */
Sweep *record_sweep(Arena *arena);
/* A scenario that sweeps nothing. */
Sweep *record_lone_sweep(Arena *arena);

/*
 * Four clients for two seconds on release 17, with a timeline of two stretches. At position P it
 * makes 1000 * (P + 1) tps, give or take 50, and the even positions wait for BufferMapping.
 */
Run *record_run(const Sweep *sweep, int position);

/* Sets a metric, adding it if need be. */
void record_set(Run *run, const char *name, double value);

/* Stores record_run for every `step`-th position from `first`. */
void record_store(const char *path, const Sweep *sweep, int first, int step);

/* What a writer prints for the runs, and to `notes` unless that is NULL. Both are to g_free. */
char *record_written(Format format, Run *const *runs, int count, char **notes);

void assert_holds_at(const char *text, const char *part, bool wanted, const char *file, int line);
#define assert_holds(text, part) assert_holds_at((text), (part), true, __FILE__, __LINE__)
#define assert_lacks(text, part) assert_holds_at((text), (part), false, __FILE__, __LINE__)
