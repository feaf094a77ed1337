/*
 * Reads of a file, with Linux's read-ahead. A miss that directly follows the reader's last read
 * asks for a larger window, and marks a page in it. Whoever reaches a marked page asks for the next
 * window, twice as large up to `read_ahead`, so the device works while the reader does.
 *
 * Left out: the guess, from the cached pages before a miss, that several readers take turns.
 */
#include "models/kernel/page_cache_state.h"

#include <string.h>

enum { LEAST_ARRIVALS_FORGOTTEN = 1024 };

static uint64_t key_in(const File *file, int64_t number)
{
    return (uint64_t)file->number << 32 | (uint32_t)number;
}

static bool is_cached(const File *file, int64_t page)
{
    return page_set_contains(&file_segment(file, page)->cached, page_in_segment(page));
}

/* The first page of [page, end) that is cached, or that is not; or else `end`. */
static int64_t first_that_is(bool cached, const File *file, int64_t page, int64_t end)
{
    while (page < end && is_cached(file, page) != cached)
        page++;
    return page;
}

/* Sends one request to the device. Its pages count as cached at once, with a time of arrival. */
static void request(const Task *self, File *file, int64_t first, int64_t end)
{
    PageCache *cache = file->cache;
    Time now = task_now(self);

    if (cache->arrivals.count >= LEAST_ARRIVALS_FORGOTTEN &&
        now - TASK_LOOKAHEAD > cache->older_arrivals_end) {
        Map emptied = cache->older_arrivals;
        if (emptied.count > 0)
            memset(emptied.entries, 0, emptied.room * sizeof *emptied.entries);
        emptied.count = 0;
        cache->older_arrivals = cache->arrivals;
        cache->older_arrivals_end = cache->arrivals_end;
        cache->arrivals = emptied;
    }

    Time ready_at = device_read(&cache->device, now, (end - first) * PAGE_BYTES);
    cache->arrivals_end = larger(cache->arrivals_end, ready_at);
    for (int64_t page = first; page < end && ready_at > now; page++)
        map_place(&cache->arrivals, cache->machine->arena, key_in(file, page))->integer = ready_at;
    for (int64_t page = first; page < end; page = next_segment_start(page))
        page_cache_admit(cache, file_extent(file, page, end));
}

/* page_cache_ra_unbounded: a request for each run of missing pages. `marked` may be -1. */
static void fetch(Task *self, File *file, int64_t first, int64_t end, int64_t marked)
{
    const Costs *costs = &self->machine->costs;

    for (int64_t page = first, run_end;; page = run_end) {
        end = smaller(end, file->pages);
        page = first_that_is(false, file, page, end);
        run_end = first_that_is(true, file, page, end);
        if (page >= end)
            return;
        task_spend(self, costs->device_request + (double)(run_end - page) * costs->page_allocate);
        process_order(&self->process);

        /* Another process may have asked for some of them in that time, or have cut the file. */
        run_end = first_that_is(true, file, page, smaller(run_end, file->pages));
        if (run_end > page)
            request(self, file, page, run_end);
        if (page <= marked && marked < run_end)
            page_set_add(&file_segment(file, marked)->marked, self->machine->arena,
                         page_in_segment(marked), page_in_segment(marked) + 1);
    }
}

static int64_t largest_window(const Task *self, int64_t wanted)
{
    int64_t limit = (int64_t)self->machine->costs.read_ahead / PAGE_BYTES;
    return limit > 0 ? larger(limit, wanted) : 0;
}

/* page_cache_sync_ra, for a read that lacks `page` and wants that many pages from it on. */
static void read_missing(Task *self, File *file, int64_t page, int64_t wanted, bool in_sequence)
{
    int64_t largest = largest_window(self, wanted);
    int64_t window = 32 * wanted <= largest  ? 4 * wanted
                     : 4 * wanted <= largest ? 2 * wanted
                                             : largest;

    if (in_sequence && largest > 0)
        fetch(self, file, page, page + window, page + (window > wanted ? wanted : window / 2));
    else
        fetch(self, file, page, page + wanted, -1);
}

/* page_cache_async_ra, at a marked page. The cached pages after it are the last window. */
static void continue_read_ahead(Task *self, File *file, int64_t page, int64_t wanted)
{
    int64_t largest = largest_window(self, wanted);
    int64_t start = first_that_is(false, file, page + 1, smaller(page + largest + 1, file->pages));
    int64_t last = start - page + wanted;

    if (start - page <= largest)
        fetch(self, file, start, start + smaller((16 * last < largest ? 4 : 2) * last, largest),
              start);
}

/* filemap_get_pages. A file on tmpfs is always in memory. */
IoHandle file_start_read(Task *self, File *file, int64_t first_page, int pages)
{
    PageCache *cache = file->cache;
    int64_t end = first_page + pages, follows = 0;
    Time ready_at = 0;

    if (cache->tmpfs)
        return (IoHandle){file, 0, pages};
    /* Until the device has been asked for something, nobody needs to know what was read last. */
    if (unlikely(cache->arrivals_end > 0)) {
        LastRead *last =
            &cache->last_reads[scramble(key_in(file, self->process.number)) % LAST_READ_SLOTS];
        follows = last->reader == self && last->file == file ? last->end : 0;
        *last = (LastRead){self, file, end};
    }

    for (int64_t page = first_page; page < smaller(end, file->pages); page++) {
        Segment *segment = file_segment(file, page);
        int offset = page_in_segment(page);
        if (unlikely(!page_set_contains(&segment->cached, offset)))
            read_missing(self, file, page, end - page, page == follows);
        else if (unlikely(cache->has_been_full))
            page_set_add(&segment->referenced, cache->machine->arena, offset, offset + 1);

        if (unlikely(segment->marked.count > 0) &&
            page_set_remove_bits(&segment->marked, cache->machine->arena, offset / WORD_PAGES,
                                 (uint64_t)1 << offset % WORD_PAGES))
            continue_read_ahead(self, file, page, end - page);
        if (unlikely(cache->arrivals_end > task_now(self)))
            ready_at = larger(ready_at,
                              larger(map_get(&cache->arrivals, key_in(file, page)).integer,
                                     map_get(&cache->older_arrivals, key_in(file, page)).integer));
    }
    return (IoHandle){file, ready_at, pages};
}

void file_wait(Task *self, IoHandle read)
{
    const Costs *costs = &self->machine->costs;

    wait_for_device(self, read.ready_at);
    if (likely(!read.file->removed))
        task_spend(self, costs->page_read_cached *
                             (read.pages - (read.pages - 1) * costs->read_call_share));
}

void file_advise(Task *self, File *file, int64_t first_page, int pages)
{
    const Costs *costs = &self->machine->costs;

    /* Like a read, it finds the file and looks in its cache, but it copies nothing. */
    task_spend(self, costs->page_read_cached * costs->read_call_share);
    if (!file->cache->tmpfs)
        fetch(self, file, first_page, first_page + pages, -1);
}
