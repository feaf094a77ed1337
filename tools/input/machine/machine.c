#include "tools/input/machine/machine.h"

#include "results/record/embedded.h"
#include "tools/input/machine/lscpu.h"
#include "tools/input/suggest.h"
#include "tools/input/text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define PROFILE_FOLDER "scenarios/machines/"
#define PROFILE_SUFFIX ".yaml"

enum { MAX_SOCKETS = 64, MAX_THREADS_PER_CORE = 8, MAX_BASE_DEPTH = 10 };

typedef struct Shape {
    int sockets, cores, threads;
} Shape;

/* What one profile says. What it leaves out stays zero. */
typedef struct Layer {
    const Node *base, *lscpu, *storage, *factors, *costs;
    const char *name, *description;
    Shape shape;
    int64_t memory_bytes;
    double clock;
    int draw;
    bool tmpfs, is_virtual;
} Layer;

typedef struct Volume {
    const Node *base;
    double iops, bandwidth;
} Volume;

static const Key volume_keys[] = {
    {"base", KEY_SCALAR, offsetof(Volume, base), "its class", .form = "a class of storage"},
    {"iops", KEY_NUMBER, offsetof(Volume, iops), "the most requests a second", .low = 1, 1e8},
    {"bandwidth", KEY_RATE, offsetof(Volume, bandwidth), "for reads and writes together",
     .low = 1e7, 1e11},
    {0},
};

#define AT(field) offsetof(Layer, field)
const Key machine_keys[] = {
    {"base", KEY_SCALAR, AT(base),
     "what gives all that this profile leaves out: `default` if there is no `lscpu` either",
     .form = "a processor family, a machine or a file"},
    {"lscpu", KEY_SCALAR, AT(lscpu), "gives the family, the shape, the clock and `virtual`",
     .form = "the output of `lscpu`, after `|`"},
    {"name", KEY_TEXT, AT(name), .help = "what reports call the machine"},
    {"description", KEY_TEXT, AT(description), .help = "one line, for the reader"},
    {"sockets", KEY_INT, AT(shape.sockets), "processor sockets", .low = 1, MAX_SOCKETS},
    {"cores", KEY_INT, AT(shape.cores), "cores in the whole machine", .low = 1,
     MAX_HARDWARE_THREADS},
    {"threads", KEY_INT, AT(shape.threads), "hardware threads in the whole machine", .low = 1,
     MAX_HARDWARE_THREADS},
    {"memory", KEY_BYTES, AT(memory_bytes), "for shared buffers and the kernel's cache",
     .low = 0x1p24, 0x1p46},
    {"clock", KEY_CLOCK, AT(clock), "under load; left out, it is the family's usual one",
     .low = 0.2, 10},
    {"storage", KEY_NODE, AT(storage), "replaces the base's device",
     .form = "a class, or `{base, iops, bandwidth}`", .keys = volume_keys},
    {"virtual", KEY_BOOLEAN, AT(is_virtual),
     .help = "a virtual machine; left out, it is on with `cloud-block` storage"},
    {"factors", KEY_NODE, AT(factors),
     "each in place of that of the built-in joint fit, whose error bars stay",
     .form = "a file of `pgsim fit --joint`, or `NAME: FACTOR`"},
    {"draw", KEY_INT, AT(draw), "from 1, moves all costs at random within their uncertainty",
     .low = 0, 1e6},
    {"tmpfs", KEY_BOOLEAN, AT(tmpfs),
     .help = "the data directory is in memory: no device, and fsync is free"},
    {"costs", KEY_NODE, AT(costs), "these replace the derived ones",
     .form = "`NAME: VALUE` or `NAME: {value, source}`"},
    {0},
};
#undef AT

typedef struct Reader {
    Arena *arena;
    Files *files;
    MachineProfile *profile; /* its costs are the stated ones, until all layers are read */
    DataSheet *sheet;
    Sentences *notes;
    Error *error;
} Reader;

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

/* A family's shape is only a typical one, so only its proportions are kept. */
static Shape in_proportion(Shape given, Shape family)
{
    int per_core = family.threads / family.cores;

    if (!given.cores && !given.threads)
        given.cores = given.sockets * family.cores / family.sockets;
    if (!given.cores && given.threads % per_core == 0)
        given.cores = given.threads / per_core;
    if (!given.threads)
        given.threads = given.cores * per_core;
    return given;
}

