/*
 * A B-tree over the loaded rows, as formulas.
 *
 *     block 0      1 .. leaves      then each level above, up to the root
 *     metapage     per_leaf entries each      per_inner children each
 *
 * An entry is known by its *ordinal* in index order. That is its row's number if the rows were
 * loaded in key order; otherwise the entries are sorted once and kept. CREATE INDEX fills all
 * leaves alike; for an index that is older than its rows, see btree_grown.c.
 */
#pragma once

#include "models/access/nbtree/btree.h"

enum {
    BTREE_USABLE_BYTES = 8152,
    INNER_FILLFACTOR = 70,
    HEAP_POINTER_BYTES = 6,
    MAX_BTREE_LEVELS = 40,
};

/* An entry's last word is its Tid above these flags. */
enum {
    ENTRY_DEAD = 1,
    ENTRY_MERGED = 2 /* in the previous entry's posting list */,
    ENTRY_FLAG_BITS = 2
};

static inline int64_t pointer_word(Tid tid)
{
    return tid << ENTRY_FLAG_BITS;
}

static inline Tid entry_tid(const int64_t *entry, int columns)
{
    return entry[columns] >> ENTRY_FLAG_BITS;
}

static inline bool entry_keys_equal(const int64_t *one, const int64_t *other, int columns)
{
    for (int i = 0; i < columns; i++)
        if (one[i] != other[i])
            return false;
    return true;
}

static inline int entry_compare(const int64_t *one, const int64_t *other, int columns)
{
    for (int i = 0; i < columns; i++)
        if (one[i] != other[i])
            return one[i] < other[i] ? -1 : 1;
    Tid a = entry_tid(one, columns);
    Tid b = entry_tid(other, columns);
    return (a > b) - (a < b);
}

/*
 * The key between two neighbouring entries: the right one's, less its pointer if that is needless.
 */
Key entry_separator(const int64_t *left, const int64_t *right, int columns);

/* A posting list of that many pointers, or a plain entry for 1, with its line pointer. */
static inline int posting_bytes(int entry_bytes, int pointers)
{
    return LINE_POINTER_BYTES +
           (pointers == 1 ? entry_bytes : tuple_space(entry_bytes + pointers * HEAP_POINTER_BYTES));
}

typedef struct LoadedIndex {
    const LoadedHeap *heap;
    const IndexDefinition *definition;
    int64_t rows;        /* fewer than the heap's, in a partial index */
    int64_t first_row;   /* of the heap, from which the entries are taken in turn */
    bool is_scattered;   /* a partial index whose rows may be anywhere */
    bool leads_by_state; /* the first column has two values, and the others never fall */
    int columns;
    int kept_at[MAX_INDEX_COLUMNS];
    int64_t *sorted;                   /* NULL if the rows are in key order */
    const ColumnFormula *cycle;        /* or if this, the leading column's, gives their order */
    int64_t run_rows;                  /* or if each run of so many rows sorts as the first does */
    int64_t *run_order;                /* the rows of that run, in key order */
    const ColumnFormula *formula;      /* if that alone gives the keys */
    int64_t serial_first, serial_rows; /* if the keys simply count up; else 0 */
    int pointers_per_list;             /* 1 unless the build merged duplicates */
    bool has_lists;
    int64_t built_rows;    /* that CREATE INDEX found */
    int64_t built_entries; /* that it made of them */
    int64_t played_rows;   /* how many entries, from the lowest, btree_grow_loaded must insert */
    int64_t *leaf_firsts; /* each leaf's first ordinal, and then the rows; NULL if per_leaf tells */
    int per_leaf, per_inner;
    int pivot_bytes;                         /* of an inner page's entry, on average */
    int levels;                              /* 0 if there are no rows */
    Block first_block[MAX_BTREE_LEVELS + 1]; /* of each level, and then the file's size */
    int64_t leaves_below[MAX_BTREE_LEVELS];  /* one page of that level */
} LoadedIndex;

void loaded_index_build(LoadedIndex *index, Arena *arena, const LoadedHeap *heap,
                        const IndexDefinition *definition, bool deduplicate);
void loaded_index_release(LoadedIndex *index, Arena *arena);

/* Numbers the blocks of each level. */
void loaded_index_lay_out(LoadedIndex *index, int64_t leaves);

/* The ordinal of that leaf's first entry; after the last leaf, the number of rows. */
static inline int64_t loaded_index_first(const LoadedIndex *index, int64_t leaf)
{
    return index->leaf_firsts ? index->leaf_firsts[leaf]
                              : smaller(leaf * index->per_leaf, index->rows);
}

void loaded_index_entry(const LoadedIndex *index, int64_t ordinal, int64_t *entry);

int64_t loaded_index_search(const LoadedIndex *index, const Key *key);

/* The ordinal of the first entry that is not below `key`. */
static inline int64_t loaded_index_position(const LoadedIndex *index, const Key *key)
{
    uint64_t row = (uint64_t)key->words[0] - (uint64_t)index->serial_first;
    bool after = key->words[1] == INT64_MAX;
    if (likely(row < (uint64_t)index->serial_rows && (after || key->words[1] == INT64_MIN)))
        return (int64_t)row + after;
    return loaded_index_search(index, key);
}

/* The lowest key that belongs on that leaf (from 0), and the leaf that `key` belongs on. */
Key loaded_index_low_key(const LoadedIndex *index, int64_t leaf);
int64_t loaded_index_leaf(const LoadedIndex *index, const Key *key, int64_t position);
