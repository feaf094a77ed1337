/*
 * Reads of a file, with Linux's read-ahead: a miss that follows a miss of the page before
 * also asks for a small window of the next pages. When the reader reaches a window, the next one is
 * asked for, twice as large up to `read_ahead`, so the device works while the reader does.
 */
#include "models/kernel/page_cache_state.h"

enum { FIRST_WINDOW_PAGES = 4 };

static ReadAhead *state_of(const Task *reader, const File *file)
{
    uint64_t key = (uint64_t)file->number << 32 | (uint32_t)reader->process.number;
    return &file->cache->read_aheads[scramble(key) % READ_AHEAD_SLOTS];
}

/* Asks for those of the pages that are not cached, and returns when they will be. */
static Time fetch(const Task *self, File *file, int64_t first, int64_t end)
{
    int64_t missing = 0;

    end = smaller(end, file->pages);
    for (int64_t page = first; page < end; page = next_segment_start(page))
        missing += page_cache_admit(file->cache, file_extent(file, page, end));
    if (missing == 0)
        return 0;
    return device_read(&file->cache->device, task_now(self), missing * PAGE_BYTES);
}

static void open_window(const Task *self, File *file, int64_t start, int64_t pages)
{
    ReadAhead *state = state_of(self, file);
    int64_t largest = (int64_t)self->machine->costs.read_ahead / PAGE_BYTES;

    state->window_start = start;
    state->window_end = start + smaller(pages, largest);
    state->window_ready_at = fetch(self, file, start, state->window_end);
    file->read_in_sequence = true;
}

/* page_cache_sync_readahead, for a page that is not cached. Returns when it will have arrived. */
static Time read_missing(Task *self, File *file, int64_t page)
{
    task_spend(self, self->machine->costs.device_request + self->machine->costs.page_allocate);
    process_order(&self->process);

    ReadAhead *state = state_of(self, file);
    bool in_sequence = state->reader == self && state->file == file && state->last_miss == page - 1;
    *state = (ReadAhead){.reader = self, .file = file, .last_miss = page};

    Time ready_at = fetch(self, file, page, page + 1);
    if (in_sequence)
        open_window(self, file, page + 1, FIRST_WINDOW_PAGES);
    return ready_at;
}

/*
 * page_cache_async_readahead, for a page that counts as cached. If it is in the reader's window, it
 * may still be on its way, and the next window is due. Returns when it will have arrived.
 */
static Time continue_read_ahead(Task *self, File *file, int64_t page)
{
    ReadAhead state = *state_of(self, file);
    if (page < state.window_start || page >= state.window_end || state.reader != self ||
        state.file != file)
        return 0;
    /* A window that was all cached already ends the sequence. */
    if (state.window_ready_at == 0)
        return 0;

    const Costs *costs = &self->machine->costs;
    int64_t pages = state.window_end - state.window_start;
    task_spend(self, costs->device_request + pages * costs->page_allocate);
    process_order(&self->process);

    /* Another reader may have taken the slot in that time. */
    *state_of(self, file) = state;
    open_window(self, file, state.window_end, 2 * pages);
    return state.window_ready_at;
}

/* filemap_get_pages. A file on tmpfs is always in memory. */
IoHandle file_start_read(Task *self, File *file, int64_t first_page, int pages)
{
    PageCache *cache = file->cache;
    Time ready_at = 0;

    for (int64_t page = first_page;
         page < smaller(first_page + pages, file->pages) && !cache->tmpfs; page++) {
        Segment *segment = file_segment(file, page);
        int offset = page_in_segment(page);
        if (unlikely(!page_set_contains(&segment->cached, offset))) {
            ready_at = larger(ready_at, read_missing(self, file, page));
            continue;
        }
        if (unlikely(cache->has_been_full))
            page_set_add(&segment->referenced, cache->machine->arena, offset, offset + 1);
        if (unlikely(file->read_in_sequence))
            ready_at = larger(ready_at, continue_read_ahead(self, file, page));
    }
    return (IoHandle){file, ready_at, pages};
}

void file_wait(Task *self, IoHandle read)
{
    wait_for_device(self, read.ready_at);
    if (likely(!read.file->removed))
        task_spend(self, read.pages * self->machine->costs.page_read_cached);
}
