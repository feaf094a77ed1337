/* Up to 16: every slot is compared in turn, from the first. */
#include "models/transam/slru.h"

static double search_ns(const Costs *costs, const Slru *slru, const SlruBank *bank,
                        const SlruSlot *found)
{
    (void)bank;
    return (double)(found ? found - slru->slots + 1 : slru->size) * costs->slru_search_slot;
}

const SlruLookup linear_lookup = {.search_ns = search_ns};
