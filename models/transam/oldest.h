/*
 * The least of the values that backends advertise, such as their xmins. PostgreSQL scans an array
 * for it. Each new value is at least as high as all before it, so a queue finds it in one step.
 */
#pragma once

#include "sim/base.h"

typedef struct Advertised Advertised;

struct Advertised {
    uint32_t value; /* 0 while there is none */
    Advertised *older, *newer;
};

/* All zeros is an empty one. */
typedef struct Oldest {
    Advertised *first, *last;
} Oldest;

static inline void oldest_advertise(Oldest *oldest, Advertised *entry, uint32_t value)
{
    *entry = (Advertised){.value = value, .older = oldest->last};
    *(oldest->last ? &oldest->last->newer : &oldest->first) = entry;
    oldest->last = entry;
}

/* Returns whether the entry had a value. */
static inline bool oldest_withdraw(Oldest *oldest, Advertised *entry)
{
    if (!entry->value)
        return false;
    *(entry->older ? &entry->older->newer : &oldest->first) = entry->newer;
    *(entry->newer ? &entry->newer->older : &oldest->last) = entry->older;
    entry->value = 0;
    return true;
}

/* The least of the values and `limit`. */
static inline uint32_t oldest_below(const Oldest *oldest, uint32_t limit)
{
    return oldest->first && oldest->first->value < limit ? oldest->first->value : limit;
}
