#include "models/buffer/pin.h"

#include "models/buffer/eviction.h"

/*
 * About as many pages as a last-level cache holds. The number doubles whenever half are pinned; the
 * host maps the rest only then.
 */
enum { FIRST_BUFFER_COUNT = 2048, MAX_BUFFER_COUNT = 1 << 20 };

/* Twice what a process can pin without streams: a batch of new pages, and its statement's. */
enum { BUFFERS_PER_PROCESS = 160, BACKGROUND_PROCESSES = 16 };

static void add_buffers(BufferPool *pool, int count)
{
    for (; pool->buffer_count < count; pool->buffer_count++) {
        lwlock_init(&pool->buffers[pool->buffer_count].content, WAIT_BUFFER_CONTENT);
        lwlock_init(&pool->buffers[pool->buffer_count].io_lock, WAIT_BUFFER_IO_LOCK);
    }
}

void buffer_pool_init_lending(BufferPool *pool)
{
    const Settings *settings = &pool->instance->settings;
    int64_t reads =
        larger(settings->effective_io_concurrency, settings->maintenance_io_concurrency);
    int64_t ahead = !pool->instance->mechanisms.read_streams
                        ? 0
                        : smaller((reads + 1) * settings_combine_limit(settings), pool->pin_limit);
    int64_t processes = settings->max_connections + BACKGROUND_PROCESSES;

    pool->buffer_limit = FIRST_BUFFER_COUNT;
    while (pool->buffer_limit <
           smaller(processes * (BUFFERS_PER_PROCESS + ahead), MAX_BUFFER_COUNT))
        pool->buffer_limit *= 2;
    pool->buffers = arena_alloc_dense(pool->instance->arena, pool->buffer_limit * sizeof(Buffer));
    add_buffers(pool, FIRST_BUFFER_COUNT);
}

/*
 * Gives the descriptor a Buffer that is not pinned and was not used again lately, found by a clock
 * of its own. This has no counterpart in PostgreSQL, and takes no simulated time.
 */
static Buffer *lend_buffer(BufferUser *user, BufferDescriptor *descriptor)
{
    BufferPool *pool = user->pool;
    if (unlikely(2 * pool->buffers_pinned > pool->buffer_count)) {
        if (pool->buffers_pinned == pool->buffer_limit)
            instance_fail(
                user->proc,
                "%d pages are pinned at once, which is pgsim's limit; use fewer clients, or "
                "give the effective_io_concurrency and io_combine_limit that a script sets under "
                "postgres.settings too",
                pool->buffer_limit);
        add_buffers(pool, (int)smaller(2 * pool->buffer_count, pool->buffer_limit));
    }

    Buffer *buffer;
    for (;; buffer->reused = false) {
        pool->next_to_lend = (pool->next_to_lend + 1) & (pool->buffer_count - 1);
        buffer = &pool->buffers[pool->next_to_lend];
        if (buffer->pins == 0 && !buffer->reused)
            break;
    }
    if (buffer->descriptor)
        buffer->descriptor->borrowed = 0;
    descriptor->borrowed = (uint32_t)pool->next_to_lend + 1;
    buffer->descriptor = descriptor;

    /* The Buffer now stands for another header, so it forgets who had its lock and its lines. */
    const Buffer *soon = &pool->buffers[(pool->next_to_lend + 2) & (pool->buffer_count - 1)];
    host_fetch(soon, offsetof(Buffer, header) + HOST_LINE_BYTES);
    buffer->content.in_order_turns = 0;
    buffer->cached_in = 0;
    cache_line_reset(&buffer->content.guard.line, &user->proc->task);
    if (unlikely(pool->instance->mechanisms.buffer_pin == BUFFER_PIN_SPINLOCK))
        cache_line_reset(&buffer->header.line, &user->proc->task);
    return buffer;
}

