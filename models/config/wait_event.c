#include "models/config/wait_event.h"

#include <string.h>

static const char *const names[WAIT_EVENT_COUNT][WAIT_NAME_ERAS] = {
#define X(id, name_in_10, name_in_13, name_in_17) {name_in_10, name_in_13, name_in_17},
    LWLOCK_KINDS(X) OTHER_WAITS(X)
#undef X
};

const char *wait_event_name_in(WaitEvent event, int era)
{
    while (!names[event][era])
        era--;
    return names[event][era];
}

const char *wait_event_name(WaitEvent event, const Mechanisms *mechanisms)
{
    return wait_event_name_in(event, mechanisms->wait_names);
}

const char *wait_event_short_name(WaitEvent event, const Mechanisms *mechanisms)
{
    return strchr(wait_event_name(event, mechanisms), ':') + 1;
}
