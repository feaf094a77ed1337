#include "models/access/analyze/analyze.h"

#include "models/access/visibility.h"
#include "models/buffer/read_stream.h"
#include "models/wal/stream.h"

#include <math.h>

enum {
    PAGES_ASKED_IF_VISIBLE = 1024, /* in place of a count of the visibility map's bits */
    STATISTIC_WAL_BYTES = 400,     /* about what a column's new row of pg_statistic logs */
};

typedef struct Analysis {
    bool (*delay_point)(void *context);
    void *context;
    bool cancelled;
    Random random;
    Block blocks, next_block;
    int64_t blocks_wanted, blocks_read;
    int64_t live, dead;
    int room, stride;
    VECTOR(int64_t) rows; /* as they were read: a Tid, or 0 once displaced, then the kept columns */
    VECTOR(int) slots;    /* of the reservoir: where each one's row begins */
} Analysis;

static ColumnStatistics *column_at(Table *table, int kept_at)
{
    if (!table->statistics.columns)
        table->statistics.columns =
            ARENA_ARRAY(table->store.arena, ColumnStatistics, table->store.kept);
    return &table->statistics.columns[kept_at];
}

/* How many to pass over before the next choice, if `wanted` are still to be chosen of `left`. */
static int64_t draw_gap(Random *random, int64_t wanted, int64_t left)
{
    if (wanted >= left)
        return 0;
    double gap = log1p(-random_unit(random)) / log1p(-(double)wanted / (double)left);
    return (int64_t)fmin(gap, (double)(left - wanted));
}

const ColumnStatistics *analyze_column(Table *table, int kept_at, int target)
{
    ColumnStatistics *column = column_at(table, kept_at);
    int64_t rows = table->loaded.rows;

    if (!column->computed && rows > 0) {
        int count = (int)smaller(rows, (int64_t)SAMPLED_ROWS_PER_TARGET * target);
        int64_t *datums = ARENA_ARRAY(table->store.arena, int64_t, count);
        Random random = random_stream(0, (uint64_t)rows, 0);
        for (int64_t i = 0, row = 0; i < count; i++) {
            row += draw_gap(&random, count - i, rows - row);
            datums[i] = loaded_heap_datum(&table->loaded, row++, kept_at);
        }
        statistics_compute(column, table->store.arena, datums, count, 1, (double)rows, target);
        arena_release(table->store.arena, datums, count * sizeof *datums);
    }
    return column->computed ? column : NULL;
}

/* What the planner reads of a table's row in pg_class. */
typedef struct TableSize {
    int64_t rows;
    Block blocks;
    double not_visible_share;
} TableSize;

static void store_size(Table *table, TableSize size)
{
    table->rows_at_vacuum = size.rows;
    table->blocks_at_vacuum = size.blocks;
    table->statistics.not_visible_share = size.not_visible_share;
    table->vacuumed = true;
}

void analyze_record_size(Accessor *self, Table *table, bool frozen_ids_moved)
{
    Block blocks = table->heap->blocks;
    int64_t asked = smaller(blocks, PAGES_ASKED_IF_VISIBLE), not_visible = 0;

    for (int64_t i = 0; i < asked; i++)
        not_visible += !table_page_is_all_visible(table, (Block)(i * blocks / asked));
    double share = (double)not_visible / (double)larger(asked, 1);

    TableSize size = {table->stats.live_rows, blocks, share};

    /* The table's row of pg_class is rewritten in place, if it has changed. */
    if (table->rows_at_vacuum != size.rows || table->blocks_at_vacuum != blocks ||
        table->statistics.not_visible_share != share || !table->vacuumed || frozen_ids_moved) {
        TableSize *logged =
            fork_needs_wal(table->heap) ? wal_data(self->storage->wal, sizeof size) : NULL;
        if (logged)
            *logged = size;
        accessor_insert_wal(
            self, table->heap,
            (WalRecord){XLOG_HEAP_INPLACE, .relation = table->relation, .data = logged});
        accessor_insert_wal(self, table->heap, (WalRecord){.kind = XLOG_INVALIDATIONS});
        table->statistics.version++;
    }
    store_size(table, size);
}

/* A standby's planner takes over the lists, so they are copied too. */
static ColumnStatistics *copy_columns(Accessor *self, const Table *table)
{
    ColumnStatistics *copies = wal_data(self->storage->wal, table->store.kept * sizeof *copies);

    for (int i = 0; copies && i < table->store.kept; i++) {
        const ColumnStatistics *column = &table->statistics.columns[i];
        ColumnStatistics *copy = &copies[i];
        *copy = (ColumnStatistics){column->computed, column->null_share, column->distinct,
                                   column->correlation, .common_share = column->common_share};
        for (int k = 0; k < column->common.count; k++)
            VECTOR_ADD(self->arena, copy->common) = column->common.items[k];
        for (int k = 0; k < column->bounds.count; k++)
            VECTOR_ADD(self->arena, copy->bounds) = column->bounds.items[k];
    }
    return copies;
}

void analyze_redo(Table *table, const WalRecord *record)
{
    table->statistics.version++;
    if (record->kind == XLOG_HEAP_INPLACE) {
        store_size(table, *(const TableSize *)record->data);
        return;
    }
    table->statistics.samples++;
    for (int i = 0; i < table->store.kept; i++) {
        ColumnStatistics *column = column_at(table, i);
        VECTOR_RELEASE(table->store.arena, column->common);
        VECTOR_RELEASE(table->store.arena, column->bounds);
        *column = ((const ColumnStatistics *)record->data)[i];
    }
}

