/* The advice on causes whose remedy depends on the run: a setting that cannot help is not named. */
#pragma once

#include "models/observe/evidence.h"

/* `event` is the one of the cause's events that most of the waiting comes down to. */
typedef const char *Remedy(const Evidence *evidence, WaitEvent event);

Remedy remedy_for_flushes, remedy_for_reads, remedy_for_writes, remedy_for_extension,
    remedy_for_page;

/* Whether transfers keep the storage device busy nearly all the time. */
bool device_is_saturated(const Evidence *evidence);
