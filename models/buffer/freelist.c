#include "models/buffer/freelist.h"

#include "models/buffer/eviction.h"
#include "models/buffer/pin.h"
#include "models/buffer/ring.h"

#include <string.h>

enum { REPRICE_EVERY = 256, SMALL_PAGES_PER_BUFFER = 2 };

Region buffer_pool_region(const BufferPool *pool, double bytes)
{
    /* With `try`, the kernel is taken to have none reserved, which is Linux's default. */
    return (Region){bytes, pool->readers, strcmp(pool->instance->settings.huge_pages, "on") == 0};
}

void buffer_pool_price_memory(BufferPool *pool)
{
    const Machine *machine = pool->instance->machine;
    double used = (double)buffer_pool_used(pool);
    Region table = buffer_pool_region(pool, used * TABLE_BYTES_PER_BUFFER);
    Region pages = buffer_pool_region(pool, used * PAGE_BYTES);

    pool->table_miss_ns =
        machine_random_access_ns(machine, table.bytes) + memory_translation_ns(machine, table);
    pool->page_miss_ns = machine_random_access_ns(machine, pages.bytes);
    pool->page_translation_ns = SMALL_PAGES_PER_BUFFER * memory_translation_ns(machine, pages);
}

void buffer_pool_count_readers(BufferPool *pool, int change)
{
    pool->readers += change;
    buffer_pool_price_memory(pool);
}

BufferDescriptor *free_list_pop(BufferPool *pool)
{
    FreeList *list = &pool->strategy.free;
    int64_t position;

    if (list->returned.count > 0) {
        position = list->returned.items[--list->returned.count];
    } else if (list->first_unused < pool->size) {
        position = list->first_unused++;
        if (position % REPRICE_EVERY == 0)
            buffer_pool_price_memory(pool);
    } else if (list->reclaimed.count > 0) {
        /* These are a queue, whose front is cut off once half of it has been taken. */
        position = list->reclaimed.items[list->reclaimed_taken++];
        if (2 * list->reclaimed_taken >= list->reclaimed.count) {
            list->reclaimed.count -= list->reclaimed_taken;
            memmove(list->reclaimed.items, list->reclaimed.items + list->reclaimed_taken,
                    list->reclaimed.count * sizeof(uint32_t));
            list->reclaimed_taken = 0;
        }
    } else {
        return NULL;
    }
    pool->descriptors[position].flags &= ~BUFFER_ON_FREE_LIST;
    return &pool->descriptors[position];
}

SocketHand *strategy_socket_hands(BufferPool *pool)
{
    Strategy *strategy = &pool->strategy;
    int sockets = pool->instance->machine->profile->sockets;

    /* They start from where a warm start has left the one hand. */
    if (!strategy->socket_hands) {
        strategy->socket_hands = ARENA_ARRAY(pool->instance->arena, SocketHand, sockets);
        for (int i = 0; i < sockets; i++)
            strategy->socket_hands[i].steps = strategy->hand / sockets;
    }
    return strategy->socket_hands;
}

static bool has_freelist_lwlock(const BufferPool *pool)
{
    return pool->instance->mechanisms.clock_sweep == CLOCK_SWEEP_LWLOCK;
}

static Spinlock *list_spinlock(BufferPool *pool)
{
    Strategy *strategy = &pool->strategy;
    return pool->instance->mechanisms.bgreclaimer ? &strategy->list_lock : &strategy->lock;
}

/* Takes and releases 9.4's BufFreelistLock, or else the spinlock that has taken its place. */
static void pass_lock(BufferUser *user, Spinlock *unless_lwlock)
{
    BufferPool *pool = user->pool;
    if (has_freelist_lwlock(pool)) {
        lwlock_acquire(user->proc, &pool->strategy.freelist_lock, LW_EXCLUSIVE);
        lwlock_release(user->proc, &pool->strategy.freelist_lock);
    } else {
        spinlock_pass(user->proc, unless_lwlock);
    }
}

void strategy_pass_lock(BufferUser *user)
{
    pass_lock(user, &user->pool->strategy.lock);
}

void strategy_free_buffer(BufferUser *user, BufferDescriptor *descriptor)
{
    pass_lock(user, list_spinlock(user->pool));
    free_list_return(user->pool, descriptor);
}

