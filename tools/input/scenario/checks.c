/* What must hold between a scenario's keys. */
#include "tools/input/scenario/override.h"
#include "tools/input/scenario/parts.h"

#include <inttypes.h>

static const Node *group_node(const Point *point, int index)
{
    return node_get(point->tree, "workload")->entries.items[index].value;
}

/* Without a rate, only the simulation can tell how long the transactions take. */
static bool check_paced_length(const PointReader *reader, const Group *group, const Node *map)
{
    double seconds = time_in_seconds(group->start_at) +
                     (double)group->transactions * group->clients / group->rate;

    return seconds <= time_in_seconds(LONGEST_TIME) ||
           error_input(reader->error, node_place_of(map, "transactions"),
                       "at its rate, the group %s would end after %.1f simulated hours, past the "
                       "limit of %s; give it fewer transactions or a higher rate",
                       group->name, seconds / 3600,
                       quantity_text(reader->arena, LONGEST_TIME, DIMENSION_TIME));
}

static bool check_group(const PointReader *reader, const Group *group, const Node *map)
{
    Time duration = reader->point->scenario.run.duration;

    if (group->pin && group->remote)
        return error_input(reader->error, node_place_of(map, "pin"),
                           "a remote client cannot share its backend's core; remove `pin` or "
                           "`remote`");
    if (group->idle) {
        const Node *scripts = node_get(map, "scripts");
        const char *key =
            group->transactions                 ? "transactions"
            : scripts && scripts->entries.count ? "scripts"
            : group->rate                       ? "rate"
            : group->latency_limit              ? "latency_limit"
            : group->connect                    ? "connect"
            : reader->point->groups.items[group - reader->point->scenario.groups.items].replay
                ? "replay"
            : group->per_command ? "per_command"
                                 : NULL;

        return !key || error_input(reader->error, node_place_of(map, key),
                                   "an idle group runs nothing; remove `%s` or `idle`", key);
    }
    if (!group->transactions && !duration)
        return error_input(reader->error, group->place,
                           "nothing ends the group %s; give it `transactions`, or give `run` a "
                           "`duration`",
                           group->name);
    if (!group->transactions && group->start_at >= duration)
        return error_input(reader->error, node_place_of(map, "start_at"),
                           "the group %s would start when the run's duration is over; start it "
                           "sooner, or give it `transactions`",
                           group->name);
    return !group->rate || check_paced_length(reader, group, map);
}

typedef struct Connections {
    int64_t certain;
    int64_t possible; /* also those of groups that may have finished their transactions */
} Connections;

static Connections connections_at(const Scenario *scenario, ServerRole server, Time time)
{
    Connections connections = {0, 0};

    foreach (const Group, group, scenario->groups) {
        bool timed = !group->idle && !group->transactions;

        if (group->server != server || group->start_at > time ||
            (timed && time >= scenario->run.duration))
            continue;
        connections.possible += group->clients;
        if (!group->transactions || group->start_at == time)
            connections.certain += group->clients;
    }
    return connections;
}

static bool check_connections(const PointReader *reader, ServerRole server, int64_t limit,
                              const char *setting)
{
    Point *point = reader->point;
    const Scenario *scenario = &point->scenario;
    int64_t total = 0;
    Connections most = {0, 0};
    int largest = 0;

    for (int i = 0; i < scenario->groups.count; i++) {
        const Group *group = &scenario->groups.items[i];
        Connections then = connections_at(scenario, server, group->start_at);

        most =
            (Connections){larger(most.certain, then.certain), larger(most.possible, then.possible)};
        total += group->clients;
        if (group->server == server && (scenario->groups.items[largest].server != server ||
                                        group->clients > scenario->groups.items[largest].clients))
            largest = i;
    }

    Place place = node_place_of(group_node(point, largest), "clients");
    if (total > MAX_CLIENTS)
        return error_input(reader->error, place,
                           "%" PRId64 " clients in all are past the limit of %d; use fewer", total,
                           MAX_CLIENTS);
    if (most.certain > limit)
        return error_input(reader->error, place,
                           "%" PRId64 " clients connect at once, but max_connections is %" PRId64
                           "; raise it, as with --set %s=%" PRId64,
                           most.certain, limit, setting, most.certain);
    if (most.possible > limit)
        VECTOR_ADD(reader->arena, point->notes) =
            "if the groups overlap, they have more clients than max_connections, which a real "
            "server would refuse";
    return true;
}

static bool check_run(const PointReader *reader)
{
    enum { MAX_PROGRESS_LINES = 100000 };
    const RunPlan *run = &reader->point->scenario.run;
    const Node *map = node_get(reader->point->tree, "run");

    if (run->age && !run->warm)
        return error_input(reader->error, node_place_of(map, "age"),
                           "a cold start has no age; remove `age`, or start warm");
    if (run->progress && run->duration / run->progress > MAX_PROGRESS_LINES)
        return error_input(reader->error, node_place_of(map, "progress"),
                           "the timeline would be past the limit of %d intervals; make `progress` "
                           "longer",
                           MAX_PROGRESS_LINES);
    return true;
}

static bool check_database(const PointReader *reader)
{
    const DatabaseSource *database = &reader->point->database;
    const char *key = database->foreign_keys        ? "foreign_keys"
                      : database->fillfactor != 100 ? "fillfactor"
                      : database->partitions        ? "partitions"
                      : database->unlogged_tables   ? "unlogged_tables"
                                                    : NULL;

    if (database->partition_method == ACCOUNTS_BY_HASH && !database->partitions)
        return error_input(
            reader->error,
            node_place_of(node_get(reader->point->tree, "database"), "partition_method"),
            "there are no partitions to have a method; give their number in `partitions`");
    return database->scale || !key ||
           error_input(reader->error, node_place_of(node_get(reader->point->tree, "database"), key),
                       "%s is for the pgbench tables, and there are none; add `scale`, or say it "
                       "in `setup`",
                       key);
}

bool point_check(const PointReader *reader)
{
    Point *point = reader->point;
    const Scenario *scenario = &point->scenario;
    bool all_idle = true;

    for (int i = 0; i < scenario->groups.count; i++) {
        if (!check_group(reader, &scenario->groups.items[i], group_node(point, i)))
            return false;
        all_idle = all_idle && scenario->groups.items[i].idle;
    }
    if (all_idle)
        return error_input(reader->error, node_place_of(point->tree, "workload"),
                           "every group is idle; add one that runs a script");
    if (scenario->settings.shared_buffers * PAGE_BYTES > scenario->machine.memory_bytes)
        VECTOR_ADD(reader->arena, point->notes) =
            "shared_buffers is larger than the machine's memory, so a real server would not start; "
            "machine.memory sets that";
    const StandbyPlan *standby = scenario->standby;
    if (standby && !standby->is_subject &&
        !check_connections(reader, SERVER_STANDBY, standby->settings.max_connections,
                           STANDBY_SETTINGS_PATH ".max_connections"))
        return false;
    return check_connections(reader,
                             standby && standby->is_subject ? SERVER_STANDBY : SERVER_PRIMARY,
                             scenario->settings.max_connections, "max_connections") &&
           check_run(reader) && check_database(reader);
}
