/* One line on standard error that shows how far a sweep is, if that is a terminal. */
#pragma once

#include "tools/runner/runner.h"

typedef struct ProgressBar {
    bool wanted, visible;
    int64_t start_microseconds;
} ProgressBar;

ProgressBar progress_bar_start(void);
void progress_bar_show(ProgressBar *bar, const RunnerProgress *progress);
/* Call before printing anything else. */
void progress_bar_clear(ProgressBar *bar);
