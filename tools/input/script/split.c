#include "tools/input/script/split.h"

#include "tools/input/description.h"
#include "tools/input/suggest.h"
#include "tools/input/variables.h"

#include <glib.h>
#include <string.h>

typedef struct Splitter {
    Arena *arena;
    Source cursor; /* the text that is left */
    ScriptItems *items;
    Error *error;
} Splitter;

typedef struct MetaCommand {
    const char *name;
    ItemKind kind;
    int fewest_words, most_words;
    bool has_expression;
    const char *usage;
    SqlCapture capture;
} MetaCommand;

static const MetaCommand meta_commands[] = {
    {"\\set", ITEM_SET, 1, 1, true, .usage = "NAME EXPRESSION"},
    {"\\sleep", ITEM_SLEEP, 1, 2, .usage = "NUMBER [us|ms|s]"},
    {"\\if", ITEM_IF, 0, 0, true, .usage = "EXPRESSION"},
    {"\\elif", ITEM_ELIF, 0, 0, true, .usage = "EXPRESSION"},
    {"\\else", ITEM_ELSE, .usage = "alone"},
    {"\\endif", ITEM_ENDIF, .usage = "alone"},
    {"\\startpipeline", ITEM_START_PIPELINE, .usage = "alone"},
    {"\\syncpipeline", ITEM_SYNC_PIPELINE, .usage = "alone"},
    {"\\endpipeline", ITEM_END_PIPELINE, .usage = "alone"},
    {"\\gset", ITEM_SQL, 0, 1, .usage = "[PREFIX]", .capture = SQL_CAPTURE_GSET},
    {"\\aset", ITEM_SQL, 0, 1, .usage = "[PREFIX]", .capture = SQL_CAPTURE_ASET},
};

static void advance_to(Source *cursor, const char *end)
{
    for (; cursor->text < end; cursor->text++)
        cursor->place.line += *cursor->text == '\n';
}

static char *copy_span(Arena *arena, const char *start, const char *end)
{
    return memcpy(arena_alloc(arena, end - start + 1), start, end - start);
}

static bool starts_with(const char *text, const char *pair)
{
    return text[0] == pair[0] && text[1] == pair[1];
}

/* The next three take the text from its opening mark, and return NULL if it is never closed. */

static const char *past_block_comment(const char *text)
{
    int depth = 0;
    while (*text) {
        int step = starts_with(text, "/*") - starts_with(text, "*/");
        text += step ? 2 : 1;
        depth += step;
        if (!depth)
            return text;
    }
    return NULL;
}

static const char *past_quotes(const char *text, bool backslash_escapes)
{
    char quote = *text++;
    for (; *text; text++) {
        bool doubled = text[0] == quote && text[1] == quote;
        if (doubled || (backslash_escapes && text[0] == '\\' && text[1]))
            text++;
        else if (*text == quote)
            return text + 1;
    }
    return NULL;
}

static const char *past_dollar_quotes(const char *text, size_t tag_length)
{
    g_autofree char *tag = g_strndup(text, tag_length);
    for (text += tag_length; (text = strchr(text, '$')); text++)
        if (strncmp(text, tag, tag_length) == 0)
            return text + tag_length;
    return NULL;
}

const char *script_past_token(const char *text)
{
    if (starts_with(text, "--"))
        return text + strcspn(text, "\r\n");
    if (starts_with(text, "/*"))
        return past_block_comment(text);
    if (*text == '\'' || *text == '"')
        return past_quotes(text, false);
    if (g_ascii_tolower(*text) == 'e' && text[1] == '\'')
        return past_quotes(text + 1, true);
    if (*text == '$') {
        size_t tag = variable_name_length(text + 1);
        return text[tag + 1] == '$' ? past_dollar_quotes(text, tag + 2) : text + 1;
    }
    if (!variable_name_length(text))
        return text + 1;

    /* A dollar sign inside an identifier opens no quotes. */
    while (*text == '$' || g_ascii_isdigit(*text) || variable_name_length(text))
        text += larger((int64_t)variable_name_length(text), 1);
    return text;
}

static bool at_meta_command(const char *text)
{
    return text[0] == '\\' && text[1] != ';' && text[1] != ':';
}

static bool split_sql(Splitter *splitter)
{
    Source *cursor = &splitter->cursor;
    ScriptItem item = {.kind = ITEM_SQL, .place = cursor->place, .empty = true};
    g_autoptr(GString) text = g_string_new(NULL);
    int depth = 0;
    bool described = false;

    for (bool ended = false; !ended && *cursor->text && !at_meta_command(cursor->text);) {
        const char *start = cursor->text;
        const char *end = *start == '\\' ? start + 2 : script_past_token(start);
        if (!end)
            return error_input(splitter->error, cursor->place,
                               "the %s that starts here never ends; close it",
                               *start == '/' ? "comment" : "quoted text");
        if (starts_with(start, "\\:"))
            start++;

        if (*start == '(')
            depth++;
        else if (*start == ')' && depth)
            depth--;
        ended = *start == ';' && !depth;
        bool comment = starts_with(start, "--") || starts_with(start, "/*");
        item.empty &= comment || g_ascii_isspace(*start) || *start == ';' || *start == '\\';
        described |= comment && description_body(start);
        g_string_append_len(text, start, end - start);
        advance_to(cursor, end);
    }
    if (item.empty && described)
        return error_input(splitter->error, item.place, NO_STATEMENT_TO_DESCRIBE);
    item.text = arena_copy_text(splitter->arena, g_strchomp(text->str));
    VECTOR_ADD(splitter->arena, *splitter->items) = item;
    return true;
}

