/*
 * A heap page (bufpage.c, htup_details.h): line pointers, tuple headers and kept columns.
 *
 *     offset   1 .. run_count                        .. count
 *     item     IN_RUN  IN_RUN  Tuple  REDIRECT  IN_RUN   Tuple  DEAD  UNUSED
 *
 * The first tuples of a page are usually a *run*: loaded rows, or rows that one command inserted
 * with evenly spaced values. A run shares one header, until a member needs one of its own.
 * A Tuple does not move, and is freed only under the cleanup lock, so a pin keeps it valid.
 */
#pragma once

#include "models/access/trail.h"

enum {
    HEAP_PAGE_USABLE_BYTES = 8168,
    LINE_POINTER_BYTES = 4,
    MAX_HEAP_TUPLES = 291,
    MAX_HEAP_TUPLE_BYTES = 8160,
};

/* A block and an offset (from 1), which compare as one number. */
typedef int64_t Tid;

static inline Tid tid_make(Block block, int offset)
{
    return (Tid)block << 16 | offset;
}

static inline Block tid_block(Tid tid)
{
    return (Block)(tid >> 16);
}

static inline int tid_offset(Tid tid)
{
    return (int)(tid & 0xffff);
}

enum {
    XMIN_COMMITTED = 1 << 0,
    XMIN_INVALID = 1 << 1,
    XMAX_COMMITTED = 1 << 2,
    XMAX_INVALID = 1 << 3,
    XMAX_LOCK_ONLY = 1 << 4,
    XMAX_IS_MULTI = 1 << 5,
    XMAX_BITS = XMAX_COMMITTED | XMAX_INVALID | XMAX_LOCK_ONLY | XMAX_IS_MULTI,
    HOT_UPDATED = 1 << 6,
    HEAP_ONLY = 1 << 7,
    COMMAND_IS_CMAX = 1 << 8,
    HAS_SHORTCUT = 1 << 9,
    /* On a standby, the hint is only in a clean buffer, and goes with it: */
    XMIN_HINT_UNSAVED = 1 << 10,
    XMAX_HINT_UNSAVED = 1 << 11,
};

/* The host's way past the start of a HOT chain: a later version, and how many lie before it. */
typedef struct Shortcut {
    uint16_t offset, versions;
} Shortcut;

typedef struct Tuple {
    Xid xmin, xmax;
    union {
        uint32_t command;
        Shortcut shortcut; /* with HAS_SHORTCUT, long after its commands mattered */
    };
    Block next_block; /* t_ctid, if next_offset is not 0 */
    uint16_t next_offset;
    uint16_t bytes; /* not aligned */
    uint16_t flags;
    uint8_t lock_mode; /* the strongest RowLockMode that xmax holds */
    int64_t values[];  /* the kept columns; in a run's header, the first member's and then steps */
} Tuple;

static inline bool tuple_is_hot_updated(const Tuple *tuple)
{
    return (tuple->flags & (HOT_UPDATED | XMAX_INVALID | XMIN_INVALID)) == HOT_UPDATED;
}

/* Whether its hints alone say that it was inserted, and then updated or deleted. */
static inline bool tuple_has_ended(const Tuple *tuple)
{
    return (tuple->flags & (XMIN_COMMITTED | XMAX_BITS)) == (XMIN_COMMITTED | XMAX_COMMITTED);
}

static inline Tid tuple_next(const Tuple *tuple)
{
    return tid_make(tuple->next_block, tuple->next_offset);
}

static inline int tuple_space(int bytes)
{
    return (bytes + 7) & ~7;
}

/* A line pointer: a Tuple's address, or one of these. */
typedef union Item {
    Tuple *tuple;
    uintptr_t code;
} Item;

enum {
    ITEM_IN_RUN,
    ITEM_UNUSED,
    ITEM_DEAD,
    ITEM_LISTED,   /* dead, and among the dead_items of a VACUUM */
    ITEM_REDIRECT, /* plus the offset that it leads to */
    ITEM_CODES = ITEM_REDIRECT + MAX_HEAP_TUPLES + 1,
};

