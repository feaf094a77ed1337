#include "tools/input/keys.h"

#include "tools/input/suggest.h"
#include "tools/input/text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static Range key_range(const Key *key)
{
    Range range = {DIMENSION_NONE, key->low, key->high, 1, false};

    if (key->type == KEY_TIME || key->type == KEY_SECONDS) {
        range.dimension = DIMENSION_TIME;
        range.bare_unit = key->type == KEY_SECONDS ? SECOND : 0;
    } else if (key->type == KEY_BYTES) {
        range.dimension = DIMENSION_BYTES;
        range.bare_unit = 0;
    } else if (key->type == KEY_RATE || key->type == KEY_CLOCK) {
        range.dimension = key->type == KEY_RATE ? DIMENSION_RATE : DIMENSION_CLOCK;
        range.bare_unit = 0;
    } else if (key->type == KEY_SHARE) {
        range.dimension = DIMENSION_SHARE;
    } else {
        range.whole = key->type != KEY_NUMBER;
    }
    return range;
}

/* A bound such as 1e10 bytes reads better as 9.3GB than to the byte. */
static const char *bound_text(Arena *arena, double bound, Dimension dimension)
{
    if ((dimension == DIMENSION_BYTES || dimension == DIMENSION_RATE) && bound >= 1024) {
        double unit = pow(1024, floor(log2(bound) / 10));
        bound = round(bound / unit * 10) / 10 * unit;
    }
    return quantity_text(arena, bound, dimension);
}

const char *range_describe(Arena *arena, Range range)
{
    return arena_printf(arena, "%s to %s", bound_text(arena, range.low, range.dimension),
                        bound_text(arena, range.high, range.dimension));
}

static bool refuse_quantity(Arena *arena, const Node *node, const char *name, Range range,
                            Error *error)
{
    const char *remedy = range.whole ? "write a whole number" : "write a number";

    if (strchr(node->text, ','))
        remedy = "write it without commas, with a point before any decimals";
    else if (range.dimension != DIMENSION_NONE)
        remedy = arena_printf(arena, "write a number with the unit %s",
                              quantity_units(arena, range.dimension));
    return error_input(error, node->place, "%s cannot be \"%.80s\"; %s", name, node->text, remedy);
}

bool node_quantity(Arena *arena, const Node *node, const char *name, Range range, double *value,
                   Error *error)
{
    Quantity quantity;

    if (!node_expect(node, NODE_TEXT, name, error))
        return false;
    if (!quantity_parse(node->text, &quantity) ||
        (range.whole && quantity.value != floor(quantity.value)))
        return refuse_quantity(arena, node, name, range, error);
    if (quantity.dimension != range.dimension) {
        if (quantity.dimension != DIMENSION_NONE || (!range.bare_unit && quantity.value != 0))
            return refuse_quantity(arena, node, name, range, error);
        quantity.value *= range.bare_unit;
    }
    if (quantity.value < range.low || quantity.value > range.high)
        return error_input(error, node->place, "%s is %s, past its limit; give a value from %s",
                           name, node->text, range_describe(arena, range));
    *value = quantity.value;
    return true;
}

static bool read_quantity(Arena *arena, const Node *node, const Key *key, void *field, Error *error)
{
    double value = 0;

    if (!node_quantity(arena, node, key->name, key_range(key), &value, error))
        return false;
    if (key->type == KEY_INT)
        *(int *)field = (int)value;
    else if (key->type == KEY_NUMBER || key->type == KEY_SHARE || key->type == KEY_RATE ||
             key->type == KEY_CLOCK)
        *(double *)field = value;
    else
        *(int64_t *)field = llround(value);
    return true;
}

