/* The advice on causes whose remedy depends on the run: a setting that cannot help is not named. */
#pragma once

#include "models/observe/evidence.h"

/* `event` is the one of the cause's events that most of the waiting comes down to. */
typedef const char *Remedy(const Evidence *evidence, WaitEvent event);

Remedy remedy_for_flushes, remedy_for_reads, remedy_for_writes, remedy_for_extension,
    remedy_for_page;

/* What is in use nearly all the time. A quota and the queue's depth both limit the IOPS. */
typedef enum IoLimit {
    LIMIT_NONE,
    LIMIT_BANDWIDTH,
    LIMIT_QUOTA,
    LIMIT_DEPTH,
    LIMIT_WORKERS
} IoLimit;

IoLimit device_limit(const Evidence *evidence);

/* The device's limit, or else LIMIT_WORKERS if the I/O workers are too few. */
IoLimit read_limit(const Evidence *evidence);
