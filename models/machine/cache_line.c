#include "models/machine/cache_line.h"

/* Several lookaheads, so that it hardly matters in which order an epoch's writes were made. */
#define EPOCH (250 * MICROSECOND)
#define IN_ORDER_LOAD 0.4F
#define SPINLOCK_IN_ORDER_LOAD 0.04F

/* Decides from the load of the epoch that has ended whether writers must keep exact order. */
void cache_line_start_epoch(CacheLine *line, const Task *self)
{
    Time now = task_now(self);
    float per_ns = 1 / (float)(now - line->epoch_end + EPOCH);
    float load = line->epoch_busy_ns * per_ns;

    line->in_order = self->machine->exact ||
                     load > (line->spinlock_taken ? SPINLOCK_IN_ORDER_LOAD : IN_ORDER_LOAD);
    line->spinlock_taken = false;
    line->transfers_per_ns = line->epoch_transfers * per_ns;
    if (line->epoch_transfers > 0 && !line->in_order) {
        line->transfer_ns = line->epoch_busy_ns / line->epoch_transfers;
        line->queue_ns = line->transfer_ns * load / (2 * (1 - load));
    }
    line->epoch_busy_ns = line->epoch_transfers = 0;
    line->epoch_end = now + EPOCH;
}

void cache_line_reset(CacheLine *line, const Task *self)
{
    *line = (CacheLine){
        .epoch_end = task_now(self) + EPOCH,
        .owner = self->core,
        .in_order = self->machine->exact,
    };
}

void cache_line_write_in_order(Task *self, CacheLine *line)
{
    process_order(&self->process);

    Time now = task_now(self);
    Time done = now;
    if (line->owner != self->core) {
        self->machine->stats->line_queueing_ns += larger(line->free_at - now, 0);
        cache_line_occupy(line, now, cache_line_transfer_ns(self, line));
        line->epoch_transfers++;
        line->owner = self->core;
        done = line->free_at;
    }
    /*
     * The clock moves without looking at the slice: writes take effect in the order in which they
     * queued, so nobody may get between this one and its effect.
     */
    self->process.now = done + (Time)self->machine->costs.atomic_local;
}

/* Up to the earliest of the others' clocks, a write of theirs would have been seen. */
void cache_line_write_again(Task *self, CacheLine *line)
{
    Time unseen_from =
        larger(line->written_at, event_queue_first_time(&self->process.engine->queue));
    float expected = (float)larger(task_now(self) - unseen_from, 0) * line->transfers_per_ns;
    cache_line_pay(self, line, expected < 1 ? expected : 1, line->transfer_ns);
}

void cache_line_occupy(CacheLine *line, Time now, double ns)
{
    line->free_at = larger(line->free_at, now) + (Time)ns;
    line->epoch_busy_ns += (float)ns;
}
