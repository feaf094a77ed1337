#include "tools/input/opened.h"

#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

static GHashTable *identities;

/* NULL for anything but a plain file, since writing to a terminal or a pipe replaces nothing. */
static char *identity_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

void opened_note(const char *path)
{
    char *identity = identity_of(g_str_equal(path, "-") ? "/dev/stdin" : path);

    if (!identities)
        identities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (identity)
        g_hash_table_add(identities, identity);
}

bool opened_includes(const char *path)
{
    g_autofree char *identity = identity_of(path);

    return identity && identities && g_hash_table_contains(identities, identity);
}
