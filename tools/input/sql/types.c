#include "tools/input/sql/types.h"

#include "tools/input/sql/tree.h"

#include <string.h>

static const BaseType base_types[] = {
    {"bool", TYPE_BOOL, 1, 1},
    {"int2 smallserial serial2", TYPE_INT, 2, 2},
    {"int4 serial serial4", TYPE_INT, 4, 4},
    {"oid xid", TYPE_INT, 4, 4},
    {"int8 bigserial serial8 xid8", TYPE_INT, 8, 8},
    {"float4", TYPE_DOUBLE, 4, 4},
    {"float8 money", TYPE_DOUBLE, 8, 8},
    {"numeric", TYPE_DOUBLE, 0, 4},
    {"text varchar bpchar bytea json jsonb xml regclass regconfig citext inet cidr tsvector "
     "tsquery hstore ltree "
     "jsonpath bit varbit path polygon pg_snapshot txid_snapshot int4range int8range numrange "
     "tsrange tstzrange "
     "daterange int4multirange int8multirange nummultirange tsmultirange tstzmultirange "
     "datemultirange vector",
     TYPE_TEXT, 0, 4},
    {"char", TYPE_TEXT, 1, 1},
    {"macaddr", TYPE_TEXT, 6, 4},
    {"macaddr8", TYPE_TEXT, 8, 4},
    {"pg_lsn", TYPE_TEXT, 8, 8},
    {"point", TYPE_TEXT, 16, 8},
    {"line circle", TYPE_TEXT, 24, 8},
    {"lseg box", TYPE_TEXT, 32, 8},
    {"name", TYPE_TEXT, 64, 1},
    {"uuid", TYPE_UUID, 16, 1},
    {"date", TYPE_DATE, 4, 4},
    {"timestamp timestamptz", TYPE_TIMESTAMP, 8, 8},
    {"time", TYPE_INTERVAL, 8, 8},
    {"timetz", TYPE_INTERVAL, 12, 8},
    {"interval", TYPE_INTERVAL, 16, 8},
};

static const char *const type_names[] = {
    [TYPE_LITERAL] = "a literal",    [TYPE_VARIABLE] = "a number", [TYPE_BOOL] = "a boolean",
    [TYPE_INT] = "an integer",       [TYPE_DOUBLE] = "a number",   [TYPE_TEXT] = "text",
    [TYPE_UUID] = "a uuid",          [TYPE_DATE] = "a date",       [TYPE_TIMESTAMP] = "a timestamp",
    [TYPE_INTERVAL] = "an interval",
};

static const char *type_name(SqlType type)
{
    return type >= TYPE_FIRST_ENUM ? "an enum" : type_names[type];
}

static const BaseType *base_named(const char *word)
{
    for (const BaseType *base = base_types; base < base_types + LENGTH_OF(base_types); base++)
        if (word_in(word, base->names))
            return base;
    return NULL;
}

static bool read_modifiers(const SqlText *text, const PgQuery__TypeName *name, const char *word,
                           DeclaredType *declared)
{
    int64_t modifiers[2] = {0};
    for (size_t i = 0; i < name->n_typmods; i++)
        if (i >= 2 || !word_to_integer(tree_word(text, name->typmods[i]), &modifiers[i]) ||
            modifiers[i] < 0 || modifiers[i] > 10485760)
            return text_refuse(text, name, "the size of type %s is not valid; correct it", word);

    if (word_in(word, "varchar bpchar")) {
        declared->length = (int)modifiers[0];
        declared->padded = g_str_equal(word, "bpchar");
    } else if (g_str_equal(word, "numeric")) {
        declared->scale = (int)modifiers[1];
        declared->type = declared->scale ? TYPE_DOUBLE : TYPE_INT;
    } else if (g_str_equal(word, "vector")) { /* of reals, after a word that counts them */
        declared->length = (int)sizeof(float) * (1 + (int)modifiers[0]);
        declared->padded = true;
    }
    return true;
}

