/*
 * A backend's cache of the multixacts that its transaction has made or read (mXactCacheGetById and
 * mXactCacheGetBySet): 256 of them, searched from the most recently used.
 */
#pragma once

#include "models/transam/types.h"

typedef struct CachedMultiXact {
    MultiXactId multi;
    uint64_t fingerprint; /* stands for the set of members */
} CachedMultiXact;

/* The most recently used is last. */
typedef VECTOR(CachedMultiXact) MultiXactCache;

bool multixact_cache_has(Proc *self, MultiXactCache *cache, MultiXactId multi);

/* The multixact with just those members, or 0. */
MultiXactId multixact_cache_find(Proc *self, MultiXactCache *cache, MultiXactMembers members);

void multixact_cache_add(Proc *self, MultiXactCache *cache, MultiXactId multi,
                         MultiXactMembers members);
