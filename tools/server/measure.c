#include "tools/server/measure.h"

#include "tools/input/text.h"
#include "tools/server/counters.h"
#include "tools/server/tally.h"

#include <string.h>

/* A new backend fills its catalogue caches, and faults the shared memory in page by page. */
#define SETTLING_TIME (400 * MILLISECOND)
#define SETTLING_TIME_PER_CLIENT (50 * MILLISECOND)

/* The largest go first and indexes last, so that a small pool ends up with what is used most. */
static const char prewarm_query[] =
    "SELECT count(pg_prewarm(oid, 'buffer', 'main', 0, least(blocks, pool) - 1)) FROM"
    " (SELECT oid, pg_relation_size(oid) / 8192 AS blocks,"
    "   (SELECT setting::int8 FROM pg_settings WHERE name = 'shared_buffers') AS pool"
    "  FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'i') AND pg_relation_size(oid) > 0"
    "  ORDER BY relkind DESC, 2 DESC) AS relations";

static bool check_mechanisms(const Scenario *scenario, const Mechanisms *wanted,
                             const Node *section, Error *error)
{
    Mechanisms own = release_mechanisms(scenario->release);

    for (const MechanismSwitch *which = mechanism_switches; which->name; which++)
        if (memcmp((char *)&own + which->offset, (const char *)wanted + which->offset,
                   sizeof(int)) != 0)
            return error_input(error, node_place_of(node_get(section, "mechanisms"), which->name),
                               "a real server cannot switch %s; remove it, and name a patched "
                               "build with --bindir if you have one",
                               which->name);
    return true;
}

static bool check_release(const Installations *installations, const Point *point, Error *error)
{
    const Scenario *scenario = &point->scenario;
    const Node *postgres = node_get(point->tree, "postgres");

    if (!installations_pick(installations, scenario->release))
        return error_input(error, node_place_of(postgres ? postgres : point->tree, "version"),
                           "this is for release %s, and %s holds %s; add a --bindir for %s, or use "
                           "--set postgres.version=%s",
                           scenario->release->name, installations->items[0].bindir,
                           installations->items[0].version, scenario->release->name,
                           installations->items[0].release->name);
    return check_mechanisms(scenario, &scenario->mechanisms, postgres, error);
}

static bool check_standby(const Point *point, Error *error)
{
    const Scenario *scenario = &point->scenario;

    for (int i = 0; i < point->groups.count; i++)
        if (point->groups.items[i].replay)
            return error_input(
                error, scenario->groups.items[i].place,
                "real servers cannot measure `replay`; write `standby: on` in place of it, "
                "and `server: standby` in the other groups");
    return !scenario->standby || check_mechanisms(scenario, &scenario->standby->mechanisms,
                                                  node_get(point->tree, "standby"), error);
}

static bool check_group(const Group *group, Error *error)
{
    if (group->remote || group->tcp)
        return error_input(error, group->place, "the throw-away server has no network; remove `%s`",
                           group->remote ? "remote" : "tcp");
    return !group->pin || (group->clients == 1 && !group->connect && !group->idle) ||
           error_input(error, group->place,
                       "only one lasting client of a real pgbench can be pinned; make a group of "
                       "each client, or remove `pin`");
}

static bool check_point(const Installations *installations, const Point *point, Error *error)
{
    const Scenario *scenario = &point->scenario;
    const Node *database = node_get(point->tree, "database");
    bool any_leads = false;

    if (!check_release(installations, point, error) || !check_standby(point, error))
        return false;
    if (node_get(database, "files"))
        return error_input(error, node_place_of(database, "files"),
                           "these files are only described, so a real server cannot read them; "
                           "use INSERT ... SELECT in place of COPY");
    for (int i = 0; i < scenario->groups.count; i++) {
        if (!check_group(&scenario->groups.items[i], error))
            return false;
        any_leads = any_leads || load_leads(&scenario->groups.items[i]);
    }
    return !scenario->run.age || any_leads ||
           error_input(error, node_place_of(node_get(point->tree, "run"), "age"),
                       "a real server ages by running the groups that last the whole duration, and "
                       "there are none; remove `age`");
}

