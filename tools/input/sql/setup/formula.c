/* Finds the columns of loaded rows that rise in even steps, so that no row need be computed. */
#include "tools/input/sql/setup/derived.h"
#include "tools/input/sql/setup/load.h"

#include <math.h>

static bool add_formulas(ColumnFormula a, ColumnFormula b, ColumnFormula *sum)
{
    *sum = (ColumnFormula){.repeat = a.step ? a.repeat : b.repeat};
    return (!a.step || !b.step || a.repeat == b.repeat) &&
           !__builtin_add_overflow(a.first, b.first, &sum->first) &&
           !__builtin_add_overflow(a.step, b.step, &sum->step);
}

static bool scale_formula(ColumnFormula a, int64_t factor, ColumnFormula *product)
{
    *product = a;
    return !__builtin_mul_overflow(a.first, factor, &product->first) &&
           !__builtin_mul_overflow(a.step, factor, &product->step);
}

static bool divide_formula(ColumnFormula a, int64_t divisor, ColumnFormula *quotient)
{
    if (divisor == -1)
        return scale_formula(a, -1, quotient);
    if (divisor == 0)
        return false;
    *quotient = (ColumnFormula){a.first / divisor, a.step / divisor, .repeat = a.repeat};
    if (a.step == 0 || (a.first % divisor == 0 && a.step % divisor == 0))
        return true;

    /* The quotient moves on every divisor / step values, if the first of them starts a run. */
    if (a.first < 0 || a.step < 0 || divisor < 0 || divisor % a.step || a.first % divisor >= a.step)
        return false;
    quotient->step = 1;
    return !__builtin_mul_overflow(a.repeat, divisor / a.step, &quotient->repeat);
}

static bool is_integer(const Expr *expr)
{
    return expr->op == EXPR_CONSTANT && expr->constant.kind == VALUE_INT;
}

static bool recognise(const Expr *expr, const LoadedRows *rows, ColumnFormula *formula)
{
    if (expr->op == EXPR_CONSTANT) {
        *formula = (ColumnFormula){expr->constant.integer, .repeat = 1};
        return expr->constant.kind == VALUE_INT;
    }
    if (expr->op == EXPR_SERIES) {
        *formula = (ColumnFormula){rows->series_first, rows->series_step, .repeat = 1};
        return true;
    }

    ColumnFormula a, b = {0};
    /* An interval is multiplied by way of a double. */
    const Expr *product = expr->op == SQL_TO_INT ? expr->arguments[0] : NULL;
    if (product && product->op == SQL_MULTIPLY && is_integer(product->arguments[0]) &&
        product->arguments[1]->op == SQL_TO_DOUBLE)
        return recognise(product->arguments[1]->arguments[0], rows, &a) &&
               scale_formula(a, product->arguments[0]->constant.integer, formula);
    if (expr->argument_count == 0 || !recognise(expr->arguments[0], rows, &a) ||
        (expr->argument_count > 1 && !recognise(expr->arguments[1], rows, &b)))
        return false;
    switch (expr->op) {
    case SQL_TO_INT:
        return scale_formula(a, 1, formula);
    case SQL_UUID_V7:
        return add_formulas(a, (ColumnFormula){UUID_V7_ORIGIN, .repeat = 1}, formula);
    case SQL_NEGATE:
        return scale_formula(a, -1, formula);
    case SQL_ADD:
        return add_formulas(a, b, formula);
    case SQL_SUBTRACT:
        return scale_formula(b, -1, &b) && add_formulas(a, b, formula);
    case SQL_MULTIPLY:
        return b.step == 0 ? scale_formula(a, b.first, formula)
                           : a.step == 0 && scale_formula(b, a.first, formula);
    case SQL_DIVIDE:
        return b.step == 0 && divide_formula(a, b.first, formula);
    default:
        return false;
    }
}

/*
 * For (series + a) % n, or anything that rises in step with it, as a date may. Its index can then
 * be laid out without sorting its entries.
 */
