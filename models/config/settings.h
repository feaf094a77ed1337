/*
 * The PostgreSQL settings that the models honour. Any other real setting is accepted with a note.
 *
 * Each row gives the field's type, the setting's name, the unit that the field is kept in, and the
 * value that stands for the behaviour of a release that lacks the setting. Types, ranges and
 * defaults by release come from the server's own catalogue (tools/input/settings.csv).
 * An enumeration is kept as its canonical text.
 */
#pragma once

#include "models/config/mechanisms.h"

enum { PAGE_BYTES = 8192 };

typedef const char *SettingText;

/* clang-format off */
/* Those of planning and running a query, which a script's SET can change too. */
#define QUERY_SETTINGS(X) \
    X(int64_t,     commit_delay,                           "",    "0") \
    X(int64_t,     commit_siblings,                        "",    "5") \
    X(double,      cpu_index_tuple_cost,                   "",    "0.005") \
    X(double,      cpu_operator_cost,                      "",    "0.0025") \
    X(double,      cpu_tuple_cost,                         "",    "0.01") \
    X(int64_t,     deadlock_timeout,                       "ms",  "1000") \
    X(int64_t,     default_statistics_target,              "",    "100") \
    X(int64_t,     effective_cache_size,                   "8kB", "524288") \
    X(int64_t,     effective_io_concurrency,               "",    "1") \
    X(bool,        enable_bitmapscan,                      "",    "on") \
    X(bool,        enable_hashagg,                         "",    "on") \
    X(bool,        enable_hashjoin,                        "",    "on") \
    X(bool,        enable_incremental_sort,                "",    "off") \
    X(bool,        enable_indexonlyscan,                   "",    "on") \
    X(bool,        enable_indexscan,                       "",    "on") \
    X(bool,        enable_material,                        "",    "on") \
    X(bool,        enable_memoize,                         "",    "off") \
    X(bool,        enable_mergejoin,                       "",    "on") \
    X(bool,        enable_nestloop,                        "",    "on") \
    X(bool,        enable_seqscan,                         "",    "on") \
    X(bool,        enable_sort,                            "",    "on") \
    X(double,      hash_mem_multiplier,                    "",    "1") \
    X(int64_t,     io_combine_limit,                       "8kB", "16") \
    X(int64_t,     maintenance_io_concurrency,             "",    "10") \
    X(int64_t,     max_parallel_workers,                   "",    "8") \
    X(int64_t,     max_parallel_workers_per_gather,        "",    "0") \
    X(int64_t,     min_parallel_table_scan_size,           "8kB", "1024") \
    X(double,      parallel_setup_cost,                    "",    "1000") \
    X(double,      parallel_tuple_cost,                    "",    "0.1") \
    X(int64_t,     notify_buffers,                         "8kB", "8") \
    X(SettingText, plan_cache_mode,                        "",    "auto") \
    X(double,      random_page_cost,                       "",    "4") \
    X(double,      seq_page_cost,                          "",    "1") \
    X(bool,        synchronize_seqscans,                   "",    "on") \
    X(double,      vacuum_cost_delay,                      "ms",  "0") \
    X(int64_t,     vacuum_cost_limit,                      "",    "200") \
    X(SettingText, wal_compression,                        "",    "off") \
    X(int64_t,     wal_skip_threshold,                     "kB",  "0") \
    X(int64_t,     work_mem,                               "kB",  "4096")

