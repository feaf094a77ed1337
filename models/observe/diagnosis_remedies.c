#include "models/observe/diagnosis_remedies.h"

#include <math.h>
#include <string.h>

static const double SATURATED = 0.85; /* of the device's time */
static const double NOTABLE = 0.1;

/* The share of the run that the device spends on transfers for writes, and for reads. */
static double write_load(const Evidence *evidence)
{
    double rate = evidence->scenario->machine.costs.device_write_rate;
    double seconds = rate > 0 ? run_metric(evidence, "device_write_bytes") / rate : 0;
    return seconds / run_metric(evidence, "simulated_seconds");
}

static double read_load(const Evidence *evidence)
{
    double rate = evidence->scenario->machine.costs.device_read_rate;
    double seconds = rate > 0 ? run_metric(evidence, "device_read_bytes") / rate : 0;
    return seconds / run_metric(evidence, "simulated_seconds");
}

bool device_is_saturated(const Evidence *evidence)
{
    return fmax(write_load(evidence), read_load(evidence)) >= SATURATED;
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

    if (event == WAIT_COMMIT_DELAY)
        return "A shorter commit_delay would help.";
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
    const Costs *costs = &evidence->scenario->machine.costs;
    double device_pages = run_metric(evidence, "device_read_bytes") / PAGE_BYTES;
    double misses = run_metric(evidence, "heap_blks_read") + run_metric(evidence, "idx_blks_read");
    (void)event;

    if (read_load(evidence) >= SATURATED)
        return "A device that reads faster (the machine's device_read_rate) would help, as "
               "would enough memory or shared_buffers to hold the pages.";
    if (write_load(evidence) >= SATURATED && device_pages > 0)
        return "Reads queue behind writes, so a device that writes faster (the machine's "
               "device_write_rate) would help, as would enough memory to hold the pages.";
    if (device_pages * costs->device_read_latency > misses * costs->page_read_cached)
        return "A device that answers sooner (the machine's device_read_latency) would help, "
               "as would enough memory or shared_buffers to hold the pages.";
    return "More shared_buffers would help, as the time goes on copying from the kernel's cache.";
}

const char *remedy_for_writes(const Evidence *evidence, WaitEvent event)
{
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
