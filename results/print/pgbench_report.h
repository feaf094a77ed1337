/*
 * pgbench's progress lines and closing report, in the form of the run's release, so that whatever
 * reads pgbench's output reads pgsim's. Releases before 13 are given the form of 13.
 */
#pragma once

#include "results/print/page.h"

/* One block for each group, headed by its name if there are several. */
void page_pgbench_report(Page *page, const Run *run, bool with_progress);
