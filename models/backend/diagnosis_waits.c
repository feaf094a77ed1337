#include "models/backend/diagnosis_waits.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A share of the looks at a lock below which a finding is not worth a mention. */
static const double NOTABLE = 0.15;

typedef const char *Details(const Evidence *evidence, const Outcome *outcome, const Cause *cause);

struct Cause {
    const char *subject;
    uint64_t events;
    WaitEvent lock; /* whose holders are worth describing; NOT_WAITING if there is none */
    Details *details;
    const char *advice;
    const char *slru; /* its name in pg_stat_slru, for a cause that is one */
};

static double metric(const Outcome *outcome, const char *name)
{
    return metrics_value(&outcome->metrics, "%s", name);
}

static double per_second(const Outcome *outcome, const char *name)
{
    return metric(outcome, name) / metric(outcome, "simulated_seconds");
}

static double per_transaction(const Outcome *outcome, double count)
{
    return count / fmax(metric(outcome, "transactions"), 1);
}

/* ---- Details ---- */

/* Whether one row or page stands out from the others of its table. */
static bool has_one_object(const Blame *blame)
{
    Leader top = tally_leader(&blame->object, 0);
    return top.share >= 2 * NOTABLE && top.key.whole == tally_leader(&blame->table, 0).key.whole;
}

static const char *about_row(const Evidence *evidence, const Outcome *outcome, const Cause *cause)
{
    Leader table = tally_leader(&evidence->profile->blame[cause->lock].table, 0);
    Leader row = tally_leader(&evidence->profile->blame[cause->lock].object, 0);
    double pages = metric(outcome, "heap_blks_hit") + metric(outcome, "heap_blks_read");

    if (!table.key.whole)
        return "";
    const char *column = evidence->key_column(evidence->catalog, table.key.whole);
    bool one_row = column && has_one_object(&evidence->profile->blame[cause->lock]);
    return arena_printf(
        outcome->arena,
        " %.0f%% of that is held up by %s of %s, and a transaction visits %.0f heap pages.",
        100 * (one_row ? row.share : table.share),
        one_row ? arena_printf(outcome->arena, "the row %s = %" PRId64, column, row.key.part)
                : "rows",
        evidence->relation_name(evidence->catalog, table.key.whole),
        per_transaction(outcome, pages));
}

static const char *about_relation(const Evidence *evidence, const Outcome *outcome,
                                  const Cause *cause)
{
    Leader top = tally_leader(&evidence->profile->blame[cause->lock].object, 0);
    if (top.share < NOTABLE)
        return "";
    return arena_printf(outcome->arena, " %.0f%% of that is behind the %s on %s.", 100 * top.share,
                        lock_mode_name((LockMode)top.key.part),
                        evidence->relation_name(evidence->catalog, top.key.whole));
}

static const char *about_page(const Evidence *evidence, const Outcome *outcome, const Cause *cause)
{
    static const char *const forks[] = {[FORK_HEAP] = "",
                                        [FORK_FREE_SPACE] = "the free space map of ",
                                        [FORK_VISIBILITY] = "the visibility map of ",
                                        [FORK_INDEX] = "the index "};
    const Blame *blame = &evidence->profile->blame[cause->lock];
    bool one_page = has_one_object(blame);
    Leader top = tally_leader(one_page ? &blame->object : &blame->table, 0);
    const Fork *fork = evidence->pool->forks.items[top.key.whole];

    if (top.share < NOTABLE || !fork)
        return "";
    return arena_printf(
        outcome->arena, " %.0f%% of that is for %s of %s%s.", 100 * top.share,
        one_page ? arena_printf(outcome->arena, "block %" PRId64, top.key.part) : "pages",
        forks[fork->kind], evidence->relation_name(evidence->catalog, fork->relation));
}

static const char *about_misses(const Evidence *evidence, const Outcome *outcome,
                                const Cause *cause)
{
    (void)evidence, (void)cause;
    return arena_printf(outcome->arena,
                        " The hit ratio is %.1f%%, and %.0f buffers a second get a new page.",
                        100 * metric(outcome, "hit_ratio"), per_second(outcome, "buffers_alloc"));
}

static const char *about_reads(const Evidence *evidence, const Outcome *outcome, const Cause *cause)
{
    double misses = per_second(outcome, "heap_blks_read") + per_second(outcome, "idx_blks_read");
    double device_pages = per_second(outcome, "device_read_bytes") / PAGE_BYTES;
    (void)evidence, (void)cause;

    return arena_printf(outcome->arena,
                        " The hit ratio is %.1f%%; of %.0f misses a second, the storage device "
                        "serves %.0f%% and the kernel's cache the rest.",
                        100 * metric(outcome, "hit_ratio"), misses,
                        100 * fmin(device_pages / fmax(misses, 1), 1));
}

