#include "tools/commands/stored.h"

#include "tools/input/suggest.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

Store *stored_open(const Arguments *arguments, Selection *selection, Error *error)
{
    g_autoptr(Store) store = store_open(arguments->db, STORE_READ, error);
    const char *text = arguments->operands.count ? arguments->operands.items[0] : "latest";
    if (!store || !selection_find(arguments->arena, store, text, selection, error))
        return NULL;
    return g_steal_pointer(&store);
}

static bool check_metric(const char *name, Place place, const Digest *one, const Digest *other,
                         Error *error)
{
    if (digest_has_metric(one, name) || (other && digest_has_metric(other, name)))
        return true;
    Suggestion suggestion = {.word = name};
    const Metrics *known = &one->points.items[0].metrics;
    for (int i = 0; i < known->count; i++)
        suggestion_offer(&suggestion, known->items[i].name);
    return error_input(error, place, "none of these runs has a metric \"%s\"; %s", name,
                       suggestion_text(&suggestion, "pgsim show --format csv lists theirs"));
}

bool stored_metrics(const Arguments *arguments, const Digest *one, const Digest *other_or_null,
                    Sentences *names, Error *error)
{
    for (int i = 0; i < arguments->given.count; i++) {
        const GivenOption *given = &arguments->given.items[i];
        if (!g_str_equal(given->option->name, "metric"))
            continue;
        g_auto(GStrv) parts = g_strsplit(*given->value ? given->value : " ", ",", -1);
        for (char **part = parts; *part; part++) {
            if (!check_metric(g_strstrip(*part), given->place, one, other_or_null, error))
                return false;
            VECTOR_ADD(arguments->arena, *names) = arena_copy_text(arguments->arena, *part);
        }
    }
    return true;
}

bool stored_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

bool stored_write(const Arguments *arguments, const char *path, const void *bytes, size_t size,
                  Error *error)
{
    struct stat target, database;
    if (stat(path, &target) == 0 && stat(arguments->db, &database) == 0 &&
        target.st_dev == database.st_dev && target.st_ino == database.st_ino)
        return error_input(error, (Place){"--output", 0}, "%s is the database; name another file",
                           path);

    FILE *file = fopen(path, "wb");
    if (!file)
        return error_input(error, (Place){path, 0}, "%s; name another file with --output",
                           strerror(errno));
    bool written = fwrite(bytes, 1, size, file) == size;
    if (fclose(file) != 0 || !written)
        return error_failure(error, "%s: cannot write it: %s", path, strerror(errno));
    fprintf(stderr, "wrote %s\n", path);
    return true;
}

bool stored_check_picture(const Arguments *arguments, Error *error)
{
    const char *path = arguments_value(arguments, "output");

    return !path || stored_has_extension(path, ".png") || stored_has_extension(path, ".svg") ||
           stored_has_extension(path, ".gp") ||
           error_input(error, (Place){"--output", 0},
                       "\"%s\" names no format; end it with .png, .svg or .gp", path);
}

bool stored_write_chart(const Arguments *arguments, const Chart *chart, const char *path,
                        Error *error)
{
    if (stored_has_extension(path, ".gp")) {
        g_autofree char *script = chart_script(chart, IMAGE_PNG);
        return stored_write(arguments, path, script, strlen(script), error);
    }
    g_autoptr(GBytes) image =
        chart_draw(chart, stored_has_extension(path, ".svg") ? IMAGE_SVG : IMAGE_PNG, error);
    return image && stored_write(arguments, path, g_bytes_get_data(image, NULL),
                                 g_bytes_get_size(image), error);
}
