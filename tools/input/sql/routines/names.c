/* A routine's variables, and what the names in its SQL refer to (pl_comp.c). */
#include "tools/input/sql/routines/compiler.h"

#include "results/record/idioms.h"
#include "tools/input/sql/setup/toast_tables.h"
#include "tools/input/sql/tree.h"

#include <string.h>

enum { MOST_SLOTS = 100000, UNKNOWN_WIDTH = 1 << 20 };

/* The SQL of a routine is read as a prepared statement of a script is. */
static const SqlCommand routine_command = {.protocol = PROTOCOL_PREPARED};

bool compiler_refuse(const Compiler *compiler, const char *format, ...)
{
    FORMATTED(message, format);
    return reporter_refuse(compiler->reporter, compiler->place, "%s", message);
}

/* ---- Variables ---- */

static void set_type(Compiler *compiler, Binding *binding, SqlType type)
{
    binding->value.type = type;
    if (binding->slot < 0)
        return;
    Expr *variable =
        (Expr *)expr_variable(compiler->arena, compiler->place, binding->slot, binding->name);
    if (type == TYPE_TEXT) {
        variable->column_kind = COLUMN_TEXT;
        variable->text_width = binding->declared && binding->declared->length
                                   ? binding->declared->length
                                   : UNKNOWN_WIDTH;
    }
    binding->value.expr = variable;
}

Binding *binding_create(Compiler *compiler, const char *name, const DeclaredType *declared)
{
    Binding *binding = ARENA_NEW(compiler->arena, Binding);

    *binding = (Binding){arena_copy_text(compiler->arena, name),
                         {.expr = expr_constant(compiler->arena, value_null())},
                         compiler->routine ? compiler->routine->slot_count++ : -1,
                         .declared = declared};
    if (binding->slot == MOST_SLOTS)
        compiler_refuse(compiler, "%s has more variables than the limit of %d; split it",
                        compiler->name, MOST_SLOTS);
    set_type(compiler, binding, declared ? declared->type : TYPE_VARIABLE);
    return binding;
}

Binding *compiler_declare(Compiler *compiler, const char *name, Binding *binding)
{
    VECTOR_ADD(compiler->arena, compiler->names) =
        (Alias){arena_copy_text(compiler->arena, name), binding};
    return binding;
}

Compiler compiler_begin(SqlCatalog *catalog, const SqlText *origin, const char *name,
                        Routine *routine)
{
    Compiler compiler = {catalog, &catalog->reporter,       catalog->arena, origin,
                         routine, text_place(origin, NULL), .name = name};

    compiler.found = compiler_declare(&compiler, "found", binding_create(&compiler, "found", NULL));
    set_type(&compiler, compiler.found, TYPE_BOOL);
    if (routine) {
        routine->name = name;
        routine->slot_count = FIRST_ARGUMENT_SLOT;
    }
    return compiler;
}

static Binding *record_create(Compiler *compiler, const char *name, Table *table)
{
    Binding *record = ARENA_NEW(compiler->arena, Binding);
    *record = (Binding){arena_copy_text(compiler->arena, name), .slot = -1, .record = RECORD_OWN,
                        .table = table};
    return record;
}

Table *table_named(SqlCatalog *catalog, const SqlText *text, Node *const *names, size_t count)
{
    const char *name = tree_qualified_name(text, names, count);
    return name ? catalog_match(catalog, text, NULL, name) : NULL;
}

