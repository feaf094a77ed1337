/* Feeds the set-up to the catalogue as psql would feed it to a server: a statement at a time. */
#include "results/record/idioms.h"
#include "tools/input/sql/newer.h"
#include "tools/input/sql/setup/faults.h"
#include "tools/input/sql/setup/setup.h"
#include "tools/input/sql/tree.h"

#include <string.h>

#define DOTTED_NAME "((?:[\\w.]|\"[^\"]*\")+)"

/* The first group of the pattern, to be freed; NULL if the statement does not begin so. */
static char *leading_match(const char *pattern, const char *sql)
{
    g_autoptr(GRegex) regex = g_regex_new(
        pattern, G_REGEX_CASELESS | G_REGEX_ANCHORED | G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, sql, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* A definition in newer syntax is at fault only where the workload uses what it defines. */
static void defer_newer_syntax(SqlCatalog *catalog, const SqlText *text)
{
    const char *sql = text->sql->str;
    g_autofree char *relation =
        leading_match("(?:(?:CREATE|ALTER)[a-z ]*? (?:TABLE|VIEW)(?: IF NOT EXISTS)?|"
                      "CREATE[a-z ]*? (?:INDEX|TRIGGER) .*? ON)(?: ONLY)? " DOTTED_NAME,
                      sql);
    g_autofree char *other = leading_match("(CREATE|ALTER|GRANT|REVOKE)\\b", sql);
    const char *name = relation ? tree_name_in_literal(text, relation) : "";
    Table *table = g_hash_table_lookup(catalog->setup_tables, name);

    if (table)
        table_defer_fault(text, table, WHEN_USED, NULL, NULL);
    else if (other)
        catalog_defer_fault(catalog, name);
}

static void run_statement(SqlCatalog *catalog, GString *sql, Place place, bool generated,
                          bool gexec)
{
    Reporter *reporter = &catalog->reporter;
    SqlText *text = ARENA_NEW(catalog->arena, SqlText);

    if (!text_parse(text, reporter, (Source){sql->str, place}, generated)) {
        text_free(text);
        *reporter->error = (Error){0};
        reporter->failed = false;
        newer_syntax_reword(sql);
        if (!text_parse(text, reporter, (Source){sql->str, place}, generated) &&
            fault_is_a_limit(reporter->error->message))
            defer_newer_syntax(catalog, text);
    }

    const Node *node = text->tree && text->tree->n_stmts > 0 ? text_statement(text, 0) : NULL;
    if (node && gexec)
        setup_gexec(catalog, text, node);
    else if (node)
        setup_statement(catalog, text, node);
    if (!node || NODE_IS(node, INSERT_STMT))
        text_free(text);
    else
        VECTOR_ADD(catalog->arena, catalog->texts) = text;
}

/* ---- Finding where statements end (psqlscan.l) ---- */

typedef struct Feeder {
    SqlCatalog *catalog;
    bool generated;
    const char *at;
    Place place;           /* of `at` */
    GString *sql;          /* the statement so far */
    Place start;           /* of that */
    int brackets, blocks;  /* that are open; a block is BEGIN ATOMIC, or a CASE within one */
    GHashTable *variables; /* of \set */
} Feeder;

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (byte & 0x80);
}

static const char *after(const char *at, const char *mark)
{
    const char *found = strstr(at, mark);
    return found ? found + strlen(mark) : at + strlen(at);
}

static const char *token_end(const char *at)
{
    const char *end = at + 1;
    if (g_str_has_prefix(at, "--"))
        return at + strcspn(at, "\n");
    if (g_str_has_prefix(at, "/*")) {
        int depth = 1;
        for (end++; *end && depth > 0; end++) {
            int change = g_str_has_prefix(end, "/*") - g_str_has_prefix(end, "*/");
            depth += change;
            end += change != 0;
        }
        return end;
    }
    if (*at == '\'' || *at == '"')
        return after(end, (char[]){*at, 0});
    if (g_ascii_tolower(*at) == 'e' && *end == '\'') {
        for (end++; *end && (*end != '\'' || end[1] == '\''); end++)
            end += strchr("\\'", *end) && end[1];
        return end + (*end != 0);
    }
    while ((is_word_byte(*at) || *at == '$') && (is_word_byte(*end) || (*end == '$' && *at != '$')))
        end++;
    if (*at != '$' || *end != '$')
        return end + (*at == ':' && *end == ':');
    g_autofree char *tag = g_strndup(at, end + 1 - at);
    return after(end + 1, tag);
}

static void advance(Feeder *feeder, const char *to)
{
    for (; feeder->at < to; feeder->at++)
        feeder->place.line += *feeder->at == '\n' && feeder->place.line && !feeder->generated;
}

/* The rows that follow COPY ... FROM stdin become those of an INSERT. */
static void read_copied_rows(Feeder *feeder, const char *target)
{
    GString *sql = feeder->sql;
    const char *at = after(feeder->at, "\n");

    g_string_truncate(sql, 0);
    for (; *at && !g_str_has_prefix(at, "\\."); at = after(at, "\n")) {
        g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
        g_auto(GStrv) fields = g_strsplit(line, "\t", -1);
        if (sql->len == 0)
            g_string_printf(sql, "INSERT INTO %s OVERRIDING SYSTEM VALUE VALUES\n(", target);
        else
            g_string_append(sql, ",\n(");
        for (char **field = fields; *field; field++) {
            g_autoptr(GString) value = g_string_new(*field);
            g_string_replace(value, "'", "''", 0);
            g_string_append_printf(sql, g_str_equal(*field, "\\N") ? "%sNULL%.0s" : "%sE'%s'",
                                   field > fields ? ", " : "", value->str);
        }
        g_string_append_c(sql, ')');
    }
    advance(feeder, after(at, "\\."));
}

static void end_statement(Feeder *feeder, bool gexec)
{
    GString *sql = feeder->sql;
    g_autofree char *target = g_ascii_strncasecmp(sql->str, "COPY", 4) == 0
                                  ? leading_match("COPY\\s+(.*?)\\s+FROM\\s+stdin\\s*$", sql->str)
                                  : NULL;

    if (target)
        read_copied_rows(feeder, target);
    if (sql->len > 0)
        run_statement(feeder->catalog, sql, feeder->start, feeder->generated, gexec);
    else if (gexec)
        reporter_refuse(&feeder->catalog->reporter, feeder->place,
                        "\\gexec has no query; write one before it");
    g_string_truncate(sql, 0);
    feeder->brackets = feeder->blocks = 0;
}

static void run_command(Feeder *feeder)
{
    const char *end = feeder->at + 1;
    while (g_ascii_isalpha(*end))
        end++;
    g_autofree char *name = g_strndup(feeder->at + 1, end - feeder->at - 1);

    if (word_in(name, "g gexec")) {
        advance(feeder, end);
        end_statement(feeder, g_str_equal(name, "gexec"));
        return;
    }
    if (!word_in(name, "set unset restrict unrestrict c connect encoding echo qecho warn timing "
                       "pset x d dt di")) {
        reporter_refuse(&feeder->catalog->reporter, feeder->place,
                        "psql's \\%s is not modelled; write out the SQL that it stands for", name);
        return;
    }
    g_autofree char *rest = g_strndup(end, strcspn(end, "\n"));
    g_auto(GStrv) words = NULL;
    if (g_str_equal(name, "set") && g_shell_parse_argv(rest, NULL, &words, NULL))
        g_hash_table_insert(feeder->variables, g_strdup(words[0]), g_strjoinv("", words + 1));
    advance(feeder, end + strlen(rest));
}

static bool token_is(const char *at, const char *end, const char *word)
{
    return end - at == (ptrdiff_t)strlen(word) && g_ascii_strncasecmp(at, word, end - at) == 0;
}

static void take_token(Feeder *feeder)
{
    const char *at = feeder->at, *end = token_end(at);
    GString *sql = feeder->sql;
    const char *value = NULL;

    if (*at == ':' && end == at + 1 && is_word_byte(*end)) {
        g_autofree char *name = g_strndup(end, token_end(end) - end);
        value = g_hash_table_lookup(feeder->variables, name);
        end += value ? strlen(name) : 0;
    }
    feeder->brackets += (*at == '(') - (*at == ')');
    if (token_is(at, end, "atomic") &&
        g_regex_match_simple("\\bBEGIN\\s+$", sql->str, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        feeder->blocks++;
    else if (feeder->blocks > 0)
        feeder->blocks += token_is(at, end, "case") - token_is(at, end, "end");

    bool is_blank =
        g_ascii_isspace(*at) || g_str_has_prefix(at, "--") || g_str_has_prefix(at, "/*");
    if (sql->len == 0)
        feeder->start = feeder->place;
    if (sql->len > 0 || !is_blank)
        g_string_append_len(sql, value ? value : at, value ? -1 : end - at);
    advance(feeder, end);
}

static void feed(SqlCatalog *catalog, Source source, bool generated)
{
    g_autoptr(GString) sql = g_string_new("");
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Feeder feeder = {catalog, generated, source.text, source.place, sql, .variables = variables};

    while (*feeder.at && !catalog->reporter.failed) {
        if (*feeder.at == '\\') {
            run_command(&feeder);
        } else if (*feeder.at == ';' && feeder.brackets <= 0 && feeder.blocks == 0) {
            advance(&feeder, feeder.at + 1);
            if (!g_str_has_prefix(feeder.at + strspn(feeder.at, " \t\n"), "\\gexec"))
                end_statement(&feeder, false);
        } else {
            take_token(&feeder);
        }
    }
    if (!catalog->reporter.failed)
        end_statement(&feeder, false);
}

void setup_run_text(SqlCatalog *catalog, Source source)
{
    feed(catalog, source, true);
}

void setup_run(SqlCatalog *catalog)
{
    if (catalog->database->scale > 0)
        setup_pgbench_tables(catalog);
    foreach (const Source, declared, catalog->database->declared)
        setup_run_text(catalog, *declared);
    if (catalog->database->setup.text)
        feed(catalog, catalog->database->setup, false);

    /* The workload has sessions of its own, and only what they do makes a fault count. */
    catalog->reporter.names.path = catalog->session_path;
    foreach_ptr (Table, table, catalog->tables) {
        table->used = table->written = table->deleted = false;
        table->tested = (ColumnSet){0};
    }
}
