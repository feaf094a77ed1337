/* Creating and destroying a table together with its maps and indexes (heap.c, storage.c). */
#pragma once

#include "models/access/table.h"

/* Takes no simulated time. */
Table *table_from_definition(Storage *storage, const TableDefinition *definition, uint32_t relation,
                             bool with_rows);

/* Frees the host's memory. Its forks must have been dropped. */
void table_destroy(Table *table);

typedef VECTOR(Fork *) ForkList;

/* Appends them. */
void table_list_forks(const Table *table, ForkList *forks);
