#include "tools/input/listing.h"

#include "tools/input/sheet.h"

#include <string.h>

#define MATCHES(pattern, text) \
    g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0)

/* No line of a postgresql.conf has a bar or a comma straight after its first word. */
#define BARRED_ROW "^[ \t]*(\\||│)?[ \t]*[\\w.]+[ \t]*(\\||│)"
#define CSV_HEADINGS "^([ \"]*\\w*[ \"]*[,;\t])*[ \"]*(name|setting)[ \"]*[,;\t]"

bool listing_is_one(const char *text)
{
    return MATCHES(BARRED_ROW, text) || MATCHES(CSV_HEADINGS, text);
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
 */
static void read_barred(Arena *arena, const char *text, const char *path, GivenSettings *settings)
{
    g_autoptr(GString) plain = g_string_new(text);
    bool expanded = MATCHES("^setting *(\\||│)(?! *name\\b)", text);
    const char *record_name = "";
    int name_at = 0, value_at = 1;
    Place place = {path, 1};

    g_string_replace(plain, "│", "|", 0);
    for (char *rest = plain->str, *line; (line = strsep(&rest, "\n")); place.line++) {
        g_auto(GStrv) cells = g_strsplit(line + (*line == '|'), "|", -1);
        for (char **cell = cells; *cell; cell++)
            g_strstrip(*cell);

        if (find_cell(cells, "name") >= 0 && find_cell(cells, "setting") >= 0) {
            name_at = find_cell(cells, "name");
            value_at = find_cell(cells, "setting");
        } else if ((int)g_strv_length(cells) > MAX(name_at, value_at) && *cells[name_at]) {
            const char *name = arena_copy_text(arena, cells[name_at]);
            const char *value = arena_copy_text(arena, cells[value_at]);

            if (expanded && g_str_equal(name, "name"))
                record_name = value;
            else if (!expanded || g_str_equal(name, "setting"))
                VECTOR_ADD(arena, *settings) =
                    (GivenSetting){expanded ? record_name : name, value, place};
        }
    }
}

bool listing_read(Arena *arena, const char *text, const char *path, GivenSettings *settings,
                  Error *error)
{
    SheetRows rows = {0};

    if (MATCHES(BARRED_ROW, text))
        read_barred(arena, text, path, settings);
    else if (!sheet_read(arena, text, path, "name|setting", "", &rows, error))
        return false;
    foreach (const SheetRow, row, rows)
        VECTOR_ADD(arena, *settings) = (GivenSetting){row->texts[0], row->texts[1], row->place};
    return true;
}
