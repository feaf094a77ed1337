#include "tools/input/variables.h"

#include "tools/input/suggest.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

typedef struct Entry {
    const char *name;
    int slot;
    const char *text; /* of its first value, or NULL */
    bool assigned;
    Place first_read;
} Entry;

struct Variables {
    Arena *arena;
    Program *program;
    GHashTable *by_name;
    GPtrArray *entries; /* by slot; owns them */
};

static Entry *add_entry(Variables *variables, const char *name)
{
    Entry *entry = g_new0(Entry, 1);
    entry->name = arena_copy_text(variables->arena, name);
    entry->slot = variables->program->variables.count;
    VECTOR_ADD(variables->arena, variables->program->variables) = (Variable){.name = entry->name};
    g_hash_table_insert(variables->by_name, (char *)entry->name, entry);
    g_ptr_array_add(variables->entries, entry);
    return entry;
}

static Entry *find_or_add(Variables *variables, const char *name)
{
    Entry *entry = g_hash_table_lookup(variables->by_name, name);
    return entry ? entry : add_entry(variables, name);
}

static bool is_set(const Entry *entry)
{
    return entry && (entry->text || entry->assigned);
}

static bool is_fixed(const Entry *entry)
{
    return entry && entry->text && !entry->assigned;
}

Variables *variables_create(Arena *arena, Program *program)
{
    Variables *variables = g_new(Variables, 1);
    *variables = (Variables){arena, program, g_hash_table_new(g_str_hash, g_str_equal),
                             g_ptr_array_new_with_free_func(g_free)};
    add_entry(variables, "client_id")->assigned = true;
    return variables;
}

void variables_destroy(Variables *variables)
{
    if (!variables)
        return;
    g_hash_table_destroy(variables->by_name);
    g_ptr_array_unref(variables->entries);
    g_free(variables);
}

size_t variable_name_length(const char *text)
{
    if (g_ascii_isdigit(*text))
        return 0;
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] & 0x80)
        length++;
    return length;
}

bool variable_name_check(const char *name, Place place, Error *error)
{
    if (*name && !name[variable_name_length(name)])
        return true;
    return error_input(error, place,
                       "\"%.60s\" is not a variable name; use letters, digits and underscores, and "
                       "no digit first",
                       name);
}

static bool abbreviates(const char *text, const char *word, size_t shortest)
{
    return strlen(text) >= shortest && g_ascii_strncasecmp(text, word, strlen(text)) == 0;
}

/* As pgbench reads the text of a variable when an expression needs its value. */
static Value value_from_text(const char *text)
{
    if (g_ascii_strcasecmp(text, "null") == 0)
        return value_null();
    if (abbreviates(text, "true", 1) || abbreviates(text, "yes", 1) || abbreviates(text, "on", 2))
        return value_bool(true);
    if (abbreviates(text, "false", 1) || abbreviates(text, "no", 1) || abbreviates(text, "off", 2))
        return value_bool(false);

    char *end;
    errno = 0;
    int64_t integer = g_ascii_strtoll(text, &end, 10);
    if (end == text || *end) {
        double real = g_ascii_strtod(text, &end);
        if (end != text && !*end && !errno)
            return value_double(real);
    } else if (!errno) {
        return value_int(integer);
    }
    return value_text(text, strlen(text));
}

void variables_define(Variables *variables, const char *name, const char *text)
{
    Entry *entry = find_or_add(variables, name);
    /* Clients write their numbers in that slot, over which a -D takes precedence. */
    if (entry->slot == VARIABLE_CLIENT_ID)
        entry = add_entry(variables, name);
    entry->text = arena_copy_text(variables->arena, text);
    variables->program->variables.items[entry->slot].initial = value_from_text(text);
}

int variables_assign(Variables *variables, const char *name, Place place, Error *error)
{
    if (!variable_name_check(name, place, error))
        return -1;
    Entry *entry = find_or_add(variables, name);
    entry->assigned = true;
    return entry->slot;
}

bool variables_is_set(const Variables *variables, const char *name)
{
    return is_set(g_hash_table_lookup(variables->by_name, name));
}

const char *variables_fixed_text(Variables *variables, const char *name)
{
    const Entry *entry = g_hash_table_lookup(variables->by_name, name);
    return is_fixed(entry) ? entry->text : NULL;
}

const char *variables_first_text(Variables *variables, const char *name)
{
    const Entry *entry = find_or_add(variables, name);
    bool is_text = variables->program->variables.items[entry->slot].initial.kind == VALUE_TEXT;
    return is_text ? entry->text : NULL;
}

const Expr *variables_read(Variables *variables, const char *name, Place place)
{
    Entry *entry = find_or_add(variables, name);
    if (is_fixed(entry))
        return expr_constant(variables->arena,
                             variables->program->variables.items[entry->slot].initial);
    if (!entry->first_read.line)
        entry->first_read = place;
    return expr_variable(variables->arena, place, entry->slot, entry->name);
}

static bool report_never_set(const Variables *variables, const Entry *unset, Error *error)
{
    Suggestion suggestion = {.word = unset->name};
    for (guint i = 0; i < variables->entries->len; i++) {
        const Entry *entry = variables->entries->pdata[i];
        if (is_set(entry))
            suggestion_offer(&suggestion, entry->name);
    }
    return error_input(error, unset->first_read, "variable :%.60s is never set; %s", unset->name,
                       suggestion_text(&suggestion, "set it with \\set, \\gset or -D"));
}

bool variables_check(const Variables *variables, Error *error)
{
    for (guint i = 0; i < variables->entries->len; i++)
        if (!is_set(variables->entries->pdata[i]))
            return report_never_set(variables, variables->entries->pdata[i], error);
    return true;
}
