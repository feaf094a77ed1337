/*
 * The simple LRU cache (slru.c) under pg_xact, pg_subtrans and the multixacts. Pages have no
 * contents here: the callers keep the facts, and come here to pay for reaching them.
 *
 *   page number mod banks -> bank: [slot][slot]...[slot]   its own LRU order
 *                                    each slot has an I/O lock
 *
 * A cache without banks is one bank. The control lock (the cache's, or the bank's) covers the slots
 * and the pages' contents, and is given up during I/O. There are no pins. The host finds a page or
 * a victim in one step, and charges for the slots that PostgreSQL would visit.
 *
 * Left out: the pages of a removed segment stay in the kernel's cache until they are evicted.
 */
#pragma once

#include "models/wal/sync_queue.h"
#include "models/wal/wal.h"

enum { SLRU_SEGMENT_PAGES = 32 };

typedef enum SlruSlotState { SLOT_VALID, SLOT_BEING_READ, SLOT_BEING_WRITTEN } SlruSlotState;

typedef struct SlruSlot SlruSlot;

struct SlruSlot {
    int page;
    SlruSlotState state;
    bool dirty;
    Lsn async_commit_lsn; /* WAL is flushed to here before the page is written */
    const Core *writer;   /* which had the page exclusively last */
    SlruSlot *older, *newer;
    LWLock io_lock;
};

typedef struct SlruBank {
    LWLock *lock;
    SlruSlot *slots;
    int size, used; /* the slots from `used` on have never held a page */
    SlruSlot *oldest, *newest;
    CacheLine recency; /* the counter and the stamps, which even readers write */
    SlruCounts *counts;
} SlruBank;

typedef struct Slru Slru;

/* A way to find a page: one file in slru_lookups/, and one name in mechanisms.h. */
typedef struct SlruLookup {
    /* Per-bank locks divide the cache into banks too, whatever the lookup. */
    bool needs_banks;
    bool goes_direct; /* it does not read through the slots */
    /* The time to reach `found`, or if that is NULL to learn that the page is absent. */
    double (*search_ns)(const Costs *costs, const Slru *slru, const SlruBank *bank,
                        const SlruSlot *found);
} SlruLookup;

/* What the SLRUs need of the rest of the server. */
typedef struct SlruStorage {
    Instance *instance;
    PageCache *page_cache;
    Wal *wal;
    SyncQueue *sync_queue;
} SlruStorage;

struct Slru {
    SlruStorage storage;
    SlruKind kind;
    const SlruLookup *lookup;
    File *file;
    int size, bank_count;
    SlruSlot *slots;
    SlruBank *banks;
    SlruCounts *bank_counts;
    int64_t loads, *loads_seen; /* pages that have come in, and those that each core knows of */
    int latest_page;            /* never evicted */
    int first_segment;          /* that has not been removed */
    VECTOR(SlruSlot *) slot_of_page;

    VECTOR(Slru *) shadows; /* none in an ordinary run */
    int64_t shadow_reads;   /* of a shadow */
};

/* Page 0 exists, and is in the cache. */
void slru_init(Slru *slru, SlruKind kind, int64_t size, SlruStorage storage);

/*
 * Adds a cache of another size that sees the same pages, takes no simulated time, and only counts
 * its reads. Only before any other use.
 */
void slru_add_shadow(Slru *slru, int64_t size);

/* As in pg_stat_slru. */
const char *slru_kind_name(SlruKind kind);

/* As if pages up to `latest` had been made in turn and written. Only while it is idle. */
void slru_skip_to(Slru *slru, int latest);

/*
 * Fills the empty slots with clean pages that nobody will want, in no order of age, as on a server
 * that has been up for long. New pages then land anywhere in the array, not at its start.
 */
void slru_warm(Slru *slru);

static inline SlruBank *slru_bank(const Slru *slru, int page)
{
    return &slru->banks[slru->bank_count > 1 ? page % slru->bank_count : 0];
}

static inline LWLock *slru_lock(const Slru *slru, int page)
{
    return slru_bank(slru, page)->lock;
}

/*
 * SimpleLruReadPage: the page's lock is held exclusively before and after, though not during I/O.
 * Without `while_written`, it also waits for a write of the page to finish.
 */
SlruSlot *slru_read(Proc *self, Slru *slru, int page, bool while_written);

/* SimpleLruReadPage_ReadOnly, with the release of the lock. */
void slru_consult(Proc *self, Slru *slru, int page);

/* Visits consecutive pages under the exclusive lock, which is changed only if theirs differ. */
void slru_visit_range(Proc *self, Slru *slru, int first_page, int last_page, bool change);

/*
 * SimpleLruZeroPage with its lock. Unless the SLRU is pg_subtrans, a primary logs that, and a
 * standby writes the page at once.
 */
void slru_add_page(Proc *self, Slru *slru, int page);

/* SimpleLruWriteAll */
void slru_write_all(Proc *self, Slru *slru);

/* Removes the files that hold only pages before `page`. */
void slru_remove_segments(Proc *self, Slru *slru, int page);

/* SimpleLruTruncate: the same, after it has emptied the slots of all pages before `page`. */
void slru_truncate(Proc *self, Slru *slru, int page);
