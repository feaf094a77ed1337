/* Builds a tree from libyaml's events. */
#include "tools/input/text.h"
#include "tools/input/tree.h"

#include <glib.h>
#include <string.h>
#include <yaml.h>

/* What a tree would hold if each alias were a copy, which is what walking it costs. */
typedef struct Extent {
    int64_t nodes, bytes;
} Extent;

typedef struct Anchor {
    const Node *node;
    Extent extent;
    int height;
} Anchor;

typedef struct Parser {
    Arena *arena;
    const char *text;
    Place origin; /* its line is 0 if lines are not worth naming */
    const char *folder;
    yaml_parser_t yaml;
    yaml_event_t event;
    GHashTable *anchors;
    Extent extent;
    int deepest; /* within the node that is being read */
    Error *error;
} Parser;

static const Node *parse_node(Parser *parser, int depth);

static Place place_of_line(const Parser *parser, size_t line_from_zero)
{
    return (Place){parser->origin.file,
                   parser->origin.line ? parser->origin.line + (int)line_from_zero : 0};
}

static Place event_place(const Parser *parser)
{
    return place_of_line(parser, parser->event.start_mark.line);
}

static const char *line_start(const char *text, size_t line_from_zero)
{
    for (; line_from_zero > 0 && *text; text++)
        line_from_zero -= *text == '\n';
    return text;
}

/* What copying from a mail, a web page or another language leaves on a line. NULL if nothing. */
static const char *stray_on_line(const char *line)
{
    const char *start = line + strspn(line, " ");

    if (*start == '\t')
        return "YAML does not allow a tab here; use spaces";
    if (g_str_has_prefix(start, "```"))
        return "this is a Markdown fence, not YAML; remove it, and the closing one";
    if (g_str_has_prefix(start, "//") || g_str_has_prefix(start, "/*"))
        return "YAML has no such comment; start it with #";
    if (g_strstr_len(line, (gssize)strcspn(line, "\n"), "\u00a0"))
        return "this line holds a no-break space; retype its spaces";
    return NULL;
}

static bool refuse_syntax(const Parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;

    if (yaml->error == YAML_MEMORY_ERROR)
        return error_failure(parser->error, "out of memory reading %s", parser->origin.file);
    if (yaml->error == YAML_READER_ERROR)
        return error_input(
            parser->error,
            place_of_line(parser, text_line_at(parser->text, yaml->problem_offset) - 1),
            "this is not text that YAML can read (%s); save it as UTF-8", yaml->problem);

    if (strstr(yaml->problem, "Unicode character escape"))
        return error_input(parser->error, place_of_line(parser, yaml->problem_mark.line),
                           "YAML has no such escape; write the character itself, in UTF-8");

    /* A spoilt line often passes for the start of a text, and fails only on the next. */
    for (size_t back = 0; back <= MIN(yaml->problem_mark.line, 1); back++) {
        size_t suspect = yaml->problem_mark.line - back;
        const char *stray = stray_on_line(line_start(parser->text, suspect));
        if (stray)
            return error_input(parser->error, place_of_line(parser, suspect), "%s", stray);
    }

    const char *line = line_start(parser->text, yaml->problem_mark.line);
    Place place = place_of_line(parser, yaml->problem_mark.line);

    /* What was left open is noticed only later, so its start is the place to look at. */
    bool left_open = yaml->context && (!*line || strstr(yaml->context, "simple key"));
    if (left_open)
        place = place_of_line(parser, yaml->context_mark.line);
    const char *context = yaml->context ? arena_printf(parser->arena, " %s", yaml->context) : "";
    int context_line = place_of_line(parser, yaml->context_mark.line).line;
    if (yaml->context && context_line != place.line)
        context = arena_printf(parser->arena, "%s from line %d", context, context_line);
    return error_input(parser->error, place,
                       "this is not valid YAML (%s%s); check indentation, brackets and quotes, and "
                       "put SQL under `sql: |`",
                       yaml->problem, context);
}

static bool advance(Parser *parser)
{
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || refuse_syntax(parser);
}

