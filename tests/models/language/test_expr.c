/* SQL's scalar expressions. The expected values are those that PostgreSQL gives. */
#include "models/language/expr_tree.h"
#include "tests/support/unit.h"

#include <string.h>

static Arena *arena;
static const Place here = {"script.sql", 7};

#define CALL(op, ...)                                                      \
    expr_call(arena, here, op, LENGTH_OF(((const Expr *[]){__VA_ARGS__})), \
              (const Expr *[]){__VA_ARGS__})

static const Expr *integer(int64_t number)
{
    return expr_constant(arena, value_int(number));
}

static const Expr *real(double number)
{
    return expr_constant(arena, value_double(number));
}

static const Expr *text(const char *spelling)
{
    return expr_text(arena, spelling, strlen(spelling));
}

static const Expr *truth(bool holds)
{
    return expr_constant(arena, value_bool(holds));
}

static const Expr *null(void)
{
    return expr_constant(arena, value_null());
}

static bool same(Value a, Value b)
{
    return a.kind == b.kind && a.width == b.width && a.integer == b.integer;
}

/* Every argument is a constant, so the call has been folded. */
#define assert_gives(expr, expected) assert_true(same((expr)->constant, (expected)->constant))

static void assert_faults(const Expr *expr, const char *words)
{
    Error error = {0};
    Value unset = {0};
    Value value = expr_evaluate(expr, &(ExprContext){.variables = &unset, .error = &error});
    assert_int_equal(value.kind, VALUE_NULL);
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_ptr_equal(strstr(error.message, "script.sql:7: "), error.message);
    assert_non_null(strstr(error.message, words));
}

TEST(arithmetic_follows_the_kinds_of_its_operands)
{
    assert_gives(CALL(SQL_DIVIDE, integer(-7), integer(2)), integer(-3));
    assert_gives(CALL(SQL_DIVIDE, integer(7), real(2)), real(3.5));
    assert_gives(CALL(SQL_MODULO, real(7.5), integer(2)), real(1.5));
    assert_gives(CALL(SQL_SUBTRACT, integer(1), null()), null());
    assert_gives(CALL(SQL_NEGATE, CALL(SQL_ABS, integer(-4))), integer(-4));
    assert_gives(CALL(SQL_BIT_XOR, CALL(SQL_SHIFT_LEFT, integer(1), integer(3)), integer(9)),
                 integer(1));
    assert_gives(CALL(SQL_TO_INT, real(-2.5)), integer(-3));
    assert_gives(CALL(SQL_TO_INT, truth(true)), integer(1));
    assert_gives(CALL(SQL_TO_BOOL, integer(2)), truth(true));
    assert_gives(CALL(SQL_FLOOR, real(-1.5)), real(-2));
    assert_gives(CALL(SQL_CEIL, real(-1.5)), real(-1));
    assert_gives(CALL(SQL_ROUND, real(42.4382), integer(2)), real(42.44));
    assert_gives(CALL(SQL_TRUNC, real(42.8)), real(42));
    assert_gives(CALL(SQL_POWER, CALL(SQL_SQRT, integer(9)), integer(2)), real(9));
    assert_gives(CALL(SQL_EXP, CALL(SQL_LN, integer(1))), real(1));
}

TEST(logic_has_three_values)
{
    assert_gives(CALL(SQL_AND, null(), truth(false)), truth(false));
    assert_gives(CALL(SQL_AND, null(), truth(true)), null());
    assert_gives(CALL(SQL_OR, null(), truth(false), truth(true)), truth(true));
    assert_gives(CALL(SQL_NOT, truth(false)), truth(true));
    assert_gives(CALL(SQL_EQUAL, null(), null()), null());
    assert_gives(CALL(SQL_LESS, integer(1), real(1.5)), truth(true));
    assert_gives(CALL(SQL_GREATER, integer(2), integer(2)), truth(false));
    assert_gives(CALL(SQL_GREATER_EQUAL, integer(2), integer(2)), truth(true));
    assert_gives(CALL(SQL_IS_DISTINCT, null(), null()), truth(false));
    assert_gives(CALL(SQL_IS_NULL, CALL(SQL_NULLIF, integer(1), real(1))), truth(true));
    assert_gives(CALL(SQL_IN, integer(2), null(), integer(2)), truth(true));
    assert_gives(CALL(SQL_IN, integer(2), null(), integer(3)), null());
    assert_gives(CALL(SQL_IN, integer(2), integer(3)), truth(false));
    assert_gives(CALL(SQL_COALESCE, null(), integer(5), integer(6)), integer(5));
    assert_gives(CALL(SQL_LEAST, integer(3), null(), integer(2)), integer(2));
    assert_gives(CALL(EXPR_CASE, null(), integer(1), truth(true), integer(2), null()), integer(2));
}

TEST(text_joined_from_pieces_equals_the_text_spelt_out)
{
    assert_gives(CALL(SQL_CONCAT, text("t_"), integer(7)), text("t_7"));
    assert_gives(CALL(SQL_CONCAT, integer(INT64_MIN), text(" and "), real(-0.05), truth(true)),
                 text("-9223372036854775808 and -0.05true"));
    assert_gives(CALL(SQL_CONCAT, text("a"), null(), text("b")), null());
    assert_gives(CALL(SQL_CONCAT_NOT_NULL, null(), text("a"), null(), integer(0)), text("a0"));
    assert_gives(CALL(SQL_REPEAT, text("ab"), integer(5)), text("ababababab"));
    assert_gives(CALL(SQL_REPEAT, text("ab"), integer(-1)), text(""));
    assert_gives(CALL(SQL_LPAD, CALL(SQL_TO_TEXT, integer(42)), integer(5), text("0")),
                 text("00042"));
    assert_gives(CALL(SQL_RPAD, text("a"), integer(3)), text("a  "));
    assert_gives(CALL(SQL_EQUAL, text("ab"), text("ba")), truth(false));
}

