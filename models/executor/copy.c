/* COPY FROM (copyfrom.c): rows are gathered into batches, which fill whole pages through a ring. */
#include "models/access/pending_sync.h"
#include "models/buffer/ring.h"
#include "models/executor/node.h"
#include "models/language/expr_tree.h"

#include <string.h>

enum { BATCH_ROWS = 1000, BATCH_BYTES = 65535 };

typedef struct Copy {
    PlanState node;
    BufferPool *pool;
    BulkInsert bulk;
    VECTOR(int64_t) values;
    NewTuple rows[BATCH_ROWS];
    Tid tids[BATCH_ROWS];
} Copy;

/* CopyMultiInsertBufferFlush */
static void write_rows(Copy *copy, NewTuple *rows, int count)
{
    Slot *slot = copy->node.slot;
    const TableDefinition *table = slot->open->table->definition;

    exec_spend(slot->exec, count * exec_costs(slot->exec)->row_copy);
    heap_multi_insert(slot->exec->self, slot->open, &copy->bulk, rows, count, copy->tids);
    for (int i = 0;
         i < count && table->indexes.count + table->foreign_keys.count + table->triggers.count > 0;
         i++) {
        int violated = index_new_row(slot, rows[i].values, copy->tids[i], NULL);
        if (violated >= 0)
            fail_on_duplicate(slot, violated);
        triggers_queue(slot, NULL, 0, copy->tids[i], NULL, rows[i].values);
    }
}

/* Each partition gathers its own rows, and they are written one partition after another. */
static void write_batch(Copy *copy, int count)
{
    Slot *slot = copy->node.slot;
    NewTuple *rows = copy->rows;

    if (!slot_is_partitioned(slot)) {
        write_rows(copy, rows, count);
        return;
    }
    for (int first = 0, end; first < count; first = end) {
        const TableDefinition *leaf = partition_for_row(slot, rows[first].values);
        for (int i = end = first; i < count; i++) {
            NewTuple row = rows[i];
            if (partition_for_row(slot, row.values) != leaf)
                continue;
            memmove(rows + end + 1, rows + end, (i - end) * sizeof row);
            rows[end++] = row;
        }
        if (leaf != slot->open->table->definition && copy->bulk.current) {
            buffer_release(&slot->exec->self->buffers, copy->bulk.current);
            copy->bulk = (BulkInsert){.ring = copy->bulk.ring};
        }
        partition_enter(slot, leaf);
        write_rows(copy, rows + first, end - first);
    }
}

static void begin(PlanState *node)
{
    Copy *copy = (Copy *)node;
    Accessor *self = node->exec->self;
    Table *table = node->slot->open->table;

    exec_spend(node->exec, accessor_costs(self)->modify_start);
    VECTOR_RESERVE(self->arena, copy->values, BATCH_ROWS * table->definition->kept_count + 1);
    copy->pool = self->storage->pool;
    copy->bulk = (BulkInsert){.ring = ring_create(&self->buffers, RING_BULK_WRITE)};
    accessor_spend(self, accessor_costs(self)->file_open);
    pending_sync_begin_copy(table);
}

/* CopyFrom. It returns no rows, so it does all its work in the first call. */
static bool next(PlanState *node)
{
    Copy *copy = (Copy *)node;
    ExecState *exec = node->exec;
    const TableDefinition *table = node->slot->open->table->definition;
    const Expr *const *columns = node->plan->query->rows.items[0];
    NewTuple row = {0};
    int count = 0;
    int bytes = 0;

    /* If nothing tells the rows apart, the host computes only the first. */
    bool alike = table->kept_count == 0;
    bool singly = triggers_come_before(table, EVENT_INSERT); /* they may look at the table */
    for (int i = 0; i < table->columns.count; i++)
        alike &= columns[i]->op == EXPR_CONSTANT ||
                 (columns[i]->op == EXPR_SERIES && table->columns.items[i].bytes);

    for (Series series = series_begin(exec, &node->plan->query->series); series_advance(&series);) {
        exec->context.series = series.value;
        if (!alike || !row.bytes)
            row = form_row(exec, table, columns, copy->values.items + count * table->kept_count);
        if (singly && !triggers_before_insert(node->slot, &row))
            continue;
        copy->rows[count++] = row;
        bytes += row.bytes;
        if (singly || count == BATCH_ROWS || bytes > BATCH_BYTES) {
            write_batch(copy, count);
            count = bytes = 0;
        }
    }
    write_batch(copy, count);
    if (copy->bulk.current)
        buffer_release(&exec->self->buffers, copy->bulk.current);
    pending_sync_end_copy(exec->self, node->slot->open->table);
    return false;
}

static void end(PlanState *node, bool failed)
{
    Copy *copy = (Copy *)node;

    (void)failed;
    if (copy->bulk.ring)
        ring_destroy(copy->pool, copy->bulk.ring);
    copy->bulk.ring = NULL;
}

const NodeType copy_node = {sizeof(Copy), begin, NULL, next, end};
