/*
 * B-tree indexes (nbtree/): descents, scans, insertion with its uniqueness check, and what a full
 * leaf does before it splits. ../README.md shows how they are stored.
 *
 * Left out: entries of different widths (all have the mean), and the fast root of a tree that has
 * thinned out.
 */
#pragma once

#include "models/access/table.h"

/* An index's columns, then one word for the heap pointer. Unused words do not count. */
typedef struct Key {
    int64_t words[MAX_INDEX_COLUMNS + 1];
} Key;

/* With INT64_MIN below every entry, and with INT64_MAX above. */
static inline Key key_extreme(int64_t word)
{
    Key key;
    for (int i = 0; i < LENGTH_OF(key.words); i++)
        key.words[i] = word;
    return key;
}

/* Entries end to end, each a Key's used words. */
typedef VECTOR(int64_t) EntryList;

/* Takes no simulated time. */
BTree *btree_create(Storage *storage, Table *table, int position);
void btree_destroy(BTree *tree);

/* The host's memory for an index over loaded rows: none unless they must be sorted. */
size_t btree_host_bytes(const LoadedHeap *heap, const IndexDefinition *index);

typedef struct BTreeScan {
    Accessor *self;
    BTree *tree;
    IndexMemory *memory;
    Key lower, upper; /* both included */
    bool backward;
    /*
     * Set by a caller that gives every entry to heap_fetch with this. The scan may then leave out
     * entries that lead to nothing, and charge for their fetches itself.
     */
    HeapBuffer *heap;
    bool by_hints; /* the fetches are FETCH_PRESENT, and not FETCH_VISIBLE */
    /* The caller will read each heap page once, later on. `heap` has only its last entry's block.
     */
    bool for_bitmap;
    int64_t left_out; /* entries that are not marked dead, since the scan began */
    Key from;         /* the bound that it starts at, or where it has leapt to */
    Patience patience;

    /* The matching entries of the current leaf, which is neither locked nor pinned. */
    EntryList entries;
    int count, taken;
    Block block, next_block; /* 0 for none */
    Key left_of_block;
    uint32_t changes; /* the leaf's count of them when it was read */
    bool killed_any;
} BTreeScan;

/* The caller has set the bounds and the direction. The scan's memory is kept for its next use. */
void btree_scan_begin(BTreeScan *scan, Accessor *self, OpenTable *open, int position);

/*
 * _bt_advance_array_keys: goes on to new bounds, beyond the old. It descends again only if they
 * begin neither on its leaf nor at the very start of the next.
 */
void btree_scan_advance(BTreeScan *scan);

/* The first entry between the keys, or NULL. It uses the scan's memory, and takes no time. */
const int64_t *btree_scan_peek(BTreeScan *scan, BTree *tree, const Key *lower, const Key *upper);

/* 0 at the end. */
Tid btree_scan_next(BTreeScan *scan);

/* The entry just returned leads to nothing that anybody can see. */
void btree_scan_kill(BTreeScan *scan);

void btree_scan_end(BTreeScan *scan);

/*
 * Adds an entry for the row with those kept columns. `unchanged` says that an update left this
 * index's columns alone. Returns false, and adds nothing, if a unique index has a live row with
 * that key; it first waits for any transaction that has yet to decide.
 */
bool btree_insert(Accessor *self, OpenTable *open, int position, const int64_t *values, Tid tid,
                  bool unchanged);

/* The entry of the row with those kept columns. Its unused words are 0. */
Key btree_entry_for(const BTree *tree, const int64_t *values, Tid tid);

/*
 * For `run.age`: sorts the entries and adds them with one descent for each leaf. The caller answers
 * for their uniqueness.
 */
void btree_insert_batch(Accessor *self, OpenTable *open, int position, Key *entries, int count,
                        bool unchanged);

/*
 * btbulkdelete, which `removes` the entries of the line pointers that VACUUM has listed, or else
 * btvacuumcleanup. `delay_point` is called before each page, and returns whether to go on.
 */
void btree_vacuum(Accessor *self, BTree *tree, Ring *ring, bool removes,
                  bool (*delay_point)(void *context), void *context);
