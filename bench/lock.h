/*
 * The model that both engines run: processes that think, and then hold one first-come lock. Times
 * are exponential, and the load offered to the lock is 0.9 with any number of processes.
 *
 * Usage: lock_ENGINE PROCESSES CYCLES
 * Prints the cycles simulated in a host second, and the lock's share of simulated time, by which
 * the two can be seen to have done the same.
 */
#pragma once

#include "sim/samplers.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MEAN_HOLD_NS 1e5
#define LEAST_HOLD_NS 2 /* SimGrid complains of a sleep below 1 ns */
#define OFFERED_LOAD 0.9

typedef struct LockModel {
    int processes;
    int64_t cycles, cycles_done;
    double held_ns, ended_at_ns;
    Random random;
    double next_draw;
} LockModel;

static inline LockModel model_from_arguments(int count, char **arguments)
{
    LockModel model = {.random = random_stream(1, 0, 0), .next_draw = 1};
    if (count == 3) {
        model.processes = (int)strtol(arguments[1], NULL, 10);
        model.cycles = strtol(arguments[2], NULL, 10);
    }
    if (model.processes < 1 || model.cycles < 1) {
        fprintf(stderr, "usage: %s PROCESSES CYCLES\n", arguments[0]);
        exit(2);
    }
    return model;
}

/* Drawn a turn ahead, so that neither engine waits for the logarithm. */
static inline double model_draw(LockModel *model)
{
    double draw = model->next_draw;
    model->next_draw = sample_exponential(&model->random);
    return draw;
}

static inline double model_think_ns(LockModel *model)
{
    return model_draw(model) * (MEAN_HOLD_NS / OFFERED_LOAD * model->processes);
}

static inline bool model_goes_on(const LockModel *model)
{
    return model->cycles_done < model->cycles;
}

static inline double model_hold_ns(LockModel *model, double now_ns)
{
    double ns = LEAST_HOLD_NS + model_draw(model) * MEAN_HOLD_NS;
    if (model_goes_on(model)) {
        model->held_ns += ns;
        model->ended_at_ns = now_ns + ns;
    }
    model->cycles_done++;
    return ns;
}

static inline void model_report(const LockModel *model, clock_t began)
{
    printf("%.0f %.2f\n", (double)model->cycles_done * CLOCKS_PER_SEC / (double)(clock() - began),
           model->held_ns / model->ended_at_ns);
}
