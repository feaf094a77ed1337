#include "tools/input/conf.h"

#include "tools/input/text.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t"
#define DIGITS "0123456789"

typedef struct Reader {
    Files *files;
    Arena *arena;
    GivenSettings all;
    int file_count;
    size_t byte_count;
    Error *error;
} Reader;

static bool read_file(Reader *reader, const char *path, Place named_at, int depth);

static bool is_letter(char character)
{
    return g_ascii_isalpha(character) || character == '_' || (character & 0x80);
}

/* Each of these gives the length of the longest token of its kind at `text`, or 0. */

static size_t word_length(const char *text, const char *punctuation)
{
    size_t length = 0;

    if (!is_letter(*text))
        return 0;
    while (text[length] && (is_letter(text[length]) || g_ascii_isdigit(text[length]) ||
                            strchr(punctuation, text[length])))
        length++;
    return length;
}

static size_t name_length(const char *text)
{
    size_t length = word_length(text, "");
    size_t second = length && text[length] == '.' ? word_length(text + length + 1, "") : 0;

    return second ? length + 1 + second : length;
}

/* An integer may have letters after it, for a unit; a fraction may not. */
static size_t number_length(const char *text)
{
    const char *digits = text + (*text == '+' || *text == '-');
    const char *end = digits + strspn(digits, DIGITS);

    if (*end == '.') {
        end += 1 + strspn(end + 1, DIGITS);
        if (*end == 'e' || *end == 'E') {
            const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
            if (g_ascii_isdigit(*exponent))
                end = exponent + strspn(exponent, DIGITS);
        }
        return end - text;
    }
    if (end == digits)
        return 0;
    if (strncmp(digits, "0x", 2) == 0)
        end = digits + 2 + strspn(digits + 2, DIGITS "abcdefABCDEF");
    while (g_ascii_isalpha(*end))
        end++;
    return end - text;
}

/* Moves past the escape after a backslash, and returns the character that it stands for. */
static char take_escape(const char **at)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    int code = 0, count = 0;

    for (; count < 3 && **at >= '0' && **at <= '7'; count++)
        code = code * 8 + *(*at)++ - '0';
    if (count > 0)
        return (char)code;

    char character = *(*at)++;
    const char *letter = strchr(letters, character);
    return letter ? meanings[letter - letters] : character;
}

/* NULL if the quote is not closed. */
static const char *take_quoted(Arena *arena, const char **at)
{
    char *value = arena_alloc(arena, strlen(*at)), *out = value;

    for (const char *in = *at + 1; *in;) {
        char character = *in++;
        if (character == '\'' && *in != '\'') {
            *at = in;
            return value;
        }
        if (character == '\'')
            in++;
        else if (character == '\\' && *in)
            character = take_escape(&in);
        *out++ = character;
    }
    return NULL;
}

/* NULL if the server's scanner would see no value here. It takes `a.b` for a name. */
static const char *take_bare(Arena *arena, const char **at)
{
    const char *start = *at;
    size_t length = is_letter(*start) ? word_length(start, "-._:/") : number_length(start);

    if (length == 0 || (name_length(start) == length && memchr(start, '.', length)))
        return NULL;
    *at += length;
    return arena_printf(arena, "%.*s", (int)length, start);
}

static bool at_line_end(const char *text)
{
    text += strspn(text, BLANKS);
    return !*text || *text == '#';
}

/* Its messages do not quote the line, which may hold a password. */
static bool parse_line(const Reader *reader, const char *line, GivenSetting *setting)
{
    const char *at = line + strspn(line, BLANKS);
    size_t length = name_length(at);

    if (length == 0 || at[length] == '.')
        return error_input(reader->error, setting->place,
                           "syntax error; write name = value, or start a comment with #");
    setting->name = arena_printf(reader->arena, "%.*s", (int)length, at);
    at += length + strspn(at + length, BLANKS);
    at += *at == '=';
    at += strspn(at, BLANKS);
    if (at_line_end(at))
        return error_input(reader->error, setting->place,
                           "the setting has no value; give one, or '' for an empty string");

    bool quoted = *at == '\'';
    setting->value = quoted ? take_quoted(reader->arena, &at) : take_bare(reader->arena, &at);
    if (setting->value && at_line_end(at))
        return true;
    return error_input(reader->error, setting->place, "syntax error in the value of %.80s; %s",
                       setting->name,
                       !quoted          ? "put it in single quotes, unless it is one word or number"
                       : setting->value ? "remove what follows the closing quote"
                                        : "close the quote on the same line");
}

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static bool read_folder(Reader *reader, const char *folder, Place named_at, int depth)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    VECTOR(const char *) paths = {0};

    if (!listing)
        return error_input(reader->error, named_at,
                           "cannot read the folder \"%s\"; create it, or remove this line", folder);
    for (const char *name; (name = g_dir_read_name(listing));) {
        const char *path = arena_printf(reader->arena, "%s/%s", folder, name);
        if (name[0] != '.' && g_str_has_suffix(name, ".conf") &&
            !g_file_test(path, G_FILE_TEST_IS_DIR))
            VECTOR_ADD(reader->arena, paths) = path;
    }
    if (paths.count > 1)
        qsort(paths.items, paths.count, sizeof *paths.items, compare_paths);
    for (int i = 0; i < paths.count; i++)
        if (!read_file(reader, paths.items[i], named_at, depth))
            return false;
    return true;
}

