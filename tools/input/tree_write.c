/* Writes a tree as YAML, through libyaml's emitter. */
#include "tools/input/text.h"
#include "tools/input/tree.h"

#include <glib.h>
#include <string.h>
#include <yaml.h>

static int append(void *text, unsigned char *bytes, size_t length)
{
    g_string_append_len(text, (const char *)bytes, (gssize)length);
    return 1;
}

/* The emitter itself falls back on quotes where a style cannot hold the text. */
static void emit_text(yaml_emitter_t *emitter, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
    yaml_event_t event;

    if (strchr(text, '\n'))
        style = YAML_LITERAL_SCALAR_STYLE;
    else if (choices_find("|~|null", text) >= 0)
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)valid, -1, 1, 1, style);
    yaml_emitter_emit(emitter, &event);
}

static void emit_node(yaml_emitter_t *emitter, const Node *node, bool flow)
{
    yaml_event_t event;

    if (node->kind == NODE_TEXT) {
        emit_text(emitter, node->text);
        return;
    }
    if (node->kind == NODE_NULL)
        yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)"null", -1, 1, 1,
                                     YAML_PLAIN_SCALAR_STYLE);
    else if (node->kind == NODE_LIST)
        yaml_sequence_start_event_initialize(
            &event, NULL, NULL, 1, flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    else
        yaml_mapping_start_event_initialize(
            &event, NULL, NULL, 1, flow ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);
    yaml_emitter_emit(emitter, &event);
    if (node->kind == NODE_NULL)
        return;

    for (int i = 0; i < node->entries.count; i++) {
        if (node->kind == NODE_MAP)
            emit_text(emitter, node->entries.items[i].key);
        emit_node(emitter, node->entries.items[i].value, flow);
    }
    if (node->kind == NODE_LIST)
        yaml_sequence_end_event_initialize(&event);
    else
        yaml_mapping_end_event_initialize(&event);
    yaml_emitter_emit(emitter, &event);
}

static char *write_document(Arena *arena, const Node *node, bool flow)
{
    g_autoptr(GString) text = g_string_new("");
    yaml_emitter_t emitter;
    yaml_event_t event;

    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
    yaml_emitter_emit(&emitter, &event);
    yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1);
    yaml_emitter_emit(&emitter, &event);
    emit_node(&emitter, node, flow);
    yaml_document_end_event_initialize(&event, 1);
    yaml_emitter_emit(&emitter, &event);
    yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    return arena_copy_text(arena, text->str);
}

const char *tree_write(Arena *arena, const Node *node)
{
    return write_document(arena, node, false);
}

const char *tree_write_line(Arena *arena, const Node *node)
{
    return g_strchomp(write_document(arena, node, true));
}
