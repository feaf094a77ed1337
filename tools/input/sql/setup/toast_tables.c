#include "tools/input/sql/setup/toast_tables.h"

#include "models/access/loaded_rows.h"
#include "models/language/row_change.h"
#include "models/language/toast_layout.h"
#include "results/record/idioms.h"

#include <math.h>
#include <string.h>

enum {
    ANY_WIDTH = 1 << 20,
    WIDEST_SCALAR = 40,      /* of a number, a time, a digest or a UUID, as text */
    NARROWEST_TOASTED = 100, /* the widest values go first, so TOAST seldom gets to narrower ones */
    SPREAD_OF_A_COLUMN = 4,  /* its widest values, over their mean */
    SAMPLED_ROWS = 256,
    SAMPLED_PAGES = 32,
    PRUNED_BELOW_BYTES = PAGE_BYTES / 10,
    CHUNK_ENTRY_BYTES = 16,
};

/* Text of which this share differs from all before it does not compress. */
static const double INCOMPRESSIBLE_SHARE = 0.66;

/* A width that the values do not exceed, as far as can be told. */
static int64_t widest_value(const Expr *expr)
{
    const Expr *const *arguments = expr->arguments;
    int64_t most = WIDEST_SCALAR, sum = 0;
    bool reads_text = false;

    switch (expr->op) {
    case EXPR_CONSTANT:
        return expr->constant.kind == VALUE_TEXT ? expr->constant.width : WIDEST_SCALAR;
    case SQL_REPEAT:
    case SQL_LPAD:
    case SQL_RPAD:
        if (arguments[1]->op != EXPR_CONSTANT)
            return ANY_WIDTH;
        return (int64_t)fmin(ANY_WIDTH,
                             value_as_double(arguments[1]->constant) *
                                 (double)(expr->op == SQL_REPEAT ? widest_value(arguments[0]) : 1));
    case SQL_MD5:
        return WIDEST_SCALAR;
    default:
        if (expr->op < EXPR_CASE)
            return expr->column_kind == COLUMN_TEXT
                       ? larger(SPREAD_OF_A_COLUMN * expr->text_width, most)
                       : most;
    }
    for (int i = 0; i < expr->argument_count; i++) {
        int64_t width = widest_value(arguments[i]);
        most = larger(most, width);
        sum += width;
        reads_text |= arguments[i]->op == EXPR_COLUMN && arguments[i]->column_kind == COLUMN_TEXT;
    }
    if (expr->op != SQL_CONCAT && expr->op != SQL_CONCAT_NOT_NULL)
        return most;
    /* What is appended to a column may be appended again. */
    return reads_text ? ANY_WIDTH : smaller(sum, ANY_WIDTH);
}

/* Whether it is digests or the like, joined by scalar_joined_series. */
static bool is_joined_noise(const Expr *expr)
{
    for (int i = 0; i < expr->argument_count; i++)
        if (is_joined_noise(expr->arguments[i]))
            return true;
    return expr->op == SQL_REPEAT && expr->name && expr_is_volatile(expr);
}

void table_note_width(Table *table, int column, const Expr *value)
{
    ColumnDetail *detail = &table->details.items[column];
    int limit = detail->type.length ? detail->type.length : ANY_WIDTH;

    table->definition->columns.items[column].incompressible |= is_joined_noise(value);
    detail->widest = (int)larger(detail->widest,
                                 detail->type.padded ? limit : smaller(widest_value(value), limit));
}

void toast_choose_columns(Table *head)
{
    const Column *columns = head->definition->columns.items;
    int64_t widest_row = ALIGNED_HEADER_BYTES;
    ColumnSet wide = {0};

    for (int i = 0; i < head->details.count; i++) {
        int widest = head->details.items[i].widest;
        widest_row += columns[i].bytes ? columns[i].bytes : widest;
        if (columns[i].kind == COLUMN_TEXT && !columns[i].bytes && columns[i].storage != 'p' &&
            widest >= NARROWEST_TOASTED)
            column_set_add(&wide, i);
    }
    if (widest_row <= TOAST_THRESHOLD_BYTES)
        return;
    head->toasted = wide;
    column_set_merge(&head->kept, &wide);
    column_set_merge(&head->measured, &wide);
}

/* What a sample of one batch of loaded rows shows of one column. */
typedef struct Tally {
    double external, external_bytes, chunks, inline_bytes;
} Tally;

