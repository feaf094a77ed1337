#include "models/observe/diagnosis_waits.h"

#include "models/observe/diagnosis_remedies.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A share of the looks at a lock below which a finding is not worth a mention. */
static const double NOTABLE = 0.15;

static const double FEW = 0.01; /* of the transactions */

/* A lock that has a queue for this share of the time is busy for nine tenths of it. */
static const double ALWAYS_QUEUED = 0.8;

/* Active backends, above which the waiters for a row get in its holder's way. */
static const double HERD = 8;

typedef const char *Details(const Evidence *evidence, const Cause *cause);

struct Cause {
    const char *subject;
    unsigned __int128 events;
    WaitEvent lock; /* NOT_WAITING if the cause is not a lock */
    Details *details;
    const char *advice;
    const char *slru; /* its name in pg_stat_slru, for a cause that is one */
    Remedy *remedy;   /* in place of `advice`, where that depends on the run */
};

static double per_second(const Evidence *evidence, const char *name)
{
    return run_metric(evidence, name) / run_metric(evidence, "simulated_seconds");
}

static double per_transaction(const Evidence *evidence, double count)
{
    return count / fmax(run_metric(evidence, "transactions"), 1);
}

/* ---- Details ---- */

/* Whether one row or page stands out from the others of its table. */
static bool has_one_object(const Blame *blame)
{
    Leader top = tally_leader(&blame->object, 0);
    return top.share >= 2 * NOTABLE && top.key.whole == tally_leader(&blame->table, 0).key.whole;
}

static const char *relation_name(const Catalog *catalog, uint32_t relation)
{
    const char *name = catalog_relation_name(catalog, relation);
    return name ? name : "a table that has been dropped";
}

/* The name of the column whose value an AwaitedRow has; NULL unless it is an integer. */
static const char *key_column(const Catalog *catalog, uint32_t relation)
{
    const Table *table = catalog_entry_numbered(catalog, relation)->table;
    for (int i = 0; table && i < table->definition->columns.count; i++) {
        const Column *column = &table->definition->columns.items[i];
        if (column->kept_at == 0 && column->kind == COLUMN_INT)
            return column->name;
    }
    return NULL;
}

static const char *about_row(const Evidence *evidence, const Cause *cause)
{
    const Blame *blame = &evidence->profile->blame[cause->lock];
    Leader table = tally_leader(&blame->table, 0);
    Leader row = tally_leader(&blame->object, 0);
    double pages = run_metric(evidence, "heap_blks_hit") + run_metric(evidence, "heap_blks_read");

    if (!table.key.whole)
        return "";
    const char *column = key_column(evidence->catalog, table.key.whole);
    bool one_row = column && has_one_object(blame);
    return PHRASE(
        evidence,
        " %.0f%% of that is held up by %s of %s, and a transaction visits %.0f heap pages.",
        100 * (one_row ? row.share : table.share),
        one_row ? PHRASE(evidence, "the row %s = %" PRId64, column, row.key.part) : "rows",
        relation_name(evidence->catalog, table.key.whole), per_transaction(evidence, pages));
}

static const char *about_relation(const Evidence *evidence, const Cause *cause)
{
    Leader top = tally_leader(&evidence->profile->blame[cause->lock].object, 0);
    if (top.share < NOTABLE)
        return "";
    return PHRASE(evidence, " %.0f%% of that is behind the %s on %s.", 100 * top.share,
                  lock_mode_name((LockMode)top.key.part),
                  relation_name(evidence->catalog, top.key.whole));
}

static const char *about_page(const Evidence *evidence, const Cause *cause)
{
    static const char *const forks[] = {[FORK_HEAP] = "",
                                        [FORK_FREE_SPACE] = "the free space map of ",
                                        [FORK_VISIBILITY] = "the visibility map of ",
                                        [FORK_INDEX] = "the index ",
                                        [FORK_SEQUENCE] = "the sequence ",
                                        [FORK_CATALOG] = "",
                                        [FORK_INDEX_FREE_SPACE] =
                                            "the free space map of the index "};
    const Blame *blame = &evidence->profile->blame[cause->lock];
    bool one_page = has_one_object(blame);
    Leader top = tally_leader(one_page ? &blame->object : &blame->table, 0);
    const Fork *fork = evidence->pool->forks.items[top.key.whole];

    if (top.share < NOTABLE || !fork)
        return "";
    return PHRASE(evidence, " %.0f%% of that is for %s of %s%s.", 100 * top.share,
                  one_page ? PHRASE(evidence, "block %" PRId64, top.key.part) : "pages",
                  forks[fork->kind], relation_name(evidence->catalog, fork->relation));
}

