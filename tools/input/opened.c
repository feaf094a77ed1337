#include "tools/input/opened.h"

#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

static GHashTable *identities, *updatable;

/* NULL for anything but a plain file, since writing to a terminal or a pipe replaces nothing. */
static char *identity_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static void add(GHashTable **set, char *identity)
{
    if (!*set)
        *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (identity)
        g_hash_table_add(*set, identity);
}

static bool holds(GHashTable *set, const char *identity)
{
    return set && identity && g_hash_table_contains(set, identity);
}

void opened_note(const char *path)
{
    add(&identities, identity_of(g_str_equal(path, "-") ? "/dev/stdin" : path));
}

void opened_allow_update(const char *input, const char *output)
{
    g_autofree char *identity = output ? identity_of(output) : NULL;
    g_autofree char *own = identity_of(input);

    if (g_strcmp0(identity, own) == 0)
        add(&updatable, g_steal_pointer(&own));
}

bool opened_includes(const char *path)
{
    g_autofree char *identity = identity_of(path);

    return holds(identities, identity) && !holds(updatable, identity);
}
