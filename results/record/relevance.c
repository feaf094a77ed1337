#include "results/record/relevance.h"

#include "results/record/text.h"

#include <glib.h>
#include <string.h>

/* Settings and switches that cannot matter if all the metrics are 0. Both are lists of patterns. */
typedef struct Rule {
    const char *names, *metrics;
    const char *finding;
} Rule;

/* clang-format off */
static const Rule RULES[] = {
    {"multixact_*", "multixacts slru.multixact_*",
     "made no multixacts"},
    {"subtransaction subtransaction_buffers", "slru.subtransaction.blks_hit slru.subtransaction.blks_read",
     "never looked in pg_subtrans"},
    {"transaction transaction_buffers group_xact_update group_clear", "xids slru.transaction.*",
     "was given no XIDs"},
    {"slru_*", "xids slru.*",
     "used no SLRU cache"},
    {"synchronous_commit commit_* fsync full_page_writes wal_buffers wal_writer_* wal_format wal_crc "
     "wal_insert_locks wal_progress "
     "walwriter_wake *_wal_size checkpoint_*", "wal_records buffers_checkpoint",
     "wrote no WAL"},
    {"io_method io_workers io_max_concurrency io_*combine_limit", "stream_reads",
     "read no page through a read stream"},
    {"checkpoint_flush_after checkpoint_order", "buffers_checkpoint",
     "gave the checkpointer nothing to write"},
    {"bgwriter_* backend_flush_after", "buffers_backend buffers_clean",
     "never had to write a page to free its buffer"},
    {"eviction clock_sweep max_usage_count bgreclaimer buffer_miss", "buffers_alloc",
     "never needed a buffer for a new page"},
    {"autovacuum* vacuum_* btree_*", "n_tup_* vacuums xids",
     "changed no rows"},
    {"drop_buffers* truncate_scan", "drop_buffers_seconds",
     "dropped and truncated nothing"},
    {"deadlock_timeout", "wait.Lock:*",
     "never waited for a heavyweight lock"},
};
/* clang-format on */

/* A standby has its primary's settings, so its metrics count too. */
static bool all_zero(const Metrics *metrics, const char *patterns)
{
    for (int i = 0; i < metrics->count; i++) {
        const char *name = metrics->items[i].name;
        name += g_str_has_prefix(name, "standby.") ? strlen("standby.") : 0;
        if (metrics->items[i].value != 0 && matches_any(patterns, name))
            return false;
    }
    return true;
}

/* NULL if what the path sets may matter. */
static const char *explain_path(Arena *arena, const Metrics *metrics, const char *path)
{
    const char *dot = strrchr(path, '.');
    if (dot && !g_str_has_prefix(path, "postgres."))
        return NULL;
    const char *name = dot ? dot + 1 : path;
    const char *shown = strstr(path, "slru_pages.") ? strstr(path, "slru_pages.") : name;

    if (strcmp(name, "shared_buffers") == 0 && all_zero(metrics, "*_blks_read slru.*.blks_read"))
        return "This workload found every page in the pool, so more shared_buffers cannot save it "
               "a read.";
    for (const Rule *rule = RULES; rule < RULES + LENGTH_OF(RULES); rule++)
        if (matches_any(rule->names, name) && all_zero(metrics, rule->metrics))
            return arena_printf(arena, "This workload %s, so %s cannot matter.", rule->finding,
                                shown);
    return NULL;
}

Sentences run_diagnosis(Arena *arena, const Run *run)
{
    const Outcome *outcome = run->outcome;
    Sentences sentences = {0};

    VECTOR_ADD_ALL(arena, sentences, outcome->diagnosis);
    /* A real server does not count all of these, so an absent metric proves nothing there. */
    for (int i = 0; i < run->sweep->axes.count && !run->sweep->measured; i++) {
        const SweepAxis *axis = &run->sweep->axes.items[i];
        g_auto(GStrv) paths =
            g_strsplit(axis->paths && *axis->paths ? axis->paths : axis->name, "\n", -1);
        for (char **path = paths; *path; path++) {
            const char *sentence = explain_path(arena, &outcome->metrics, *path);
            if (sentence)
                VECTOR_ADD(arena, sentences) = sentence;
        }
    }
    return sentences;
}
