#include "tools/input/growth.h"

#include "tools/input/script/split.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The year of '2024-12-31' is not one. */
#define NUMBER "'[^']*'(*SKIP)(*FAIL)|(?<![\\w.:$])\\d+(?:(?:\\.\\d+)?e\\d+)?(?![\\w]|\\.\\d)"
#define SIZE "(?<!:):[a-z_]\\w*|" NUMBER
#define BRACKETS "(?<brackets>\\((?:[^()]++|(?&brackets))*+\\))"
#define ARGUMENT "(?:[^(),]++|(?&brackets))*+"
#define BOUNDS                                                                                    \
    "(?(DEFINE)" BRACKETS ")(?|\\bgenerate_series\\s*\\((" ARGUMENT "),(" ARGUMENT ")|\\bIN\\s+(" \
    "\\w+)\\s*\\.\\.(.*?)\\bLOOP)"
enum { BOUND_LOW = 2, BOUND_HIGH };

/* A draw that chooses a branch or a pause is no key, though it may look like one. */
#define NO_KEYS                                                                                 \
    "(?:\\\\(?:if|elif|sleep)\\b.*|\\\\set\\s+(\\w+)\\s+random\\(\\d, *10{2,4}\\)(?=[\\s\\S]*?" \
    "\\\\(?:el)?if\\s+:\\1\\s*[<>]))(*SKIP)(*FAIL)"
#define KEY_PLACES                                                                             \
    NO_KEYS "|\\b(?:generate_series|random\\w*|permute|setval|mod)\\s*(?!\\(\\))" BRACKETS     \
            "|(?:%|\\brandom\\(\\)\\s*\\*|\\.\\.|\\b(?:re)?start(?:\\s+with)?)\\s*\\K\\d+\\w*" \
            "|\\d+\\w*(?=\\s*\\*\\s*random\\(\\))|\\\\set\\s+\\w+\\s+\\K\\d+[ \\t]*$"

/* How far short of a table's end a key may lie, as the start of a range does, and still move. */
static const double NEAR_THE_END = 0.9;

typedef struct Insert {
    const char *text, *table;
    Sentences sizes;
    VECTOR(int64_t) offsets; /* for each size, the keys that lie before its series */
} Insert;

typedef VECTOR(Insert) Inserts;

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
}

static bool has_word(const Sentences *words, const char *word)
{
    foreach_ptr (const char, each, *words)
        if (g_str_equal(each, word))
            return true;
    return false;
}

static bool grows(const Growth *growth, const char *size)
{
    foreach (const int64_t, rows, growth->row_counts)
        if (*rows == (int64_t)g_ascii_strtod(size, NULL))
            return true;
    return has_word(&growth->variables, size);
}

/* A series from 0 to 999 has the size 1000. One from 5001 to 6000 has the offset 5000. */
static void read_sizes(Arena *arena, Insert *insert)
{
    g_autoptr(GRegex) bounds = compile(BOUNDS), size = compile(SIZE);
    g_autoptr(GMatchInfo) series = NULL;

    for (g_regex_match(bounds, insert->text, 0, &series); g_match_info_matches(series);
         g_match_info_next(series, NULL)) {
        g_autofree char *low = g_strstrip(g_match_info_fetch(series, BOUND_LOW));
        g_autofree char *high = g_strstrip(g_match_info_fetch(series, BOUND_HIGH));
        g_autoptr(GMatchInfo) match = NULL;

        for (g_regex_match(size, high, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *word = g_match_info_fetch(match, 0);
            bool from_zero = g_str_equal(low, "0") && g_str_equal(word, high);
            double first = g_str_equal(word, high) ? fmin(g_ascii_strtod(low, NULL), 0x1p62) : 0;

            VECTOR_ADD(arena, insert->offsets) =
                first > LEAST_GROWING_ROWS ? (int64_t)first - 1 : 0;
            VECTOR_ADD(arena, insert->sizes) =
                *word == ':' ? arena_copy_text(arena, word)
                             : arena_printf(arena, "%.0f", g_ascii_strtod(word, NULL) + from_zero);
        }
    }
}

static Inserts read_inserts(Arena *arena, const char *setup)
{
    g_autoptr(GRegex) target = compile("\\bINSERT\\s+INTO\\s+(?:\\w+\\.)?\"?(\\w*)");
    g_autoptr(GString) statement = g_string_new("");
    Inserts inserts = {0};

    for (const char *at = setup, *end; *at; at = end) {
        end = script_past_token(at);
        end = end ? end : strchr(at, '\0');
        if (!g_str_has_prefix(at, "--") && !g_str_has_prefix(at, "/*"))
            g_string_append_len(statement, at, end - at);
        if (*end && *at != ';' && *at != '\\')
            continue;

        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(target, statement->str, 0, &match)) {
            g_autofree char *table = g_match_info_fetch(match, 1);
            Insert *insert = &VECTOR_ADD(arena, inserts);

            *insert = (Insert){arena_copy_text(arena, statement->str),
                               .table = arena_copy_text(arena, table)};
            read_sizes(arena, insert);
        }
        g_string_truncate(statement, 0);
    }
    return inserts;
}

