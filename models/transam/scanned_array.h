/*
 * What it costs to share an array in which each backend writes its own entry and scans everyone's:
 * PGXACT, the dense XID array, the PGPROCs, the oldest multixact members.
 *
 * A scan pays for every entry, and for a cache miss on each line that another core has written
 * since this core's last scan. A write pays to take its line back if another core has scanned since
 * this core's last write. Only counts of writes and scans are kept: the writes are taken to fall at
 * random on the lines of the backends that are not idle.
 */
#pragma once

#include "models/locks/proc.h"

/* Events in the whole machine, and those of them on one socket. */
typedef struct Tally {
    int64_t all, on_socket;
} Tally;

typedef struct Traffic {
    int64_t all;
    int64_t *by_socket;
    Tally *seen_by_core; /* what each core has paid for, or caused itself */
} Traffic;

typedef struct ScannedArray {
    double entries_per_line;
    double entry_ns; /* without cache misses */
    Traffic writes, scans;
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
