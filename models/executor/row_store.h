/*
 * Rows that a node keeps (tuplestore.c, execGrouping.c). Of a table's row that is only its address,
 * as the snapshot keeps the version from being pruned. Each row has some Values of the node's own
 * before it, such as its keys.
 */
#pragma once

#include "models/executor/node.h"

typedef struct RowStore {
    Execution *execution;
    InputSet inputs;
    int own, stride; /* in Values */
    int count;
    VECTOR(Value) cells;
} RowStore;

/* Empties it, to take rows of those inputs. */
void row_store_reset(RowStore *store, Execution *execution, InputSet inputs, int own);

/* Gives back its memory, if that is much. */
void row_store_end(RowStore *store);

static inline Value *row_store_values(const RowStore *store, int row)
{
    return store->cells.items + (size_t)row * store->stride;
}

/* Adds the inputs' current rows, and returns the node's own values, which it is to fill in. */
Value *row_store_add(RowStore *store);

/* Makes a row the current one of its inputs. */
void row_store_restore(const RowStore *store, int row);

void row_store_move(RowStore *store, int to, int from);

/* ExecInitNullTupleSlot, for the side of an outer join that has no match. */
void execution_clear_rows(Execution *execution, InputSet inputs);

/* ---- Keys ---- */

typedef VECTOR(Value) Keys;

/* Returns whether none of them is null. */
bool keys_compute(ExecState *exec, const ExprList *exprs, Keys *keys);

/* Nulls are equal to each other. `order` gives the directions, or is NULL for ascending. */
int keys_compare(const Value *left, const Value *right, int count, const SortKey *order);

/* A store whose rows are found by their keys, which are the first of their own values. */
typedef struct RowTable {
    RowStore store;
    int key_count;
    VECTOR(int) buckets; /* a row's number + 1, as in `links` */
    VECTOR(int) links;
} RowTable;

void row_table_reset(RowTable *table, Execution *execution, InputSet inputs, int key_count,
                     int more);
void row_table_end(RowTable *table);

/* Returns the values that follow its keys. */
Value *row_table_add(RowTable *table, const Value *keys);

/* The next row with those keys after the row `after`, or the first if that is -1; or -1. */
int row_table_find(const RowTable *table, const Value *keys, int after);
