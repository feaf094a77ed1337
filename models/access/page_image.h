/*
 * The size of a full-page image under wal_compression (XLogCompressBackupBlock).
 *
 * There are no bytes to compress, so the size follows from what the rows are made of. Each tuple
 * keeps a few bytes for its line pointer and header, and each column keeps the bytes in which it
 * differs from the rows before it (Column.novel_bytes). Constants and padding all but vanish.
 */
#pragma once

#include "models/access/accessor.h"
#include "models/language/schema.h"

/* Works out what each method leaves of the fork's pages. `index` is NULL for the heap. */
void page_image_describe(Fork *fork, const TableDefinition *table, const IndexDefinition *index);

/* The image's length in a record. */
int page_image_bytes(const Settings *settings, const Fork *fork, int hole_bytes);

/* The same, and the caller spends the time to compress it. */
int page_image_make(Accessor *self, const Fork *fork, int hole_bytes);
