/*
 * `database.tables`: tables declared by their size and keys (docs/own-database.md). They become
 * set-up SQL, so that the simulator and a real server are given the same thing.
 */
#pragma once

#include "tools/input/scenario/parts.h"

enum { WIDEST_DECLARED_ROW = 8000 };

typedef struct DeclaredColumn {
    const char *name;
    int64_t distinct; /* 0 for a value of its own in each row */
    bool clustered;
    const char *parent;
} DeclaredColumn;

typedef struct DeclaredIndex {
    const char *name;
    const Node *columns;
    bool unique;
    int64_t bytes;
} DeclaredIndex;

typedef struct DeclaredTable {
    int64_t rows, bytes;
    int width, fillfactor;
    bool unlogged;
    const char *primary_key; /* NULL once it is read, if there is none */
    const Node *column_map, *index_list, *foreign_key_map;

    const char *name;
    Place place;
    VECTOR(DeclaredColumn) columns; /* all but the primary key and the filler */
    VECTOR(DeclaredIndex) indexes;
} DeclaredTable;

extern const Key declared_table_keys[];

/* Fills in the point's database.declared. `map` may be NULL. */
bool tables_read(const PointReader *reader, const Node *map);
void tables_write_sql(Point *point, const DeclaredTable *tables, int count);
