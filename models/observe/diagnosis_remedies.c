#include "models/observe/diagnosis_remedies.h"

#include <math.h>
#include <string.h>

static const double SATURATED = 0.85; /* of the device's time */
static const double NOTABLE = 0.1;

/* The share of the run that the device would take for that counter's amount at `rate`, if any. */
static double load_of(const Evidence *evidence, const char *counter, double rate)
{
    double seconds = rate > 0 ? run_metric(evidence, counter) / rate : 0;
    return seconds / run_metric(evidence, "simulated_seconds");
}

static double write_load(const Evidence *evidence)
{
    return load_of(evidence, "device_write_bytes",
                   evidence->scenario->machine.costs.device_write_rate);
}

static double read_load(const Evidence *evidence)
{
    return load_of(evidence, "device_read_bytes",
                   evidence->scenario->machine.costs.device_read_rate);
}

/*
 * A request takes its transfer or its part of a quota, whichever is longer. Apart from that, the
 * device has only so many places, and a request keeps one for its latency.
 */
IoLimit device_limit(const Evidence *evidence)
{
    const Costs *costs = &evidence->scenario->machine.costs;
    double busy = time_in_seconds(evidence->after->machine.device_busy_ns -
                                  evidence->before->machine.device_busy_ns) /
                  run_metric(evidence, "simulated_seconds");
    double quota = load_of(evidence, "device_reads", costs->device_iops) +
                   load_of(evidence, "device_writes", costs->device_iops);
    double places = costs->device_queue_depth * SECOND;

    if (busy >= SATURATED)
        return quota > read_load(evidence) + write_load(evidence) ? LIMIT_QUOTA : LIMIT_BANDWIDTH;
    if (load_of(evidence, "device_reads", places) * costs->device_read_latency +
            load_of(evidence, "device_writes", places) * costs->device_write_latency >=
        SATURATED)
        return LIMIT_DEPTH;
    return LIMIT_NONE;
}

/* Workers also look busy while they wait for a saturated device, or for a CPU. */
IoLimit read_limit(const Evidence *evidence)
{
    IoLimit limit = device_limit(evidence);
    bool lacks_workers = run_metric(evidence, "io_workers_busy") >= SATURATED &&
                         run_metric(evidence, "cpu_busy") < SATURATED;

    return limit == LIMIT_NONE && lacks_workers ? LIMIT_WORKERS : limit;
}

/* NULL unless the limit is the number of requests. */
static const char *remedy_for_iops(const Evidence *evidence, const char *alternative)
{
    IoLimit limit = device_limit(evidence);

    if (limit != LIMIT_QUOTA && limit != LIMIT_DEPTH)
        return NULL;
    return PHRASE(evidence, "A device with more IOPS (%s) would help, as would %s.",
                  limit == LIMIT_QUOTA ? "the storage's iops" : "the machine's device_queue_depth",
                  alternative);
}

/* An insertion waits for a write of WAL only when it finds the buffers full. */
static bool wal_buffers_fill(const Evidence *evidence, WaitEvent event)
{
    double inserting = metrics_value(&evidence->outcome->metrics, "wait.%s",
                                     event_name(evidence, WAIT_WAL_INSERT));

    return run_metric(evidence, "wal_buffers_full") > NOTABLE * run_metric(evidence, "wal_write") ||
           inserting * wait_profile_part(evidence->profile, WAIT_WAL_INSERT, event) > NOTABLE;
}

const char *remedy_for_flushes(const Evidence *evidence, WaitEvent event)
{
    const Scenario *scenario = evidence->scenario;
    double transferring = write_load(evidence);
    double flushing = run_metric(evidence, "wal_sync") * scenario->machine.costs.device_flush /
                      SECOND / run_metric(evidence, "simulated_seconds");
    bool commits_wait = strcmp(scenario->settings.synchronous_commit, "off") != 0;
    /* Writing a page flushes its WAL first. */
    bool evictions_wait =
        run_metric(evidence, "buffers_backend") > run_metric(evidence, "transactions");
    const char *setting = wal_buffers_fill(evidence, event) ? "larger wal_buffers"
                          : commits_wait                    ? "synchronous_commit = off"
                          : evictions_wait                  ? "more shared_buffers"
                                                            : "less WAL";
    const char *for_iops = remedy_for_iops(evidence, setting);

    if (event == WAIT_COMMIT_DELAY)
        return "A shorter commit_delay would help.";
    if (for_iops)
        return for_iops;
    if (transferring >= SATURATED)
        return "A device that writes faster (the machine's device_write_rate) would help, as "
               "would less WAL: full_page_writes, wal_compression and max_wal_size bear on that.";
    if (event != WAIT_WAL_SYNC)
        return PHRASE(evidence, "The time goes on the calls that write WAL, so %s would help.",
                      setting);
    return PHRASE(evidence, "A device that %s would help, as would %s.",
                  transferring > flushing ? "writes faster (the machine's device_write_rate)"
                                          : "flushes faster (the machine's device_flush)",
                  setting);
}