static const char *about_misses(const Evidence *evidence, const Cause *cause)
{
    (void)cause;
    return PHRASE(evidence, " The hit ratio is %.1f%%, and %.0f buffers a second get a new page.",
                  100 * run_metric(evidence, "hit_ratio"), per_second(evidence, "buffers_alloc"));
}

static const char *about_limit(const Evidence *evidence, IoLimit limit)
{
    double requests = per_second(evidence, "device_reads") + per_second(evidence, "device_writes");
    double bytes =
        per_second(evidence, "device_read_bytes") + per_second(evidence, "device_write_bytes");
    int64_t workers = evidence->scenario->settings.io_workers;

    if (limit == LIMIT_NONE)
        return "";
    if (limit == LIMIT_WORKERS)
        return PHRASE(evidence, " There are too few I/O workers: %s busy for %.0f%% of the time%s.",
                      workers == 1 ? "the only one is"
                                   : PHRASE(evidence, "the %" PRId64 " are", workers),
                      100 * run_metric(evidence, "io_workers_busy"),
                      run_metric(evidence, "io_queue_overflows") == 0
                          ? ""
                          : PHRASE(evidence, ", and %.0f reads a second find their queue full",
                                   per_second(evidence, "io_queue_overflows")));
    return PHRASE(
        evidence,
        " The storage device is at the limit of its %s, with %.0f requests and %.0f MB a second.",
        limit == LIMIT_BANDWIDTH ? "bandwidth" : "IOPS", requests, bytes / 0x1p20);
}

static const char *about_reads(const Evidence *evidence, const Cause *cause)
{
    double misses = per_second(evidence, "heap_blks_read") + per_second(evidence, "idx_blks_read");
    double device_pages = per_second(evidence, "device_read_bytes") / PAGE_BYTES;
    (void)cause;

    return PHRASE(evidence,
                  "%s The hit ratio is %.1f%%; of %.0f misses a second, the storage device "
                  "serves %.0f%% and the kernel's cache the rest.",
                  about_limit(evidence, read_limit(evidence)),
                  100 * run_metric(evidence, "hit_ratio"), misses,
                  100 * fmin(device_pages / fmax(misses, 1), 1));
}

static const char *about_device(const Evidence *evidence)
{
    double rate = per_second(evidence, "device_write_bytes");
    double most = evidence->scenario->machine.costs.device_write_rate;

    if (rate == 0 || most == 0 || device_limit(evidence) != LIMIT_NONE)
        return "";
    return PHRASE(evidence, "; the storage device writes %.0f MB/s, %.0f%% of its limit",
                  rate / 0x1p20, 100 * fmin(rate / most, 1));
}

static const char *about_writes(const Evidence *evidence, const Cause *cause)
{
    (void)cause;
    return PHRASE(evidence, "%s Backends write %.0f dirty buffers a second themselves%s.",
                  about_limit(evidence, device_limit(evidence)),
                  per_second(evidence, "buffers_backend"), about_device(evidence));
}

static const char *about_flushes(const Evidence *evidence, const Cause *cause)
{
    bool synced = run_metric(evidence, "wal_sync") > 0;
    const char *counter = synced ? "wal_sync" : "wal_write";
    const char *full = "";
    (void)cause;

    if (run_metric(evidence, "wal_buffers_full") > NOTABLE * run_metric(evidence, "wal_write"))
        full = PHRASE(evidence, " The WAL buffers are full %.0f times a second.",
                      per_second(evidence, "wal_buffers_full"));
    return PHRASE(evidence, "%s There are %.0f %s a second, each for %.1f transactions%s.%s",
                  about_limit(evidence, device_limit(evidence)), per_second(evidence, counter),
                  synced ? "fsyncs" : "writes",
                  run_metric(evidence, "transactions") / fmax(run_metric(evidence, counter), 1),
                  about_device(evidence), full);
}

