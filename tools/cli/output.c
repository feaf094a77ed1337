#include "tools/cli/output.h"

#include "tools/input/opened.h"
#include "tools/input/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* Where a path leads after every link, even if no file is there yet. */
static const char *destination(Arena *arena, const char *path)
{
    for (int i = 0; i < MOST_LINKS; i++) {
        g_autofree char *link = g_file_read_link(path, NULL);
        if (!link)
            break;
        path = arena_printf(arena, "%s%s", *link == '/' ? "" : path_folder(arena, path), link);
    }

    const char *folder = path_folder(arena, path);
    g_autofree char *real = realpath(*folder ? folder : ".", NULL);
    return real ? arena_printf(arena, "%s/%s", real, path + strlen(folder)) : path;
}

static bool is_same_file(Arena *arena, const char *one, const char *other)
{
    struct stat a, b;

    if (stat(one, &a) == 0 && stat(other, &b) == 0)
        return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    return g_str_equal(destination(arena, one), destination(arena, other));
}

/* A new file in the folder that `path` leads to, for a rename to put in its place. */
static int open_draft(Arena *arena, const char *path, char **draft)
{
    *draft = arena_printf(arena, "%s.pgsim-XXXXXX", path_folder(arena, destination(arena, path)));
    return g_mkstemp_full(*draft, O_WRONLY, 0666);
}

/* Leaves the reason in errno. Only making a file shows whether a folder takes one. */
static bool is_writable(Arena *arena, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    char *draft;

    if (exists && S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return false;
    }
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT || !*path)
        return false;
    if (exists && !S_ISREG(status.st_mode))
        return true;

    int file = open_draft(arena, path, &draft);
    return file >= 0 && close(file) == 0 && unlink(draft) == 0;
}

static bool check_file(Arena *arena, const char *path, Place place, Error *error)
{
    if (opened_includes(path))
        return error_input(error, place, "\"%s\" is an input of this command; name another file",
                           path);
    if (is_same_file(arena, path, "/dev/stdout"))
        return error_input(error, place, "standard output goes to \"%s\" too; name another file",
                           path);
    return is_writable(arena, path) ||
           error_input(error, place, "cannot write \"%s\": %s; name another file", path,
                       strerror(errno));
}

bool output_check(const Arguments *arguments, const char *path, Place place, Error *error)
{
    if (is_same_file(arguments->arena, path, arguments->db))
        return error_input(error, place, "\"%s\" is the database; name another file", path);
    return check_file(arguments->arena, path, place, error);
}

bool outputs_check(const Arguments *arguments, Error *error)
{
    static const char *const names[] = {"output", "trace", "scenario", "calibrate"};
    const GivenOption *plots = arguments_find(arguments, "plots");

    /* This comes first, as the database may be meant to go in it. */
    if (plots && g_mkdir_with_parents(plots->value, 0777) != 0)
        return error_input(error, plots->place, "cannot make the folder \"%s\": %s; name another",
                           plots->value, strerror(errno));
    for (int i = 0; i < LENGTH_OF(names); i++) {
        const GivenOption *given = arguments_find(arguments, names[i]);
        if (!given || !given->option->value)
            continue;
        if (!output_check(arguments, given->value, given->place, error))
            return false;
        for (int j = 0; j < i; j++) {
            const char *other = arguments_value(arguments, names[j]);
            if (other && is_same_file(arguments->arena, given->value, other))
                return error_input(error, given->place, "--%s writes \"%s\" too; name another file",
                                   names[j], other);
        }
    }
    return !arguments->stores ||
           check_file(arguments->arena, arguments->db, (Place){"--db", 0}, error);
}

bool output_write(const Arguments *arguments, const char *path, const void *bytes, size_t size,
                  Error *error)
{
    if (!output_check(arguments, path, (Place){0}, error))
        return false;

    struct stat old;
    bool exists = stat(path, &old) == 0;
    char *draft = NULL; /* a device or a pipe gets none */
    FILE *file = exists && !S_ISREG(old.st_mode)
                     ? fopen(path, "wb")
                     : fdopen(open_draft(arguments->arena, path, &draft), "wb");
    if (file && draft && exists)
        chmod(draft, old.st_mode & ACCESSPERMS);

    bool written = file && fwrite(bytes, 1, size, file) == size;
    written = file && fclose(file) == 0 && written &&
              (!draft || rename(draft, destination(arguments->arena, path)) == 0);
    if (written) {
        fprintf(stderr, "wrote %s\n", path);
        return true;
    }
    error_failure(error, "%s: cannot write it: %s", path, strerror(errno));
    if (draft)
        unlink(draft);
    return false;
}
