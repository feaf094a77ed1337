#include "models/buffer/miss.h"

#include "models/buffer/buffer_io.h"
#include "models/buffer/eviction.h"
#include "models/buffer/freelist.h"
#include "models/buffer/pin.h"
#include "models/buffer/ring.h"
#include "models/buffer/write_behind.h"

/* An insert or a delete reaches a bucket, an entry, and the list of free entries for its hash. */
static void pay_for_table_change(BufferUser *user)
{
    uint64_t list =
        random_below(&user->proc->task.noise, user->proc->instance->mechanisms.hash_free_lists);

    spinlock_pass(user->proc, &user->pool->free_entry_locks[list]);
    proc_spend(user->proc, proc_costs(user->proc)->buffer_lookup + 2 * user->pool->table_miss_ns);
}

/*
 * The first half of GetVictimBuffer: returns a pinned buffer whose page, if it was dirty, has been
 * written. The page is still in the table, so others can pin and dirty it again at any time.
 */
static Buffer *take_clean_victim(BufferUser *user, Ring *ring)
{
    for (;;) {
        Buffer *victim = strategy_get_victim(user, ring);
        const BufferDescriptor *descriptor = victim->descriptor;
        if (!(descriptor->flags & BUFFER_DIRTY))
            return victim;

        /* To wait could deadlock, as the holder may want a page that this process has locked. */
        if (!lwlock_try(user->proc, &victim->content, LW_SHARED)) {
            buffer_release(user, victim);
            continue;
        }
        /* A bulk read would sooner take another buffer than flush WAL. */
        if (ring && wal_needs_flush(user->pool->wal, descriptor_lsn(descriptor)) &&
            ring_rejects(ring, descriptor)) {
            buffer_unlock_release(user, victim);
            continue;
        }
        buffer_flush(user, victim, ring);
        buffer_unlock(user, victim);
        write_behind_note(user, descriptor->tag);
        return victim;
    }
}

/*
 * InvalidateVictimBuffer, under the lock of the old page's partition. Returns false if somebody has
 * pinned or dirtied the page since it was chosen.
 */
static bool evict_if_unused(BufferUser *user, Buffer *victim, const Ring *ring)
{
    BufferDescriptor *descriptor = victim->descriptor;

    buffer_write_header(user, victim);
    if (victim->pins > 1 || descriptor->flags & BUFFER_DIRTY)
        return false;
    if (descriptor->tag.fork) {
        IoCounts *counts = buffer_io_counts(user, ring);
        ++*(ring && ring_has_reused(ring) ? &counts->reuses : &counts->evictions);
        buffer_table_delete(&user->pool->table, descriptor);
        pay_for_table_change(user);
    }
    return true;
}

/* GetVictimBuffer, from 16. It evicts the old page before the new page's partition is locked. */
Buffer *buffer_take_empty(BufferUser *user, Ring *ring)
{
    for (;;) {
        Buffer *victim = take_clean_victim(user, ring);
        if (!victim->descriptor->tag.fork)
            return victim;

        LWLock *partition = buffer_table_partition(&user->pool->table, victim->descriptor->tag);
        lwlock_acquire(user->proc, partition, LW_EXCLUSIVE);
        bool evicted = evict_if_unused(user, victim, ring);
        lwlock_release(user->proc, partition);
        if (evicted)
            return victim;
        buffer_release(user, victim);
    }
}

/* The rest of BufferAlloc, from 16: enters an empty buffer in the table under the page's tag. */
Buffer *buffer_assign(BufferUser *user, Buffer *empty, PageTag tag, Ring *ring)
{
    BufferPool *pool = user->pool;
    BufferDescriptor *descriptor = empty->descriptor;
    LWLock *partition = buffer_table_partition(&pool->table, tag);

    lwlock_acquire(user->proc, partition, LW_EXCLUSIVE);
    pay_for_table_change(user);

    /* If another process has brought the page in meanwhile, the empty buffer is given back. */
    BufferDescriptor *existing = buffer_table_lookup(&pool->table, tag);
    if (existing) {
        Buffer *theirs = buffer_pin(user, existing, ring);
        lwlock_release(user->proc, partition);
        buffer_release(user, empty);
        strategy_free_buffer(user, descriptor);
        return theirs;
    }

    buffer_write_header(user, empty);
    buffer_table_insert(&pool->table, descriptor, tag);
    pool->policy->note_use(pool, descriptor, ring != NULL);
    lwlock_release(user->proc, partition);
    return empty;
}

/*
 * BufferAlloc, after its lookup has missed. Before 16 the victim goes from its old tag to the new
 * one in a single step, for which the partitions of both must be locked at once.
 */
Buffer *buffer_allocate(BufferUser *user, PageTag tag, Ring *ring)
{
    BufferPool *pool = user->pool;
    if (pool->instance->mechanisms.buffer_miss != BUFFER_MISS_BOTH_PARTITIONS)
        return buffer_assign(user, buffer_take_empty(user, ring), tag, ring);

    LWLock *wanted = buffer_table_partition(&pool->table, tag);
    Buffer *result = NULL;
    while (!result) {
        Buffer *victim = take_clean_victim(user, ring);
        PageTag old_tag = victim->descriptor->tag;
        LWLock *old = old_tag.fork ? buffer_table_partition(&pool->table, old_tag) : wanted;

        /* Everybody locks the lower partition first, so that there is no deadlock. */
        lwlock_acquire(user->proc, old < wanted ? old : wanted, LW_EXCLUSIVE);
        if (old != wanted)
            lwlock_acquire(user->proc, old < wanted ? wanted : old, LW_EXCLUSIVE);
        pay_for_table_change(user);

        /* Another process may have brought the page in, or have taken to the victim, by now. */
        BufferDescriptor *existing = buffer_table_lookup(&pool->table, tag);
        if (existing) {
            result = buffer_pin(user, existing, ring);
        } else if (evict_if_unused(user, victim, ring)) {
            buffer_table_insert(&pool->table, victim->descriptor, tag);
            pool->policy->note_use(pool, victim->descriptor, ring != NULL);
            result = victim;
        }

        if (old != wanted)
            lwlock_release(user->proc, old);
        lwlock_release(user->proc, wanted);
        if (existing || !result)
            buffer_release(user, victim);
    }
    return result;
}