void script_skip_blanks(Source *cursor)
{
    for (;;) {
        int length = continuation_length(cursor->text);
        if (!length && (!g_ascii_isspace(*cursor->text) || *cursor->text == '\n'))
            return;
        advance_to(cursor, cursor->text + larger(length, 1));
    }
}

/* NULL at the end of the meta-command. */
static const char *next_word(Splitter *splitter)
{
    script_skip_blanks(&splitter->cursor);
    const char *start = splitter->cursor.text, *end = start;
    while (*end && !g_ascii_isspace(*end) && !continuation_length(end))
        end++;
    splitter->cursor.text = end;
    return end > start ? copy_span(splitter->arena, start, end) : NULL;
}

const char *script_past_meta_command(const char *text)
{
    while (*text && *text != '\n')
        text += larger(continuation_length(text), 1);
    return text;
}

static Source rest_of_command(Splitter *splitter)
{
    Source *cursor = &splitter->cursor;
    script_skip_blanks(cursor);
    const char *end = script_past_meta_command(cursor->text);
    Source rest = {copy_span(splitter->arena, cursor->text, end), cursor->place};
    advance_to(cursor, end);
    return rest;
}

static bool refuse_meta_command(Splitter *splitter, const char *name, Place place)
{
    if (g_ascii_strcasecmp(name, "\\setrandom") == 0) {
        /* The remedy spells out the user's own command in today's form. */
        const char *words[] = {"NAME", "LOW", "HIGH", "uniform", "PARAMETER"};
        for (int i = 0; i < LENGTH_OF(words); i++) {
            const char *word = next_word(splitter);
            words[i] = word ? word : words[i];
        }
        bool skewed = g_ascii_strcasecmp(words[3], "uniform") != 0;
        return error_input(splitter->error, place,
                           "\\setrandom was removed in PostgreSQL 9.6; write \\set %.60s "
                           "random%s%.20s(%.60s, %.60s%s%.60s)",
                           words[0], skewed ? "_" : "", skewed ? words[3] : "", words[1], words[2],
                           skewed ? ", " : "", skewed ? words[4] : "");
    }
    if (g_ascii_strcasecmp(name, "\\shell") == 0 || g_ascii_strcasecmp(name, "\\setshell") == 0)
        return error_input(splitter->error, place,
                           "%s is refused, as pgsim never runs a shell command; give values with "
                           "\\set or -D, and stand in for the time it takes with \\sleep",
                           name);

    Suggestion suggestion = {.word = name};
    for (int i = 0; i < LENGTH_OF(meta_commands); i++)
        suggestion_offer(&suggestion, meta_commands[i].name);
    return error_input(splitter->error, place, "pgbench has no meta-command %.60s; %s", name,
                       suggestion_text(&suggestion, "remove it (only meta-commands are continued "
                                                    "with a backslash, and psql's do not work)"));
}

static bool split_meta_command(Splitter *splitter)
{
    const char *start = splitter->cursor.text;
    ScriptItem item = {.place = splitter->cursor.place};
    const char *name = continuation_length(start) ? "\\" : next_word(splitter);

    const MetaCommand *meta = NULL;
    for (int i = 0; i < LENGTH_OF(meta_commands); i++)
        if (g_ascii_strcasecmp(name, meta_commands[i].name) == 0)
            meta = &meta_commands[i];
    if (!meta)
        return refuse_meta_command(splitter, name, item.place);

    int words = 0;
    while (words < meta->most_words && (item.words[words] = next_word(splitter)))
        words++;
    item.expression = rest_of_command(splitter);
    bool has_more = *item.expression.text;
    if (has_more && !meta->has_expression)
        return error_input(splitter->error, item.place, "\"%.40s\" is too much for %s; write %s %s",
                           item.expression.text, meta->name, meta->name, meta->usage);
    if (words < meta->fewest_words || has_more != meta->has_expression)
        return error_input(splitter->error, item.place, "%s lacks an argument; write %s %s",
                           meta->name, meta->name, meta->usage);
    if (meta->capture) {
        ScriptItems *items = splitter->items;
        ScriptItem *last = items->count ? &items->items[items->count - 1] : NULL;
        if (!last || last->kind != ITEM_SQL || last->empty || last->capture)
            return error_input(splitter->error, item.place,
                               "%s does not follow an SQL command; put it at the end of a query",
                               meta->name);
        last->capture = meta->capture;
        last->prefix = item.words[0];
        return true;
    }

    item.kind = meta->kind;
    item.text = g_strchomp(copy_span(splitter->arena, start, splitter->cursor.text));
    VECTOR_ADD(splitter->arena, *splitter->items) = item;
    return true;
}

bool script_split(Arena *arena, Source source, ScriptItems *items, Error *error)
{
    Splitter splitter = {arena, source, items, error};
    while (*splitter.cursor.text) {
        const char *text = splitter.cursor.text;
        if (starts_with(text, "--") && description_body(text))
            return error_input(error, splitter.cursor.place, LINE_COMMENT_DESCRIBES);
        if (g_ascii_isspace(*text) || starts_with(text, "--"))
            advance_to(&splitter.cursor, script_past_token(text));
        else if (!(at_meta_command(text) ? split_meta_command(&splitter) : split_sql(&splitter)))
            return false;
    }
    return true;
}
