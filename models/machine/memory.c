#include "models/machine/memory.h"

#include <math.h>

/* A page table's entry of 8 bytes maps 4 kB, or with huge pages 2 MB. */
enum { BYTES_MAPPED_PER_BYTE = 512, SMALL_PAGES_PER_HUGE = 512 };

static double share_within(double capacity, double bytes)
{
    return fmin(1, capacity / fmax(bytes, 1));
}

double machine_random_access_ns(const Machine *machine, double structure_bytes)
{
    const Costs *costs = &machine->costs;
    double memory_ns =
        costs->memory_access + costs->memory_remote * (1 - 1.0 / machine->profile->sockets);
    double in_core = share_within(costs->core_cache_size, structure_bytes);
    double cached = fmax(in_core, share_within(costs->cache_size, structure_bytes));

    return (cached - in_core) * costs->cache_access + (1 - cached) * memory_ns;
}

double machine_scan_line_ns(const Machine *machine, double structure_bytes)
{
    const Costs *costs = &machine->costs;
    double cached = share_within(costs->cache_size, structure_bytes);

    return cached * costs->cache_scan_line + (1 - cached) * costs->memory_scan_line;
}

static double share_walking(const Machine *machine, Region region)
{
    double reach = machine->costs.tlb_reach * (region.huge_pages ? SMALL_PAGES_PER_HUGE : 1);
    return 1 - share_within(reach, region.bytes);
}

/* Of all the processes that share one cache. */
static double page_table_bytes(const Machine *machine, Region region)
{
    return region.bytes / BYTES_MAPPED_PER_BYTE / (region.huge_pages ? SMALL_PAGES_PER_HUGE : 1) *
           fmax(1, (double)region.processes / machine->domains);
}

double memory_translation_ns(const Machine *machine, Region region)
{
    return share_walking(machine, region) *
           (machine->costs.tlb_miss +
            machine_random_access_ns(machine, page_table_bytes(machine, region)));
}

static double warming_read_ns(const Machine *machine, double bytes, double reads, double passed)
{
    double per_line = fmax(reads, 1) * CACHE_LINE_BYTES / bytes;
    double first_reads = -expm1(-per_line) / per_line;

    return first_reads * machine_random_access_ns(machine, bytes + passed) +
           (1 - first_reads) * machine_random_access_ns(machine, bytes);
}

double memory_burst_read_ns(const Machine *machine, Region region, double reads,
                            double passed_bytes)
{
    double walk_ns =
        machine->costs.tlb_miss +
        warming_read_ns(machine, page_table_bytes(machine, region), reads, passed_bytes);

    return warming_read_ns(machine, region.bytes, reads, passed_bytes) +
           share_walking(machine, region) * walk_ns;
}