static bool count_toward_limits(Parser *parser, Extent extent, int depth)
{
    parser->extent.nodes += extent.nodes;
    parser->extent.bytes += extent.bytes;
    parser->deepest = MAX(parser->deepest, depth);
    if (depth > MAX_TREE_DEPTH)
        return error_input(parser->error, event_place(parser),
                           "the nesting is over the limit of %d levels; flatten it",
                           MAX_TREE_DEPTH);
    if (parser->extent.nodes > MAX_TREE_NODES || parser->extent.bytes > MAX_TREE_BYTES)
        return error_input(parser->error, event_place(parser),
                           "with its aliases expanded, this is over the limit of %d values or %d "
                           "MB; use fewer",
                           MAX_TREE_NODES, MAX_TREE_BYTES >> 20);
    return true;
}

static bool parse_scalar(Parser *parser, Node *node)
{
    const yaml_event_t *event = &parser->event;
    const char *text = (const char *)event->data.scalar.value;
    yaml_scalar_style_t style = event->data.scalar.style;

    if (strlen(text) != event->data.scalar.length)
        return error_input(parser->error, node->place, "this text holds a zero byte; remove it");
    node->text = arena_copy_text(parser->arena, text);
    node->kind = NODE_TEXT;
    if (event->data.scalar.plain_implicit && choices_find("|~|null", text) >= 0)
        node->kind = NODE_NULL;
    if (style == YAML_LITERAL_SCALAR_STYLE)
        node->layout = LAYOUT_BLOCK;
    else if (event->end_mark.line - event->start_mark.line >
             (style == YAML_FOLDED_SCALAR_STYLE ? 2 : 0))
        node->layout = LAYOUT_FOLDED;
    return count_toward_limits(parser, (Extent){0, (int64_t)event->data.scalar.length}, 0);
}

static bool parse_list(Parser *parser, Node *list, int depth)
{
    list->kind = NODE_LIST;
    while (advance(parser)) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return true;

        const Node *item = parse_node(parser, depth + 1);
        if (!item)
            return false;
        node_add(parser->arena, list, NULL, item);
    }
    return false;
}

/* Adds the keys that `map` does not have yet from what followed its `<<`. */
static bool merge_into(Parser *parser, Node *map, GHashTable *keys, const Node *source)
{
    if (source->kind != NODE_LIST && !node_expect(source, NODE_MAP, "<<", parser->error))
        return false;
    foreach (const Entry, entry, source->entries) {
        if (source->kind == NODE_LIST) {
            if (!merge_into(parser, map, keys, entry->value))
                return false;
        } else if (g_hash_table_add(keys, (char *)entry->key)) {
            VECTOR_ADD(parser->arena, map->entries) = *entry;
        }
    }
    return true;
}

/* `keys` maps each one seen to its node. */
static const Node *parse_key(Parser *parser, GHashTable *keys, int depth)
{
    const Node *key = parse_node(parser, depth);
    if (!key)
        return NULL;

    const Node *earlier = g_hash_table_lookup(keys, key->text);
    if (key->kind == NODE_LIST || key->kind == NODE_MAP || !*key->text)
        error_input(parser->error, key->place, "a key must be a name; write `name: value`");
    else if (earlier && earlier->place.line)
        error_input(parser->error, key->place, "%s is repeated from line %d; keep one of them",
                    key->text, earlier->place.line);
    else if (earlier)
        error_input(parser->error, key->place, "%s is repeated; keep one of them", key->text);
    else if (g_hash_table_insert(keys, (char *)key->text, (Node *)key))
        return key;
    return NULL;
}

static bool parse_map(Parser *parser, Node *map, int depth)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    const Node *merged = NULL;

    map->kind = NODE_MAP;
    while (advance(parser)) {
        if (parser->event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge_into(parser, map, keys, merged);

        const Node *key = parse_key(parser, keys, depth + 1);
        const Node *value = key && advance(parser) ? parse_node(parser, depth + 1) : NULL;
        if (!value)
            return false;
        if (strcmp(key->text, "<<") == 0)
            merged = value;
        else
            VECTOR_ADD(parser->arena, map->entries) = (Entry){key->text, key->place, value};
    }
    return false;
}

/* Each kind of event that starts a node has its own field for the anchor, and for the tag. */
#define NODE_PROPERTY(event, name)                                                \
    (const char *)((event)->type == YAML_SCALAR_EVENT ? (event)->data.scalar.name \
                   : (event)->type == YAML_SEQUENCE_START_EVENT                   \
                       ? (event)->data.sequence_start.name                        \
                       : (event)->data.mapping_start.name)

