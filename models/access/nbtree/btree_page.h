/*
 * B-tree pages, for the B-tree's own files.
 *
 * A page that has never changed stores nothing. A changed leaf keeps its loaded entries as a range
 * of ordinals, and lists only the entries that were added or marked dead, until something must
 * rearrange it. A changed inner page lists all its entries, each followed by the child's block.
 */
#pragma once

#include "models/access/nbtree/btree_loaded.h"

enum { METAPAGE = 0 };

typedef struct BTreePage {
    Lsn lsn;
    Key low, high; /* what belongs here: from `low`, and below `high` unless it is the rightmost */
    Block right;   /* 0 for none */
    int level;     /* 0 for a leaf */
    int used_bytes;
    uint32_t changes;
    int64_t loaded_first;
    int loaded_count;
    bool has_lists, deleted;
    Xid safe_xid;            /* of a deleted page: it can be reused once no snapshot is this old */
    uint32_t split_in_cycle; /* the tree's vacuum_cycle when it last split */
    EntryList entries;
} BTreePage;

struct BTree {
    Table *table;
    const IndexDefinition *definition;
    Fork *fork;
    Arena *arena;
    int columns, stride; /* the words of a leaf's entry */
    Block root;          /* 0 while the index is empty */
    int root_level;
    Lsn meta_lsn;
    bool has_killed; /* some scan has marked an entry dead */
    PageMap pages;
    LoadedIndex loaded;
    Trails trails[2]; /* of forward scans, and of backward ones */

    FreeSpaceMap free_space;
    uint32_t vacuum_cycle;       /* counts VACUUM's passes */
    VECTOR(Block) newly_deleted; /* by the latest pass */
    Block unoffered_pages;       /* deleted, but too lately for that pass to put them in the map */
};

/* NULL for a page as it was loaded. */
static inline BTreePage *btree_page(const BTree *tree, Block block)
{
    return page_map_get(&tree->pages, block);
}

/* The stored form of a loaded page, made now if it has none. */
BTreePage *btree_store_page(BTree *tree, Block block);

/* Of a page that the file has just grown by. */
BTreePage *btree_new_page(BTree *tree, Block block, int level);

static inline int page_stride(const BTree *tree, const BTreePage *page)
{
    return tree->stride + (page->level > 0);
}

static inline int page_entry_count(const BTree *tree, const BTreePage *page)
{
    return page->entries.count / page_stride(tree, page);
}

static inline int64_t *page_entry(const BTree *tree, const BTreePage *page, int position)
{
    return page->entries.items + position * page_stride(tree, page);
}

static inline int plain_entry_bytes(const BTree *tree)
{
    return posting_bytes(tree->definition->entry_bytes, 1);
}

/* Without its line pointer. */
static inline int page_entry_bytes(const BTree *tree, const BTreePage *page)
{
    return page->level > 0 ? tree->loaded.pivot_bytes : tree->definition->entry_bytes;
}

static inline int btree_page_free_bytes(const BTree *tree, const BTreePage *page)
{
    return BTREE_USABLE_BYTES - page->used_bytes - (page->right ? plain_entry_bytes(tree) : 0);
}

static inline bool btree_page_has_room(const BTree *tree, const BTreePage *page)
{
    return btree_page_free_bytes(tree, page) >= plain_entry_bytes(tree);
}

static inline bool key_is_right_of(const BTree *tree, const Key *key, const BTreePage *page)
{
    return page->right && entry_compare(key->words, page->high.words, tree->columns) >= 0;
}

/* Among the listed entries, the first that is not below `key`. */
int btree_page_search(const BTree *tree, const BTreePage *page, const int64_t *key);

/* Lists an entry there. It does not change `used_bytes`. */
void btree_page_list(BTree *tree, BTreePage *page, int position, const int64_t *entry);

/* Appends to `found` a leaf's entries between two keys, both included, dead ones too. */
void btree_leaf_read(const BTree *tree, Block block, const Key *lower, const Key *upper,
                     EntryList *found);

/* Lists all of a leaf's entries. */
void btree_leaf_expand(BTree *tree, Block block);

/* The end of the posting list, or plain entry, that starts there. */
int btree_list_end(const BTree *tree, const BTreePage *page, int first);

/* Sets `used_bytes` and `has_lists` of a page that lists all its entries. */
void btree_page_measure(const BTree *tree, BTreePage *page);

/* Marks one of a leaf's entries dead. */
void btree_leaf_kill(BTree *tree, BTreePage *page, const int64_t *entry);

/* A posting list has one line pointer, so it is dead only if all its entries are. */
void btree_leaf_settle_kills(const BTree *tree, BTreePage *page);

/* A page that a process has pinned and locked, as _bt_getbuf returns it. */
typedef struct IndexBuffer {
    Block block;
    Buffer *buffer;
} IndexBuffer;

static inline IndexBuffer btree_get_buffer(Accessor *self, BTree *tree, Block block,
                                           LWLockMode mode)
{
    Buffer *buffer = buffer_read(&self->buffers, tree->fork, block, NULL);
    buffer_lock(&self->buffers, buffer, mode);
    return (IndexBuffer){block, buffer};
}

