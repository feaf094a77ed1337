#include "tools/input/sql/text.h"

#include "results/record/idioms.h"
#include "tools/input/sql/newer.h"
#include "tools/input/sql/tree.h"

#include <pg_query.h>
#include <string.h>

enum {
    MAX_VARIABLES = 1000, /* in one command */
    MAX_NOTES = 200,
    MAX_NESTING = 250, /* libpg_query recurses over its tree with no check on the stack */
};

#define TOKEN(name) PG_QUERY__TOKEN__##name

Place text_place_at(const SqlText *text, int offset)
{
    Place place = text->place;
    if (text->generated || place.line == 0)
        return place;

    guint low = 0, high = text->line_starts->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(text->line_starts, int, middle) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    place.line += (int)low;
    return place;
}

Place text_place(const SqlText *text, const void *part)
{
    return text_place_at(text, (int)larger(text->statement_at, tree_location(part)));
}

static bool refuse(Reporter *reporter, Place place, const char *message)
{
    if (!reporter->failed)
        error_input(reporter->error, place, "%s", message);
    reporter->failed = true;
    return false;
}

bool reporter_refuse(Reporter *reporter, Place place, const char *format, ...)
{
    FORMATTED(message, format);
    return refuse(reporter, place, message);
}

bool text_refuse(const SqlText *text, const void *part, const char *format, ...)
{
    if (text->reporter->failed)
        return false;
    FORMATTED(message, format);
    return refuse(text->reporter, text_place(text, part), template_written(text, message));
}

void text_note(const SqlText *text, const void *part, const char *format, ...)
{
    FORMATTED(template, format);

    Sentences *notes = text->reporter->notes;
    const char *note = notes->count < MAX_NOTES ? template_written(text, template)
                                                : "further notes on the SQL are left out";
    for (int i = 0; i < notes->count; i++)
        if (g_str_has_suffix(notes->items[i], note))
            return;
    Place place = text_place(text, part);
    if (place.file && place.line)
        note = arena_printf(text->arena, "%s:%d: %s", place.file, place.line, note);
    VECTOR_ADD(text->arena, *notes) = note;
}

static void text_init(SqlText *text, Reporter *reporter, Source source)
{
    *text = (SqlText){
        .reporter = reporter,
        .arena = reporter->arena,
        .place = source.place,
        .sql = g_string_new(source.text),
        .line_starts = g_array_new(false, false, sizeof(int)),
        .variable_names = g_ptr_array_new_with_free_func(g_free),
    };
}

void text_free(SqlText *text)
{
    g_string_free(text->sql, true);
    g_array_unref(text->line_starts);
    g_ptr_array_unref(text->variable_names);
    if (text->tokens && !text->is_cached)
        pg_query__scan_result__free_unpacked(text->tokens, NULL);
    if (text->tree && !text->is_cached)
        pg_query__parse_result__free_unpacked(text->tree, NULL);
}

ParserCache parser_cache_create(void)
{
    return (ParserCache){arena_create(), g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new(g_str_hash, g_str_equal)};
}

void parser_cache_destroy(ParserCache *cache)
{
    g_hash_table_unref(cache->tokens);
    g_hash_table_unref(cache->trees);
    arena_destroy(cache->arena);
}

static void *allocate(void *arena, size_t bytes)
{
    return arena_alloc(arena, bytes);
}

static void leave(void *arena, void *block)
{
    (void)arena, (void)block;
}

/* A command's message goes into the cache. The set-up's belongs to its text. */
static void *unpack(const SqlText *text, const ProtobufCMessageDescriptor *kind,
                    PgQueryProtobuf packed, GHashTable *known)
{
    Arena *arena = text->reporter->parsed.arena;
    ProtobufCAllocator cache = {allocate, leave, arena};
    void *message = protobuf_c_message_unpack(kind, text->command ? &cache : NULL, packed.len,
                                              (uint8_t *)packed.data);
    if (text->command)
        g_hash_table_insert(known, arena_copy_text(arena, text->sql->str), message);
    return message;
}