Binding *binding_of_type(Compiler *compiler, const SqlText *text, const char *name,
                         const PgQuery__TypeName *type)
{
    const char *last = tree_last_name(type->names, type->n_names);
    size_t of_table = type->n_names - type->pct_type;
    Table *table = of_table && !type->n_array_bounds
                       ? table_named(compiler->catalog, text, type->names, of_table)
                       : NULL;

    if (type->pct_type) {
        const Binding *like = type->n_names == 1 ? compiler_find(compiler, last) : NULL;
        int column = table ? table_find_column(table, last) : -1;
        if (!like && column < 0)
            compiler_refuse(compiler, "%s%%TYPE names no column or variable; correct it", last);
        return binding_create(compiler, name,
                              column >= 0 ? &table->details.items[column].type
                              : like      ? like->declared
                                          : NULL);
    }
    if (table || g_str_equal(last, "record"))
        return record_create(compiler, name, table);
    if (word_in(last, "void trigger anyelement anycompatible"))
        return binding_create(compiler, name, NULL);

    DeclaredType *declared = ARENA_NEW(compiler->arena, DeclaredType);
    return binding_create(compiler, name, type_read(text, type, declared) ? declared : NULL);
}

/* The type is read as a parameter's, for which the grammar has %TYPE. */
static Binding *binding_of_written_type(Compiler *compiler, const char *name, const char *written)
{
    g_autofree char *type = g_strdup(written);
    char *percent = strrchr(type, '%');
    const Node *node;

    if (percent && g_regex_match_simple("^%\\s*rowtype", percent, G_REGEX_CASELESS, 0))
        *percent = 0;
    else if (percent && !strchr(type, '.'))
        return binding_create(compiler, name, NULL);
    const SqlText *text =
        compiler_parse(compiler, arena_printf(compiler->arena, "DROP FUNCTION f(%s)", type), &node);
    if (!text)
        return binding_create(compiler, name, NULL);
    return binding_of_type(compiler, text, name,
                           node->drop_stmt->objects[0]->object_with_args->objargs[0]->type_name);
}

static Binding *find_aliased(Compiler *compiler, const char *written)
{
    g_autofree char *name = g_strstrip(g_ascii_strdown(written, -1));
    int64_t number = *name == '$' ? g_ascii_strtoll(name + 1, NULL, 10) : 0;
    Binding *binding = number >= 1 && number <= compiler->parameters.count
                           ? compiler->parameters.items[number - 1]
                           : compiler_find(compiler, name);
    if (!binding)
        compiler_refuse(compiler, "there is no variable %s; correct the alias", name);
    return binding;
}

void compiler_declare_block(Compiler *compiler, Json *block,
                            void (*initialise)(Compiler *, Binding *, const char *sql))
{
    Json *datums = compiler->body.datums;
    int last_line = body_number(block, "lineno");

    for (int i = 0; i < body_count(datums) && !compiler->reporter->failed; i++) {
        Json *datum = body_item(datums, i);
        const char *name = body_text(datum, "refname"), *first = body_sql(datum, "default_val");
        const char *type = body_text(body_child(datum, "datatype"), "typname");
        int line = body_number(datum, "lineno");
        if (!*type || g_str_equal(type, "UNKNOWN") ||
            line < body_declarations(&compiler->body, block) || line > last_line)
            continue;

        compiler->place = body_place(&compiler->body, datum);
        bool is_alias = g_str_has_prefix(type, "alias_for");
        Binding *binding = is_alias ? find_aliased(compiler, first)
                                    : binding_of_written_type(compiler, name, type);
        if (!is_alias && !binding->record && (first || compiler->loops > 0))
            initialise(compiler, binding, first ? first : "NULL");
        if (binding)
            compiler_declare(compiler, name, binding);
    }
}

Binding *binding_field(Compiler *compiler, Binding *record, const char *name)
{
    foreach_ptr (Binding, field, record->fields)
        if (g_str_equal(field->name, name))
            return field;
    int column = record->table ? table_find_column(record->table, name) : -1;
    if (record->table && column < 0)
        return NULL;

    Binding *field = VECTOR_ADD(compiler->arena, record->fields) = binding_create(
        compiler, name, column >= 0 ? &record->table->details.items[column].type : NULL);
    field->owner = record;
    field->column = column;
    if (record->record == RECORD_ABSENT) {
        field->value.expr = expr_constant(compiler->arena, value_null());
    } else if (record->record != RECORD_OWN && compiler->routine) {
        Scope scope = {compiler->catalog, compiler->origin, .statement = &(Statement){0}};
        const Expr *read = scalar_column(&scope, NULL, record->table, INPUT_TABLE, column).expr;
        table_keep(record->table, read);
        VECTOR_ADD(compiler->arena, compiler->routine->fields) =
            (TriggerField){field->slot, record->record == RECORD_OLD, .column = read};
    }
    return field;
}

