/* A CSV file, as spreadsheets, R and people save it. Its columns go by their headings. */
#pragma once

#include "sim/arena.h"
#include "sim/error.h"

/* Both arrays have an item for each column that was asked for, in that order. */
typedef struct SheetRow {
    Place place;
    const char **texts;
    double *numbers; /* 0 unless the column is numeric */
} SheetRow;

typedef VECTOR(SheetRow) SheetRows;

/*
 * `wanted` lists the columns to read, with '|' between, and `numeric` those of them that hold
 * numbers. The headings are on the first line that has the first of them, in any letter case,
 * between commas, semicolons or tabs. Lines above it, empty rows and other columns are passed over.
 */
bool sheet_read(Arena *arena, const char *text, const char *path, const char *wanted,
                const char *numeric, SheetRows *rows, Error *error);
