#include "tools/server/installation.h"

#include <glib.h>
#include <string.h>

#define BINDIR_PLACE ((Place){"--bindir", 0})

/* The first release with pg_stat_slru. */
enum { OLDEST_RELEASE = 130000 };

static bool read_version(Arena *arena, Installation *installation, Error *error)
{
    static const char label[] = "(PostgreSQL) ";
    const char *words[] = {arena_printf(arena, "%s/postgres", installation->bindir), "--version",
                           NULL};
    g_autofree char *out = NULL;

    g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &out, NULL,
                 NULL, NULL);
    const char *number = out ? strstr(out, label) : NULL;
    if (!number)
        return error_input(error, BINDIR_PLACE,
                           "%s does not give its version; check that it runs on this host",
                           words[0]);

    number += strlen(label);
    installation->version = arena_printf(arena, "%.*s", (int)strcspn(number, " \n"), number);
    installation->release =
        release_find(arena_printf(arena, "%.*s", (int)strspn(number, "0123456789"), number));
    return (installation->release && installation->release->number >= OLDEST_RELEASE) ||
           error_input(error, BINDIR_PLACE, "%s holds PostgreSQL %s; use one from %d to %s",
                       installation->bindir, installation->version, OLDEST_RELEASE / 10000,
                       release_newest()->name);
}

static bool add_installation(Arena *arena, const char *bindir, Installations *found, Error *error)
{
    static const char *const programs[] = {"postgres", "initdb", "pgbench", "psql"};
    g_autofree char *absolute = g_canonicalize_filename(bindir, NULL);
    Installation installation = {.bindir = arena_copy_text(arena, absolute)};

    for (int i = 0; i < LENGTH_OF(programs); i++)
        if (!g_file_test(arena_printf(arena, "%s/%s", absolute, programs[i]),
                         G_FILE_TEST_IS_EXECUTABLE))
            return error_input(error, BINDIR_PLACE,
                               "%s has no program %s; name the folder that `pg_config --bindir` "
                               "prints",
                               bindir, programs[i]);
    if (!read_version(arena, &installation, error))
        return false;
    VECTOR_ADD(arena, *found) = installation;
    return true;
}

static bool find_usual(Arena *arena, Installations *found, Error *error)
{
    g_autofree char *on_path = g_find_program_in_path("postgres");

    for (const Release *release = release_newest(); release->number >= OLDEST_RELEASE; release--)
        add_installation(arena, arena_printf(arena, "/usr/lib/postgresql/%s/bin", release->name),
                         found, &(Error){0});
    if (found->count > 0)
        return true;
    if (!on_path)
        return error_input(error, BINDIR_PLACE,
                           "no PostgreSQL server was found; install the postgresql package, or "
                           "name the folder of its programs");

    g_autofree char *folder = g_path_get_dirname(on_path);
    return add_installation(arena, folder, found, error);
}

bool installations_find(Arena *arena, const Sentences *bindirs, Installations *found, Error *error)
{
    for (int i = 0; i < bindirs->count; i++)
        if (!add_installation(arena, bindirs->items[i], found, error))
            return false;
    return bindirs->count > 0 || find_usual(arena, found, error);
}

const Installation *installations_pick(const Installations *installations, const Release *release)
{
    for (int i = 0; i < installations->count; i++)
        if (installations->items[i].release == release)
            return &installations->items[i];
    return NULL;
}