Binding *compiler_find(Compiler *compiler, const char *name)
{
    const char *dot = strchr(name, '.');
    g_autofree char *first = g_strndup(name, dot ? (size_t)(dot - name) : strlen(name));

    for (int i = compiler->names.count - 1; i >= 0; i--) {
        Binding *binding = compiler->names.items[i].binding;
        if (g_str_equal(compiler->names.items[i].name, first) && (!dot || binding->record))
            return dot ? binding_field(compiler, binding, dot + 1) : binding;
    }

    /* A parameter may have its function's name before it, and a variable its block's label. */
    const char *own = strrchr(compiler->name, '.');
    bool qualifies = g_str_equal(first, own ? own + 1 : compiler->name) ||
                     g_str_equal(first, body_text(body_open(compiler->body.block, NULL), "label"));
    return dot && qualifies ? compiler_find(compiler, dot + 1) : NULL;
}

Bindings binding_parts(Compiler *compiler, Binding *binding)
{
    Bindings parts = {0};

    if (!binding->record)
        VECTOR_ADD(compiler->arena, parts) = binding;
    else if (!binding->table)
        return binding->fields;
    for (int i = 0; binding->table && i < binding->table->definition->columns.count; i++)
        VECTOR_ADD(compiler->arena, parts) =
            binding_field(compiler, binding, binding->table->definition->columns.items[i].name);
    return parts;
}

/* What a BEFORE trigger gives a field of NEW goes into the row, as an UPDATE's value does. */
static void note_assigned(Compiler *compiler, const Binding *field, const Expr *value)
{
    Table *table = field->owner->table;

    foreach (TriggerField, used, compiler->routine->fields)
        used->assigned |= used->slot == field->slot;
    table->details.items[field->column].updated = table->has_wide_update = true;
    table_note_shape(table, field->column, (Value){0});
    table_note_width(table, field->column, value);
    if (compiler->trigger->event == EVENT_INSERT && !expr_is_null(value))
        table->definition->columns.items[field->column].not_null = false;
}

const Expr *binding_convert(Compiler *compiler, Binding *binding, Typed value)
{
    Scope scope = {compiler->catalog, compiler->origin, .statement = &(Statement){0}};

    if (binding->record) {
        compiler_refuse(compiler,
                        "giving a whole row to %s is not modelled here; assign its fields",
                        binding->name);
        return value.expr;
    }
    if (expr_contains(value.expr, SQL_STAND_IN)) {
        binding->inexact = true;
        text_note(compiler->origin, NULL,
                  "%s gives %s a value that is not computed; one of the same type stands in",
                  compiler->name, *binding->name ? binding->name : "its result");
    }
    if (binding->declared)
        value = typed_store(compiler->origin, value, binding->declared);
    else if (!expr_is_null(value.expr))
        set_type(compiler, binding, value.type == TYPE_LITERAL ? TYPE_TEXT : value.type);
    if (!compiler->routine)
        return value.expr;
    if (binding->owner && binding->owner->record == RECORD_NEW && compiler->trigger->before)
        note_assigned(compiler, binding, value.expr);
    return scalar_ranked(&scope, value).expr;
}

/* ---- SQL ---- */