/* A type that nothing has created is an extension's, and is as wide as its values are written. */
static bool read_element_type(const SqlText *text, const PgQuery__TypeName *name,
                              DeclaredType *declared)
{
    const Namespace *names = &text->reporter->names;
    const char *word = tree_last_name(name->names, name->n_names);
    const DeclaredType *created =
        g_hash_table_lookup(names->types, tree_qualified_name(text, name->names, name->n_names));
    const BaseType *base = base_named(word);

    if (created &&
        !(base && name->n_names > 1 && g_str_equal(name->names[0]->string->sval, "pg_catalog"))) {
        *declared = *created;
        return true;
    }
    if (!base && !names->has_extensions)
        return text_refuse(text, name, "type %s is not modelled; use a type of the same width",
                           word);
    *declared = type_declare(TYPE_TEXT);
    if (!base)
        return true;
    *declared = (DeclaredType){base, base->type, .serial = strstr(word, "serial") != NULL,
                               .is_document = word_in(word, "jsonb hstore tsvector")};
    return name->n_typmods == 0 || read_modifiers(text, name, word, declared);
}

bool type_read(const SqlText *text, const PgQuery__TypeName *name, DeclaredType *declared)
{
    if (!tree_check(text, name, "names typmods typemod array_bounds") ||
        !read_element_type(text, name, declared))
        return false;
    if (name->n_array_bounds > 0) {
        int bytes = declared->base->bytes;
        *declared = type_declare(TYPE_TEXT);
        declared->element_bytes = bytes ? bytes : -1;
    }
    return true;
}

static void add_type(const SqlText *text, const char *name, DeclaredType declared)
{
    DeclaredType *copy = ARENA_NEW(text->arena, DeclaredType);
    *copy = declared;
    g_hash_table_insert(text->reporter->names.types, (char *)name, copy);
}

static Sentences *enum_labels(const SqlText *text, SqlType type)
{
    return &text->reporter->names.enums.items[type - TYPE_FIRST_ENUM];
}

static void create_enum(const SqlText *text, const PgQuery__CreateEnumStmt *create)
{
    Namespace *names = &text->reporter->names;
    SqlType type = (SqlType)(TYPE_FIRST_ENUM + names->enums.count);

    VECTOR_ADD(text->arena, names->enums) = (Sentences){0};
    for (size_t i = 0; i < create->n_vals; i++)
        VECTOR_ADD(text->arena, *enum_labels(text, type)) = create->vals[i]->string->sval;
    add_type(text, namespace_declare_list(text, create->type_name, create->n_type_name),
             type_declare(type));
}

bool types_statement(const SqlText *text, const Node *node)
{
    DeclaredType declared = type_declare(TYPE_TEXT);

    if (NODE_IS(node, CREATE_ENUM_STMT)) {
        create_enum(text, node->create_enum_stmt);
    } else if (NODE_IS(node, ALTER_ENUM_STMT)) {
        const PgQuery__AlterEnumStmt *alter = node->alter_enum_stmt;
        const DeclaredType *known =
            g_hash_table_lookup(text->reporter->names.types,
                                tree_qualified_name(text, alter->type_name, alter->n_type_name));
        if (!known || known->type < TYPE_FIRST_ENUM || *alter->old_val || *alter->new_val_neighbor)
            return false;
        VECTOR_ADD(text->arena, *enum_labels(text, known->type)) = alter->new_val;
    } else if (NODE_IS(node, CREATE_DOMAIN_STMT)) {
        const PgQuery__CreateDomainStmt *create = node->create_domain_stmt;
        type_read(text, create->type_name, &declared);
        declared.domain = create;
        add_type(text, namespace_declare_list(text, create->domainname, create->n_domainname),
                 declared);
    } else if (NODE_IS(node, COMPOSITE_TYPE_STMT)) {
        declared.composite = node->composite_type_stmt;
        add_type(text,
                 namespace_declare(text, declared.composite->typevar->schemaname,
                                   declared.composite->typevar->relname),
                 declared);
    } else if (NODE_IS(node, CREATE_RANGE_STMT)) {
        add_type(text,
                 namespace_declare_list(text, node->create_range_stmt->type_name,
                                        node->create_range_stmt->n_type_name),
                 declared);
    } else if (NODE_IS(node, CREATE_EXTENSION_STMT) || NODE_IS(node, DEFINE_STMT)) {
        text->reporter->names.has_extensions |=
            NODE_IS(node, CREATE_EXTENSION_STMT) ||
            node->define_stmt->kind == PG_QUERY__OBJECT_TYPE__OBJECT_TYPE;
    } else {
        return false;
    }
    return true;
}

