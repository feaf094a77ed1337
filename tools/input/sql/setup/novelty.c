#include "tools/input/sql/setup/novelty.h"

enum {
    COUNTER_BYTES = 1, /* a series, a sequence or a clock changes mostly in its last byte */
    DRAWN_NUMBER_BYTES = 3,
    MANTISSA_BYTES = 7,
    MD5_CHARACTERS = 32,
    UUID_BYTES = 16,
    UUID_V7_BYTES = 10, /* all but its milliseconds */
    /* Divided by this, a counter is the same in all the rows of a page. */
    ROWS_OF_A_PAGE = 256,
};

static int novel_bytes(const Expr *expr)
{
    int most = 0, sum = 0;
    for (int i = 0; i < expr->argument_count; i++) {
        int bytes = novel_bytes(expr->arguments[i]);
        most = (int)larger(most, bytes);
        sum = (int)smaller(sum + bytes, PAGE_BYTES);
    }

    switch (expr->op) {
    case EXPR_SERIES:
    case EXPR_SERVER:
        return COUNTER_BYTES;
    case EXPR_VARIABLE:
        return DRAWN_NUMBER_BYTES;
    case SQL_RANDOM:
        return MANTISSA_BYTES;
    case SQL_DRAWN:
        return novel_bytes(expr->arguments[0]);
    case SQL_UUID_V7:
        return UUID_V7_BYTES;
    case SQL_RANDOM_UUID:
        return UUID_BYTES;
    case SQL_MD5:
        return most > 0 ? MD5_CHARACTERS : 0;
    case SQL_CONCAT:
    case SQL_CONCAT_NOT_NULL:
        return sum;
    case SQL_DIVIDE: {
        const Expr *divisor = expr->arguments[1];
        bool flattens = divisor->op == EXPR_CONSTANT && divisor->constant.kind == VALUE_INT &&
                        divisor->constant.integer >= ROWS_OF_A_PAGE;
        return flattens && most == COUNTER_BYTES ? 0 : most;
    }
    default:
        return most;
    }
}

void table_note_novelty(Table *table, const Expr *const *row, const Value *values)
{
    TableDefinition *definition = table->definition;

    if (!definition->typical_row_bytes)
        definition->typical_row_bytes = table_row_bytes(definition, values);
    for (int i = 0; i < definition->columns.count; i++) {
        Column *column = &definition->columns.items[i];
        int bytes = column_bytes(column, values[i]);
        bool is_whole =
            column->kind == COLUMN_INT || (column->kind == COLUMN_DOUBLE && !column->bytes);
        int most = is_whole ? (int)smaller(bytes, DRAWN_NUMBER_BYTES) : bytes;
        column->novel_bytes = (int)larger(column->novel_bytes, smaller(novel_bytes(row[i]), most));
    }
}
