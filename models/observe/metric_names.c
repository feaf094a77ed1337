#include "models/observe/metric_names.h"

#include "models/config/stats.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char WAIT[] = "wait.", LWLOCK[] = "lwlock.", STANDBY[] = "standby.";
static const char *const LWLOCK_COUNTS[] = {".shared", ".exclusive", ".blocked", ".wait_seconds"};

/* In a pattern, * stands for the name of a group or a relation, and # for a number. */
/* clang-format off */
#define LATENCY(prefix) prefix "transactions", prefix "latency_avg_ms", prefix "latency_stddev_ms"
#define THROUGHPUT(prefix) LATENCY(prefix), prefix "tps", \
    prefix "latency_p50_ms", prefix "latency_p95_ms", prefix "latency_p99_ms"
#define LIKELY(prefix) prefix "tps", prefix "latency_avg_ms", \
    prefix "latency_p50_ms", prefix "latency_p95_ms", prefix "latency_p99_ms"
#define SLRU_COUNTS(prefix) \
    prefix "blks_hit", prefix "blks_read", prefix "blks_zeroed", prefix "blks_written"

static const char *const PATTERNS[] = {
    THROUGHPUT(""), "simulated_seconds", "cpu_busy", "active_backends", "active.cpu",
    "active.run_queue", "hit_ratio", "buffers_dirty", "heap_blocks", "idx_blocks",
    "drop_buffers_seconds", "multixacts_exhausted_hours", "multixact_members_exhausted_hours",
    "blks_read_at.#", "usagecount.#",
    THROUGHPUT("group.*."), "group.*.seconds", "group.*.connection_seconds",
    "group.*.client_cpu_seconds", "group.*.failed", "group.*.skipped", "group.*.late",
    "group.*.lag_avg_ms", "group.*.lag_max_ms", "group.*.paused_seconds",
    LATENCY("group.*.script.#."), "group.*.script.#.failed", "group.*.script.#.skipped",
    "group.*.script.#.command.#.latency_ms", "group.*.script.#.command.#.failed",
    LIKELY("model_low."), LIKELY("model_low.group.*."), LIKELY("model_high."), LIKELY("model_high.group.*."),
    LIKELY("model_low.standby."), LIKELY("model_high.standby."),
    "model_error.low", "model_error.high", "model_error.gain", "model_error.gain_share",
    "relation.*.blks_hit", "relation.*.blks_read", "relation.*.blks_read_at.#",
    "standby.replay_lag_ms", "standby.replay_lag_bytes", "standby.replay_lag_max_ms", "standby.catch_up_seconds",
    "standby.replayed_bytes", "standby.conflicts", "standby.conflicts.snapshot",
    "standby.conflicts.lock", "standby.conflicts.bufferpin", "standby.conflicts.deadlock",
    "standby.startup.hits", "standby.startup.reads", "standby.startup.writes",
    "standby.startup.evictions", "standby.startup.busy", "standby.startup.conflict_seconds",
    "standby.overflowed_snapshots", "standby.min_recovery_point_updates", "standby.latency_max_ms",
#define X(name) #name,
    COUNTERS(X, X)
#undef X
#define X(kind, name) SLRU_COUNTS("slru." name "."), "slru." name ".blks_read_at.#",
    SLRU_KINDS(X)
#undef X
};

/* These are left out when they are 0, as the waits and the LWLocks' counts are. */
static const char *const SPARSE_PATTERNS[] = {
    "multixacts_per_second", "multixact_members_per_second", "io_workers_busy",
    "standby.startup.wait.*",
#define X(kind, name) SLRU_COUNTS("slru_bank." name ".#."),
    SLRU_KINDS(X)
#undef X
};
/* clang-format on */

static bool fits(const char *pattern, const char *name)
{
    for (; *pattern; pattern++) {
        size_t length = *pattern == '*'   ? strcspn(name, ".")
                        : *pattern == '#' ? strspn(name, "0123456789")
                                          : *pattern == *name;
        if (length == 0)
            return false;
        name += length;
    }
    return !*name;
}

static bool fits_any(const char *const *patterns, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        if (fits(patterns[i], name))
            return true;
    return false;
}

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* A standby has each of a server's metrics, after a prefix. */
static const char *without_server(const char *name)
{
    return starts_with(name, STANDBY) ? name + strlen(STANDBY) : name;
}

/* If the metric is about the event, under any release's name, what follows that name; or NULL. */
static const char *after_event(const char *name, WaitEvent event)
{
    bool is_lwlock = (int)event < LWLOCK_KIND_COUNT && starts_with(name, LWLOCK);
    if (!is_lwlock && !starts_with(name, WAIT))
        return NULL;

    const char *own = strchr(name, '.') + 1;
    size_t length = strcspn(own, ".");
    for (int era = 0; era < WAIT_NAME_ERAS; era++) {
        const char *known = wait_event_name_in(event, era);
        known = is_lwlock ? strchr(known, ':') + 1 : known;
        if (strncasecmp(known, own, length) == 0 && !known[length])
            return own + length;
    }
    return NULL;
}