DeclaredType type_declare(SqlType type)
{
    if (type >= TYPE_FIRST_ENUM)
        return (DeclaredType){base_named("oid"), .type = type};
    type = type == TYPE_LITERAL ? TYPE_TEXT : type == TYPE_VARIABLE ? TYPE_INT : type;
    const BaseType *base = base_types;
    while (base->type != type || (type == TYPE_INT && base->bytes != 8) ||
           (type == TYPE_DOUBLE && base->bytes != 8))
        base++;
    return (DeclaredType){base, .type = type};
}

bool type_is_text(SqlType type)
{
    return type == TYPE_TEXT || type == TYPE_UUID;
}

Column type_column(const DeclaredType *declared, const char *name)
{
    return (Column){
        .name = name,
        .kind = type_is_text(declared->type)    ? COLUMN_TEXT
                : declared->type == TYPE_DOUBLE ? COLUMN_DOUBLE
                : declared->type == TYPE_BOOL   ? COLUMN_BOOL
                                                : COLUMN_INT,
        .bytes = declared->base->bytes,
        .alignment = declared->base->alignment,
        .pad_to = declared->padded ? declared->length : 0,
        .storage = declared->base->bytes          ? 'p'
                   : type_is_text(declared->type) ? 'x'
                                                  : 'm',
        .kept_at = -1,
        .width_at = -1,
        .toast_at = -1,
    };
}

static Typed typed_constant(const SqlText *text, const void *part, SqlType type, Value value)
{
    return (Typed){expr_constant(text->arena, value), type, .part = part};
}

Typed typed_null(const SqlText *text, const void *part)
{
    return typed_constant(text, part, TYPE_LITERAL, value_null());
}

Typed typed_integer(const SqlText *text, const void *part, int64_t integer)
{
    return typed_constant(text, part, TYPE_INT, value_int(integer));
}

Typed typed_unary(const SqlText *text, ExprOp op, SqlType type, Typed value)
{
    Place place = text_place(text, value.part);
    return (Typed){expr_unary(text->arena, place, op, value.expr), type, .part = value.part};
}

Typed typed_binary(const SqlText *text, ExprOp op, SqlType type, Typed left, Typed right)
{
    const Expr *expr =
        expr_binary(text->arena, text_place(text, left.part), op, left.expr, right.expr);
    return (Typed){expr, type, .part = left.part};
}

Typed typed_with(const SqlText *text, ExprOp op, SqlType type, Typed left, int64_t right)
{
    return typed_binary(text, op, type, left, typed_integer(text, left.part, right));
}

int64_t time_unit_us(const char *word)
{
    static const struct {
        const char *names;
        int64_t us;
    } units[] = {
        {"us usec usecs microsecond microseconds", 1},
        {"ms msec msecs millisecond milliseconds", 1000},
        {"s sec secs second seconds", 1000000},
        {"m min mins minute minutes", DAY_US / 24 / 60},
        {"h hr hrs hour hours", DAY_US / 24},
        {"d day days", DAY_US},
        {"w week weeks", 7 * DAY_US},
        {"mon mons month months", MONTH_US},
        {"y yr yrs year years", 12 * MONTH_US},
    };
    g_autofree char *lower = g_ascii_strdown(word, -1);
    for (int i = 0; i < LENGTH_OF(units); i++)
        if (word_in(lower, units[i].names))
            return units[i].us;
    return 0;
}

bool interval_has_months(const Expr *interval)
{
    int64_t us = interval->constant.kind == VALUE_INT ? interval->constant.integer : 0;
    bool found = us / MONTH_US != 0 && us % MONTH_US % G_USEC_PER_SEC == 0;
    for (int i = 0; i < interval->argument_count && !found; i++)
        found = interval_has_months(interval->arguments[i]);
    return found;
}

/* The nearest number of mean months is the right one, or one too many. */
Typed typed_months_between(const SqlText *text, Typed first, Typed last)
{
    const int64_t mean_month = INT64_C(2629746) * G_USEC_PER_SEC;
    Typed span = typed_unary(text, SQL_TO_DOUBLE, TYPE_DOUBLE,
                             typed_binary(text, SQL_SUBTRACT, TYPE_INT, last, first));
    Typed nearest = typed_unary(text, SQL_TO_INT, TYPE_INT,
                                typed_with(text, SQL_DIVIDE, TYPE_DOUBLE, span, mean_month));
    Typed reached = typed_binary(text, SQL_ADD_MONTHS, TYPE_TIMESTAMP, first,
                                 typed_with(text, SQL_MULTIPLY, TYPE_INT, nearest, MONTH_US));
    Typed beyond = typed_binary(text, SQL_GREATER, TYPE_BOOL, reached, last);
    return typed_binary(text, SQL_SUBTRACT, TYPE_INT, nearest,
                        typed_unary(text, SQL_TO_INT, TYPE_INT, beyond));
}

