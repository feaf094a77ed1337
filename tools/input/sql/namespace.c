/*
 * Schemas and search_path (namespace.c). An object in public goes by its own name, and any other by
 * "schema.name".
 */
#include "results/record/idioms.h"
#include "tools/input/sql/tree.h"

#include <string.h>

static const char *in_schema(Arena *arena, const char *schema, const char *name)
{
    bool bare = !*schema || word_in(schema, "public pg_catalog pg_temp");
    return bare ? name : arena_printf(arena, "%s.%s", schema, name);
}

/* The one object of that name among those schemas, or with `first` the first; else NULL. */
static const char *find(const SqlText *text, const Sentences *schemas, const char *name, bool first)
{
    const char *found = NULL;
    foreach_ptr (const char, schema, *schemas) {
        const char *whole = in_schema(text->arena, schema, name);
        if (!g_hash_table_contains(text->reporter->names.declared, whole))
            continue;
        if (first || found)
            return first ? whole : NULL;
        found = whole;
    }
    return found;
}

/* A dump does not show the path of an application's role, so a name that is unique will do. */
static const char *resolve(const SqlText *text, const char *schema, const char *name)
{
    const Namespace *names = &text->reporter->names;
    if (*schema)
        return in_schema(text->arena, schema, name);

    const char *found = find(text, &names->path, name, true);
    if (!found && !g_hash_table_contains(names->declared, name))
        found = find(text, &names->schemas, name, false);
    return found ? found : name;
}

static const char *creation_schema(const Namespace *names)
{
    foreach_ptr (const char, wanted, names->path) {
        if (g_str_equal(wanted, "public"))
            return wanted;
        foreach_ptr (const char, schema, names->schemas)
            if (g_str_equal(schema, wanted))
                return schema;
    }
    return "public";
}

const char *namespace_declare(const SqlText *text, const char *schema, const char *name)
{
    Namespace *names = &text->reporter->names;
    char *whole = arena_copy_text(
        text->arena, in_schema(text->arena, *schema ? schema : creation_schema(names), name));
    g_hash_table_add(names->declared, whole);
    return whole;
}

const char *namespace_declare_list(const SqlText *text, Node *const *parts, size_t count)
{
    return namespace_declare(text, count > 1 ? tree_last_name(parts, count - 1) : "",
                             tree_last_name(parts, count));
}

void namespace_add_schema(const SqlText *text, const char *schema)
{
    foreach_ptr (const char, known, text->reporter->names.schemas)
        if (g_str_equal(known, schema))
            return;
    VECTOR_ADD(text->arena, text->reporter->names.schemas) = arena_copy_text(text->arena, schema);
}

/* SplitIdentifierString */
static Sentences split_names(Arena *arena, const char *at, char separator)
{
    Sentences names = {0};
    g_autoptr(GString) name = g_string_new("");

    for (bool quoted = false;; at++) {
        if (!*at || (*at == separator && !quoted)) {
            VECTOR_ADD(arena, names) = arena_copy_text(arena, name->str);
            g_string_truncate(name, 0);
        } else if (*at == '"' && !(quoted && at[1] == '"' && at++)) {
            quoted = !quoted;
        } else if (quoted || *at != ' ') {
            g_string_append_c(name, quoted ? *at : g_ascii_tolower(*at));
        }
        if (!*at)
            return names;
    }
}

Sentences namespace_read_path(const SqlText *text, Node *const *items, size_t count, bool is_list)
{
    Sentences path = {0};
    for (size_t i = 0; i < count; i++) {
        const char *word = tree_word(text, items[i]);
        if (word && is_list)
            return split_names(text->arena, word, ',');
        if (word)
            VECTOR_ADD(text->arena, path) = arena_copy_text(text->arena, word);
    }
    return path;
}

const char *tree_relation_name(const SqlText *text, const PgQuery__RangeVar *relation)
{
    if (!tree_check(text, relation, "schemaname relname inh relpersistence alias") ||
        (relation->alias && !tree_check(text, relation->alias, "aliasname")))
        return NULL;
    return resolve(text, relation->schemaname, relation->relname);
}

const char *tree_qualified_name(const SqlText *text, Node *const *parts, size_t count)
{
    return resolve(text, count > 1 ? tree_last_name(parts, count - 1) : "",
                   tree_last_name(parts, count));
}

const char *tree_object_name(const SqlText *text, const Node *object)
{
    return tree_qualified_name(text, object->list->items, object->list->n_items);
}

const char *tree_name_in_literal(const SqlText *text, const char *literal)
{
    Sentences parts = split_names(text->arena, literal, '.');
    return resolve(text, parts.count > 1 ? parts.items[parts.count - 2] : "",
                   parts.items[parts.count - 1]);
}
