#include "models/transam/multixact_cache.h"

#include <string.h>

enum { MAX_CACHED_MULTIXACTS = 256 };

static uint64_t fingerprint_of(MultiXactMembers members)
{
    uint64_t sum = 0;
    for (int i = 0; i < members.count; i++) {
        const MultiXactMember *member = &members.items[i];
        sum += scramble((uint64_t)member->xid << 16 | member->mode << 8 | member->is_updater);
    }
    return sum;
}

static void replace_as_newest(MultiXactCache *cache, int at, CachedMultiXact entry)
{
    memmove(&cache->items[at], &cache->items[at + 1], (cache->count - at - 1) * sizeof entry);
    cache->items[cache->count - 1] = entry;
}

/* Pays for a search that stopped at `at`, which is -1 if it failed. */
static MultiXactId finish_search(Proc *self, MultiXactCache *cache, int at)
{
    proc_spend(self,
               (double)(cache->count - larger(at, 0)) * proc_costs(self)->multixact_cache_entry);
    if (at < 0)
        return 0;
    CachedMultiXact entry = cache->items[at];
    replace_as_newest(cache, at, entry);
    return entry.multi;
}

bool multixact_cache_has(Proc *self, MultiXactCache *cache, MultiXactId multi)
{
    int at = cache->count - 1;
    while (at >= 0 && cache->items[at].multi != multi)
        at--;
    return finish_search(self, cache, at) != 0;
}

MultiXactId multixact_cache_find(Proc *self, MultiXactCache *cache, MultiXactMembers members)
{
    uint64_t fingerprint = fingerprint_of(members);
    int at = cache->count - 1;
    while (at >= 0 && cache->items[at].fingerprint != fingerprint)
        at--;
    return finish_search(self, cache, at);
}

void multixact_cache_add(Proc *self, MultiXactCache *cache, MultiXactId multi,
                         MultiXactMembers members)
{
    CachedMultiXact entry = {multi, fingerprint_of(members)};

    if (cache->count < MAX_CACHED_MULTIXACTS)
        VECTOR_ADD(self->instance->arena, *cache) = entry;
    else
        replace_as_newest(cache, 0, entry);
    proc_spend(self, members.count * proc_costs(self)->multixact_member);
}
