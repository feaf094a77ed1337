#include "tools/input/scenario/secrets.h"

#include "results/record/text.h"
#include "tools/input/catalog.h"
#include "tools/input/description.h"
#include "tools/input/postgres.h"
#include "tools/input/quantity.h"
#include "tools/input/script/split.h"

#include <glib.h>
#include <string.h>

/* Of "0.001" or "512MB". A longer number could be a key. */
enum { LONGEST_OPEN_NUMBER = 5 };

/* Settings of text that choose code or formats, and so bear on what `pgsim measure` finds. */
static const char open_settings[] =
    "*_libraries *_path jit_provider debug_io_direct wal_consistency_checking "
    "default_table_access_method default_text_search_config transaction_isolation "
    "log_connections client_encoding lc_* datestyle *timezone*";
static const char open_extensions[] = "auto_explain.* pg_stat_statements.* pg_prewarm.* plpgsql.*";

bool setting_is_private(const char *name, const char *value)
{
    const SettingDefinition *setting = catalog_newest(name);
    g_autofree char *lowered = g_ascii_strdown(name, -1);

    if (!*value)
        return false;
    if (strcmp(value, NOT_STORED) == 0)
        return true;
    if (setting)
        return setting->type == SETTING_STRING && !modelled_find(setting->name) &&
               !matches_any(open_settings, lowered);
    /* The type of an extension's setting is not known, so the value has to tell. */
    return strchr(name, '.') && !matches_any(open_extensions, lowered) &&
           !boolean_parse(value, &(bool){0}) &&
           !(strlen(value) <= LONGEST_OPEN_NUMBER && quantity_parse(value, &(Quantity){0}));
}

/* Statements whose literals are no data of the workload. */
#define WITH_CREDENTIALS                          \
    "SET\\s+((SESSION|LOCAL)\\s+)?\"?\\w+\"?\\.|" \
    "(CREATE|ALTER)\\s+(ROLE|USER|GROUP|SERVER|SUBSCRIPTION|SYSTEM|DATABASE)\\b"

/* A script or a set-up without its comments and credentials. It runs alike, line for line. */
static const char *hide_in_sql(Arena *arena, const char *sql)
{
    g_autoptr(GRegex) with_credentials =
        g_regex_new(WITH_CREDENTIALS, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GString) out = g_string_new("");
    bool starts_statement = true, hides_literals = false;

    for (const char *at = sql, *end; *at; at = end) {
        bool meta_command = *at == '\\' && g_ascii_isalpha(at[1]);
        bool comment = g_str_has_prefix(at, "--") || g_str_has_prefix(at, "/*");

        end = meta_command ? script_past_meta_command(at) : script_past_token(at);
        end = end ? end : strchr(at, '\0');
        if (starts_statement && !comment && !g_ascii_isspace(*at)) {
            hides_literals = g_regex_match_full(with_credentials, at, (gssize)strnlen(at, 200), 0,
                                                0, NULL, NULL);
            starts_statement = false;
        }
        starts_statement |= *at == ';' || meta_command;

        bool literal = !comment && (end[-1] == '\'' || (*at == '$' && end - at > 1));
        if (!(comment && !description_body(at)) && !(literal && hides_literals)) {
            g_string_append_len(out, at, end - at);
            continue;
        }
        /* A block comment may be all there is of a command, so its marks stay. */
        g_string_append(out, literal ? "'" NOT_STORED "'" : *at == '/' ? "/* */" : "");
        while (out->len > 0 && strchr(" \t", out->str[out->len - 1]))
            g_string_truncate(out, out->len - 1);
        for (; at < end; at++)
            if (*at == '\n')
                g_string_append_c(out, '\n');
    }
    return arena_copy_text(arena, out->str);
}

const Node *secrets_hide_in_value(Arena *arena, const char *path, const Node *value)
{
    if (value->kind == NODE_TEXT) {
        const char *text = value->text;

        if (g_str_has_prefix(path, SETTINGS_PATH ".") ||
            g_str_has_prefix(path, STANDBY_SETTINGS_PATH ".")) {
            if (setting_is_private(strstr(path, ".settings.") + strlen(".settings."), text))
                text = NOT_STORED;
        } else if (strcmp(path, "database.setup") == 0 ||
                   g_pattern_match_simple("workload*.scripts*.sql", path)) {
            text = hide_in_sql(arena, text);
        }
        return strcmp(text, value->text) == 0 ? value : node_text(arena, text, value->place);
    }

    bool is_axis = g_str_has_prefix(path, "sweep."), changed = false;
    Node *copy = node_create(arena, value->kind, value->place);
    foreach (const Entry, entry, value->entries) {
        const char *below = path;

        /* A plain axis is named for a path, and each label of a named one holds overrides. */
        if (is_axis && entry->key)
            below = "";
        else if (is_axis)
            below = override_make(arena, path + strlen("sweep."), NULL, entry->place).path;
        else if (entry->key && !*path)
            below = override_make(arena, entry->key, NULL, entry->place).path;
        else if (entry->key)
            below = arena_printf(arena, "%s.%s", path, entry->key);

        const Node *hidden = secrets_hide_in_value(arena, below, entry->value);
        changed |= hidden != entry->value;
        node_add(arena, copy, entry->key, hidden);
    }
    return changed ? copy : value;
}

const char *secrets_hide_in_assignment(Arena *arena, const char *assignment)
{
    int key_length = (int)strcspn(assignment, "=");
    Overrides parsed = {0};

    if (!overrides_add(arena, &parsed, assignment, &(Error){0}))
        return arena_printf(arena, "%.*s=" NOT_STORED, key_length, assignment);

    const Node *hidden = secrets_hide_in_value(arena, parsed.items->path, parsed.items->value);
    if (hidden == parsed.items->value)
        return assignment;
    return arena_printf(arena, "%.*s=%s", key_length, assignment,
                        hidden->kind == NODE_TEXT ? hidden->text : tree_write_line(arena, hidden));
}
