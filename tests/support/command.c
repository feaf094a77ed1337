#include "tests/support/command.h"

#include "tests/support/unit.h"

#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

struct Sandbox {
    char *folder;
    GPtrArray *texts; /* that have been handed out */
};

static const char *keep(Sandbox *box, char *text)
{
    g_ptr_array_add(box->texts, text);
    return text;
}

Sandbox *sandbox_create(void)
{
    Sandbox *box = g_new(Sandbox, 1);

    *box = (Sandbox){g_dir_make_tmp("pgsim-XXXXXX", NULL), g_ptr_array_new_with_free_func(g_free)};
    assert_non_null(box->folder);
    return box;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void sandbox_destroy(Sandbox *box)
{
    nftw(box->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_ptr_array_unref(box->texts);
    g_free(box->folder);
    g_free(box);
}

const char *sandbox_path(Sandbox *box, const char *name)
{
    return keep(box, g_build_filename(box->folder, name, NULL));
}

void sandbox_write_bytes(Sandbox *box, const char *name, const char *bytes, size_t length)
{
    const char *path = sandbox_path(box, name);

    g_mkdir_with_parents(keep(box, g_path_get_dirname(path)), 0700);
    remove(path); /* GLib would write over the old bytes, and leave the rest of them */
    assert_true(g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                         0600, NULL));
}

void sandbox_write(Sandbox *box, const char *name, const char *text)
{
    sandbox_write_bytes(box, name, text, strlen(text));
}

const char *sandbox_read(Sandbox *box, const char *name)
{
    char *text = NULL;

    if (!g_file_get_contents(sandbox_path(box, name), &text, NULL, NULL))
        fail_msg("there is no file %s", name);
    return keep(box, text);
}

bool sandbox_has(Sandbox *box, const char *name)
{
    return g_file_test(sandbox_path(box, name), G_FILE_TEST_EXISTS);
}

static Result run_shell(Sandbox *box, const char *start, const char *format, va_list arguments)
{
    g_autofree char *rest = g_strdup_vprintf(format, arguments);
    g_autofree char *line = g_strconcat(start, rest, NULL);
    g_autofree char *tree = g_get_current_dir();
    g_autofree char *binary =
        g_canonicalize_filename(g_getenv("PGSIM") ? g_getenv("PGSIM") : "build/pgsim", tree);
    g_auto(GStrv) environment = g_environ_setenv(
        g_environ_setenv(g_get_environ(), "TREE", tree, true), "PGSIM", binary, true);
    const char *words[] = {"/bin/sh", "-c", line, NULL};
    char *out = NULL, *err = NULL;
    int status = 0;

    assert_true(g_spawn_sync(box->folder, (char **)words, environment, G_SPAWN_DEFAULT, NULL, NULL,
                             &out, &err, &status, NULL));
    return (Result){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                    keep(box, out), keep(box, err)};
}

Result sandbox_shell(Sandbox *box, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Result result = run_shell(box, "", format, arguments);
    va_end(arguments);
    return result;
}

Result sandbox_pgsim(Sandbox *box, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Result result = run_shell(box, "\"$PGSIM\" ", format, arguments);
    va_end(arguments);
    return result;
}

const char *sandbox_output(Sandbox *box, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Result result = run_shell(box, "\"$PGSIM\" ", format, arguments);
    va_end(arguments);
    if (result.status != 0)
        fail_msg("pgsim %s exited with %d: %s", format, result.status, result.err);
    return result.out;
}

/* SQLite's parser is strict, so this also shows that the text is valid JSON. */
const char *json_text_at(Sandbox *box, const char *json, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    g_autoptr(GString) selector = g_string_new("$");
    sqlite3 *database;
    sqlite3_stmt *query;
    char *text = NULL;

    for (char **step = steps; *step; step++)
        g_string_append_printf(selector, g_ascii_isdigit(**step) ? "[%s]" : ".\"%s\"", *step);
    sqlite3_open(":memory:", &database);
    sqlite3_prepare_v2(database, "SELECT json_extract(?, ?)", -1, &query, NULL);
    sqlite3_bind_text(query, 1, json, -1, SQLITE_STATIC);
    sqlite3_bind_text(query, 2, selector->str, -1, SQLITE_STATIC);
    if (sqlite3_step(query) == SQLITE_ROW)
        text = g_strdup((const char *)sqlite3_column_text(query, 0));
    sqlite3_finalize(query);
    sqlite3_close(database);
    if (!text)
        fail_msg("there is no %s in %.2000s", path, json);
    return keep(box, text);
}

double json_number_at(Sandbox *box, const char *json, const char *path)
{
    char *end;
    double number = g_ascii_strtod(json_text_at(box, json, path), &end);

    assert_string_equal(end, "");
    return number;
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("\"%s\" is not in \"%.2000s\"\n", part, text);
    _fail(file, line);
}
