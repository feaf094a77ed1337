/*
 * A cache line that many processes write. It belongs to one core at a time and moves to the next
 * writer in turn, more slowly between chiplets and sockets, so a line has a greatest rate however
 * short the work done on it. Requests overlap on their way, so that rate is above one a transfer.
 *
 * In exact order, writers queue for the line. That costs the host a switch for each write, so while
 * a line is busy less than IN_ORDER_LOAD of the time its writers may run ahead instead. They then
 * pay the mean queueing delay (of an M/D/1 queue) at the load that the line had in its last epoch,
 * and the chance that another core took it since their own last write. Writers that run ahead
 * never meet at a spinlock, which would cost more than queueing, so its line has a lower limit.
 */
#pragma once

#include "models/machine/scheduler.h"

/* All zeros is a line that no core has. */
typedef struct CacheLine {
    Time free_at;    /* in order: when its last transfer ends */
    Time written_at; /* otherwise: when it was last written */
    Time epoch_end;
    const Core *owner;
    float epoch_busy_ns, epoch_transfers; /* the time is that of whole transfers */
    /* From the last epoch: */
    float transfers_per_ns, transfer_ns, queue_ns;
    uint16_t moves; /* in order; it wraps round */
    bool in_order;
    bool spinlock_taken; /* in this epoch */
} CacheLine;

void cache_line_start_epoch(CacheLine *line, const Task *self);
void cache_line_write_in_order(Task *self, CacheLine *line, bool swaps);
void cache_line_write_again(Task *self, CacheLine *line);

/* Forgets the line's past, and gives it to the caller's core. */
void cache_line_reset(CacheLine *line, const Task *self);

static inline double cache_line_transfer_ns(const Task *self, const CacheLine *line)
{
    return line->owner ? machine_transfer_ns(self->machine, line->owner, self->core)
                       : self->machine->costs.line_transfer;
}

/* Ends a write made ahead of the others, for which the line moved with a chance of `transfers`. */
static inline void cache_line_pay(Task *self, CacheLine *line, float transfers, float transfer_ns)
{
    line->epoch_transfers += transfers;
    line->epoch_busy_ns += transfers * transfer_ns;
    self->process.now +=
        (Time)(self->machine->costs.atomic_local + transfers * (transfer_ns + line->queue_ns));
}

/*
 * One atomic instruction. Whatever the caller reads and changes next, before it spends any more
 * time, is that instruction's effect.
 */
static ALWAYS_INLINE void cache_line_change(Task *self, CacheLine *line, bool swaps)
{
    Time now = task_now(self);
    if (unlikely(now >= line->epoch_end))
        cache_line_start_epoch(line, self);

    if (unlikely(line->in_order)) {
        cache_line_write_in_order(self, line, swaps);
        return;
    }
    if (line->owner != self->core) {
        cache_line_pay(self, line, 1, (float)cache_line_transfer_ns(self, line));
        line->owner = self->core;
    } else if (line->transfers_per_ns == 0) {
        self->process.now = now + (Time)self->machine->costs.atomic_local;
    } else {
        cache_line_write_again(self, line);
    }
    line->written_at = now; /* others can queue for it while this write waits */
}

static ALWAYS_INLINE void cache_line_write(Task *self, CacheLine *line)
{
    cache_line_change(self, line, false);
}

/* A load and a compare-and-swap, which must start again if another's write comes in between. */
static ALWAYS_INLINE void cache_line_swap(Task *self, CacheLine *line)
{
    cache_line_change(self, line, true);
}

/* Waits for the line's turn to do that much for a reader. Only the wait is charged. */
void cache_line_serve(Task *self, CacheLine *line, double service_ns);

/* Others keep the line busy with transfers of `ns` in all, as spinners do when they all read it
 * again. */
void cache_line_occupy(const Task *self, CacheLine *line, double ns);
