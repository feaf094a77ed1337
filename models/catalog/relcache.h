/* What one backend remembers of tables and sequences (relcache.c). It goes with the connection. */
#pragma once

#include "models/catalog/catalog.h"

typedef struct RelationCache {
    Catalog *catalog;
    Map by_name;
    int pid; /* of the connection; a new one finds every entry stale */
} RelationCache;

/*
 * table_open: locks the table of that name. If there is none it returns NULL, or, given the name as
 * it was `written`, ends the run.
 */
OpenTable *relcache_open(Accessor *self, RelationCache *cache, int64_t name, LockMode mode,
                         const char *written);

/* nextval */
int64_t relcache_next_value(Accessor *self, RelationCache *cache, int64_t name);