static bool refuse_syntax(const SqlText *text, const PgQueryError *fault)
{
    /* The position counts characters, from 1. At the end of the input, blame the last word. */
    const char *sql = text->sql->str, *at = sql;
    for (int i = 1; i < fault->cursorpos && *at; i++)
        at = g_utf8_find_next_char(at, NULL);
    while (at > sql && (!*at || g_ascii_isspace(*at)))
        at--;

    Place place = text_place_at(text, (int)(at - sql));
    guint number = *at == '$' ? (guint)g_ascii_strtoull(at + 1, NULL, 10) : 0;
    if (number >= 1 && number <= text->variable_names->len)
        return reporter_refuse(text->reporter, place,
                               "syntax error at :%s, where SQL takes no value; if it stands for a "
                               "name or a keyword, give it with -D and use the simple protocol",
                               (char *)text->variable_names->pdata[number - 1]);

    const char *newer = newer_syntax_in(sql);
    if (newer)
        return reporter_refuse(text->reporter, place,
                               "%s is newer than the parser, which has the grammar of release 15; "
                               "write the same in older syntax",
                               newer);

    g_autofree char *first_line = g_strndup(fault->message, strcspn(fault->message, "\n"));
    g_autofree char *message = g_utf8_make_valid(first_line, smaller(strlen(first_line), 200));
    return reporter_refuse(text->reporter, place,
                           "%s; correct the SQL, and end each statement with a semicolon",
                           template_written(text, message));
}

static bool scan(SqlText *text)
{
    text->is_cached = text->command != NULL;
    g_array_set_size(text->line_starts, 0);
    for (int after = 1; after <= (int)text->sql->len; after++)
        if (text->sql->str[after - 1] == '\n')
            g_array_append_val(text->line_starts, after);

    GHashTable *known = text->reporter->parsed.tokens;
    text->tokens = text->command ? g_hash_table_lookup(known, text->sql->str) : NULL;
    if (text->tokens)
        return true;
    PgQueryScanResult result = pg_query_scan(text->sql->str);
    if (result.error)
        refuse_syntax(text, result.error);
    else
        text->tokens = unpack(text, &pg_query__scan_result__descriptor, result.pbuf, known);
    pg_query_free_scan_result(result);
    return text->tokens || reporter_refuse(text->reporter, text->place, "the SQL cannot be read");
}

/* Within one pair of brackets: an upper bound on the height of the tree that they hold. */
typedef struct Nesting {
    int tallest;   /* of the items that a comma, AND or OR has ended */
    int operators; /* in the item at hand; each may add a level */
    int inner;     /* the tallest brackets in the item at hand */
    int chained;   /* joins and set operations, which add levels across commas */
} Nesting;

static int nesting_height(const Nesting *level)
{
    return (int)larger(level->tallest, level->operators + level->inner) + level->chained;
}

static bool check_nesting(const SqlText *text)
{
    Nesting levels[MAX_NESTING + 2] = {0}, *level = levels;
    for (size_t i = 0; i < text->tokens->n_tokens; i++) {
        const PgQuery__ScanToken *token = text->tokens->tokens[i];
        switch ((int)token->token) {
        case '(':
        case '[':
        case TOKEN(CASE):
            *++level = (Nesting){0};
            break;
        case ')':
        case ']':
        case TOKEN(END_P):
            if (level > levels) {
                level--;
                level->inner = (int)larger(level->inner, nesting_height(level + 1) + 1);
            }
            break;
        case ';':
            *level = (Nesting){0};
            break;
        case ',':
        case TOKEN(AND):
        case TOKEN(OR):
        case TOKEN(WHEN):
            level->tallest = nesting_height(level) - level->chained;
            level->operators = level->inner = 0;
            break;
        case TOKEN(JOIN):
        case TOKEN(UNION):
        case TOKEN(INTERSECT):
        case TOKEN(EXCEPT):
            level->chained++;
            break;
        case TOKEN(IDENT):
        case TOKEN(ICONST):
        case TOKEN(FCONST):
        case TOKEN(SCONST):
        case TOKEN(PARAM):
        case TOKEN(SQL_COMMENT):
        case TOKEN(C_COMMENT):
            break;
        default:
            level->operators++;
        }
        if (level - levels + nesting_height(level) > MAX_NESTING)
            return reporter_refuse(text->reporter, text_place_at(text, token->start),
                                   "the SQL nests deeper than the limit of %d; simplify it",
                                   MAX_NESTING);
    }
    return true;
}