static const char *about_wal(const Evidence *evidence, const Cause *cause)
{
    (void)cause;
    return PHRASE(evidence,
                  " The log grows by %.0f MB/s, with %.2f full-page images a transaction.",
                  per_second(evidence, "wal_bytes") / 0x1p20,
                  per_transaction(evidence, run_metric(evidence, "wal_fpi")));
}

static const char *about_slru(const Evidence *evidence, const Cause *cause)
{
    double hits = metrics_value(&evidence->outcome->metrics, "slru.%s.blks_hit", cause->slru);
    double reads = metrics_value(&evidence->outcome->metrics, "slru.%s.blks_read", cause->slru);

    return PHRASE(evidence, " A transaction looks in it %.1f times, and %.1f%% of those miss.",
                  per_transaction(evidence, hits + reads), 100 * reads / fmax(hits + reads, 1));
}

static const char *describe_doing(const Evidence *evidence, Leader doing)
{
    static const char *const states[] = {
        "on a CPU",
        "in a run queue",
        "idle in its transaction",
        "a prepared transaction",
        "in a deadlock",
        "woken but not yet running",
    };
    const char *state = doing.key.whole >= HOLDER_RUNNING
                            ? states[doing.key.whole - HOLDER_RUNNING]
                            : PHRASE(evidence, "in %s", event_name(evidence, doing.key.whole));
    return PHRASE(evidence, "%s (%.0f%%)", state, 100 * doing.share);
}

static const char *about_holders(const Evidence *evidence, WaitEvent lock)
{
    const Blame *blame = &evidence->profile->blame[lock];
    Leader first = tally_leader(&blame->doing, 0);
    Leader second = tally_leader(&blame->doing, 1);
    Leader title = tally_leader(&blame->title, 0);
    const char *holder = (const char *)(intptr_t)title.key.whole;
    bool is_notable = holder && strcmp(holder, "backend") != 0;

    if (first.share == 0)
        return "";
    return PHRASE(
        evidence, " The process that they wait for is %s%s%s.", describe_doing(evidence, first),
        second.share < NOTABLE ? "" : PHRASE(evidence, " or %s", describe_doing(evidence, second)),
        is_notable ? PHRASE(evidence, ", and is usually the %s", holder) : "");
}

/* ---- Causes ---- */

_Static_assert(WAIT_EVENT_COUNT <= 128, "a set of events is one integer");
#define EVENT(name) ((unsigned __int128)1 << WAIT_##name)
#define SLRU_IO (EVENT(SLRU_READ) | EVENT(SLRU_WRITE) | EVENT(SLRU_SYNC))