static inline PrivatePin *find_private_pin(const BufferUser *user, const Buffer *buffer)
{
    for (int i = user->pins.count - 1; i >= 0; i--)
        if (user->pins.items[i].buffer == buffer)
            return &user->pins.items[i];
    return NULL;
}

/*
 * PinBuffer and PinBuffer_Locked. A process counts its own pins, so that only its first one has to
 * write the shared header. That first pin is also what the eviction policy counts as a use.
 */
static ALWAYS_INLINE Buffer *add_pin(BufferUser *user, BufferDescriptor *descriptor, bool is_use,
                                     bool by_ring)
{
    BufferPool *pool = user->pool;
    Buffer *buffer = descriptor_buffer(pool, descriptor);

    if (buffer) {
        PrivatePin *pin = buffer->pins > 0 ? find_private_pin(user, buffer) : NULL;
        if (pin) {
            pin->count++;
            return buffer;
        }
        buffer->reused = true;
    } else {
        buffer = lend_buffer(user, descriptor);
    }
    pool->buffers_pinned += buffer->pins++ == 0;
    VECTOR_ADD(pool->instance->arena, user->pins) = (PrivatePin){buffer, 1};

    if (is_use) {
        pool->policy->note_use(pool, descriptor, by_ring);
        buffer_write_header(user, buffer);
    }
    return buffer;
}

Buffer *buffer_pin(BufferUser *user, BufferDescriptor *descriptor, const Ring *ring)
{
    return add_pin(user, descriptor, true, ring != NULL);
}

Buffer *buffer_pin_locked(BufferUser *user, BufferDescriptor *descriptor)
{
    return add_pin(user, descriptor, false, false);
}

int buffer_own_pins(const BufferUser *user, const Buffer *buffer)
{
    return find_private_pin(user, buffer)->count;
}

void buffer_pin_again(BufferUser *user, Buffer *buffer)
{
    find_private_pin(user, buffer)->count++;
}

/* UnpinBuffer. Only a process's last pin writes the shared header. */
void buffer_release(BufferUser *user, Buffer *buffer)
{
    PrivatePin *pin = find_private_pin(user, buffer);
    PROC_CHECK(user->proc, pin != NULL);
    if (--pin->count > 0)
        return;
    const PrivatePin *last = &user->pins.items[--user->pins.count];
    if (pin != last)
        *pin = *last;

    buffer_write_header(user, buffer);
    user->pool->buffers_pinned -= --buffer->pins == 0;

    /* If the one pin that is left is that of a waiter for the cleanup lock, it can go on. */
    if (unlikely(buffer->wants_cleanup) && buffer->pins == 1) {
        Proc *waiter = buffer->wants_cleanup;
        buffer->wants_cleanup = NULL;
        proc_wake(user->proc, waiter);
    }
}

void buffer_release_all(BufferUser *user)
{
    while (user->pins.count > 0)
        buffer_release(user, user->pins.items[0].buffer);
}

/* ConditionalLockBufferForCleanup */
bool buffer_try_cleanup_lock(BufferUser *user, Buffer *buffer)
{
    if (find_private_pin(user, buffer)->count > 1 ||
        !lwlock_try(user->proc, &buffer->content, LW_EXCLUSIVE))
        return false;
    buffer_write_header(user, buffer);
    if (buffer->pins == 1)
        return true;
    buffer_unlock(user, buffer);
    return false;
}

/*
 * LockBufferForCleanup. It sleeps without the content lock, which the holders of the other pins may
 * need before they let go. New pins can come meanwhile, so it has to look again.
 */
void buffer_cleanup_lock(BufferUser *user, Buffer *buffer)
{
    for (;;) {
        buffer_lock(user, buffer, LW_EXCLUSIVE);
        buffer_write_header(user, buffer);
        if (buffer->pins == 1)
            return;
        buffer->wants_cleanup = user->proc;
        buffer_unlock(user, buffer);
        proc_sleep(user->proc, WAIT_BUFFER_PIN, TIME_NEVER);
    }
}
