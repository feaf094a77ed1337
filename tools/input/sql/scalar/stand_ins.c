/*
 * Built-in functions that touch no page and whose values are not computed.
 * A value of the right type and about the right width stands in for each, except
 * where it would decide which rows are visited. A condition on it passes a share of the rows.
 */
#include "tools/input/sql/scalar/scalar.h"

#include "tools/input/description.h"
#include "tools/input/sql/tree.h"

/* What stands in, if not a constant: an argument by its position, or all of them joined. */
enum { FIRST_ARGUMENT = 1, SECOND_ARGUMENT, JOINED };

static const struct StandIn {
    const char *names;
    SqlType type;
    int made_from;
    int width; /* of constant text */
} stand_ins[] = {
    {"btrim ltrim rtrim replace reverse initcap translate overlay regexp_replace split_part encode "
     "decode quote_ident quote_literal convert_to convert_from to_json to_jsonb jsonb_set "
     "row_to_json array_to_json array_append array_cat array_remove",
     TYPE_TEXT, .made_from = FIRST_ARGUMENT},
    {"to_char to_tsvector", TYPE_TEXT, .made_from = SECOND_ARGUMENT},
    {"format concat_ws json_build_object jsonb_build_object json_build_array jsonb_build_array",
     TYPE_TEXT, .made_from = JOINED},
    {"chr", TYPE_TEXT, .width = 1},
    {"current_setting current_database current_schema pg_current_wal_lsn pg_typeof pg_size_pretty",
     TYPE_TEXT, .width = 8},
    {"timeofday sha256", TYPE_TEXT, .width = 32},
    {"version", TYPE_TEXT, .width = 100},
    {"array_length cardinality ascii strpos position width_bucket gcd lcm div hashtext hashint4 "
     "hashint8 pg_column_size "
     "txid_current_if_assigned pg_current_xact_id_if_assigned",
     .type = TYPE_INT},
    {"sin cos tan asin acos atan atan2 degrees radians cbrt log log10 sign pi to_number",
     .type = TYPE_DOUBLE},
    {"starts_with pg_is_in_recovery", .type = TYPE_BOOL},
    {"make_timestamp make_timestamptz", .type = TYPE_TIMESTAMP},
    {"make_date to_date", .type = TYPE_DATE},
    {"age justify_interval", .type = TYPE_INTERVAL},
};

static Typed constant_of(const SqlText *text, const void *part, SqlType type, int width)
{
    Value value = type_is_text(type)                            ? value_opaque_text(0, width)
                  : type == TYPE_BOOL                           ? value_bool(false)
                  : type == TYPE_DOUBLE                         ? value_double(1)
                  : type == TYPE_DATE || type == TYPE_TIMESTAMP ? value_int(CLOCK_ORIGIN_UNIX_US)
                                                                : value_int(1);
    return (Typed){expr_constant(text->arena, value), type, .part = part};
}

void scalar_refuse_stand_in(Reporter *reporter, Place place, const char *what)
{
    reporter_refuse(reporter, place,
                    "the value of %s is not computed, and here it is needed; use an integer column "
                    "or a variable that selects as many rows, or " DESCRIBE_BY_PAGES,
                    what);
}

Typed scalar_standing_in(const Scope *scope, const char *what, Typed value, const Typed *operands,
                         int count)
{
    const SqlText *text = scope->text;
    g_autofree Typed *arguments = g_new(Typed, count + 1);
    bool executes = false;

    arguments[0] = value;
    for (int i = 0; i < count; i++) {
        arguments[i + 1] = operands[i];
        executes |= operands[i].expr->executes;
    }
    scope->catalog->stand_ins++;
    if (scope->use == VALUE_DECIDES)
        scalar_refuse_stand_in(text->reporter, text_place(text, value.part), what);
    else if (scope->use == VALUE_STORED)
        text_note(text, value.part,
                  "the value of %s is not computed; one of the same type stands in", what);
    if (scope->use == VALUE_STORED && !executes)
        return value;
    Typed marked = scalar_call(scope, value.part, SQL_STAND_IN, value.type, arguments, count + 1);
    ((Expr *)marked.expr)->name = what;
    return marked;
}

Typed scalar_stand_in(const Scope *scope, const void *part, const char *what, SqlType type,
                      const Typed *operands, int count)
{
    return scalar_standing_in(scope, what, constant_of(scope->text, part, type, 8), operands,
                              count);
}

