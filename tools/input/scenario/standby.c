/* Reads a scenario's `standby`, and refuses a pair of servers that PostgreSQL would not start. */
#include "tools/input/machine/machine.h"
#include "tools/input/modelled.h"
#include "tools/input/scenario/parts.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

typedef struct Fields {
    const Node *settings, *mechanisms, *machine;
    Time round_trip;
} Fields;

#define AT(field) offsetof(Fields, field)

const Key standby_keys[] = {
    {"settings", KEY_NODE, AT(settings), "over the primary's", .form = "`NAME: VALUE`"},
    {"mechanisms", KEY_NODE, AT(mechanisms), "over the primary's", .form = "`NAME: VALUE`"},
    {"machine", KEY_NODE, AT(machine), "its own; a second one like the primary's if left out",
     .form = "a name, a file or a profile's keys"},
    {"round_trip", KEY_TIME, AT(round_trip), "of the network between the two servers", "100us", 0,
     .high = 60.0 * SECOND},
    {0},
};

#undef AT

/* Whether it is absent, `on` or `off`, and so has no keys. */
static bool is_switch(const Node *standby, bool *on)
{
    *on = false;
    return !standby || node_spells_null(standby) ||
           (standby->kind == NODE_TEXT && boolean_parse(standby->text, on));
}

bool standby_is_wanted(const Node *standby)
{
    bool on;

    return !is_switch(standby, &on) || on;
}

