#include "models/config/wait_event.h"

#include <string.h>

static const char *const names[WAIT_EVENT_COUNT][3] = {
#define X(id, name_in_10, name_in_13, name_in_17) {name_in_10, name_in_13, name_in_17},
    LWLOCK_KINDS(X) OTHER_WAITS(X)
#undef X
};

const char *wait_event_name(WaitEvent event, const Mechanisms *mechanisms)
{
    int era = mechanisms->wait_names;
    while (!names[event][era])
        era--;
    return names[event][era];
}

const char *wait_event_short_name(WaitEvent event, const Mechanisms *mechanisms)
{
    return strchr(wait_event_name(event, mechanisms), ':') + 1;
}
