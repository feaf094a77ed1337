/* Reading the heap: the row that an index entry leads to, or every row in turn. */
#pragma once

#include "models/access/visibility.h"
#include "models/buffer/read_stream.h"

typedef enum FetchTest {
    FETCH_VISIBLE,       /* to the backend's snapshot */
    FETCH_PRESENT,       /* or about to be, or not yet surely gone: for uniqueness */
    FETCH_NOT_REMOVABLE, /* for deleting index entries */
} FetchTest;

typedef struct Fetched {
    Tid tid;       /* 0 if no version passed */
    bool all_dead; /* then: whether the index entry is of use to nobody */
    Xid pending;   /* of FETCH_PRESENT: a transaction that has yet to decide */
    int kept;      /* versions that it went past, and that somebody may still need */
} Fetched;

/* heap_hot_search_buffer: walks the HOT chain from `root`, on a locked page. */
Fetched heap_search_chain(HeapBuffer *pinned, Tid root, FetchTest test);

/*
 * heapam_index_fetch_tuple. `pinned` has its process and table set. It keeps the page pinned, for
 * the next fetch too; a page that it has to pin may be pruned first.
 */
Fetched heap_fetch(HeapBuffer *pinned, Tid root, FetchTest test);

/*
 * For a walk down an update chain that has `pinned`, and goes on to the version that `updater` made
 * at `next`. Charges for the steps over those on the page that have ended, and returns the next.
 */
Tid heap_pass_updated(HeapBuffer *pinned, Tid next, Xid *updater);

static inline void heap_note_dead_versions(Accessor *self, Table *table, double ns)
{
    self->dead_version_ns += (Time)ns;
    table->dead_version_ns += (Time)ns;
}

/* For a trail (trail.h): passes the chain from `root`, unless heap_fetch would do more than that.
 */
bool heap_scout_chain(Scout *scout, Table *table, Tid root);

/* For the deletion of a dead index entry: the last XID that ended one of its versions, or 0. */
Xid heap_chain_horizon(Table *table, Tid root);

/* A quick look at the chain's first version. */
bool heap_may_scout_chain(Table *table, Tid root);

/* Charges for a leap's fetches, which pin a page `reads` times and lock one `locks` times. */
void heap_charge_fetches(const Leap *leap, int reads, int locks);

/* heap_fetch, for an executor that has kept only the address of a row that it has seen. */
void heap_fetch_again(Accessor *self, Table *table, Tid tid);

/*
 * A condition of the scan's caller: a kept column lies between two datums, both included. The scan
 * may leave out rows that fail it, and then charges `row_ns` for each in its turn.
 */
typedef struct ScanBound {
    int column; /* -1 if there is none */
    int64_t lower, upper;
    double row_ns;
} ScanBound;

/* A sequential scan, a page at a time. It must not move between its beginning and its end. */
typedef struct HeapScan {
    HeapBuffer pinned;
    Ring *ring;
    ReadStream *stream;
    bool synchronized;
    Block blocks, next_block, blocks_left;
    void (*take_chunk)(struct HeapScan *scan); /* a parallel scan's: sets the last two anew */
    Patience patience;
    ScanBound bound; /* the caller may set it after heap_scan_begin */
    int visible;     /* on this page, with those that are left out */
    int count, taken;
    uint16_t offsets[MAX_HEAP_TUPLES];      /* of the page's visible tuples */
    uint16_t left_out[MAX_HEAP_TUPLES + 1]; /* before each of those, and after the last */
} HeapScan;

void heap_scan_begin(HeapScan *scan, Accessor *self, Table *table);

/* Returns false at the end. */
bool heap_scan_next_page(HeapScan *scan);

/* The next visible tuple, whose page is pinned; 0 at the end. */
static inline Tid heap_scan_next(HeapScan *scan)
{
    do {
        if (scan->left_out[scan->taken])
            accessor_spend(scan->pinned.self, scan->left_out[scan->taken] * scan->bound.row_ns);
        if (scan->taken < scan->count)
            return tid_make(scan->pinned.block, scan->offsets[scan->taken++]);
    } while (heap_scan_next_page(scan));
    return 0;
}

/* Safe to call again, and on a scan that is all zeros. */
void heap_scan_end(HeapScan *scan);
