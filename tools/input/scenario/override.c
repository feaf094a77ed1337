#include "tools/input/scenario/override.h"

#include "tools/input/scenario/parts.h"
#include "tools/input/suggest.h"
#include "tools/input/text.h"

#include <glib.h>
#include <string.h>

typedef struct Change {
    Arena *arena;
    Place place;
    Error *error;
} Change;

/* A node, which may not exist yet, and the path that led to it. */
typedef struct Spot {
    const Node *node;
    const char *trail;
    int depth;
} Spot;

static bool change_at(const Change *change, Spot *spot, const char *rest, const Node *value);

bool path_is_within(const char *path, const char *outer)
{
    size_t length = strlen(outer);

    return strncmp(path, outer, length) == 0 && (path[length] == '\0' || path[length] == '.');
}

Override override_make(Arena *arena, const char *path, const Node *value, Place place)
{
    if (!strchr(path, '.') && !keys_find(scenario_keys, path))
        path = arena_printf(arena, SETTINGS_PATH ".%s", path);
    if (path_is_within(path, SETTINGS_PATH) || path_is_within(path, STANDBY_SETTINGS_PATH)) {
        g_autofree char *lowered = g_ascii_strdown(path, -1);
        path = arena_copy_text(arena, lowered);
    }
    return (Override){path, value, place};
}

void overrides_add_text(Arena *arena, Overrides *overrides, const char *path, const char *text,
                        Place place)
{
    VECTOR_ADD(arena, *overrides) =
        override_make(arena, path, node_text(arena, text, place), place);
}

bool overrides_add(Arena *arena, Overrides *overrides, const char *assignment, Error *error)
{
    char *key = arena_copy_text(arena, assignment), *equals = strchr(key, '=');
    Place place = {arena_printf(arena, "--set %.*s", (int)strcspn(key, "="), key), 0};

    if (!equals || equals == key)
        return error_input(error, place, "this is not an assignment; write --set KEY=VALUE");
    *equals = '\0';

    const char *text = equals + 1 + strspn(equals + 1, " ");
    bool is_yaml = (*text && strchr("[{'\"", *text)) || strcmp(text, "null") == 0;
    const Node *value =
        is_yaml ? tree_parse_at(arena, text, place, error) : node_text(arena, text, place);
    if (value)
        VECTOR_ADD(arena, *overrides) = override_make(arena, g_strstrip(key), value, place);
    return value != NULL;
}

static Spot spot_below(const Change *change, const Spot *spot, const char *key, const Node *node)
{
    const char *trail = *spot->trail ? arena_printf(change->arena, "%s.%s", spot->trail, key) : key;

    return (Spot){node, trail, spot->depth + 1};
}

/* The length of the first key of `rest`. In some maps the keys have dots of their own. */
static size_t key_length(const Spot *spot, const char *rest)
{
    if (strcmp(spot->trail, "database.files") == 0 &&
        (g_str_has_suffix(rest, ".rows") || g_str_has_suffix(rest, ".width")))
        return strrchr(rest, '.') - rest;
    if (choices_find(SETTINGS_PATH "|" STANDBY_SETTINGS_PATH "|sweep|database.files",
                     spot->trail) >= 0)
        return strlen(rest);
    return strcspn(rest, ".");
}

static const char *after_key(const char *rest, size_t length)
{
    return rest[length] ? rest + length + 1 : NULL;
}

/* A machine's name is short for a map with that base. */
static const Node *as_map(const Change *change, const Spot *spot)
{
    const Node *node = spot->node;

    if (node && node->kind == NODE_TEXT &&
        choices_find("machine|standby.machine", spot->trail) >= 0)
        return node_with(change->arena, NULL, "base", node);
    if (node && node->kind == NODE_MAP)
        return node;
    return node_create(change->arena, NODE_MAP, node && !spot->depth ? node->place : change->place);
}

/* A path that leaves out its first keys is a likelier slip than a misspelling. */
static bool refuse_start(const Change *change, const char *key, const char *path)
{
    Suggestion suggestion = {.word = key};
    const char *remedy = arena_printf(
        change->arena, "for a group write workload.%s, and for an extension " SETTINGS_PATH ".%s",
        path, path);

    for (const Key *section = scenario_keys; section->name; section++) {
        suggestion_offer(&suggestion, section->name);
        if (section->type == KEY_SECTION && keys_find(section->keys, key))
            remedy = arena_printf(change->arena, "write %s.%s", section->name, path);
    }
    return error_input(change->error, change->place, "\"%.80s\" is not a key of a scenario; %s",
                       key, suggestion_text(&suggestion, remedy));
}

static bool has_keys_of_users(const char *trail)
{
    return strcmp(trail, "sweep") == 0 || g_str_has_suffix(trail, ".variables") ||
           path_is_within(trail, "database.files") || path_is_within(trail, "database.tables");
}

