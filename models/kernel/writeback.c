/*
 * How dirty pages reach the device (Linux's fs/fs-writeback.c and mm/page-writeback.c).
 *
 *   By age      Every writeback_interval the flusher writes the files that were first dirtied more
 *               than dirty_expire ago. The age is the file's, so all its pages go in one burst.
 *   By amount   Above dirty_background_ratio of the cache it writes files, oldest first.
 *   Throttling  From half way between that and dirty_ratio, writers sleep.
 *   On demand   sync_file_range and fsync.
 *
 * A burst keeps writeback_requests in the device's queue, and an fsync of any other file waits
 * behind them. That is what stalls commits. A tunable of 0 turns its rule off.
 */
#include "models/kernel/page_cache_state.h"

#include <math.h>

#define LONGEST_PAUSE (200 * MILLISECOND)
/* A writer runs up a debt of this much before it sleeps. */
#define SHORTEST_PAUSE (10 * MILLISECOND)

/* ---- The dirty segments, oldest first ---- */

static void unlist(PageCache *cache, Segment *segment)
{
    if (!segment->listed)
        return;
    segment->listed = false;
    *(segment->older ? &segment->older->newer : &cache->oldest_dirty) = segment->newer;
    *(segment->newer ? &segment->newer->older : &cache->newest_dirty) = segment->older;
}

static void count_cleaned(PageCache *cache, Segment *segment, int pages)
{
    cache->dirty_pages -= pages;
    if (segment->dirty.count == 0)
        unlist(cache, segment);
}

int writeback_mark_dirty(PageCache *cache, Extent extent, Time now)
{
    Segment *segment = extent.segment;
    int dirtied = page_set_add(&segment->dirty, cache->machine->arena, extent.first, extent.end);

    cache->dirty_pages += dirtied;
    segment->needs_sync = true;

    /* A file's age is that of its first dirty page, as in __mark_inode_dirty. */
    if (!segment->listed) {
        segment->listed = true;
        segment->dirtied_at = now;
        segment->older = cache->newest_dirty;
        segment->newer = NULL;
        *(segment->older ? &segment->older->newer : &cache->oldest_dirty) = segment;
        cache->newest_dirty = segment;
    }
    return dirtied;
}

void writeback_discard(PageCache *cache, Segment *segment, int first)
{
    count_cleaned(cache, segment,
                  page_set_remove_from(&segment->dirty, cache->machine->arena, first));
}

/* ---- Writing ---- */

/* The lowest unbroken run of ones. */
static uint64_t first_run(uint64_t bits)
{
    return bits & ~(bits + (bits & -bits));
}

/* Neighbouring pages make one request, of at most a word's worth: 512 kB. */
static void send_run(Task *self, PageCache *cache, Segment *segment, int word, uint64_t run)
{
    wait_for_device(self, device_has_room_at(&cache->device));
    task_spend(self, self->machine->costs.device_request);
    process_order(&self->process);

    int pages = page_set_remove_bits(&segment->dirty, cache->machine->arena, word, run);
    count_cleaned(cache, segment, pages);
    if (pages > 0)
        device_write(&cache->device, task_now(self), (int64_t)pages * PAGE_BYTES);
}

/* One pass, so that a writer who keeps dirtying pages cannot hold it up for ever. */
static void send_extent(Task *self, PageCache *cache, Extent extent)
{
    const PageSet *dirty = &extent.segment->dirty;
    int end_word = (int)smaller(divide_up(extent.end, WORD_PAGES), page_set_end_word(dirty));

    for (int word = extent.first / WORD_PAGES; word < end_word && dirty->count > 0; word++) {
        uint64_t bits = page_set_word(dirty, word);
        if (bits)
            bits &= page_range_word(word, extent.first, extent.end);
        for (; bits; bits &= ~first_run(bits))
            send_run(self, cache, extent.segment, word, first_run(bits));
    }
}

