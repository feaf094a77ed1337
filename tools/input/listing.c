#include "tools/input/listing.h"

#include <string.h>

#define FLAGS (G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS)
#define MATCHES(pattern, text) g_regex_match_simple(pattern, text, FLAGS, 0)

/* No line of a postgresql.conf has a bar straight after its first word, or names these. */
#define BAR "(?:\\||│)"
#define BARRED_ROW "^[ \t]*" BAR "?[ \t]*[\\w.]+[ \t]*" BAR
#define SEPARATED_ROW \
    "^(?:[ \"]*\\w*[ \"]*[,;\t])*[ \"]*(?:name|setting|server_version)[ \"]*([,;\t])"
#define OUTSIDE_QUOTES "\"[^\"]*\"(*SKIP)(*FAIL)|"

/* The pattern between two cells; NULL if the text is no listing. */
static char *find_separator(const char *text)
{
    g_autoptr(GRegex) row = g_regex_new(SEPARATED_ROW, FLAGS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (MATCHES(BARRED_ROW, text))
        return g_strdup(BAR);
    if (!g_regex_match(row, text, 0, &match))
        return NULL;

    g_autofree char *mark = g_match_info_fetch(match, 1);
    return g_strconcat(OUTSIDE_QUOTES, mark, NULL);
}

bool listing_is_one(const char *text)
{
    g_autofree char *separator = find_separator(text);

    return separator != NULL;
}

static int find_cell(char **cells, const char *heading)
{
    for (int i = 0; cells[i]; i++)
        if (g_ascii_strcasecmp(cells[i], heading) == 0)
            return i;
    return -1;
}

/*
 * Rules, the count of rows and the further lines of a long value have no name, and are passed over.
 * Without headings (psql -t), the name and the value come first. With \x, each has its own line.
 * No value that is modelled has a quote or a separator, so it does not matter that psql -A leaves
 * the others unescaped.
 */
bool listing_read(Arena *arena, const char *text, const char *path, GivenSettings *settings,
                  Error *error)
{
    g_autofree char *plain = g_strdup(text), *separator = find_separator(text);
    g_autoptr(GRegex) between = g_regex_new(separator, G_REGEX_RAW, 0, NULL);
    bool expanded = MATCHES("^(" BAR " )?setting *(" BAR "|,)(?! *name\\b)", text) &&
                    MATCHES("^(" BAR " )?name *(" BAR "|,)(?! *setting\\b)", text);
    const char *record_name = "";
    int name_at = 0, value_at = 1;
    Place place = {path, 1};

    for (char *rest = plain, *line; (line = strsep(&rest, "\n")); place.line++) {
        line += g_str_has_prefix(line, "│") ? strlen("│") : *line == '|';

        g_auto(GStrv) cells = g_regex_split(between, line, 0);
        for (char **cell = cells; *cell; cell++)
            g_strstrip(g_strdelimit(*cell, "\"", ' '));

        if (find_cell(cells, "name") >= 0 && find_cell(cells, "setting") >= 0) {
            name_at = find_cell(cells, "name");
            value_at = find_cell(cells, "setting");
        } else if ((int)g_strv_length(cells) > MAX(name_at, value_at) && *cells[name_at]) {
            const char *name = arena_copy_text(arena, cells[name_at]);
            const char *value = arena_copy_text(arena, cells[value_at]);

            if (MATCHES("^\\w+(\\.|…)$", name))
                return error_input(error, place,
                                   "psql has wrapped this setting's name; save the listing again, "
                                   "with psql --csv");
            if (expanded && g_str_equal(name, "name"))
                record_name = value;
            else if (!expanded || g_str_equal(name, "setting"))
                VECTOR_ADD(arena, *settings) =
                    (GivenSetting){expanded ? record_name : name, value, place};
        }
    }
    return true;
}
