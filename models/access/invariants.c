#include "models/access/invariants.h"

#include "models/access/nbtree/btree_page.h"

/* Committed, and not superseded by anybody who has committed or still may. */
static bool is_surely_live(const Tuple *tuple, const Transam *transam)
{
    if (tuple->flags & XMIN_INVALID ||
        (tuple->xmin != FROZEN_XID && !xid_peek_committed(transam, tuple->xmin)))
        return false;
    if (tuple->flags & (XMAX_INVALID | XMAX_LOCK_ONLY))
        return true;
    return !(tuple->flags & XMAX_IS_MULTI) && !xid_peek_committed(transam, tuple->xmax) &&
           !xid_peek_running(transam, tuple->xmax);
}

static const HeapPage *stored_page(Table *table, Block block)
{
    return page_map_get(&table->pages, block) ? table_page(table, block) : NULL;
}

static int live_versions_in_chain(Table *table, Tid root, const Transam *transam)
{
    const HeapPage *page = stored_page(table, tid_block(root));
    if (!page)
        return tid_block(root) < table->loaded.pages;

    Item first = page_item(page, tid_offset(root));
    int offset = item_is_redirect(first) ? (int)(first.code - ITEM_REDIRECT) : tid_offset(root);
    int live = 0;
    for (const Tuple *tuple = page_header(page, offset); tuple;) {
        live += is_surely_live(tuple, transam);
        const Tuple *next =
            tuple_is_hot_updated(tuple) ? page_header(page, tuple->next_offset) : NULL;
        tuple = next && (tuple->flags & XMAX_IS_MULTI || next->xmin == tuple->xmax) ? next : NULL;
    }
    return live;
}

/* A live version must be the one and only that its key's entries lead to. */
static void check_key(const BTree *tree, const int64_t *values, const Transam *transam,
                      const Process *self)
{
    Key lower = key_extreme(INT64_MIN);
    Key upper = key_extreme(INT64_MAX);
    EntryList entries = {0};
    int live = 0;

    if (!index_takes(tree->table->definition, tree->definition, values))
        return;
    for (int i = 0; i < tree->columns; i++) {
        int64_t datum = values[tree->loaded.kept_at[i]];
        if (datum == DATUM_NULL)
            return;
        lower.words[i] = upper.words[i] = index_word(tree->definition, i, datum);
    }
    for (Block block = btree_locate(tree, &lower, 0); block;) {
        const BTreePage *page = btree_page(tree, block);
        btree_leaf_read(tree, block, &lower, &upper, &entries);
        block = page && key_is_right_of(tree, &upper, page) ? page->right : 0;
    }
    for (int at = 0; at < entries.count; at += tree->stride)
        if (!(entries.items[at + tree->columns] & ENTRY_DEAD))
            live += live_versions_in_chain(tree->table,
                                           entry_tid(entries.items + at, tree->columns), transam);
    VECTOR_RELEASE(tree->arena, entries);
    CHECK(self, live == 1);
}

void table_check(Table *table, const Transam *transam, const Process *self)
{
    const PageMap *pages = &table->pages;

    for (Block block = pages->loaded ? 0 : pages->loaded_blocks; block < table->heap->blocks;
         block++) {
        const HeapPage *page = stored_page(table, block);
        if (!page)
            continue;

        /* The free space must add up. */
        int used = page->count * LINE_POINTER_BYTES;
        for (int offset = 1; offset <= page->count; offset++)
            if (page_header(page, offset))
                used += tuple_space(page_header(page, offset)->bytes);
        CHECK(self, page->free_bytes >= 0 && page->count <= MAX_HEAP_TUPLES);
        CHECK(self, table->past || used + page->free_bytes == HEAP_PAGE_USABLE_BYTES);

        for (int offset = 1; offset <= page->count; offset++) {
            const Tuple *tuple = page_header(page, offset);
            int64_t values[MAX_KEPT_COLUMNS];
            if (!tuple || tuple == table->loaded_header || !is_surely_live(tuple, transam))
                continue;
            table_read_values(table, tid_make(block, offset), values);
            for (int i = 0; i < table->definition->indexes.count; i++)
                if (table->definition->indexes.items[i].unique)
                    check_key(table->indexes[i], values, transam, self);
        }
    }
}
