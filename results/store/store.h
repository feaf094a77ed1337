/*
 * The results database: one SQLite file, whose tables results/store/schema.sql documents. Each
 * point is written in one transaction, so whatever stops pgsim, the file holds whole points only.
 * Several processes may share a file; one Store serves one thread at a time.
 */
#pragma once

#include "results/record/run.h"
#include "sim/error.h"

typedef struct Store Store;

typedef enum StoreMode {
    STORE_READ,  /* the file must exist */
    STORE_WRITE, /* it is created if need be */
} StoreMode;

/* A newer pgsim's database, another program's, or any other file is refused untouched. */
Store *store_open(const char *path, StoreMode mode, Error *error);
/* NULL is allowed. */
void store_close(Store *store);
const char *store_path(const Store *store);

/*
 * Stores a point, and its sweep unless one with that key is there; that sweep becomes the latest.
 * A point that the sweep already has is kept as it is, so call this for reused points too.
 */
bool store_add(Store *store, const Run *run, Error *error);

/*
 * A search does not know its points beforehand. With this key, made from the sweep's command and
 * build, store_add instead appends each new run to one sweep, whose only axis is "trial".
 */
const char *store_search_key(Arena *arena, const Sweep *sweep);

/* Stores all of a sweep's points in the place of the trials of the search that found them. */
bool store_conclude_search(Store *store, Run *const *runs, int count, Error *error);

/* Sets *outcome to that of a stored run with this key, for the caller to destroy, or to NULL. */
bool store_find_outcome(Store *store, const char *reuse_key, Outcome **outcome, Error *error);

typedef struct StoredSweep {
    int64_t id;
    const char *created_at; /* "2025-01-31 12:00:00", in UTC */
    Sweep sweep;
    Positions positions; /* of the points that are stored, ascending */
} StoredSweep;

typedef VECTOR(StoredSweep) StoredSweeps;

/* Every sweep, without its runs; the latest comes last. */
bool store_read_sweeps(Store *store, Arena *arena, StoredSweeps *sweeps, Error *error);

/* One of the sweep's stored points, for the caller to destroy. */
Run *store_read_run(Store *store, const StoredSweep *stored, int position, Error *error);
