#include "tools/server/topology.h"

#include "results/record/idioms.h"
#include "tools/runner/host.h"

#include <glib.h>
#include <hwloc.h>
#include <math.h>
#include <sched.h>
#include <string.h>

enum { MEGABYTE = 1 << 20 };

double kernel_number(const char *path_format, ...)
{
    FORMATTED(path, path_format);

    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_ascii_isdigit(*text))
        return NAN;
    return g_ascii_strtod(text, NULL);
}

int topology_allowed_cpu(int n)
{
    cpu_set_t allowed;
    int cpu = 0;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 0;
    for (n %= CPU_COUNT(&allowed); !CPU_ISSET(cpu, &allowed) || n-- > 0;)
        cpu++;
    return cpu;
}

bool topology_pin(pid_t process, int cpu)
{
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    return sched_setaffinity(process, sizeof only, &only) == 0;
}

Topology topology_read(Arena *arena)
{
    hwloc_topology_t host;
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();

    if (hwloc_topology_init(&host) != 0 || hwloc_topology_load(host) != 0)
        g_error("hwloc cannot read this host's processors");
    if (hwloc_get_cpubind(host, allowed, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_topology_restrict(host, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);

    hwloc_obj_t home = hwloc_get_obj_by_type(host, HWLOC_OBJ_PU, 0);
    hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(host, HWLOC_OBJ_PACKAGE, home);
    const char *name = socket ? hwloc_obj_get_info_by_name(socket, "CPUModel") : NULL;
    Topology topology = {.processor = arena_copy_text(arena, name ? name : "an unnamed processor"),
                         .sockets = MAX(hwloc_get_nbobjs_by_type(host, HWLOC_OBJ_PACKAGE), 1),
                         .memory_bytes = host_memory().limit / MEGABYTE * MEGABYTE,
                         .home = (int)home->os_index,
                         .same_core = -1,
                         .same_socket = -1,
                         .other_chiplet = -1,
                         .other_socket = -1};

    hwloc_obj_t cache = NULL;
    for (hwloc_obj_t above = home; above; above = above->parent)
        cache = hwloc_obj_type_is_dcache(above->type) ? above : cache;
    topology.cache_bytes = cache ? (int64_t)cache->attr->cache.size : 0;

    /* Backwards, so that the first CPU in each relation is the one that stays. */
    int threads = hwloc_get_nbobjs_by_type(host, HWLOC_OBJ_PU);
    for (int i = threads - 1; i > 0; i--) {
        hwloc_obj_t cpu = hwloc_get_obj_by_type(host, HWLOC_OBJ_PU, i);

        if (cpu->sibling_rank == 0)
            CPU_SET(cpu->os_index, &topology.other_cores);
        if (cpu->parent == home->parent)
            topology.same_core = (int)cpu->os_index;
        else if (hwloc_get_ancestor_obj_by_type(host, HWLOC_OBJ_PACKAGE, cpu) != socket)
            topology.other_socket = (int)cpu->os_index;
        else if (cache && cache->type >= HWLOC_OBJ_L3CACHE &&
                 !hwloc_obj_is_in_subtree(host, cpu, cache))
            topology.other_chiplet = (int)cpu->os_index;
        else
            topology.same_socket = (int)cpu->os_index;
    }
    topology.cores = (CPU_COUNT(&topology.other_cores) + 1) / topology.sockets * topology.sockets;
    topology.threads = threads / topology.cores * topology.cores;
    if (topology.other_chiplet >= 0)
        topology.cache_cores =
            hwloc_get_nbobjs_inside_cpuset_by_type(host, cache->cpuset, HWLOC_OBJ_CORE);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(host);
    return topology;
}

void topology_apply(const Topology *topology, MachineProfile *machine)
{
    machine->sockets = topology->sockets;
    machine->cores = topology->cores;
    machine->threads = topology->threads;
    machine->memory_bytes = topology->memory_bytes;
}

CpuTicks topology_cpu_ticks(void)
{
    enum { IDLE = 3, IO_WAIT = 4, FIELDS = 8 };
    g_autofree char *text = NULL;
    CpuTicks ticks = {0};

    if (!g_file_get_contents("/proc/stat", &text, NULL, NULL) || !g_str_has_prefix(text, "cpu "))
        return ticks;

    char *next = text + strlen("cpu ");
    for (int field = 0; field < FIELDS; field++) {
        double count = g_ascii_strtod(next, &next);

        ticks.all += count;
        ticks.busy += field == IDLE || field == IO_WAIT ? 0 : count;
    }

    const char *switches = strstr(next, "\nctxt ");
    ticks.switches = switches ? g_ascii_strtod(switches + strlen("\nctxt "), NULL) : 0;
    return ticks;
}
