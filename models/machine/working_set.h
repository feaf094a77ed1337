/*
 * What a process pays for caches that others have used since it last ran.
 *
 * It goes through its own memory in `refill_work` of work, and pays for the misses as it does. What
 * it has touched grows as the square root of its work, as a program's footprint usually does. So a
 * turn in which it only retries a lock, or passes a message on, pays for a part and displaces a
 * part; one in which it parses and plans pays the whole refill.
 *
 * Each kind of statement has a footprint of its own, so a client's UPDATE is cold again after a
 * whole transaction of every other client, and after the rest of its own.
 *
 * It has lost its core's private caches in proportion to what others have loaded there, and all of
 * them on another core. It has lost the last-level cache in another domain, or as far as what all
 * others have loaded does not fit.
 */
#pragma once

#include "models/machine/memory.h"

/* The memory that one kind of a process's work goes through. Amounts are in process_footprints. */
typedef struct Footprint {
    double size; /* the most that it has gone through in one turn */
    /* As the last turn that used it ended: */
    const Core *core;
    double core_loaded, machine_loaded;
} Footprint;

/* For a new process in an old one's place: it will need as much, and no cache has any of it. */
static inline void footprint_forget(Footprint *footprint)
{
    footprint->core = NULL;
}

typedef struct WorkingSet {
    /* In this turn: */
    double progress; /* its work, over refill_work */
    double touched;
    double refill_ns; /* for all of the footprint, as cold as it is */
    double progress_per_ns;
    Footprint *current;
    Footprint *next; /* for turns from the next on; whoever knows the work may change it */
    Footprint only;  /* of a process that does one kind of work */
} WorkingSet;

void working_set_init(WorkingSet *set, const Costs *costs);
void working_set_begin_turn(WorkingSet *set, const Machine *machine, const Cpu *cpu);
void working_set_end_turn(WorkingSet *set, Machine *machine, const Cpu *cpu);

/* The time of the misses in that much more work. */
static inline double working_set_touch(WorkingSet *set, double work_ns)
{
    if (set->progress >= 1)
        return 0;

    double before = set->touched;
    set->progress += work_ns * set->progress_per_ns;
    set->touched = set->progress < 1 ? __builtin_sqrt(set->progress) : 1;
    return (set->touched - before) * set->refill_ns;
}
