/*
 *      queue:  [ pinned, oldest first ][ forwarded ]
 *                                      [ pending: neighbours that will make one read ]
 *
 * `distance` limits the pinned and the pending pages together. A read that stops short, at a page
 * that needs none, has pinned some pending pages already. Those are forwarded to the next read.
 */
#include "models/buffer/read_stream.h"

#include "models/buffer/aio.h"
#include "models/buffer/buffer_io.h"
#include "models/buffer/estimate/shadow.h"
#include "models/buffer/ring.h"

#include <string.h>

enum {
    PINS_ASSUMED = 8, /* REFCOUNT_ARRAY_ENTRIES: a process does not count its first pins */
    PAGES_PER_ADVISED_READ = 4, /* what a stream without asynchronous reads plans for */
    LEAST_ENTRIES_MOVED = 32,
};

typedef struct Entry {
    Buffer *buffer; /* NULL if the page was only prefetched */
    Block block;
    int16_t unread; /* at the first page of a read that has yet to be waited for: its length */
    bool advised;
} Entry;

struct ReadStream {
    BufferUser *user;
    Fork *fork;
    Ring *strategy, *ring; /* the second is NULL unless the first has buffers */
    ReadStreamCallback *next_block;
    void *context;

    bool pins_ahead; /* or else it only prefetches */
    bool looks_far;  /* by the rules that came with asynchronous reads, whatever io_method is */
    bool asynchronous, advises, batches;
    int combine_limit, most_reads, most_distance;

    int distance;
    bool ended;
    VECTOR(Entry) queue;
    int oldest, pinned, reads;
    Block pending_block, put_back;
    int pending;
    Block sequel;        /* the block after its last read */
    Block advised_until; /* the first block of a run that gets advice until the scan reaches it */
};

/* GetAdditionalPinLimit */
static int pins_to_spare(const BufferUser *user)
{
    return (int)larger(user->pool->pin_limit - larger(user->pins.count, PINS_ASSUMED), 0);
}

/* read_stream_begin_impl */
ReadStream *read_stream_begin(BufferUser *user, StreamKind kind, Fork *fork, Ring *ring,
                              ReadStreamCallback *next_block, void *context)
{
    const BufferPool *pool = user->pool;
    const Mechanisms *mechanisms = &pool->instance->mechanisms;
    const Settings *settings = user->proc->settings;
    bool is_query = kind == STREAM_SEQ_SCAN || kind == STREAM_BITMAP_SCAN;
    int concurrency =
        (int)(is_query ? settings->effective_io_concurrency : settings->maintenance_io_concurrency);
    ReadStream *stream = ARENA_NEW(pool->instance->arena, ReadStream);

    *stream = (ReadStream){user,
                           fork,
                           ring,
                           ring_has_buffers(ring) ? ring : NULL,
                           next_block,
                           context,
                           .put_back = NO_BLOCK,
                           .sequel = NO_BLOCK,
                           .advised_until = NO_BLOCK};
    if (fork->local)
        return stream;
    stream->pins_ahead =
        mechanisms->read_streams >=
        (kind == STREAM_SEQ_SCAN || kind == STREAM_ANALYZE ? READ_STREAMS_SCANS : READ_STREAMS_ALL);
    if (!stream->pins_ahead) {
        if (kind == STREAM_BITMAP_SCAN)
            stream->most_distance = concurrency;
        if (kind == STREAM_ANALYZE && mechanisms->prefetch >= PREFETCH_ANALYZE)
            stream->distance = stream->most_distance = concurrency;
        return stream;
    }

    /* Advice would only get in the way of the kernel's read-ahead for a sequential scan. */
    stream->looks_far = mechanisms->async_reads;
    stream->asynchronous = pool->io_method != IO_METHOD_SYNC && concurrency > 0;
    stream->advises =
        pool->io_method == IO_METHOD_SYNC && concurrency > 0 && kind != STREAM_SEQ_SCAN;
    stream->batches = is_query;
    stream->combine_limit = settings_combine_limit(settings);
    stream->most_reads = (int)larger(concurrency, 1);

    int64_t most =
        stream->looks_far
            ? smaller((concurrency + 1) * stream->combine_limit, pool->pin_limit)
            : smaller(larger(PAGES_PER_ADVISED_READ * concurrency, stream->combine_limit),
                      pins_to_spare(user));
    if (stream->ring)
        most = smaller(most, ring_pin_limit(ring));
    stream->most_distance = (int)larger(most, 1);
    stream->distance = kind == STREAM_INDEX_VACUUM
                           ? (int)smaller(stream->combine_limit, stream->most_distance)
                           : 1;
    return stream;
}