/* clang-format off */
static const Cause CAUSES[] = {
    {"row locks", EVENT(LOCK_TUPLE) | EVENT(LOCK_TRANSACTION), WAIT_LOCK_TRANSACTION, about_row,
     .advice = "A row serves one transaction at a time, so more clients only lengthen its queue: "
     "spread the changes over more rows."},
    {"a table's lock", EVENT(LOCK_RELATION), WAIT_LOCK_RELATION, about_relation,
     .advice = "No setting bears on the lock itself: take the strong one less often, or for less time."},
    {"advisory locks", EVENT(LOCK_ADVISORY), WAIT_LOCK_ADVISORY, NULL,
     .advice = "A key serves one holder at a time: use more keys, or hold each for less time."},
    {"NOTIFY's lock", EVENT(LOCK_OBJECT), WAIT_LOCK_OBJECT, NULL,
     .advice = "Transactions that notify commit one at a time, so they share no flush: notify from fewer of "
     "them, or from transactions that write nothing."},
    {"NOTIFY's queue", EVENT(NOTIFY_QUEUE) | EVENT(NOTIFY_SLRU) | EVENT(NOTIFY_BUFFER), WAIT_NOTIFY_QUEUE, NULL,
     .advice = "Every listener reads every notification, so fewer listeners bear on that."},
    {"assigning OIDs", EVENT(OID_GEN), WAIT_OID_GEN, NULL,
     .advice = "Each value that goes to a TOAST table takes one; no setting bears on that."},
    {"extending a table", EVENT(LOCK_EXTEND), WAIT_LOCK_EXTEND, about_relation,
     .remedy = remedy_for_extension},
    {"flushing WAL",
     EVENT(WAL_WRITE_LOCK) | EVENT(WAL_WRITE) | EVENT(WAL_SYNC) | EVENT(COMMIT_DELAY),
     NOT_WAITING, about_flushes, .remedy = remedy_for_flushes},
    {"the synchronous standby's reply", EVENT(SYNC_REP) | EVENT(SYNC_REP_LOCK), NOT_WAITING, NULL,
     .advice = "A lower level of synchronous_commit (remote_write, or local) would help, as would a nearer "
     "standby, or more clients to share each reply."},
    {"updates of the standby's pg_control", EVENT(CONTROL_FILE) | EVENT(CONTROL_FILE_SYNC), NOT_WAITING, NULL,
     .advice = "Evicting a page that replay has just changed must first advance minRecoveryPoint, so more "
     "shared_buffers on the standby would help."},
    {"making new WAL segments", EVENT(WAL_INIT_WRITE) | EVENT(WAL_INIT_SYNC), NOT_WAITING, about_wal,
     .advice = "A device that writes faster (the machine's device_write_rate) would help. "
     "min_wal_size and max_wal_size decide how many segments are recycled instead."},
    {"inserting WAL", EVENT(WAL_INSERT) | EVENT(WAL_BUF_MAPPING), WAIT_WAL_INSERT, about_wal,
     .advice = "Fewer or smaller records would help, as with COPY or an unlogged table; "
     "full_page_writes and max_wal_size bear on the amount."},
    {"reading pages",
     EVENT(DATA_FILE_READ) | EVENT(DATA_FILE_PREFETCH) | EVENT(BUFFER_IO) | EVENT(BUFFER_IO_LOCK) |
         EVENT(AIO_IO_COMPLETION) | EVENT(AIO_URING_SUBMIT) | EVENT(AIO_URING_EXECUTION) |
         EVENT(AIO_URING_COMPLETION),
     NOT_WAITING, about_reads, .remedy = remedy_for_reads},
    {"the I/O workers' queue", EVENT(AIO_WORKER_QUEUE), WAIT_AIO_WORKER_QUEUE, NULL,
     .advice = "Each read takes its lock two or three times. io_method = io_uring and sync have no such "
     "lock, and a larger io_combine_limit makes fewer reads of neighbouring pages."},
    {"writing pages",
     EVENT(DATA_FILE_WRITE) | EVENT(DATA_FILE_EXTEND) | EVENT(DATA_FILE_FLUSH) |
         EVENT(DATA_FILE_SYNC) | EVENT(CHECKPOINTER_COMM),
     NOT_WAITING, about_writes, .remedy = remedy_for_writes},
    {"the clock sweep's lock", EVENT(BUF_FREELIST), WAIT_BUF_FREELIST, about_misses,
     .advice = "More shared_buffers means fewer sweeps, and from 9.5 (the switch `clock_sweep`) they take no "
     "such lock."},
    {"the buffer table's locks", EVENT(BUFFER_MAPPING), WAIT_BUFFER_MAPPING, about_misses,
     .advice = "Each miss takes them exclusively, so shared_buffers bears on that, as does the switch "
     "`buffer_partitions`."},
    {"a page's content lock", EVENT(BUFFER_CONTENT) | EVENT(BUFFER_PIN), WAIT_BUFFER_CONTENT, about_page,
     .remedy = remedy_for_page},
    {"the ProcArray", EVENT(PROC_ARRAY) | EVENT(PROC_ARRAY_GROUP_UPDATE), WAIT_PROC_ARRAY, NULL,
     .advice = "Snapshots hold its lock shared and commits need it exclusively. Fewer connections, idle ones "
     "too, bear on that, as do the switches `snapshot` and `group_clear`."},
    {"assigning XIDs", EVENT(XID_GEN), WAIT_XID_GEN, NULL,
     .advice = "Fewer writing transactions and savepoints bear on that; no setting does."},
    {"the lock manager's table", EVENT(LOCK_MANAGER), WAIT_LOCK_MANAGER, NULL,
     .advice = "Relation locks beyond the fast path's slots go through it: lock fewer tables and indexes, or from "
     "18 raise max_locks_per_transaction. So does every XID, and each wake-up in a row's queue."},
    {"the pg_xact cache", EVENT(XACT_SLRU) | EVENT(XACT_BUFFER) | EVENT(XACT_GROUP_UPDATE),
     WAIT_XACT_SLRU, about_slru, .advice = "Asynchronous commits and old unhinted rows keep it busy.", .slru = "transaction"},
    {"the pg_subtrans cache", EVENT(SUBTRANS_SLRU) | EVENT(SUBTRANS_BUFFER),
     WAIT_SUBTRANS_SLRU, about_slru,
     .advice = "Snapshots need it while any transaction has over 64 subtransactions, and reach further back "
     "the longer the oldest transaction runs.", .slru = "subtransaction"},
    {"the multixact offset cache", EVENT(MULTIXACT_OFFSET_SLRU) | EVENT(MULTIXACT_OFFSET_BUFFER),
     WAIT_MULTIXACT_OFFSET_SLRU, about_slru,
     .advice = "Rows that several transactions lock, as foreign keys do, need it, and the more so the longer "
     "the oldest transaction runs.", .slru = "multixact_offset"},
    {"the multixact member cache", EVENT(MULTIXACT_MEMBER_SLRU) | EVENT(MULTIXACT_MEMBER_BUFFER),
     WAIT_MULTIXACT_MEMBER_SLRU, about_slru,
     .advice = "Rows that several transactions lock, as foreign keys do, need it, and the more so the longer "
     "the oldest transaction runs.", .slru = "multixact_member"},
    {"making multixacts", EVENT(MULTIXACT_GEN) | EVENT(MULTIXACT_CREATION), WAIT_MULTIXACT_GEN, NULL,
     .advice = "Fewer transactions that lock the same rows at once bear on that, as does the switch "
     "`multixact_gap_wait`."},
    {"prepared transactions' state",
     EVENT(TWO_PHASE_STATE) | EVENT(TWO_PHASE_FILE_READ) | EVENT(TWO_PHASE_FILE_WRITE) | EVENT(WAL_READ),
     WAIT_TWO_PHASE_STATE, NULL, .advice = "The switch `prepared_state` bears on that."},
    {"checkpoints that the scripts ask for", EVENT(CHECKPOINT_DONE), NOT_WAITING, NULL,
     .advice = "Their length follows the dirty part of shared_buffers, and the device."},
    {"pg_sleep", EVENT(PG_SLEEP), NOT_WAITING, NULL, .advice = "More clients would raise it."},
    {"VACUUM's cost delay", EVENT(VACUUM_DELAY), NOT_WAITING, NULL,
     .advice = "vacuum_cost_delay and vacuum_cost_limit bear on that."},
    {"the lock that VACUUM needs to truncate a table", EVENT(VACUUM_TRUNCATE), NOT_WAITING, NULL,
     .advice = "It tries for five seconds, while other transactions use the table."},
    {"spinlocks", EVENT(SPIN_DELAY), NOT_WAITING, NULL,
     .advice = "A process that has spun in vain sleeps for a millisecond or more. Fewer clients bear on that, "
     "as do the switches `lwlock`, `buffer_pin` and `clock_sweep`."},
    {"synchronized scans", EVENT(SYNC_SCAN), WAIT_SYNC_SCAN, NULL, .advice = "synchronize_seqscans bears on that."},
    {"truncating files", EVENT(DATA_FILE_TRUNCATE), NOT_WAITING, NULL, .advice = "No setting bears on that."},
};
/* clang-format on */

