#include "models/machine/cache_line.h"

#include <math.h>

/* Several lookaheads, so that it hardly matters in which order an epoch's writes were made. */
#define EPOCH (250 * MICROSECOND)
#define IN_ORDER_LOAD 0.4F
#define SPINLOCK_IN_ORDER_LOAD 0.04F

/* Decides from the load of the epoch that has ended whether writers must keep exact order. */
void cache_line_start_epoch(CacheLine *line, const Task *self)
{
    Time now = task_now(self);
    float per_ns = 1 / (float)(now - line->epoch_end + EPOCH);
    float occupancy = (float)self->machine->costs.line_occupancy;
    float moving = line->epoch_busy_ns * per_ns, load = moving * occupancy;

    line->in_order = self->machine->exact ||
                     moving > (line->spinlock_taken ? SPINLOCK_IN_ORDER_LOAD : IN_ORDER_LOAD);
    line->spinlock_taken = false;
    line->transfers_per_ns = line->epoch_transfers * per_ns;
    if (line->epoch_transfers > 0 && !line->in_order) {
        line->transfer_ns = line->epoch_busy_ns / line->epoch_transfers;
        /* About half of the writes are swaps, and `load` of those have to queue. */
        float retries = load * (float)self->machine->costs.swap_retries / 2;
        line->queue_ns = line->transfer_ns * (occupancy * load / (2 * (1 - load)) + retries);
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

void cache_line_write_in_order(Task *self, CacheLine *line, bool swaps)
{
    const Costs *costs = &self->machine->costs;
    process_order(&self->process);

    Time now = task_now(self);
    Time done = now;
    if (line->owner != self->core) {
        Time queued = larger(line->free_at - now, 0);
        double ns = cache_line_transfer_ns(self, line);

        if (swaps && queued > 0)
            ns *= 1 + costs->swap_retries;
        self->machine->stats->line_queueing_ns += queued;
        cache_line_occupy(self, line, ns);
        line->epoch_transfers++;
        line->moves++;
        line->owner = self->core;
        done = now + queued + (Time)ns;
    }
    /*
     * The clock moves without looking at the slice: writes take effect in the order in which they
     * queued, so nobody may get between this one and its effect.
     */
    self->process.now = done + (Time)costs->atomic_local;
}

/* Up to the earliest of the others' clocks, a write of theirs would have been seen. */
void cache_line_write_again(Task *self, CacheLine *line)
{
    Time unseen_from =
        larger(line->written_at, event_queue_first_time(&self->process.engine->queue));
    float expected = (float)larger(task_now(self) - unseen_from, 0) * line->transfers_per_ns;
    cache_line_pay(self, line, expected < 1 ? expected : 1, line->transfer_ns);
}

void cache_line_serve(Task *self, CacheLine *line, double service_ns)
{
    if (task_now(self) >= line->epoch_end)
        cache_line_start_epoch(line, self);
    if (line->in_order)
        process_order(&self->process);

    double load = fmin(line->transfers_per_ns * service_ns, IN_ORDER_LOAD);
    Time queued = line->in_order ? larger(line->free_at - task_now(self), 0)
                                 : (Time)(service_ns * load / (2 * (1 - load)));
    cache_line_occupy(self, line, service_ns / self->machine->costs.line_occupancy);
    line->epoch_transfers++;
    self->machine->stats->line_queueing_ns += queued;
    task_stall(self, queued);
}

void cache_line_occupy(const Task *self, CacheLine *line, double ns)
{
    if (line->in_order)
        line->free_at = larger(line->free_at, task_now(self)) +
                        (Time)(ns * self->machine->costs.line_occupancy);
    line->epoch_busy_ns += (float)ns;
}
