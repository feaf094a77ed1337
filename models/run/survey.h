/* What can be told of a group from its scripts alone, before it has run. */
#pragma once

#include "models/pgbench/group.h"

bool group_may_write(const Group *group);
bool group_updates(const Group *group);

/* From time 0 on, it may sleep with a transaction open. */
bool group_sleeps_in_transaction(const Group *group);

/* Something that a sample of a group's work cannot show, and what to do about that. */
typedef struct Obstacle {
    Place place;
    const char *what, *remedy; /* NULL if there is none */
} Obstacle;

/* For a sample of that many transactions, in which tables were `replaced` or not. */
Obstacle group_obstacle(const Group *group, int64_t transactions, bool replaced);
