/* PostgreSQL's releases, each a row of mechanism switches. */
#pragma once

#include "models/config/mechanisms.h"

typedef struct SwitchChange {
    const char *name, *value;
} SwitchChange;

typedef struct Release {
    const char *name;         /* "9.6", "17" */
    int number;               /* 90600, 170000: for readers and reports, never for models */
    SwitchChange changes[24]; /* from the release before */
} Release;

/* Oldest first. Ends with a NULL name. */
extern const Release releases[];

const Release *release_find(const char *name);
const Release *release_newest(void);
Mechanisms release_mechanisms(const Release *release);