static Entry take_oldest(ReadStream *stream)
{
    Entry entry = stream->queue.items[stream->oldest++];
    int left = stream->queue.count - stream->oldest;

    if (left == 0 || stream->oldest >= larger(left, LEAST_ENTRIES_MOVED)) {
        memmove(stream->queue.items, stream->queue.items + stream->oldest, left * sizeof(Entry));
        stream->queue.count = left;
        stream->oldest = 0;
    }
    return entry;
}

/* BitmapPrefetch, and ANALYZE's like it. The distance grows 0, 1, 2, 4 and so on. */
static Buffer *read_and_prefetch(ReadStream *stream)
{
    Block block = stream->queue.count > 0 ? take_oldest(stream).block
                  : stream->ended         ? NO_BLOCK
                                          : stream->next_block(stream->context);
    if (block == NO_BLOCK) {
        stream->ended = false;
        return NULL;
    }

    Buffer *buffer = buffer_read(stream->user, stream->fork, block, stream->strategy);
    while (!stream->ended && stream->queue.count - stream->oldest < stream->distance) {
        block = stream->next_block(stream->context);
        stream->ended = block == NO_BLOCK;
        if (stream->ended)
            break;
        VECTOR_ADD(stream->user->pool->instance->arena, stream->queue) = (Entry){.block = block};
        buffer_prefetch(stream->user, stream->fork, block);
    }
    stream->distance = (int)smaller(larger(2 * stream->distance, 1), stream->most_distance);
    return buffer;
}

/*
 * Advice is of no use for a read that follows at once, nor for one that continues the last, which
 * the kernel sees coming. But it cannot before the scan has reached the run, so 18 advises till
 * then.
 */
static bool wants_advice(ReadStream *stream)
{
    if (!stream->advises)
        return false;
    if (stream->pending_block == stream->sequel)
        return stream->looks_far && stream->advised_until != NO_BLOCK;
    stream->advised_until = stream->pending_block;
    return stream->pinned > 0 || stream->sequel != NO_BLOCK;
}

/*
 * read_stream_start_pending_read, with StartReadBuffers: takes one hit, or one read, from the front
 * of the pending pages. Returns false if the process may not pin that many now.
 */
static bool start_pending(ReadStream *stream)
{
    BufferUser *user = stream->user;
    int first = stream->oldest + stream->pinned;
    int wanted = stream->pending;
    int allowed = pins_to_spare(user) + stream->queue.count - first;
    bool advised = wants_advice(stream);

    if (stream->looks_far && allowed < wanted) {
        stream->distance = (int)clamp(stream->pinned + allowed, 1, stream->distance);
        if (stream->pinned > 0)
            return false;
        wanted = (int)larger(allowed, 1);
    }

    Buffer *missing[MAX_COMBINED_PAGES];
    int pages = 0;
    for (; pages < wanted; pages++) {
        if (first + pages == stream->queue.count) {
            Buffer *buffer =
                buffer_pin_page(user, stream->fork, stream->pending_block + pages, stream->ring);
            VECTOR_ADD(user->pool->instance->arena, stream->queue) = (Entry){.buffer = buffer};
        }
        missing[pages] = stream->queue.items[first + pages].buffer;
        if (missing[pages]->descriptor->flags & BUFFER_VALID)
            break;
    }

    if (pages == 0)
        buffer_count_hit(user, stream->fork, stream->ring);
    else if (stream->asynchronous)
        pages = buffer_claim_reads(user, stream->fork, stream->ring, missing, pages);

    if (pages == 0) {
        stream->distance -= stream->distance > 1;
        pages = 1;
    } else {
        if (stream->asynchronous)
            aio_stage(user, stream->fork, missing, pages);
        if (advised)
            buffer_advise(user, stream->fork, stream->pending_block, pages);
        if (!stream->batches)
            aio_submit(user);
        stream->queue.items[first].unread = (int16_t)pages;
        stream->queue.items[first].advised = advised;
        stream->reads++;
        user->pool->instance->stats.stream_reads++;
        stream->sequel = stream->pending_block + pages;
    }
    stream->pinned += pages;
    stream->pending_block += pages;
    stream->pending -= pages;
    return true;
}

