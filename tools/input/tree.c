#include "tools/input/tree.h"

#include <string.h>

Node *node_create(Arena *arena, NodeKind kind, Place place)
{
    Node *node = ARENA_NEW(arena, Node);

    *node = (Node){.kind = kind, .place = place, .folder = "", .text = ""};
    return node;
}

Node *node_text(Arena *arena, const char *text, Place place)
{
    Node *node = node_create(arena, NODE_TEXT, place);

    node->text = text;
    return node;
}

void node_add(Arena *arena, Node *parent, const char *key, const Node *value)
{
    VECTOR_ADD(arena, parent->entries) = (Entry){key, value->place, value};
}

static const Entry *node_entry(const Node *map, const char *key)
{
    if (!map || map->kind != NODE_MAP)
        return NULL;
    for (int i = 0; i < map->entries.count; i++)
        if (strcmp(map->entries.items[i].key, key) == 0)
            return &map->entries.items[i];
    return NULL;
}

const Node *node_get(const Node *map, const char *key)
{
    const Entry *entry = node_entry(map, key);

    return entry ? entry->value : NULL;
}

Place node_place_of(const Node *map, const char *key)
{
    const Entry *entry = node_entry(map, key);

    return entry ? entry->place : map->place;
}

Node *node_with_entry(Arena *arena, const Node *parent, int index, Entry entry)
{
    Node *copy = node_create(arena, parent->kind, parent->place);

    VECTOR_RESERVE(arena, copy->entries, parent->entries.count + 1);
    for (int i = 0; i <= parent->entries.count; i++) {
        if (i == index && entry.value)
            VECTOR_ADD(arena, copy->entries) = entry;
        else if (i != index && i < parent->entries.count)
            VECTOR_ADD(arena, copy->entries) = parent->entries.items[i];
    }
    return copy;
}

Node *node_with(Arena *arena, const Node *map, const char *key, const Node *value)
{
    Place place = value ? value->place : (Place){0};

    if (!map || map->kind != NODE_MAP)
        map = node_create(arena, NODE_MAP, place);

    const Entry *old = node_entry(map, key);
    int index = old ? (int)(old - map->entries.items) : map->entries.count;
    return node_with_entry(arena, map, index, (Entry){key, place, value});
}

bool node_expect(const Node *node, NodeKind kind, const char *what, Error *error)
{
    static const char *const names[] = {
        [NODE_TEXT] = "a single value", [NODE_LIST] = "a list", [NODE_MAP] = "a set of keys"};
    static const char *const remedies[] = {
        [NODE_TEXT] = "give one value, and put alternatives under `sweep`",
        [NODE_LIST] = "start each item with \"- \", or write [a, b]",
        [NODE_MAP] = "write `key: value`, with a space after the colon"};

    if (!node || node->kind == kind || (node->kind == NODE_NULL && kind != NODE_TEXT))
        return true;
    if (node->kind == NODE_NULL)
        return error_input(error, node->place, "%s has no value; give one, or remove it", what);
    return error_input(error, node->place, "%s must be %s, not %s; %s", what, names[kind],
                       names[node->kind], remedies[kind]);
}
