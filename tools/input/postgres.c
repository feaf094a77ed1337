#include "tools/input/postgres.h"

#include "tools/input/quantity.h"
#include "tools/input/suggest.h"
#include "tools/input/text.h"

#include <glib.h>
#include <string.h>

typedef struct Reader {
    Arena *arena;
    Scenario *scenario;
    GivenSettings *given;
    GHashTable *positions; /* from a name to its index in `given`, plus 1 */
    Error *error;
} Reader;

/* A minor version, as in 16.4 or 9.6.24, stands for its release. */
static bool read_release(const Reader *reader, const Node *node)
{
    Arena *arena = reader->arena;
    char *name = g_strstrip(arena_copy_text(arena, node ? node->text : release_newest()->name));
    char *minor = strrchr(name, '.');

    if (!release_find(name) && minor &&
        g_ascii_string_to_unsigned(minor + 1, 10, 0, 99, NULL, NULL))
        *minor = '\0';
    reader->scenario->release = release_find(name);
    if (reader->scenario->release || !node)
        return true;

    Sentences names = {0};
    for (const Release *release = releases; release->name; release++)
        VECTOR_ADD(arena, names) = release->name;
    return error_input(reader->error, node->place, "PostgreSQL \"%.80s\" is not modelled; use %s",
                       node->text, text_list(arena, names.items, names.count, "or"));
}

static bool read_switch(const Reader *reader, const char *name, const Entry *entry)
{
    const MechanismSwitch *which = mechanism_find(name);
    if (!which) {
        Suggestion suggestion = {.word = name};
        for (which = mechanism_switches; which->name; which++)
            suggestion_offer(&suggestion, which->name);
        return error_input(reader->error, entry->place,
                           "there is no mechanism switch \"%.80s\"; %s", name,
                           suggestion_text(&suggestion, "see pgsim help mechanisms"));
    }
    if (node_spells_null(entry->value))
        return true;
    if (!node_expect(entry->value, NODE_TEXT, name, reader->error))
        return false;

    g_autofree char *lowered = g_strstrip(g_ascii_strdown(entry->value->text, -1));
    const char *value = lowered;
    bool truth;
    if (which->choices && boolean_parse(value, &truth))
        value = truth ? "on" : "off";
    if (mechanism_set(&reader->scenario->mechanisms, which, value))
        return true;
    return error_input(reader->error, entry->value->place, "%s cannot be \"%.80s\"; write %s", name,
                       entry->value->text,
                       which->choices ? choices_list(reader->arena, which->choices)
                                      : arena_printf(reader->arena, "a whole number from %d to %d",
                                                     which->low, which->high));
}

/* A map within the map, as for slru_pages, gives switches with dotted names. */
static bool read_mechanisms(const Reader *reader, const Node *map, const char *prefix)
{
    if (!node_expect(map, NODE_MAP, "mechanisms", reader->error))
        return false;
    foreach_entry (entry, map) {
        const char *name = arena_printf(reader->arena, "%s%s", prefix, entry->key);

        if (entry->value->kind == NODE_MAP && !mechanism_find(name)
                ? !read_mechanisms(reader, entry->value, arena_printf(reader->arena, "%s.", name))
                : !read_switch(reader, name, entry))
            return false;
    }
    return true;
}

static bool refuse_name(const Reader *reader, const GivenSetting *given)
{
    Arena *arena = reader->arena;
    const Release *release = reader->scenario->release, *first, *last;
    const char *nearest = catalog_nearest(given->name, release);
    const char *remedy = nearest ? arena_printf(arena, "did you mean %s?", nearest)
                                 : "check its spelling, or remove it";
    const char *slru_switch = arena_printf(
        arena, "slru_pages.%.*s",
        (int)larger(0, (int64_t)strlen(given->name) - (int)strlen("_buffers")), given->name);

    if (mechanism_find(given->name))
        remedy = arena_printf(arena, "it is a switch, so set postgres.mechanisms.%s", given->name);
    else if (catalog_span(given->name, &first, &last) && mechanism_find(slru_switch))
        remedy = arena_printf(arena, "it came in %s, so set postgres.mechanisms.%s instead",
                              first->name, slru_switch);
    else if (catalog_span(given->name, &first, &last))
        remedy = arena_printf(arena, "it %s %s, so remove it or choose another version",
                              first > release ? "came in" : "was last in",
                              first > release ? first->name : last->name);
    else if (!given->place.line && !nearest)
        remedy = "check its spelling, or give a scenario key's whole path, as in "
                 "workload.main.clients";
    return error_input(reader->error, given->place, "PostgreSQL %s has no setting \"%.80s\"; %s",
                       release->name, given->name, remedy);
}

