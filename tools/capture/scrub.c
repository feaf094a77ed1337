#include "tools/capture/scrub.h"

#include "results/record/text.h"
#include "tools/input/text.h"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>
#include <stdlib.h>

enum { LONGEST_NAME = 48 };

const char *scrub_name(Arena *arena, const char *name)
{
    char *plain =
        arena_printf(arena, "%s%.*s", g_ascii_isalpha(*name) ? "" : "x", LONGEST_NAME, name);

    for (char *letter = plain; *letter; letter++)
        *letter = g_ascii_isalnum(*letter) ? g_ascii_tolower(*letter) : '_';
    return plain;
}

static bool is_constant(const PgQuery__ScanToken *token)
{
    switch (token->token) {
    case PG_QUERY__TOKEN__SCONST:
    case PG_QUERY__TOKEN__USCONST:
    case PG_QUERY__TOKEN__BCONST:
    case PG_QUERY__TOKEN__XCONST:
    case PG_QUERY__TOKEN__ICONST:
    case PG_QUERY__TOKEN__FCONST:
        return true;
    default:
        return false;
    }
}

/* The 2 of ORDER BY 1, 2 is a column, and that of numeric(10, 2) is part of a type's name. */
static bool is_syntax(const GString *before, const PgQuery__ScanToken *token)
{
    static const char position[] = "\\b(ORDER|GROUP) BY ([\\w. ]+,)* ?$";
    static const char modifier[] =
        "\\b((var)?char|character|varying|numeric|decimal|float|bit|interval|"
        "(current_|local)?time(stamp)?(tz)?) ?\\( ?(\\d+ ?, ?)?$";
    const GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_RAW;
    int digits = token->end - token->start;

    return token->token == PG_QUERY__TOKEN__ICONST &&
           ((digits <= 2 && g_regex_match_simple(position, before->str, flags, 0)) ||
            (digits <= 5 && g_regex_match_simple(modifier, before->str, flags, 0)));
}

static void append_tokens(GString *out, const char *sql, const PgQuery__ScanResult *scan)
{
    int end_of_last = 0;
    int64_t parameters = 0;

    for (size_t i = 0; i < scan->n_tokens; i++)
        if (scan->tokens[i]->token == PG_QUERY__TOKEN__PARAM)
            parameters = larger(parameters, strtol(sql + scan->tokens[i]->start + 1, NULL, 10));
    for (size_t i = 0; i < scan->n_tokens; i++) {
        const PgQuery__ScanToken *token = scan->tokens[i];
        bool first = out->len == 0;

        if (token->token == PG_QUERY__TOKEN__SQL_COMMENT ||
            token->token == PG_QUERY__TOKEN__C_COMMENT || token->token == ';')
            continue;
        if (!first && token->start > end_of_last)
            g_string_append_c(out, ' ');
        if (is_constant(token) && !is_syntax(out, token))
            g_string_append_printf(out, "$%d", (int)smaller(++parameters, MOST_PARAMETERS + 1));
        else
            g_string_append_len(out, sql + token->start, MAX(token->end - token->start, 0));
        end_of_last = token->end;
        if (first && choices_find("select|insert|update|delete|merge|with|call|(", out->str) < 0)
            return;
    }
}

const char *scrub_statement(Arena *arena, const char *sql)
{
    PgQueryScanResult result = pg_query_scan(sql);
    PgQuery__ScanResult *scan =
        result.error
            ? NULL
            : pg_query__scan_result__unpack(NULL, result.pbuf.len, (uint8_t *)result.pbuf.data);
    g_autoptr(GString) out = g_string_new(scan ? "" : "(unreadable)");

    if (scan) {
        append_tokens(out, sql, scan);
        pg_query__scan_result__free_unpacked(scan, NULL);
    }
    pg_query_free_scan_result(result);
    return text_printable(arena, out->str);
}
