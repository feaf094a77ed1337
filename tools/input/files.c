#include "tools/input/files.h"

#include "results/record/embedded.h"
#include "tools/input/text.h"

#include <glib.h>
#include <string.h>

struct Files {
    Arena *arena;
    GHashTable *made; /* from FileKey */
    GChecksum *checksum;
    const char *only_path, *only_text; /* NULL if files come from the disk */
};

typedef struct FileKey {
    FileReader *reader;
    const char *path;
} FileKey;

static guint key_hash(const void *key)
{
    return g_str_hash(((const FileKey *)key)->path);
}

static gboolean key_equal(const void *one, const void *other)
{
    const FileKey *a = one, *b = other;

    return a->reader == b->reader && strcmp(a->path, b->path) == 0;
}

Files *files_create(void)
{
    Arena *arena = arena_create();
    Files *files = ARENA_NEW(arena, Files);

    *files = (Files){arena, g_hash_table_new(key_hash, key_equal),
                     .checksum = g_checksum_new(G_CHECKSUM_SHA256)};
    return files;
}

Files *files_create_with_only(const char *path, const char *text)
{
    Files *files = files_create();

    files->only_path = path;
    files->only_text = text;
    return files;
}

void files_destroy(Files *files)
{
    g_hash_table_destroy(files->made);
    g_checksum_free(files->checksum);
    arena_destroy(files->arena);
}

const void *files_read(Files *files, FileReader *reader, const char *path, Place named_at,
                       Error *error)
{
    const void *made = g_hash_table_lookup(files->made, &(FileKey){reader, path});
    if (made)
        return made;

    FileKey *key = ARENA_NEW(files->arena, FileKey);
    *key = (FileKey){reader, arena_copy_text(files->arena, path)};
    made = reader(files, files->arena, key->path, named_at, error);
    if (made)
        g_hash_table_insert(files->made, key, (void *)made);
    return made;
}

static const void *read_bytes(Files *files, Arena *arena, const char *path, Place named_at,
                              Error *error)
{
    const char *text =
        g_str_has_prefix(path, BUILT_IN) ? embedded_text(path + strlen(BUILT_IN)) : NULL;
    Bytes *bytes = ARENA_NEW(arena, Bytes);

    if (!text && g_strcmp0(path, files->only_path) == 0)
        text = files->only_text;
    if (text)
        *bytes = (Bytes){text, strlen(text)};
    else if (files->only_path)
        error_input(error, named_at, "%s does not exist; correct the path", path);
    else
        *bytes = bytes_read(arena, path, named_at, error);
    return bytes->data ? bytes : NULL;
}

static const void *read_text(Files *files, Arena *arena, const char *path, Place named_at,
                             Error *error)
{
    const Bytes *bytes = files_read(files, read_bytes, path, named_at, error);
    const char *text = bytes ? text_from_bytes(arena, *bytes, path, error) : NULL;

    if (text)
        g_checksum_update(files->checksum, (const guchar *)text, (gssize)strlen(text) + 1);
    return text;
}

const char *files_text(Files *files, const char *path, Place named_at, Error *error)
{
    return files_read(files, read_text, path, named_at, error);
}

static const void *read_tree(Files *files, Arena *arena, const char *path, Place named_at,
                             Error *error)
{
    const Bytes *bytes = files_read(files, read_bytes, path, named_at, error);
    const Node *tree = bytes ? tree_parse_bytes(arena, *bytes, path, error) : NULL;

    if (tree)
        g_checksum_update(files->checksum, (const guchar *)tree_write(arena, tree), -1);
    return tree;
}

const Node *files_tree(Files *files, const char *path, Place named_at, Error *error)
{
    return files_read(files, read_tree, path, named_at, error);
}

const char *files_checksum(const Files *files, Arena *arena)
{
    /* Asking a checksum for its value closes it. */
    g_autoptr(GChecksum) copy = g_checksum_copy(files->checksum);

    return arena_copy_text(arena, g_checksum_get_string(copy));
}