/* Reads the node that starts at the current event, and stops on its last event. */
static const Node *parse_node(Parser *parser, int depth)
{
    yaml_event_type_t type = parser->event.type;
    if (type == YAML_ALIAS_EVENT) {
        const char *name = (const char *)parser->event.data.alias.anchor;
        const Anchor *anchor = g_hash_table_lookup(parser->anchors, name);

        if (!anchor) {
            error_input(
                parser->error, event_place(parser),
                "the alias *%s has no complete anchor before it; define &%s first, or put the "
                "text in quotes",
                name, name);
            return NULL;
        }
        return count_toward_limits(parser, anchor->extent, depth + anchor->height) ? anchor->node
                                                                                   : NULL;
    }

    Node *node = node_create(parser->arena, NODE_NULL, event_place(parser));
    const yaml_event_t *event = &parser->event;
    const char *anchor_name = NODE_PROPERTY(event, anchor), *tag = NODE_PROPERTY(event, tag);
    node->folder = parser->folder;

    if (tag && !g_str_has_prefix(tag, "tag:yaml.org,2002:")) {
        error_input(parser->error, node->place,
                    "the YAML tag %s means nothing to pgsim; remove it, or put the text in quotes",
                    tag);
        return NULL;
    }
    if (anchor_name)
        anchor_name = arena_copy_text(parser->arena, anchor_name);

    Extent before = parser->extent;
    int deepest_before = parser->deepest;
    parser->deepest = depth;
    if (!count_toward_limits(parser, (Extent){1, 0}, depth) ||
        !(type == YAML_SCALAR_EVENT           ? parse_scalar(parser, node)
          : type == YAML_SEQUENCE_START_EVENT ? parse_list(parser, node, depth)
                                              : parse_map(parser, node, depth)))
        return NULL;

    if (anchor_name) {
        Anchor *anchor = ARENA_NEW(parser->arena, Anchor);
        Extent extent = {parser->extent.nodes - before.nodes, parser->extent.bytes - before.bytes};
        *anchor = (Anchor){node, extent, parser->deepest - depth};
        g_hash_table_insert(parser->anchors, (char *)anchor_name, anchor);
    }
    parser->deepest = MAX(parser->deepest, deepest_before);
    return node;
}

/* Empty documents, such as a closing `---` makes, do not count. */
static const Node *parse_stream(Parser *parser)
{
    const Node *root = node_create(parser->arena, NODE_NULL, parser->origin);

    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;

        const Node *document = advance(parser) ? parse_node(parser, 1) : NULL;
        if (!document)
            return NULL;
        if (document->kind == NODE_NULL && !node_spells_null(document))
            continue;
        if (root->kind != NODE_NULL) {
            error_input(parser->error, document->place,
                        "a second YAML document starts here; keep one to a file");
            return NULL;
        }
        root = document;
    }
    return NULL;
}

static const Node *parse(Arena *arena, Bytes bytes, Place origin, const char *folder, Error *error)
{
    Parser parser = {
        .arena = arena, .text = bytes.data, .origin = origin, .folder = folder, .error = error};

    if (!yaml_parser_initialize(&parser.yaml)) {
        refuse_syntax(&parser);
        return NULL;
    }
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)bytes.data, bytes.length);
    parser.anchors = g_hash_table_new(g_str_hash, g_str_equal);

    const Node *root = parse_stream(&parser);
    g_hash_table_destroy(parser.anchors);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return root;
}

const Node *tree_parse_bytes(Arena *arena, Bytes bytes, const char *path, Error *error)
{
    return parse(arena, bytes, (Place){arena_copy_text(arena, path), 1}, path_folder(arena, path),
                 error);
}

const Node *tree_parse(Arena *arena, const char *text, const char *path, Error *error)
{
    return tree_parse_bytes(arena, (Bytes){text, strlen(text)}, path, error);
}

const Node *tree_parse_at(Arena *arena, const char *text, Place place, Error *error)
{
    return parse(arena, (Bytes){text, strlen(text)}, (Place){place.file, 0}, "", error);
}

const Node *tree_parse_within(Arena *arena, const char *text, Place start, Error *error)
{
    return parse(arena, (Bytes){text, strlen(text)}, start, "", error);
}
