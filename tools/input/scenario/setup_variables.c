/* `database.variables`, which let a sweep or `pgsim tune` vary the sizes in a set-up. */
#include "tools/input/scenario/parts.h"
#include "tools/input/variables.h"

#include <glib.h>
#include <string.h>

enum { MAX_SETUP_VARIABLES = 1000, MAX_VALUE_BYTES = 100 };

/* NULL if the text never has `:name`. The second colon of a cast starts no name. */
static const char *substituted(Arena *arena, const char *text, const char *name, const char *value)
{
    g_autoptr(GString) out = g_string_new("");
    size_t length = strlen(name);
    bool found = false;

    for (const char *at = text; *at; at++) {
        if (*at == ':' && (at == text || at[-1] != ':') && strncmp(at + 1, name, length) == 0 &&
            variable_name_length(at + 1) == length) {
            g_string_append(out, value);
            at += length;
            found = true;
        } else {
            g_string_append_c(out, *at);
        }
    }
    return found ? arena_copy_text(arena, out->str) : NULL;
}

bool setup_substitute(const PointReader *reader, const Node *variables)
{
    Source *setup = &reader->point->database.setup;
    Error *error = reader->error;

    if (!node_expect(variables, NODE_MAP, "variables", error))
        return false;
    for (int i = 0; variables && i < variables->entries.count; i++) {
        const Entry *entry = &variables->entries.items[i];
        const char *value = entry->value->text;

        if (i == MAX_SETUP_VARIABLES)
            return error_input(error, entry->place, "the limit is %d variables; use fewer",
                               MAX_SETUP_VARIABLES);
        if (!variable_name_check(entry->key, entry->place, error) ||
            !node_expect(entry->value, NODE_TEXT, entry->key, error))
            return false;
        if (strlen(value) > MAX_VALUE_BYTES || strpbrk(value, ":\n"))
            return error_input(error, entry->place,
                               "a value has at most %d bytes, and no colon or line end; write "
                               "this one in the set-up itself",
                               MAX_VALUE_BYTES);
        setup->text =
            setup->text ? substituted(reader->arena, setup->text, entry->key, value) : NULL;
        if (!setup->text)
            return error_input(error, entry->place,
                               "the set-up never uses :%s; use it there, or for a script give it "
                               "in a group's variables",
                               entry->key);
    }
    return true;
}
