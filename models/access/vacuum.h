/*
 * Lazy VACUUM of one table (vacuumlazy.c): prune and freeze the pages that it cannot skip, remove
 * their dead line pointers from the indexes and then from the heap, and give back an empty tail.
 * Left out: the limit on dead items per pass.
 */
#pragma once

#include "models/access/freeze.h"

typedef struct VacuumOptions {
    double cost_delay_ms; /* 0 for no throttling */
    int64_t cost_limit;
    const int *sharers; /* the workers among whom the limit is divided; NULL if it is not */
    bool gives_way;     /* stops for one who has waited deadlock_timeout, as autovacuum does */
    FreezeParameters freeze;
    VacuumChoices choices;
} VacuumOptions;

/* The caller is in a transaction marked by xact_mark_vacuum, and has the table locked. */
void vacuum_table(Accessor *self, Table *table, VacuumOptions options);

/* ANALYZE, with VACUUM's ring and throttle. The caller has a snapshot, and the table locked. */
void vacuum_analyze(Accessor *self, Table *table, int statistics_target, VacuumOptions options);