static inline void btree_release_buffer(Accessor *self, IndexBuffer locked)
{
    buffer_unlock_release(&self->buffers, locked.buffer);
}

/* In ../redo/btree_redo.c. */
void *btree_copy_for_redo(Wal *wal, const PageChange *change, PageScope scope);

/* For the WAL record of a change to a locked page, which it counts. */
PageChange btree_change(BTree *tree, IndexBuffer locked, int data_bytes);

static inline void btree_log(Accessor *self, BTree *tree, IndexBuffer locked, WalKind kind,
                             int data_bytes)
{
    PageChange change = btree_change(tree, locked, data_bytes);
    accessor_log(self, tree->fork, kind, 0, &change, 1);
}

/* MarkBufferDirtyHint */
void btree_hint(Accessor *self, BTree *tree, IndexBuffer locked);

/* ---- btree_search.c ---- */

/* The page of that level where `key` belongs. Takes no simulated time. */
Block btree_locate(const BTree *tree, const Key *key, int level);

/* Fills the backend's copy of it. */
void btree_read_metapage(Accessor *self, BTree *tree, IndexMemory *memory);

/* _bt_moveright: past any splits since the link to the page was read. */
IndexBuffer btree_move_right(Accessor *self, BTree *tree, IndexBuffer locked, const Key *key,
                             LWLockMode mode);

/* _bt_search: the leaf where `key` belongs. Its block is 0 if the index has no pages yet. */
IndexBuffer btree_descend(Accessor *self, BTree *tree, IndexMemory *memory, const Key *key,
                          LWLockMode mode);

/* The greatest key below that one. */
Key key_before(Key key, int columns);

/* Copies the scan's entries of a leaf, and notes the next leaf. Takes no simulated time. */
void btree_scan_copy_leaf(BTreeScan *scan, Block block);

/* The one that comes after so many others, in the scan's direction. */
static inline int64_t *btree_scan_entry(const BTreeScan *scan, int taken)
{
    int position = scan->backward ? scan->count - 1 - taken : taken;
    return scan->entries.items + position * scan->tree->stride;
}

/* ---- btree_trail.c ---- */

/* Leaves have changed between those two entries or keys, both included. */
void btree_cut_trails(BTree *tree, const int64_t *low, const int64_t *high);

/*
 * Counts the dead entries ahead, if it can, in place of fetching them. A scan without a `heap` is a
 * check of uniqueness, which pins each entry's page anew.
 */
bool btree_scan_leap(BTreeScan *scan);

/* Before a scan takes its next entry. Returns whether it has moved on. */
static inline bool btree_scan_try_leap(BTreeScan *scan)
{
    const int few = 3;
    return (scan->count - scan->taken > few || scan->next_block) &&
           patience_runs_out(&scan->patience) && btree_scan_leap(scan);
}

/* ---- btree_grown.c ---- */

/* Gives the loaded entries the leaves that their insertion, row by row, would have left. */
void btree_grow_loaded(BTree *tree, bool deduplicate);

/* ---- btree_split_point.c ---- */

/*
 * _bt_findsplitloc: the first entry of the right half, on a page that lists all its entries and the
 * new one, at `added`. With `building`, the page is filled as CREATE INDEX would fill it.
 */
int btree_split_point(const BTree *tree, const BTreePage *page, int added, bool building);

/* ---- btree_split.c ---- */

/* Lists an entry in its place, which it returns, and counts its bytes. */
int btree_page_place(BTree *tree, BTreePage *page, const int64_t *entry);

/* Moves the entries from `split` on. It takes no time, so nobody sees the two pages half made. */
void btree_page_part(BTree *tree, BTreePage *left, int split, BTreePage *right, Block right_block);

/* Adds an entry to a locked page, splitting it and its parents as need be, and lets go of it. */
void btree_add_entry(Accessor *self, BTree *tree, IndexBuffer locked, const int64_t *entry);

/* Gives an empty index its first leaf, unless another process has just done so. */
void btree_plant_root(Accessor *self, BTree *tree);

/* ---- btree_cleanup.c ---- */

/* Merges equal keys on a leaf that lists all its entries. Returns how many posting lists grew. */
int btree_leaf_merge(const BTree *tree, BTreePage *page, bool expects_split);

/*
 * _bt_delete_or_dedup_one_page: tries to make room on a full leaf. `versions` says that the new
 * entry is probably another version of a row that is there already.
 */
void btree_make_room(Accessor *self, BTree *tree, IndexBuffer leaf, bool versions);

/* Removes the entries marked dead from a leaf that lists all of its own, and logs that. */
bool btree_remove_dead(Accessor *self, BTree *tree, IndexBuffer leaf, WalKind kind);

/* ---- btree_vacuum.c ---- */

/* _bt_allocbuf: an empty page, which is a deleted one if the free space map has any. */
IndexBuffer btree_allocate_page(Accessor *self, BTree *tree, int level);