/* Gives the batch's rows the width that TOAST leaves them. Returns false if it leaves all alone. */
static bool sample_batch(const LoadedHeap *heap, int number, int samples, Tally *tallies)
{
    const TableDefinition *table = heap->definition;
    LoadedRows *batch = &table->loaded.items[number];
    double total_bytes = 0;
    bool shrinks = false;

    for (int sample = 0; sample < samples; sample++) {
        int64_t row[MAX_KEPT_COLUMNS], stretch = batch->count / samples;
        int64_t at = heap->firsts[number] + sample * stretch +
                     (int64_t)(scramble((uint64_t)sample) % (uint64_t)stretch);
        for (int i = 0; i < table->kept_count; i++)
            row[i] = loaded_heap_datum(heap, at, i);
        int whole = row_change(table, row, row, &(ColumnSet){0}).old_bytes;
        int bytes = toast_lay_out(table, row, whole, &(ColumnSet){0});
        shrinks |= bytes < whole;
        total_bytes += bytes;

        for (int i = 0; i < table->columns.count; i++) {
            const Column *column = &table->columns.items[i];
            int64_t word = column->toast_at >= 0 ? row[column->toast_at] : 0;
            if (toast_word_chunk(word)) {
                tallies[i].external++;
                tallies[i].external_bytes += toast_word_bytes(word);
                tallies[i].chunks += toast_chunks(toast_word_bytes(word));
            } else if (column->toast_at >= 0 && row[column->width_at] != DATUM_NULL) {
                tallies[i].inline_bytes += (double)(word ? word : row[column->width_at]);
            }
        }
    }
    if (shrinks)
        batch->row_bytes = (int)lround(total_bytes / samples);
    return shrinks;
}

/*
 * Loaded chunks all have one length. That is their mean, unless it would leave pages so full that a
 * reader prunes them, where a value's short last chunk leaves most real pages with room to spare.
 */
static int loaded_chunk_bytes(int bytes)
{
    int chunks = toast_chunks(bytes), mean = TOAST_CHUNK_HEADER_BYTES + bytes / chunks;
    int free = HEAP_PAGE_USABLE_BYTES, roomy = 0;

    for (int i = 0, pages = 0; pages < SAMPLED_PAGES; i++) {
        int length = (int)smaller(TOAST_CHUNK_BYTES, bytes - i % chunks * TOAST_CHUNK_BYTES);
        int space = tuple_space(TOAST_CHUNK_HEADER_BYTES + length) + LINE_POINTER_BYTES;
        if (space > free) {
            pages++;
            roomy += free > PRUNED_BELOW_BYTES;
            free = HEAP_PAGE_USABLE_BYTES;
        }
        free -= space;
    }
    int fit = HEAP_PAGE_USABLE_BYTES / (tuple_space(mean) + LINE_POINTER_BYTES);
    int unpruned =
        ((HEAP_PAGE_USABLE_BYTES - PRUNED_BELOW_BYTES) / fit - 2 * LINE_POINTER_BYTES) & -8;
    bool fits_as_many = HEAP_PAGE_USABLE_BYTES / (unpruned + LINE_POINTER_BYTES) == fit;
    return 2 * roomy > SAMPLED_PAGES && fits_as_many ? (int)smaller(mean, unpruned) : mean;
}

/* The values of a batch and a column that are out of line all get their mean length. */
static void load_chunks(Arena *arena, TableDefinition *table)
{
    LoadedHeap heap = loaded_heap_describe(arena, table, true);
    int64_t next_chunk = 1;

    for (int number = 0; number < table->loaded.count; number++) {
        LoadedRows *batch = &table->loaded.items[number];
        int samples = (int)smaller(batch->count, SAMPLED_ROWS);
        Tally tallies[MAX_COLUMNS] = {0};
        if (!sample_batch(&heap, number, samples, tallies))
            continue;

        batch->formulas = memcpy(ARENA_ARRAY(arena, ColumnFormula, table->kept_count),
                                 batch->formulas, table->kept_count * sizeof *batch->formulas);
        for (int i = 0; i < table->columns.count; i++) {
            const Tally *tally = &tallies[i];
            if (table->columns.items[i].toast_at < 0)
                continue;
            LoadedToast *toast = ARENA_NEW(arena, LoadedToast);
            int chunks = (int)lround(tally->chunks / fmax(tally->external, 1));
            *toast = (LoadedToast){
                tally->external / samples, next_chunk,
                (int)clamp(lround(tally->external_bytes / fmax(tally->external, 1)),
                           (chunks - 1) * TOAST_CHUNK_BYTES + 1, chunks * TOAST_CHUNK_BYTES),
                .inline_word = lround(tally->inline_bytes / fmax(samples - tally->external, 1))};
            batch->formulas[table->columns.items[i].toast_at].toast = toast;

            int64_t count = (int64_t)((double)batch->count * toast->share) * chunks;
            if (count == 0)
                continue;
            ColumnFormula *numbers = ARENA_NEW(arena, ColumnFormula);
            *numbers = (ColumnFormula){next_chunk, 1, .repeat = 1};
            VECTOR_ADD(arena, table->toast->loaded) =
                (LoadedRows){count, 0, 1, loaded_chunk_bytes(toast->bytes), .formulas = numbers};
            next_chunk += count;
        }
    }
}