static void find_cycle(const Expr *expr, const LoadedRows *rows, ColumnFormula *formula)
{
    bool rises = true;

    while (expr->op == SQL_ADD || expr->op == SQL_SUBTRACT || expr->op == SQL_MULTIPLY ||
           expr->op == SQL_TO_INT || expr->op == SQL_TO_DOUBLE) {
        int side = expr->argument_count == 2 && is_integer(expr->arguments[0]);
        const Expr *other = expr->argument_count == 2 ? expr->arguments[1 - side] : NULL;
        if (other &&
            (!is_integer(other) || (expr->op == SQL_MULTIPLY && other->constant.integer <= 0)))
            return;
        rises ^= expr->op == SQL_SUBTRACT && side == 1;
        expr = expr->arguments[side];
    }
    ColumnFormula counter;
    if (!rises || expr->op != SQL_MODULO || !is_integer(expr->arguments[1]) ||
        !recognise(expr->arguments[0], rows, &counter))
        return;
    int64_t cycle = expr->arguments[1]->constant.integer;
    if (cycle > 0 && counter.first >= 0 && counter.step == 1 && counter.repeat == 1) {
        formula->cycle = cycle;
        formula->cycle_start = (cycle - counter.first % cycle) % cycle;
    }
}

/* After how many rows its values repeat, because the series is only within remainders; or 0. */
static int64_t find_period(const Expr *expr, const LoadedRows *rows)
{
    ColumnFormula counter;
    int64_t period = 1;

    if (expr->op == SQL_MODULO && is_integer(expr->arguments[1]) &&
        recognise(expr->arguments[0], rows, &counter) && counter.first >= 0 && counter.step >= 0)
        return __builtin_mul_overflow(counter.repeat, expr->arguments[1]->constant.integer, &period)
                   ? 0
                   : larger(period, 0);
    if (expr->op == SQL_DRAWN || (expr->argument_count == 0 && expr->op != EXPR_CONSTANT))
        return 0;
    for (int i = 0; i < expr->argument_count; i++) {
        int64_t own = find_period(expr->arguments[i], rows);
        if (own == 0 || larger(own, period) % smaller(own, period) != 0)
            return 0;
        period = larger(own, period);
    }
    return period;
}

/* At how many rows its value may change: one for each `series < n`, and 2 or more if unknown. */
static int count_turns(const Expr *expr, const LoadedRows *rows)
{
    bool compares = expr->op >= SQL_LESS && expr->op <= SQL_GREATER_EQUAL;
    int turns = 0;

    for (int side = 0; compares && side <= 1; side++) {
        const Expr *counter = expr->arguments[side];
        if (expr->arguments[1 - side]->op == EXPR_CONSTANT &&
            recognise(counter->op == SQL_TO_DOUBLE ? counter->arguments[0] : counter, rows,
                      &(ColumnFormula){0}))
            return 1;
    }
    if (expr->op == SQL_DRAWN || (expr->argument_count == 0 && expr->op != EXPR_CONSTANT))
        return 2;
    for (int i = 0; i < expr->argument_count && turns < 2; i++)
        turns += count_turns(expr->arguments[i], rows);
    return turns;
}

/*
 * The number within text such as 'user_' || lpad(n::text, 8, '0'), which sorts as that number does
 * while it is from 0 to below `limit`. NULL for any other text.
 */
static const Expr *padded_number(const Expr *text, double *limit)
{
    const Expr *varying = NULL;
    int count = 0;

    for (int i = 0; i < text->argument_count; i++)
        if (text->arguments[i]->op != EXPR_CONSTANT && count++ == 0)
            varying = text->arguments[i];
    if (count != 1)
        return NULL;
    if (text->op == SQL_RANK || text->op == SQL_CONCAT)
        return padded_number(varying, limit);
    if (text->op != SQL_LPAD || text->argument_count != 3 || varying != text->arguments[0] ||
        g_strcmp0(text->arguments[2]->spelling, "0") != 0 || varying->argument_count != 1 ||
        varying->op != SQL_TO_TEXT)
        return NULL;
    *limit = pow(10, (double)text->arguments[1]->constant.integer);
    return varying->arguments[0];
}

