#include "tools/cli/stored.h"

#include "tools/input/metric.h"

#include <string.h>

Store *stored_open(const Arguments *arguments, Selection *selection, Error *error)
{
    g_autoptr(Store) store = store_open(arguments->db, STORE_READ, error);
    const char *text = arguments->operands.count ? arguments->operands.items[0] : "latest";
    if (!store || !selection_find(arguments->arena, store, text, selection, error))
        return NULL;
    return g_steal_pointer(&store);
}

bool stored_metrics(const Arguments *arguments, const Digest *one, const Digest *other_or_null,
                    Sentences *names, Error *error)
{
    foreach (const GivenOption, given, arguments->given) {
        if (!g_str_equal(given->option->name, "metric"))
            continue;
        g_auto(GStrv) parts = g_strsplit(*given->value ? given->value : " ", ",", -1);
        for (char **part = parts; *part; part++) {
            g_strstrip(*part);
            if (!(other_or_null && metrics_find(&other_or_null->all, "%s", *part)) &&
                !metric_check_in(&one->all, *part, given->place, error))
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

bool stored_check_picture(const Arguments *arguments, Error *error)
{
    const char *path = arguments_value(arguments, "output");

    if (!path || stored_has_extension(path, ".gp"))
        return true;
    if (stored_has_extension(path, ".png") || stored_has_extension(path, ".svg"))
        return chart_check_gnuplot(error);
    return error_input(error, (Place){"--output", 0},
                       "\"%s\" names no format; end it with .png, .svg or .gp", path);
}

bool stored_write_chart(const Arguments *arguments, const Chart *chart, const char *path,
                        Error *error)
{
    if (stored_has_extension(path, ".gp")) {
        g_autofree char *script = chart_script(chart, IMAGE_PNG);
        return output_write(arguments, path, script, strlen(script), error);
    }
    g_autoptr(GBytes) image =
        chart_draw(chart, stored_has_extension(path, ".svg") ? IMAGE_SVG : IMAGE_PNG, error);
    return image && output_write(arguments, path, g_bytes_get_data(image, NULL),
                                 g_bytes_get_size(image), error);
}
