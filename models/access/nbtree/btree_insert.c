/* Finding the leaf for a new entry, and checking that its key is unique (_bt_doinsert). */
#include "models/access/heap_fetch.h"
#include "models/access/nbtree/btree_page.h"

/* In a smaller index a descent is cheap anyway. */
enum { FASTPATH_LEAST_ROOT_LEVEL = 2 };

typedef struct Insertion {
    Accessor *self;
    BTree *tree;
    IndexMemory *memory;
    Key entry;
    Key first_equal; /* below every entry with the same key */
    bool checks_uniqueness;
    bool found_equal;
} Insertion;

/* _bt_search_insert: with ascending keys a backend goes straight to the rightmost leaf. */
static IndexBuffer try_rightmost_leaf(Insertion *insertion)
{
    BufferUser *buffers = &insertion->self->buffers;
    BTree *tree = insertion->tree;
    IndexBuffer held = {insertion->memory->rightmost_leaf, NULL};

    held.buffer = buffer_read(buffers, tree->fork, held.block, NULL);
    if (lwlock_try(buffers->proc, &held.buffer->content, LW_EXCLUSIVE)) {
        const BTreePage *page = btree_store_page(tree, held.block);
        if (!page->right && page->level == 0 && btree_page_has_room(tree, page) &&
            entry_compare(insertion->first_equal.words, page->low.words, tree->columns) > 0) {
            accessor_spend(insertion->self, accessor_costs(insertion->self)->btree_search);
            return held;
        }
        buffer_unlock(buffers, held.buffer);
    }
    buffer_release(buffers, held.buffer);
    insertion->memory->rightmost_leaf = 0;
    return (IndexBuffer){0};
}

static IndexBuffer find_leaf(Insertion *insertion)
{
    const Key *key = insertion->checks_uniqueness ? &insertion->first_equal : &insertion->entry;
    IndexBuffer held =
        insertion->memory->rightmost_leaf ? try_rightmost_leaf(insertion) : (IndexBuffer){0};

    while (!held.block) {
        held =
            btree_descend(insertion->self, insertion->tree, insertion->memory, key, LW_EXCLUSIVE);
        if (!held.block)
            btree_plant_root(insertion->self, insertion->tree);
    }
    return held;
}

/* Visits the heap for each equal entry of one leaf, until one leads to a row. */
static Fetched check_leaf(Insertion *insertion, IndexBuffer held, const Key *last_equal)
{
    Accessor *self = insertion->self;
    BTree *tree = insertion->tree;
    EntryList equal = {0};
    Fetched fetched = {0};
    bool killed = false;

    btree_leaf_read(tree, held.block, &insertion->first_equal, last_equal, &equal);
    insertion->found_equal |= equal.count > 0;
    for (int at = 0; at < equal.count && !fetched.tid; at += tree->stride) {
        const int64_t *entry = equal.items + at;
        if (entry[tree->columns] & ENTRY_DEAD)
            continue;
        HeapBuffer pinned = {.self = self, .table = tree->table};
        fetched = heap_fetch(&pinned, entry_tid(entry, tree->columns), FETCH_PRESENT);
        heap_buffer_release(&pinned);
        if (!fetched.tid && fetched.all_dead) {
            btree_leaf_kill(tree, btree_store_page(tree, held.block), entry);
            killed = true;
        }
    }
    if (killed) {
        btree_leaf_settle_kills(tree, btree_page(tree, held.block));
        btree_hint(self, tree, held);
    }
    VECTOR_RELEASE(tree->arena, equal);
    return fetched;
}

/* _bt_check_unique. The first leaf stays locked throughout, which keeps out others with this key.
 */
static Fetched check_unique(Insertion *insertion, IndexBuffer first)
{
    BTree *tree = insertion->tree;
    Key last_equal = insertion->entry;
    last_equal.words[tree->columns] = INT64_MAX;

    for (IndexBuffer held = first;;) {
        Fetched fetched = check_leaf(insertion, held, &last_equal);
        const BTreePage *page = btree_store_page(tree, held.block);
        Block next = !fetched.tid && key_is_right_of(tree, &last_equal, page) ? page->right : 0;
        if (held.block != first.block)
            btree_release_buffer(insertion->self, held);
        if (!next)
            return fetched;
        held = btree_get_buffer(insertion->self, tree, next, LW_SHARED);
    }
}

/* _bt_stepright: takes the next leaf before it lets go of this one. */
static IndexBuffer step_to_own_leaf(Insertion *insertion, IndexBuffer held)
{
    BTree *tree = insertion->tree;
    const BTreePage *page;

    while (key_is_right_of(tree, &insertion->entry, page = btree_store_page(tree, held.block))) {
        IndexBuffer right = btree_get_buffer(insertion->self, tree, page->right, LW_EXCLUSIVE);
        btree_release_buffer(insertion->self, held);
        held = right;
    }
    return held;
}

bool btree_insert(Accessor *self, OpenTable *open, int position, const int64_t *values, Tid tid,
                  bool unchanged)
{
    BTree *tree = open->table->indexes[position];
    Insertion insertion = {self, tree, &open->indexes[position],
                           .checks_uniqueness = tree->definition->unique};

    for (int i = 0; i < tree->columns; i++) {
        insertion.entry.words[i] = values[tree->loaded.kept_at[i]];
        insertion.checks_uniqueness &= insertion.entry.words[i] != DATUM_NULL;
    }
    insertion.first_equal = insertion.entry;
    insertion.first_equal.words[tree->columns] = INT64_MIN;
    insertion.entry.words[tree->columns] = pointer_word(tid);

    IndexBuffer held = find_leaf(&insertion);
    while (insertion.checks_uniqueness) {
        Fetched rival = check_unique(&insertion, held);
        if (!rival.tid)
            break;
        btree_release_buffer(self, held);
        if (!rival.pending)
            return false;
        accessor_wait_for(self, rival.pending);
        held = find_leaf(&insertion);
    }

    held = step_to_own_leaf(&insertion, held);
    const BTreePage *page = btree_page(tree, held.block);
    if (!btree_page_has_room(tree, page))
        btree_make_room(self, tree, held, unchanged || insertion.found_equal);
    if (!page->right && btree_page_has_room(tree, page) &&
        self->proc.instance->mechanisms.btree_fastpath &&
        insertion.memory->root_level >= FASTPATH_LEAST_ROOT_LEVEL)
        insertion.memory->rightmost_leaf = held.block;
    btree_add_entry(self, tree, held, insertion.entry.words);
    return true;
}
