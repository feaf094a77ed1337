#include "models/buffer/miss.h"

#include "models/buffer/buffer_io.h"
#include "models/buffer/eviction.h"
#include "models/buffer/freelist.h"
#include "models/buffer/pin.h"
#include "models/buffer/ring.h"
#include "models/buffer/write_behind.h"

static LWLock *partition_of(const BufferPool *pool, PageTag tag)
{
    return buffer_table_partition(&pool->table, tag);
}

/* An insert or a delete reaches a bucket and an entry. */
static void pay_for_table_change(BufferUser *user)
{
    proc_spend(user->proc, proc_costs(user->proc)->buffer_lookup + 2 * user->pool->table_miss_ns);
}

/* Writes a dirty victim. Returns false if it is better to look for another. */
static bool clean_victim(BufferUser *user, Buffer *victim, Ring *ring)
{
    const BufferDescriptor *descriptor = victim->descriptor;

    if (!(descriptor->flags & BUFFER_DIRTY))
        return true;
    if (!lwlock_try(user->proc, &victim->content, LW_SHARED))
        return false;
    bool rejected = ring && wal_needs_flush(user->pool->wal, descriptor_lsn(descriptor)) &&
                    ring_rejects(ring, descriptor);
    if (!rejected)
        buffer_flush(user, victim);
    buffer_unlock(user, victim);
    if (!rejected)
        write_behind_note(user, descriptor->tag);
    return !rejected;
}

static Buffer *take_clean_victim(BufferUser *user, Ring *ring)
{
    for (;;) {
        Buffer *victim = strategy_get_victim(user, ring);
        if (clean_victim(user, victim, ring))
            return victim;
        buffer_release(user, victim);
    }
}

/* Under the old page's partition lock: evicts it unless somebody has used it in the meantime. */
static bool evict_if_unused(BufferUser *user, Buffer *victim)
{
    BufferDescriptor *descriptor = victim->descriptor;

    buffer_write_header(user, victim);
    if (victim->pins > 1 || descriptor->flags & BUFFER_DIRTY)
        return false;
    if (descriptor->tag.fork) {
        buffer_table_delete(&user->pool->table, descriptor);
        pay_for_table_change(user);
    }
    return true;
}

static void give_tag(BufferUser *user, Buffer *buffer, PageTag tag, const Ring *ring)
{
    BufferPool *pool = user->pool;
    buffer_table_insert(&pool->table, buffer->descriptor, tag);
    pool->policy->note_use(pool, buffer->descriptor, ring != NULL);
}

/* Under the page's partition lock: pins the page if another process has just brought it in. */
static Buffer *pin_if_raced(BufferUser *user, PageTag tag, const Ring *ring)
{
    pay_for_table_change(user);
    BufferDescriptor *theirs = buffer_table_lookup(&user->pool->table, tag);
    return theirs ? buffer_pin(user, theirs, ring) : NULL;
}

/* ---- Both partitions at once, before 16 ---- */

/* Returns NULL if the victim was used again while the locks were being taken. */
static Buffer *retag_victim(BufferUser *user, Buffer *victim, PageTag tag, const Ring *ring)
{
    PageTag old_tag = victim->descriptor->tag;
    LWLock *wanted = partition_of(user->pool, tag);
    LWLock *old = old_tag.fork ? partition_of(user->pool, old_tag) : wanted;

    /* The lower one first, against deadlock. */
    lwlock_acquire(user->proc, old < wanted ? old : wanted, LW_EXCLUSIVE);
    if (old != wanted)
        lwlock_acquire(user->proc, old < wanted ? wanted : old, LW_EXCLUSIVE);

    Buffer *result = pin_if_raced(user, tag, ring);
    if (!result && evict_if_unused(user, victim)) {
        give_tag(user, victim, tag, ring);
        buffer_pin_again(user, victim);
        result = victim;
    }

    if (old != wanted)
        lwlock_release(user->proc, old);
    lwlock_release(user->proc, wanted);
    return result;
}

static Buffer *allocate_under_both_partitions(BufferUser *user, PageTag tag, Ring *ring)
{
    Buffer *result = NULL;
    while (!result) {
        Buffer *victim = take_clean_victim(user, ring);
        result = retag_victim(user, victim, tag, ring);
        buffer_release(user, victim);
    }
    return result;
}

/* ---- One partition at a time, from 16 ---- */

Buffer *buffer_take_empty(BufferUser *user, Ring *ring)
{
    for (;;) {
        Buffer *victim = take_clean_victim(user, ring);
        if (!victim->descriptor->tag.fork)
            return victim;

        LWLock *partition = partition_of(user->pool, victim->descriptor->tag);
        lwlock_acquire(user->proc, partition, LW_EXCLUSIVE);
        bool evicted = evict_if_unused(user, victim);
        lwlock_release(user->proc, partition);
        if (evicted)
            return victim;
        buffer_release(user, victim);
    }
}

Buffer *buffer_assign(BufferUser *user, Buffer *empty, PageTag tag, Ring *ring)
{
    LWLock *partition = partition_of(user->pool, tag);

    lwlock_acquire(user->proc, partition, LW_EXCLUSIVE);
    Buffer *theirs = pin_if_raced(user, tag, ring);
    if (!theirs) {
        buffer_write_header(user, empty);
        give_tag(user, empty, tag, ring);
    }
    lwlock_release(user->proc, partition);
    if (!theirs)
        return empty;

    BufferDescriptor *unneeded = empty->descriptor;
    buffer_release(user, empty);
    strategy_free_buffer(user, unneeded);
    return theirs;
}

Buffer *buffer_allocate(BufferUser *user, PageTag tag, Ring *ring)
{
    if (user->pool->instance->mechanisms.buffer_miss == BUFFER_MISS_BOTH_PARTITIONS)
        return allocate_under_both_partitions(user, tag, ring);
    return buffer_assign(user, buffer_take_empty(user, ring), tag, ring);
}