static double slru_transfers(const Metrics *metrics, const char *name)
{
    return metrics_value(metrics, "slru.%s.blks_read", name) +
           metrics_value(metrics, "slru.%s.blks_written", name);
}

/* The SLRUs have one set of I/O events, which is shared out by their reads and writes. */
static double part_of_event(const Metrics *metrics, const Cause *cause, WaitEvent event)
{
    if (!cause->slru || !(SLRU_IO >> event & 1))
        return (double)(cause->events >> event & 1);

    double all = 0;
    for (const Cause *other = CAUSES; other < CAUSES + LENGTH_OF(CAUSES); other++)
        all += other->slru ? slru_transfers(metrics, other->slru) : 0;
    return slru_transfers(metrics, cause->slru) / fmax(all, 1);
}

/* `shown` has the share of active time that backends show each event for. */
static RankedCause weigh(const Evidence *evidence, const Metrics *metrics, const double *shown,
                         const Cause *cause)
{
    RankedCause ranked = {.cause = cause};
    double by_shown[WAIT_EVENT_COUNT] = {0};
    double largest = -1;

    for (WaitEvent event = 0; event < WAIT_EVENT_COUNT; event++) {
        double own = part_of_event(metrics, cause, event), share = 0;
        if (own == 0)
            continue;
        for (WaitEvent from = 0; from < WAIT_EVENT_COUNT; from++) {
            if (shown[from] == 0)
                continue;
            double part = own * shown[from] * wait_profile_part(evidence->profile, from, event);
            by_shown[from] += part;
            share += part;
        }
        ranked.share += share;
        if (share > largest) {
            largest = share;
            ranked.event = event;
        }
    }
    for (WaitEvent from = 0; from < WAIT_EVENT_COUNT; from++) {
        if (by_shown[from] > ranked.disguised && part_of_event(metrics, cause, from) == 0) {
            ranked.disguised = by_shown[from];
            ranked.disguise = from;
        }
    }
    return ranked;
}