bool measure_check(const Installations *installations, Plan *plan, Error *error)
{
    for (int position = 0; position < sweep_size(&plan->sweep); position++) {
        g_autoptr(Point) point = plan_point(plan, position, 0, error);
        if (!point || !check_point(installations, point, error)) {
            plan_blame_point(plan, position, error);
            return false;
        }
    }
    return true;
}

/*
 * Counters cover the lead too, and are scaled to leave it out. That is fair only if the workload is
 * the same throughout, so any other gets no lead unless it asks for an age.
 */
static Time lead_of(const Scenario *scenario)
{
    Time settling = scenario->run.warm ? SETTLING_TIME : 0;

    for (int i = 0; settling && i < scenario->groups.count; i++) {
        const Group *group = &scenario->groups.items[i];
        if (!group->idle)
            settling = load_leads(group) ? settling + group->clients * SETTLING_TIME_PER_CLIENT : 0;
    }

    /* pgbench runs for whole seconds, which the lead makes up. */
    Time age = scenario->run.age, duration = scenario->run.duration;
    Time settled = settling ? divide_up(settling + duration, SECOND) * SECOND - duration : 0;
    Time aged = age ? (age + duration + SECOND / 2) / SECOND * SECOND - duration : 0;
    return larger(settled, aged);
}

#define NOTE(...) \
    (VECTOR_ADD(outcome->arena, outcome->notes) = arena_printf(outcome->arena, __VA_ARGS__))

/* Leaves out those that take effect in another way. */
static void list_withheld(const Load *load, const GivenSettings *given, Sentences *withheld)
{
    const Scenario *scenario = &load->point->scenario;

    foreach (const GivenSetting, setting, *given) {
        bool is_dealt_with =
            g_str_equal(setting->name, "data_checksums") ||
            (scenario->standby && g_str_equal(setting->name, "synchronous_standby_names"));
        for (int i = 0; i < withheld->count; i++)
            is_dealt_with |= g_str_equal(withheld->items[i], setting->name);
        if (!is_dealt_with && cluster_withholds(setting, scenario->release))
            VECTOR_ADD(load->arena, *withheld) = setting->name;
    }
}

static void note_standby(const Load *load, Outcome *outcome)
{
    NOTE("the standby shared this host with the primary, with no network between them");
    for (int i = 0; load->groups && i < load->point->groups.count; i++)
        if (load->groups[i].was_cancelled)
            NOTE("pgbench gave up clients of the group %s after a recovery conflict",
                 load->groups[i].group->name);
}

static void note_departures(const Load *load, Outcome *outcome)
{
    const Point *point = load->point;
    const Scenario *scenario = &point->scenario;
    Sentences withheld = {0};

    list_withheld(load, &point->settings, &withheld);
    list_withheld(load, &point->standby_settings, &withheld);
    NOTE("measured on this host, with PostgreSQL %s%s", load->cluster->installation->version,
         node_get(point->tree, "machine") ? "; the scenario's `machine` does not apply" : "");
    if (withheld.count > 0)
        NOTE("the throw-away server was not given %s",
             text_list(load->arena, withheld.items, withheld.count, "or"));
    if (scenario->standby)
        note_standby(load, outcome);
    if (scenario->run.precision)
        NOTE("`precision` does not shorten a real run");
    const Metric *xids = metrics_find(&outcome->metrics, "xids");
    if (scenario->run.whole_cycle && xids && xids->value > 0)
        NOTE("the run began just after a checkpoint; simulate it with `run.age: 0` to compare");
    if (load->lead)
        NOTE("pgbench started %.3g s early; counters are scaled to the transactions after that",
             time_in_seconds(load->lead));
    else if (scenario->run.warm)
        NOTE("the pool was prewarmed, but the clients started cold, as not all last the whole run");
    foreach (const Group, group, scenario->groups)
        if (!group->idle && !group->transactions && !(load->lead && load_leads(group)) &&
            (scenario->run.duration - group->start_at) % SECOND != 0)
            NOTE("the group %s ran on to a whole number of seconds, as pgbench does", group->name);
    if (scenario->run.warm && !load->cluster->has_prewarm)
        NOTE("pg_prewarm is not installed, so the pool started empty");
    if (!load->cluster->has_buffercache)
        NOTE("pg_buffercache is not installed, so usage counts and dirty buffers are missing");
}

