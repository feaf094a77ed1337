/* PostgreSQL's clock sweep (StrategyGetBuffer, ClockSweepTick), with the hand's guards. */
#include "models/buffer/eviction.h"
#include "models/buffer/freelist.h"
#include "models/buffer/pin.h"

/* No socket's hand gets further ahead of their mean than one lap over this. */
enum { LEADS_PER_LAP = 8 };

static void note_use(BufferPool *pool, BufferDescriptor *descriptor, bool by_ring)
{
    int limit = by_ring ? 1 : pool->instance->mechanisms.max_usage_count;
    descriptor->usage += descriptor->usage < limit;
}

/*
 * The buffers are dealt out to the sockets, and each sweeps its own. One that is too far ahead
 * helps the last one instead, so that all parts of the pool turn over alike.
 */
static BufferDescriptor *advance_socket_hand(BufferUser *user)
{
    BufferPool *pool = user->pool;
    SocketHand *hands = strategy_socket_hands(pool);
    int sockets = pool->instance->machine->profile->sockets, part = user->proc->task.core->socket;

    if (hands[part].steps * sockets > pool->strategy.hand + pool->size / LEADS_PER_LAP)
        for (int other = 0; other < sockets; other++)
            part = hands[other].steps < hands[part].steps ? other : part;
    cache_line_write(&user->proc->task, &hands[part].line);
    pool->strategy.hand++;
    return &pool->descriptors[(hands[part].steps++ * sockets + part) % pool->size];
}

/* ClockSweepTick */
static BufferDescriptor *advance_hand(BufferUser *user)
{
    BufferPool *pool = user->pool;
    Strategy *strategy = &pool->strategy;
    int guard = pool->instance->mechanisms.clock_sweep;

    if (guard == CLOCK_SWEEP_PER_SOCKET)
        return advance_socket_hand(user);
    /* With CLOCK_SWEEP_LWLOCK the caller holds BufFreelistLock throughout. */
    if (guard == CLOCK_SWEEP_SPINLOCK)
        spinlock_pass(user->proc, &strategy->lock);
    else if (guard == CLOCK_SWEEP_ATOMIC)
        cache_line_write(&user->proc->task, &strategy->lock.line);

    int64_t position = strategy->hand++ % pool->size;
    if (guard == CLOCK_SWEEP_ATOMIC && position == 0)
        spinlock_pass(user->proc, &strategy->lock); /* to count the completed pass */
    return &pool->descriptors[position];
}

/*
 * The sweep takes one from each usage count that it passes, and stops at the first unpinned buffer
 * that has none left. It gives up only after a whole lap of pinned buffers.
 */
static BufferDescriptor *choose_victim(BufferUser *user)
{
    BufferPool *pool = user->pool;

    for (int64_t pinned_in_a_row = 0; pinned_in_a_row < pool->size;) {
        BufferDescriptor *descriptor = advance_hand(user);
        proc_spend(user->proc, header_visit_ns(user));

        if (descriptor_is_pinned(pool, descriptor)) {
            pinned_in_a_row++;
        } else if (descriptor->usage > 0) {
            descriptor->usage--;
            pinned_in_a_row = 0;
        } else {
            return descriptor;
        }
    }
    return NULL;
}

const EvictionPolicy clock_policy = {
    .note_use = note_use, .choose_victim = choose_victim, .spares_used = true};
