#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/routines/routines.h"

#include "tools/input/sql/setup/derived.h"
#include "tools/input/sql/setup/novelty.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLED_ROWS = 512,
    INDEX_NULLS_BYTES = 8,
};

/* More than fit in the 32 TB that a table may have. */
#define MOST_ROWS (INT64_C(1) << 40)

static Value evaluate(const Expr *expr, int64_t series, Random *random, Error *fault)
{
    return expr_evaluate(expr, &(ExprContext){.random = random, .series = series, .error = fault});
}

static void report(Reporter *reporter, const Error *fault)
{
    if (fault->kind != ERROR_NONE && !reporter->failed) {
        *reporter->error = *fault;
        reporter->failed = true;
    }
}

Value load_evaluate(Reporter *reporter, const Expr *expr, int64_t series)
{
    Error fault;
    fault.kind = ERROR_NONE;
    Random random = random_stream(0, 0, (uint64_t)series);
    Value value = evaluate(expr, series, &random, &fault);
    report(reporter, &fault);
    return value;
}

/* The set-up runs in no time, and no transaction of a run can see its XIDs. */
typedef struct Settling {
    SqlCatalog *catalog;
    const SqlText *text;
    const LoadedRows *rows; /* NULL where a sequence cannot be drawn on */
} Settling;

/* first + step * i, in the i-th of the rows. */
static const Expr *counter(const SqlText *text, const LoadedRows *rows, int64_t first, int64_t step)
{
    Typed value = {expr_series(text->arena), .type = TYPE_INT};
    value = typed_with(text, SQL_SUBTRACT, TYPE_INT, value, rows->series_first);
    value = typed_with(text, SQL_DIVIDE, TYPE_INT, value, rows->series_step);
    value = typed_with(text, SQL_MULTIPLY, TYPE_INT, value, step);
    return typed_with(text, SQL_ADD, TYPE_INT, value, first).expr;
}

static const Expr *settle(const Expr *node, void *data)
{
    const Settling *settling = data;
    const SqlText *text = settling->text;
    if (node->op != EXPR_SERVER)
        return NULL;
    if (node->server_function <= SERVER_TRANSACTION_START)
        return expr_constant(text->arena, value_int(CLOCK_ORIGIN_UNIX_US));

    const Expr *name = node->server_function == SERVER_NEXTVAL ? node->arguments[0] : NULL;
    Sequence *sequence = name && name->op == EXPR_CONSTANT && settling->rows
                             ? catalog_find_sequence(settling->catalog, name->constant.integer)
                             : NULL;
    if (node->server_function == SERVER_UUID_CLOCK && settling->rows)
        sequence = &settling->catalog->uuid_clock;
    if (sequence) {
        SequenceDefinition *state = &sequence->definition;
        const Expr *value = counter(text, settling->rows, state->next, state->increment);
        int64_t span;
        if (__builtin_mul_overflow(settling->rows->count, state->increment, &span) ||
            __builtin_add_overflow(state->next, span, &state->next))
            text_refuse(text, NULL, "sequence %s runs out; lower its start or increment",
                        state->name);
        return value;
    }
    text_refuse(text, NULL,
                "of the server's functions, the set-up has only the clock and nextval of a "
                "sequence that exists; write a constant");
    return typed_null(text, NULL).expr;
}

const Expr *load_settle(const SqlText *text, const Expr *expr)
{
    return expr_rewrite(text->arena, expr, settle, &(Settling){.text = text});
}

/* Makes it the same wherever it is copied to, if it is drawn at random. */
static const Expr *fix_draws(const SqlText *text, const Expr *value, int64_t stream,
                             const Expr *row)
{
    if (value->op == SQL_DRAWN ||
        (!expr_contains(value, SQL_RANDOM) && !expr_contains(value, SQL_RANDOM_UUID)))
        return value;
    return expr_call(text->arena, text_place(text, NULL), SQL_DRAWN, 3,
                     (const Expr *[]){value, typed_integer(text, NULL, stream).expr, row});
}

const Expr *load_fix_draws(SqlCatalog *catalog, const SqlText *text, const Expr *value)
{
    return fix_draws(text, value, MAX_COLUMNS + catalog->fixed_draws++, expr_series(text->arena));
}