/* About as wide as the row is in JSON. A document in jsonb has numbers of one width. */
static void append_document(GString *out, const char *row, Bindings fields, const char *function)
{
    bool binary = g_ascii_strcasecmp(function, "to_jsonb") == 0;

    g_string_append(out, "concat('{  }'");
    foreach_ptr (const Binding, field, fields) {
        SqlType type = field->value.type;
        int width = (int)strlen(field->name) + (binary ? 8 : 4);
        if (type == TYPE_INT || type == TYPE_DOUBLE)
            width += binary ? 10 : 4;
        else if (!type_is_text(type))
            width += type == TYPE_BOOL ? 0 : type == TYPE_DATE ? 10 : 32;
        g_string_append_printf(out, ", '%*s'", width, "");
        if (type_is_text(type))
            g_string_append_printf(out, ", %s.\"%s\"", row, field->name);
    }
    g_string_append(out, binary ? ")::jsonb" : ")::json");
}

/* A whole record has no value here, so the few things that are done with one are spelt out. */
static gboolean expand_record(const GMatchInfo *match, GString *out, void *data)
{
    Compiler *compiler = data;
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *function = g_match_info_fetch_named(match, "function");
    g_autofree char *negated = g_match_info_fetch_named(match, "not");
    g_autofree char *other = g_match_info_fetch_named(match, "other");
    g_autofree char *written = g_match_info_fetch_named(match, "row");
    g_autofree char *row = g_ascii_strdown(written, -1);
    Binding *record = compiler_find(compiler, row);
    bool compares = other && *other;

    if (!record || !record->record) {
        g_string_append(out, whole);
        return false;
    }
    Bindings fields = binding_parts(compiler, record);
    if (function && *function && record->record == RECORD_ABSENT) {
        g_string_append(out, "NULL::jsonb");
    } else if (function && *function) {
        append_document(out, row, fields, function);
    } else {
        g_string_append(out, !compares ? "" : negated && *negated ? "(NOT (" : "((");
        for (int i = 0; i < fields.count; i++) {
            const char *name = fields.items[i]->name;
            g_string_append_printf(out, "%s%s.\"%s\"",
                                   i == 0     ? ""
                                   : compares ? " OR "
                                              : ", ",
                                   row, name);
            if (compares)
                g_string_append_printf(out, " IS DISTINCT FROM %s.\"%s\"", other, name);
        }
        g_string_append(out, compares ? "))" : "");
    }
    return false;
}

void compiler_adopt(Compiler *compiler, SqlText *text)
{
    text->routine = compiler;
    text->command = compiler->routine ? &routine_command : NULL;
}

SqlText *compiler_parse(Compiler *compiler, const char *sql, const Node **node)
{
    static const char uses[] =
        "\\b(?<function>to_jsonb?|row_to_json|hstore)\\s*\\(\\s*(?<row>\\w+)(\\.\\*)?\\s*\\)|"
        "(ROW\\s*\\()?\\b(?<row>new|old)(\\.\\*)?(?(4)\\))\\s+IS\\s+(?<not>NOT\\s+)?DISTINCT\\s+"
        "FROM"
        "\\s+(ROW\\s*\\()?(?<other>new|old)(\\.\\*|\\b(?!\\.))(?(8)\\))|"
        "\\b(?<row>\\w+)\\.\\*";
    g_autoptr(GRegex) regex = g_regex_new(uses, G_REGEX_CASELESS | G_REGEX_DUPNAMES, 0, NULL);
    g_autofree char *expanded =
        g_regex_replace_eval(regex, sql, -1, 0, 0, expand_record, compiler, NULL);

    if (compiler->reporter->failed)
        return NULL;
    SqlText *text = VECTOR_ADD(compiler->arena, compiler->catalog->texts) =
        ARENA_NEW(compiler->arena, SqlText);
    if (!text_parse_template(text, compiler->reporter,
                             (Source){expanded ? expanded : sql, compiler->place}))
        return NULL;
    compiler_adopt(compiler, text);
    if (text->tree->n_stmts == 0 || (text->tree->n_stmts > 1 && node)) {
        compiler_refuse(compiler, "this must be one statement; give each its own EXECUTE");
        return NULL;
    }
    if (node)
        *node = text_statement(text, 0);
    return text;
}