static bool read_shape(const Reader *reader, const Node *map, Shape given)
{
    MachineProfile *profile = reader->profile;
    Shape base = {profile->sockets, profile->cores, profile->threads}, shape;
    const char *blamed = given.threads ? "threads" : given.cores ? "cores" : "sockets";

    if (!complete_shape(reader->sheet->has_typical_shape ? in_proportion(given, base) : given, base,
                        &shape))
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
    if (given.sockets || given.cores || given.threads)
        reader->sheet->has_typical_shape = !base.cores;
    profile->sockets = shape.sockets;
    profile->cores = shape.cores;
    profile->threads = shape.threads;
    return true;
}

static bool gives(const Node *map, const char *key)
{
    return node_get(map, key) && !node_spells_null(node_get(map, key));
}

/* A class replaces the whole of the base's device, and a quota only its own costs. */
static bool read_storage(const Reader *reader, const Node *node)
{
    Costs *stated = &reader->profile->costs;
    Volume volume = {.base = node->kind == NODE_TEXT ? node : NULL};

    if (!volume.base &&
        !keys_read(reader->arena, node, volume_keys, "storage", &volume, reader->error))
        return false;
    if (volume.base) {
        const Entry *class = hardware_part(reader->files, PART_STORAGE, volume.base->text);
        if (!class)
            return hardware_refuse(reader->arena, reader->files, PART_STORAGE, volume.base,
                                   reader->error);
        reader->sheet->storage = class;
        reader->profile->tmpfs = gives(class->value, "tmpfs");
        foreach_entry (entry, node_get(class->value, "costs"))
            *cost_field(stated, cost_find(entry->key)) = NAN;
    }
    if ((volume.iops || volume.bandwidth) && reader->profile->tmpfs)
        return error_input(reader->error, node->place,
                           "tmpfs has no device to limit; give the storage another `base`");
    if (volume.iops)
        stated->device_iops = volume.iops;
    if (volume.bandwidth)
        stated->device_read_rate = stated->device_write_rate = volume.bandwidth;
    return true;
}

const Node *machine_factors_in(Files *files, const char *path, Place named_at, Error *error)
{
    const Node *file = files_tree(files, path, named_at, error),
               *factors = node_get(file, "factors");

    if (file && !factors)
        error_input(error, named_at, "%.200s has no factors; name a file of `pgsim fit --joint`",
                    path);
    return factors && node_expect(factors, NODE_MAP, "factors", error) ? factors : NULL;
}

static bool read_factors(const Reader *reader, const Node *node)
{
    if (node->kind == NODE_TEXT)
        node = machine_factors_in(reader->files, path_from(reader->arena, node->folder, node->text),
                                  node->place, reader->error);
    if (!node || !node_expect(node, NODE_MAP, "factors", reader->error))
        return false;
    foreach_entry (entry, node)
        reader->sheet->factors =
            node_with(reader->arena, reader->sheet->factors, entry->key, entry->value);
    return true;
}

static bool read_named(const Reader *reader, const Node *name, int depth);
static bool read_layer(const Reader *reader, const Node *map, const char *name, int depth);

/* What `lscpu` gives lies between the base and the profile's own keys. */
static bool read_bases(const Reader *reader, const Layer *layer, Place place, int depth)
{
    if (layer->lscpu) {
        const Node *map =
            lscpu_profile(reader->arena, reader->files, layer->lscpu, layer->base, reader->error);
        if (!map || !read_layer(reader, map, NULL, depth + 1))
            return false;
        VECTOR_ADD(reader->arena, *reader->notes) = arena_printf(
            reader->arena, "by lscpu, the machine is a %s with %s", reader->sheet->processor->key,
            shape_text(reader->arena, (Shape){reader->profile->sockets, reader->profile->cores,
                                              reader->profile->threads}));
        if (!layer->memory_bytes)
            VECTOR_ADD(reader->arena, *reader->notes) = arena_printf(
                reader->arena, "lscpu does not show the memory, so it is %s; set machine.memory",
                quantity_text(reader->arena, (double)reader->profile->memory_bytes,
                              DIMENSION_BYTES));
        return true;
    }
    return read_named(
        reader, layer->base ? layer->base : node_text(reader->arena, "default", place), depth + 1);
}

