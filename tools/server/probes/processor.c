/* Atomic instructions, cache lines that change hands, and CPUs that are shared. */
#include "tools/server/probes/probe.h"

#include "models/machine/machine.h"
#include "sim/random.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdlib.h>

#define SLICE_WATCH (400 * MILLISECOND)
/* Longer than an interrupt, and shorter than any time slice. */
#define SHORTEST_PREEMPTION (200 * MICROSECOND)

enum { STEPS = 200000, HANDOVERS = 20000, SORTED_NUMBERS = 2000, SORTS = 50, MAX_SLICES = 1000 };

/* A second thread that repeats a step on its CPU until told to stop. */
typedef struct Partner {
    _Alignas(2 * CACHE_LINE_BYTES) atomic_int line;
    _Alignas(2 * CACHE_LINE_BYTES) atomic_bool ready, done;
    int cpu;
    ProbeStep *step;
    GThread *thread;
} Partner;

static void *partner_main(void *context)
{
    Partner *partner = context;

    topology_pin(0, partner->cpu);
    partner->ready = true;
    while (!partner->done)
        partner->step(partner, 1);
    return NULL;
}

static void partner_start(Partner *partner, int cpu, ProbeStep *step)
{
    *partner = (Partner){.cpu = cpu, .step = step};
    partner->thread = g_thread_new("partner", partner_main, partner);
    while (!partner->ready)
        g_thread_yield();
}

static void partner_stop(Partner *partner)
{
    partner->done = true;
    g_thread_join(partner->thread);
}

static void add_atomically(void *context, int count)
{
    while (count-- > 0)
        atomic_fetch_add((atomic_int *)context, 1);
}

/* As PostgreSQL's SPIN_DELAY. */
static void poll_with_pause(void *context, int count)
{
    while (count-- > 0 && atomic_load((atomic_int *)context)) {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#endif
    }
}

static void pass_back(void *context, int count)
{
    (void)count;
    atomic_compare_exchange_strong(&((Partner *)context)->line, &(int){1}, 0);
}

static void pass_over(void *context, int count)
{
    while (count > 0)
        count -= atomic_compare_exchange_strong(&((Partner *)context)->line, &(int){0}, 1);
}

static void probe_transfer(const Probes *probes, const char *cost, int cpu)
{
    Partner partner;

    if (cpu < 0)
        return;
    partner_start(&partner, cpu, pass_back);
    double round_trip = probe_time(pass_over, &partner, HANDOVERS);
    partner_stop(&partner);
    profile_set(probes->profile, cost, round_trip / 2 - probes->profile->machine.costs.atomic_local,
                "measured: a compare-and-swap that passes between two CPUs, less a local one");
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Calls through pointers and branches that cannot be foreseen, as in a backend. */
static void sort_numbers(void *context, int count)
{
    Random random = random_stream(0, 0, 0);
    uint64_t numbers[SORTED_NUMBERS];

    (void)context;
    while (count-- > 0) {
        for (int i = 0; i < SORTED_NUMBERS; i++)
            numbers[i] = random_bits(&random);
        qsort(numbers, SORTED_NUMBERS, sizeof *numbers, compare_numbers);
    }
}

static void probe_sibling(const Probes *probes, int cpu)
{
    Partner partner;

    if (cpu < 0)
        return;
    double alone = probe_time(sort_numbers, NULL, SORTS);
    partner_start(&partner, cpu, sort_numbers);
    double together = probe_time(sort_numbers, NULL, SORTS);
    partner_stop(&partner);
    profile_set(probes->profile, "smt_slowdown", together / alone,
                "measured: sorting on both threads of a core, against on one");
}

static void probe_all_cores(const Probes *probes)
{
    const Topology *topology = probes->topology;
    Partner *partners = g_aligned_alloc(topology->cores, sizeof *partners, _Alignof(Partner));
    double alone = probe_time(sort_numbers, NULL, SORTS);
    int count = 0;

    for (int cpu = 0; cpu < CPU_SETSIZE && count < topology->cores; cpu++)
        if (CPU_ISSET(cpu, &topology->other_cores))
            partner_start(&partners[count++], cpu, sort_numbers);
    if (count > 0)
        profile_set(probes->profile, "all_cores_slowdown",
                    probe_time(sort_numbers, NULL, SORTS) / alone,
                    "measured: sorting on every core, against on one");
    while (count > 0)
        partner_stop(&partners[--count]);
    g_aligned_free(partners);
}

void probe_processor(const Probes *probes)
{
    const Topology *topology = probes->topology;
    atomic_int word = 1;

    topology_pin(0, topology->home);
    profile_set(probes->profile, "atomic_local", probe_time(add_atomically, &word, STEPS),
                "measured: atomic additions by one CPU");
    profile_set(probes->profile, "spin_poll", probe_time(poll_with_pause, &word, STEPS),
                "measured: a load and a pause instruction");
    probe_transfer(probes, "line_transfer", topology->same_socket);
    probe_transfer(probes, "line_transfer_chiplet", topology->other_chiplet);
    probe_transfer(probes, "line_transfer_remote", topology->other_socket);
    probe_sibling(probes, topology->same_core);
    probe_all_cores(probes);

    /* Two busy threads on one CPU show how long the kernel lets each run. */
    double gaps[MAX_SLICES];
    int count = 0;
    Partner partner;

    partner_start(&partner, probes->topology->home, sort_numbers);
    for (Time last = probe_clock(), end = last + SLICE_WATCH; last < end && count < MAX_SLICES;) {
        Time now = probe_clock();
        if (now - last > SHORTEST_PREEMPTION)
            gaps[count++] = (double)(now - last);
        last = now;
    }
    partner_stop(&partner);
    if (count > 0)
        profile_set(probes->profile, "time_slice", probe_median(gaps, count),
                    "measured: the turns of two busy threads on one CPU");
}