static void remember(const Reader *reader, GivenSetting given)
{
    int position = GPOINTER_TO_INT(g_hash_table_lookup(reader->positions, given.name));

    if (position) {
        reader->given->items[position - 1] = given;
        return;
    }
    VECTOR_ADD(reader->arena, *reader->given) = given;
    g_hash_table_insert(reader->positions, (char *)given.name,
                        GINT_TO_POINTER(reader->given->count));
}

static bool apply_setting(const Reader *reader, GivenSetting given, bool from_conf)
{
    const Release *release = reader->scenario->release;
    const SettingDefinition *setting = catalog_find(given.name, release);
    SettingValue value;

    /* A name with a dot is an extension's, which the server takes on trust. */
    if (!setting && !strchr(given.name, '.'))
        return refuse_name(reader, &given);
    if (!setting) {
        remember(reader, given);
        return true;
    }

    /* A scenario also stands for initdb, so it may choose those read-only ones that matter. */
    const ModelledSetting *modelled = modelled_find(setting->name);
    if (setting->read_only && (from_conf || !modelled))
        return error_input(reader->error, given.place, "%s is read-only; %s", setting->name,
                           modelled ? "give it in the scenario's settings or with --set instead"
                                    : "remove it");
    if (!setting_value_parse(reader->arena, setting, release, given.value, given.place, &value,
                             reader->error))
        return false;
    if (setting->type == SETTING_BOOL) /* which a later release may have made an enumeration */
        value.text = value.number != 0 ? "on" : "off";
    if (modelled)
        modelled_store(&reader->scenario->settings, modelled, value, setting->unit);
    given.name = setting->name;
    remember(reader, given);
    return true;
}

/* The release that a listing came from, unless the scenario names one. */
static const Node *version_of(Arena *arena, const Node *given, const Conf *conf)
{
    for (int i = 0; !given && conf && conf->is_listing && i < conf->settings.count; i++) {
        const GivenSetting *setting = &conf->settings.items[i];
        int length = (int)strspn(setting->value, "0123456789.");

        if (g_str_equal(setting->name, "server_version"))
            return node_text(arena, arena_printf(arena, "%.*s", length, setting->value),
                             setting->place);
    }
    return given;
}

/* A listing has hundreds of settings that nobody chose, and some secrets, so most are left out. */
static bool apply_listing(const Reader *reader, const Conf *conf, Place place, Sentences *notes)
{
    foreach (const GivenSetting, setting, conf->settings)
        if ((modelled_find(setting->name) ||
             (choices_find("debug_io_direct|synchronous_standby_names", setting->name) >= 0 &&
              *setting->value)) &&
            catalog_find(setting->name, reader->scenario->release) &&
            !apply_setting(reader, *setting, false))
            return false;
    if (reader->given->count == 0)
        return error_input(reader->error, place,
                           "this lists no setting that pgsim models; save the output of SHOW ALL, "
                           "or of SELECT name, setting FROM pg_settings");
    if (reader->given->count < conf->settings.count)
        VECTOR_ADD(reader->arena, *notes) =
            arena_printf(reader->arena, "of the %d settings listed, the %d that are modelled apply",
                         conf->settings.count, reader->given->count);
    return true;
}

static bool apply_conf(const Reader *reader, const Conf *conf, Place place, Sentences *notes)
{
    if (conf->is_listing)
        return apply_listing(reader, conf, place, notes);
    foreach (const GivenSetting, setting, conf->settings)
        if (!apply_setting(reader, *setting, true))
            return false;
    if (conf->auto_file_unreachable)
        VECTOR_ADD(reader->arena, *notes) =
            "the data_directory cannot be read from here; if ALTER SYSTEM has been used, copy "
            "its " AUTO_FILE " to the folder of the conf file";
    return true;
}