static inline bool item_is_tuple(Item item)
{
    return item.code >= ITEM_CODES;
}

static inline bool item_is_redirect(Item item)
{
    return item.code > ITEM_REDIRECT && item.code < ITEM_CODES;
}

typedef struct PageSummary PageSummary;

typedef struct HeapPage {
    Item *items;     /* by offset less one; NULL while all are in the run */
    uint8_t *packed; /* in place of `items`, in `room` bytes: see packed_page.h */
    Tuple *run;
    PageSummary *summary; /* NULL until a page that has `items` is scanned */
    Lsn lsn;
    Xid prune_xid;
    Xid frozen_below; /* every xmin before it is frozen */
    uint16_t count, room, run_count, unused;
    uint16_t surely_used; /* no line pointer up to this offset is unused */
    uint16_t all_ended;   /* its tuples, if the last pruning left only ones that had ended; or 0 */
    int16_t free_bytes;
    uint16_t past_garbage_bytes; /* dead versions from before the run (see past.h) */
    uint8_t past_redirects;      /* the first so many rows have paid for a line pointer there */
    bool loaded_run;             /* the run's values are the table's formulas */
    bool all_visible, all_frozen, full;
    bool has_unsaved_hints;
} HeapPage;

static inline Item page_item(const HeapPage *page, int offset)
{
    if (offset > page->count)
        return (Item){.code = ITEM_UNUSED};
    return page->items ? page->items[offset - 1] : (Item){.code = ITEM_IN_RUN};
}

/* The tuple's own header or its run's; NULL if the line pointer has no tuple. */
static inline Tuple *page_header(const HeapPage *page, int offset)
{
    Item item = page_item(page, offset);
    return item_is_tuple(item) ? item.tuple : item.code == ITEM_IN_RUN ? page->run : NULL;
}

/* PageGetHeapFreeSpace */
static inline int page_free_space(const HeapPage *page)
{
    if (page->count >= MAX_HEAP_TUPLES && page->unused == 0)
        return 0;
    return (int)larger(page->free_bytes - LINE_POINTER_BYTES, 0);
}

/* PageSetPrunable */
static inline void page_set_prunable(HeapPage *page, Xid xid)
{
    if (!page->prune_xid || xid < page->prune_xid)
        page->prune_xid = xid;
}

/* For an update or delete: sets cmax, and says that pruning will pay once `xid` is old. */
void page_mark_superseded(HeapPage *page, Tuple *tuple, Xid xid, uint32_t command);

/* What the functions below need to know of the table. */
typedef struct TupleStore {
    Arena *arena;
    int kept; /* columns */
    /* Pruned tuples, for this table alone to reuse: a hot one then stays in the host's caches. */
    VECTOR(Tuple *) spare;
    Trails trails; /* of sequential scans */
} TupleStore;

Tuple *tuple_create(TupleStore *store, const Tuple *header, const int64_t *values);

void page_set_item(TupleStore *store, HeapPage *page, int offset, Item item);

/* PageAddItem: copies the tuple in, and returns its offset. There must be room. */
int page_add_tuple(TupleStore *store, HeapPage *page, const Tuple *header, const int64_t *values);

/* The same, but starts or lengthens the page's run if it can. */
int page_add_to_run(TupleStore *store, HeapPage *page, const Tuple *header, const int64_t *values);

/* Frees a line pointer's tuple, if it has one, and leaves `code` there. */
void page_clear_item(TupleStore *store, HeapPage *page, int offset, uintptr_t code);

/* Gives back the unused line pointers at the end. */
void page_trim(HeapPage *page);

void tuple_store_release(TupleStore *store);

/* Frees the line pointers, packed or not, and their tuples. */
void page_release_items(TupleStore *store, HeapPage *page);

void page_destroy(TupleStore *store, HeapPage *page);
