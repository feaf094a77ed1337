/*
 * What a read of memory costs, by the size of the structure that it is in.
 *
 *   Caches    A structure is in the core's own cache, and then in its domain's, as far as it fits.
 *             Each domain holds its own copy, so more chiplets make no larger cache.
 *   Sockets   Shared memory is spread over all of them, so most of it is another socket's.
 *   TLB       Beyond its reach a read also walks the page tables. Every process has its own, so
 *             with small pages and many processes those miss the caches too.
 *
 * Left out: the memory's bandwidth, and the fault at a process's first touch of a page.
 */
#pragma once

#include "models/machine/machine.h"

/* The mean cost of one line of a structure of that size, read at random or in one pass. */
double machine_random_access_ns(const Machine *machine, double structure_bytes);
double machine_scan_line_ns(const Machine *machine, double structure_bytes);

/* A structure in shared memory. */
typedef struct Region {
    double bytes;
    int processes; /* that read it, in the whole machine */
    bool huge_pages;
} Region;

/* What finding its address adds to a random read. */
double memory_translation_ns(const Machine *machine, Region region);

/*
 * The mean cost, translation included, of `reads` at random that come after `passed_bytes` have
 * gone through the caches. The more reads there are, the more find a line that an earlier one
 * fetched.
 */
double memory_burst_read_ns(const Machine *machine, Region region, double reads,
                            double passed_bytes);
