#include "tools/input/sql/newer.h"

#include "sim/base.h"

/* No pattern matches within a literal, a quoted name or a comment. */
#define OUTSIDE_QUOTES "(?:'[^']*+'|\"[^\"]*+\"|--.*)(*SKIP)(*FAIL)|"
#define NAME "(?:\\w+|\"[^\"]+\")"
#define BRACKETS "(?<brackets>\\((?:[^()']++|'[^']*+'|(?&brackets))*+\\))"

static const struct {
    const char *pattern, *what;
} newer[] = {
    {"\\bIS\\s+(NOT\\s+)?JSON\\b", "IS JSON (release 16)"},
    {"\\bJSON_(OBJECT|ARRAY)(AGG)?\\s*\\(", "an SQL/JSON constructor (release 16)"},
    {"\\bJSON_(TABLE|VALUE|QUERY|EXISTS|SERIALIZE)\\s*\\(", "an SQL/JSON query (release 17)"},
    {"\\b\\d+(_\\d+)+\\b|\\b0[xob][0-9a-f_]+\\b",
     "a number with underscores or a base (release 16)"},
    {"\\bSTORAGE\\s+(PLAIN|EXTERNAL|EXTENDED|MAIN|DEFAULT)\\b",
     "STORAGE in a column's definition (release 16)"},
    {"\\bGRANT\\b.*\\bWITH\\s+(INHERIT|SET)\\b", "an option of a role's membership (release 16)"},
    {"\\bAT\\s+LOCAL\\b", "AT LOCAL (release 17)"},
    {"\\bMERGE\\b(?s).*\\b(RETURNING|BY\\s+SOURCE)\\b", "this form of MERGE (release 17)"},
    {"\\bSET\\s+EXPRESSION\\b", "SET EXPRESSION (release 17)"},
    {"\\bWITHOUT\\s+OVERLAPS\\b|,\\s*PERIOD\\s+\\w", "a temporal key (release 18)"},
    {"\\bRETURNING\\s+WITH\\b", "RETURNING WITH (release 18)"},
    {"\\bENFORCED\\b", "ENFORCED (release 18)"},
    {"\\)\\s*VIRTUAL\\b", "a virtual column (release 18)"},
};

static GRegex *compile(const char *pattern)
{
    g_autofree char *whole = g_strconcat(OUTSIDE_QUOTES, pattern, NULL);
    return g_regex_new(whole, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

const char *newer_syntax_in(const char *sql)
{
    for (int i = 0; i < LENGTH_OF(newer); i++) {
        g_autoptr(GRegex) regex = compile(newer[i].pattern);
        if (g_regex_match(regex, sql, 0, NULL))
            return newer[i].what;
    }
    return NULL;
}

static const struct {
    const char *pattern, *replacement;
} rewordings[] = {
    {"(?s)^\\s*ALTER\\s+TABLE\\b.*\\bNOT\\s+ENFORCED\\b[^,]*$", ""},
    {"\\bCHECK\\s*" BRACKETS "(\\s+(NOT\\s+)?ENFORCED)?", "CHECK (true)"},
    {"((?:[(,]|\\bADD)\\s*(?:CONSTRAINT\\s+" NAME "\\s+)?)NOT\\s+NULL\\s+" NAME, "\\1CHECK (true)"},
    {"\\bNOT\\s+NULL\\s+NO\\s+INHERIT\\b", "NOT NULL"},
    {"\\bGENERATED\\s+ALWAYS\\s+AS\\s*" BRACKETS "(?!\\s*STORED)(\\s*VIRTUAL)?",
     "CONSTRAINT \"" VIRTUAL_MARK "\" GENERATED ALWAYS AS \\1 STORED"},
};

static int count_lines(const char *text)
{
    int lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

static gboolean replace_keeping_lines(const GMatchInfo *match, GString *out, gpointer replacement)
{
    g_autofree char *old = g_match_info_fetch(match, 0);
    g_autofree char *new = g_match_info_expand_references(match, replacement, NULL);
    g_string_append(out, new);
    for (int lost = count_lines(old) - count_lines(new); lost > 0; lost--)
        g_string_append_c(out, '\n');
    return false;
}

void newer_syntax_reword(GString *sql)
{
    for (int i = 0; i < LENGTH_OF(rewordings); i++) {
        g_autoptr(GRegex) regex = compile(rewordings[i].pattern);
        g_autofree char *reworded =
            g_regex_replace_eval(regex, sql->str, -1, 0, 0, replace_keeping_lines,
                                 (gpointer)rewordings[i].replacement, NULL);
        if (reworded)
            g_string_assign(sql, reworded);
    }
}
