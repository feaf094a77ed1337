/* The tables that sum up one run, or a sweep, on a terminal and in a report alike. */
#pragma once

#include "results/print/page.h"
#include "results/record/digest.h"

/* tps with its interval, the latency's percentiles, and how busy the CPUs were. */
void page_run_headline(Page *page, const Run *run);
/* The top wait events, with CPU and run queue, and the busiest locks. */
void page_run_waits(Page *page, const Run *run);
/* The buffers' counters; those of the WAL and the SLRUs when they are not zero. */
void page_run_caches(Page *page, const Run *run);

/* The metrics that page_sweep_table needs a digest to keep. */
bool sweep_table_shows(const char *metric_name);
/* A row a point: its number, axis values, tps and interval, mean and p99 latency, hit ratio and top
 * wait. */
void page_sweep_table(Page *page, const Digest *digest);
/* A row for each group of each point, with its percentiles, unless there are fewer groups than
 * that. */
void page_sweep_groups(Page *page, const Digest *digest, int fewest_groups);
/* A row a point: the shares of active time that matter most in the sweep. */
void page_sweep_waits(Page *page, const Digest *digest);

/* A list of the remarks, each with its points unless all of them hold for all points. */
void page_remarks(Page *page, const Digest *digest, const Remarks *remarks);