static const char *about_device(const Evidence *evidence, const Outcome *outcome)
{
    double rate = per_second(outcome, "device_write_bytes");
    double most = evidence->scenario->machine.costs.device_write_rate;

    if (rate == 0 || most == 0)
        return "";
    return arena_printf(outcome->arena,
                        "; the storage device writes %.0f MB/s, %.0f%% of its limit", rate / 0x1p20,
                        100 * rate / most);
}

static const char *about_writes(const Evidence *evidence, const Outcome *outcome,
                                const Cause *cause)
{
    (void)cause;
    return arena_printf(outcome->arena, " Backends write %.0f dirty buffers a second themselves%s.",
                        per_second(outcome, "buffers_backend"), about_device(evidence, outcome));
}

static const char *about_flushes(const Evidence *evidence, const Outcome *outcome,
                                 const Cause *cause)
{
    bool synced = metric(outcome, "wal_sync") > 0;
    const char *counter = synced ? "wal_sync" : "wal_write";
    const char *full = "";
    (void)cause;

    if (metric(outcome, "wal_buffers_full") > NOTABLE * metric(outcome, "wal_write"))
        full = arena_printf(outcome->arena, " The WAL buffers are full %.0f times a second.",
                            per_second(outcome, "wal_buffers_full"));
    return arena_printf(outcome->arena,
                        " There are %.0f %s a second, each for %.1f transactions%s.%s",
                        per_second(outcome, counter), synced ? "fsyncs" : "writes",
                        metric(outcome, "transactions") / fmax(metric(outcome, counter), 1),
                        about_device(evidence, outcome), full);
}

static const char *about_wal(const Evidence *evidence, const Outcome *outcome, const Cause *cause)
{
    (void)evidence, (void)cause;
    return arena_printf(outcome->arena,
                        " The log grows by %.0f MB/s, with %.2f full-page images a transaction.",
                        per_second(outcome, "wal_bytes") / 0x1p20,
                        per_transaction(outcome, metric(outcome, "wal_fpi")));
}

static const char *about_slru(const Evidence *evidence, const Outcome *outcome, const Cause *cause)
{
    double hits = metrics_value(&outcome->metrics, "slru.%s.blks_hit", cause->slru);
    double reads = metrics_value(&outcome->metrics, "slru.%s.blks_read", cause->slru);
    (void)evidence;

    return arena_printf(
        outcome->arena, " A transaction looks in it %.1f times, and %.1f%% of those miss.",
        per_transaction(outcome, hits + reads), 100 * reads / fmax(hits + reads, 1));
}

static const char *describe_doing(const Evidence *evidence, Arena *arena, Leader doing)
{
    static const char *const states[] = {
        "on a CPU",
        "in a run queue",
        "idle in its transaction",
        "a prepared transaction",
        "a shared holder",
        "woken but not yet running",
    };
    const char *state =
        doing.key.whole >= HOLDER_RUNNING
            ? states[doing.key.whole - HOLDER_RUNNING]
            : arena_printf(arena, "in %s",
                           wait_event_name(doing.key.whole, &evidence->scenario->mechanisms));
    return arena_printf(arena, "%s (%.0f%%)", state, 100 * doing.share);
}

static const char *about_holders(const Evidence *evidence, Arena *arena, WaitEvent lock)
{
    const Blame *blame = &evidence->profile->blame[lock];
    Leader first = tally_leader(&blame->doing, 0);
    Leader second = tally_leader(&blame->doing, 1);
    Leader title = tally_leader(&blame->title, 0);
    const char *holder = (const char *)(intptr_t)title.key.whole;

    if (first.share == 0)
        return "";
    return arena_printf(arena, " The process that they wait for is %s%s%s%s%s.",
                        describe_doing(evidence, arena, first),
                        second.share < NOTABLE ? "" : " or ",
                        second.share < NOTABLE ? "" : describe_doing(evidence, arena, second),
                        holder && strcmp(holder, "backend") != 0 ? ", and is usually the " : "",
                        holder && strcmp(holder, "backend") != 0 ? holder : "");
}

/* ---- Causes ---- */

_Static_assert(WAIT_EVENT_COUNT <= 64, "a set of events is one word");
#define EVENT(name) ((uint64_t)1 << WAIT_##name)
#define SLRU_IO (EVENT(SLRU_READ) | EVENT(SLRU_WRITE) | EVENT(SLRU_SYNC))