/* Reads a number or a hole, and moves `at` past it and the blanks that follow. */
static bool read_amount(const SqlText *text, const void *part, const char **at, Typed *amount)
{
    char *end = (char *)*at + HOLE_BYTES;
    if (*at == template_find_hole(*at))
        *amount = (Typed){template_hole(text, part, *at), TYPE_VARIABLE, .part = part};
    else
        *amount = typed_constant(text, part, TYPE_DOUBLE, value_double(g_ascii_strtod(*at, &end)));
    bool found = end > *at;
    *at = end + strspn(end, " ");
    return found;
}

/* Such as "1 day 2.5 hours", ":n ms" or "00:05:00". */
static bool read_interval(const SqlText *text, const char *at, Typed *sum)
{
    *sum = typed_integer(text, sum->part, 0);
    int64_t clock_unit = 0; /* of the field before, within hh:mm:ss */
    do {
        Typed amount;
        if (!read_amount(text, sum->part, &at, &amount))
            return false;
        size_t letters = 0;
        while (g_ascii_isalpha(at[letters]))
            letters++;
        g_autofree char *word = g_strndup(at, letters);
        int64_t unit = clock_unit   ? clock_unit / 60
                       : *at == ':' ? time_unit_us("hour")
                                    : time_unit_us(letters ? word : "second");
        if (unit == 0)
            return false;
        clock_unit = *at == ':' ? unit : 0;
        at += letters + strspn(at + letters, " :");

        amount = typed_with(text, SQL_MULTIPLY, TYPE_DOUBLE, amount, unit);
        amount = typed_unary(text, SQL_TO_INT, TYPE_INT, amount);
        *sum = typed_binary(text, SQL_ADD, TYPE_INTERVAL, *sum, amount);
    } while (*at);
    return true;
}

static bool read_timestamp(const SqlText *text, const char *word, Typed *value)
{
    if (g_ascii_strcasecmp(word, "now") == 0) {
        value->expr =
            expr_server(text->arena, text_place(text, value->part), SERVER_TRANSACTION_START, NULL);
        return true;
    }
    if (word_in(word, "infinity -infinity")) {
        *value = typed_integer(text, value->part, (*word == '-' ? INT64_MIN : INT64_MAX) / 2);
        return true;
    }
    if (g_ascii_strcasecmp(word, "epoch") == 0)
        word = "1970-01-01";

    /* GLib wants the hours, minutes and seconds. */
    const char *colon = strchr(word, ':');
    g_autofree char *full = g_strconcat(word,
                                        !colon                        ? " 00:00:00"
                                        : colon == strrchr(word, ':') ? ":00"
                                                                      : "",
                                        NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, utc);
    if (time)
        *value = typed_integer(text, value->part,
                               g_date_time_to_unix(time) * G_USEC_PER_SEC +
                                   g_date_time_get_microsecond(time));
    return time != NULL;
}

static bool read_literal(const SqlText *text, const char *word, SqlType type, Typed *value)
{
    int64_t integer;
    bool truth;
    switch (type) {
    case TYPE_BOOL:
        if (!word_to_bool(word, &truth))
            return false;
        *value = typed_constant(text, value->part, type, value_bool(truth));
        return true;
    case TYPE_INTERVAL:
        return read_interval(text, word, value);
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
        return read_timestamp(text, word, value);
    default:
        if (type != TYPE_DOUBLE && word_to_integer(word, &integer)) {
            *value = typed_integer(text, value->part, integer);
            return true;
        }
        return type != TYPE_INT && read_amount(text, value->part, &word, value) && !*word;
    }
}

static bool is_number(SqlType type)
{
    return type == TYPE_VARIABLE || type == TYPE_INT || type == TYPE_DOUBLE;
}

static bool is_instant(SqlType type)
{
    return type == TYPE_DATE || type == TYPE_TIMESTAMP;
}

