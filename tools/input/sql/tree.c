#include "tools/input/sql/tree.h"

#include "tools/input/description.h"

#include <string.h>

#define IN_SETUP "do it in the set-up, or declare keys in CREATE TABLE"

/* How to speak of a field or a kind of node, by its name in libpg_query's schema. */
static const struct Refusal {
    const char *field, *what, *remedy;
} refusals[] = {
    {"with_clause", "WITH in this place", DESCRIBE_BY_PAGES},
    {"from_clause", "FROM in this statement", DESCRIBE_BY_PAGES},
    {"sub_link", "a subquery in this place", DESCRIBE_BY_PAGES},
    {"query", "COPY of a query", "write the SELECT alone"},
    {"do_stmt", "a DO block",
     "write out its statements, with a SAVEPOINT for each EXCEPTION block, or " DESCRIBE_BY_PAGES},
    {"call_stmt", "CALL", DESCRIBE_BY_PAGES},
    {"merge_stmt", "MERGE", DESCRIBE_BY_PAGES},
    {"over", "this window function", DESCRIBE_BY_PAGES},
    {"grouping_set", "ROLLUP, CUBE or GROUPING SETS", DESCRIBE_BY_PAGES},
    {"range_table_sample", "TABLESAMPLE", DESCRIBE_BY_PAGES},
    {"is_natural", "NATURAL JOIN", "name its columns with USING"},
    {"search_clause", "SEARCH", DESCRIBE_BY_PAGES},
    {"cycle_clause", "CYCLE", DESCRIBE_BY_PAGES},
    {"ordinality", "WITH ORDINALITY for this function", "number its rows with row_number()"},
    {"into_clause", "SELECT INTO", "write CREATE TABLE and then INSERT"},
    {"create_table_as_stmt", "CREATE TABLE AS", "write CREATE TABLE and then INSERT"},
    {"prepare_stmt", "PREPARE", "write the statement itself, and use the prepared protocol"},
    {"execute_stmt", "EXECUTE", "write the statement itself, and use the prepared protocol"},
    {"explain_stmt", "EXPLAIN", "`pgsim explain` shows the plans of a scenario"},
    {"declare_cursor_stmt", "a cursor", DESCRIBE_BY_PAGES},
    {"index_stmt", "CREATE INDEX in a script", IN_SETUP},
    {"alter_table_stmt", "ALTER TABLE in a script", IN_SETUP},
    {"create_seq_stmt", "CREATE SEQUENCE in a script", "do it in the set-up"},
    {"update_stmt", "UPDATE in the set-up", "insert the final values, or run it from a script"},
    {"delete_stmt", "DELETE in the set-up", "insert the final rows, or run it from a script"},
    {"create_function_stmt", "CREATE FUNCTION", "write the function's statements in the script"},
    {"create_trig_stmt", "a trigger", "write the trigger's statements in the script"},
    {"where_clause", "WHERE in this place", DESCRIBE_BY_PAGES},
    {"indirection", "a subscript or a field", "name the whole column"},
    {"row_expr", "a row of values in this place", "compare its columns one by one"},
    {"is_program", "COPY FROM PROGRAM", "name a file, and give its size in database.files"},
    {"chain", "AND CHAIN", "write BEGIN after it"},
};

static const void *field_at(const ProtobufCMessage *message, unsigned offset)
{
    return (const char *)message + offset;
}

/* What a Node wraps, and the name of its kind. */
static const ProtobufCFieldDescriptor *node_field(const Node *node)
{
    return protobuf_c_message_descriptor_get_field(&pg_query__node__descriptor, node->node_case);
}

/* The message in a field, or the first of a list; NULL if there is none. */
static const void *first_part(const ProtobufCMessage *message,
                              const ProtobufCFieldDescriptor *field)
{
    if (field->type != PROTOBUF_C_TYPE_MESSAGE)
        return NULL;
    const void *pointer = *(void *const *)field_at(message, field->offset);
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return pointer;
    return pointer ? *(void *const *)pointer : NULL;
}

int tree_location(const void *part)
{
    const ProtobufCMessage *message = part;
    if (!message)
        return -1;
    const ProtobufCMessageDescriptor *type = message->descriptor;
    if (type == &pg_query__node__descriptor) {
        const Node *node = part;
        if (NODE_IS(node, JOIN_EXPR))
            return tree_location(node->join_expr->rarg);
        return node->node_case == PG_QUERY__NODE__NODE__NOT_SET
                   ? -1
                   : tree_location(first_part(part, node_field(node)));
    }

    const ProtobufCFieldDescriptor *own =
        protobuf_c_message_descriptor_get_field_by_name(type, "location");
    int location = own ? *(const int32_t *)field_at(message, own->offset) : -1;
    for (unsigned i = 0; i < type->n_fields && location < 0; i++)
        location = tree_location(first_part(message, &type->fields[i]));
    return location;
}

void tree_walk(const void *part, TreeVisitor *visit, void *data)
{
    const ProtobufCMessage *message = part;
    if (!message)
        return;
    if (message->descriptor == &pg_query__node__descriptor) {
        const Node *node = part;
        if (node->node_case != PG_QUERY__NODE__NODE__NOT_SET) {
            visit(node, data);
            tree_walk(first_part(part, node_field(node)), visit, data);
        }
        return;
    }
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE || (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
            continue;
        void *const *parts = field_at(message, field->offset);
        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        size_t count = repeated ? *(const size_t *)field_at(message, field->quantifier_offset) : 1;
        for (size_t k = 0; k < count; k++)
            tree_walk(repeated ? ((void *const *)*parts)[k] : *parts, visit, data);
    }
}

