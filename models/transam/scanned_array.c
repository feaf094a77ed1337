#include "models/transam/scanned_array.h"

#include "models/machine/machine.h"

static Traffic traffic_create(const Instance *instance)
{
    const MachineProfile *profile = instance->machine->profile;
    return (Traffic){
        .by_socket = ARENA_ARRAY(instance->arena, int64_t, profile->sockets),
        .seen_by_core = ARENA_ARRAY(instance->arena, Tally, profile->cores),
    };
}

static inline void traffic_add(Traffic *traffic, const Core *core)
{
    Tally *seen = &traffic->seen_by_core[core->number];
    traffic->all++;
    traffic->by_socket[core->socket]++;
    seen->all++;
    seen->on_socket++;
}

/* What other cores have done since this one last asked. */
static inline Tally traffic_catch_up(Traffic *traffic, const Core *core)
{
    Tally *seen = &traffic->seen_by_core[core->number];
    Tally before = *seen;
    *seen = (Tally){traffic->all, traffic->by_socket[core->socket]};
    return (Tally){seen->all - before.all, seen->on_socket - before.on_socket};
}

void scanned_array_init(ScannedArray *array, const Instance *instance, int entry_bytes,
                        double entry_ns)
{
    *array = (ScannedArray){
        .entries_per_line =
            (double)CACHE_LINE_BYTES / (double)smaller(entry_bytes, CACHE_LINE_BYTES),
        .entry_ns = entry_ns,
        .writes = traffic_create(instance),
        .scans = traffic_create(instance),
    };
}

void scanned_array_write(Proc *self, ScannedArray *array)
{
    const Costs *costs = proc_costs(self);
    Tally scans = traffic_catch_up(&array->scans, self->task.core);

    traffic_add(&array->writes, self->task.core);
    /* The write waits for the farthest copy of the line to be invalidated. */
    if (scans.all > 0)
        task_stall(&self->task, (Time)(scans.all > scans.on_socket ? costs->line_transfer_remote
                                                                   : costs->line_transfer));
}

/* lines * (1 - exp(-writes / lines)), with the exponential cut to three terms. */
static double distinct_lines(double lines, double writes)
{
    double rising = writes * (lines + writes / 2);
    return lines * rising / (lines * lines + rising);
}

void scanned_array_scan(Proc *self, ScannedArray *array, int entries, int busy_entries)
{
    const Costs *costs = proc_costs(self);
    Tally writes = traffic_catch_up(&array->writes, self->task.core);

    traffic_add(&array->scans, self->task.core);
    if (writes.all > 0) {
        /* The busy entries seldom start on a line's boundary. */
        double lines = 1 + (double)larger(busy_entries - 1, 0) / array->entries_per_line;
        double misses = distinct_lines(lines, (double)writes.all);
        double local = (double)writes.on_socket / (double)writes.all;
        double miss_ns = local * costs->line_transfer + (1 - local) * costs->line_transfer_remote;
        task_stall(&self->task, (Time)(misses * miss_ns / costs->line_scan_overlap));
    }
    proc_spend(self, entries * array->entry_ns);
}

void pay_for_foreign_lines(Proc *self, double lines)
{
    const Costs *costs = proc_costs(self);
    double miss_ns = machine_foreign_line_ns(self->task.machine);
    task_stall(&self->task, (Time)(lines * miss_ns / costs->line_scan_overlap));
}
