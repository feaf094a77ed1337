/*
 * A YAML document as a tree that knows where each part stands. Scalars stay text until a reader
 * that knows their key gives them a type, so `9.6`, `off` and "16" mean what the user meant.
 *
 * A finished tree never changes. Aliases and the points of a sweep share its nodes.
 */
#pragma once

#include "tools/input/text.h"

enum { MAX_TREE_DEPTH = 32, MAX_TREE_NODES = 2000000, MAX_TREE_BYTES = 64 << 20 };

typedef enum NodeKind { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef enum TextLayout {
    LAYOUT_ONE_LINE, /* it stands on one line of the file, whatever escapes it holds */
    LAYOUT_BLOCK,    /* after a `|`: its lines are the file's, from the next one on */
    LAYOUT_FOLDED,   /* YAML joined lines of the file */
} TextLayout;

typedef struct Node Node;

typedef struct Entry {
    const char *key; /* NULL in a list */
    Place place;
    const Node *value;
} Entry;

struct Node {
    NodeKind kind;
    Place place;
    const char *folder; /* that a path written here counts from, as path_folder gives it */
    const char *text;   /* "" unless a scalar; a NODE_NULL keeps its spelling: "", "~" or "null" */
    TextLayout layout;
    VECTOR(Entry) entries; /* of a list or a map, in order */
};

/* A file, in UTF-8 or UTF-16. Repeated keys are refused, and merge keys (<<) are resolved. */
const Node *tree_parse_bytes(Arena *arena, Bytes bytes, const char *path, Error *error);
const Node *tree_parse(Arena *arena, const char *text, const char *path, Error *error);
/* Text that starts at that line of another file. */
const Node *tree_parse_within(Arena *arena, const char *text, Place start, Error *error);
/* Text from the command line: every node gets `place`. */
const Node *tree_parse_at(Arena *arena, const char *text, Place place, Error *error);

/* YAML that parses to the same tree: as a document, or in flow style without a final newline. */
const char *tree_write(Arena *arena, const Node *node);
const char *tree_write_line(Arena *arena, const Node *node);

/* For building. Neither copies text. */
Node *node_create(Arena *arena, NodeKind kind, Place place);
Node *node_text(Arena *arena, const char *text, Place place);
void node_add(Arena *arena, Node *parent, const char *key, const Node *value);

/* NULL if `map` is NULL, is not a map, or lacks the key. */

const Node *node_get(const Node *map, const char *key);

/* Where `key` stands in `map`, or else where the map does. */
Place node_place_of(const Node *map, const char *key);

/*
 * A copy of a list or a map with `entry` at `index`, which may be one past the end. An entry
 * without a value removes what is there.
 */
Node *node_with_entry(Arena *arena, const Node *parent, int index, Entry entry);
/* The same by key. `map` may be NULL or empty. */
Node *node_with(Arena *arena, const Node *map, const char *key, const Node *value);

/* Loops over the entries of a list or a map, which may be NULL. */
#define foreach_entry(entry, node) \
    foreach (const Entry, entry, ((node) ? (node) : &(const Node){0})->entries)

/* `null` or `~`, as opposed to nothing at all after a colon. */
static inline bool node_spells_null(const Node *node)
{
    return node->kind == NODE_NULL && *node->text;
}

/* Fails unless the node is of that kind. A NULL node passes, and an empty value will do for a list
 * or a map. */
bool node_expect(const Node *node, NodeKind kind, const char *what, Error *error);
