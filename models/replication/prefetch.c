/*
 * recovery_prefetch (xlogprefetcher.c). The startup process looks through the records ahead, and
 * asks the kernel for the pages that it will have to read, so that the device works on several at
 * once. It cannot tell when one has arrived, and counts it as in flight until it is replayed.
 */
#include "models/replication/standby_state.h"

#include <string.h>

enum { BLOCKS_AHEAD_PER_READ = 4 };

void prefetch_init(Standby *standby)
{
    const Settings *settings = &standby->server->instance->settings;

    window_init(&standby->prefetcher.queue, sizeof(Prefetched), 0);
    if (strcmp(settings->recovery_prefetch, "off") != 0)
        standby->prefetcher.depth = (int)settings->maintenance_io_concurrency;
}

/* XLogPrefetcherNextBlock, for one block of a record. */
static Prefetched look_at(Standby *standby, const Streamed *streamed, const WalBlock *block)
{
    Prefetcher *prefetcher = &standby->prefetcher;
    BufferUser *user = &standby->startup.buffers;
    const Fork *fork = redo_find_target(standby, block).fork;
    Prefetched found = {.streamed = streamed};

    if (!fork || (fork->kind != FORK_HEAP && fork->kind != FORK_INDEX) || block->has_image ||
        block->rebuilt)
        return found;
    found.tag = (PageTag){fork->number, block->block};
    for (int i = 0; i < RECENT_BLOCKS; i++)
        if (page_tag_equal(prefetcher->recent[i], found.tag))
            return found;
    prefetcher->recent[prefetcher->next_recent] = found.tag;
    prefetcher->next_recent = (prefetcher->next_recent + 1) % RECENT_BLOCKS;

    if (block->block < fork->blocks) {
        found.is_read = buffer_prefetch(user, fork, block->block);
        found.recent = buffer_table_lookup(&user->pool->table, found.tag);
    }
    return found;
}

/* lrq_prefetch, within the WAL that has arrived and that the decoding buffer can hold. */
void prefetch_ahead(Standby *standby, const Streamed *next)
{
    Prefetcher *prefetcher = &standby->prefetcher;
    Window *queue = &prefetcher->queue;
    Lsn limit = smaller(standby->flushed,
                        next->end + standby->startup.proc.settings->wal_decode_buffer_size);

    while (prefetcher->reads < prefetcher->depth &&
           queue->end - queue->first < BLOCKS_AHEAD_PER_READ * prefetcher->depth) {
        const Streamed *ahead = prefetcher->decoded ? prefetcher->decoded->next : next;
        if (!ahead || ahead->end > limit)
            return;
        prefetcher->decoded = ahead;
        for (int i = 0; i < ahead->record.block_count; i++) {
            Prefetched found = look_at(standby, ahead, &ahead->blocks[i]);
            *(Prefetched *)window_add(queue, standby->startup.arena) = found;
            prefetcher->reads += found.is_read;
        }
    }
}

/*
 * ReadRecentBuffer: pins the buffer in which the prefetcher saw the page, if it is still there.
 * That is not a use for the clock sweep, nor a hit in pg_stat_io.
 */
Buffer *prefetch_pin_recent(Standby *standby, const Streamed *streamed, PageTag tag)
{
    const Window *queue = &standby->prefetcher.queue;
    BufferUser *user = &standby->startup.buffers;

    for (int64_t at = queue->first; at < queue->end; at++) {
        const Prefetched *found = window_at(queue, at);
        if (found->streamed != streamed)
            break;
        if (found->recent && page_tag_equal(found->recent->tag, tag) &&
            page_tag_equal(found->tag, tag) && found->recent->flags & BUFFER_VALID) {
            Buffer *buffer = buffer_pin_locked(user, found->recent);
            buffer_write_header(user, buffer);
            return buffer;
        }
    }
    return NULL;
}

/* lrq_complete_lsn */
void prefetch_pass(Standby *standby, const Streamed *replayed)
{
    Prefetcher *prefetcher = &standby->prefetcher;
    Window *queue = &prefetcher->queue;

    for (; queue->first < queue->end; queue->first++) {
        const Prefetched *found = window_at(queue, queue->first);
        if (found->streamed != replayed)
            break;
        prefetcher->reads -= found->is_read;
    }
    if (prefetcher->decoded == replayed)
        prefetcher->decoded = NULL;
}
