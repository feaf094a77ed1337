/* The manual's reference tables, printed as Markdown from the tables that the readers work by. */
#pragma once

#include "sim/arena.h"
#include "sim/error.h"

#include <stdio.h>

typedef struct Topic {
    const char *name;
    bool (*print)(FILE *out, Arena *arena, Error *error);
} Topic;

/* Ends with a NULL name. */
extern const Topic topics[];
