#include "tools/input/machine/lscpu.h"

#include "tools/input/machine/hardware.h"

#include <glib.h>
#include <math.h>

/* What follows the first such label, or "". The lines may be indented, or quoted as in a mail. */
static const char *field(Arena *arena, const char *output, const char *label)
{
    g_autofree char *pattern = g_strdup_printf("^[>\\h]*\\Q%s\\E:\\h*(.*?)\\h*$", label);
    g_autoptr(GRegex) line = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *value =
        g_regex_match(line, output, 0, &match) ? g_match_info_fetch(match, 1) : NULL;

    return arena_copy_text(arena, value ? value : "");
}

static double number(Arena *arena, const char *output, const char *label)
{
    return g_ascii_strtod(field(arena, output, label), NULL);
}

static const char *family_of(Arena *arena, Files *files, const char *output)
{
    const char *identity =
        arena_printf(arena, "%s %s %s %s %s", field(arena, output, "Vendor ID"),
                     field(arena, output, "CPU family"), field(arena, output, "Model"),
                     field(arena, output, "Stepping"), field(arena, output, "Model name"));

    foreach_entry (family, hardware_parts(files, PART_PROCESSOR))
        if (g_regex_match_simple(node_get(family->value, "lscpu")->text, identity, G_REGEX_ANCHORED,
                                 0))
            return family->key;
    return NULL;
}

const Node *lscpu_profile(Arena *arena, Files *files, const Node *output, const Node *base,
                          Error *error)
{
    const char *text = output->text, *family = family_of(arena, files, text);
    double sockets = number(arena, text, "Socket(s)");
    double cores = sockets * number(arena, text, "Core(s) per socket");
    /* An ARM machine may count clusters. A hypervisor may call each CPU a socket. */
    if (!(cores > 0)) {
        sockets = 1;
        cores =
            fmax(number(arena, text, "Cluster(s)"), 1) * number(arena, text, "Core(s) per cluster");
    }
    bool is_virtual = *field(arena, text, "Hypervisor vendor");
    double nodes = number(arena, text, "NUMA node(s)");
    if (is_virtual && nodes > 0)
        sockets = fmin(sockets, nodes);

    double threads = cores * number(arena, text, "Thread(s) per core");
    double megahertz = number(arena, text, "CPU max MHz");

    if (!(threads > 0)) {
        error_input(error, output->place,
                    "this does not give Socket(s), Core(s) per socket and Thread(s) per core; "
                    "paste all that `LC_ALL=C lscpu` prints");
        return NULL;
    }
    if (!base && !family) {
        error_input(error, output->place,
                    "\"%.80s\" is of no family that pgsim knows; put this under `lscpu: |` in a "
                    "profile, with the nearest of pgsim help machines for its `base`",
                    field(arena, text, "Model name"));
        return NULL;
    }

    const char *keys =
        arena_printf(arena, "{sockets: %.0f, cores: %.0f, threads: %.0f, virtual: %s, clock: %s}",
                     sockets, cores, threads, is_virtual ? "on" : "null",
                     megahertz > 0 ? arena_printf(arena, "%.0fMHz", megahertz) : "null");
    const Node *map = tree_parse_at(arena, keys, output->place, error);
    return map ? node_with(arena, map, "base",
                           base ? base : node_text(arena, family, output->place))
               : NULL;
}

const void *lscpu_or_tree(Files *files, Arena *arena, const char *path, Place named_at,
                          Error *error)
{
    const char *text = files_text(files, path, named_at, error);

    if (!text)
        return NULL;
    if (!*field(arena, text, "Architecture") ||
        g_regex_match_simple("^lscpu:\\h*[|>]", text, G_REGEX_MULTILINE, 0))
        return files_tree(files, path, named_at, error);
    return node_with(arena, node_create(arena, NODE_MAP, (Place){path, 1}), "lscpu",
                     node_text(arena, text, (Place){path, 1}));
}
