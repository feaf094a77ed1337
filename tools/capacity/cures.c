#include "tools/capacity/cures.h"

#include "tools/input/quantity.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGE_SLRU_PAGES = 1024,
    LARGEST_SLRU_PAGES = 131072,
    LARGE_WAL_MB = 16384,
    LONG_CHECKPOINT_SECONDS = 1800
};
enum { LARGE_WAL_BUFFERS = 8192, WAL_SEGMENT_MB = 16 };

typedef struct Catalogue {
    Arena *arena;
    const Point *point;
    const Scenario *scenario;
    const Settings *settings;
    Cures cures;
} Catalogue;

/* Adds to the cure of that name, which begins with its first assignment. */
static Cure *assign(Catalogue *all, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);
static Cure *assign(Catalogue *all, const char *name, const char *format, ...)
{
    FORMATTED(text, format);
    if (all->cures.count == 0 || !g_str_equal(all->cures.items[all->cures.count - 1].name, name))
        VECTOR_ADD(all->arena, all->cures) = (Cure){.name = name};

    Cure *cure = &all->cures.items[all->cures.count - 1];
    VECTOR_ADD(all->arena, cure->assignments) = arena_copy_text(all->arena, text);
    return cure;
}

static const char *size_text(const Catalogue *all, int64_t pages)
{
    return quantity_text(all->arena, (double)pages * PAGE_BYTES, DIMENSION_BYTES);
}

static bool has_setting(const Catalogue *all, const char *name)
{
    return catalog_find(name, all->scenario->release) != NULL;
}

/* A change of release leaves the data directory as it is, checksums included. */
static void upgrade(Catalogue *all, const char *name)
{
    Cure *cure = assign(all, name, "postgres.version=%s", release_newest()->name);

    VECTOR_ADD(all->arena, cure->unspoken) =
        all->settings->data_checksums ? "data_checksums=on" : "data_checksums=off";
}

static void add_caches(Catalogue *all)
{
    enum { PAGES_IN_A_MEGABYTE = 128 };
    const Settings *settings = all->settings;
    int64_t pool = smaller(4 * settings->shared_buffers, all->scenario->machine.memory_bytes / 2 /
                                                             (1 << 20) * PAGES_IN_A_MEGABYTE);
    const struct {
        const char *name;
        int64_t pages;
    } slrus[] = {{"transaction_buffers", settings->transaction_buffers},
                 {"subtransaction_buffers", settings->subtransaction_buffers},
                 {"multixact_offset_buffers", settings->multixact_offset_buffers},
                 {"multixact_member_buffers", settings->multixact_member_buffers}};

    if (4 * pool > 5 * settings->shared_buffers)
        assign(all, "a larger pool", "shared_buffers=%s", size_text(all, pool));
    if (!has_setting(all, slrus[0].name))
        upgrade(all, "larger SLRUs");
    for (int i = 0; i < LENGTH_OF(slrus); i++)
        assign(
            all, "larger SLRUs", "%s=%s", slrus[i].name,
            size_text(all, clamp(16 * (slrus[i].pages / 4), LARGE_SLRU_PAGES, LARGEST_SLRU_PAGES)));
}

static void add_logging(Catalogue *all)
{
    const Settings *settings = all->settings;

    if (settings->checkpoint_timeout < LONG_CHECKPOINT_SECONDS)
        assign(all, "rarer checkpoints", "checkpoint_timeout=30min");
    if (has_setting(all, "max_wal_size"))
        assign(all, "rarer checkpoints", "max_wal_size=%s",
               quantity_text(all->arena,
                             (double)larger(4 * settings->max_wal_size, LARGE_WAL_MB) * 0x1p20,
                             DIMENSION_BYTES));
    else
        assign(all, "rarer checkpoints", "checkpoint_segments=%" PRId64,
               larger(4 * settings->checkpoint_segments, LARGE_WAL_MB / WAL_SEGMENT_MB / 3));

    if (has_setting(all, "wal_compression") && settings_compression(settings) == COMPRESSION_OFF)
        assign(all, "WAL settings", "wal_compression=%s",
               catalog_find("wal_compression", all->scenario->release)->type == SETTING_ENUM
                   ? "lz4"
                   : "on");
    if (settings->wal_buffers < LARGE_WAL_BUFFERS)
        assign(all, "WAL settings", "wal_buffers=%s", size_text(all, LARGE_WAL_BUFFERS));
    if (!g_str_equal(settings->synchronous_commit, "off"))
        assign(all, "commits that a crash may lose", "synchronous_commit=off");
}

/* Only a group with a rate can do the same work over another number of connections. */
static void add_connections(Catalogue *all)
{
    int64_t added = 0;

    foreach (const Group, group, all->scenario->groups) {
        int fewer = group->idle ? 1 : MIN(group->clients / 2, 4 * all->scenario->machine.threads);
        int threads = MAX(fewer * group->threads / group->clients, 1);
        if ((!group->idle && group->rate == 0) || group->clients == 1)
            continue;

        /* pgbench gives each thread the same rate, so each needs as many clients. */
        Cure *cure = assign(all, "fewer connections", "workload.%s.clients=%d", group->name,
                            fewer / threads * threads);
        VECTOR_ADD(all->arena, cure->unspoken) =
            arena_printf(all->arena, "workload.%s.threads=%d", group->name, threads);
    }
    foreach (const Group, group, all->scenario->groups)
        added += group->rate > 0 ? group->clients : 0;
    foreach (const Group, group, all->scenario->groups) {
        if (group->rate == 0)
            continue;

        Cure *cure = assign(all, "more connections", "workload.%s.clients=%d", group->name,
                            2 * group->clients);
        VECTOR_ADD(all->arena, cure->unspoken) = arena_printf(
            all->arena, "max_connections=%" PRId64, all->settings->max_connections + added);
    }
}

static void add_hardware(Catalogue *all)
{
    const MachineProfile *machine = &all->scenario->machine;
    const Node *given = node_get(all->point->tree, "machine"),
               *storage = node_get(given, "storage");
    Sentences cleared = {0};

    /* Costs that stand beside `storage` would override it. */
    foreach_entry (cost, node_get(given, "costs"))
        if (cost->key && g_str_has_prefix(cost->key, "device_"))
            VECTOR_ADD(all->arena, cleared) =
                arena_printf(all->arena, "machine.costs.%s=null", cost->key);
    if (cleared.count > 0 || !storage || storage->kind != NODE_TEXT ||
        !g_str_equal(storage->text, "datacentre-nvme"))
        assign(all, "a faster volume", "machine.storage=datacentre-nvme")->unspoken = cleared;

    assign(all, "twice the cores", "machine.cores=%d", 2 * machine->cores);

    Cure *cores = assign(all, "twice the cores", "machine.threads=%d", 2 * machine->threads);
    VECTOR_ADD(all->arena, cores->unspoken) =
        arena_printf(all->arena, "machine.sockets=%d", machine->sockets);
}

Cures cures_usual(Arena *arena, const Point *point)
{
    Catalogue all = {arena, point, &point->scenario, .settings = &point->scenario.settings};

    add_caches(&all);
    add_logging(&all);
    add_connections(&all);
    add_hardware(&all);
    if (point->scenario.release != release_newest())
        upgrade(&all, "the newest release");
    return all.cures;
}
