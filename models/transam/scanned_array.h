/*
 * What it costs to share an array in which each backend writes its own entry and scans everyone's:
 * PGXACT, the dense XID array, the PGPROCs, the oldest multixact members.
 *
 * A scan pays for every entry, and for a cache miss on each line that another core has written
 * since this core's last scan. Each line serves its misses one at a time, so once every scan misses
 * every line, the scans of the whole machine have a greatest rate. A write is a plain store, which
 * its process does not wait for. Only counts of writes are kept: they are taken to fall at random
 * on the lines of the backends that are not idle.
 */
#pragma once

#include "models/locks/proc.h"
#include "models/machine/cache_line.h"

/* Writes in the whole machine, and those of them in one domain. */
typedef struct Tally {
    int64_t all, near;
} Tally;

typedef struct ScannedArray {
    double entries_per_line;
    double entry_ns; /* without cache misses */
    int64_t writes, *writes_by_domain;
    Tally *seen_by_core; /* what each core has paid for, or wrote itself */
    CacheLine any_line;  /* they are all as busy as this one */
} ScannedArray;

void scanned_array_init(ScannedArray *array, const Instance *instance, int entry_bytes,
                        double entry_ns);

void scanned_array_write(Proc *self, ScannedArray *array);

/* Of the `entries`, only `busy_entries` are ever written. */
void scanned_array_scan(Proc *self, ScannedArray *array, int entries, int busy_entries);

/*
 * Pays for touching that many lines, in one pass, that were last written anywhere in the machine.
 */
void pay_for_foreign_lines(Proc *self, double lines);
