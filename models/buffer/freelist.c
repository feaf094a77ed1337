#include "models/buffer/freelist.h"

#include "models/buffer/eviction.h"
#include "models/buffer/pin.h"
#include "models/buffer/ring.h"

#include <string.h>

enum { REPRICE_EVERY = 256 };

void buffer_pool_price_memory(BufferPool *pool)
{
    const Machine *machine = pool->instance->machine;
    double used = (double)buffer_pool_used(pool);
    pool->table_miss_ns = machine_random_access_ns(machine, used * TABLE_BYTES_PER_BUFFER);
    pool->page_miss_ns = machine_random_access_ns(machine, used * PAGE_BYTES);
}

static uint32_t take_reclaimed(FreeList *list)
{
    uint32_t position = list->reclaimed.items[list->reclaimed_taken++];
    if (2 * list->reclaimed_taken >= list->reclaimed.count) {
        list->reclaimed.count -= list->reclaimed_taken;
        memmove(list->reclaimed.items, list->reclaimed.items + list->reclaimed_taken,
                list->reclaimed.count * sizeof position);
        list->reclaimed_taken = 0;
    }
    return position;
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
        position = take_reclaimed(list);
    } else {
        return NULL;
    }
    pool->descriptors[position].flags &= ~BUFFER_ON_FREE_LIST;
    return &pool->descriptors[position];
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

void strategy_append_reclaimed(BufferUser *user, BufferDescriptor *descriptor)
{
    BufferPool *pool = user->pool;
    pass_lock(user, list_spinlock(pool));
    if (descriptor->flags & BUFFER_ON_FREE_LIST)
        return;
    descriptor->flags |= BUFFER_ON_FREE_LIST;
    VECTOR_ADD(pool->instance->arena, pool->strategy.free.reclaimed) =
        descriptor - pool->descriptors;
}

static void wake_once(BufferUser *user, Proc **sleeper, Signal *latch)
{
    Proc *target = *sleeper;
    *sleeper = NULL;
    task_signal(&user->proc->task, &target->task, latch);
}

static void count_allocation(BufferUser *user)
{
    BufferPool *pool = user->pool;
    Strategy *strategy = &pool->strategy;

    if (unlikely(strategy->bgwriter))
        wake_once(user, &strategy->bgwriter, &strategy->bgwriter_latch);
    if (unlikely(strategy->bgreclaimer) && free_list_length(pool) < strategy->low_mark)
        wake_once(user, &strategy->bgreclaimer, &strategy->bgreclaimer_latch);

    /* The other forms count under a lock that they take anyway. */
    if (pool->instance->mechanisms.clock_sweep == CLOCK_SWEEP_ATOMIC)
        cache_line_write(&user->proc->task, &strategy->lock.line);
    strategy->allocations++;
    pool->instance->stats.buffers_alloc++;
}

static BufferDescriptor *take_from_free_list(BufferUser *user)
{
    BufferPool *pool = user->pool;

    while (free_list_length(pool) > 0) {
        if (!has_freelist_lwlock(pool))
            spinlock_pass(user->proc, list_spinlock(pool));
        BufferDescriptor *descriptor = free_list_pop(pool);
        if (!descriptor)
            break;
        proc_spend(user->proc, header_visit_ns(user));
        if (!descriptor_is_pinned(pool, descriptor) && descriptor->usage == 0)
            return descriptor;
    }
    return NULL;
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

static Buffer *allocate(BufferUser *user)
{
    BufferPool *pool = user->pool;
    bool locked = has_freelist_lwlock(pool);

    if (locked)
        lwlock_acquire(user->proc, &pool->strategy.freelist_lock, LW_EXCLUSIVE);
    count_allocation(user);
    BufferDescriptor *victim = take_from_free_list(user);
    if (!victim)
        victim = ask_policy(user);
    if (!victim)
        instance_fail(user->proc, "no unpinned buffers are available; raise shared_buffers, or use "
                                  "fewer clients");
    Buffer *buffer = buffer_pin_locked(user, victim);
    if (locked)
        lwlock_release(user->proc, &pool->strategy.freelist_lock);
    return buffer;
}

BufferDescriptor *strategy_sweep(BufferUser *user)
{
    BufferPool *pool = user->pool;
    if (!has_freelist_lwlock(pool))
        return ask_policy(user);

    lwlock_acquire(user->proc, &pool->strategy.freelist_lock, LW_EXCLUSIVE);
    BufferDescriptor *victim = ask_policy(user);
    lwlock_release(user->proc, &pool->strategy.freelist_lock);
    return victim;
}

Buffer *strategy_get_victim(BufferUser *user, Ring *ring)
{
    BufferDescriptor *own = ring ? ring_next(user, ring) : NULL;
    if (own)
        return buffer_pin_locked(user, own);

    Buffer *buffer = allocate(user);
    if (ring)
        ring_keep(ring, buffer->descriptor);
    return buffer;
}
