#include "tools/input/machine.h"

#include "results/record/embedded.h"
#include "tools/input/suggest.h"
#include "tools/input/text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define PROFILE_FOLDER "scenarios/machines/"
#define PROFILE_SUFFIX ".yaml"
#define DEFAULT_PATH BUILT_IN PROFILE_FOLDER "default" PROFILE_SUFFIX

enum { MAX_SOCKETS = 64, MAX_THREADS_PER_CORE = 8, MAX_BASE_DEPTH = 10 };

#define DIMENSION_OF(unit)                    \
    ((unit) == UNIT_TIME    ? DIMENSION_TIME  \
     : (unit) == UNIT_BYTES ? DIMENSION_BYTES \
     : (unit) == UNIT_RATE  ? DIMENSION_RATE  \
                            : DIMENSION_NONE)
#define X(name, unit, low, high, help) \
    {#name, {DIMENSION_OF(unit), low, high, 0, false}, help, offsetof(Costs, name)},
const CostDefinition cost_definitions[] = {MACHINE_COSTS(X){0}};
#undef X

typedef struct Shape {
    int sockets, cores, threads;
} Shape;

/* What one profile says. What it leaves out stays zero, but for `tmpfs`, which starts inherited. */
typedef struct Layer {
    const Node *base, *costs;
    const char *name, *description;
    Shape shape;
    int64_t memory_bytes;
    bool tmpfs;
} Layer;

#define AT(field) offsetof(Layer, field)
const Key machine_keys[] = {
    {"base", KEY_SCALAR, AT(base), "the profile that gives what this one leaves out", "default",
     .form = "a name or a file"},
    {"name", KEY_TEXT, AT(name), .help = "what reports call the machine"},
    {"description", KEY_TEXT, AT(description), .help = "one line, for the reader"},
    {"sockets", KEY_INT, AT(shape.sockets), "processor sockets", .low = 1, MAX_SOCKETS},
    {"cores", KEY_INT, AT(shape.cores), "cores in the whole machine", .low = 1,
     MAX_HARDWARE_THREADS},
    {"threads", KEY_INT, AT(shape.threads), "hardware threads in the whole machine", .low = 1,
     MAX_HARDWARE_THREADS},
    {"memory", KEY_BYTES, AT(memory_bytes), "for shared buffers and the kernel's cache",
     .low = 0x1p24, 0x1p46},
    {"tmpfs", KEY_BOOLEAN, AT(tmpfs),
     .help = "the data directory is in memory: no device, and fsync is free"},
    {"costs", KEY_NODE, AT(costs), "what each step costs",
     .form = "`NAME: VALUE` or `NAME: {value, source}`"},
    {0},
};
#undef AT

typedef struct SourcedCost {
    const Node *value;
    const char *source;
} SourcedCost;

static const Key sourced_cost_keys[] = {
    {"value", KEY_SCALAR, offsetof(SourcedCost, value), .help = "the cost"},
    {"source", KEY_TEXT, offsetof(SourcedCost, source), .help = "where the value comes from"},
    {0},
};

typedef struct Reader {
    Arena *arena;
    Files *files;
    MachineProfile *profile;
    Sentences *notes;
    Error *error;
} Reader;

const CostDefinition *cost_find(const char *name)
{
    for (const CostDefinition *cost = cost_definitions; cost->name; cost++)
        if (strcmp(cost->name, name) == 0)
            return cost;
    return NULL;
}

double *cost_field(const Costs *costs, const CostDefinition *cost)
{
    return (double *)((char *)costs + cost->offset);
}

static bool read_cost(const Reader *reader, const Entry *entry)
{
    const CostDefinition *cost = cost_find(entry->key);
    if (!cost) {
        Suggestion suggestion = {.word = entry->key};
        for (cost = cost_definitions; cost->name; cost++)
            suggestion_offer(&suggestion, cost->name);
        return error_input(reader->error, entry->place, "there is no cost \"%.80s\"; %s",
                           entry->key, suggestion_text(&suggestion, "see pgsim help costs"));
    }
    if (node_spells_null(entry->value))
        return true;

    SourcedCost sourced = {.value = entry->value->kind == NODE_MAP ? NULL : entry->value};
    if (!sourced.value && !keys_read(reader->arena, entry->value, sourced_cost_keys, cost->name,
                                     &sourced, reader->error))
        return false;
    if (!sourced.value)
        return error_input(reader->error, entry->place, "%s has no value; add `value:`",
                           cost->name);
    return node_quantity(reader->arena, sourced.value, cost->name, cost->range,
                         cost_field(&reader->profile->costs, cost), reader->error);
}

static bool read_costs(const Reader *reader, const Node *costs)
{
    if (!node_expect(costs, NODE_MAP, "costs", reader->error))
        return false;
    foreach_entry (entry, costs)
        if (!read_cost(reader, entry))
            return false;
    return true;
}

static bool shape_is_sound(Shape shape)
{
    return shape.sockets > 0 && shape.cores > 0 && shape.threads > 0 &&
           shape.cores % shape.sockets == 0 && shape.threads % shape.cores == 0 &&
           shape.threads / shape.cores <= MAX_THREADS_PER_CORE &&
           shape.threads <= MAX_HARDWARE_THREADS;
}

/* What `given` leaves out is the base's if that fits, and otherwise in the base's proportions. */
static bool complete_shape(Shape given, Shape base, Shape *shape)
{
    int per_core = base.cores ? base.threads / base.cores : 1;
    int per_socket = base.sockets ? base.cores / base.sockets : 1;
    const int sockets[] = {base.sockets, 1};
    const int cores[] = {base.cores, given.threads / per_core, given.threads,
                         given.sockets * per_socket};

    for (int s = 0; s < LENGTH_OF(sockets); s++) {
        for (int c = 0; c < LENGTH_OF(cores); c++) {
            *shape = (Shape){given.sockets ? given.sockets : sockets[s],
                             given.cores ? given.cores : cores[c],
                             given.threads ? given.threads : base.threads};
            if (!given.threads && !shape_is_sound(*shape))
                shape->threads = shape->cores * per_core;
            if (shape_is_sound(*shape))
                return true;
        }
    }
    return false;
}

static const char *shape_text(Arena *arena, Shape shape)
{
    return arena_printf(arena, "%d socket%s, %d core%s, %d thread%s", shape.sockets,
                        shape.sockets == 1 ? "" : "s", shape.cores, shape.cores == 1 ? "" : "s",
                        shape.threads, shape.threads == 1 ? "" : "s");
}

static bool read_shape(const Reader *reader, const Node *map, Shape given)
{
    MachineProfile *profile = reader->profile;
    Shape base = {profile->sockets, profile->cores, profile->threads}, shape;
    const char *blamed = given.threads ? "threads" : given.cores ? "cores" : "sockets";

    if (!complete_shape(given, base, &shape))
        return error_input(
            reader->error, node_place_of(map, blamed),
            "sockets, cores and threads do not fit together; each counts the whole "
            "machine, so make cores a multiple of sockets, and threads 1 to %d times "
            "cores, within the limit of %d",
            MAX_THREADS_PER_CORE, MAX_HARDWARE_THREADS);

    bool open = !given.cores || !given.threads;
    if (open && (given.sockets || given.cores || given.threads))
        VECTOR_ADD(reader->arena, *reader->notes) = arena_printf(
            reader->arena,
            "the machine has %s in all; give both cores and threads to choose its shape",
            shape_text(reader->arena, shape));
    profile->sockets = shape.sockets;
    profile->cores = shape.cores;
    profile->threads = shape.threads;
    return true;
}

static bool read_named(const Reader *reader, const Node *name, int depth);

static bool read_layer(const Reader *reader, const Node *map, const char *name, int depth)
{
    MachineProfile *profile = reader->profile;
    bool is_root = map->place.file && strcmp(map->place.file, DEFAULT_PATH) == 0;
    Layer layer = {.name = name};

    if (!keys_read(reader->arena, map, machine_keys, "a machine", &layer, reader->error) ||
        (!is_root && !read_named(reader, layer.base, depth + 1)))
        return false;
    if (layer.name)
        profile->name = layer.name;
    if (layer.memory_bytes)
        profile->memory_bytes = layer.memory_bytes;
    if (node_get(map, "tmpfs") && !node_spells_null(node_get(map, "tmpfs")))
        profile->tmpfs = layer.tmpfs;
    return read_shape(reader, map, layer.shape) && read_costs(reader, layer.costs);
}

static bool read_named(const Reader *reader, const Node *name, int depth)
{
    const char *path =
        arena_printf(reader->arena, BUILT_IN PROFILE_FOLDER "%s" PROFILE_SUFFIX, name->text);

    if (depth > MAX_BASE_DEPTH)
        return error_input(reader->error, name->place,
                           "profiles are based on each other past the limit of %d deep; look for "
                           "one that is its own base",
                           MAX_BASE_DEPTH);
    if (!embedded_text(path + strlen(BUILT_IN))) {
        path = path_from(reader->arena, name->folder, name->text);
        if (!strpbrk(name->text, "./") && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            Sentences names = machine_built_in_names(reader->arena);
            Suggestion suggestion = {.word = name->text};

            for (int i = 0; i < names.count; i++)
                suggestion_offer(&suggestion, names.items[i]);
            const char *list =
                arena_printf(reader->arena, "name a file, or use %s",
                             text_list(reader->arena, names.items, names.count, "or"));
            return error_input(reader->error, name->place,
                               "\"%.200s\" is neither a built-in machine nor a file; %s",
                               name->text, suggestion_text(&suggestion, list));
        }
    }

    const Node *map = files_tree(reader->files, path, name->place, reader->error);
    if (map && map->kind == NODE_NULL)
        return error_input(reader->error, map->place,
                           "the profile is empty; see pgsim help machine-keys");
    return map && read_layer(reader, map, name->text, depth);
}

bool machine_read(Arena *arena, Files *files, const Node *node, MachineProfile *profile,
                  Sentences *notes, Error *error)
{
    Reader reader = {arena, files, profile, notes, error};

    *profile = (MachineProfile){0};
    for (const CostDefinition *cost = cost_definitions; cost->name; cost++)
        *cost_field(&profile->costs, cost) = NAN;
    if (!node)
        node = node_text(arena, "default", (Place){0});
    if (!(node->kind == NODE_TEXT ? read_named(&reader, node, 0)
                                  : read_layer(&reader, node, NULL, 0)))
        return false;

    for (const CostDefinition *cost = cost_definitions; cost->name; cost++)
        if (isnan(*cost_field(&profile->costs, cost)))
            return error_failure(error, "%s lacks the cost %s", DEFAULT_PATH, cost->name);
    return true;
}

static void add_quantity(Arena *arena, Node *map, const char *key, double value,
                         Dimension dimension)
{
    node_add(arena, map, key, node_text(arena, quantity_text(arena, value, dimension), map->place));
}

Node *machine_tree(Arena *arena, const MachineProfile *profile)
{
    Node *map = node_create(arena, NODE_MAP, (Place){0});
    Node *costs = node_create(arena, NODE_MAP, map->place);

    node_add(arena, map, "name", node_text(arena, profile->name, map->place));
    add_quantity(arena, map, "sockets", profile->sockets, DIMENSION_NONE);
    add_quantity(arena, map, "cores", profile->cores, DIMENSION_NONE);
    add_quantity(arena, map, "threads", profile->threads, DIMENSION_NONE);
    add_quantity(arena, map, "memory", (double)profile->memory_bytes, DIMENSION_BYTES);
    node_add(arena, map, "tmpfs", node_text(arena, profile->tmpfs ? "on" : "off", map->place));
    for (const CostDefinition *cost = cost_definitions; cost->name; cost++)
        add_quantity(arena, costs, cost->name, *cost_field(&profile->costs, cost),
                     cost->range.dimension);
    node_add(arena, map, "costs", costs);
    return map;
}

const char *machine_summary(Arena *arena, const MachineProfile *profile)
{
    Shape shape = {profile->sockets, profile->cores, profile->threads};

    return arena_printf(arena, "%s: %s, %s", profile->name, shape_text(arena, shape),
                        quantity_text(arena, (double)profile->memory_bytes, DIMENSION_BYTES));
}

Sentences machine_built_in_names(Arena *arena)
{
    Sentences names = {0};

    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (!g_str_has_prefix(file->path, PROFILE_FOLDER))
            continue;
        const char *name = file->path + strlen(PROFILE_FOLDER);
        VECTOR_ADD(arena, names) =
            arena_printf(arena, "%.*s", (int)(strlen(name) - strlen(PROFILE_SUFFIX)), name);
    }
    return names;
}
