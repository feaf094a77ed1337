#include "tools/server/load.h"

#include "sim/random.h"
#include "tools/input/text.h"
#include "tools/server/interrupt.h"
#include "tools/server/topology.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>

/* The mean gap between samples, which is lengthened to keep the sampler's own load small. */
#define SAMPLE_GAP (20 * MILLISECOND)
#define SAMPLE_GAP_PER_CLIENT (100 * MICROSECOND)

/* Prepared once, since planning it would cost more than running it. */
static const char prepare_sample[] =
    "PREPARE sample AS"
    " SELECT coalesce('wait.' || wait_event_type || ':' || wait_event, 'active.cpu') AS metric,"
    " count(*) AS backends FROM pg_stat_get_activity(NULL) WHERE state = 'active'"
    " AND backend_type = 'client backend' AND pid <> pg_backend_pid() GROUP BY 1";

static Time wall_clock(void)
{
    return g_get_real_time() * MICROSECOND;
}

bool load_leads(const Group *group)
{
    return !group->idle && !group->transactions && group->start_at == 0;
}

static bool add_scripts(const Load *load, const LoadGroup *group, Sentences *words, Error *error)
{
    Arena *arena = load->arena;

    for (int i = 0; i < group->source->scripts.count; i++) {
        const ScriptSource *script = &group->source->scripts.items[i];
        const char *name =
            script->builtin ? script->name : arena_printf(arena, "%s-%d.sql", group->label, i);

        if (!script->builtin &&
            !workspace_write(load->cluster->workspace, name, script->source.text, error))
            return false;
        VECTOR_ADD(arena, *words) = arena_printf(arena, "-%c%s@%" PRId64,
                                                 script->builtin ? 'b' : 'f', name, script->weight);
    }
    return true;
}

static Sentences pgbench_options(const Load *load, const LoadGroup *running)
{
    const Scenario *scenario = &load->point->scenario;
    const Group *group = running->group;
    Arena *arena = load->arena;
    uint64_t seed = scramble(scenario->run.seed + scramble(running - load->groups));
    Sentences words = {0};

#define ADD(...) (VECTOR_ADD(arena, words) = arena_printf(arena, __VA_ARGS__))
    ADD("%s", cluster_program(load->cluster, "pgbench"));
    ADD("--no-vacuum");
    ADD("--log");
    ADD("--log-prefix=%s", running->label);
    ADD("--random-seed=%" PRIu64, seed >> 1);
    ADD("--client=%d", group->clients);
    ADD("--jobs=%d", group->threads);
    ADD("--protocol=%s", choices_at(arena, "simple|extended|prepared", group->protocol));
    ADD("--scale=%" PRId64, larger(scenario->scale, 1));
    if (group->transactions)
        ADD("--transactions=%" PRId64, group->transactions);
    else
        ADD("--time=%" PRId64, running->seconds);
    if (group->rate)
        ADD("--rate=%.17g", group->rate);
    if (group->latency_limit)
        ADD("--latency-limit=%.17g", time_in_ms(group->latency_limit));
    if (group->connect)
        ADD("--connect");
    if (group->per_command)
        ADD("-r");
    for (int i = 0; i < running->source->variables.count; i++)
        ADD("--define=%s=%s", running->source->variables.items[i].name,
            running->source->variables.items[i].value);
#undef ADD
    return words;
}

static bool start_group(Load *load, LoadGroup *group, Error *error)
{
    group->started = true;
    for (int i = 0; group->group->idle && i < group->group->clients; i++) {
        PGconn *connection = interrupt_check(error)
                                 ? cluster_connect(load->cluster, group->group->server, error)
                                 : NULL;
        if (!connection)
            return false;
        g_ptr_array_add(load->idle_connections, connection);
    }
    if (group->group->idle)
        return true;

    Sentences words = pgbench_options(load, group);
    if (!add_scripts(load, group, &words, error))
        return false;
    VECTOR_ADD(load->arena, words) =
        arena_printf(load->arena, "application_name=%s%s", group->label,
                     group->group->server == SERVER_STANDBY ? " port=" STANDBY_PORT : "");
    group->pgbench = workspace_spawn(load->cluster->workspace, &words, error);
    group->pid = group->pgbench ? group->pgbench->pid : 0;
    return group->pgbench != NULL;
}

/* pgbench connects once before its client does, so the backend to pin may change. */
static bool pin_group(const Load *load, LoadGroup *group, PGconn *monitor, Error *error)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT pid FROM pg_stat_get_activity(NULL) WHERE application_name = '%s'", group->label);
    g_autoptr(PGresult) rows = query_rows(monitor, sql, error);
    int cpu = topology_allowed_cpu((int)(group - load->groups));

    for (int i = 0; rows && i < PQntuples(rows); i++) {
        pid_t backend = (pid_t)row_number(rows, i, "pid");

        if (backend != group->pinned_backend &&
            !(topology_pin(group->pid, cpu) && topology_pin(backend, cpu)) && errno != ESRCH)
            return error_failure(error, "cannot pin the group %s: %s", group->group->name,
                                 strerror(errno));
        group->pinned_backend = backend;
    }
    return rows != NULL;
}

