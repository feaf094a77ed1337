#include "tests/support/fuzz.h"

#include "tests/support/scripts.h"
#include "tools/input/scenario/read.h"
#include "tools/input/scenario/sweep.h"
#include "tools/input/text.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

static bool compile(Arena *arena, const char *setup, const char *script, Error *error)
{
    ScriptOptions options = {.setup = setup};
    const Program *program = test_script_compile(arena, script, options, &(Sentences){0}, error);
    if (program)
        test_script_run(arena, program, &(Error){0});
    return program != NULL;
}

static bool read_script(Arena *arena, const char *text, Error *error)
{
    const char *setup = bytes_read(arena, FUZZ_SEEDS "/setup/shop.sql", (Place){0}, error).data;
    return setup && compile(arena, setup, text, error);
}

static bool read_setup(Arena *arena, const char *text, Error *error)
{
    return compile(arena, text, "SELECT 1", error);
}

static bool read_point(Arena *arena, Files *files, const Node *tree, Error *error)
{
    Point *point = tree ? point_read(arena, files, tree, error) : NULL;
    if (!point || !point_compile(point, 0, error))
        return false;

    /* A stored run's scenario must be readable again. */
    const char *stored = tree_write(arena, point_resolved_tree(arena, point));
    Error again = {0};
    tree = tree_parse(arena, stored, "stored", &again);
    if (!tree || !point_read(arena, files, tree, &again))
        return error_failure(error, "%s", again.message);
    return true;
}

static bool read_conf(Arena *arena, const char *text, Error *error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (strstr(lower, "include_dir")) /* which would list the host's folders */
        return error_input(error, (Place){"input", 1}, "this is not fuzzed");
    Files *files = files_create_with_only("input", text);
    const Node *tree = tree_parse(arena,
                                  "{postgres: {conf: input}, database: {scale: 1}, workload: "
                                  "[{transactions: 1, scripts: [{sql: SELECT 1}]}]}",
                                  "scenario", error);
    bool read = read_point(arena, files, tree, error);
    files_destroy(files);
    return read;
}

/* Of a sweep, the last point. */
static bool read_scenario(Arena *arena, const char *text, Error *error)
{
    const Node *tree = tree_parse(arena, text, "input", error);
    Axes axes = {0};
    if (!tree ||
        !sweep_read(arena, node_get(tree, "sweep"), &(Overrides){0}, &(Sweep){0}, &axes, error))
        return false;
    for (const Axis *axis = axes.items; axis && axis < axes.items + axes.count; axis++)
        tree = overrides_apply(arena, tree, &axis->values.items[axis->values.count - 1], error);

    Files *files = files_create_with_only("empty", "");
    bool read = read_point(arena, files, tree, error);
    files_destroy(files);
    return read;
}

const FuzzTarget fuzz_targets[] = {
    {"script", read_script},
    {"setup", read_setup},
    {"conf", read_conf},
    {"scenario", read_scenario},
    {0},
};

bool fuzz_read(const FuzzTarget *target, const char *bytes, size_t length, Error *error)
{
    Arena *arena = arena_create();
    *error = (Error){0};
    const char *text = text_from_bytes(arena, (Bytes){bytes, length}, "input", error);
    bool accepted = text && target->read(arena, text, error);
    arena_destroy(arena);

    if (accepted ? error->kind == ERROR_NONE
                 : error->kind == ERROR_INPUT && strstr(error->message, ": "))
        return accepted;
    fprintf(stderr, "the %s reader gave \"%s\" for:\n%.*s\n", target->name, error->message,
            (int)length, bytes);
    abort();
}
