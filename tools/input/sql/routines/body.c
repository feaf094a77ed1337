/*
 * libpg_query has no catalogue, so its parser takes every variable for a scalar, and its tree drops
 * some things. The body is first rewritten, token by token, into one of which nothing is lost.
 */
#include "tools/input/sql/routines/body.h"

#include "tools/input/sql/tree.h"

#include <json-c/json_object_iterator.h>
#include <json-c/json_tokener.h>
#include <pg_query.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
/* The library loses one byte of its own with each syntax error in PL/pgSQL. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:pg_query_raw_parse";
}

const char *__lsan_default_options(void);
const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif

enum { DEEPEST_JSON = 400, MOST_OPEN_BLOCKS = 60 };

typedef struct Rewriter {
    const SqlText *text;
    VECTOR(const PgQuery__ScanToken *) tokens; /* without the comments */
    GString *out;
    GHashTable *records; /* the names of such variables */
    GHashTable *names;   /* that the parser must take as parameters */
    int line;            /* of the body as it was written, from 0 */
} Rewriter;

/* In lower case; "" beyond the ends. */
static char *word_at(const Rewriter *rewriter, int at)
{
    if (at < 0 || at >= rewriter->tokens.count)
        return g_strdup("");
    const PgQuery__ScanToken *token = rewriter->tokens.items[at];
    return g_ascii_strdown(rewriter->text->sql->str + token->start, token->end - token->start);
}

static bool is_word(const Rewriter *rewriter, int at, const char *word)
{
    g_autofree char *found = word_at(rewriter, at);
    return g_str_equal(found, word);
}

/* Appends what stands for the tokens from `at` on, and returns how many they are; or 0. */
static int rewrite(Rewriter *rewriter, int at)
{
    g_autofree char *word = word_at(rewriter, at);
    g_autofree char *third = word_at(rewriter, at + 2);
    GString *out = rewriter->out;

    if (is_word(rewriter, at + 1, "record") ||
        (is_word(rewriter, at + 2, "%") && is_word(rewriter, at + 3, "rowtype")) ||
        (is_word(rewriter, at + 4, "%") && is_word(rewriter, at + 5, "rowtype") &&
         g_str_equal(third, ".")))
        g_hash_table_add(rewriter->records, g_strdup(word));

    /* A record's field becomes a variable with a dot in its name. */
    if (g_hash_table_contains(rewriter->records, word) && is_word(rewriter, at + 1, ".") &&
        !is_word(rewriter, at - 1, ".") && g_ascii_isalpha(*third)) {
        g_hash_table_add(rewriter->names, g_strdup_printf("%s.%s", word, third));
        g_string_append_printf(out, "\"%s.%s\"", word, third);
        return 3;
    }
    if (g_str_equal(word, "tg_argv") && is_word(rewriter, at + 3, "]")) {
        g_string_append_printf(out, "\"tg_argv[%s]\"", third);
        return 4;
    }
    if (g_str_equal(word, "alias") && is_word(rewriter, at + 1, "for")) {
        g_string_append(out, "alias_for :=");
        return 2;
    }
    if ((g_str_equal(word, "return") ||
         (g_str_equal(word, "next") && is_word(rewriter, at - 1, "return"))) &&
        is_word(rewriter, at + 1, ";")) {
        g_string_append_printf(out, "%s NULL", word);
        return 1;
    }
    if (is_word(rewriter, at - 2, "return") && is_word(rewriter, at - 1, "next") &&
        is_word(rewriter, at + 1, ";")) {
        g_string_append_printf(out, "(%s)", word);
        return 1;
    }
    return 0;
}

static void append_text(Rewriter *rewriter, Body *body, int start, int end)
{
    for (const char *at = rewriter->text->sql->str + start; start++ < end; at++) {
        g_string_append_c(rewriter->out, *at);
        rewriter->line += *at == '\n';
        if (*at == '\n')
            g_array_append_val(body->lines, rewriter->line);
    }
}

static void rewrite_body(Rewriter *rewriter, Body *body)
{
    const SqlText *text = rewriter->text;
    int copied = 0, open_blocks = 0, declare = 0;

    g_array_append_val(body->lines, rewriter->line);
    for (int at = 0; at < rewriter->tokens.count;) {
        const PgQuery__ScanToken *token = rewriter->tokens.items[at];
        Place place = text_place_at(text, token->start);
        g_autofree char *word = word_at(rewriter, at);
        if (g_str_equal(word, "cursor") || g_str_equal(word, "refcursor"))
            reporter_refuse(text->reporter, place,
                            "cursors are not modelled; write FOR ... IN SELECT ... LOOP");
        if (word_in(word, "begin if loop case") && !is_word(rewriter, at - 1, "end") &&
            !is_word(rewriter, at + 1, "exists") && !is_word(rewriter, at + 2, "exists"))
            open_blocks++;
        open_blocks -= g_str_equal(word, "end") && open_blocks > 0;
        if (open_blocks > MOST_OPEN_BLOCKS)
            reporter_refuse(text->reporter, place,
                            "blocks nest deeper than the limit of %d; simplify the function",
                            MOST_OPEN_BLOCKS);

        append_text(rewriter, body, copied, token->start);

        /* Only its line tells which block a variable belongs to, so each block gets its own. */
        if (word_in(word, "declare begin")) {
            g_string_append_c(rewriter->out, '\n');
            g_array_append_val(body->lines, rewriter->line);
            g_array_set_size(body->declared, body->lines->len + 1);
            declare = declare || *word == 'b' ? declare : (int)body->lines->len;
            g_array_index(body->declared, int, body->lines->len) = declare;
            declare = *word == 'b' ? 0 : declare;
        }
        int count = rewrite(rewriter, at);
        if (count == 0)
            append_text(rewriter, body, token->start, token->end);
        at += count ? count : 1;
        copied = rewriter->tokens.items[at - 1]->end;
    }
}