/* WAIT_EVENT_COUNT if the name is neither a wait nor a count of an LWLock. */
static WaitEvent event_of(const char *name)
{
    bool is_wait = starts_with(name, WAIT);
    if (!is_wait && !starts_with(name, LWLOCK))
        return WAIT_EVENT_COUNT;

    for (WaitEvent event = 0; event < WAIT_EVENT_COUNT; event++) {
        const char *rest = after_event(name, event);
        if (rest && (is_wait ? !*rest : fits_any(LWLOCK_COUNTS, LENGTH_OF(LWLOCK_COUNTS), rest)))
            return event;
    }
    return WAIT_EVENT_COUNT;
}

/* io.TYPE.CONTEXT.COUNT */
#define X(id, name) name,
static const char *const IO_TYPES[] = {BACKEND_TYPES(X)}, *const IO_CONTEXT_NAMES[] = {
                                                              IO_CONTEXTS(X)};
#undef X
#define X(name) #name,
static const char *const IO_COUNT_NAMES[] = {IO_COUNTS(X)};
#undef X

enum {
    IO_NAMES = BACKEND_TYPE_COUNT * IO_CONTEXT_COUNT * LENGTH_OF(IO_COUNT_NAMES),
    IO_NAME_BYTES = 64
};

static const char *io_name(int number, char *text)
{
    int row = number / LENGTH_OF(IO_COUNT_NAMES);
    snprintf(text, IO_NAME_BYTES, "io.%s.%s.%s", IO_TYPES[row / IO_CONTEXT_COUNT],
             IO_CONTEXT_NAMES[row % IO_CONTEXT_COUNT],
             IO_COUNT_NAMES[number % LENGTH_OF(IO_COUNT_NAMES)]);
    return text;
}

bool metric_is_zero_if_absent(const char *name)
{
    const char *own = without_server(name);
    char text[IO_NAME_BYTES];

    for (int i = 0; i < IO_NAMES && starts_with(own, "io."); i++)
        if (strcmp(own, io_name(i, text)) == 0)
            return true;
    return event_of(own) != WAIT_EVENT_COUNT ||
           fits_any(SPARSE_PATTERNS, LENGTH_OF(SPARSE_PATTERNS), own) ||
           fits_any(SPARSE_PATTERNS, LENGTH_OF(SPARSE_PATTERNS), name);
}

bool metric_is_defined(const char *name)
{
    return fits_any(PATTERNS, LENGTH_OF(PATTERNS), name) ||
           fits_any(PATTERNS, LENGTH_OF(PATTERNS), without_server(name)) ||
           metric_is_zero_if_absent(name);
}

const Metric *metrics_find_renamed(const Metrics *metrics, const char *name)
{
    bool of_standby = starts_with(name, STANDBY);
    name = without_server(name);
    bool is_wait = starts_with(name, WAIT);
    WaitEvent event = event_of(name);
    const char *rest = event == WAIT_EVENT_COUNT ? NULL : after_event(name, event);
    /* From 14 the wait for another's I/O is on a condition variable, and before it on an LWLock. */
    WaitEvent twin = event == WAIT_BUFFER_IO        ? WAIT_BUFFER_IO_LOCK
                     : event == WAIT_BUFFER_IO_LOCK ? WAIT_BUFFER_IO
                                                    : event;

    for (int i = 0; i < metrics->count && (is_wait || rest); i++) {
        if (starts_with(metrics->items[i].name, STANDBY) != of_standby)
            continue;
        const char *other = without_server(metrics->items[i].name);
        /* A real server has more waits than the models, and 17 changed the capitals of many. */
        if (is_wait && strcasecmp(other, name) == 0)
            return &metrics->items[i];
        const char *its_rest = rest ? after_event(other, event) : NULL;
        if (rest && !its_rest)
            its_rest = after_event(other, twin);
        if (its_rest && strcmp(its_rest, rest) == 0)
            return &metrics->items[i];
    }
    return NULL;
}

Sentences metric_fixed_names(Arena *arena)
{
    Sentences names = {0};

    for (int i = 0; i < IO_NAMES; i++)
        VECTOR_ADD(arena, names) = io_name(i, arena_alloc(arena, IO_NAME_BYTES));
    for (int i = 0; i < LENGTH_OF(PATTERNS); i++)
        if (!strpbrk(PATTERNS[i], "*#"))
            VECTOR_ADD(arena, names) = PATTERNS[i];
    for (int i = 0; i < LENGTH_OF(SPARSE_PATTERNS); i++)
        if (!strpbrk(SPARSE_PATTERNS[i], "*#"))
            VECTOR_ADD(arena, names) = SPARSE_PATTERNS[i];
    for (int era = WAIT_NAME_ERAS - 1; era >= 0; era--) {
        for (int event = 0; event < WAIT_EVENT_COUNT; event++) {
            const char *name = wait_event_name_in(event, era);
            VECTOR_ADD(arena, names) = arena_printf(arena, "%s%s", WAIT, name);
            for (int i = 0; i < LENGTH_OF(LWLOCK_COUNTS) && event < LWLOCK_KIND_COUNT; i++)
                VECTOR_ADD(arena, names) =
                    arena_printf(arena, "%s%s%s", LWLOCK, strchr(name, ':') + 1, LWLOCK_COUNTS[i]);
        }
    }
    return names;
}