static bool sample_activity(Load *load, const Monitors *monitors, Error *error)
{
    ActivitySample sample = {.time = wall_clock()};

    for (int role = 0; role < LENGTH_OF(monitors->of) && monitors->of[role]; role++) {
        g_autoptr(PGresult) rows = query_rows(monitors->of[role], "EXECUTE sample", error);
        if (!rows)
            return false;
        for (int i = 0; i < PQntuples(rows); i++)
            metrics_add(load->arena, &sample.backends[role], row_number(rows, i, "backends"), "%s",
                        row_text(rows, i, "metric"));
    }
    if (monitors->of[SERVER_STANDBY] && !lag_read(monitors, &sample.wal, error))
        return false;
    VECTOR_ADD(load->arena, load->samples) = sample;
    return true;
}

/* pgbench gives up a client whose session a conflict has ended, and before 15 one that it cancels.
 */
static bool accept_end(const Load *load, LoadGroup *group, Error *error)
{
    g_autofree char *output = NULL;

    if (group->pgbench->succeeded || group->was_cancelled)
        return true;
    group->was_cancelled = group->group->server == SERVER_STANDBY &&
                           g_file_get_contents(load->cluster->standby->log, &output, NULL, NULL) &&
                           strstr(output, "due to conflict with recovery");
    return group->was_cancelled || child_blame(group->pgbench, "failed", error);
}

/* Starts what is due. Lowers `*next` to when more will be, and counts what has yet to end. */
static bool tend_groups(Load *load, const Monitors *monitors, Time *next, int *unfinished,
                        Error *error)
{
    *unfinished = 0;
    for (int i = 0; i < load->point->groups.count; i++) {
        LoadGroup *group = &load->groups[i];

        if (!group->started && wall_clock() >= group->due && !start_group(load, group, error))
            return false;
        if (!group->started)
            *next = smaller(*next, group->due);
        if (group->group->idle)
            continue;
        if (group->started && !child_is_running(group->pgbench)) {
            if (!accept_end(load, group, error))
                return false;
            continue;
        }
        ++*unfinished;
        if (group->started && group->group->pin && wall_clock() < group->due + SECOND &&
            !pin_group(load, group, monitors->of[group->group->server], error))
            return false;
    }
    return true;
}

/* Idle groups that are there from the start connect before the clock is set. */
static bool schedule_groups(Load *load, Error *error)
{
    const Scenario *scenario = &load->point->scenario;

    for (int i = 0; i < scenario->groups.count; i++) {
        LoadGroup *group = &load->groups[i];

        *group = (LoadGroup){&scenario->groups.items[i], &load->point->groups.items[i],
                             .label = arena_printf(load->arena, "group%d", i)};
        if (group->group->idle && group->group->start_at == 0 && !start_group(load, group, error))
            return false;
    }
    load->zero = wall_clock() + load->lead;
    for (LoadGroup *group = load->groups; group < load->groups + scenario->groups.count; group++) {
        Time start = load_leads(group->group) ? -load->lead : group->group->start_at;

        group->due = load->zero + start;
        if (!group->group->transactions)
            group->seconds = divide_up(scenario->run.duration - start, SECOND);
    }
    return true;
}

static Time sample_gap(const Scenario *scenario)
{
    Time gap = SAMPLE_GAP;

    for (int i = 0; i < scenario->groups.count; i++)
        gap += scenario->groups.items[i].clients * SAMPLE_GAP_PER_CLIENT;
    return gap;
}

bool load_run(Load *load, const Monitors *monitors, Error *error)
{
    const Scenario *scenario = &load->point->scenario;
    Random random = random_stream(scenario->run.seed, 0, 0);
    Time gap = sample_gap(scenario);
    CpuTicks at_zero = {0};

    load->groups = ARENA_ARRAY(load->arena, LoadGroup, scenario->groups.count);
    load->idle_connections = g_ptr_array_new_with_free_func((GDestroyNotify)PQfinish);
    for (int role = 0; role < LENGTH_OF(monitors->of) && monitors->of[role]; role++)
        if (!query_run(monitors->of[role], prepare_sample, error))
            return false;
    if (!schedule_groups(load, error))
        return false;
    for (;;) {
        /* Uneven gaps cannot fall into step with anything periodic. */
        Time next = wall_clock() + gap / 2 + (Time)random_below(&random, gap);
        int unfinished;

        if (!tend_groups(load, monitors, &next, &unfinished, error))
            return false;
        if (unfinished == 0)
            break;
        if (wall_clock() >= load->zero && load->samples.count == 0)
            at_zero = topology_cpu_ticks();
        if ((wall_clock() >= load->zero && !sample_activity(load, monitors, error)) ||
            !interrupt_sleep(next - wall_clock(), error))
            return false;
    }

    CpuTicks at_end = topology_cpu_ticks();
    load->end = wall_clock();
    load->cpu_busy = (at_end.busy - at_zero.busy) / MAX(at_end.all - at_zero.all, 1);
    load->context_switches = at_end.switches - at_zero.switches;
    return true;
}

void load_release(Load *load)
{
    for (int i = 0; load->groups && i < load->point->groups.count; i++)
        child_stop(load->groups[i].pgbench);
    g_clear_pointer(&load->idle_connections, g_ptr_array_unref);
}