/* read_stream_look_ahead */
static void look_ahead(ReadStream *stream)
{
    while (!stream->ended && stream->reads < stream->most_reads &&
           stream->pinned + stream->pending < stream->distance) {
        if (stream->pending == stream->combine_limit) {
            start_pending(stream);
            continue;
        }
        Block block =
            stream->put_back != NO_BLOCK ? stream->put_back : stream->next_block(stream->context);
        stream->put_back = NO_BLOCK;
        stream->ended = block == NO_BLOCK;
        if (stream->ended)
            break;

        /* A block that does not continue the pending read has to wait until that has started. */
        while (stream->pending > 0 && block != stream->pending_block + stream->pending) {
            if (!start_pending(stream) || stream->reads == stream->most_reads) {
                stream->put_back = block;
                return;
            }
        }
        if (stream->pending++ == 0)
            stream->pending_block = block;
    }

    /* A short read is left to grow, as long as the scan has other pages to go on with. */
    if (stream->pending > 0 && stream->reads < stream->most_reads &&
        (stream->pending == stream->combine_limit || stream->ended ||
         (stream->pinned == 0 && stream->pending >= stream->distance)))
        start_pending(stream);
}

/* WaitReadBuffers, which does the read itself unless that was started. */
static void wait_for_oldest(ReadStream *stream)
{
    const Entry *entries = &stream->queue.items[stream->oldest];
    Buffer *buffers[MAX_COMBINED_PAGES];

    if (stream->asynchronous) {
        buffer_wait_for_io(stream->user, entries[entries->unread - 1].buffer);
    } else {
        for (int i = 0; i < entries->unread; i++)
            buffers[i] = entries[i].buffer;
        buffer_fill(stream->user, stream->fork, stream->ring, buffers, entries->unread);
    }
    stream->reads--;
    if (buffer_block(entries->buffer) == stream->advised_until)
        stream->advised_until = NO_BLOCK;

    /* In 17 only advice makes it worth looking beyond one full read. */
    if (stream->looks_far || entries->advised)
        stream->distance *= 2;
    else if (stream->distance > stream->combine_limit)
        stream->distance--;
    else
        stream->distance = (int)smaller(2 * stream->distance, stream->combine_limit);
    stream->distance = (int)smaller(stream->distance, stream->most_distance);
}

/* read_stream_next_buffer */
Buffer *read_stream_next(ReadStream *stream)
{
    if (!stream->pins_ahead)
        return read_and_prefetch(stream);

    if (stream->pinned == 0) {
        look_ahead(stream);
        aio_submit(stream->user);
    }
    if (stream->pinned == 0) {
        stream->ended = false;
        stream->distance = 1;
        return NULL;
    }
    if (stream->queue.items[stream->oldest].unread)
        wait_for_oldest(stream);
    Buffer *buffer = take_oldest(stream).buffer;
    stream->pinned--;
    look_ahead(stream);
    aio_submit(stream->user);

    /* A shadow pool has pin limits of its own, so it hears of a page only now. */
    if (unlikely(stream->user->pool->shadows.count > 0))
        shadows_note_read(stream->user, buffer, stream->strategy);
    return buffer;
}

void read_stream_end(ReadStream *stream)
{
    Arena *arena = stream->user->pool->instance->arena;

    stream->ended = true;
    while (stream->pinned + stream->pending > 0)
        buffer_release(stream->user, read_stream_next(stream));
    VECTOR_RELEASE(arena, stream->queue);
    arena_release(arena, stream, sizeof *stream);
}
