#include "models/kernel/page_cache_state.h"

PageCache *page_cache_create(Machine *machine, int64_t capacity_bytes)
{
    PageCache *cache = ARENA_NEW(machine->arena, PageCache);
    cache->machine = machine;
    cache->tmpfs = machine->profile->tmpfs;
    cache->capacity_pages =
        divide_up(capacity_bytes > 0 ? capacity_bytes : INT64_MAX / 2, PAGE_BYTES);
    cache->last_reads = ARENA_ARRAY(machine->arena, LastRead, LAST_READ_SLOTS);
    device_init(&cache->device, machine);
    writeback_init(cache);
    return cache;
}

/* ---- Eviction ---- */

/*
 * Stands for shrink_lruvec. A clock passes over 64 pages at a step, and evicts those that are clean
 * and have not been used since its last visit. The hand goes from a file's end to its start, which
 * a warm cache is the likeliest to need.
 */
static void evict_until_it_fits(PageCache *cache)
{
    Arena *arena = cache->machine->arena;

    cache->has_been_full = true;
    while (cache->cached_pages > larger(cache->capacity_pages, cache->dirty_pages)) {
        /* The hand moves on to the next segment that has a clean page. */
        while (cache->hand_word <= 0 || cache->hand_segment >= cache->segments.count) {
            if (--cache->hand_segment < 0 || cache->hand_segment >= cache->segments.count)
                cache->hand_segment = cache->segments.count - 1;
            const Segment *next = cache->segments.items[cache->hand_segment];
            bool has_clean_page = next->cached.count > next->dirty.count;
            cache->hand_word = has_clean_page ? page_set_end_word(&next->cached) : 0;
        }

        Segment *segment = cache->segments.items[cache->hand_segment];
        int word = --cache->hand_word;
        uint64_t spared =
            page_set_word(&segment->referenced, word) | page_set_word(&segment->dirty, word);
        cache->cached_pages -= page_set_remove_bits(&segment->cached, arena, word, ~spared);
        page_set_remove_bits(&segment->marked, arena, word, ~spared);
        page_set_remove_bits(&segment->referenced, arena, word, spared);
    }
}

int page_cache_admit(PageCache *cache, Extent extent)
{
    Arena *arena = cache->machine->arena;
    int admitted = page_set_add(&extent.segment->cached, arena, extent.first, extent.end);

    cache->cached_pages += admitted;
    bool full = cache->cached_pages > cache->capacity_pages;
    if (full || cache->has_been_full)
        page_set_add(&extent.segment->referenced, arena, extent.first, extent.end);
    if (full)
        evict_until_it_fits(cache);
    return admitted;
}

/* ---- Files ---- */

void file_grow(File *file, int64_t pages)
{
    PageCache *cache = file->cache;
    Arena *arena = cache->machine->arena;

    file->pages = larger(file->pages, pages);
    while ((int64_t)file->segments.count * SEGMENT_PAGES < pages) {
        Segment *segment = ARENA_NEW(arena, Segment);
        segment->position = cache->segments.count;
        VECTOR_ADD(arena, cache->segments) = segment;
        VECTOR_ADD(arena, file->segments) = segment;
    }
}

File *file_create(PageCache *cache, int64_t pages)
{
    Arena *arena = cache->machine->arena;
    File *file = ARENA_NEW(arena, File);
    *file = (File){.cache = cache, .number = cache->files.count};
    VECTOR_ADD(arena, cache->files) = file;
    file_grow(file, pages);
    return file;
}

int file_number(const File *file)
{
    return file->number;
}

static void admit_range(File *file, int64_t first, int64_t end)
{
    for (int64_t page = first; page < end; page = next_segment_start(page))
        page_cache_admit(file->cache, file_extent(file, page, end));
}

void page_cache_warm(PageCache *cache)
{
    /* A bisection finds the most pages that each file can have. */
    int64_t share = 0;
    for (int64_t step = (int64_t)1 << 40; step > 0; step /= 2) {
        int64_t total = 0;
        for (int i = 0; i < cache->files.count; i++)
            total += smaller(cache->files.items[i]->pages, share + step);
        if (total <= cache->capacity_pages)
            share += step;
    }

    for (int i = 0; i < cache->files.count; i++) {
        File *file = cache->files.items[i];
        admit_range(file, 0, smaller(file->pages, share));
    }
}

void file_warm(File *file)
{
    admit_range(file, larger(file->pages - file->cache->capacity_pages, 0), file->pages);
}

/*
 * generic_perform_write. A page that was not cached has to be allocated, and a writer that has
 * dirtied clean pages may be held back so that the device can keep up.
 */
void file_write(Task *self, File *file, int64_t first_page, int pages)
{
    PageCache *cache = file->cache;
    const Costs *costs = &self->machine->costs;
    int64_t end = first_page + pages;
    int allocated = 0;
    int dirtied = 0;

    if (file->removed)
        return;
    if (cache->tmpfs)
        allocated = (int)clamp(end - file->pages, 0, pages);
    file_grow(file, end);
    for (int64_t page = first_page; page < end && !cache->tmpfs; page = next_segment_start(page)) {
        Extent extent = file_extent(file, page, end);
        dirtied += writeback_mark_dirty(cache, extent, task_now(self));
        allocated += page_cache_admit(cache, extent);
    }

    task_spend(self, costs->system_call + pages * costs->page_write_cached +
                         allocated * costs->page_allocate);
    if (dirtied > 0)
        writeback_balance(self, cache, dirtied);
}

void file_allocate(Task *self, File *file, int64_t first_page, int pages)
{
    if (file->removed)
        return;
    file_grow(file, first_page + pages);
    /* Reading them back would need no device, so they count as cached. */
    admit_range(file, first_page, first_page + pages);
    task_spend(self, self->machine->costs.file_change);
}

/* truncate_inode_pages. It takes no time itself, and returns what the caller is to spend. */
static double cut_to(File *file, int64_t pages)
{
    PageCache *cache = file->cache;
    Arena *arena = cache->machine->arena;
    int64_t freed = 0;

    for (int64_t page = pages; page < file->pages; page = next_segment_start(page)) {
        Extent tail = file_extent(file, page, file->pages);
        writeback_discard(cache, tail.segment, tail.first);
        page_set_remove_from(&tail.segment->marked, arena, tail.first);
        page_set_remove_from(&tail.segment->referenced, arena, tail.first);
        freed += page_set_remove_from(&tail.segment->cached, arena, tail.first);
    }
    cache->cached_pages -= freed;
    file->pages = smaller(file->pages, pages);
    return cache->machine->costs.file_change + freed * cache->machine->costs.page_free;
}

void file_truncate(Task *self, File *file, int64_t pages)
{
    if (!file->removed)
        task_spend(self, cut_to(file, pages));
}

void file_remove(Task *self, File *file)
{
    PageCache *cache = file->cache;
    if (file->removed)
        return;

    double ns = cut_to(file, 0);
    for (int i = 0; i < file->segments.count; i++) {
        Segment *last = cache->segments.items[--cache->segments.count];
        last->position = file->segments.items[i]->position;
        cache->segments.items[last->position] = last;
    }
    VECTOR_RELEASE(cache->machine->arena, file->segments);
    file->removed = true;
    task_spend(self, ns);
}
