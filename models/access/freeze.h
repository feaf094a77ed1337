/*
 * Freezing (heapam.c, vacuum.c): VACUUM takes old XIDs and multixacts out of tuples, so that the
 * oldest that a table can hold moves on.
 *
 * A frozen tuple keeps its xmin, and the page says below which XID all are frozen.
 * Left out: a multixact with a running member is never replaced by one without its old members,
 * and vacuums of the catalogs take no time and write no WAL.
 */
#pragma once

#include "models/access/table.h"

/* In XIDs and in multixacts. */
typedef struct FreezeAges {
    int64_t xids, multis;
} FreezeAges;

/* vacuum_freeze_min_age and vacuum_freeze_table_age, each with its kin. */
typedef struct FreezeParameters {
    FreezeAges min_age, table_age;
} FreezeParameters;

/* What one VACUUM freezes, and what it has found. */
typedef struct Freezer {
    IdPair removable; /* OldestXmin and OldestMxact: what is older can be frozen */
    IdPair limit;     /* FreezeLimit and MultiXactCutoff: what is older must be */
    bool aggressive;
    IdPair oldest_left; /* NewRelfrozenXid and NewRelminMxid */
} Freezer;

typedef struct PageFreeze {
    int tuples, record_bytes;
    bool complete; /* no XID or multixact is left */
} PageFreeze;

/* vacuum_get_cutoffs */
Freezer freeze_begin(Accessor *self, const Table *table, FreezeParameters parameters);

/* heap_tuple_should_freeze, for each tuple of a page that is locked in either mode. */
bool freeze_is_required(const Freezer *freezer, HeapBuffer *pinned);

/* Whether freezing a page that has just been pruned would leave no XID or multixact on it. */
bool freeze_is_total(const Freezer *freezer, HeapBuffer *pinned);

/*
 * Notes what a page holds that is not frozen, after freezing it if `freezes`. That needs the
 * cleanup lock on a page that has just been pruned, and the caller logs it.
 */
PageFreeze freeze_page(Freezer *freezer, HeapBuffer *pinned, bool freezes);

/* vacuum_xid_failsafe_check */
bool freeze_needs_failsafe(const Accessor *self, const Table *table);

/* relation_needs_vacanalyze's force_vacuum. */
bool freeze_is_overdue(const Storage *storage, const Table *table);

/* vac_update_datfrozenxid. An autovacuum worker also stands for the vacuums of the catalogs. */
void freeze_update_database(Accessor *self, bool with_catalogs);

/* After `run.age` has skipped XIDs: plays the vacuums against wraparound that they caused. */
void freeze_assume_past(Storage *storage);
