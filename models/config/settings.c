#include "models/config/settings.h"

#include <string.h>

enum { SLRU_SIZE_STEP = 16 };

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
