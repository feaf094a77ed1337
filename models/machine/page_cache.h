/* Files, in pages of 8 kB, under the kernel's page cache. The callers report the wait events. */
#pragma once

#include "models/machine/scheduler.h"

typedef struct PageCache PageCache;
typedef struct File File;

/* Also makes the device below it, and starts the kernel's flusher. */
PageCache *page_cache_create(Machine *machine, int64_t capacity_bytes);

/* A file that is already on the device, clean, with that many pages (0 for a new one). */
File *file_create(PageCache *cache, int64_t pages);

/* Puts as much of the existing files into the cache as fits. Takes no simulated time. */
void page_cache_warm(PageCache *cache);

/* read(): a copy from the cache, or a wait for the device. */
void file_read(Task *self, File *file, int64_t page);

/* write(): a copy into the cache, which may grow the file, and may be throttled. */
void file_write(Task *self, File *file, int64_t first_page, int pages);

/* fallocate(): grows the file without dirtying the cache. */
void file_allocate(Task *self, File *file, int64_t first_page, int pages);

/* fsync() */
void file_sync(Task *self, File *file);

/* Forgets the pages from `pages` on, dirty or not. */
void file_truncate(Task *self, File *file, int64_t pages);

/* unlink(). Late reads, writes and syncs by those who still hold the File do nothing. */
void file_remove(Task *self, File *file);