static bool read_line(Reader *reader, const char *line, Place place, int depth)
{
    enum { INCLUDE, INCLUDE_IF_EXISTS, INCLUDE_DIR };
    GivenSetting setting = {"", "", place};

    if (!parse_line(reader, line, &setting))
        return false;

    int directive = choices_find("include|include_if_exists|include_dir", setting.name);
    if (directive < 0) {
        VECTOR_ADD(reader->arena, reader->all) = setting;
        return true;
    }
    if (!setting.value[strspn(setting.value, BLANKS)])
        return error_input(reader->error, place, "%s names nothing; give a path", setting.name);
    if (++reader->file_count > MAX_CONF_FILES)
        return error_input(reader->error, place, "this is past the limit of %d includes; use fewer",
                           MAX_CONF_FILES);

    const char *path =
        path_from(reader->arena, path_folder(reader->arena, place.file), setting.value);
    if (directive == INCLUDE_DIR)
        return read_folder(reader, path, place, depth + 1);
    return (directive == INCLUDE_IF_EXISTS && access(path, R_OK) != 0) ||
           read_file(reader, path, place, depth + 1);
}

static bool read_file(Reader *reader, const char *path, Place named_at, int depth)
{
    if (depth > MAX_INCLUDE_DEPTH)
        return error_input(reader->error, named_at,
                           "includes are nested past the depth limit of %d; look for a file that "
                           "includes itself",
                           MAX_INCLUDE_DEPTH);

    const char *text = files_text(reader->files, path, named_at, reader->error);
    if (!text)
        return false;
    reader->byte_count += strlen(text);
    if (reader->byte_count > MAX_TREE_BYTES)
        return error_input(reader->error, named_at,
                           "with its includes, this is over the limit of %d MB; include less",
                           MAX_TREE_BYTES >> 20);

    g_autofree char *copy = g_strdup(text);
    Place place = {path, 1};
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")); place.line++)
        if (!at_line_end(line) && !read_line(reader, line, place, depth))
            return false;
    return true;
}

/*
 * As ProcessConfigFileInternal, which reads what ALTER SYSTEM wrote last, from the data directory.
 * That is the file's own folder unless data_directory says otherwise. A file that was copied from
 * its server names a folder that is not here, and then its own folder stands in.
 */
static bool read_auto_file(Reader *reader, const char *conf_path, Place named_at, Conf *conf)
{
    Arena *arena = reader->arena;
    const char *folder = path_folder(arena, conf_path), *data = NULL;

    for (int i = 0; i < reader->all.count; i++)
        if (g_ascii_strcasecmp(reader->all.items[i].name, "data_directory") == 0)
            data =
                arena_printf(arena, "%s/.", path_from(arena, folder, reader->all.items[i].value));

    bool reachable = data && access(data, X_OK) == 0;
    const char *path = reachable ? arena_printf(arena, "%s%s", path_folder(arena, data), AUTO_FILE)
                                 : path_from(arena, folder, AUTO_FILE);
    if (access(path, F_OK) == 0 && (reachable || strcmp(conf_path, "-") != 0))
        return read_file(reader, path, named_at, 0);
    conf->auto_file_unreachable = data && !reachable;
    return true;
}

static const void *read_conf(Files *files, Arena *arena, const char *path, Place named_at,
                             Error *error)
{
    Reader reader = {.files = files, .arena = arena, .error = error};
    Conf *conf = ARENA_NEW(arena, Conf);
    if (!read_file(&reader, path, named_at, 0) || !read_auto_file(&reader, path, named_at, conf))
        return NULL;

    g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < reader.all.count; i++)
        g_hash_table_insert(last, (char *)reader.all.items[i].name, &reader.all.items[i]);
    for (int i = 0; i < reader.all.count; i++)
        if (g_hash_table_lookup(last, reader.all.items[i].name) == &reader.all.items[i])
            VECTOR_ADD(arena, conf->settings) = reader.all.items[i];
    return conf;
}

const Conf *conf_read(Files *files, const char *path, Place named_at, Error *error)
{
    return files_read(files, read_conf, path, named_at, error);
}
