/*
 * What page_cache.c, read_ahead.c and writeback.c share.
 *
 * No lock is modelled. Each change is made whole before any time passes, and a Segment or File is
 * never freed, so whoever sleeps with a pointer to one only has to read its sets again.
 */
#pragma once

#include "models/config/settings.h"
#include "models/kernel/device.h"
#include "models/kernel/page_cache.h"
#include "models/kernel/page_set.h"
#include "sim/map.h"

enum { SEGMENT_PAGES = (1 << 30) / PAGE_BYTES };

/* One file as the kernel sees it: an inode. */
typedef struct Segment {
    PageSet cached;
    PageSet referenced; /* since the clock hand last passed */
    PageSet dirty;      /* a page is clean again once it is in the device's queue */
    PageSet marked;     /* PG_readahead: to read one starts the next window */
    int position;       /* in the cache's `segments` */

    bool listed; /* among the dirty segments */
    struct Segment *older, *newer;
    Time dirtied_at;

    bool needs_sync;
    Time synced_at; /* when its last fsync ends */
} Segment;

struct File {
    PageCache *cache;
    int64_t pages;
    VECTOR(Segment *) segments;
    int number;
    bool removed;
};

/* Where one process's last read of one file ended (file_ra_state). */
typedef struct LastRead {
    const Task *reader;
    const File *file;
    int64_t end;
} LastRead;

enum { LAST_READ_SLOTS = 4096 };

struct PageCache {
    Machine *machine;
    Device device;
    bool tmpfs;
    int64_t capacity_pages, cached_pages, dirty_pages;
    VECTOR(File *) files;

    VECTOR(Segment *) segments;
    bool has_been_full; /* until then, nobody needs to know which pages are in use */
    int hand_segment, hand_word;

    LastRead *last_reads; /* a hash table in which a newcomer displaces the old entry */
    /* When each page that was asked for lately arrives. The older are forgotten once all have. */
    Map arrivals, older_arrivals;
    Time arrivals_end, older_arrivals_end;

    Segment *oldest_dirty, *newest_dirty;
    int64_t background_pages, free_run_pages, limit_pages;
    Time throttled_until; /* when the writers will have earned all that they have dirtied */
    Task flusher;
    Signal flusher_signal;
    bool flusher_has_timer;
};

static inline Segment *file_segment(const File *file, int64_t page)
{
    return file->segments.items[(uint64_t)page / SEGMENT_PAGES];
}

static inline int page_in_segment(int64_t page)
{
    return (int)((uint64_t)page % SEGMENT_PAGES);
}

/* The part of [page, end) that lies in `page`'s segment. */
typedef struct Extent {
    Segment *segment;
    int first, end;
} Extent;

static inline Extent file_extent(const File *file, int64_t page, int64_t end)
{
    int first = page_in_segment(page);
    return (Extent){file_segment(file, page), first,
                    (int)smaller(first + (end - page), SEGMENT_PAGES)};
}

static inline int64_t next_segment_start(int64_t page)
{
    return page - page_in_segment(page) + SEGMENT_PAGES;
}

/* Caches the pages, evicting others if need be, and returns how many were not cached before. */
int page_cache_admit(PageCache *cache, Extent extent);

/* For a task that has nothing to do before `time`, which may have passed. */
static inline void wait_for_device(Task *self, Time time)
{
    if (time > task_now(self))
        task_sleep_until(self, time);
}

void writeback_init(PageCache *cache);
/* Returns how many of the pages were clean. */
int writeback_mark_dirty(PageCache *cache, Extent extent, Time now);
void writeback_discard(PageCache *cache, Segment *segment, int first);
/* balance_dirty_pages, for a writer that has just dirtied that many. */
void writeback_balance(Task *self, PageCache *cache, int pages);