static bool read_word(Arena *arena, const Node *node, const Key *key, void *field, Error *error)
{
    g_autofree char *word = g_strstrip(g_strdup(node->text));
    bool valid;

    if (!node_expect(node, NODE_TEXT, key->name, error))
        return false;
    if (key->type == KEY_SEED) {
        valid = g_ascii_string_to_unsigned(word, 10, 0, UINT64_MAX, field, NULL);
    } else if (key->type == KEY_BOOLEAN) {
        valid = boolean_parse(word, field);
    } else {
        *(int *)field = choices_find(key->form, word);
        valid = *(int *)field >= 0;
    }
    return valid || error_input(error, node->place, "%s cannot be \"%.80s\"; write %s", key->name,
                                word, key_describe(arena, key));
}

static bool read_value(Arena *arena, const Node *node, const Key *key, void *target, Error *error)
{
    void *field = (char *)target + key->offset;

    switch (key->type) {
    case KEY_SECTION:
        return keys_read(arena, node, key->keys, key->name, target, error);
    case KEY_NODE:
        *(const Node **)field = node;
        return true;
    case KEY_SCALAR:
        *(const Node **)field = node;
        return node_expect(node, NODE_TEXT, key->name, error);
    case KEY_TEXT:
        *(const char **)field = node->text;
        return node_expect(node, NODE_TEXT, key->name, error);
    case KEY_SEED:
    case KEY_BOOLEAN:
    case KEY_CHOICE:
        return read_word(arena, node, key, field, error);
    default:
        return read_quantity(arena, node, key, field, error);
    }
}

static bool refuse_key(Arena *arena, const Entry *entry, const Key *keys, const char *what,
                       Error *error)
{
    Suggestion suggestion = {.word = entry->key};
    VECTOR(const char *) names = {0};
    const char *remedy = NULL;

    for (const Key *key = keys; key->name; key++) {
        suggestion_offer(&suggestion, key->name);
        VECTOR_ADD(arena, names) = key->name;
        if (key->keys && keys_find(key->keys, entry->key))
            remedy = arena_printf(arena, "indent it under `%s`", key->name);
    }
    if (strstr(entry->key, "\u00a0"))
        remedy = "it holds a no-break space, so retype the spaces on this line";
    if (!remedy)
        remedy = suggestion_text(
            &suggestion,
            arena_printf(arena, "use %s", text_list(arena, names.items, names.count, "or")));
    return error_input(error, entry->place, "\"%.80s\" is not a key of %s; %s", entry->key, what,
                       remedy);
}

/* A number or a word that is merely missing after its colon is more likely a slip. */
static bool is_left_out(const Node *node, const Key *key)
{
    return !node || (node->kind == NODE_NULL && (*node->text || key->type >= KEY_TEXT));
}

bool keys_read(Arena *arena, const Node *map, const Key *keys, const char *what, void *target,
               Error *error)
{
    if (!node_expect(map, NODE_MAP, what, error))
        return false;
    foreach_entry (entry, map)
        if (!keys_find(keys, entry->key))
            return refuse_key(arena, entry, keys, what, error);

    for (const Key *key = keys; key->name; key++) {
        const Node *node = node_get(map, key->name);

        if (is_left_out(node, key))
            node = key->fallback ? node_text(arena, key->fallback, (Place){0}) : NULL;
        if ((node || key->type == KEY_SECTION) && !read_value(arena, node, key, target, error))
            return false;
    }
    return true;
}

const Key *keys_find(const Key *keys, const char *name)
{
    for (const Key *key = keys; key->name; key++)
        if (strcmp(key->name, name) == 0)
            return key;
    return NULL;
}

const char *key_describe(Arena *arena, const Key *key)
{
    switch (key->type) {
    case KEY_SEED:
        return "a whole number from 0 to 2^64-1";
    case KEY_BOOLEAN:
        return "on or off";
    case KEY_CHOICE:
        return choices_list(arena, key->form);
    case KEY_TEXT:
    case KEY_SCALAR:
    case KEY_NODE:
    case KEY_SECTION:
        return key->form ? key->form : "text";
    default:
        return range_describe(arena, key_range(key));
    }
}