/* BlockSampler_Next: as many pages as rows are wanted, chosen at random and read in order. */
static Block next_block_to_sample(void *context)
{
    Analysis *analysis = context;
    int64_t wanted = analysis->blocks_wanted - analysis->blocks_read;

    analysis->cancelled = wanted > 0 && !analysis->delay_point(analysis->context);
    if (wanted == 0 || analysis->cancelled)
        return NO_BLOCK;
    analysis->next_block +=
        (Block)draw_gap(&analysis->random, wanted, analysis->blocks - analysis->next_block);
    analysis->blocks_read++;
    return analysis->next_block++;
}

/* heapam_scan_analyze_next_tuple, and acquire_sample_rows's reservoir. It prunes nothing. */
static void sample_page(Analysis *analysis, HeapBuffer *pinned)
{
    Accessor *self = pinned->self;
    const HeapPage *page = pinned->page;
    int items = page ? page->count : loaded_heap_rows_on(&pinned->table->loaded, pinned->block);

    accessor_spend(self, items * accessor_costs(self)->tuple_visit);
    for (int offset = 1; offset <= items; offset++) {
        Tuple *tuple = page ? page_header(page, offset) : NULL;
        if (page && !tuple) {
            uintptr_t code = page_item(page, offset).code;
            analysis->dead += code == ITEM_DEAD || code == ITEM_LISTED;
            continue;
        }
        TupleFate fate = tuple && !page->all_visible ? tuple_fate(pinned, tuple) : FATE_LIVE;
        analysis->dead += fate == FATE_DEAD || fate == FATE_RECENTLY_DEAD;
        if (fate != FATE_LIVE && fate != FATE_BEING_DELETED &&
            !(fate == FATE_BEING_INSERTED && xact_owns(self->xact, tuple->xmin)))
            continue;

        int64_t slot = analysis->live++;
        if (slot >= analysis->room)
            slot = (int64_t)random_below(&analysis->random, analysis->live);
        if (slot >= analysis->room)
            continue;
        int at = analysis->rows.count;
        if (slot == analysis->slots.count)
            VECTOR_ADD(self->arena, analysis->slots) = at;
        else
            analysis->rows.items[analysis->slots.items[slot]] = 0;
        analysis->slots.items[slot] = at;
        VECTOR_RESERVE(self->arena, analysis->rows, at + analysis->stride);
        analysis->rows.count += analysis->stride;
        int64_t *row = analysis->rows.items + at;
        row[0] = tid_make(pinned->block, offset);
        table_read_values(pinned->table, row[0], row + 1);
    }
}

static void drop_displaced_rows(Analysis *analysis)
{
    int64_t *rows = analysis->rows.items;
    int kept = 0;

    for (int at = 0; at < analysis->rows.count; at += analysis->stride)
        for (int i = 0, end = rows[at] ? analysis->stride : 0; i < end; i++)
            rows[kept++] = rows[at + i];
}

void analyze_table(Accessor *self, Table *table, int target, Ring *ring,
                   bool (*delay_point)(void *context), void *context)
{
    Analysis analysis = {delay_point, context, .blocks = table->heap->blocks,
                         .room = SAMPLED_ROWS_PER_TARGET * target, .stride = 1 + table->store.kept};
    const Costs *costs = accessor_costs(self);

    analysis.random = random_stream(0, table->relation, table->statistics.version);
    analysis.blocks_wanted = smaller(analysis.blocks, analysis.room);
    accessor_spend(self, costs->utility);
    xact_refresh_horizon(self->xact);
    ReadStream *stream = read_stream_begin(&self->buffers, STREAM_ANALYZE, table->heap, ring,
                                           next_block_to_sample, &analysis);
    for (Buffer *buffer; (buffer = read_stream_next(stream));) {
        HeapBuffer pinned = heap_buffer_of(self, table, buffer);
        heap_buffer_share(&pinned);
        sample_page(&analysis, &pinned);
        heap_buffer_unlock_release(&pinned);
        table_pack_page(self->storage->pool, table, pinned.block);
    }
    read_stream_end(stream);

    /* A sample without rows leaves the old statistics in place. */
    int sampled = analysis.slots.count;
    double scale = analysis.blocks / (double)larger(analysis.blocks_read, 1);
    if (!analysis.cancelled && sampled > 0) {
        int columns = table->definition->columns.count;
        accessor_spend(self, (double)sampled * columns * costs->row_sort);
        drop_displaced_rows(&analysis);
        for (int i = 0; i < table->store.kept; i++)
            statistics_compute(column_at(table, i), self->arena, analysis.rows.items + 1 + i,
                               sampled, analysis.stride, (double)analysis.live * scale, target);
        table->statistics.version++;
        table->statistics.samples++;
        WalRecord record = {WAL_OPAQUE, xact_current_xid(self->xact), columns * STATISTIC_WAL_BYTES,
                            .relation = table->relation};
        if (table->heap->logged) {
            record.kind = WAL_STATISTICS;
            record.data = copy_columns(self, table);
        }
        wal_insert(&self->proc, self->storage->wal, &record);
    }
    if (!analysis.cancelled) {
        /* pgstat_report_analyze */
        pgstat_settle(&table->stats, self->storage->transam);
        table->stats.dead_rows = llround((double)analysis.dead * scale);
        table->stats.changes_since_analyze = 0;
        analyze_record_size(self, table, false);
        self->proc.instance->stats.analyzes++;
    }
    VECTOR_RELEASE(self->arena, analysis.rows);
    VECTOR_RELEASE(self->arena, analysis.slots);
}