/* In a session of its own, whose reads are reported as it ends, before the counting starts. */
static bool prewarm(const Cluster *cluster, ServerRole role, Error *error)
{
    g_autoptr(PGconn) connection = cluster_connect(cluster, role, error);

    return connection && query_run(connection, prewarm_query, error);
}

static bool start_counting(const Load *load, Counters *counters, Error *error)
{
    bool prewarms = load->point->scenario.run.warm && load->cluster->has_prewarm;

    return (!prewarms || prewarm(load->cluster, counters->role, error)) &&
           counters_start(counters, error);
}

/* Its counters cover the replay of all that the primary did, as in a simulation. */
static bool catch_up(const Load *load, const Monitors *monitors, Counters *standby, Error *error)
{
    if (!lag_await(monitors, error))
        return false;
    outcome_add(standby->outcome, time_in_seconds(g_get_real_time() * MICROSECOND - load->end),
                STANDBY_PREFIX "catch_up_seconds");
    return counters_stop(standby, error);
}

/* Each of the primary's checkpoints logs the record at which the startup process reports. */
static bool run_and_count(Load *load, Outcome *outcome, Error *error)
{
    Cluster *cluster = load->cluster;
    g_autoptr(PGconn) monitor = cluster_connect(cluster, SERVER_PRIMARY, error);
    g_autoptr(PGconn) second =
        monitor && cluster->standby ? cluster_connect(cluster, SERVER_STANDBY, error) : NULL;
    Monitors monitors = {{monitor, second}};
    Counters primary = {cluster, monitor, SERVER_PRIMARY, .outcome = outcome};
    Counters standby = {cluster, second, SERVER_STANDBY, .outcome = outcome};
    double share;

    if (!monitor || (cluster->standby && !second))
        return false;
    bool ran =
        start_counting(load, &primary, error) &&
        (!second || (lag_await(&monitors, error) && start_counting(load, &standby, error))) &&
        load_run(load, &monitors, error) && counters_stop(&primary, error) &&
        (!second || catch_up(load, &monitors, &standby, error));
    load_release(load);
    return ran && tally_load(load, outcome, &share, error) &&
           counters_finish(&primary, share, error) &&
           (!second || (lag_await(&monitors, error) && counters_finish(&standby, share, error)));
}

static Outcome *measure_point(Cluster *cluster, const Installations *installations,
                              const Point *point, Error *error)
{
    const Installation *installation = installations_pick(installations, point->scenario.release);
    if (!cluster_start(cluster, installation, point, error))
        return NULL;

    Outcome *outcome = outcome_create();
    Load load = {arena_create(), cluster, point, .lead = lead_of(&point->scenario)};
    bool done = run_and_count(&load, outcome, error);

    note_departures(&load, outcome);
    arena_destroy(load.arena);
    cluster->copy_is_pristine =
        done && !cluster->standby && metrics_value(&outcome->metrics, "xids") == 0;
    if (done && cluster_stop(cluster, error))
        return outcome;
    outcome_destroy(outcome);
    return NULL;
}

Outcome *measure_once(Cluster *cluster, const Installations *installations, Plan *plan,
                      int position, int repeat, Error *error)
{
    g_autoptr(Point) point = plan_point(plan, position, repeat, error);
    Outcome *outcome = point ? measure_point(cluster, installations, point, error) : NULL;

    if (!outcome) {
        child_stop(g_steal_pointer(&cluster->standby));
        child_stop(g_steal_pointer(&cluster->server));
        plan_blame_point(plan, position, error);
    }
    return outcome;
}
