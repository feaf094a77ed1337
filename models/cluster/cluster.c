#include "models/cluster/cluster.h"

/* What the kernel, the programs and the backends' own memory leave for the pools and for files. */
static const double SHARE_OF_MEMORY_FOR_CACHES = 0.95;

/* Of a primary that only feeds its standby: the default, so that a huge pool is not paid for twice.
 */
enum { FEEDING_POOL_PAGES = 16384 };

/* The kernel caches files in the memory that the pools of the machine's servers leave it. */
static Machine *add_machine(Cluster *cluster, const MachineProfile *profile, int64_t pool_bytes)
{
    const RunPlan *run = &cluster->scenario->run;
    Machine *machine =
        machine_create(cluster->arena, cluster->engine, profile, run->seed, run->exact);
    int64_t for_caches = (int64_t)(SHARE_OF_MEMORY_FOR_CACHES * profile->memory_bytes);

    machine->page_cache =
        page_cache_create(machine, larger(for_caches - pool_bytes, for_caches / 100));
    return VECTOR_ADD(cluster->arena, cluster->machines) = machine;
}

/* Each has a machine to itself. The second is the standby. */
static Server *add_server(Cluster *cluster, const MachineProfile *profile,
                          const Mechanisms *mechanisms, const Settings *settings)
{
    Machine *machine = add_machine(cluster, profile, settings->shared_buffers * PAGE_BYTES);
    Instance *instance = instance_create(machine, mechanisms, settings, &cluster->error);
    Server *server = server_create(instance, &cluster->scenario->schema, cluster->primary != NULL);

    return VECTOR_ADD(cluster->arena, cluster->servers) = server;
}

Settings cluster_primary_settings(const Scenario *scenario)
{
    Settings settings = scenario->settings;

    if (scenario->standby && scenario->standby->is_subject) {
        settings.shared_buffers = smaller(settings.shared_buffers, FEEDING_POOL_PAGES);
        settings.wal_is_minimal = false;
    }
    return settings;
}

Cluster *cluster_build(Arena *arena, const Scenario *scenario, SimulationHooks hooks)
{
    Cluster *cluster = ARENA_NEW(arena, Cluster);
    Benchmark *bench = &cluster->bench;

    cluster->arena = arena;
    cluster->scenario = scenario;
    cluster->engine = engine_create(arena, scenario->run.exact ? 0 : TASK_LOOKAHEAD);
    *bench = (Benchmark){hooks, &cluster->director, &cluster->error, scenario->run.seed,
                         .end = TIME_NEVER};

    const StandbyPlan *plan = scenario->standby;
    Settings settings = cluster_primary_settings(scenario);
    cluster->subject = cluster->primary =
        add_server(cluster, &scenario->machine, &scenario->mechanisms, &settings);
    if (plan) {
        Server *standby =
            plan->is_subject
                ? add_server(cluster, &scenario->machine, &scenario->mechanisms,
                             &scenario->settings)
                : add_server(cluster, plan->machine ? plan->machine : &scenario->machine,
                             &plan->mechanisms, &plan->settings);
        cluster->subject = plan->is_subject ? standby : cluster->primary;
        cluster->standby =
            standby_start(cluster->primary, standby, plan->round_trip, plan->synchronous);
    }

    /* A kernel's cache is shared out among the files of all its servers, so those come first. */
    for (int i = 0; i < cluster->machines.count; i++)
        page_cache_warm(cluster->machines.items[i]->page_cache);
    for (int i = 0; i < cluster->servers.count; i++) {
        cluster->servers.items[i]->catalog.explain = hooks.explain;
        server_start(cluster->servers.items[i], scenario->run.warm, scenario->run.age);
    }

    cluster->groups = ARENA_ARRAY(arena, GroupRun, scenario->groups.count);
    for (int i = 0; i < scenario->groups.count; i++) {
        const Group *group = &scenario->groups.items[i];
        GroupRun *run = &cluster->groups[i];
        *run = (GroupRun){bench, cluster->servers.items[group->server], group, .number = i};
        run->started_at = run->connected_at = run->ended_at = TIME_NEVER;
        bench->counted_groups_running += !group->idle && group->transactions > 0;
        bench->transactions_wanted += group->idle ? 0 : group->transactions * group->clients;
    }
    return cluster;
}

bool cluster_run(Cluster *cluster, ProcessMain *direct, void *argument, Error *error)
{
    for (int i = 0; i < cluster->machines.count; i++)
        cluster->machines.items[i]->tracer = cluster->bench.hooks.tracer;
    process_init(&cluster->director, cluster->engine, direct, argument);
    process_schedule(&cluster->director, 0);
    engine_run(cluster->engine);
    if (cluster->error.kind != ERROR_NONE)
        *error = cluster->error;
    return cluster->error.kind == ERROR_NONE;
}