bool group_is_bystander(const Evidence *evidence, const Group *group)
{
    return metrics_value(&evidence->outcome->metrics, "group.%s.transactions", group->name) <
           FEW * run_metric(evidence, "transactions");
}

Activity activity_that_counts(const Evidence *evidence, const Metrics *metrics)
{
    const Scenario *scenario = evidence->scenario;
    double seen[NOT_WAITING + 1] = {0}, left_out[NOT_WAITING + 1] = {0};
    double backends = metrics_value(metrics, "active_backends");
    Activity activity = {0};

    for (int i = 0; i < scenario->groups.count; i++) {
        bool bystander = group_is_bystander(evidence, &scenario->groups.items[i]);
        for (int event = 0; event <= NOT_WAITING; event++) {
            seen[event] += evidence->profile->by_group[i][event];
            left_out[event] += bystander * evidence->profile->by_group[i][event];
        }
    }
    activity.by_event[NOT_WAITING] =
        metrics_value(metrics, "active.cpu") + metrics_value(metrics, "active.run_queue");
    /* By the run's own names alone, as two events can be one under another release's. */
    for (WaitEvent event = 0; event < WAIT_EVENT_COUNT; event++) {
        const char *name = wait_event_name(event, &scenario->mechanisms);
        const Metric *wait = metrics_find(metrics, "wait.%s", name);
        if (wait && strcmp(strchr(wait->name, '.') + 1, name) == 0)
            activity.by_event[event] = wait->value;
    }
    for (int event = 0; event <= NOT_WAITING; event++) {
        activity.by_event[event] *= backends * (1 - left_out[event] / fmax(seen[event], 1));
        activity.all += activity.by_event[event];
    }
    return activity;
}

RankedCause cause_ranked(const Evidence *evidence, const Metrics *metrics, int rank)
{
    RankedCause order[LENGTH_OF(CAUSES)];
    Activity activity = activity_that_counts(evidence, metrics);
    double shown[WAIT_EVENT_COUNT];

    for (WaitEvent event = 0; event < WAIT_EVENT_COUNT; event++)
        shown[event] = activity.all > 0 ? activity.by_event[event] / activity.all : 0;
    for (int count = 0; count < LENGTH_OF(CAUSES); count++) {
        RankedCause next = weigh(evidence, metrics, shown, &CAUSES[count]);
        int at = count;
        for (; at > 0 && order[at - 1].share < next.share; at--)
            order[at] = order[at - 1];
        order[at] = next;
    }
    return order[rank];
}

bool cause_is_a_lock(RankedCause ranked)
{
    return ranked.cause->lock != NOT_WAITING;
}

bool cause_is_saturated(const Evidence *evidence, RankedCause ranked)
{
    if (cause_is_a_lock(ranked))
        return wait_profile_queueing(evidence->profile, ranked.event) >= ALWAYS_QUEUED;
    if (ranked.cause->remedy == remedy_for_reads)
        return read_limit(evidence) != LIMIT_NONE;
    return ranked.cause->remedy && device_limit(evidence) != LIMIT_NONE;
}