static Typed label_of(const SqlText *text, Typed value)
{
    const Sentences *labels = enum_labels(text, value.type);
    g_autofree const Expr **arguments = g_new(const Expr *, labels->count + 2);

    arguments[0] = value.expr;
    for (int i = 0; i < labels->count; i++)
        arguments[i + 1] = expr_text(text->arena, labels->items[i], strlen(labels->items[i]));
    arguments[labels->count + 1] = typed_null(text, NULL).expr;
    return (Typed){expr_call(text->arena, text_place(text, value.part), SQL_ELEMENT,
                             labels->count + 2, arguments),
                   TYPE_TEXT, .part = value.part};
}

static const Expr *ranked(const SqlText *text, const Expr *expr)
{
    const Expr *rank = expr_rank(text->arena, &text->reporter->order, expr);
    return rank ? rank : expr;
}

/* A choice among labels stays one, as it may be made at random. Other text is compared with each.
 */
static const Expr *number_of_label(const SqlText *text, const void *part, const Expr *expr,
                                   SqlType type)
{
    const Sentences *labels = enum_labels(text, type);
    Place place = text_place(text, part);
    int count = expr->argument_count;
    g_autofree const Expr **arguments = g_new(const Expr *, count + 2 * labels->count + 1);

    for (int i = 0; expr->spelling && i < labels->count; i++)
        if (g_str_equal(labels->items[i], expr->spelling))
            return typed_integer(text, part, i + 1).expr;
    if (expr->spelling)
        text_refuse(text, part, "'%s' is not a label of this enum; correct it", expr->spelling);
    if (expr->op == EXPR_CONSTANT)
        return typed_null(text, part).expr;
    if (expr->op == EXPR_CASE || expr->op == SQL_ELEMENT || expr->op == SQL_DRAWN) {
        for (int i = 0; i < count; i++) {
            bool is_label = expr->op == EXPR_CASE ? i % 2 || i == count - 1
                                                  : (i == 0) == (expr->op == SQL_DRAWN);
            arguments[i] = is_label ? number_of_label(text, part, expr->arguments[i], type)
                                    : expr->arguments[i];
        }
        return expr_call(text->arena, place, expr->op, count, arguments);
    }

    if (expr_is_volatile(expr))
        text_refuse(text, part,
                    "a label that is made at random is not modelled; choose it with CASE");
    for (int i = 0; i < labels->count; i++) {
        const Expr *label = expr_text(text->arena, labels->items[i], strlen(labels->items[i]));
        arguments[2 * i] =
            expr_binary(text->arena, place, SQL_EQUAL, ranked(text, expr), ranked(text, label));
        arguments[2 * i + 1] = typed_integer(text, part, i + 1).expr;
    }
    arguments[2 * labels->count] = typed_null(text, part).expr;
    return expr_call(text->arena, place, EXPR_CASE, 2 * labels->count + 1, arguments);
}

Typed typed_convert(const SqlText *text, Typed value, SqlType type)
{
    SqlType from = value.type;
    if (from == type)
        return value;
    if (from >= TYPE_FIRST_ENUM && type == TYPE_TEXT)
        return label_of(text, value);
    if (type >= TYPE_FIRST_ENUM && (from == TYPE_LITERAL || from == TYPE_TEXT))
        return (Typed){number_of_label(text, value.part, value.expr, type), type,
                       .part = value.part};
    if (from == TYPE_LITERAL && value.literal && !type_is_text(type)) {
        g_autofree char *word = g_strstrip(g_strdup(value.literal));
        value.literal = NULL;
        if (word == template_find_hole(word) && !word[HOLE_BYTES]) {
            Typed variable = {template_hole(text, value.part, word), TYPE_VARIABLE,
                              .part = value.part};
            return typed_convert(text, variable, type);
        }
        if (!read_literal(text, word, type, &value))
            text_refuse(text, value.part, "'%s' cannot be read as %s; correct it", word,
                        type_name(type));
        value.type = type;
        return value;
    }

    if (type == TYPE_UUID)
        return typed_unary(text, SQL_TO_UUID, type, value);
    if (type == TYPE_TEXT && is_instant(from)) {
        const char *pattern = from == TYPE_DATE ? "YYYY-MM-DD" : "YYYY-MM-DD HH24:MI:SSFF+00";
        return typed_binary(text, SQL_TO_TEXT, type, value,
                            (Typed){.expr = expr_text(text->arena, pattern, strlen(pattern))});
    }
    if (from == TYPE_TIMESTAMP && type == TYPE_DATE)
        return typed_binary(text, SQL_SUBTRACT, type, value,
                            typed_with(text, SQL_MODULO, type, value, DAY_US));
    if (from == TYPE_LITERAL || (type_is_text(from) && type_is_text(type)) ||
        (is_instant(from) && is_instant(type)) || (is_number(from) && type == TYPE_VARIABLE))
        return (Typed){value.expr, type, .part = value.part};
    if (type_is_text(type))
        return typed_unary(text, SQL_TO_TEXT, type, value);
    if (type == TYPE_BOOL && (from == TYPE_INT || from == TYPE_VARIABLE))
        return typed_unary(text, SQL_TO_BOOL, type, value);
    if (type == TYPE_DOUBLE && is_number(from))
        return typed_unary(text, SQL_TO_DOUBLE, type, value);
    if (from == TYPE_VARIABLE || (type == TYPE_INT && (from == TYPE_DOUBLE || from == TYPE_BOOL)))
        return typed_unary(text, SQL_TO_INT, type, value);

    text_refuse(text, value.part, "this is %s where %s is needed; write a value of that type",
                type_name(from), type_name(type));
    return typed_null(text, value.part);
}

