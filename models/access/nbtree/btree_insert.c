/* Finding the leaf for a new entry, and checking that its key is unique (_bt_doinsert). */
#include "models/access/heap_fetch.h"
#include "models/access/nbtree/btree_page.h"

#include <stdlib.h>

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

/* _bt_search_insert: returns the first leaf that could have the key, locked exclusively. */
static IndexBuffer find_leaf(Insertion *insertion)
{
    Accessor *self = insertion->self;
    BTree *tree = insertion->tree;
    IndexMemory *memory = insertion->memory;

    /*
     * With rising keys a backend goes straight to the rightmost leaf, unless it would have to wait.
     */
    if (memory->rightmost_leaf) {
        Buffer *buffer = buffer_read(&self->buffers, tree->fork, memory->rightmost_leaf, NULL);
        if (lwlock_try(&self->proc, &buffer->content, LW_EXCLUSIVE)) {
            const BTreePage *page = btree_store_page(tree, memory->rightmost_leaf);
            if (!page->right && page->level == 0 && btree_page_has_room(tree, page) &&
                entry_compare(insertion->first_equal.words, page->low.words, tree->columns) > 0) {
                accessor_spend(self, accessor_costs(self)->btree_search);
                return (IndexBuffer){memory->rightmost_leaf, buffer};
            }
            buffer_unlock(&self->buffers, buffer);
        }
        buffer_release(&self->buffers, buffer);
        memory->rightmost_leaf = 0;
    }

    const Key *key = insertion->checks_uniqueness ? &insertion->first_equal : &insertion->entry;
    IndexBuffer leaf;
    while (!(leaf = btree_descend(self, tree, memory, key, LW_EXCLUSIVE)).block)
        btree_plant_root(self, tree);
    return leaf;
}

/*
 * _bt_check_unique visits the heap for each equal entry, until one leads to a row. The first leaf
 * stays locked throughout, which keeps out others with this key.
 */
static Fetched check_unique(Insertion *insertion, IndexBuffer first)
{
    Accessor *self = insertion->self;
    BTree *tree = insertion->tree;
    BTreeScan equal = {self, tree, .upper = insertion->entry, .by_hints = true,
                       .from = insertion->first_equal};
    equal.upper.words[tree->columns] = INT64_MAX;

    for (IndexBuffer leaf = first;;) {
        Fetched fetched = {0};
        bool killed = false;

        btree_scan_copy_leaf(&equal, leaf.block);
        insertion->found_equal |= equal.count > 0;
        while (equal.taken < equal.count && !fetched.tid) {
            if (btree_scan_try_leap(&equal))
                continue;
            const int64_t *entry = btree_scan_entry(&equal, equal.taken++);
            if (entry[tree->columns] & ENTRY_DEAD)
                continue;
            HeapBuffer pinned = {.self = self, .table = tree->table};
            fetched = heap_fetch(&pinned, entry_tid(entry, tree->columns), FETCH_PRESENT);
            heap_buffer_release(&pinned);

            /*
             * An entry that nobody can use is marked LP_DEAD, which spares the next check a visit.
             */
            if (!fetched.tid && fetched.all_dead) {
                btree_leaf_kill(tree, btree_store_page(tree, leaf.block), entry);
                killed = true;
            }
        }
        if (killed) {
            btree_leaf_settle_kills(tree, btree_page(tree, leaf.block));
            btree_hint(self, tree, leaf);
        }

        /* Equal entries may go on in the next leaf. */
        if (leaf.block != first.block)
            btree_release_buffer(self, leaf);
        if (fetched.tid || !equal.next_block) {
            VECTOR_RELEASE(tree->arena, equal.entries);
            return fetched;
        }
        leaf = btree_get_buffer(self, tree, equal.next_block, LW_SHARED);
    }
}

Key btree_entry_for(const BTree *tree, const int64_t *values, Tid tid)
{
    Key entry = {0};
    for (int i = 0; i < tree->columns; i++)
        entry.words[i] = index_word(tree->definition, i, values[tree->loaded.kept_at[i]]);
    entry.words[tree->columns] = pointer_word(tid);
    return entry;
}

/* _bt_doinsert */
bool btree_insert(Accessor *self, OpenTable *open, int position, const int64_t *values, Tid tid,
                  bool unchanged)
{
    BTree *tree = open->table->indexes[position];
    Insertion insertion = {self, tree, &open->indexes[position], btree_entry_for(tree, values, tid),
                           .checks_uniqueness = tree->definition->unique};

    /* A key with a null equals no other. */
    for (int i = 0; i < tree->columns; i++)
        insertion.checks_uniqueness &=
            values[tree->loaded.kept_at[i]] != DATUM_NULL || tree->definition->nulls_equal;
    insertion.first_equal = insertion.entry;
    insertion.first_equal.words[tree->columns] = INT64_MIN;

    /* A rival whose transaction has yet to end is waited for, with no leaf locked. */
    IndexBuffer leaf = find_leaf(&insertion);
    while (insertion.checks_uniqueness) {
        Fetched rival = check_unique(&insertion, leaf);
        if (!rival.tid)
            break;
        btree_release_buffer(self, leaf);
        if (!rival.pending)
            return false;
        accessor_wait_for(self, rival.pending);
        leaf = find_leaf(&insertion);
    }

    /* _bt_findinsertloc steps right, taking each leaf before it lets go of the last. */
    const BTreePage *page;
    while (key_is_right_of(tree, &insertion.entry, page = btree_store_page(tree, leaf.block))) {
        IndexBuffer right = btree_get_buffer(self, tree, page->right, LW_EXCLUSIVE);
        btree_release_buffer(self, leaf);
        leaf = right;
    }

    /* Deleting or merging entries may spare a full leaf its split. */
    if (!btree_page_has_room(tree, page))
        btree_make_room(self, tree, leaf, unchanged || insertion.found_equal);
    if (!page->right && btree_page_has_room(tree, page) &&
        self->proc.instance->mechanisms.btree_fastpath &&
        insertion.memory->root_level >= FASTPATH_LEAST_ROOT_LEVEL)
        insertion.memory->rightmost_leaf = leaf.block;
    btree_add_entry(self, tree, leaf, insertion.entry.words);
    return true;
}

static int key_order(const void *left, const void *right)
{
    const int64_t *a = ((const Key *)left)->words, *b = ((const Key *)right)->words;
    int i = 0;
    while (i < MAX_INDEX_COLUMNS && a[i] == b[i])
        i++;
    return (a[i] > b[i]) - (a[i] < b[i]);
}

void btree_insert_batch(Accessor *self, OpenTable *open, int position, Key *entries, int count,
                        bool unchanged)
{
    BTree *tree = open->table->indexes[position];
    int in_order = 1;

    while (in_order < count && key_order(&entries[in_order - 1], &entries[in_order]) < 0)
        in_order++;
    if (in_order < count)
        qsort(entries, count, sizeof *entries, key_order);

    for (int done = 0; done < count; done++) {
        Insertion insertion = {self, tree, &open->indexes[position], entries[done],
                               .first_equal = entries[done]};
        IndexBuffer leaf = find_leaf(&insertion);
        BTreePage *page = btree_store_page(tree, leaf.block);

        /* The leaf's last entry goes in as any other does, and its record stands for them all. */
        while (done + 1 < count && !key_is_right_of(tree, &entries[done + 1], page) &&
               btree_page_has_room(tree, page))
            btree_page_place(tree, page, entries[done++].words);
        if (!btree_page_has_room(tree, page))
            btree_make_room(self, tree, leaf, unchanged);
        btree_add_entry(self, tree, leaf, entries[done].words);
    }
}
