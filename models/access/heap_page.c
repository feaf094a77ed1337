#include "models/access/heap_page.h"

#include "models/access/page_summary.h"

void page_mark_superseded(HeapPage *page, Tuple *tuple, Xid xid, uint32_t command)
{
    tuple->command = command;
    tuple->flags |= COMMAND_IS_CMAX;
    page_set_prunable(page, xid);
    if (page->summary)
        summary_note_superseded(page, tuple);
}

static size_t tuple_host_bytes(int values)
{
    return sizeof(Tuple) + values * sizeof(int64_t);
}

static Tuple *copy_tuple(TupleStore *store, const Tuple *header, const int64_t *values, int room)
{
    Tuple *tuple = room == store->kept && store->spare.count > 0
                       ? store->spare.items[--store->spare.count]
                       : arena_alloc(store->arena, tuple_host_bytes(room));
    *tuple = *header;
    for (int i = 0; i < store->kept; i++)
        tuple->values[i] = values[i];
    return tuple;
}

Tuple *tuple_create(TupleStore *store, const Tuple *header, const int64_t *values)
{
    return copy_tuple(store, header, values, store->kept);
}

void page_set_item(TupleStore *store, HeapPage *page, int offset, Item item)
{
    int needed = (int)larger(offset, page->count);
    if (needed > page->room) {
        /* A page that is being filled will soon need more; one that is full seldom does. */
        int more = (int)larger(2, smaller(needed, page->free_bytes / 64));
        page->items = arena_resize(store->arena, page->items, page->room * sizeof(Item),
                                   (needed + more) * sizeof(Item));
        page->room = (uint16_t)(needed + more);
    }
    page->all_ended = 0;
    if (page->summary)
        summary_note_item(page->summary, offset, item_is_tuple(item));
    page->items[offset - 1] = item;
    if (item.code == ITEM_UNUSED)
        page->surely_used = (uint16_t)smaller(page->surely_used, offset - 1);
}

int page_add_tuple(TupleStore *store, HeapPage *page, const Tuple *header, const int64_t *values)
{
    /* An unused line pointer serves before the array grows. */
    int offset = page->surely_used + 1;
    if (page->unused > 0) {
        while (page->items[offset - 1].code != ITEM_UNUSED)
            offset++;
        page->unused--;
        page->surely_used = (uint16_t)offset;
    } else {
        page->free_bytes -= LINE_POINTER_BYTES;
        offset = ++page->count;
    }
    page->free_bytes -= tuple_space(header->bytes);
    page_set_item(store, page, offset, (Item){tuple_create(store, header, values)});
    return offset;
}

/* The second member sets the steps. They wrap, so any two datums have one. */
static bool continues_run(TupleStore *store, HeapPage *page, const Tuple *header,
                          const int64_t *values)
{
    Tuple *run = page->run;
    if (page->items || run->xmin != header->xmin || run->command != header->command ||
        run->bytes != header->bytes || run->flags != header->flags)
        return false;

    int64_t *steps = run->values + store->kept;
    for (int i = 0; i < store->kept; i++) {
        uint64_t distance = (uint64_t)values[i] - (uint64_t)run->values[i];
        if (page->run_count == 1)
            steps[i] = (int64_t)distance;
        else if (distance != (uint64_t)steps[i] * page->run_count)
            return false;
    }
    return true;
}

int page_add_to_run(TupleStore *store, HeapPage *page, const Tuple *header, const int64_t *values)
{
    if (!page->run && !page->items)
        page->run = copy_tuple(store, header, values, 2 * store->kept);
    else if (!page->run || !continues_run(store, page, header, values))
        return page_add_tuple(store, page, header, values);

    page->free_bytes -= tuple_space(header->bytes) + LINE_POINTER_BYTES;
    page->run_count++;
    return ++page->count;
}

void page_clear_item(TupleStore *store, HeapPage *page, int offset, uintptr_t code)
{
    Tuple *tuple = page_header(page, offset);
    if (tuple)
        page->free_bytes += tuple_space(tuple->bytes);
    if (tuple && tuple != page->run)
        VECTOR_ADD(store->arena, store->spare) = tuple;
    page_set_item(store, page, offset, (Item){.code = code});
    page->unused += code == ITEM_UNUSED;
}

void page_trim(HeapPage *page)
{
    for (; page->count > 0 && page_item(page, page->count).code == ITEM_UNUSED; page->count--) {
        page->free_bytes += LINE_POINTER_BYTES;
        page->unused--;
    }
    page->run_count = (uint16_t)smaller(page->run_count, page->count);
}

void tuple_store_release(TupleStore *store)
{
    for (int i = 0; i < store->spare.count; i++)
        arena_release(store->arena, store->spare.items[i], tuple_host_bytes(store->kept));
    VECTOR_RELEASE(store->arena, store->spare);
    trails_release(&store->trails);
}

void page_release_items(TupleStore *store, HeapPage *page)
{
    for (int i = 0; page->items && i < page->count; i++)
        if (item_is_tuple(page->items[i]))
            arena_release(store->arena, page->items[i].tuple, tuple_host_bytes(store->kept));
    arena_release(store->arena, page->items, page->room * sizeof(Item));
    arena_release(store->arena, page->packed, page->room);
    page->items = NULL;
}

void page_destroy(TupleStore *store, HeapPage *page)
{
    page_release_items(store, page);
    if (!page->loaded_run)
        arena_release(store->arena, page->run, tuple_host_bytes(2 * store->kept));
    if (page->summary)
        summary_leave_trail(page->summary);
    arena_release(store->arena, page->summary, sizeof *page->summary);
    arena_release(store->arena, page, sizeof *page);
}
