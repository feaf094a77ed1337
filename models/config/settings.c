#include "models/config/settings.h"

#include <string.h>

enum { SLRU_SIZE_STEP = 16, MOST_AUTOMATIC_IO_HANDLES = 64 };

/* The autovacuum launcher, the slot-sync worker, and six auxiliary processes. */
enum { FIXED_PROCESS_SLOTS = 8 };

static int64_t automatic_slru_pages(const Settings *settings, const Mechanisms *mechanisms)
{
    int64_t share = settings->shared_buffers / 512;
    switch (mechanisms->slru_auto_size) {
    case SLRU_AUTO_UP_TO_32:
        return clamp(share, 4, 32);
    case SLRU_AUTO_UP_TO_128:
        return clamp(share, 4, 128);
    default:
        return clamp(share - share % SLRU_SIZE_STEP, SLRU_SIZE_STEP, 1024);
    }
}

static void resolve_slru(int64_t *pages, int forced, int64_t automatic)
{
    if (forced)
        *pages = forced;
    else if (*pages == 0)
        *pages = automatic;
}

void settings_resolve(Settings *settings, const Mechanisms *mechanisms)
{
    if (settings->wal_buffers < 0)
        settings->wal_buffers = clamp(settings->shared_buffers / 32, 8, 2048);
    settings->wal_buffers = larger(settings->wal_buffers, 4);
    settings->wal_is_minimal = strcmp(settings->wal_level, "minimal") == 0;
    settings->wal_is_logical = strcmp(settings->wal_level, "logical") == 0;
    if (settings->io_max_concurrency < 0)
        settings->io_max_concurrency =
            clamp(settings->shared_buffers / settings_process_slots(settings, mechanisms), 1,
                  MOST_AUTOMATIC_IO_HANDLES);

    int64_t automatic = automatic_slru_pages(settings, mechanisms);
    resolve_slru(&settings->transaction_buffers, mechanisms->transaction_pages, automatic);
    resolve_slru(&settings->subtransaction_buffers, mechanisms->subtransaction_pages, automatic);
    resolve_slru(&settings->multixact_offset_buffers, mechanisms->multixact_offset_pages,
                 automatic);
    resolve_slru(&settings->multixact_member_buffers, mechanisms->multixact_member_pages,
                 automatic);
}

Compression settings_compression(const Settings *settings)
{
    return strcmp(settings->wal_compression, "off") == 0    ? COMPRESSION_OFF
           : strcmp(settings->wal_compression, "lz4") == 0  ? COMPRESSION_LZ4
           : strcmp(settings->wal_compression, "zstd") == 0 ? COMPRESSION_ZSTD
                                                            : COMPRESSION_PGLZ;
}

CommitLevel commit_level_named(const char *name)
{
    return strcmp(name, "off") == 0            ? COMMIT_OFF
           : strcmp(name, "local") == 0        ? COMMIT_LOCAL
           : strcmp(name, "remote_write") == 0 ? COMMIT_REMOTE_WRITE
           : strcmp(name, "remote_apply") == 0 ? COMMIT_REMOTE_APPLY
                                               : COMMIT_ON;
}

IoMethod settings_io_method(const Settings *settings, const Mechanisms *mechanisms)
{
    return !mechanisms->async_reads || strcmp(settings->io_method, "sync") == 0 ? IO_METHOD_SYNC
           : strcmp(settings->io_method, "worker") == 0                         ? IO_METHOD_WORKER
                                                                                : IO_METHOD_URING;
}

int64_t settings_process_slots(const Settings *settings, const Mechanisms *mechanisms)
{
    int64_t autovacuum = settings->autovacuum_worker_slots ? settings->autovacuum_worker_slots
                                                           : settings->autovacuum_max_workers;
    return settings->max_connections + autovacuum + settings->max_worker_processes +
           settings->max_wal_senders + FIXED_PROCESS_SLOTS +
           (mechanisms->async_reads ? MAX_IO_WORKERS : 0);
}