static bool parse(SqlText *text)
{
    if (!scan(text) || !check_nesting(text))
        return false;
    GHashTable *known = text->reporter->parsed.trees;
    text->tree = text->command ? g_hash_table_lookup(known, text->sql->str) : NULL;
    if (text->tree)
        return true;
    PgQueryProtobufParseResult result = pg_query_parse_protobuf(text->sql->str);
    if (result.error)
        refuse_syntax(text, result.error);
    else
        text->tree = unpack(text, &pg_query__parse_result__descriptor, result.parse_tree, known);
    pg_query_free_protobuf_parse_result(result);
    return text->tree || reporter_refuse(text->reporter, text->place, "the SQL cannot be read");
}

static bool check_no_holes(const SqlText *text)
{
    return !template_find_hole(text->sql->str) ||
           reporter_refuse(text->reporter, text->place,
                           "the SQL holds a private-use character beyond U+FFFFF; remove it");
}

bool text_scan(SqlText *text, Reporter *reporter, Source source)
{
    text_init(text, reporter, source);
    return scan(text);
}

bool text_parse(SqlText *text, Reporter *reporter, Source source, bool generated)
{
    text_init(text, reporter, source);
    text->generated = generated;
    return check_no_holes(text) && parse(text);
}

bool text_parse_template(SqlText *text, Reporter *reporter, Source source)
{
    text_init(text, reporter, source);
    return parse(text);
}

bool token_is_comment(const PgQuery__ScanToken *token)
{
    return token->token == TOKEN(SQL_COMMENT) || token->token == TOKEN(C_COMMENT);
}