static int64_t value_in_row(Reporter *reporter, const Expr *expr, const LoadedRows *rows,
                            int64_t row)
{
    return load_evaluate(reporter, expr, rows->series_first + row * rows->series_step).integer;
}

static void find_text_order(Reporter *reporter, const LoadedRows *rows, ColumnFormula *formula)
{
    enum { NEIGHBOURS_TRIED = 256 };
    double limit = 0;
    const Expr *number = padded_number(formula->expr, &limit);
    ColumnFormula inner = {0};
    if (!number || rows->picks.count > 0 || !reporter->order.start)
        return;

    bool rises = recognise(number, rows, &inner) && inner.step > 0;
    if (!rises)
        find_cycle(number, rows, &inner);

    int64_t span = rises ? rows->count : inner.cycle, first = inner.cycle_start;
    if (span <= inner.repeat || value_in_row(reporter, number, rows, first) < 0 ||
        (double)value_in_row(reporter, number, rows, first + span - 1) >= limit)
        return;

    /* Ranks keep the order of only so many characters (text_order.h). */
    int64_t gap = larger(inner.repeat, 1);
    for (int i = 0; i < NEIGHBOURS_TRIED && span > gap; i++) {
        int64_t row = first + (int64_t)(scramble(i) % (uint64_t)(span - gap));
        if (value_in_row(reporter, formula->expr, rows, row) >=
            value_in_row(reporter, formula->expr, rows, row + gap))
            return;
    }
    formula->rises_every = rises ? inner.repeat : 0;
    formula->cycle = inner.cycle;
    formula->cycle_start = inner.cycle_start;
}

ColumnFormula load_write_formula(Reporter *reporter, const Column *column, const Expr *expr,
                                 const LoadedRows *rows)
{
    bool constant = expr->op == EXPR_CONSTANT || (rows->count == 1 && !expr_is_volatile(expr));
    expr = column_ranked(reporter, column, expr);
    if (constant) {
        Value value = load_evaluate(reporter, expr, rows->series_first);
        return (ColumnFormula){column_datum(column, value), .repeat = 1};
    }
    ColumnFormula formula;
    if ((column->kind != COLUMN_INT && expr->op != SQL_UUID_V7) ||
        !recognise(expr, rows, &formula)) {
        formula = (ColumnFormula){.repeat = 1, .expr = expr, .period = find_period(expr, rows)};
        formula.turns_once = count_turns(expr, rows) < 2 && !expr_is_volatile(expr);
        if (column->kind == COLUMN_INT)
            find_cycle(expr, rows, &formula);
        else if (column->kind == COLUMN_TEXT)
            find_text_order(reporter, rows, &formula);
        return formula;
    }
    if (formula.step == 0 || formula.repeat > loaded_rows_pick(rows, rows->count - 1))
        return (ColumnFormula){formula.first, .repeat = 1};
    return formula;
}

static ColumnFormula write_width_formula(Reporter *reporter, const Expr *expr,
                                         const LoadedRows *rows)
{
    if (expr->op != EXPR_CONSTANT && (rows->count > 1 || expr_is_volatile(expr)))
        return (ColumnFormula){.repeat = 1, .expr = expr};
    return (ColumnFormula){column_width_word(load_evaluate(reporter, expr, rows->series_first)),
                           .repeat = 1};
}

