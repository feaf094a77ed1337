#include "tests/support/rig.h"

#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

typedef struct Spawned {
    Proc proc;
    Rig *rig;
    RigMain *main;
    void *argument;
} Spawned;

static bool parse_bool(const char *text)
{
    return strcmp(text, "on") == 0;
}

static int64_t parse_int64_t(const char *text)
{
    return strtoll(text, NULL, 10);
}

static double parse_double(const char *text)
{
    return strtod(text, NULL);
}

static SettingText parse_SettingText(const char *text)
{
    return text;
}

void rig_init(Rig *rig, const char *release)
{
    *rig = (Rig){
        .arena = arena_create(),
        .mechanisms = release_mechanisms(release_find(release)),
        .profile = {"rig", .sockets = 1, .cores = 16, .threads = 16, .memory_bytes = 64LL << 30},
        .exact = true,
    };
#define X(Type, name, unit, when_absent) rig->settings.name = parse_##Type(when_absent);
    MODELLED_SETTINGS(X)
#undef X

    /* Those that are not times, or that cannot be 0. */
    Costs *costs = &rig->profile.costs;
    costs->line_occupancy = costs->smt_slowdown = costs->line_scan_overlap =
        costs->cache_processes = 1;
    costs->spin_poll = 10;
    costs->full_speed_load = 0.8;
    costs->time_slice = costs->wakeup_granularity = 3 * MILLISECOND;
}

void rig_set_processor_costs(Rig *rig)
{
    Costs *costs = &rig->profile.costs;
    costs->atomic_local = 6;
    costs->line_transfer = 45;
    costs->line_scan_overlap = 3;
    costs->spin_poll = 25;
    costs->wakeup_granularity = MILLISECOND;
    costs->context_switch = 800;
    costs->wakeup_call = 900;
    costs->wakeup_latency = 4000;
    costs->sleep_call = 500;
}

Instance *rig_start(Rig *rig)
{
    settings_resolve(&rig->settings, &rig->mechanisms);
    Engine *engine = engine_create(rig->arena, rig->exact ? 0 : TASK_LOOKAHEAD);
    Machine *machine = machine_create(rig->arena, engine, &rig->profile, 1, rig->exact);
    rig->instance = instance_create(machine, &rig->mechanisms, &rig->settings, &rig->error);
    return rig->instance;
}

static void spawned_main(void *argument)
{
    Spawned *spawned = argument;
    spawned->main(&spawned->proc, spawned->argument);
    proc_order(&spawned->proc);
    if (--spawned->rig->unfinished == 0)
        engine_stop(&spawned->proc.task.process);
}

Proc *rig_spawn(Rig *rig, Time start, RigMain *main, void *argument)
{
    Spawned *spawned = ARENA_NEW(rig->arena, Spawned);
    *spawned = (Spawned){.rig = rig, .main = main, .argument = argument};
    rig->unfinished++;
    proc_start(&spawned->proc, rig->instance, NULL, start, spawned_main, spawned);
    return &spawned->proc;
}

void rig_run(Rig *rig)
{
    engine_run(rig->instance->machine->engine);
    assert_int_equal(rig->unfinished, 0);
}

void rig_destroy(Rig *rig)
{
    arena_destroy(rig->arena);
}
