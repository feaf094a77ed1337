#include "tools/input/sheet.h"

#include "tools/input/text.h"

#include <csv.h>
#include <glib.h>
#include <math.h>
#include <string.h>

typedef struct Record {
    Place place; /* where it starts, as a quoted field may span lines */
    VECTOR(const char *) fields;
    bool filled;
} Record;

/* The text cut at one delimiter, from its headings on. */
typedef struct Grid {
    Arena *arena;
    const char *first_heading;
    char delimiter;
    VECTOR(Record) records;
    Record open;
    bool between_records, malformed;
} Grid;

static void take_field(void *bytes, size_t length, void *context)
{
    Grid *grid = context;
    const char *field = g_strstrip(arena_printf(grid->arena, "%.*s", (int)length, (char *)bytes));

    VECTOR_ADD(grid->arena, grid->open.fields) = field;
    grid->open.filled |= *field != '\0';
}

/* The first column from `from` on with that heading, or -1. */
static int find_column(const Record *headings, const char *heading, int from)
{
    for (int i = from; i < headings->fields.count; i++)
        if (g_ascii_strcasecmp(headings->fields.items[i], heading) == 0)
            return i;
    return -1;
}

static void end_record(int terminator, void *context)
{
    Grid *grid = context;

    (void)terminator;
    if (grid->records.count ? grid->open.filled
                            : find_column(&grid->open, grid->first_heading, 0) >= 0)
        VECTOR_ADD(grid->arena, grid->records) = grid->open;
    grid->open = (Record){.place = grid->open.place};
    grid->between_records = true;
}

/* libcsv counts no lines, so it is given one at a time. */
static void cut(Grid *grid, const char *text, const char *path)
{
    struct csv_parser parser;

    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&parser, grid->delimiter);
    grid->between_records = true;
    for (int line = 1; *text && !grid->malformed; line++) {
        size_t length = strchrnul(text, '\n') - text;

        length += text[length] == '\n';
        if (grid->between_records)
            grid->open.place = (Place){path, line};
        grid->between_records = false;
        grid->malformed = csv_parse(&parser, text, length, take_field, end_record, grid) != length;
        text += length;
    }
    grid->malformed = grid->malformed || csv_fini(&parser, take_field, end_record, grid) != 0;
    csv_free(&parser);
}

/* The point or comma that can only be a decimal mark here, unlike that of 20,100; otherwise 0. */
static char sure_decimal_mark(const char *number)
{
    size_t digits = strspn(number, "0123456789");
    const char *mark = number + digits;

    if ((*mark != '.' && *mark != ',') || strpbrk(mark + 1, ".,") ||
        (digits >= 1 && digits <= 3 && *number != '0' && strlen(mark + 1) == 3))
        return 0;
    return *mark;
}

/* Semicolons are used where the decimal mark is a comma, so with them there is no default. */
static char decimal_mark(const Grid *grid, const SheetRows *rows, char **names, const char *numeric)
{
    for (int i = 0; i < rows->count; i++)
        for (int k = 0; names[k]; k++)
            if (choices_find(numeric, names[k]) >= 0 && sure_decimal_mark(rows->items[i].texts[k]))
                return sure_decimal_mark(rows->items[i].texts[k]);
    return grid->delimiter == ';' ? 0 : '.';
}

static bool read_number(const SheetRow *row, int column, const char *heading, char mark,
                        Error *error)
{
    const char *text = row->texts[column], *separator = strpbrk(text, ".,");
    g_autofree char *plain = g_strdelimit(g_strdup(text), ",", '.');
    char *end;

    if (separator && *separator != mark)
        return error_input(error, row->place,
                           "%s is \"%.40s\", which can be read in two ways; write it with no "
                           "separator of thousands, and with the file's one decimal mark",
                           heading, text);
    row->numbers[column] = g_ascii_strtod(plain, &end);
    return (end > plain && !*end && !strpbrk(plain, "xX") && isfinite(row->numbers[column])) ||
           error_input(error, row->place,
                       "%s is \"%.40s\"; write a number, with no unit or separator of thousands",
                       heading, text);
}

/* Spreadsheets pad rows with empty fields, and R's first column, of row names, has no heading. */
static bool check_fields(const Record *headings, const Record *record, Error *error)
{
    int named = headings->fields.count, filled = record->fields.count;

    while (!*headings->fields.items[named - 1])
        named--;
    while (!*record->fields.items[filled - 1])
        filled--;
    return (record->fields.count >= named && filled <= named) ||
           error_input(error, record->place,
                       "this line has %d fields for %d headings; give it one for each, write "
                       "numbers with no separator of thousands, and quote text that has a comma",
                       filled, named);
}

bool sheet_read(Arena *arena, const char *text, const char *path, const char *wanted,
                const char *numeric, SheetRows *rows, Error *error)
{
    g_auto(GStrv) names = g_strsplit(wanted, "|", -1);
    Grid grid = {0};
    for (const char *delimiter = "\t;,"; *delimiter && !grid.records.count; delimiter++) {
        grid = (Grid){arena, names[0], .delimiter = *delimiter};
        cut(&grid, text, path);
    }
    if (grid.malformed)
        return error_input(error, grid.open.place,
                           "a quote is out of place or never closed; put quotes around the whole "
                           "field, and double those inside it");

    const Record *headings =
        grid.records.count ? grid.records.items : &(Record){.place = {path, 1}};
    VECTOR(int) positions = {0};
    for (char **name = names; *name; name++) {
        int position = find_column(headings, *name, 0);
        if (position < 0 || find_column(headings, *name, position + 1) >= 0)
            return error_input(error, headings->place,
                               "%s column has the heading \"%s\"; give it to exactly one",
                               position < 0 ? "no" : "more than one", *name);
        VECTOR_ADD(arena, positions) = position;
    }

    for (int i = 1; i < grid.records.count; i++) {
        const Record *record = &grid.records.items[i];
        SheetRow row = {record->place, ARENA_ARRAY(arena, const char *, positions.count),
                        ARENA_ARRAY(arena, double, positions.count)};

        if (!check_fields(headings, record, error))
            return false;
        for (int k = 0; k < positions.count; k++)
            row.texts[k] = record->fields.items[positions.items[k]];
        VECTOR_ADD(arena, *rows) = row;
    }

    char mark = decimal_mark(&grid, rows, names, numeric);
    for (int i = 0; i < rows->count; i++)
        for (int k = 0; k < positions.count; k++)
            if (choices_find(numeric, names[k]) >= 0 &&
                !read_number(&rows->items[i], k, names[k], mark, error))
                return false;
    return true;
}
