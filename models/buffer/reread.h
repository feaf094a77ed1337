/*
 * Reading the same resident pages again and again, in one step of the host's. The counters and the
 * usage counts are those of buffer_read, a shared content lock and buffer_release for each page.
 * The time is their mean. Left out: meeting a process that wants one of the pages to itself.
 */
#pragma once

#include "models/buffer/pool.h"

typedef struct Reread {
    VECTOR(PageTag) pages;
    int saturated; /* this many are resident, with a usage count that another use would not raise */
    int64_t as_of; /* until this changes: see reread_use */
    CacheLine lines; /* stands for the pages' headers; only its owner counts */
} Reread;

/* Not if anybody must hear of each access, or the policy may evict a page that is in use. */
bool reread_is_possible(const BufferUser *user);

/* Returns false, and adds nothing, if the page is not resident. */
bool reread_add(Reread *reread, const BufferPool *pool, const Fork *fork, Block block);

/* Counts a use of each page from `first` to before `end`. Returns false if one has been evicted. */
bool reread_use(Reread *reread, BufferPool *pool, int first, int end, const Fork *fork,
                bool by_ring);

/* What one read costs just now, apart from its atomic instructions. */
typedef struct RereadCosts {
    double lookup_ns, transfers_ns;
    double line_ns; /* as from buffer_lines_ns */
} RereadCosts;

/* For `reads` of the pages, which are of `fork`, while so many `others` are doing the same. */
RereadCosts reread_costs(Reread *reread, const BufferUser *user, const Fork *fork, int reads,
                         int others);

/* Counts and charges that many hits and shared content locks. */
void reread_charge(BufferUser *user, Fork *fork, const RereadCosts *costs, int reads, int locks);