static const GivenSetting *find_given(const GivenSettings *given, const char *name)
{
    foreach (const GivenSetting, setting, *given)
        if (strcmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

/* The standby's own value, or else the primary's, as after pg_basebackup. */
static const Node *merged_settings(const PointReader *reader, const Node *own)
{
    Node *merged = node_create(reader->arena, NODE_MAP, (Place){0});

    foreach (const GivenSetting, inherited, reader->point->settings) {
        bool overridden = false;
        foreach_entry (entry, own)
            overridden |= g_ascii_strcasecmp(entry->key, inherited->name) == 0 &&
                          !node_spells_null(entry->value);
        if (!overridden)
            node_add(reader->arena, merged, inherited->name,
                     node_text(reader->arena, inherited->value, inherited->place));
    }
    foreach_entry (entry, own)
        if (!node_spells_null(entry->value))
            VECTOR_ADD(reader->arena, merged->entries) = *entry;
    return merged;
}

static bool read_postgres(const PointReader *reader, const Fields *fields,
                          const PostgresSource *primary, StandbyPlan *plan)
{
    Point *point = reader->point;
    Node *mechanisms = node_create(reader->arena, NODE_MAP, (Place){0});
    Scenario own = {0};
    Sentences unmodelled = {0};

    if (!node_expect(fields->settings, NODE_MAP, "settings", reader->error) ||
        !node_expect(fields->mechanisms, NODE_MAP, "mechanisms", reader->error))
        return false;
    foreach_entry (entry, primary->mechanisms)
        VECTOR_ADD(reader->arena, mechanisms->entries) = *entry;
    foreach_entry (entry, fields->mechanisms)
        VECTOR_ADD(reader->arena, mechanisms->entries) = *entry;
    PostgresSource source = {primary->version, NULL, merged_settings(reader, fields->settings),
                             mechanisms};
    if (!postgres_read(reader->arena, reader->files, &source, &own, &point->standby_settings,
                       &(Sentences){0}, reader->error))
        return false;
    plan->settings = own.settings;
    plan->mechanisms = own.mechanisms;

    foreach (const GivenSetting, setting, point->standby_settings)
        if (!modelled_find(setting->name) && !find_given(&point->settings, setting->name))
            VECTOR_ADD(reader->arena, unmodelled) = setting->name;
    if (unmodelled.count > 0)
        VECTOR_ADD(reader->arena, point->notes) =
            arena_printf(reader->arena, "the standby's %s %s not modelled",
                         text_list(reader->arena, unmodelled.items, unmodelled.count, "and"),
                         unmodelled.count == 1 ? "is" : "are");
    return true;
}

/* A draw of the costs moves those of both machines. */
static const Node *with_primarys_draw(const PointReader *reader, const Node *machine)
{
    const Node *draw = node_get(node_get(reader->point->tree, "machine"), "draw");
    if (!draw || node_get(machine, "draw"))
        return machine;

    Node *map = node_create(reader->arena, NODE_MAP, machine->place);
    if (machine->kind != NODE_MAP)
        node_add(reader->arena, map, "base", machine);
    else
        foreach_entry (entry, machine)
            VECTOR_ADD(reader->arena, map->entries) = *entry;
    node_add(reader->arena, map, "draw", draw);
    return map;
}

/* Where the setting was given, or else where the standby was. */
static Place place_of(const PointReader *reader, const GivenSettings *given, const char *name)
{
    const GivenSetting *setting = find_given(given, name);
    return setting ? setting->place : node_place_of(reader->point->tree, "standby");
}

/* CheckRequiredParameterValues, and what must be alike in two copies of one database. */
static bool check_pair(const PointReader *reader, const StandbyPlan *plan)
{
    const Point *point = reader->point;
    const Settings *primary = &point->scenario.settings, *own = &plan->settings;
    const GivenSettings *given = &point->standby_settings;
    bool has_readers = false;

    foreach (const Group, group, point->scenario.groups)
        has_readers |= group->server == SERVER_STANDBY;
    if (primary->wal_is_minimal)
        return error_input(
            reader->error, place_of(reader, &point->settings, "wal_level"),
            "wal_level = minimal logs too little for a standby; set it to replica, or "
            "before 9.6 to hot_standby");
    if (primary->max_wal_senders == 0)
        return error_input(reader->error, place_of(reader, &point->settings, "max_wal_senders"),
                           "with max_wal_senders = 0 no standby can connect; raise it");
    if (has_readers && !own->hot_standby)
        return error_input(reader->error, place_of(reader, given, "hot_standby"),
                           "with hot_standby = off the standby accepts no clients; turn it on");
    if (plan->synchronous && own->wal_receiver_status_interval == 0)
        return error_input(reader->error,
                           place_of(reader, &point->settings, "synchronous_standby_names"),
                           "a synchronous standby that sends no replies is not modelled; set its "
                           "wal_receiver_status_interval above 0");
    if (own->data_checksums != primary->data_checksums)
        return error_input(
            reader->error, place_of(reader, given, "data_checksums"),
            "a standby has its primary's data_checksums; set that in postgres.settings");
    if (plan->mechanisms.btree_deduplicate != point->scenario.mechanisms.btree_deduplicate ||
        plan->mechanisms.pgbench_freezes != point->scenario.mechanisms.pgbench_freezes)
        return error_input(reader->error,
                           node_place_of(node_get(point->tree, "standby"), "mechanisms"),
                           "a standby starts as a copy of its primary, so btree_deduplicate and "
                           "pgbench_freezes cannot differ; set them in postgres.mechanisms");

#define AT_LEAST(name)                              \
    {                                               \
        G_STRINGIFY(name), own->name, primary->name \
    }
    const struct {
        const char *name;
        int64_t own, primary;
    } sizes[] = {AT_LEAST(max_connections), AT_LEAST(max_prepared_transactions),
                 AT_LEAST(max_locks_per_transaction), AT_LEAST(max_worker_processes),
                 AT_LEAST(max_wal_senders)};
#undef AT_LEAST
    for (int i = 0; i < LENGTH_OF(sizes) && own->hot_standby; i++)
        if (sizes[i].own < sizes[i].primary)
            return error_input(reader->error, place_of(reader, given, sizes[i].name),
                               "a hot standby does not start with a lower %s than its primary's; "
                               "make it at least %" PRId64,
                               sizes[i].name, sizes[i].primary);
    return true;
}

/* Without `standby`, no group may name it. If some have `replay`, the rest are its readers. */
static bool read_replay(const PointReader *reader, bool has_standby)
{
    Point *point = reader->point;
    const Node *workload = node_get(point->tree, "workload");
    bool replays = false;

    foreach (const GroupSource, source, point->groups)
        replays |= source->replay;
    for (int i = 0; i < point->groups.count; i++) {
        Group *group = &point->scenario.groups.items[i];
        const Node *map = workload->entries.items[i].value;
        bool replay = point->groups.items[i].replay;
        if (replay && (has_standby || group->server == SERVER_STANDBY))
            return error_input(reader->error, node_place_of(map, "replay"),
                               "a standby replays whatever runs on its primary; remove `replay`");
        if (group->server == SERVER_STANDBY && !has_standby && !replays)
            return error_input(reader->error, node_place_of(map, "server"),
                               "the scenario has no standby; add `standby: on`");
        if (replays && !replay && group->server == SERVER_PRIMARY && node_get(map, "server"))
            return error_input(
                reader->error, node_place_of(map, "server"),
                "next to `replay`, only such groups run on the primary; add `replay: "
                "on` here too, or write `standby: on` in place of it");
        if (replays && !replay)
            group->server = SERVER_STANDBY;
    }
    return true;
}

bool standby_read(const PointReader *reader, const Node *standby, const PostgresSource *primary)
{
    Point *point = reader->point;
    bool wanted = standby_is_wanted(standby), on;
    StandbyPlan *plan = ARENA_NEW(reader->arena, StandbyPlan);
    Fields fields = {0};

    if (!read_replay(reader, wanted) ||
        !keys_read(reader->arena, is_switch(standby, &on) ? NULL : standby, standby_keys, "standby",
                   &fields, reader->error))
        return false;
    plan->round_trip = fields.round_trip;
    foreach (const GroupSource, source, point->groups)
        plan->is_subject |= source->replay;
    point->scenario.standby = wanted || plan->is_subject ? plan : NULL;
    if (!wanted)
        return true;

    /* Whichever standbys the setting names, and however many, this one stands for them. */
    const GivenSetting *names = find_given(&point->settings, "synchronous_standby_names");
    plan->synchronous = names && *names->value;
    if (fields.machine) {
        MachineProfile *machine = ARENA_NEW(reader->arena, MachineProfile);
        if (!machine_read(reader->arena, reader->files, with_primarys_draw(reader, fields.machine),
                          machine, &point->notes, reader->error))
            return false;
        plan->machine = machine;
    }
    if (!read_postgres(reader, &fields, primary, plan))
        return false;
    if (plan->settings.shared_buffers * PAGE_BYTES >
        (plan->machine ? plan->machine : &point->scenario.machine)->memory_bytes)
        VECTOR_ADD(reader->arena, point->notes) =
            "the standby's shared_buffers is larger than its machine's memory, so a real server "
            "would not start; standby.machine.memory sets that";
    return check_pair(reader, plan);
}