static bool apply_map(const Reader *reader, const Node *map)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (!node_expect(map, NODE_MAP, "settings", reader->error))
        return false;
    foreach (const Entry, entry, map->entries) {
        const Node *value = entry->value;

        if (!g_hash_table_add(seen, g_ascii_strdown(entry->key, -1)))
            return error_input(reader->error, entry->place,
                               "%s is repeated, in another letter case; keep one of them",
                               entry->key);
        if (node_spells_null(value) && (catalog_newest(entry->key) || strchr(entry->key, '.')))
            continue;
        if (value->kind != NODE_NULL && !node_expect(value, NODE_TEXT, entry->key, reader->error))
            return false;

        const char *text = g_strstrip(arena_copy_text(reader->arena, value->text));
        if (!apply_setting(reader, (GivenSetting){entry->key, text, value->place}, false))
            return false;
    }
    return true;
}

static bool check_isolation(const Reader *reader)
{
    if (strcmp(reader->scenario->settings.default_transaction_isolation, "serializable") != 0)
        return true;

    int position =
        GPOINTER_TO_INT(g_hash_table_lookup(reader->positions, "default_transaction_isolation"));
    return error_input(reader->error, reader->given->items[position - 1].place,
                       "serializable isolation and its predicate locks are not modelled; use "
                       "repeatable read");
}

bool postgres_read(Arena *arena, Files *files, const PostgresSource *source, Scenario *scenario,
                   GivenSettings *given, Sentences *notes, Error *error)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {arena, scenario, given, positions, error};

    const Node *name = source->conf;
    const Conf *conf =
        name ? conf_read(files, path_from(arena, name->folder, name->text), name->place, error)
             : NULL;

    if ((name && !conf) || !read_release(&reader, version_of(arena, source->version, conf)))
        return false;
    scenario->mechanisms = release_mechanisms(scenario->release);

    /* Each setting starts at the release's default. */
    for (const ModelledSetting *which = modelled_settings; which->name; which++) {
        const SettingDefinition *setting = catalog_find(which->name, scenario->release);
        const char *text = setting ? setting->initial : which->when_absent;
        double number =
            which->type == FIELD_BOOL ? strcmp(text, "on") == 0 : g_ascii_strtod(text, NULL);

        modelled_store(&scenario->settings, which, (SettingValue){number, text},
                       setting ? setting->unit : which->unit);
    }

    if (!read_mechanisms(&reader, source->mechanisms, "") ||
        (conf && !apply_conf(&reader, conf, name->place, notes)) ||
        (source->settings && !apply_map(&reader, source->settings)) || !check_isolation(&reader))
        return false;
    settings_resolve(&scenario->settings, &scenario->mechanisms);

    /* A setting that no model reads is accepted, with a note. */
    Sentences names = {0};
    for (int i = 0; i < given->count; i++)
        if (!modelled_find(given->items[i].name) &&
            !(scenario->standby && g_str_equal(given->items[i].name, "synchronous_standby_names")))
            VECTOR_ADD(arena, names) = given->items[i].name;
    if (names.count > 0)
        VECTOR_ADD(arena, *notes) = arena_printf(arena, "%s %s not modelled",
                                                 text_list(arena, names.items, names.count, "and"),
                                                 names.count == 1 ? "is" : "are");

    return true;
}

bool postgres_show_setting(Arena *arena, const Scenario *scenario, const ModelledSetting *which,
                           RunSetting *shown)
{
    const SettingDefinition *setting = catalog_find(which->name, scenario->release);
    const void *field = (const char *)&scenario->settings + which->offset;
    if (!setting)
        return false;

    double factor = setting_unit_size(which->unit) / setting_unit_size(setting->unit);
    *shown = (RunSetting){.name = setting->name, .unit = setting->unit};
    if (which->type == FIELD_BOOL)
        shown->value = datum_boolean(*(const bool *)field);
    else if (which->type == FIELD_INTEGER)
        shown->value = datum_number((double)*(const int64_t *)field * factor);
    else if (which->type == FIELD_REAL)
        shown->value = datum_number(*(const double *)field * factor);
    else if (setting->type == SETTING_BOOL)
        shown->value = datum_boolean(strcmp(*(const char *const *)field, "on") == 0);
    else
        shown->value = datum_text(arena_copy_text(arena, *(const char *const *)field));
    return true;
}
