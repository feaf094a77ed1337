#include "tools/runner/host.h"

#include <glib.h>
#include <link.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* An arena grows by up to 32 MB at once, and a run stops only at its next report of progress. */
#define MARGIN_BYTES (INT64_C(64) << 20)

/* The number after `label` in a file of the kernel's; INT64_MAX if there is none. */
static int64_t number_in_file(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    int64_t number = at ? g_ascii_strtoll(at + strlen(label), NULL, 10) : 0;

    return number > 0 ? number : INT64_MAX;
}

/* Containers and batch schedulers set a limit on the process's group or on one above it. */
static int64_t control_group_limit(void)
{
    int64_t limit = number_in_file("/sys/fs/cgroup/memory/memory.limit_in_bytes", "");
    g_autofree char *groups = NULL;
    char *group = g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL)
                      ? strstr(groups, "0::")
                      : NULL;

    if (!group)
        return limit;
    group += strlen("0::");
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path = g_strdup_printf("/sys/fs/cgroup%s/memory.max", group);
        limit = smaller(limit, number_in_file(path, ""));
    }
    return limit;
}

static int64_t resource_limit(int resource)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    return (int64_t)limit.rlim_cur;
}

HostMemory host_memory(void)
{
    int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    const struct {
        int64_t bytes;
        const char *source, *counter;
    } limits[] = {{control_group_limit(), "the job's or container's limit", "VmRSS:"},
                  {resource_limit(RLIMIT_AS), "ulimit -v", "VmSize:"},
                  {resource_limit(RLIMIT_DATA), "ulimit -d", "VmData:"}};
    HostMemory memory = {physical, .source = "its physical memory", .counter = "VmRSS:"};

    for (int i = 0; i < LENGTH_OF(limits); i++)
        if (limits[i].bytes < memory.limit)
            memory = (HostMemory){limits[i].bytes, 0, limits[i].source, limits[i].counter};
    memory.available =
        smaller(memory.limit / 1024, number_in_file("/proc/meminfo", "MemAvailable:")) * 1024;
    return memory;
}

bool host_memory_is_short(const HostMemory *memory)
{
    int64_t margin = smaller(MARGIN_BYTES, memory->limit / 8);
    int64_t used_kb = number_in_file("/proc/self/status", memory->counter);
    int64_t free_kb = number_in_file("/proc/meminfo", "MemAvailable:");
    int64_t swap_kb = number_in_file("/proc/meminfo", "SwapFree:");

    return (used_kb != INT64_MAX && used_kb * 1024 > memory->limit - margin) ||
           free_kb < margin / 1024 - (swap_kb == INT64_MAX ? 0 : swap_kb);
}

/* Adds the program's notes, which hold the linker's hash of it, and stops before the libraries. */
static int add_notes(struct dl_phdr_info *program, size_t size, void *checksum)
{
    (void)size;
    for (int i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            g_checksum_update(checksum, (const guchar *)(program->dlpi_addr + segment->p_vaddr),
                              (gssize)segment->p_memsz);
    }
    return 1;
}

const char *host_build_id(Arena *arena)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

    dl_iterate_phdr(add_notes, checksum);
    return arena_printf(arena, "%.16s", g_checksum_get_string(checksum));
}