/* Makes one row of VALUES part of the rows before it, if it carries on their progressions. */
static bool extend(LoadedRows *before, const LoadedRows *row, int kept_count)
{
    if (row->count != 1 || before->picks.count > 0 || row->row_bytes != before->row_bytes)
        return false;
    int64_t steps[MAX_KEPT_COLUMNS];
    for (int i = 0; i < kept_count; i++) {
        const ColumnFormula *old = &before->formulas[i], *next = &row->formulas[i];
        int64_t gap;
        if (old->expr || next->expr || old->repeat != 1 ||
            (old->first == DATUM_NULL) != (next->first == DATUM_NULL) ||
            __builtin_sub_overflow(next->first, old->first, &gap) || gap % before->count)
            return false;
        steps[i] = gap / before->count;
        /* A wider step is more likely chance, as between ranks of text, than a progression. */
        if (before->count > 1 ? steps[i] != old->step : steps[i] < 0 || steps[i] > INT32_MAX)
            return false;
    }
    for (int i = 0; i < kept_count; i++)
        before->formulas[i].step = steps[i];
    before->count++;
    return true;
}

typedef struct KeyRange {
    int64_t low, high;
    Place place;
} KeyRange;

static int compare_ranges(const void *one, const void *other)
{
    const KeyRange *a = one, *b = other;
    return (a->low > b->low) - (a->low < b->low);
}

/* Finds the duplicates that show in the formulas: repeated values, and runs that overlap. */
static void check_unique(Reporter *reporter, const Table *table, const IndexDefinition *index,
                         const LoadedRows *loaded)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(KeyRange));
    const Place *fault = NULL;
    for (int i = 0; i < table->loads.count && !fault; i++) {
        if (loaded[i].picks.count > 0)
            continue;
        int64_t count = loaded[i].count;
        const ColumnFormula *key = NULL;
        bool repeats = count > 1;
        for (int k = 0; k < index->column_count; k++) {
            key = &loaded[i].formulas[table->definition->columns.items[index->columns[k]].kept_at];
            repeats &= !key->expr && key->first != DATUM_NULL && (!key->step || key->repeat > 1);
        }
        if (repeats)
            fault = &table->loads.items[i].place;
        if (index->column_count == 1 && !key->expr && key->first != DATUM_NULL &&
            (key->step == 1 || count == 1)) {
            KeyRange range = {key->first, key->first + (count - 1), table->loads.items[i].place};
            g_array_append_val(ranges, range);
        }
    }

    g_array_sort(ranges, compare_ranges);
    const KeyRange *sorted = (const KeyRange *)ranges->data;
    for (guint i = 1; i < ranges->len && !fault; i++)
        if (sorted[i].low <= sorted[i - 1].high)
            fault = &sorted[sorted[i].place.line >= sorted[i - 1].place.line ? i : i - 1].place;
    if (fault)
        reporter_refuse(reporter, *fault,
                        "these rows repeat a key of unique index %s; give each row its own",
                        index->name);
}

void load_write_formulas(Reporter *reporter, Table *table)
{
    TableDefinition *definition = table->definition;
    g_autofree LoadedRows *loaded = g_new(LoadedRows, table->loads.count + 1);
    for (int i = 0; i < table->loads.count; i++) {
        const Load *load = &table->loads.items[i];
        loaded[i] = load->rows;
        loaded[i].formulas =
            ARENA_ARRAY(reporter->arena, ColumnFormula, definition->kept_count + 1);
        for (int k = 0; k < table_column_total(table); k++) {
            const Column *column = &definition->columns.items[k];
            if (column->kept_at >= 0)
                loaded[i].formulas[column->kept_at] =
                    load_write_formula(reporter, column, load->values[k], &load->rows);
            if (column->toast_at >= 0)
                loaded[i].formulas[column->toast_at].repeat = 1;
            if (column->width_at >= 0)
                loaded[i].formulas[column->width_at] =
                    write_width_formula(reporter, load->values[k], &load->rows);
        }
    }
    for (int i = 0; i < definition->indexes.count; i++)
        if (definition->indexes.items[i].unique && !definition->indexes.items[i].predicate)
            check_unique(reporter, table, &definition->indexes.items[i], loaded);

    for (int i = 0; i < table->loads.count; i++)
        if (i == 0 || !extend(&definition->loaded.items[definition->loaded.count - 1], &loaded[i],
                              definition->kept_count))
            VECTOR_ADD(reporter->arena, definition->loaded) = loaded[i];
}
