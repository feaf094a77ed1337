/*
 * Files, in pages of 8 kB, under Linux's page cache (mm/filemap.c, mm/readahead.c), with its
 * write-back (writeback.c here) and a device below it. The callers report the wait events.
 *
 * A File stands for all the 1 GB segment files of a relation's fork: each segment has its own age
 * and its own fsync. When the cache is full, a clock evicts clean pages that have not been used
 * since its last visit, which stands for the kernel's two LRU lists. On tmpfs every page is always
 * in memory and nothing is ever written back.
 *
 * Left out: the file system's metadata and journal, inode locks, and direct I/O.
 */
#pragma once

#include "models/machine/scheduler.h"

typedef struct PageCache PageCache;
typedef struct File File;

/* Also makes the device below it, and starts the kernel's flusher. A capacity of 0 is no limit. */
PageCache *page_cache_create(Machine *machine, int64_t capacity_bytes);

/* A file that is already on the device, clean, with that many pages (0 for a new one). */
File *file_create(PageCache *cache, int64_t pages);

/* Files are numbered from 0, in order of creation. */
int file_number(const File *file);

/*
 * Puts as much of the existing files into the cache as fits: the same number of pages from the
 * start of each, or all of a smaller one, which is what equal traffic to each would leave there.
 * Takes no simulated time.
 */
void page_cache_warm(PageCache *cache);

/* The same for a later file, as if it had just been written, and written back. */
void file_warm(File *file);

/* Grows a file by pages that are on the device and not cached. */
void file_grow(File *file, int64_t pages);

/* For `run.age`: how fast each file, by number, gathers dirty pages. */
typedef struct DirtyFile {
    double pages, dirty; /* at first what it has, and then what it gains in a second */
} DirtyFile;

typedef VECTOR(DirtyFile) DirtyFiles;

/* Call the second `seconds` after the first. */
DirtyFiles page_cache_dirty_files(const PageCache *cache, Arena *arena);
void page_cache_find_dirty_rates(const PageCache *cache, DirtyFiles files, double seconds);

/* Dirties, in a new cache, what writes at those rates would have left dirty after `age`. */
void page_cache_assume_dirty(PageCache *cache, DirtyFiles rates, Time now, Time age);

/* The dirty pages, as a share of the number at which the kernel starts to write them back. */
double page_cache_dirty_share(const PageCache *cache);

/*
 * A read in flight. It names no process, so any process can finish it. The device serves requests
 * in order, and so the time at which the pages will have arrived is known from the start.
 */
typedef struct IoHandle {
    const File *file;
    Time ready_at;
    int pages;
} IoHandle;

/*
 * Asks the device for each of the pages that is not cached, and does not wait for them. Misses in
 * sequence start the kernel's read-ahead.
 */
IoHandle file_start_read(Task *self, File *file, int64_t first_page, int pages);

/* Sleeps until the pages have arrived, and pays for copying them out of the cache. */
void file_wait(Task *self, IoHandle read);

/* posix_fadvise(POSIX_FADV_WILLNEED): asks for the pages that are not cached, and for no more. */
void file_advise(Task *self, File *file, int64_t first_page, int pages);

/* read() of one page, which blocks its caller. */
static inline void file_read(Task *self, File *file, int64_t page)
{
    file_wait(self, file_start_read(self, file, page, 1));
}

/* write(): a copy into the cache, which may grow the file, and may be throttled. */
void file_write(Task *self, File *file, int64_t first_page, int pages);

/* fallocate(): grows the file without dirtying the cache. */
void file_allocate(Task *self, File *file, int64_t first_page, int pages);

/* sync_file_range(): sends those pages to the device, and waits only for room in its queue. */
void file_start_writeback(Task *self, File *file, int64_t first_page, int pages);

/* fsync() of each segment that has been written since its last one, one after the other. */
void file_sync(Task *self, File *file);

/* Forgets the pages from `pages` on, dirty or not. */
void file_truncate(Task *self, File *file, int64_t pages);

/* unlink(). Late reads, writes and syncs by those who still hold the File do nothing. */
void file_remove(Task *self, File *file);
