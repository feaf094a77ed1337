#include "models/config/mechanisms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const MechanismSwitch mechanism_switches[] = {
#define X(field, name, choices, low, high, help) \
    {name, choices, low, high, help, offsetof(Mechanisms, field)},
    MECHANISM_SWITCHES(X)
#undef X
        {0},
};

const MechanismSwitch *mechanism_find(const char *name)
{
    for (const MechanismSwitch *which = mechanism_switches; which->name; which++)
        if (strcmp(which->name, name) == 0)
            return which;
    return NULL;
}

/* The choice at `position` and its length, or NULL past the last one. */
static const char *choice_at(const char *choices, int position, int *length)
{
    for (; position > 0; position--) {
        choices = strchr(choices, '|');
        if (!choices)
            return NULL;
        choices++;
    }
    *length = (int)strcspn(choices, "|");
    return choices;
}

bool mechanism_set(Mechanisms *mechanisms, const MechanismSwitch *which, const char *value)
{
    int *field = (int *)((char *)mechanisms + which->offset);

    if (!which->choices) {
        char *end;
        long number = strtol(value, &end, 10);
        if (end == value || *end || number < which->low || number > which->high)
            return false;
        *field = (int)number;
        return true;
    }

    const char *choice;
    int length;
    for (int position = 0; (choice = choice_at(which->choices, position, &length)); position++) {
        if (strncmp(choice, value, length) == 0 && value[length] == '\0') {
            *field = position;
            return true;
        }
    }
    return false;
}

void mechanism_show(const Mechanisms *mechanisms, const MechanismSwitch *which, char *text,
                    size_t room)
{
    int value = *(const int *)((const char *)mechanisms + which->offset);
    int length;
    const char *choice = which->choices ? choice_at(which->choices, value, &length) : NULL;

    if (choice)
        snprintf(text, room, "%.*s", length, choice);
    else
        snprintf(text, room, "%d", value);
}