static Place place_of_line(const Body *body, int parsed_line)
{
    Place place = body->place;
    if (place.line > 0)
        place.line +=
            g_array_index(body->lines, int, clamp(parsed_line - 1, 0, body->lines->len - 1));
    return place;
}

static void parse_rewritten(Body *body, Reporter *reporter, const Rewriter *rewriter,
                            bool of_trigger)
{
    g_autoptr(GString) sql = g_string_new("CREATE FUNCTION f(unnamed int");
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(rewriter->names, NULL);
    for (const char **name = names; *name; name++)
        if (!strchr(*name, '"'))
            g_string_append_printf(sql, ", \"%s\" int", *name);
    g_string_replace(rewriter->out, "'", "''", 0);
    g_string_append_printf(sql, ") RETURNS %s LANGUAGE plpgsql AS '%s'",
                           of_trigger ? "trigger" : "SETOF int", rewriter->out->str);

    PgQueryPlpgsqlParseResult result = pg_query_parse_plpgsql(sql->str);
    if (result.error) {
        const char *near = result.error->context ? strstr(result.error->context, "line ") : NULL;
        g_autofree char *message = g_utf8_make_valid(
            result.error->message, smaller(strcspn(result.error->message, "\n"), 200));
        reporter_refuse(reporter,
                        place_of_line(body, near ? (int)g_ascii_strtoll(near + 5, NULL, 10) : 0),
                        "%s; correct the PL/pgSQL", message);
    } else {
        json_tokener *tokener = json_tokener_new_ex(DEEPEST_JSON);
        body->root = json_tokener_parse_ex(tokener, result.plpgsql_funcs, -1);
        json_tokener_free(tokener);
        if (!body->root)
            reporter_refuse(reporter, body->place, "this PL/pgSQL cannot be read; simplify it");
    }
    pg_query_free_plpgsql_parse_result(result);
}

bool body_parse(Body *body, Reporter *reporter, Source source, const GPtrArray *parameters,
                bool of_trigger)
{
    SqlText text;
    g_autoptr(GString) out = g_string_new("");
    g_autoptr(GHashTable) records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Rewriter rewriter = {&text, .out = out, .records = records, .names = names};

    *body = (Body){.place = source.place,
                   .declared = g_array_new(false, true, sizeof(int)),
                   .lines = g_array_new(false, false, sizeof(int))};
    for (guint i = 0; i < parameters->len; i++)
        g_hash_table_add(names, g_strdup(parameters->pdata[i]));
    if (text_scan(&text, reporter, source)) {
        for (size_t i = 0; i < text.tokens->n_tokens; i++)
            if (!token_is_comment(text.tokens->tokens[i]))
                VECTOR_ADD(text.arena, rewriter.tokens) = text.tokens->tokens[i];
        rewrite_body(&rewriter, body);
        VECTOR_RELEASE(text.arena, rewriter.tokens);
    }
    text_free(&text);
    if (!reporter->failed)
        parse_rewritten(body, reporter, &rewriter, of_trigger);
    if (reporter->failed)
        return false;

    Json *function = body_item(body->root, 0);
    body->block = body_field(function, "action");
    body->datums = body_field(function, "datums");
    return true;
}

void body_free(Body *body)
{
    json_object_put(body->root);
    g_array_unref(body->lines);
    g_array_unref(body->declared);
}

int body_declarations(const Body *body, Json *block)
{
    guint line = (guint)body_number(block, "lineno");
    int first = line < body->declared->len ? g_array_index(body->declared, int, line) : 0;
    return first ? first : (int)line + 1;
}

Place body_place(const Body *body, Json *node)
{
    return place_of_line(body, body_number(node, "lineno"));
}

Json *body_open(Json *node, const char **kind)
{
    if (!node)
        return NULL;
    struct json_object_iterator only = json_object_iter_begin(node);
    const char *key = json_object_iter_peek_name(&only) + strlen("PLpgSQL_");
    if (kind)
        *kind = g_str_has_prefix(key, "stmt_") ? key + strlen("stmt_") : key;
    return json_object_iter_peek_value(&only);
}

Json *body_field(Json *fields, const char *name)
{
    return json_object_object_get(fields, name);
}

int body_number(Json *fields, const char *name)
{
    return json_object_get_int(body_field(fields, name));
}

const char *body_text(Json *fields, const char *name)
{
    const char *text = json_object_get_string(body_field(fields, name));
    return text ? text : "";
}

Json *body_child(Json *fields, const char *name)
{
    return body_open(body_field(fields, name), NULL);
}

const char *body_sql(Json *fields, const char *name)
{
    Json *expression = body_child(fields, name);
    return expression ? body_text(expression, "query") : NULL;
}

int body_count(Json *list)
{
    return list ? (int)json_object_array_length(list) : 0;
}

Json *body_item(Json *list, int position)
{
    return body_open(json_object_array_get_idx(list, position), NULL);
}
