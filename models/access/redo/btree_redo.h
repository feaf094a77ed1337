/*
 * What a B-tree record tells a standby of a page, and how its own copy of the page then changes
 * (nbtxlog.c, without its buffers and locks).
 *
 * An insertion holds its entry, and every other record the whole page. Marks of dead entries are
 * left behind, since a standby's scans would ignore them.
 */
#pragma once

#include "models/access/nbtree/btree_page.h"

/* A block's data, as btree_copy_for_redo made it. */
typedef struct BTreeCopy BTreeCopy;

/* The page is locked exclusively. Takes no simulated time, and returns how many entries it has. */
int btree_redo(BTree *tree, Block block, const BTreeCopy *copy);

/*
 * The child whose split the page's new downlink completes, and whose flag for that redo clears.
 * 0 for a leaf, or if the record has the whole page.
 */
Block btree_redo_left_child(const BTree *tree, Block block, const BTreeCopy *copy);

/* Aborts unless a standby that has replayed everything has the primary's entries. For checks. */
void btree_redo_check(BTree *primary, BTree *standby, const Process *self);
