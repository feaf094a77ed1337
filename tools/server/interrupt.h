/* Turns Ctrl-C and its kin into a failure, so that whatever has been started is cleaned up. */
#pragma once

#include "sim/error.h"

/* From here on SIGINT, SIGTERM, SIGHUP and SIGPIPE only set a flag. */
void interrupt_defer(void);
/* They end the program again, once every deferral has been taken back. */
void interrupt_restore(void);

/* Fails once one of them has come. */
bool interrupt_check(Error *error);

/* Sleeps, unless interrupted. */
bool interrupt_sleep(Time duration, Error *error);