static bool change_in_map(const Change *change, Spot *spot, const char *rest, const Node *value)
{
    size_t length = key_length(spot, rest);
    const char *key = arena_printf(change->arena, "%.*s", (int)length, rest);
    const Node *map = as_map(change, spot);
    int (*compare)(const char *, const char *) =
        choices_find(SETTINGS_PATH "|" STANDBY_SETTINGS_PATH, spot->trail) >= 0 ? g_ascii_strcasecmp
                                                                                : strcmp;
    int index = 0;

    if (spot->depth == 0 && !keys_find(scenario_keys, key))
        return refuse_start(change, key, rest);
    while (index < map->entries.count && compare(map->entries.items[index].key, key) != 0)
        index++;

    const Entry *old = index < map->entries.count ? &map->entries.items[index] : NULL;
    Spot below = spot_below(change, spot, key, old ? old->value : NULL);
    if (!change_at(change, &below, after_key(rest, length), value))
        return false;

    /* A key that is not there to be removed may be misspelt, which only its reader can tell. */
    if (!old && !rest[length] && !below.node && !has_keys_of_users(spot->trail))
        below.node = value;

    Place place = old && rest[length] ? old->place : change->place;
    spot->node = node_with_entry(change->arena, map, index, (Entry){key, place, below.node});
    return true;
}

/* The item whose name is the longest start of `rest`; -1 if there is none. */
static int find_item(const Sentences *names, const char *rest)
{
    int found = -1;

    for (int i = 0; i < names->count; i++)
        if (path_is_within(rest, names->items[i]) &&
            (found < 0 || strlen(names->items[i]) > strlen(names->items[found])))
            found = i;
    return found;
}

static bool change_in_list(const Change *change, Spot *spot, const char *rest, const Node *value)
{
    Arena *arena = change->arena;
    const Node *list = spot->node;
    bool of_groups = strcmp(spot->trail, "workload") == 0;
    Sentences names = {0};

    for (int i = 0; i < list->entries.count; i++)
        VECTOR_ADD(arena, names) =
            of_groups ? workload_group_name(arena, list, i) : arena_printf(arena, "%d", i);

    int index = find_item(&names, rest);
    if (index < 0 && of_groups && value->kind == NODE_MAP && !strchr(rest, '.')) {
        const Node *group = node_with(arena, value, "name", node_text(arena, rest, change->place));
        spot->node = node_with_entry(arena, list, names.count, (Entry){NULL, change->place, group});
        return true;
    }
    if (index < 0)
        return error_input(change->error, change->place, "%s has no %s \"%.*s\"; use %s",
                           spot->trail, of_groups ? "group" : "item", (int)strcspn(rest, "."), rest,
                           names.count ? text_list(arena, names.items, names.count, "or")
                                       : "a whole list as the value");

    /* A script is replaced whole, since its keys exclude each other. */
    const Entry *old = &list->entries.items[index];
    const char *deeper = after_key(rest, strlen(names.items[index]));
    Spot below =
        spot_below(change, spot, names.items[index], of_groups || deeper ? old->value : NULL);
    if (!change_at(change, &below, deeper, value))
        return false;
    spot->node = node_with_entry(arena, list, index, (Entry){NULL, old->place, below.node});
    return true;
}

/* `rest` is NULL at the path's end. */
static bool change_at(const Change *change, Spot *spot, const char *rest, const Node *value)
{
    if (!rest) {
        if (value->kind == NODE_MAP && spot->node && !g_str_has_prefix(spot->trail, "sweep.")) {
            foreach (const Entry, entry, value->entries) {
                Change inner = {change->arena, entry->place, change->error};

                if (!change_at(&inner, spot, entry->key, entry->value))
                    return false;
            }
            return true;
        }
        spot->node = node_spells_null(value) ? NULL : value;
        return true;
    }
    if (!*rest || (*rest == '.' && strcmp(spot->trail, "database.files") != 0))
        return error_input(change->error, change->place,
                           "the path has an empty part; write it as in workload.main.clients");
    if (spot->depth > MAX_TREE_DEPTH)
        return error_input(change->error, change->place,
                           "the path is over the limit of %d levels; shorten it", MAX_TREE_DEPTH);
    if (spot->node && spot->node->kind == NODE_LIST)
        return change_in_list(change, spot, rest, value);
    /* Removing a key makes no map around it: `remote` would then be on, for one. */
    if (node_spells_null(value) && (!spot->node || spot->node->kind != NODE_MAP))
        return true;
    return change_in_map(change, spot, rest, value);
}

const Node *override_apply(Arena *arena, const Node *tree, const Override *override, Error *error)
{
    Change change = {arena, override->place, error};
    Spot spot = {tree, "", 0};

    return change_at(&change, &spot, override->path, override->value) ? spot.node : NULL;
}

const Node *overrides_apply(Arena *arena, const Node *tree, const Overrides *overrides,
                            Error *error)
{
    for (int i = 0; tree && i < overrides->count; i++)
        tree = override_apply(arena, tree, &overrides->items[i], error);
    return tree;
}