static bool read_own_keys(const Reader *reader, const Node *map, const Layer *layer)
{
    MachineProfile *profile = reader->profile;

    if (layer->name)
        profile->name = layer->name;
    if (layer->memory_bytes)
        profile->memory_bytes = layer->memory_bytes;
    if (layer->clock)
        reader->sheet->clock = layer->clock;
    if (gives(map, "draw"))
        reader->sheet->draw = layer->draw;
    if (gives(map, "virtual"))
        reader->sheet->hosting = layer->is_virtual ? HOSTING_VIRTUAL : HOSTING_BARE;
    if (gives(map, "tmpfs"))
        profile->tmpfs = layer->tmpfs;
    if (!read_shape(reader, map, layer->shape) ||
        (layer->storage && !read_storage(reader, layer->storage)) ||
        (layer->factors && !read_factors(reader, layer->factors)) ||
        !costs_read(reader->arena, layer->costs, &profile->costs, reader->error))
        return false;

    /* A calibrated profile states all of these, and does not know the clock that they had. */
    const Costs *stated = &profile->costs;
    if (layer->clock && !isnan(stated->message + stated->plan + stated->context_switch))
        return error_input(reader->error, node_place_of(map, "clock"),
                           "the profile states the costs that a clock would change; remove "
                           "`clock`, or take a processor family for the base");
    return true;
}

static bool read_layer(const Reader *reader, const Node *map, const char *name, int depth)
{
    Layer layer = {.name = name};

    return keys_read(reader->arena, map, machine_keys, "a machine", &layer, reader->error) &&
           read_bases(reader, &layer, map->place, depth) && read_own_keys(reader, map, &layer);
}

/* Every chain of bases ends at a family, which has the shape of a typical machine. */
static bool read_family(const Reader *reader, const Entry *family)
{
    const Node *shape = node_get(family->value, "shape");
    Layer layer = {.name = family->key,
                   .storage = node_text(reader->arena, "datacentre-nvme", shape->place)};

    reader->sheet->processor = family;
    return keys_read(reader->arena, shape, machine_keys, "a shape", &layer, reader->error) &&
           read_own_keys(reader, shape, &layer);
}

static bool refuse_name(const Reader *reader, const Node *name)
{
    Sentences names = machine_built_in_names(reader->arena);
    Suggestion suggestion = {.word = name->text};

    foreach_ptr (const char, known, names)
        suggestion_offer(&suggestion, known);
    foreach_entry (family, hardware_parts(reader->files, PART_PROCESSOR))
        suggestion_offer(&suggestion, family->key);
    return error_input(reader->error, name->place,
                       "\"%.200s\" is neither a built-in machine nor a file; %s", name->text,
                       suggestion_text(&suggestion, "name a file, or see pgsim help machines"));
}

static bool read_named(const Reader *reader, const Node *name, int depth)
{
    const Entry *family = hardware_part(reader->files, PART_PROCESSOR, name->text);
    const char *path =
        arena_printf(reader->arena, BUILT_IN PROFILE_FOLDER "%s" PROFILE_SUFFIX, name->text);

    if (family)
        return read_family(reader, family);
    if (depth > MAX_BASE_DEPTH)
        return error_input(reader->error, name->place,
                           "profiles are based on each other past the limit of %d deep; look for "
                           "one that is its own base",
                           MAX_BASE_DEPTH);
    if (!embedded_text(path + strlen(BUILT_IN))) {
        path = path_from(reader->arena, name->folder, name->text);
        if (!strpbrk(name->text, "./") && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return refuse_name(reader, name);
    }

    const Node *map = files_read(reader->files, lscpu_or_tree, path, name->place, reader->error);
    if (map && map->kind == NODE_NULL)
        return error_input(reader->error, map->place,
                           "the profile is empty; see pgsim help machine-keys");
    return map && read_layer(reader, map, name->text, depth);
}

bool machine_read(Arena *arena, Files *files, const Node *node, MachineProfile *profile,
                  Sentences *notes, Error *error)
{
    DataSheet sheet = {.factors = node_get(hardware_parts(files, PART_FITTED), "factors")};
    Reader reader = {arena, files, profile, &sheet, notes, error};

    *profile = (MachineProfile){.costs = costs_unknown()};
    if (!node)
        node = node_text(arena, "default", (Place){0});
    return (node->kind == NODE_TEXT ? read_named(&reader, node, 0)
                                    : read_layer(&reader, node, NULL, 0)) &&
           hardware_derive(arena, files, &sheet, profile, error);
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
    foreach_cost (cost)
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
