/* Reading memory at random and in order, in a structure that the cache holds and one that it
 * cannot. */
#include "tools/server/probes/probe.h"

#include "models/machine/machine.h"
#include "sim/random.h"

#include <glib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    READS = 200000,
    PAGES = 2000,
    HUGE_PAGE_BYTES = 2 << 20,
    /* Past the private caches, yet safely within the shared one; and far beyond that. */
    CACHED_DIVISOR = 8,
    UNCACHED_FACTOR = 16,
    MAX_BYTES = 1 << 30,
};

typedef struct Line {
    _Alignas(CACHE_LINE_BYTES) struct Line *next;
} Line;

typedef struct Region {
    Line *lines;
    int64_t count;
    const Line *volatile cursor; /* keeps the compiler from dropping the reads */
    Random random;
} Region;

/* One cycle through all the lines, by Sattolo's shuffle. Huge pages keep the TLB out of it. */
static Region region_create(int64_t bytes)
{
    Region region = {g_aligned_alloc(1, bytes, HUGE_PAGE_BYTES), bytes / CACHE_LINE_BYTES,
                     .random = random_stream(0, 0, 0)};

    madvise(region.lines, bytes, MADV_HUGEPAGE);
    for (int64_t i = 0; i < region.count; i++)
        region.lines[i].next = &region.lines[i];
    for (int64_t i = region.count - 1; i > 0; i--) {
        Line *other = &region.lines[random_below(&region.random, i)];
        Line *next = other->next;

        other->next = region.lines[i].next;
        region.lines[i].next = next;
    }
    region.cursor = region.lines;
    return region;
}

static void chase(void *context, int count)
{
    Region *region = context;
    const Line *line = region->cursor;

    while (count-- > 0)
        line = line->next;
    region->cursor = line;
}

static void scan(void *context, int count)
{
    Region *region = context;

    for (const Line *line = region->lines; line < region->lines + count; line++)
        if (!line->next)
            region->cursor = line;
}

static void clear_pages(void *context, int count)
{
    Region *region = context;
    int64_t pages = region->count * CACHE_LINE_BYTES / PAGE_BYTES;

    while (count-- > 0)
        explicit_bzero((char *)region->lines + random_below(&region->random, pages) * PAGE_BYTES,
                       PAGE_BYTES);
}

static void probe_region(const Probes *probes, Region *region, const char *access_cost,
                         const char *scan_cost)
{
    double megabytes = (double)region->count * CACHE_LINE_BYTES / 0x1p20;

    profile_set(probes->profile, access_cost, probe_time(chase, region, READS),
                "measured: a chain of pointers through %.3g MB", megabytes);
    profile_set(probes->profile, scan_cost, probe_time(scan, region, (int)region->count),
                "measured: a pass over %.3g MB", megabytes);
}

void probe_memory(const Probes *probes)
{
    const Topology *topology = probes->topology;

    topology_pin(0, topology->home);
    if (topology->cache_bytes)
        profile_set(probes->profile, "cache_size", (double)topology->cache_bytes,
                    "read from /sys/devices/system/cpu");
    profile_set(probes->profile, "cache_cores", topology->cache_cores,
                "read from /sys/devices/system/cpu");

    int64_t cache = (int64_t)probes->profile->machine.costs.cache_size;
    Region region = region_create(cache / CACHED_DIVISOR);
    probe_region(probes, &region, "cache_access", "cache_scan_line");
    g_aligned_free(region.lines);

    region = region_create(
        smaller(cache * UNCACHED_FACTOR, smaller(MAX_BYTES, topology->memory_bytes / 4)));
    probe_region(probes, &region, "memory_access", "memory_scan_line");
    profile_set(probes->profile, "page_zero", probe_time(clear_pages, &region, PAGES),
                "measured: clearing pages that are not in the cache");
    g_aligned_free(region.lines);
}
