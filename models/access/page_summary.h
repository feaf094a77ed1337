/*
 * What sequential scans have learnt of a heap page, so that the next one tests only the tuples that
 * are still in doubt. It is the host's business, and has no counterpart in PostgreSQL.
 *
 * A tuple is *settled* once its hints give its XIDs' outcomes, and those are old. A test of it then
 * sets no hint and reads no SLRU, and every snapshot that the summary fits gets the same answer.
 */
#pragma once

#include "models/access/heap_page.h"

enum { OFFSET_SET_WORDS = MAX_HEAP_TUPLES / 64 + 1 };

typedef struct OffsetSet {
    uint64_t words[OFFSET_SET_WORDS];
} OffsetSet;

static inline bool offset_set_has(const OffsetSet *set, int offset)
{
    return set->words[offset >> 6] >> (offset & 63) & 1;
}

static inline void offset_set_put(OffsetSet *set, int offset, bool member)
{
    uint64_t *word = &set->words[offset >> 6];
    *word = (*word & ~((uint64_t)1 << (offset & 63))) | (uint64_t)member << (offset & 63);
}

/* The least member above `offset`, or 0. */
static inline int offset_set_next(const OffsetSet *set, int offset)
{
    int at = offset >> 6;
    uint64_t word = set->words[at] & (~(uint64_t)1 << (offset & 63));
    while (!word && ++at < OFFSET_SET_WORDS)
        word = set->words[at];
    return word ? at * 64 + __builtin_ctzll(word) : 0;
}

/* How many members are below `offset`. */
static inline int offset_set_rank(const OffsetSet *set, int offset)
{
    int rank = __builtin_popcountll(set->words[offset >> 6] & (((uint64_t)1 << (offset & 63)) - 1));
    for (int at = 0; at < offset >> 6; at++)
        rank += __builtin_popcountll(set->words[at]);
    return rank;
}

struct PageSummary {
    OffsetSet visible, dead, doubtful; /* each tuple is in one of them */
    int tuples;

    /* Of the settled tuples' XIDs: */
    Xid newest;
    uint32_t last_completion;
    Xid floor;
    int searches; /* how many are from `floor` on, which a snapshot with that xmin searches for */

    Trails *trails; /* if one of them may lead through the page */
    Block block;

    /* A byte of each visible tuple's value in one kept column, by offset; 0 for all others. */
    int tagged_column;
    uint8_t tags[MAX_HEAP_TUPLES + 1];
};

static inline uint8_t summary_tag(int64_t datum)
{
    return (uint8_t)(1 + (uint64_t)datum % UINT8_MAX);
}

/* Made now, with every tuple in doubt, if the page has none. */
PageSummary *page_summary(TupleStore *store, HeapPage *page);

/* Puts every tuple in doubt again. */
void summary_forget(PageSummary *summary);

/* Whether it holds for that snapshot, which then makes its `searches`. It may forget, to do so. */
bool summary_fit(PageSummary *summary, const SnapshotView *view);

/* Settles a tuple of a summary that fits, if it can. Returns whether that made it visible. */
bool summary_settle(PageSummary *summary, const HeapPage *page, int offset, const Xact *xact,
                    const SnapshotView *view);

/* Cuts the trail that leads through the page, if any does. */
void summary_leave_trail(PageSummary *summary);

/* The line pointer is about to change. */
void summary_note_item(PageSummary *summary, int offset, bool has_tuple);

/* The tuple has been given an updater. */
void summary_note_superseded(const HeapPage *page, const Tuple *tuple);