TEST(text_that_is_cut_or_digested_has_the_right_width)
{
    const Expr *digest = CALL(SQL_MD5, text("a"));
    assert_gives(CALL(SQL_LENGTH, digest), integer(32));
    assert_gives(CALL(SQL_EQUAL, digest, CALL(SQL_MD5, text("b"))), truth(false));
    assert_gives(CALL(SQL_LEFT, digest, integer(8)),
                 CALL(SQL_SUBSTR, digest, integer(1), integer(8)));
    assert_gives(CALL(SQL_LEFT, digest, integer(99)), digest);
    assert_gives(CALL(SQL_LENGTH, CALL(SQL_LEFT, digest, integer(-2))), integer(30));
    assert_gives(CALL(SQL_LENGTH, CALL(SQL_RIGHT, digest, integer(5))), integer(5));
    assert_gives(CALL(SQL_LENGTH, CALL(SQL_SUBSTR, digest, integer(-1), integer(5))), integer(3));
    assert_gives(CALL(SQL_LENGTH, CALL(SQL_SUBSTR, digest, integer(30))), integer(3));
    assert_gives(CALL(SQL_LENGTH, CALL(SQL_LPAD, text("a"), integer(6), text("xyz"))), integer(6));
}

TEST(a_fault_waits_until_it_is_reached_and_names_its_place)
{
    const Expr *by_zero = CALL(SQL_DIVIDE, real(1), integer(0));
    assert_faults(by_zero, "division by zero");
    assert_faults(CALL(SQL_IS_NULL, by_zero), "division by zero");
    assert_faults(CALL(SQL_ABS, integer(INT64_MIN)), "out of range");
    assert_faults(CALL(SQL_SQRT, integer(-1)), "undefined");
    assert_faults(CALL(SQL_TO_INT, text("x")), "text is used as a number");
    assert_faults(CALL(SQL_REPEAT, text("ab"), integer(INT64_MAX)), "1 GB");
    assert_faults(CALL(SQL_ADD, expr_variable(arena, here, 0, "k"), by_zero), ":k is read before");
}

static Value answer_with_function(ExprContext *context, ServerFunction function, Value argument)
{
    (void)context;
    return value_int(100 * function + argument.integer);
}

TEST(leaves_read_the_context)
{
    Error error = {0};
    ExprContext context = {.variables = (Value[]){value_int(1), value_int(2)},
                           .series = 3,
                           .rows =
                               (const int64_t *[]){(int64_t[]){DATUM_NULL, 4}, (int64_t[]){0, 5},
                                                   (const int64_t *)(Value[]){value_int(6)}},
                           .call_server = answer_with_function,
                           .error = &error};
    Expr *column = expr_column(arena, 0, COLUMN_INT, 0);
    const Expr *all =
        CALL(SQL_CONCAT, expr_variable(arena, here, 1, "v"), expr_series(arena), column,
             expr_column(arena, 1, COLUMN_INT, 1), expr_field(arena, 2, COLUMN_INT, 0));
    assert_int_equal(expr_evaluate(all, &context).kind, VALUE_NULL);
    column->position = 1;
    assert_true(same(expr_evaluate(all, &context), text("23456")->constant));
    assert_true(expr_contains(all, EXPR_FIELD) && !expr_is_volatile(all));

    const Expr *call = expr_server(arena, here, SERVER_SLEEP, integer(9));
    assert_int_equal(expr_evaluate(call, &context).integer, 100 * SERVER_SLEEP + 9);
    assert_true(expr_is_volatile(call));
}

TEST(draws_are_never_folded_and_reach_both_bounds)
{
    Error error = {0};
    Random random = random_stream(1, 0, 0);
    ExprContext context = {.random = &random, .error = &error};
    const Expr *unit = expr_call(arena, here, SQL_RANDOM, 0, NULL);
    const Expr *dice[] = {
        CALL(BENCH_RANDOM, integer(1), integer(6)),
        CALL(BENCH_RANDOM, real(1), integer(6)),
        CALL(BENCH_RANDOM_ZIPFIAN, integer(1), integer(6), real(1.1)),
        CALL(SQL_RANDOM, integer(1), integer(6)),
        CALL(SQL_TO_INT, CALL(SQL_CEIL, CALL(SQL_MULTIPLY, unit, integer(6)))),
    };
    for (int d = 0; d < LENGTH_OF(dice); d++) {
        unsigned faces = 0;
        for (int i = 0; i < 200; i++)
            faces |= 1U << expr_evaluate(dice[d], &context).integer;
        assert_int_equal(faces, 0x7e);
    }

    const Expr *uuid = expr_call(arena, here, SQL_RANDOM_UUID, 0, NULL);
    assert_false(value_is_true(expr_evaluate(CALL(SQL_EQUAL, uuid, uuid), &context)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_follows_the_kinds_of_its_operands),
        cmocka_unit_test(logic_has_three_values),
        cmocka_unit_test(text_joined_from_pieces_equals_the_text_spelt_out),
        cmocka_unit_test(text_that_is_cut_or_digested_has_the_right_width),
        cmocka_unit_test(a_fault_waits_until_it_is_reached_and_names_its_place),
        cmocka_unit_test(leaves_read_the_context),
        cmocka_unit_test(draws_are_never_folded_and_reach_both_bounds),
    };
    arena = arena_create();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(arena);
    return failures;
}
