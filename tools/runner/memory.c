#include "tools/runner/memory.h"

#include "models/run/simulation.h"

#include <glib.h>

static Place setting_place(const Point *point, const char *name)
{
    Place place = point->tree->place;

    for (int i = 0; i < point->settings.count; i++)
        if (g_str_equal(point->settings.items[i].name, name))
            place = point->settings.items[i].place;
    return place;
}

bool memory_check(const Point *point, const HostMemory *memory, Error *error)
{
    Scenario rest = point->scenario;
    int64_t total = (int64_t)simulation_memory_bytes(&rest);
    if (total <= memory->limit)
        return true;

    /* Each part needs what the estimate falls by when it is taken away. */
    rest.run.shadows = false;
    int64_t unshadowed = (int64_t)simulation_memory_bytes(&rest);
    rest.groups.count = 0;
    int64_t unconnected = (int64_t)simulation_memory_bytes(&rest);
    rest.schema.tables.count = 0;
    int64_t pool = (int64_t)simulation_memory_bytes(&rest);
    const struct Part {
        int64_t bytes;
        const char *name, *remedy;
        Place place;
    } parts[] =
        {
            {pool, "the buffer pool", "lower shared_buffers",
             setting_place(point, "shared_buffers")},
            {unconnected - pool, "the indexes", "lower the scale or the tables' rows",
             node_place_of(point->tree, "database")},
            {unshadowed - unconnected, "the clients", "use fewer of them",
             node_place_of(point->tree, "workload")},
            {total - unshadowed, "the shadow caches", "ask for fewer or smaller ones with --sizes",
             node_place_of(point->tree, "run")},
        },
      *largest = parts;

    for (int i = 1; i < LENGTH_OF(parts); i++)
        if (parts[i].bytes > largest->bytes)
            largest = &parts[i];
    return error_input(error, largest->place,
                       "this run needs about %.0f MB of memory, over this host's limit of %.0f MB "
                       "(%s), and %.0f MB of that is for %s; %s, or give pgsim more memory",
                       (double)total / 0x1p20, (double)memory->limit / 0x1p20, memory->source,
                       (double)largest->bytes / 0x1p20, largest->name, largest->remedy);
}

void memory_blame_growth(const Point *point, const HostMemory *memory, double done, Error *error)
{
    error_failure(
        error,
        "out of memory: this run began with about %.0f MB, and by itself used up what was free "
        "of this host's %.0f MB (%s) %s, or give pgsim more memory",
        (double)simulation_memory_bytes(&point->scenario) / 0x1p20, (double)memory->limit / 0x1p20,
        memory->source,
        done > 0 ? "with the pages that it touched and the rows that it wrote; shorten the run"
                 : "while it warmed up; use a smaller pool, smaller tables or run.start: cold");
}
