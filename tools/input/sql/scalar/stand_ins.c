/*
 * Built-in functions that touch no page and whose values are not computed.
 * A value of the right type and about the right width stands in for each, except
 * where it would decide which rows are visited.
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
     "decode quote_ident quote_literal convert_to convert_from to_hex to_json to_jsonb jsonb_set",
     TYPE_TEXT, .made_from = FIRST_ARGUMENT},
    {"to_char", TYPE_TEXT, .made_from = SECOND_ARGUMENT},
    {"format concat_ws json_build_object jsonb_build_object json_build_array jsonb_build_array",
     TYPE_TEXT, .made_from = JOINED},
    {"chr", TYPE_TEXT, .width = 1},
    {"current_setting current_database current_schema pg_current_wal_lsn pg_typeof pg_size_pretty",
     TYPE_TEXT, .width = 8},
    {"timeofday sha256", TYPE_TEXT, .width = 32},
    {"version", TYPE_TEXT, .width = 100},
    {"ascii strpos position width_bucket gcd lcm div hashtext hashint4 hashint8 pg_column_size "
     "txid_current_if_assigned pg_current_xact_id_if_assigned",
     .type = TYPE_INT},
    {"sin cos tan asin acos atan atan2 degrees radians cbrt log log10 sign pi to_number",
     .type = TYPE_DOUBLE},
    {"starts_with pg_is_in_recovery", .type = TYPE_BOOL},
    {"timezone make_timestamp make_timestamptz", .type = TYPE_TIMESTAMP},
    {"make_date to_date", .type = TYPE_DATE},
    {"age make_interval justify_interval", .type = TYPE_INTERVAL},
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

Typed scalar_stand_in(const Scope *scope, const void *part, const char *what, SqlType type)
{
    const SqlText *text = scope->text;
    scope->catalog->stand_ins++;
    if (scope->use == VALUE_DECIDES)
        text_refuse(text, part,
                    "the value of %s is not computed, and here it is needed; use an integer column "
                    "or a variable that selects as many rows, or " DESCRIBE_BY_PAGES,
                    what);
    else if (scope->use == VALUE_STORED)
        text_note(text, part, "the value of %s is not computed; one of the same type stands in",
                  what);
    return constant_of(text, part, type, 8);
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
    scalar_stand_in(scope, call, arena_printf(text->arena, "%s()", name), found->type);

    if (found->made_from == JOINED && count > 0)
        *result = scalar_call(scope, call, SQL_CONCAT_NOT_NULL, TYPE_TEXT, arguments, count);
    else if (found->made_from && found->made_from <= count)
        *result = typed_convert(text, arguments[found->made_from - 1], TYPE_TEXT);
    else
        *result = constant_of(text, call, found->type, found->width);
    return true;
}