Typed typed_array(const SqlText *text, const void *part, const Typed *elements, int count,
                  int element_bytes)
{
    /* An element of text has a length word, and is padded to the next. */
    enum { EMPTY_BYTES = 12, HEADER_BYTES = 20, MEAN_OVERHEAD_BYTES = 6 };
    SqlType type = count > 0 ? elements->type : TYPE_INT;
    g_autofree const Expr **pieces = g_new(const Expr *, count + 1);

    if (!element_bytes)
        element_bytes =
            type == TYPE_INT || type == TYPE_VARIABLE ? 4 : type_declare(type).base->bytes;
    int fixed = count == 0 ? EMPTY_BYTES
                           : HEADER_BYTES +
                                 count * (element_bytes > 0 ? element_bytes : MEAN_OVERHEAD_BYTES);
    g_autofree char *padding = g_strnfill(fixed, '}');
    for (int i = 0; i < count; i++)
        pieces[i] = typed_convert(text, elements[i], TYPE_TEXT).expr;
    pieces[count] = expr_text(text->arena, padding, fixed);

    Typed whole = {
        expr_call(text->arena, text_place(text, part), SQL_CONCAT_NOT_NULL, count + 1, pieces),
        TYPE_TEXT, .part = part};
    return element_bytes > 0 ? typed_with(text, SQL_LEFT, TYPE_TEXT, whole, fixed) : whole;
}

static Typed read_array(const SqlText *text, Typed value, int element_bytes)
{
    g_autofree char *inside = g_strstrip(g_strdelimit(g_strdup(value.literal), "{}", ' '));
    g_auto(GStrv) words = g_strsplit(inside, ",", -1);
    int count = (int)g_strv_length(words);
    g_autofree Typed *elements = g_new(Typed, count + 1);

    for (int i = 0; i < count; i++)
        elements[i] =
            (Typed){template_expr(text, value.part, arena_copy_text(text->arena, words[i])),
                    .type = TYPE_TEXT};
    return typed_array(text, value.part, elements, count, element_bytes);
}

Typed typed_store(const SqlText *text, Typed value, const DeclaredType *declared)
{
    if (declared->element_bytes && value.literal)
        return read_array(text, value, declared->element_bytes);
    /* column_datum rounds a variable that turns out to hold a double. */
    if (value.type == TYPE_VARIABLE && declared->type == TYPE_INT)
        return value;
    value = typed_convert(text, value, declared->type);
    return declared->scale ? typed_with(text, SQL_ROUND, value.type, value, declared->scale)
                           : value;
}

SqlType typed_unify(const SqlText *text, Typed *values, int count)
{
    SqlType common = TYPE_LITERAL;
    for (int i = 0; i < count; i++)
        if (values[i].type > common) /* the enumeration has each type after those it absorbs */
            common = values[i].type;
    if (common == TYPE_LITERAL)
        common = TYPE_TEXT;

    for (int i = 0; i < count; i++) {
        SqlType own = values[i].type;
        if (type_is_text(common) && own > TYPE_VARIABLE && !type_is_text(own))
            text_refuse(text, values[i].part, "this is %s beside text; cast one of them",
                        type_name(own));
        if (own != TYPE_VARIABLE || common != TYPE_INT)
            values[i] = typed_convert(text, values[i], common);
    }
    return common;
}