const char *remedy_for_reads(const Evidence *evidence, WaitEvent event)
{
    static const char MEMORY[] = "enough memory or shared_buffers to hold the pages";
    const Costs *costs = &evidence->scenario->machine.costs;
    double requests = run_metric(evidence, "device_reads");
    double misses = run_metric(evidence, "heap_blks_read") + run_metric(evidence, "idx_blks_read");
    bool by_workers =
        event == WAIT_AIO_IO_COMPLETION && run_metric(evidence, "io_workers_busy") > 0;
    bool looks_ahead = by_workers || event == WAIT_AIO_URING_EXECUTION ||
                       run_metric(evidence, "prefetch_calls") > requests / 2;
    IoLimit limit = read_limit(evidence);

    if (limit == LIMIT_WORKERS)
        return evidence->scenario->settings.io_workers < MAX_IO_WORKERS
                   ? "More io_workers would help, as would io_method = io_uring, which has no such "
                     "limit."
                   : "io_workers is at its most, so io_method = io_uring would help.";
    if (limit == LIMIT_BANDWIDTH && read_load(evidence) >= write_load(evidence))
        return PHRASE(
            evidence,
            "A device that reads faster (the machine's device_read_rate) would help, as would %s.",
            MEMORY);
    if (limit == LIMIT_BANDWIDTH && requests > 0)
        return "Reads queue behind writes, so a device that writes faster (the machine's "
               "device_write_rate) would help, as would enough memory to hold the pages.";
    if (limit != LIMIT_NONE && requests > 0)
        return remedy_for_iops(evidence, MEMORY);
    if (event == WAIT_DATA_FILE_PREFETCH || event == WAIT_AIO_URING_SUBMIT)
        return "More shared_buffers would help, as the time goes on the calls that ask the kernel "
               "for pages.";
    if (requests * costs->device_read_latency > misses * costs->page_read_cached)
        return PHRASE(evidence,
                      "A device that answers sooner (the machine's device_read_latency) would "
                      "help, as would %s.%s",
                      MEMORY,
                      looks_ahead ? " The device has room for more reads at once, so a larger "
                                    "effective_io_concurrency bears on it too."
                                  : "");
    if (by_workers)
        return "The time goes on handing reads of the kernel's cache to the I/O workers, so "
               "io_method = sync would help, as would more shared_buffers.";
    return "More shared_buffers would help, as the time goes on copying from the kernel's cache.";
}

const char *remedy_for_writes(const Evidence *evidence, WaitEvent event)
{
    const char *for_iops = remedy_for_iops(evidence, "more shared_buffers");

    if (for_iops)
        return for_iops;
    if (write_load(evidence) >= SATURATED / 2)
        return "A device that writes faster (the machine's device_write_rate) would help. "
               "dirty_ratio decides how long a burst the kernel can absorb.";
    if (event == WAIT_DATA_FILE_EXTEND)
        return "The time goes on adding pages, so narrower rows or fewer indexes would help.";
    return "More shared_buffers would help, and bgwriter_lru_maxpages bears on who writes.";
}

const char *remedy_for_extension(const Evidence *evidence, WaitEvent event)
{
    (void)event;
    return evidence->scenario->mechanisms.extension == EXTENSION_BATCH
               ? "Loading several tables at once would help, as would COPY, which extends by more."
               : "Extension in batches (release 16, or the switch `extension`) would help, as "
                 "would loading several tables at once.";
}

const char *remedy_for_page(const Evidence *evidence, WaitEvent event)
{
    Leader top = tally_leader(&evidence->profile->blame[WAIT_BUFFER_CONTENT].table, 0);
    const Fork *fork = evidence->pool->forks.items[top.key.whole];
    (void)event;

    switch (fork ? fork->kind : FORK_CATALOG) {
    case FORK_SEQUENCE:
        return "A larger CACHE for the sequence would help, as each backend then takes several "
               "numbers at one visit.";
    case FORK_INDEX:
        return "No setting bears on that: keys that spread over more leaves would help, as random "
               "ones do in place of rising ones.";
    case FORK_HEAP:
        return "No setting bears on that: spread the busy rows over more pages, as a lower "
               "fillfactor does.";
    default:
        return "No setting bears on that: fewer clients would help, as would writing to several "
               "tables.";
    }
}
