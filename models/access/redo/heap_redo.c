#include "models/access/redo/heap_redo.h"

#include "models/wal/stream.h"

enum { HAS_TUPLE = ITEM_CODES, XMIN_HINTS = XMIN_COMMITTED | XMIN_INVALID };

typedef struct CopiedItem {
    uint16_t offset, code;
} CopiedItem;

/* The items are followed by the tuples of those that have one. */
struct HeapCopy {
    HeapPage header; /* its pointers are not used */
    PageScope scope;
    int item_count;
    CopiedItem items[];
};

static size_t tuple_bytes(const Table *table)
{
    return sizeof(Tuple) + table->store.kept * sizeof(int64_t);
}

static size_t tuples_offset(int items)
{
    return sizeof(HeapCopy) + divide_up(items, 2) * 2 * sizeof(CopiedItem);
}

/* ---- On the primary ---- */

/* Both servers have the loaded rows as formulas, and only VACUUM knows what it has listed. */
static uint16_t logged_code(const HeapPage *page, int offset)
{
    Item item = page_item(page, offset);

    if (item_is_tuple(item) || (item.code == ITEM_IN_RUN && !page->loaded_run))
        return HAS_TUPLE;
    return item.code == ITEM_LISTED ? ITEM_DEAD : (uint16_t)item.code;
}

void *heap_copy_for_redo(Wal *wal, const PageChange *change, PageScope scope)
{
    Table *table = change->owner;
    Block block = buffer_block(change->buffer);
    const HeapPage *page = table_page(table, block);
    CopiedItem items[MAX_HEAP_TUPLES];
    int count = 0, tuples = 0;

    for (int i = 0; i < (scope == SCOPE_ITEMS ? LENGTH_OF(change->offsets) : page->count); i++) {
        uint16_t offset = scope == SCOPE_ITEMS ? change->offsets[i] : (uint16_t)(i + 1);
        uint16_t code = offset ? logged_code(page, offset) : ITEM_IN_RUN;
        if (code == ITEM_IN_RUN ||
            (code == HAS_TUPLE ? scope == SCOPE_POINTERS : scope == SCOPE_HINTS))
            continue;
        items[count++] = (CopiedItem){offset, code};
        tuples += code == HAS_TUPLE;
    }

    HeapCopy *copy = wal_data(wal, tuples_offset(count) + tuples * tuple_bytes(table));
    char *next = (char *)copy + tuples_offset(count);
    *copy = (HeapCopy){*page, scope, .item_count = count};
    for (int i = 0; i < count; i++) {
        copy->items[i] = items[i];
        if (items[i].code != HAS_TUPLE)
            continue;
        Tuple *tuple = (Tuple *)next;
        *tuple = *page_header(page, items[i].offset);
        tuple->flags &= ~HAS_SHORTCUT;
        table_read_values(table, tid_make(block, items[i].offset), tuple->values);
        next += tuple_bytes(table);
    }
    return copy;
}

/* ---- On the standby ---- */

bool heap_redo_clears_map(Table *table, Block block, const HeapCopy *copy)
{
    return copy->scope != SCOPE_HINTS &&
           (table_page_is_all_visible(table, block) > copy->header.all_visible ||
            table_page_is_all_frozen(table, block) > copy->header.all_frozen);
}

/* Without an xmax, XMAX_INVALID is a fact and no hint. */
static int xmax_hints(const Tuple *tuple)
{
    return tuple->xmax ? tuple->flags & (XMAX_COMMITTED | XMAX_INVALID) : 0;
}

static bool have_same_xmax(const Tuple *one, const Tuple *other)
{
    return one->xmax == other->xmax &&
           !((one->flags ^ other->flags) & (XMAX_IS_MULTI | XMAX_LOCK_ONLY));
}

/* The flags that redo leaves, given the header that the standby has, or NULL for a new tuple. */
static int replayed_flags(const Tuple *logged, const Tuple *own, const HeapCopy *copy,
                          bool is_image)
{
    if (copy->scope == SCOPE_HINTS)
        return (own->flags & ~(XMIN_HINTS | xmax_hints(own) | HAS_SHORTCUT)) |
               (logged->flags & XMIN_HINTS) |
               (have_same_xmax(own, logged) ? xmax_hints(logged) : 0);
    if (is_image)
        return logged->flags;

    /* XMIN_INVALID is logged only of a speculative insertion that was taken back. */
    int flags = logged->flags & ~(XMIN_COMMITTED | xmax_hints(logged));
    if (logged->xmin < copy->header.frozen_below)
        flags |= XMIN_COMMITTED;
    if (own)
        flags |= (own->flags & XMIN_HINTS) | (have_same_xmax(own, logged) ? xmax_hints(own) : 0);
    return flags;
}