const char *cause_subject(const Evidence *evidence, RankedCause ranked)
{
    return PHRASE(evidence, "%s (%s)", ranked.cause->subject, event_name(evidence, ranked.event));
}

const char *cause_details(const Evidence *evidence, RankedCause ranked)
{
    const Cause *cause = ranked.cause;
    const char *disguise = "";

    if (ranked.disguised >= NOTABLE * ranked.share)
        disguise = PHRASE(evidence, " That includes %.0f%% which shows as %s.",
                          100 * ranked.disguised, event_name(evidence, ranked.disguise));
    return PHRASE(evidence, "%s%s%s", disguise,
                  cause->details ? cause->details(evidence, cause) : "",
                  cause_is_a_lock(ranked) ? about_holders(evidence, ranked.event) : "");
}

static const char *own_advice(const Evidence *evidence, const Cause *cause, WaitEvent event)
{
    if (cause->remedy)
        return cause->remedy(evidence, event);
    if (!cause->slru)
        return cause->advice;

    const char *format = evidence->scenario->mechanisms.slru_lock == SLRU_LOCK_BANK
                             ? "%s A larger %s_buffers means fewer misses, and more bank locks."
                             : "%s Release 17 has a lock for each bank, and %s_buffers; before it, "
                               "try the switches `slru_lock`, `slru_lookup` and `slru_pages`.";
    return PHRASE(evidence, format, cause->advice, cause->slru);
}

/* What would shorten the holds of a lock, from what its holder mostly does; or NULL. */
static const char *holder_advice(const Evidence *evidence, RankedCause ranked)
{
    static const char CROWD[] = "Each commit wakes a crowd that the next holder must get through, "
                                "so fewer clients would help.";
    Leader doing = tally_leader(&evidence->profile->blame[ranked.event].doing, 0);
    WaitEvent event = (WaitEvent)doing.key.whole;
    bool for_rows = ranked.event == WAIT_LOCK_TRANSACTION;
    bool crowded = for_rows && run_metric(evidence, "active_backends") > HERD;

    if (!cause_is_a_lock(ranked) || doing.share == 0)
        return NULL;
    switch (doing.key.whole) {
    case HOLDER_IDLE:
    case WAIT_PG_SLEEP:
        return "The holder keeps the lock while it sleeps or waits for its client, so a shorter "
               "sleep, or fewer or faster round trips before the commit, would help.";
    case HOLDER_PREPARED:
        return "An earlier COMMIT PREPARED would help.";
    case HOLDER_DEADLOCKED:
        return "Taking locks in one order would help, as would a shorter deadlock_timeout.";
    case HOLDER_PREEMPTED:
        return "The holder loses its CPU, so more cores or fewer clients would help.";
    case HOLDER_RUNNING:
        return for_rows || ranked.event == WAIT_LOCK_RELATION
                   ? "Less work between taking the lock and the commit would help."
                   : NULL;
    case HOLDER_WAKING:
        return crowded ? CROWD : NULL;
    case WAIT_LOCK_MANAGER:
    case WAIT_BUFFER_CONTENT:
        if (crowded)
            return CROWD;
    }

    const Cause *cause = CAUSES;
    for (const Cause *other = CAUSES; other < CAUSES + LENGTH_OF(CAUSES); other++)
        if (part_of_event(&evidence->outcome->metrics, other, event) >
            part_of_event(&evidence->outcome->metrics, cause, event))
            cause = other;
    /* Writing the new page is the extension itself. */
    if (event == WAIT_DATA_FILE_EXTEND && device_limit(evidence) == LIMIT_NONE)
        return NULL;
    return PHRASE(evidence, "The holder is held up by %s. %s", cause->subject,
                  own_advice(evidence, cause, event));
}

const char *cause_advice(const Evidence *evidence, RankedCause ranked)
{
    const char *first = holder_advice(evidence, ranked);
    const char *own = own_advice(evidence, ranked.cause, ranked.event);

    return first ? PHRASE(evidence, "%s %s", first, own) : own;
}
