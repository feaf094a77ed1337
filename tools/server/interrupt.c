#include "tools/server/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

static atomic_bool interrupted;
static int deferrals;

static void raise_flag(int signal_number)
{
    (void)signal_number;
    interrupted = true;
}

static void handle_with(void (*handler)(int))
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};

    for (int i = 0; i < LENGTH_OF(signals); i++)
        sigaction(signals[i], &action, NULL);
}

void interrupt_defer(void)
{
    deferrals++;
    handle_with(raise_flag);
}

void interrupt_restore(void)
{
    if (--deferrals == 0)
        handle_with(SIG_DFL);
}

bool interrupt_check(Error *error)
{
    return !interrupted || error_failure(error, "interrupted");
}

bool interrupt_sleep(Time duration, Error *error)
{
    if (!interrupted && duration > 0)
        nanosleep(&(struct timespec){duration / SECOND, duration % SECOND}, NULL);
    return interrupt_check(error);
}