#define MODELLED_SETTINGS(X) \
    QUERY_SETTINGS(X) \
    X(bool,        autovacuum,                             "",    "on") \
    X(double,      autovacuum_analyze_scale_factor,        "",    "0.1") \
    X(int64_t,     autovacuum_analyze_threshold,           "",    "50") \
    X(int64_t,     autovacuum_freeze_max_age,              "",    "200000000") \
    X(int64_t,     autovacuum_max_workers,                 "",    "3") \
    X(int64_t,     autovacuum_multixact_freeze_max_age,    "",    "400000000") \
    X(int64_t,     autovacuum_naptime,                     "s",   "60") \
    X(double,      autovacuum_vacuum_cost_delay,           "ms",  "20") \
    X(int64_t,     autovacuum_vacuum_cost_limit,           "",    "-1") \
    X(double,      autovacuum_vacuum_insert_scale_factor,  "",    "0") \
    X(int64_t,     autovacuum_vacuum_insert_threshold,     "",    "-1") \
    X(int64_t,     autovacuum_vacuum_max_threshold,        "",    "-1") \
    X(double,      autovacuum_vacuum_scale_factor,         "",    "0.2") \
    X(int64_t,     autovacuum_vacuum_threshold,            "",    "50") \
    X(int64_t,     autovacuum_worker_slots,                "",    "0") \
    X(int64_t,     backend_flush_after,                    "8kB", "0") \
    X(int64_t,     bgwriter_delay,                         "ms",  "200") \
    X(int64_t,     bgwriter_flush_after,                   "8kB", "0") \
    X(int64_t,     bgwriter_lru_maxpages,                  "",    "100") \
    X(double,      bgwriter_lru_multiplier,                "",    "2") \
    X(double,      checkpoint_completion_target,           "",    "0.5") \
    X(int64_t,     checkpoint_flush_after,                 "8kB", "0") \
    X(int64_t,     checkpoint_segments,                    "",    "3") \
    X(int64_t,     checkpoint_timeout,                     "s",   "300") \
    X(bool,        data_checksums,                         "",    "off") \
    X(SettingText, default_transaction_isolation,          "",    "read committed") \
    X(bool,        fsync,                                  "",    "on") \
    X(bool,        full_page_writes,                       "",    "on") \
    X(bool,        hot_standby,                            "",    "on") \
    X(bool,        hot_standby_feedback,                   "",    "off") \
    X(SettingText, huge_pages,                             "",    "try") \
    X(int64_t,     io_max_combine_limit,                   "8kB", "128") \
    X(int64_t,     io_max_concurrency,                     "",    "-1") \
    X(SettingText, io_method,                              "",    "worker") \
    X(int64_t,     io_workers,                             "",    "3") \
    X(int64_t,     max_connections,                        "",    "100") \
    X(int64_t,     max_locks_per_transaction,              "",    "64") \
    X(int64_t,     max_prepared_transactions,              "",    "0") \
    X(int64_t,     max_standby_streaming_delay,            "ms",  "30000") \
    X(int64_t,     max_wal_senders,                        "",    "10") \
    X(int64_t,     max_wal_size,                           "MB",  "1024") \
    X(int64_t,     max_worker_processes,                   "",    "8") \
    X(int64_t,     min_wal_size,                           "MB",  "80") \
    X(int64_t,     multixact_member_buffers,               "8kB", "16") \
    X(int64_t,     multixact_offset_buffers,               "8kB", "8") \
    X(int64_t,     recovery_min_apply_delay,               "ms",  "0") \
    X(SettingText, recovery_prefetch,                      "",    "off") \
    X(int64_t,     shared_buffers,                         "8kB", "16384") \
    X(int64_t,     subtransaction_buffers,                 "8kB", "32") \
    X(SettingText, synchronous_commit,                     "",    "on") \
    X(int64_t,     temp_buffers,                           "8kB", "1024") \
    X(int64_t,     transaction_buffers,                    "8kB", "0") \
    X(int64_t,     vacuum_buffer_usage_limit,              "kB",  "256") \
    X(int64_t,     vacuum_cost_page_dirty,                 "",    "20") \
    X(int64_t,     vacuum_cost_page_hit,                   "",    "1") \
    X(int64_t,     vacuum_cost_page_miss,                  "",    "10") \
    X(int64_t,     vacuum_failsafe_age,                    "",    "2147483647") \
    X(int64_t,     vacuum_freeze_min_age,                  "",    "50000000") \
    X(int64_t,     vacuum_freeze_table_age,                "",    "150000000") \
    X(double,      vacuum_max_eager_freeze_failure_rate,   "",    "0") \
    X(int64_t,     vacuum_multixact_failsafe_age,          "",    "2147483647") \
    X(int64_t,     vacuum_multixact_freeze_min_age,        "",    "5000000") \
    X(int64_t,     vacuum_multixact_freeze_table_age,      "",    "150000000") \
    X(bool,        vacuum_truncate,                        "",    "on") \
    X(int64_t,     wal_buffers,                            "8kB", "-1") \
    X(int64_t,     wal_decode_buffer_size,                 "B",   "524288") \
    X(SettingText, wal_level,                              "",    "replica") \
    X(bool,        wal_log_hints,                          "",    "off") \
    X(int64_t,     wal_receiver_status_interval,           "s",   "10") \
    X(int64_t,     wal_writer_delay,                       "ms",  "200") \
    X(int64_t,     wal_writer_flush_after,                 "8kB", "0")
/* clang-format on */

typedef enum Compression {
    COMPRESSION_OFF,
    COMPRESSION_PGLZ,
    COMPRESSION_LZ4,
    COMPRESSION_ZSTD,
    COMPRESSION_METHODS
} Compression;

/* The values of synchronous_commit. The first two are also its Boolean ones. */
typedef enum CommitLevel {
    COMMIT_OFF,
    COMMIT_ON,
    COMMIT_LOCAL,
    COMMIT_REMOTE_WRITE,
    COMMIT_REMOTE_APPLY
} CommitLevel;

typedef enum IoMethod { IO_METHOD_SYNC, IO_METHOD_WORKER, IO_METHOD_URING } IoMethod;

enum { MAX_IO_WORKERS = 32, MAX_COMBINED_PAGES = 128 };

typedef struct Settings {
#define X(Type, name, unit, when_absent) Type name;
    MODELLED_SETTINGS(X)
#undef X
    /* What wal_level says, for the paths that cannot afford to read text. */
    bool wal_is_minimal, wal_is_logical;
} Settings;

/* What SET does: one field takes the value that it has in `source`, or for NULL the server's. */
typedef struct SettingChange {
    size_t offset, bytes;
    const Settings *source;
} SettingChange;

/*
 * Replaces the values that mean "automatic" (wal_buffers, io_max_concurrency, the SLRU sizes) with
 * what the server would choose, and applies the slru_pages switches. The models see only resolved
 * settings.
 */
void settings_resolve(Settings *settings, const Mechanisms *mechanisms);

Compression settings_compression(const Settings *settings);

/* Any other name is COMMIT_ON. */
CommitLevel commit_level_named(const char *name);

/* A release without asynchronous reads has IO_METHOD_SYNC. */
IoMethod settings_io_method(const Settings *settings, const Mechanisms *mechanisms);

/* The most pages that one call reads. */
static inline int settings_combine_limit(const Settings *settings)
{
    return (int)smaller(settings->io_combine_limit, settings->io_max_combine_limit);
}

/* MaxBackends and the auxiliary processes. A process may pin its share of the pool among these. */
int64_t settings_process_slots(const Settings *settings, const Mechanisms *mechanisms);