/* The index of the first token that starts at `offset` or later. */
static size_t token_from(const SqlText *text, int offset)
{
    size_t low = 0, high = text->tokens->n_tokens;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (text->tokens->tokens[middle]->start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Node *text_statement(SqlText *text, size_t i)
{
    const PgQuery__RawStmt *raw = text->tree->stmts[i];
    size_t first = token_from(text, raw->stmt_location);
    text->first_token = text->end_token;
    text->end_token = raw->stmt_len ? token_from(text, raw->stmt_location + raw->stmt_len)
                                    : text->tokens->n_tokens;
    while (token_is_comment(text->tokens->tokens[first]))
        first++;
    text->statement_at = text->tokens->tokens[first]->start;
    text->at_last_statement = i + 1 == text->tree->n_stmts;
    return raw->stmt;
}

/* The name, to be freed, of the variable whose colon is at `at`; NULL if there is none. */
static char *variable_at(const char *sql, const char *at)
{
    if (*at != ':' || (at > sql && at[-1] == ':'))
        return NULL;
    size_t length = variable_name_length(at + 1);
    return length ? g_strndup(at + 1, length) : NULL;
}

static void replace_sql(SqlText *text, GString *sql)
{
    g_string_free(text->sql, true);
    text->sql = sql;
}

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (byte & 0x80);
}

static guint number_variable(const SqlText *text, const char *name, Place place)
{
    guint index;
    if (g_ptr_array_find_with_equal_func(text->variable_names, name, g_str_equal, &index))
        return index;
    if (text->variable_names->len == MAX_VARIABLES) {
        reporter_refuse(text->reporter, place,
                        "one command has more variables than the limit of %d; split it",
                        MAX_VARIABLES);
        return 0;
    }
    g_ptr_array_add(text->variable_names, g_strdup(name));
    return text->variable_names->len - 1;
}

const char *text_template_of(const SqlText *text, const char *written, Place place)
{
    g_autoptr(GString) template = g_string_new("");
    for (const char *at = written; *at; at++) {
        g_autofree char *name = variable_at(written, at);
        if (name)
            g_string_append_unichar(template, FIRST_HOLE + number_variable(text, name, place));
        else
            g_string_append_c(template, *at);
        at += name ? strlen(name) : 0;
    }
    return arena_copy_text(text->arena, template->str);
}

/* Appends what stands for the variable whose colon is at `at`, within `token`. */
static bool append_variable(SqlText *text, GString *out, const char *at, const char *name,
                            const PgQuery__ScanToken *token)
{
    const char *sql = text->sql->str;
    Place place = text_place_at(text, (int)(at - sql));
    bool quoted = token->token != ':' && !token_is_comment(token);
    g_autofree char *next = variable_at(sql, at + 1 + strlen(name));
    bool embedded = quoted || next || (at > sql && is_word_byte(at[-1]));

    if (embedded && !token_is_comment(token) && text->command->protocol != PROTOCOL_SIMPLE)
        return reporter_refuse(text->reporter, place,
                               ":%s stands inside a literal or a name, where the extended and "
                               "prepared protocols cannot bind it; use the simple protocol",
                               name);
    if (token_is_comment(token) || (quoted && !variables_is_set(text->command->variables, name))) {
        g_string_append_printf(out, ":%s", name);
        return true;
    }

    guint index = number_variable(text, name, place);
    if (embedded)
        g_string_append_unichar(out, FIRST_HOLE + index);
    else
        g_string_append_printf(out, "$%u ", index + 1);
    return true;
}

static bool replace_variables(SqlText *text)
{
    const char *sql = text->sql->str;
    GString *out = g_string_sized_new(text->sql->len);
    for (const char *at = sql; *at && !text->reporter->failed; at++) {
        if (!strchr(":\\$", *at)) {
            g_string_append_c(out, *at);
            continue;
        }
        int offset = (int)(at - sql);
        const PgQuery__ScanToken *token = text->tokens->tokens[token_from(text, offset + 1) - 1];
        g_autofree char *name = variable_at(sql, at);
        if (name) {
            append_variable(text, out, at, name, token);
            at += strlen(name);
        } else if (token->token == TOKEN(PARAM)) {
            reporter_refuse(text->reporter, text_place_at(text, offset),
                            "nothing binds this parameter; use a :variable");
        } else {
            g_string_append_c(out, token->token == '\\' && at[1] == ';' ? ' ' : *at);
        }
    }
    replace_sql(text, out);
    return !text->reporter->failed;
}

bool text_parse_command(SqlText *text, Reporter *reporter, const SqlCommand *command)
{
    text_init(text, reporter, (Source){command->text, command->place});
    text->command = command;
    if (command->protocol == PROTOCOL_SIMPLE) {
        /* This protocol pastes values into the text, so a fixed one can be anything. */
        GString *pasted = g_string_sized_new(text->sql->len);
        for (const char *at = text->sql->str; *at; at++) {
            g_autofree char *name = variable_at(text->sql->str, at);
            const char *value = name ? variables_fixed_text(text->command->variables, name) : NULL;
            if (!value) {
                g_string_append_c(pasted, *at);
                continue;
            }
            for (; *value; value++)
                g_string_append_c(pasted, *value == '\n' ? ' ' : *value);
            at += strlen(name);
        }
        replace_sql(text, pasted);
    }
    return check_no_holes(text) && scan(text) && replace_variables(text) && parse(text);
}
