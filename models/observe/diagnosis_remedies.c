#include "models/observe/diagnosis_remedies.h"

#include <math.h>
#include <string.h>

static const double SATURATED = 0.85; /* of the device's time */
static const double NOTABLE = 0.1;

static double metric(const Outcome *outcome, const char *name)
{
    return metrics_value(&outcome->metrics, "%s", name);
}

/* The share of the run that it takes to move the bytes of that metric. */
static double transfer_load(const Outcome *outcome, const char *bytes, double rate)
{
    return rate > 0 ? metric(outcome, bytes) / rate / metric(outcome, "simulated_seconds") : 0;
}

static double write_load(const Evidence *evidence, const Outcome *outcome)
{
    return transfer_load(outcome, "device_write_bytes",
                         evidence->scenario->machine.costs.device_write_rate);
}

static double read_load(const Evidence *evidence, const Outcome *outcome)
{
    return transfer_load(outcome, "device_read_bytes",
                         evidence->scenario->machine.costs.device_read_rate);
}

bool device_is_saturated(const Evidence *evidence, const Outcome *outcome)
{
    return fmax(write_load(evidence, outcome), read_load(evidence, outcome)) >= SATURATED;
}

/* An insertion waits for a write of WAL only when it finds the buffers full. */
static bool wal_buffers_fill(const Evidence *evidence, const Outcome *outcome, WaitEvent event)
{
    double inserting =
        metrics_value(&outcome->metrics, "wait.%s",
                      wait_event_name(WAIT_WAL_INSERT, &evidence->scenario->mechanisms));

    return metric(outcome, "wal_buffers_full") > NOTABLE * metric(outcome, "wal_write") ||
           inserting * wait_profile_part(evidence->profile, WAIT_WAL_INSERT, event) > NOTABLE;
}

const char *remedy_for_flushes(const Evidence *evidence, const Outcome *outcome, WaitEvent event)
{
    const Scenario *scenario = evidence->scenario;
    double transferring = write_load(evidence, outcome);
    double flushing = metric(outcome, "wal_sync") * scenario->machine.costs.device_flush / SECOND /
                      metric(outcome, "simulated_seconds");
    bool commits_wait = strcmp(scenario->settings.synchronous_commit, "off") != 0;
    /* Writing a page flushes its WAL first. */
    bool evictions_wait = metric(outcome, "buffers_backend") > metric(outcome, "transactions");
    const char *setting = wal_buffers_fill(evidence, outcome, event) ? "larger wal_buffers"
                          : commits_wait                             ? "synchronous_commit = off"
                          : evictions_wait                           ? "more shared_buffers"
                                                                     : "less WAL";

    if (event == WAIT_COMMIT_DELAY)
        return "A shorter commit_delay would help.";
    if (transferring >= SATURATED)
        return "A device that writes faster (the machine's device_write_rate) would help, as "
               "would less WAL: full_page_writes, wal_compression and max_wal_size bear on that.";
    if (event != WAIT_WAL_SYNC)
        return arena_printf(outcome->arena,
                            "The time goes on the calls that write WAL, so %s would help.",
                            setting);
    return arena_printf(outcome->arena, "A device that %s would help, as would %s.",
                        transferring > flushing ? "writes faster (the machine's device_write_rate)"
                                                : "flushes faster (the machine's device_flush)",
                        setting);
}

const char *remedy_for_reads(const Evidence *evidence, const Outcome *outcome, WaitEvent event)
{
    const Costs *costs = &evidence->scenario->machine.costs;
    double device_pages = metric(outcome, "device_read_bytes") / PAGE_BYTES;
    double misses = metric(outcome, "heap_blks_read") + metric(outcome, "idx_blks_read");
    (void)event;

    if (read_load(evidence, outcome) >= SATURATED)
        return "A device that reads faster (the machine's device_read_rate) would help, as "
               "would enough memory or shared_buffers to hold the pages.";
    if (write_load(evidence, outcome) >= SATURATED && device_pages > 0)
        return "Reads queue behind writes, so a device that writes faster (the machine's "
               "device_write_rate) would help, as would enough memory to hold the pages.";
    if (device_pages * costs->device_read_latency > misses * costs->page_read_cached)
        return "A device that answers sooner (the machine's device_read_latency) would help, "
               "as would enough memory or shared_buffers to hold the pages.";
    return "More shared_buffers would help, as the time goes on copying from the kernel's cache.";
}

const char *remedy_for_writes(const Evidence *evidence, const Outcome *outcome, WaitEvent event)
{
    if (write_load(evidence, outcome) >= SATURATED / 2)
        return "A device that writes faster (the machine's device_write_rate) would help. "
               "dirty_ratio decides how long a burst the kernel can absorb.";
    if (event == WAIT_DATA_FILE_EXTEND)
        return "The time goes on adding pages, so narrower rows or fewer indexes would help.";
    return "More shared_buffers would help, and bgwriter_lru_maxpages bears on who writes.";
}

const char *remedy_for_extension(const Evidence *evidence, const Outcome *outcome, WaitEvent event)
{
    (void)outcome, (void)event;
    return evidence->scenario->mechanisms.extension == EXTENSION_BATCH
               ? "Loading several tables at once would help, as would COPY, which extends by more."
               : "Extension in batches (release 16, or the switch `extension`) would help, as "
                 "would loading several tables at once.";
}