void free_list_return(BufferPool *pool, BufferDescriptor *descriptor)
{
    if (descriptor->flags & BUFFER_ON_FREE_LIST)
        return;
    descriptor->flags |= BUFFER_ON_FREE_LIST;
    VECTOR_ADD(pool->instance->arena, pool->strategy.free.returned) =
        descriptor - pool->descriptors;
}

/* The hand moves on even under a policy that has no use for it, or the bgwriter would stop. */
static BufferDescriptor *ask_policy(BufferUser *user)
{
    Strategy *strategy = &user->pool->strategy;
    int64_t hand = strategy->hand;
    BufferDescriptor *victim = user->pool->policy->choose_victim(user);

    strategy->hand += strategy->hand == hand;
    return victim;
}

bool strategy_reclaim(BufferUser *user)
{
    BufferPool *pool = user->pool;
    bool locked = has_freelist_lwlock(pool);

    if (locked)
        lwlock_acquire(user->proc, &pool->strategy.freelist_lock, LW_EXCLUSIVE);
    BufferDescriptor *victim = ask_policy(user);
    if (locked)
        lwlock_release(user->proc, &pool->strategy.freelist_lock);
    if (!victim)
        return false;

    pass_lock(user, list_spinlock(pool));
    if (!(victim->flags & BUFFER_ON_FREE_LIST))
        VECTOR_ADD(pool->instance->arena, pool->strategy.free.reclaimed) =
            victim - pool->descriptors;
    victim->flags |= BUFFER_ON_FREE_LIST;
    return true;
}

static void wake_once(BufferUser *user, Proc **sleeper, Signal *latch)
{
    Proc *target = *sleeper;
    *sleeper = NULL;
    task_signal(&user->proc->task, &target->task, latch);
}

/*
 * StrategyGetBuffer. It tries the caller's ring, then the free list, and then the eviction policy.
 * In 9.4 all but the ring is under BufFreelistLock, so that only one process can sweep at a time.
 */
Buffer *strategy_get_victim(BufferUser *user, Ring *ring)
{
    BufferPool *pool = user->pool;
    Strategy *strategy = &pool->strategy;
    Proc *self = user->proc;

    BufferDescriptor *victim = ring ? ring_next(user, ring) : NULL;
    if (victim)
        return buffer_pin_locked(user, victim);

    bool locked = has_freelist_lwlock(pool);
    if (locked)
        lwlock_acquire(self, &strategy->freelist_lock, LW_EXCLUSIVE);
    if (unlikely(strategy->bgwriter))
        wake_once(user, &strategy->bgwriter, &strategy->bgwriter_latch);
    if (unlikely(strategy->bgreclaimer) && free_list_length(pool) < strategy->low_mark)
        wake_once(user, &strategy->bgreclaimer, &strategy->bgreclaimer_latch);

    /* The bgwriter paces itself by this count. Older forms keep it under a lock that they need. */
    if (pool->instance->mechanisms.clock_sweep == CLOCK_SWEEP_ATOMIC)
        cache_line_write(&self->task, &strategy->lock.line);
    else if (pool->instance->mechanisms.clock_sweep == CLOCK_SWEEP_PER_SOCKET)
        cache_line_write(&self->task, &strategy_socket_hands(pool)[self->task.core->socket].line);
    strategy->allocations++;
    pool->instance->stats.buffers_alloc++;

    /* The list's length is read without its lock, and a buffer on it may have been used again. */
    while (!victim && free_list_length(pool) > 0) {
        if (!locked)
            spinlock_pass(self, list_spinlock(pool));
        BufferDescriptor *listed = free_list_pop(pool);
        if (!listed)
            break;
        proc_spend(self, header_visit_ns(user));
        if (!descriptor_is_pinned(pool, listed) && listed->usage == 0)
            victim = listed;
    }

    if (!victim)
        victim = ask_policy(user);
    if (!victim)
        instance_fail(self, "no unpinned buffers are available; raise shared_buffers, or use "
                            "fewer clients");
    Buffer *buffer = buffer_pin_locked(user, victim);
    if (locked)
        lwlock_release(self, &strategy->freelist_lock);
    if (ring)
        ring_keep(ring, victim);
    return buffer;
}