static bool has_growing_size(const Growth *growth, const Insert *insert)
{
    foreach_ptr (const char, size, insert->sizes)
        if (grows(growth, size))
            return true;
    return false;
}

static bool would_square(const Growth *growth, const Inserts *inserts, const char *size)
{
    foreach (const Insert, insert, *inserts)
        if (has_word(&insert->sizes, size) && has_growing_size(growth, insert))
            return true;
    return false;
}

/* Such an INSERT grows with the table that it reads. */
static bool reads_any(const Insert *insert, const Sentences *tables)
{
    foreach_ptr (const char, table, *tables) {
        g_autofree char *pattern = g_strdup_printf(
            "\\b(FROM|JOIN)\\b([^;]*,)?\\s*(\\w+\\.)?\"?\\b%s\\b(?!\\s*\\()", table);
        if (*table && strstr(insert->text, table) &&
            g_regex_match_simple(pattern, insert->text, G_REGEX_RAW | G_REGEX_CASELESS, 0))
            return true;
    }
    return false;
}

void growth_find_sizes(Growth *growth, const char *setup)
{
    Inserts inserts = read_inserts(growth->arena, setup);
    Sentences grown = {0};

    /* Variables are chosen first, for a number beside one is a constant of the design. */
    for (int i = 0; i < 2 * inserts.count; i++) {
        const Insert *insert = &inserts.items[i % inserts.count];
        bool follows = has_growing_size(growth, insert) ||
                       (insert->sizes.count > 0 && reads_any(insert, &grown));
        const char *variable = NULL;
        int64_t rows = 0, offset = 0;

        for (int k = 0; k < insert->sizes.count; k++) {
            const char *size = insert->sizes.items[k];
            int64_t own =
                (int64_t)fmin(g_ascii_strtod(size, NULL), 0x1p62) - insert->offsets.items[k];

            if (follows || would_square(growth, &inserts, size))
                continue;
            if (*size == ':' && !variable)
                variable = size;
            if (own > rows) {
                rows = own;
                offset = insert->offsets.items[k];
            }
        }
        if (variable) {
            VECTOR_ADD(growth->arena, growth->variables) = variable;
        } else if (i >= inserts.count && rows >= LEAST_GROWING_ROWS) {
            /* Both ends of the series move, so that its length grows by the factor and no more. */
            if (offset > 0 && !grows(growth, arena_printf(growth->arena, "%" PRId64, offset)))
                VECTOR_ADD(growth->arena, growth->row_counts) = offset;
            VECTOR_ADD(growth->arena, growth->row_counts) = offset + rows;
        }
        if ((follows || has_growing_size(growth, insert)) && !has_word(&grown, insert->table))
            VECTOR_ADD(growth->arena, grown) = insert->table;
    }
}

bool growth_has_variable(const Growth *growth, const char *name)
{
    return has_word(&growth->variables, arena_printf(growth->arena, ":%s", name));
}

int64_t growth_multiply(const Growth *growth, double count)
{
    return (int64_t)fmin(fmax(round(count * growth->factor), count > 0), 0x1p62);
}

int64_t growth_move_key(const Growth *growth, int64_t key)
{
    int64_t nearest = 0;

    foreach (const int64_t, rows, growth->row_counts)
        if ((double)key >= NEAR_THE_END * (double)*rows && key <= *rows + 1 &&
            (!nearest || *rows < nearest))
            nearest = *rows;
    return nearest ? larger(growth_multiply(growth, (double)nearest) - (nearest - key), 1) : key;
}

static gboolean move_number(const GMatchInfo *match, GString *out, void *growth)
{
    g_autofree char *word = g_match_info_fetch(match, 0);
    int64_t key = (int64_t)fmin(g_ascii_strtod(word, NULL), 0x1p62);

    if (growth_move_key(growth, key) == key)
        g_string_append(out, word);
    else
        g_string_append_printf(out, "%" PRId64, growth_move_key(growth, key));
    return false;
}

/* In `100000 * :scale` the variable does the growing. */
static gboolean move_numbers(const GMatchInfo *match, GString *out, void *context)
{
    const Growth *growth = context;
    g_autofree char *place = g_match_info_fetch(match, 0);
    g_autoptr(GRegex) number = compile(NUMBER);
    bool has_variable = false;

    foreach_ptr (const char, variable, growth->variables) {
        const char *at = strstr(place, variable);
        has_variable |= at && !g_ascii_isalnum(at[strlen(variable)]) && at[strlen(variable)] != '_';
    }

    g_autofree char *moved =
        has_variable ? NULL
                     : g_regex_replace_eval(number, place, -1, 0, 0, move_number, context, NULL);
    g_string_append(out, moved ? moved : place);
    return false;
}

const char *growth_move_keys(const Growth *growth, const char *sql)
{
    g_autoptr(GRegex) places = compile(KEY_PLACES);
    g_autofree char *moved =
        g_regex_replace_eval(places, sql, -1, 0, 0, move_numbers, (void *)growth, NULL);

    return moved ? arena_copy_text(growth->arena, moved) : sql;
}