static void check_loaded_widths(SqlCatalog *catalog, const Table *table)
{
    foreach (const LoadedRows, batch, table->definition->loaded)
        if (batch->row_bytes > MAX_HEAP_TUPLE_BYTES)
            reporter_refuse(&catalog->reporter, table->loads.items->place,
                            "a row of %d bytes is too big for a page of %s; make it narrower",
                            batch->row_bytes, table->definition->name);
}

static void add_toast_table(SqlCatalog *catalog, Table *table)
{
    Arena *arena = catalog->arena;
    TableDefinition *owner = table->definition;
    int novel_bytes = -1;

    foreach (Column, column, owner->columns) {
        if (column->toast_at < 0)
            continue;
        column->incompressible |=
            column->novel_bytes >=
                INCOMPRESSIBLE_SHARE * (double)smaller(column->usual.width, PAGE_BYTES) &&
            column->usual.width >= NARROWEST_TOASTED;
        novel_bytes = (int)larger(
            novel_bytes, column->incompressible || column->storage != 'e' ? TOAST_CHUNK_BYTES : 0);
    }
    if (novel_bytes < 0 || owner->partitioning)
        return;

    TableDefinition *toast = owner->toast = ARENA_NEW(arena, TableDefinition);
    const char *name = arena_printf(arena, "pg_toast_%s", owner->name);
    *toast = (TableDefinition){name,
                               value_text(name, strlen(name)).integer,
                               .kept_count = 1,
                               .text_order = owner->text_order,
                               .identity_index = 0,
                               .fillfactor = 100,
                               .typical_row_bytes = TOAST_THRESHOLD_BYTES,
                               .unlogged = owner->unlogged,
                               .temporary = owner->temporary,
                               .is_toast = true,
                               .autovacuum_enabled = owner->autovacuum_enabled,
                               .options = owner->options};
    VECTOR_ADD(arena, toast->columns) = (Column){"chunk_id",
                                                 COLUMN_INT,
                                                 8,
                                                 8,
                                                 .width_at = -1,
                                                 .toast_at = -1,
                                                 .novel_bytes = 1,
                                                 .not_null = true,
                                                 .usual = value_int(1)};
    VECTOR_ADD(arena, toast->columns) = (Column){"chunk_data",
                                                 COLUMN_TEXT,
                                                 0,
                                                 4,
                                                 .kept_at = -1,
                                                 .width_at = -1,
                                                 .toast_at = -1,
                                                 .novel_bytes = novel_bytes,
                                                 .usual = value_opaque_text(0, TOAST_CHUNK_BYTES)};
    VECTOR_ADD(arena, toast->indexes) =
        (IndexDefinition){arena_printf(arena, "%s_index", name), 1, .unique = true,
                          .fillfactor = 90, .entry_bytes = CHUNK_ENTRY_BYTES};
    load_chunks(arena, owner);
}

void toast_create_table(SqlCatalog *catalog, Table *table, Schema *schema)
{
    if (catalog->reporter.failed)
        return;
    add_toast_table(catalog, table);
    check_loaded_widths(catalog, table);
    const TableDefinition *definition = table->definition;
    if (definition->emptied && (definition->indexes.count > 0 ||
                                (definition->toast && definition->toast->loaded.count > 0)))
        reporter_refuse(&catalog->reporter, table->loads.items->place,
                        "the set-up deletes these rows of %s, which is modelled only for a table "
                        "without indexes or TOASTed values; TRUNCATE it instead",
                        definition->name);
    if (!table->definition->toast)
        return;
    schema->most_script_indexes = (int)larger(schema->most_script_indexes, 1);
    if (!table->from_script)
        VECTOR_ADD(catalog->arena, schema->tables) = table->definition->toast;
}

/*
 * A column's node fetches the value whenever it is evaluated. A use that pgsim does not compute is
 * therefore given an evaluation: among the query's outputs or aggregates, or the values that a
 * chance is drawn by.
 */
void toast_attach_reads(SqlCatalog *catalog)
{
    foreach (const ValueRead, read, catalog->value_reads) {
        if (read->table->definition->columns.items[read->node->column].toast_at < 0 ||
            read->node->executes)
            continue;
        expr_fetch_when_read(read->node);
        read->entry->needs_values = true;
        if (read->chance) {
            ExprList arguments = {0};
            for (int i = 0; i < read->chance->argument_count; i++)
                VECTOR_ADD(catalog->arena, arguments) = read->chance->arguments[i];
            VECTOR_ADD(catalog->arena, arguments) = read->node;
            read->chance->arguments = arguments.items;
            read->chance->argument_count = arguments.count;
        } else if (read->aggregate) {
            read->aggregate->computed = true;
        } else if (read->query) {
            VECTOR_ADD(catalog->arena, read->query->outputs) = (Output){read->node, 0, -1};
        }
    }
}