/* clang-format off */
static const Cause CAUSES[] = {
    {"row locks", EVENT(LOCK_TUPLE) | EVENT(LOCK_TRANSACTION), WAIT_LOCK_TRANSACTION, about_row,
     "A row serves one transaction at a time, so more clients only lengthen its queue. Spread the "
     "changes over more rows, or hold them for less time: fewer round trips, or synchronous_commit.", NULL},
    {"a table's lock", EVENT(LOCK_RELATION), WAIT_LOCK_RELATION, about_relation,
     "No setting bears on that: take the strong lock less often, or for less time.", NULL},
    {"extending a table", EVENT(LOCK_EXTEND), WAIT_LOCK_EXTEND, about_relation,
     "Extension in batches (release 16, or the switch `extension`) bears on that, as does loading "
     "several tables at once.", NULL},
    {"flushing WAL",
     EVENT(WAL_WRITE_LOCK) | EVENT(WAL_WRITE) | EVENT(WAL_SYNC) | EVENT(COMMIT_DELAY),
     NOT_WAITING, about_flushes,
     "synchronous_commit, commit_delay, wal_buffers and the machine's device_flush bear on that. "
     "Clients that commit at the same time share a flush.", NULL},
    {"making new WAL segments", EVENT(WAL_INIT_WRITE) | EVENT(WAL_INIT_SYNC), NOT_WAITING, about_wal,
     "min_wal_size and max_wal_size decide how many segments are recycled instead.", NULL},
    {"inserting WAL", EVENT(WAL_INSERT) | EVENT(WAL_BUF_MAPPING), WAIT_WAL_INSERT, about_wal,
     "wal_buffers bears on that, and full_page_writes and max_wal_size on the amount.", NULL},
    {"reading pages", EVENT(DATA_FILE_READ) | EVENT(BUFFER_IO) | EVENT(BUFFER_IO_LOCK),
     NOT_WAITING, about_reads,
     "shared_buffers bears on that, and the machine's memory on what the kernel can cache.", NULL},
    {"writing pages",
     EVENT(DATA_FILE_WRITE) | EVENT(DATA_FILE_EXTEND) | EVENT(DATA_FILE_FLUSH) |
         EVENT(DATA_FILE_SYNC) | EVENT(CHECKPOINTER_COMM),
     NOT_WAITING, about_writes,
     "shared_buffers and bgwriter_lru_maxpages bear on that, as do the machine's device_write_rate "
     "and dirty_ratio.", NULL},
    {"the clock sweep's lock", EVENT(BUF_FREELIST), WAIT_BUF_FREELIST, about_misses,
     "More shared_buffers means fewer sweeps, and from 9.5 (the switch `clock_sweep`) they take no "
     "such lock.", NULL},
    {"the buffer table's locks", EVENT(BUFFER_MAPPING), WAIT_BUFFER_MAPPING, about_misses,
     "Each miss takes them exclusively, so shared_buffers bears on that, as does the switch "
     "`buffer_partitions`.", NULL},
    {"a page's content lock", EVENT(BUFFER_CONTENT) | EVENT(BUFFER_PIN), WAIT_BUFFER_CONTENT, about_page,
     "No setting bears on that: spread rows (fillfactor) or new keys over more pages, or use "
     "fewer clients.", NULL},
    {"the ProcArray", EVENT(PROC_ARRAY) | EVENT(PROC_ARRAY_GROUP_UPDATE), WAIT_PROC_ARRAY, NULL,
     "Snapshots hold its lock shared and commits need it exclusively. Fewer connections, idle ones "
     "too, bear on that, as do the switches `snapshot` and `group_clear`.", NULL},
    {"assigning XIDs", EVENT(XID_GEN), WAIT_XID_GEN, NULL,
     "Fewer writing transactions and savepoints bear on that; no setting does.", NULL},
    {"the lock manager's table", EVENT(LOCK_MANAGER), WAIT_LOCK_MANAGER, NULL,
     "Waiters for rows go through it, and so do relation locks beyond the fast path's slots, which "
     "max_locks_per_transaction sizes from 18.", NULL},
    {"the pg_xact cache", EVENT(XACT_SLRU) | EVENT(XACT_BUFFER) | EVENT(XACT_GROUP_UPDATE),
     WAIT_XACT_SLRU, about_slru, "Asynchronous commits and old unhinted rows keep it busy.", "transaction"},
    {"the pg_subtrans cache", EVENT(SUBTRANS_SLRU) | EVENT(SUBTRANS_BUFFER),
     WAIT_SUBTRANS_SLRU, about_slru,
     "Snapshots need it while any transaction has over 64 subtransactions, and reach further back "
     "the longer the oldest transaction runs.", "subtransaction"},
    {"the multixact offset cache", EVENT(MULTIXACT_OFFSET_SLRU) | EVENT(MULTIXACT_OFFSET_BUFFER),
     WAIT_MULTIXACT_OFFSET_SLRU, about_slru,
     "Rows that several transactions lock, as foreign keys do, need it, and the more so the longer "
     "the oldest transaction runs.", "multixact_offset"},
    {"the multixact member cache", EVENT(MULTIXACT_MEMBER_SLRU) | EVENT(MULTIXACT_MEMBER_BUFFER),
     WAIT_MULTIXACT_MEMBER_SLRU, about_slru,
     "Rows that several transactions lock, as foreign keys do, need it, and the more so the longer "
     "the oldest transaction runs.", "multixact_member"},
    {"making multixacts", EVENT(MULTIXACT_GEN) | EVENT(MULTIXACT_CREATION), WAIT_MULTIXACT_GEN, NULL,
     "Fewer transactions that lock the same rows at once bear on that, as does the switch "
     "`multixact_gap_wait`.", NULL},
    {"prepared transactions' state",
     EVENT(TWO_PHASE_STATE) | EVENT(TWO_PHASE_FILE_READ) | EVENT(TWO_PHASE_FILE_WRITE) | EVENT(WAL_READ),
     WAIT_TWO_PHASE_STATE, NULL, "The switch `prepared_state` bears on that.", NULL},
    {"checkpoints that the scripts ask for", EVENT(CHECKPOINT_DONE), NOT_WAITING, NULL,
     "Their length follows the dirty part of shared_buffers, and the device.", NULL},
    {"pg_sleep", EVENT(PG_SLEEP), NOT_WAITING, NULL, "More clients would raise it.", NULL},
    {"VACUUM's cost delay", EVENT(VACUUM_DELAY), NOT_WAITING, NULL,
     "vacuum_cost_delay and vacuum_cost_limit bear on that.", NULL},
    {"the lock that VACUUM needs to truncate a table", EVENT(VACUUM_TRUNCATE), NOT_WAITING, NULL,
     "It tries for five seconds, while other transactions use the table.", NULL},
    {"spinlocks", EVENT(SPIN_DELAY), NOT_WAITING, NULL,
     "A process that has spun in vain sleeps for a millisecond or more. Fewer clients bear on that, "
     "as do the switches `lwlock`, `buffer_pin` and `clock_sweep`.", NULL},
    {"synchronized scans", EVENT(SYNC_SCAN), WAIT_SYNC_SCAN, NULL, "synchronize_seqscans bears on that.", NULL},
    {"truncating files", EVENT(DATA_FILE_TRUNCATE), NOT_WAITING, NULL, "No setting bears on that.", NULL},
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

static RankedCause weigh(const Metrics *metrics, const Mechanisms *mechanisms, const Cause *cause)
{
    RankedCause ranked = {.cause = cause};
    double largest = -1;

    for (WaitEvent event = 0; event < WAIT_EVENT_COUNT; event++) {
        double part = part_of_event(metrics, cause, event);
        if (part == 0)
            continue;
        part *= metrics_value(metrics, "wait.%s", wait_event_name(event, mechanisms));
        ranked.share += part;
        if (part > largest) {
            largest = part;
            ranked.event = event;
        }
    }
    return ranked;
}

RankedCause cause_ranked(const Metrics *metrics, const Mechanisms *mechanisms, int rank)
{
    RankedCause order[LENGTH_OF(CAUSES)];

    for (int count = 0; count < LENGTH_OF(CAUSES); count++) {
        RankedCause next = weigh(metrics, mechanisms, &CAUSES[count]);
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

const char *cause_subject(const Evidence *evidence, const Outcome *outcome, RankedCause ranked)
{
    return arena_printf(outcome->arena, "%s (%s)", ranked.cause->subject,
                        wait_event_name(ranked.event, &evidence->scenario->mechanisms));
}

const char *cause_details(const Evidence *evidence, const Outcome *outcome, RankedCause ranked)
{
    const Cause *cause = ranked.cause;
    WaitEvent lock = (int)ranked.event < LWLOCK_KIND_COUNT && cause->lock != NOT_WAITING
                         ? ranked.event
                         : cause->lock;
    return arena_printf(outcome->arena, "%s%s",
                        cause->details ? cause->details(evidence, outcome, cause) : "",
                        lock == NOT_WAITING ? "" : about_holders(evidence, outcome->arena, lock));
}

const char *cause_advice(const Evidence *evidence, const Outcome *outcome, RankedCause ranked)
{
    const Cause *cause = ranked.cause;
    if (!cause->slru)
        return cause->advice;

    const char *format = evidence->scenario->mechanisms.slru_lock == SLRU_LOCK_BANK
                             ? "%s A larger %s_buffers means fewer misses, and more bank locks."
                             : "%s Release 17 has a lock for each bank, and %s_buffers; before it, "
                               "try the switches `slru_lock`, `slru_lookup` and `slru_pages`.";
    return arena_printf(outcome->arena, format, cause->advice, cause->slru);
}