void compiler_discard(Compiler *compiler, const SqlText *text)
{
    SqlCatalog *catalog = compiler->catalog;

    if (catalog->texts.count > 0 && catalog->texts.items[catalog->texts.count - 1] == text)
        text_free(catalog->texts.items[--catalog->texts.count]);
}

Binding *compiler_assigned(Compiler *compiler, const char **sql)
{
    size_t length = strcspn(*sql, ":=");
    g_autoptr(GString) name = g_string_new("");
    bool quoted = false;

    for (size_t i = 0; i < length; i++) {
        char letter = (*sql)[i];
        quoted ^= letter == '"';
        if (letter != '"' && (quoted || !g_ascii_isspace(letter)))
            g_string_append_c(name, quoted ? letter : g_ascii_tolower(letter));
    }
    *sql += length + strspn(*sql + length, ":");
    *sql += **sql == '=';
    Binding *binding = compiler_find(compiler, name->str);
    if (!binding)
        compiler_refuse(compiler, "%s; assign to a variable or a record's field",
                        strchr(name->str, '[') ? "the elements of an array are not modelled"
                                               : "this names no variable");
    return binding;
}

static void find_executed(const Node *node, void *found)
{
    *(bool *)found |= NODE_IS(node, SUB_LINK);
}

const Node *select_lone_item(const Node *node)
{
    const PgQuery__SelectStmt *select = NODE_IS(node, SELECT_STMT) ? node->select_stmt : NULL;
    bool executes = false;

    if (!select || select->n_target_list != 1 || select->n_from_clause || select->where_clause ||
        select->with_clause || select->limit_count)
        return NULL;
    tree_walk(select, find_executed, &executes);
    return executes ? NULL : select->target_list[0]->res_target->val;
}

/* ---- Names in SQL ---- */

static Typed read_binding(Scope *scope, const void *part, const Binding *binding)
{
    if (binding->record)
        return scalar_stand_in(scope, part, "a whole record", TYPE_TEXT, NULL, 0);
    Typed value = binding->value;
    value.part = part;
    scope->statement->has_parameters |= value.expr->op != EXPR_CONSTANT;
    return binding->inexact ? scalar_standing_in(scope, binding->name, value, NULL, 0) : value;
}

const Expr *routine_hole(const SqlText *text, int position)
{
    const Compiler *compiler = text->routine;
    return position < compiler->holes.count ? compiler->holes.items[position].expr
                                            : expr_constant(compiler->arena, value_null());
}

Typed routine_variable(Scope *scope, const PgQuery__ColumnRef *reference)
{
    Compiler *compiler = scope->text->routine;
    const char *name = tree_last_name(reference->fields, reference->n_fields);

    if (template_find_hole(name) == name && !name[HOLE_BYTES]) {
        int position = (int)g_utf8_get_char(name) - FIRST_HOLE;
        scope->statement->has_parameters = true;
        return (Typed){routine_hole(scope->text, position),
                       position < compiler->holes.count ? compiler->holes.items[position].type
                                                        : TYPE_LITERAL,
                       .part = reference};
    }
    if (compiler->names_columns)
        name = arena_printf(compiler->arena, "new.%s", name);
    else if (reference->n_fields > 1)
        name = arena_printf(compiler->arena, "%s.%s",
                            tree_last_name(reference->fields, reference->n_fields - 1), name);
    const Binding *binding = compiler->hides_names ? NULL : compiler_find(compiler, name);
    return binding ? read_binding(scope, reference, binding) : (Typed){0};
}

Typed routine_parameter(Scope *scope, const Node *node)
{
    const Compiler *compiler = scope->text->routine;
    int number = node->param_ref->number;

    if (number >= 1 && number <= compiler->parameters.count)
        return read_binding(scope, node, compiler->parameters.items[number - 1]);
    text_refuse(scope->text, node, "there is no parameter $%d; correct the number", number);
    return typed_null(scope->text, node);
}

const SeriesBounds *routine_series(const SqlText *text)
{
    return text->routine && text->routine->series.first ? &text->routine->series : NULL;
}
