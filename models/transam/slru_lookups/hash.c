/* Proposed in 2021: a hash table finds the page. The search for a victim stays linear. */
#include "models/transam/slru.h"

static double search_ns(const Costs *costs, const Slru *slru, const SlruBank *bank,
                        const SlruSlot *found)
{
    (void)slru;
    (void)bank;
    (void)found;
    return costs->slru_hash_lookup;
}

const SlruLookup hash_lookup = {.goes_direct = true, .search_ns = search_ns};