/* Pages that are dirtied meanwhile give the segment a new age. */
static void send_segment(Task *self, PageCache *cache, Segment *segment)
{
    unlist(cache, segment);
    send_extent(self, cache, (Extent){segment, 0, SEGMENT_PAGES});
}

void file_start_writeback(Task *self, File *file, int64_t first_page, int pages)
{
    int64_t end = first_page + pages;

    task_spend(self, self->machine->costs.system_call);
    for (int64_t page = first_page; page < smaller(end, file->pages);
         page = next_segment_start(page))
        send_extent(self, file->cache, file_extent(file, page, end));
}

void file_sync(Task *self, File *file)
{
    PageCache *cache = file->cache;

    task_spend(self, self->machine->costs.system_call);
    for (int i = 0; i < file->segments.count; i++) {
        Segment *segment = file->segments.items[i];
        if (segment->needs_sync) {
            send_segment(self, cache, segment);
            process_order(&self->process);

            /* The flush is a request of its own, which goes once the writes are done. */
            wait_for_device(self, cache->device.writes_end);
            task_spend(self, self->machine->costs.device_request);
            process_order(&self->process);
            segment->needs_sync = segment->dirty.count > 0;
            segment->synced_at = device_flush(&cache->device, task_now(self));
        }
        /* This may be the flush of another process, which has covered this one's writes. */
        wait_for_device(self, segment->synced_at);
    }
}

/* ---- The flusher ---- */

static bool has_too_much(const PageCache *cache)
{
    return cache->dirty_pages > cache->background_pages;
}

/*
 * wb_workfn. It writes while too much is dirty, and at each round of its timer it writes what has
 * expired. The timer starts with the first dirty page, and stops at a round that leaves none.
 */
static void flusher_main(void *argument)
{
    PageCache *cache = argument;
    Task *self = &cache->flusher;
    Time interval = (Time)self->machine->costs.writeback_interval;
    Time next_round = TIME_NEVER;

    for (;;) {
        task_wait(self, &cache->flusher_signal, next_round);
        if (!cache->flusher_has_timer && interval > 0)
            next_round = task_now(self) + interval;
        cache->flusher_has_timer = true;

        while (has_too_much(cache) && cache->oldest_dirty && task_now(self) < next_round)
            send_segment(self, cache, cache->oldest_dirty);
        if (task_now(self) >= next_round) {
            Time expired = task_now(self) - (Time)self->machine->costs.dirty_expire;
            while (cache->oldest_dirty && cache->oldest_dirty->dirtied_at <= expired)
                send_segment(self, cache, cache->oldest_dirty);
            cache->flusher_has_timer = cache->dirty_pages > 0;
            next_round = cache->flusher_has_timer ? task_now(self) + interval : TIME_NEVER;
        }
        cache->flusher_signal = has_too_much(cache) && cache->oldest_dirty;
    }
}

static int64_t share_of_cache(const PageCache *cache, double ratio)
{
    return ratio > 0 ? (int64_t)(ratio * cache->capacity_pages) : INT64_MAX / 2;
}

void writeback_init(PageCache *cache)
{
    const Costs *costs = &cache->machine->costs;

    cache->limit_pages = larger(share_of_cache(cache, costs->dirty_ratio), 2);
    cache->background_pages = share_of_cache(cache, costs->dirty_background_ratio);
    if (cache->background_pages >= cache->limit_pages)
        cache->background_pages = cache->limit_pages / 2;
    cache->free_run_pages = (cache->background_pages + cache->limit_pages) / 2;
    if (!cache->tmpfs)
        task_start(&cache->flusher, cache->machine, NULL, 0, flusher_main, cache);
    cache->flusher.title = "kernel flusher";
}

/* ---- Throttling ---- */