/* Returns whether the tuple is new, or has changed. */
static bool restore_tuple(HeapBuffer *pinned, int offset, const Tuple *logged, const HeapCopy *copy,
                          bool is_image)
{
    TupleStore *store = &pinned->table->store;
    HeapPage *page = pinned->page;
    Tuple *own = page_header(page, offset);

    if (!own && copy->scope == SCOPE_HINTS)
        return false;
    Tuple header = copy->scope == SCOPE_HINTS ? *own : *logged;
    header.flags = (uint16_t)replayed_flags(logged, own, copy, is_image);
    if (own && own->flags == header.flags && own->xmax == header.xmax &&
        tuple_next(own) == tuple_next(&header))
        return false;

    if (own) {
        own = table_own_tuple(pinned->table, page, tid_make(pinned->block, offset));
        *own = header;
        page_set_item(store, page, offset, (Item){own});
    } else if (offset == page->count + 1 && page->unused == 0 && !header.xmax &&
               !(header.flags & HEAP_ONLY)) {
        page_add_to_run(store, page, &header, logged->values);
    } else {
        page_set_item(store, page, offset, (Item){tuple_create(store, &header, logged->values)});
        page->count = (uint16_t)larger(page->count, offset);
    }
    return true;
}

int heap_redo(HeapBuffer *pinned, const HeapCopy *copy, bool is_image)
{
    Table *table = pinned->table;
    HeapPage *page = pinned->page;
    const HeapPage *logged = &copy->header;
    const char *next = (const char *)copy + tuples_offset(copy->item_count);
    int changed = 0;

    if (page->has_unsaved_hints)
        heap_buffer_settle_hints(pinned, true);
    for (const CopiedItem *item = copy->items; item < copy->items + copy->item_count; item++) {
        if (item->code == HAS_TUPLE) {
            changed += restore_tuple(pinned, item->offset, (const Tuple *)next, copy, is_image);
            next += tuple_bytes(table);
        } else if (page_item(page, item->offset).code != item->code) {
            page_clear_item(&table->store, page, item->offset, item->code);
            changed++;
        }
    }
    if (copy->scope == SCOPE_HINTS)
        return changed;

    /* The primary has given back the line pointers that came free at the end. */
    for (; page->count > logged->count; page->count--, changed++)
        page_clear_item(&table->store, page, page->count, ITEM_UNUSED);
    page->run_count = (uint16_t)smaller(page->run_count, page->count);
    page->unused = logged->unused;
    page->free_bytes = logged->free_bytes;
    page->past_garbage_bytes = logged->past_garbage_bytes;
    page->prune_xid = logged->prune_xid;
    page->frozen_below = logged->frozen_below;
    page->all_visible = logged->all_visible;
    page->all_frozen = logged->all_frozen;
    return changed;
}

void heap_redo_check(Table *primary, Table *standby, const Process *self)
{
    for (Block block = 0; block < primary->heap->blocks; block++) {
        if (!page_map_get(&primary->pages, block) && !page_map_get(&standby->pages, block))
            continue;
        const HeapPage *theirs = table_store_page(primary, block);
        const HeapPage *own = table_store_page(standby, block);
        CHECK(self, own->count == theirs->count && own->all_visible == theirs->all_visible);

        for (int offset = 1; offset <= own->count; offset++) {
            const Tuple *one = page_header(theirs, offset), *other = page_header(own, offset);
            int64_t values[2][MAX_KEPT_COLUMNS];
            if (!one || !other) {
                CHECK(self, logged_code(own, offset) == logged_code(theirs, offset));
                continue;
            }
            CHECK(self, one->xmin == other->xmin && have_same_xmax(one, other));
            CHECK(self, tuple_next(one) == tuple_next(other));
            table_read_values(primary, tid_make(block, offset), values[0]);
            table_read_values(standby, tid_make(block, offset), values[1]);
            for (int i = 0; i < primary->store.kept; i++)
                CHECK(self, values[0][i] == values[1][i]);
        }
    }
}
