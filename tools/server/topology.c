#include "tools/server/topology.h"

#include "tools/runner/host.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <string.h>

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d/"

enum { MAX_CACHE_LEVELS = 8, MEGABYTE = 1 << 20 };

double kernel_number(const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);

    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_ascii_isdigit(*text))
        return NAN;
    return g_ascii_strtod(text, NULL);
}

static cpu_set_t allowed_cpus(void)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        CPU_ZERO(&allowed);
        CPU_SET(0, &allowed);
    }
    return allowed;
}

int topology_allowed_cpu(int n)
{
    cpu_set_t allowed = allowed_cpus();
    int cpu = 0;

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

static const char *processor_name(Arena *arena)
{
    g_autofree char *text = NULL;
    const char *line =
        g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) ? strstr(text, "model name") : NULL;
    const char *name = line ? strstr(line, ": ") : NULL;

    return name ? arena_printf(arena, "%.*s", (int)strcspn(name + 2, "\n"), name + 2)
                : "an unnamed processor";
}

/* A core or a socket goes by its lowest CPU, with which the kernel's list of them starts. */
static int first_of(int cpu, const char *list, int otherwise)
{
    double first = kernel_number(CPU_FOLDER "topology/%s", cpu, list);

    return isnan(first) ? otherwise : (int)first;
}

Topology topology_read(Arena *arena)
{
    cpu_set_t allowed = allowed_cpus(), cores, sockets;
    int home = topology_allowed_cpu(0);
    Topology topology = {.processor = processor_name(arena),
                         .memory_bytes = host_memory().limit / MEGABYTE * MEGABYTE,
                         .home = home,
                         .same_core = -1,
                         .same_socket = -1,
                         .other_socket = -1};

    CPU_ZERO(&cores);
    CPU_ZERO(&sockets);
    for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;

        int core = first_of(cpu, "thread_siblings_list", cpu);
        int socket = first_of(cpu, "core_siblings_list", 0);
        if (!CPU_ISSET(core, &cores) && core != first_of(home, "thread_siblings_list", home))
            CPU_SET(cpu, &topology.other_cores);
        CPU_SET(core, &cores);
        CPU_SET(socket, &sockets);
        if (socket != first_of(home, "core_siblings_list", 0))
            topology.other_socket = cpu;
        else if (core != first_of(home, "thread_siblings_list", home))
            topology.same_socket = cpu;
        else if (cpu != home)
            topology.same_core = cpu;
    }
    topology.sockets = CPU_COUNT(&sockets);
    topology.cores = CPU_COUNT(&cores) / topology.sockets * topology.sockets;
    topology.threads = CPU_COUNT(&allowed) / topology.cores * topology.cores;

    for (int level = 0; level < MAX_CACHE_LEVELS; level++)
        topology.cache_bytes =
            (int64_t)fmax((double)topology.cache_bytes,
                          1024 * kernel_number(CPU_FOLDER "cache/index%d/size", home, level));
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