bool scalar_call_stand_in(Scope *scope, const PgQuery__FuncCall *call, const char *name,
                          Typed *result)
{
    const struct StandIn *found = stand_ins;
    while (!word_in(name, found->names))
        if (++found == stand_ins + LENGTH_OF(stand_ins))
            return false;

    const SqlText *text = scope->text;
    int count = (int)call->n_args;
    Typed *arguments = ARENA_ARRAY(text->arena, Typed, count + 1);
    for (int i = 0; i < count; i++) {
        const Node *node = call->args[i];
        arguments[i] =
            scalar_compile(scope, NODE_IS(node, NAMED_ARG_EXPR) ? node->named_arg_expr->arg : node);
        if (expr_has_effect(arguments[i].expr))
            text_refuse(text, call,
                        "%s() is not computed, so its argument would have no effect; "
                        "select the argument alone",
                        name);
    }

    if (found->made_from == JOINED && count > 0)
        *result = scalar_call(scope, call, SQL_CONCAT_NOT_NULL, TYPE_TEXT, arguments, count);
    else if (found->made_from && found->made_from <= count)
        *result = typed_convert(text, arguments[found->made_from - 1], TYPE_TEXT);
    else
        *result = constant_of(text, call, found->type, found->width);
    result->part = call;
    *result = scalar_standing_in(scope, arena_printf(text->arena, "%s()", name), *result, arguments,
                                 count);
    return true;
}

/* ---- Conditions ---- */

/* The planner's, for a test of a value that has no statistics (selfuncs.h). */
static double default_selectivity(const Expr *test)
{
    static const double EQUAL = 0.005, UNEQUAL = 1.0 / 3, CONTAINS = 0.01;

    switch (test->op) {
    case SQL_EQUAL:
    case SQL_IS_NULL:
        return EQUAL;
    case SQL_NOT_EQUAL:
    case SQL_IS_DISTINCT:
        return 1 - EQUAL;
    case SQL_IN:
        return MIN(1, EQUAL * (test->argument_count - 1));
    case SQL_STAND_IN:
        return g_str_equal(test->name, MATCH_OF_TEXT) ? EQUAL
               : g_str_equal(test->name, CONTAINMENT) ? CONTAINS
                                                      : UNEQUAL;
    default:
        return UNEQUAL;
    }
}

/* The test's constants and variables, and for a column the key of its row, which updates keep. */
static void add_seeds(const Scope *scope, const Expr *expr, ExprList *seeds)
{
    Arena *arena = scope->text->arena;
    Table *table = expr->op == EXPR_COLUMN ? input_table(scope->statement, expr->input) : NULL;

    if (table && table->definition->indexes.count > 0) {
        const IndexDefinition *key =
            &table->definition->indexes.items[larger(table->primary_key, 0)];
        for (int k = 0; k < key->column_count; k++)
            VECTOR_ADD(arena, *seeds) =
                scalar_column(scope, NULL, table, expr->input, key->columns[k]).expr;
    } else if (expr->op <= EXPR_FIELD) {
        VECTOR_ADD(arena, *seeds) = expr;
    }
    for (int i = 0; i < expr->argument_count; i++)
        add_seeds(scope, expr->arguments[i], seeds);
}

static const Expr *first_stand_in(const Expr *expr)
{
    const Expr *found = expr->op == SQL_STAND_IN ? expr : NULL;
    for (int i = 0; !found && expr->op != SQL_CHANCE && i < expr->argument_count; i++)
        found = first_stand_in(expr->arguments[i]);
    return found;
}

static const Expr *by_chance(const Expr *test, void *data)
{
    const Scope *scope = data;
    Arena *arena = scope->text->arena;
    const Expr *unknown = first_stand_in(test);

    if (unknown && (test->op == SQL_AND || test->op == SQL_OR || test->op == SQL_NOT))
        return NULL;
    /* If it is compared with a column of another row, a server may look that value up. */
    if (!unknown || !unknown->inputs || (test->inputs & ~unknown->inputs))
        return test;

    double share = default_selectivity(test);
    text_note(scope->text, NULL,
              "%s is not computed, so its condition passes %.3g%% of the rows, which is the "
              "planner's default",
              unknown->name, 100 * share);
    ExprList arguments = {0};
    const Expr *passed = expr_constant(arena, value_double(share));
    VECTOR_ADD(arena, arguments) = passed;
    VECTOR_ADD(arena, arguments) = expr_binary(arena, test->place, SQL_STAND_IN, passed, test);
    add_seeds(scope, test, &arguments);
    return expr_call(arena, test->place, SQL_CHANCE, arguments.count, arguments.items);
}

const Expr *scalar_condition(Scope *scope, const Node *node)
{
    ValueUse use = scope->use;

    int first = scope->catalog->uses.count;
    scope->use = VALUE_DISCARDED;
    const Expr *condition = scalar_compile_as(scope, node, TYPE_BOOL);
    scope->use = use;
    for (int i = first; i < scope->catalog->uses.count; i++) {
        const ColumnUse *read = &scope->catalog->uses.items[i];
        column_set_add(&table_family(read->table)->tested, read->node->column);
    }
    return expr_rewrite(scope->text->arena, condition, by_chance, scope);
}
