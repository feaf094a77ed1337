#include "models/transam/scanned_array.h"

void scanned_array_init(ScannedArray *array, const Instance *instance, int entry_bytes,
                        double entry_ns)
{
    *array = (ScannedArray){
        .entries_per_line =
            (double)CACHE_LINE_BYTES / (double)smaller(entry_bytes, CACHE_LINE_BYTES),
        .entry_ns = entry_ns,
        .writes_by_domain = ARENA_ARRAY(instance->arena, int64_t, instance->machine->domains),
        .seen_by_core = ARENA_ARRAY(instance->arena, Tally, instance->machine->profile->cores),
    };
}

void scanned_array_write(Proc *self, ScannedArray *array)
{
    const Core *core = self->task.core;
    Tally *seen = &array->seen_by_core[core->number];

    array->writes++;
    array->writes_by_domain[core->domain->number]++;
    *seen = (Tally){seen->all + 1, seen->near + 1};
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
    const Core *core = self->task.core;
    Tally *seen = &array->seen_by_core[core->number], before = *seen;

    *seen = (Tally){array->writes, array->writes_by_domain[core->domain->number]};
    if (seen->all > before.all) {
        /* The busy entries seldom start on a line's boundary. */
        double lines = 1 + (double)larger(busy_entries - 1, 0) / array->entries_per_line;
        double writes = (double)(seen->all - before.all);
        double near = (double)(seen->near - before.near) / writes;
        double misses_ns =
            distinct_lines(lines, writes) *
            (near * costs->line_transfer + (1 - near) * self->task.machine->far_line_ns);

        cache_line_serve(&self->task, &array->any_line, costs->line_reread * misses_ns / lines);
        task_stall(&self->task, (Time)(misses_ns / costs->line_scan_overlap));
    }
    proc_spend(self, entries * array->entry_ns);
}

void pay_for_foreign_lines(Proc *self, double lines)
{
    const Costs *costs = proc_costs(self);
    double miss_ns = self->task.machine->foreign_line_ns;
    task_stall(&self->task, (Time)(lines * miss_ns / costs->line_scan_overlap));
}
