#include "models/access/past.h"

#include "sim/samplers.h"

#include <math.h>

/* After this many updates a page has forgotten how it began. */
enum { MOST_UPDATES_PLAYED = 400 };

static void play_visit(const Table *table, PagePast *past, Time ago)
{
    if (past->garbage_bytes > 0 &&
        prune_is_worthwhile(table, past->full, past->free_bytes - LINE_POINTER_BYTES)) {
        past->free_bytes += past->garbage_bytes;
        past->garbage_bytes = 0;
        past->full = false;
        past->changed_ago = ago;
    }
}

/* Between the last update and `until`, only the first read can find anything to prune. */
static void play_reads(const Table *table, PagePast *past, double rate, double until_ago_ns,
                       Random *random)
{
    if (rate <= 0 || past->updates == 0)
        return;
    double ago_ns = (double)past->changed_ago - sample_exponential(random) * SECOND / rate;
    if (ago_ns > until_ago_ns)
        play_visit(table, past, (Time)ago_ns);
}

static void play_update(const Table *table, PagePast *past, Time ago, bool needs_pointer,
                        bool indexed)
{
    int space = tuple_space(table->loaded.row_bytes);

    play_visit(table, past, ago);
    bool fits = past->free_bytes - LINE_POINTER_BYTES >= space;
    if (fits)
        past->free_bytes -= space + (needs_pointer ? LINE_POINTER_BYTES : 0);
    past->full = !fits;
    if (!fits || indexed)
        past->moved_ago = ago;
    if (past->garbage_bytes == 0)
        past->oldest_garbage_ago = ago;
    past->garbage_bytes += space;
    past->changed_ago = ago;
    past->updates++;
}

PagePast past_of_page(const Table *table, Block block)
{
    const TablePast *history = table->past;
    int rows = loaded_heap_rows_on(&table->loaded, block);
    PagePast past = {.changed_ago = TIME_NEVER,
                     .moved_ago = TIME_NEVER,
                     .free_bytes = loaded_heap_free_bytes(&table->loaded, block)};

    PageRates rates =
        history->page_rates[(int64_t)block * history->ranges / table->pages.loaded_blocks];
    if (rates.updates <= 0)
        return past;
    Random random = random_stream(history->seed, table->relation, block);
    double gap_ns = (double)SECOND / rates.updates;
    double ago_ns = (double)history->age;
    if (ago_ns > MOST_UPDATES_PLAYED * gap_ns)
        ago_ns = MOST_UPDATES_PLAYED * gap_ns;

    /* A row's first HOT update leaves a redirect for good; later ones reuse a line pointer. */
    while ((ago_ns -= gap_ns * sample_exponential(&random)) > 0) {
        bool first_of_its_row = (int)random_below(&random, rows) >= past.redirects;
        play_reads(table, &past, rates.reads, ago_ns, &random);
        play_update(table, &past, (Time)ago_ns, first_of_its_row,
                    random_unit(&random) < history->indexed_share);
        past.redirects += first_of_its_row && !past.full;
    }
    play_reads(table, &past, rates.reads, 0, &random);
    return past;
}

void past_apply(const TablePast *table_past, const PagePast *past, HeapPage *page)
{
    double share_of_age = 1 - (double)past->oldest_garbage_ago / (double)table_past->age;
    int64_t xids_before = (int64_t)(share_of_age * (double)table_past->xids);

    page->free_bytes = (int16_t)past->free_bytes;
    page->past_garbage_bytes =
        (uint16_t)smaller(past->garbage_bytes, HEAP_PAGE_USABLE_BYTES - past->free_bytes);
    page->prune_xid =
        past->garbage_bytes == 0
            ? INVALID_XID
            : table_past->first_xid + (Xid)clamp(xids_before, 0, table_past->xids - 1);
    page->lsn = past_lsn(table_past, past->changed_ago);
    page->past_redirects = (uint8_t)smaller(past->redirects, UINT8_MAX);
    page->full = past->full;
    page->all_visible = false;
}

void past_append(Table *table, const TablePast *past, Time age)
{
    LoadedHeap *heap = &table->loaded;

    loaded_heap_lay_out(heap,
                        heap->rows + (int64_t)(past->appended_per_second * time_in_seconds(age)),
                        heap->rows ? heap->row_bytes : past->appended_bytes);
    table->loaded_header->bytes = (uint16_t)heap->row_bytes;
    table->stats.live_rows = table->rows_at_vacuum = heap->rows;
    table->heap->blocks = table->pages.loaded_blocks = table->blocks_at_vacuum = heap->pages;
    file_grow(table->heap->file, heap->pages);
}

Time past_of_leaf(const Table *table, int64_t first_row, int rows)
{
    Block first = tid_block(loaded_heap_tid(&table->loaded, first_row));
    int64_t pages = divide_up(rows, table->loaded.rows_per_page);
    Time ago = TIME_NEVER;

    /* With no time since the redo point, every leaf needs an image whatever its past. */
    if (table->past->since_redo == 0)
        return ago;
    /* A leaf that gets an insert now has had at least its even share of them. */
    if (table->past->appended_per_second > 0) {
        Random random = random_stream(table->past->seed, table->relation, (uint64_t)first_row);
        double rate = table->past->appended_per_second * rows / (double)table->loaded.rows;
        ago = (Time)fmin(sample_exponential(&random) * SECOND / rate, (double)table->past->age);
    }
    for (Block block = first; block < smaller(first + pages, table->loaded.pages); block++)
        ago = smaller(ago, past_of_page(table, block).moved_ago);
    return ago;
}
