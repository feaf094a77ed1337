#include "models/executor/row_store.h"

#include <string.h>

enum { MOST_CELLS = 1 << 28, KEPT_CELLS = 1 << 10, FIRST_BUCKETS = 16 };

/* The first cell of an input. The fields of one that is not a table follow it. */
typedef struct Address {
    OpenTable *open;
    Tid tid; /* 1 for fields, and 0 if there is no row */
} Address;

_Static_assert(sizeof(Address) <= sizeof(Value), "an address takes one cell");

void row_store_reset(RowStore *store, Execution *execution, InputSet inputs, int own)
{
    store->execution = execution;
    store->inputs = inputs;
    store->own = store->stride = own;
    store->count = store->cells.count = 0;
    while (inputs)
        store->stride += 1 + execution->slots[input_set_take(&inputs)].entry->field_count;
}

void row_store_end(RowStore *store)
{
    if (store->cells.room > KEPT_CELLS)
        VECTOR_RELEASE(store->execution->exec->self->arena, store->cells);
}

Value *row_store_add(RowStore *store)
{
    ExecState *exec = store->execution->exec;
    int64_t cells = (int64_t)(store->count + 1) * store->stride + 1;

    if (unlikely(cells > MOST_CELLS || store->count == MOST_CELLS))
        exec_fail(exec,
                  "this statement sorts, hashes or stores more than %d rows, which is too many to "
                  "simulate; use smaller tables, or describe it by its pages",
                  store->count);
    VECTOR_RESERVE(exec->self->arena, store->cells, (int)cells);
    Value *own = row_store_values(store, store->count++), *cell = own + store->own;

    for (InputSet inputs = store->inputs; inputs;) {
        const Slot *slot = &store->execution->slots[input_set_take(&inputs)];
        Address address = {slot->open, !*slot->row ? 0 : slot->entry->definition ? slot->tid : 1};
        memcpy(cell++, &address, sizeof address);
        for (int i = 0; i < slot->entry->field_count; i++)
            *cell++ = slot_fields(slot)[i];
    }
    return own;
}

void row_store_restore(const RowStore *store, int row)
{
    const Value *cell = row_store_values(store, row) + store->own;

    for (InputSet inputs = store->inputs; inputs;) {
        Slot *slot = &store->execution->slots[input_set_take(&inputs)];
        Address address;
        memcpy(&address, cell++, sizeof address);
        for (int i = 0; i < slot->entry->field_count; i++)
            slot_fields(slot)[i] = *cell++;
        *slot->row = address.tid ? slot->values : NULL;
        if (!address.tid || !address.open)
            continue;
        slot->open = address.open;
        slot->tid = address.tid;
        if (slot->entry->needs_values)
            table_read_values(slot->open->table, slot->tid, slot->values);
    }
}

void row_store_move(RowStore *store, int to, int from)
{
    memmove(row_store_values(store, to), row_store_values(store, from),
            store->stride * sizeof(Value));
}

void execution_clear_rows(Execution *execution, InputSet inputs)
{
    while (inputs)
        execution->rows[input_set_take(&inputs)] = NULL;
}

/* ---- Keys ---- */

bool keys_compute(ExecState *exec, const ExprList *exprs, Keys *keys)
{
    bool known = true;

    VECTOR_RESERVE(exec->self->arena, *keys, exprs->count + 1);
    for (keys->count = 0; keys->count < exprs->count; keys->count++) {
        Value key = keys->items[keys->count] = exec_evaluate(exec, exprs->items[keys->count]);
        known &= key.kind > VALUE_NULL;
    }
    return known;
}

int keys_compare(const Value *left, const Value *right, int count, const SortKey *order)
{
    for (int i = 0; i < count; i++) {
        int nulls = (left[i].kind <= VALUE_NULL) - (right[i].kind <= VALUE_NULL);
        if (nulls)
            return order && order[i].nulls_first ? -nulls : nulls;
        int sign = left[i].kind <= VALUE_NULL ? 0 : value_compare(left[i], right[i]);
        if (sign)
            return order && order[i].descending ? -sign : sign;
    }
    return 0;
}

static int *bucket_of(const RowTable *table, const Value *keys)
{
    uint64_t hash = 0;
    for (int i = 0; i < table->key_count; i++)
        hash = value_hash(hash, keys[i]);
    return &table->buckets.items[hash & (uint64_t)(table->buckets.count - 1)];
}

static void link_row(RowTable *table, int row)
{
    int *bucket = bucket_of(table, row_store_values(&table->store, row));
    table->links.items[row] = *bucket;
    *bucket = row + 1;
}

static void rehash(RowTable *table, int buckets)
{
    Arena *arena = table->store.execution->exec->self->arena;

    VECTOR_RESERVE(arena, table->buckets, buckets);
    VECTOR_RESERVE(arena, table->links, buckets);
    table->buckets.count = buckets;
    memset(table->buckets.items, 0, buckets * sizeof(int));
    for (int row = 0; row < table->store.count; row++)
        link_row(table, row);
}

void row_table_reset(RowTable *table, Execution *execution, InputSet inputs, int key_count,
                     int more)
{
    row_store_reset(&table->store, execution, inputs, key_count + more);
    table->key_count = key_count;
    rehash(table, FIRST_BUCKETS);
}

void row_table_end(RowTable *table)
{
    row_store_end(&table->store);
    if (table->buckets.room > KEPT_CELLS) {
        VECTOR_RELEASE(table->store.execution->exec->self->arena, table->buckets);
        VECTOR_RELEASE(table->store.execution->exec->self->arena, table->links);
    }
}

Value *row_table_add(RowTable *table, const Value *keys)
{
    if (table->store.count == table->buckets.count)
        rehash(table, 2 * table->buckets.count);
    Value *values = row_store_add(&table->store);
    for (int i = 0; i < table->store.own; i++)
        values[i] = i < table->key_count ? keys[i] : value_null();
    link_row(table, table->store.count - 1);
    return values + table->key_count;
}

int row_table_find(const RowTable *table, const Value *keys, int after)
{
    int row = (after < 0 ? *bucket_of(table, keys) : table->links.items[after]) - 1;
    while (row >= 0 &&
           keys_compare(row_store_values(&table->store, row), keys, table->key_count, NULL))
        row = table->links.items[row] - 1;
    return row;
}
