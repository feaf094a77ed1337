/* The manual's reference tables, printed as Markdown from the tables that the readers work by. */
#pragma once

#include "sim/arena.h"

#include <stdio.h>

typedef struct Topic {
    const char *name;
    void (*print)(FILE *out, Arena *arena);
} Topic;

/* Ends with a NULL name. */
extern const Topic topics[];
