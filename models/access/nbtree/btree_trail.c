/* Leaping over the entries of an index that lead to dead versions: see ../trail.h. */
#include "models/access/heap_fetch.h"
#include "models/access/nbtree/btree_page.h"

/* A backward scan's positions are the entries' complements, so that they ascend too. */
static Position position_of(const BTree *tree, const int64_t *entry, bool backward)
{
    Position position = {0};
    for (int i = 0; i <= tree->columns; i++) {
        int64_t word = i < tree->columns ? entry[i] : entry_tid(entry, tree->columns);
        position.words[i] = backward ? ~word : word;
    }
    return position;
}

/* The bound from which a scan reads that entry first. */
static Key bound_at(const BTree *tree, const Position *position, bool backward)
{
    Key key = {0};
    for (int i = 0; i <= tree->columns; i++)
        key.words[i] = backward ? ~position->words[i] : position->words[i];
    key.words[tree->columns] = pointer_word(key.words[tree->columns] + backward);
    return key;
}

void btree_cut_trails(BTree *tree, const int64_t *low, const int64_t *high)
{
    for (int backward = 0; backward <= 1; backward++) {
        if (tree->trails[backward].list.count == 0)
            continue;
        Position from = position_of(tree, backward ? high : low, backward);
        Position to = position_of(tree, backward ? low : high, backward);
        trails_cut(&tree->trails[backward], &from, &to);
    }
}

static bool explore_leaf(Scout *scout, const BTreeScan *ahead)
{
    const BTree *tree = ahead->tree;

    for (int i = 0; i < ahead->count; i++) {
        const int64_t *entry = btree_scan_entry(ahead, i);
        Position position = position_of(tree, entry, ahead->backward);
        if (!scout_arrive(scout, &position) ||
            (!(entry[tree->columns] & ENTRY_DEAD) &&
             !heap_scout_chain(scout, tree->table, entry_tid(entry, tree->columns))))
            return false;
        scout->here.steps.entries++;
    }
    return true;
}

static void explore(Scout *scout, void *context)
{
    BTreeScan ahead = *(const BTreeScan *)context;
    BTree *tree = ahead.tree;

    ahead.entries = (EntryList){0};
    ahead.from = bound_at(tree, &scout->here.position, ahead.backward);
    Block leaf = btree_locate(tree, &ahead.from, 0);
    do
        btree_scan_copy_leaf(&ahead, leaf);
    while (explore_leaf(scout, &ahead) && (leaf = ahead.next_block) &&
           scout_read(scout, tree->fork, leaf));
    VECTOR_RELEASE(tree->arena, ahead.entries);
}

/* How many of the leaf's entries come before a position. */
static int entries_before(const BTreeScan *scan, const Key *bound)
{
    int low = scan->taken;
    for (int high = scan->count; low < high;) {
        int middle = (low + high) / 2;
        bool below =
            entry_compare(btree_scan_entry(scan, middle), bound->words, scan->tree->columns) < 0;
        if (below != scan->backward)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/*
 * How often the scan would have pinned a heap page. It may have the first one already, and it will
 * itself read the last one if the next entry leads there too.
 */
static int heap_reads(const BTreeScan *scan, const Leap *leap)
{
    int columns = scan->tree->columns;
    const int64_t *entry = btree_scan_entry(scan, scan->taken);
    Block first = tid_block(entry_tid(entry, columns));
    Block next = tid_block(entry_tid(scan->from.words, columns));
    bool has_first = (scan->heap->buffer || scan->for_bitmap) && scan->heap->block == first;
    int reads = leap->steps.pages;

    if (!(entry[columns] & ENTRY_DEAD))
        reads += !has_first - (leap->from.block != first);
    if (reads == 0)
        return 0;
    heap_buffer_release(scan->heap);
    scan->heap->block = NO_BLOCK;
    return reads - (next == leap->to.block);
}

bool btree_scan_leap(BTreeScan *scan)
{
    Accessor *self = scan->self;
    BTree *tree = scan->tree;
    Table *table = tree->table;
    const int64_t *entry = btree_scan_entry(scan, scan->taken);
    Trails *trails = &tree->trails[scan->backward];
    if (!reread_is_possible(&self->buffers))
        return false;

    Leap leap = {
        self,
        trails,
        table->heap,
        position_of(tree, entry, scan->backward),
        position_of(tree, scan->backward ? scan->lower.words : scan->upper.words, scan->backward),
        .by_snapshot = !scan->by_hints,
        .may_begin = entry[tree->columns] & ENTRY_DEAD ||
                     heap_may_scout_chain(table, entry_tid(entry, tree->columns)),
        explore,
        scan};
    if (!leap_begin(&leap, &scan->patience))
        return false;

    /* The scan has paid for the entries of its own leaf, and will read the last leaf itself. */
    Steps steps = leap.steps;
    int leaves = (int)larger(steps.leaves - 1, 0);
    int unpaid = steps.leaves > 0 ? (int)larger(steps.entries - (scan->count - scan->taken), 0) : 0;
    scan->from = bound_at(tree, &leap.to.position, scan->backward);
    scan->left_out += steps.fetches;
    int reads = scan->heap ? heap_reads(scan, &leap) : steps.fetches;
    heap_charge_fetches(&leap, reads, scan->for_bitmap ? reads : steps.fetches);
    reread_charge(&self->buffers, tree->fork, &leap.costs, leaves, leaves);
    if (scan->heap)
        accessor_spend(self, (unpaid + leaves) * accessor_costs(self)->btree_entry);
    heap_note_dead_versions(self, table, leap_land(&leap));

    scan->taken = steps.leaves > 0 ? scan->count : entries_before(scan, &scan->from);
    if (steps.leaves > 0) {
        scan->left_of_block = scan->from;
        scan->next_block = btree_locate(tree, &scan->from, 0);
    }
    return true;
}