static bool field_is_set(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    const void *value = field_at(message, field->offset);
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return *(const size_t *)field_at(message, field->quantifier_offset) > 0;

    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return first_part(message, field) != NULL;
    case PROTOBUF_C_TYPE_STRING:
        return **(const char *const *)value != '\0';
    case PROTOBUF_C_TYPE_ENUM:
        return *(const int *)value > 1; /* 0 is "undefined", and 1 stands for no clause */
    default:
        return *(const int32_t *)value != 0;
    }
}

static bool refuse_field(const SqlText *text, const void *part, const char *field, const char *kind)
{
    for (int i = 0; i < LENGTH_OF(refusals); i++)
        if (g_str_equal(refusals[i].field, field))
            return text_refuse(text, part, "%s is not modelled; %s", refusals[i].what,
                               refusals[i].remedy);

    g_autofree char *words = g_strdelimit(g_strdup(field), "_", ' ');
    if (g_str_has_suffix(words, " stmt"))
        *strrchr(words, ' ') = '\0';
    return text_refuse(text, part, "this %s (%s) is not modelled; %s", kind, words,
                       text->command ? DESCRIBE_BY_PAGES
                                     : "create each object as it should end up (docs/schema.md)");
}

bool tree_check(const SqlText *text, const void *part, const char *handled)
{
    const ProtobufCMessage *message = part;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (!field_is_set(message, field) || g_str_equal(field->name, "location") ||
            word_in(field->name, handled))
            continue;
        const void *clause = first_part(message, field);
        return refuse_field(text, tree_location(clause) >= 0 ? clause : part, field->name,
                            "clause");
    }
    return true;
}

const char *tree_statement_name(const SqlText *text, const Node *node)
{
    const char *name = node_field(node)->name;
    return arena_printf(text->arena, "%.*s", (int)(strlen(name) - strlen("_stmt")), name);
}

bool tree_refuse(const SqlText *text, const Node *node)
{
    const char *name = node_field(node)->name;
    if (g_str_has_suffix(name, "_stmt"))
        return refuse_field(text, NULL, name, "statement");
    return refuse_field(text, node, name, "construct");
}

const char *tree_last_name(Node *const *names, size_t count)
{
    const Node *last = names[count - 1];
    return NODE_IS(last, STRING) ? last->string->sval : "*";
}

const char *tree_builtin_name(Node *const *names, size_t count)
{
    bool builtin =
        count == 1 || word_in(tree_last_name(names, count - 1), "pg_catalog public extensions");
    return builtin ? tree_last_name(names, count) : "";
}

const char *tree_word(const SqlText *text, const Node *node)
{
    if (!node)
        return NULL;
    if (NODE_IS(node, TYPE_NAME)) /* a bare word, such as off */
        return tree_last_name(node->type_name->names, node->type_name->n_names);
    if (NODE_IS(node, STRING))
        return node->string->sval;
    if (NODE_IS(node, FLOAT))
        return node->float_->fval;
    if (NODE_IS(node, INTEGER))
        return arena_printf(text->arena, "%d", node->integer->ival);
    if (NODE_IS(node, BOOLEAN))
        return node->boolean->boolval ? "true" : "false";
    if (!NODE_IS(node, A_CONST))
        return NULL;

    switch (node->a_const->val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL:
        return arena_printf(text->arena, "%d", node->a_const->ival->ival);
    case PG_QUERY__A__CONST__VAL_FVAL:
        return node->a_const->fval->fval;
    case PG_QUERY__A__CONST__VAL_SVAL:
        return node->a_const->sval->sval;
    default:
        return NULL;
    }
}

char format_next(const char **pattern, size_t *argument, size_t count, GString *out)
{
    const char *at = *pattern;

    for (; *at != '%' || *++at == '%'; at++) {
        if (!*at)
            return 0;
        g_string_append_c(out, *at);
    }
    size_t digits = strspn(at, "0123456789");
    bool is_numbered = digits && at[digits] == '$';
    *argument = is_numbered ? g_ascii_strtoull(at, NULL, 10) : *argument + 1;
    at += is_numbered ? digits + 1 : 0;
    if (!*at || !strchr("sIL", *at) || *argument < 1 || *argument >= count)
        return '?';
    *pattern = at + 1;
    return *at;
}

bool word_in(const char *word, const char *words)
{
    size_t length = strlen(word);
    if (length == 0 || strchr(word, ' '))
        return false;
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

bool word_to_bool(const char *word, bool *truth)
{
    g_autofree char *lower = g_strstrip(g_ascii_strdown(word ? word : "", -1));
    *truth = word_in(lower, "t true y yes on 1");
    return *truth || word_in(lower, "f false n no off 0");
}

bool word_to_integer(const char *word, int64_t *integer)
{
    g_autofree char *digits = g_strstrip(g_strdup(word ? word : ""));
    return g_ascii_string_to_signed(digits, 10, INT64_MIN, INT64_MAX, integer, NULL);
}