/* balance_dirty_pages, which slows writers down smoothly as the dirty pages near their limit. */
void writeback_balance(Task *self, PageCache *cache, int pages)
{
    if (!cache->flusher_signal && (!cache->flusher_has_timer || has_too_much(cache)))
        task_signal(self, &cache->flusher, &cache->flusher_signal);
    if (cache->dirty_pages <= cache->free_run_pages)
        return;

    /* The rate allowed is twice the device's where throttling starts, and 0 at the limit. */
    double set_point = (double)(cache->free_run_pages + cache->limit_pages) / 2;
    double error = (set_point - cache->dirty_pages) / (cache->limit_pages - set_point);
    double rate = self->machine->costs.device_write_rate * fmax(1 + error * error * error, 0);

    /* They all draw on one allowance, which gives each its share. */
    if (rate > 0) {
        Time now = task_now(self);
        Time debt = (Time)fmin((double)pages * PAGE_BYTES * SECOND / rate, LONGEST_PAUSE);
        cache->throttled_until =
            smaller(larger(cache->throttled_until, now) + debt, now + LONGEST_PAUSE);
        if (cache->throttled_until - now >= SHORTEST_PAUSE)
            task_sleep_until(self, cache->throttled_until);
    }
    while (cache->dirty_pages >= cache->limit_pages)
        task_sleep_until(self, task_now(self) + LONGEST_PAUSE);
}

double page_cache_dirty_share(const PageCache *cache)
{
    return (double)cache->dirty_pages / (double)larger(cache->background_pages, 1);
}

/* ---- The past of a run that has an age ---- */

static DirtyFile measure_file(const File *file)
{
    DirtyFile measured = {(double)file->pages, 0};
    for (int i = 0; i < file->segments.count; i++)
        measured.dirty += file->segments.items[i]->dirty.count;
    return measured;
}

DirtyFiles page_cache_dirty_files(const PageCache *cache, Arena *arena)
{
    DirtyFiles files = {0};
    for (int i = 0; i < cache->files.count; i++)
        VECTOR_ADD(arena, files) = measure_file(cache->files.items[i]);
    return files;
}

void page_cache_find_dirty_rates(const PageCache *cache, DirtyFiles files, double seconds)
{
    for (int i = 0; i < files.count; i++) {
        DirtyFile now = measure_file(cache->files.items[i]), *then = &files.items[i];
        *then = (DirtyFile){(now.pages - then->pages) / seconds,
                            fmax(now.dirty - then->dirty, 0) / seconds};
    }
}

/*
 * The flusher has emptied each file whenever it expired, and kept the sum below its background
 * limit, unless the device is too slow for that. A file that grows is dirty at its end.
 */
void page_cache_assume_dirty(PageCache *cache, DirtyFiles rates, Time now, Time age)
{
    const Costs *costs = &cache->machine->costs;
    Random random = random_stream(cache->machine->seed, 0, 0);
    Time cycle = (Time)(costs->dirty_expire + costs->writeback_interval / 2);
    Time since = costs->writeback_interval > 0 ? age % cycle : age;
    double rate = 0;

    for (int i = 0; i < rates.count; i++)
        rate += rates.items[i].dirty;
    double excess = (rate - costs->device_write_rate / PAGE_BYTES) * time_in_seconds(age);
    double total = excess > 0
                       ? fmin(excess + (double)cache->background_pages,
                              (double)(cache->free_run_pages + cache->limit_pages) / 2)
                       : fmin(rate * time_in_seconds(since), (double)cache->background_pages);

    for (int i = 0; rate > 0 && i < smaller(rates.count, cache->files.count); i++) {
        File *file = cache->files.items[i];
        int64_t pages =
            (int64_t)fmin(total * rates.items[i].dirty / rate, 4.0 * (double)file->pages);
        for (; pages > 0; pages--) {
            int64_t page = rates.items[i].pages > 0 ? larger(file->pages - pages, 0)
                                                    : (int64_t)random_below(&random, file->pages);
            writeback_mark_dirty(cache, file_extent(file, page, page + 1), now - since);
            page_cache_admit(cache, file_extent(file, page, page + 1));
        }
    }
}
