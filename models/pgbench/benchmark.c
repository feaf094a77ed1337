#include "models/pgbench/benchmark.h"

void benchmark_report_progress(Benchmark *bench, Process *self)
{
    double done = 0;

    if (bench->phase == PHASE_MEASURING)
        done = bench->end != TIME_NEVER
                   ? (double)(self->now - bench->zero) / (double)(bench->end - bench->zero)
                   : (double)bench->transactions_done / (double)bench->transactions_wanted;
    if (bench->hooks.progress &&
        !bench->hooks.progress(bench->hooks.context, done < 1 ? done : 1)) {
        error_failure(bench->error, "interrupted");
        engine_stop(self);
    }
}