SeriesBounds load_series_bounds(const SqlText *text, const LoadedRows *rows)
{
    int64_t last =
        rows->series_first + (smaller(rows->count, MOST_ROWS + 1) - 1) * rows->series_step;
    return (SeriesBounds){typed_integer(text, NULL, rows->series_first).expr,
                          typed_integer(text, NULL, last).expr,
                          typed_integer(text, NULL, rows->series_step).expr};
}

bool load_read_series(const SqlText *text, const SeriesBounds *series, LoadedRows *rows)
{
    *rows = (LoadedRows){.count = 1, .series_step = 1};
    if (!series->first)
        return true;

    const Expr *written[] = {series->first, series->last, series->step};
    int64_t ends[LENGTH_OF(written)];
    for (int i = 0; i < LENGTH_OF(written); i++) {
        Value value = load_evaluate(text->reporter, load_settle(text, written[i]), 0);
        if (value.kind != VALUE_INT || (i == 2 && value.integer == 0))
            return text_refuse(text, NULL, "this series has no ends or no step; give constants");
        ends[i] = value.integer;
    }

    __int128 span = (__int128)ends[1] - ends[0];
    __int128 count = span != 0 && (span < 0) != (ends[2] < 0) ? 0 : span / ends[2] + 1;
    if (count > MOST_ROWS || span > INT64_MAX || span < -INT64_MAX)
        return text_refuse(text, NULL, "the limit is %" G_GINT64_FORMAT " rows; load fewer",
                           MOST_ROWS);
    *rows = (LoadedRows){(int64_t)count, ends[0], .series_step = ends[2]};
    return true;
}

static void check_value(const SqlText *text, const Table *table, int position, Value value)
{
    const Column *column = &table->definition->columns.items[position];
    if (value.kind == VALUE_NULL && column->not_null)
        text_refuse(text, NULL, "column %s is NOT NULL; give it a value", column->name);
    if (value.kind == VALUE_INT && table->details.items[position].type.type == TYPE_INT &&
        (column->bytes == 2 || column->bytes == 4)) {
        int64_t limit = INT64_C(1) << (8 * column->bytes - 1);
        if (value.integer < -limit || value.integer >= limit)
            text_refuse(text, NULL,
                        "%" G_GINT64_FORMAT " is out of range for column %s; make it "
                        "a bigint",
                        value.integer, column->name);
    }
}

/* The row that stands for one of `samples` equal stretches. The first and last rows are among them.
 */
static int64_t sampled_row(int64_t count, int samples, int sample)
{
    int64_t first = count * sample / samples, end = count * (sample + 1) / samples;
    if (sample == samples - 1)
        return count - 1;
    return first + (int64_t)(scramble((uint64_t)sample) % (uint64_t)(end - first));
}

static bool has_fixed_width(const Table *table, const Load *load)
{
    for (int i = 0; i < table->details.count; i++)
        if (load->values[i]->op != EXPR_CONSTANT &&
            !(table->definition->columns.items[i].bytes && load->values[i]->op == EXPR_SERIES))
            return false;
    return true;
}

/* Finds the rows' average length, and the faults that a sample of them shows. */
static void measure(const SqlText *text, Table *table, Load *load)
{
    int columns = table->details.count;
    int samples = (int)smaller(load->rows.count, has_fixed_width(table, load) ? 2 : SAMPLED_ROWS);
    Value values[MAX_COLUMNS];
    double widths[MAX_COLUMNS] = {0}, total_bytes = 0;
    Random random = random_stream(0, 0, 0);
    Error fault = {0};

    for (int sample = 0; sample < samples && !text->reporter->failed; sample++) {
        int64_t row = sampled_row(load->rows.count, samples, sample);
        for (int i = 0; i < columns; i++) {
            values[i] =
                evaluate(load->values[i], load->rows.series_first + row * load->rows.series_step,
                         &random, &fault);
            report(text->reporter, &fault);
            check_value(text, table, i, values[i]);
            widths[i] += values[i].kind == VALUE_TEXT ? values[i].width : 0;
        }
        total_bytes += table_row_bytes(table->definition, values);
    }
    if (text->reporter->failed)
        return;

    table_note_novelty(table, load->values, values);
    load->rows.row_bytes = (int)lround(total_bytes / samples);
    for (int i = 0; i < columns; i++) {
        Value *typical = &table->details.items[i].typical;
        if (typical->kind <= VALUE_NULL && values[i].kind > VALUE_NULL) {
            *typical = values[i];
            typical->width = (int32_t)lround(widths[i] / samples);
        }
    }
}

