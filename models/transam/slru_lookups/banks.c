/* From 17: a page can be in only one bank, whose slots are compared in turn. */
#include "models/transam/slru.h"

static double search_ns(const Costs *costs, const Slru *slru, const SlruBank *bank,
                        const SlruSlot *found)
{
    (void)slru;
    return (double)(found ? found - bank->slots + 1 : bank->size) * costs->slru_search_slot;
}

const SlruLookup banks_lookup = {.needs_banks = true, .search_ns = search_ns};