int load_mean_key_bytes(const Table *table, const IndexDefinition *index)
{
    const Column *columns = table->definition->columns.items;
    table = table_root(table);
    int64_t rows = table_loaded_rows(table);
    int samples = (int)smaller(rows, SAMPLED_ROWS), taken = 0;
    Random random = random_stream(0, 0, 0);
    const Load *load = table->loads.items;
    int64_t before = 0, total = 0;
    int stored[MAX_COLUMNS + MAX_INDEX_COLUMNS], count = index_list_columns(index, stored);
    Error fault = {0};

    for (int sample = 0; sample < samples; sample++) {
        int64_t row = sampled_row(rows, samples, sample);
        for (; row >= before + load->rows.count; load++)
            before += load->rows.count;
        int64_t series = load->rows.series_first + (row - before) * load->rows.series_step;
        fault.kind = ERROR_NONE;
        if (index->predicate && !value_is_true(evaluate(load->values[index->predicate_column],
                                                        series, &random, &fault)))
            continue;
        int bytes = 0, bitmap_bytes = 0;
        for (int k = 0; k < count; k++) {
            Value value = evaluate(load->values[stored[k]], series, &random, &fault);
            bytes = column_end(&columns[stored[k]], value, bytes);
            bitmap_bytes = value.kind == VALUE_NULL ? INDEX_NULLS_BYTES : bitmap_bytes;
        }
        total += bitmap_bytes + 8 * divide_up(bytes, 8);
        taken++;
    }
    return taken ? (int)lround((double)total / taken) : 0;
}

static void settle_values(SqlCatalog *catalog, const SqlText *text, const Table *table, Load *load,
                          int64_t before)
{
    for (int i = 0; i < table->details.count; i++) {
        const Expr *value = expr_rewrite(text->arena, load->values[i], settle,
                                         &(Settling){catalog, text, &load->rows});
        load->values[i] = fix_draws(text, value, i, counter(text, &load->rows, before, 1));
    }
}

void load_statement(SqlCatalog *catalog, const SqlText *text, Table *table,
                    const Statement *statement)
{
    LoadedRows rows;
    if (!load_read_series(text, &statement->query->series, &rows) || rows.count == 0)
        return;
    int64_t before = table_loaded_rows(table);
    for (int r = 0; r < statement->query->rows.count && !text->reporter->failed;
         r++, before += rows.count) {
        Load load = {rows, statement->query->rows.items[r], .place = statement->place};
        settle_values(catalog, text, table, &load, before);
        if (triggers_on_load(catalog, table, &load, true))
            settle_values(catalog, text, table, &load, before);
        if (load.rows.count == 0)
            continue;
        load.values = table_generate(text->reporter, table, load.values);
        measure(text, table, &load);
        VECTOR_ADD(text->arena, table->loads) = load;
        table->definition->loaded_frozen = table->definition->loaded_by_pgbench_copy = false;
        triggers_on_load(catalog, table, &load, false);
    }
}

static const Expr *guess(const Expr *node, void *arena)
{
    bool unknown = node->op > EXPR_CONSTANT && node->op < EXPR_CASE;
    if (unknown && node->column_kind == COLUMN_TEXT)
        return expr_constant(arena, value_opaque_text(0, node->text_width));
    return unknown ? expr_constant(arena, value_int(1)) : NULL;
}

void load_preview_row(const SqlText *text, Table *table, const Expr *const *row)
{
    Value values[MAX_COLUMNS];
    Random random = random_stream(0, 0, 0);
    if (table->definition->generates)
        row = table_generate(text->reporter, table, row);
    for (int i = 0; i < table->details.count; i++) {
        Error fault = {0}; /* which a guess may cause where real values would not */
        values[i] =
            evaluate(expr_rewrite(text->arena, row[i], guess, text->arena), 1, &random, &fault);
        Value *typical = &table->details.items[i].typical;
        if (typical->kind <= VALUE_NULL && values[i].kind > VALUE_NULL)
            *typical = values[i];
    }
    table_note_novelty(table, row, values);
}
