#include "tools/input/conf.h"

#include "tools/input/listing.h"
#include "tools/input/text.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t"

/* The tokens of the server's guc-file.l, which takes `a.b` for a name and not for a value. */
#define LETTER "A-Za-z_\\x80-\\xff"
#define WORD "[" LETTER "][" LETTER "\\d]*+"
#define BARE_PART "[-.:/" LETTER "\\d]"
#define BARE "(?!" WORD "\\." WORD "(?!" BARE_PART "))[" LETTER "]" BARE_PART "*+"
#define NUMBER "[-+]?(?:\\d*\\.\\d*(?:[eE][-+]?\\d+)?|(?:0x[[:xdigit:]]*|\\d+)[A-Za-z]*)"
#define QUOTED "'(?:[^'\\\\]++|\\\\.|'')*+'"

/* Each part may be missing, so that an error can say which. */
#define LINE                                                                                       \
    "^[ \t]*(" WORD "(?:\\." WORD ")?+(?!\\.))?[ \t]*=?[ \t]*(" QUOTED "|" BARE "|" NUMBER ")?(.*" \
    ")"
enum { LINE_NAME = 1, LINE_VALUE, LINE_REST };

typedef struct Reader {
    Files *files;
    Arena *arena;
    GRegex *line, *doubled_quote;
    GivenSettings all;
    int file_count;
    size_t byte_count;
    Error *error;
} Reader;

static bool read_file(Reader *reader, const char *path, Place named_at, int depth);

static bool at_line_end(const char *text)
{
    text += strspn(text, BLANKS);
    return !*text || *text == '#';
}

/* Its messages do not quote the line, which may hold a password. */
static bool parse_line(const Reader *reader, const char *line, GivenSetting *setting)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(reader->line, line, 0, &match);
    g_auto(GStrv) parts = g_match_info_fetch_all(match);

    if (!parts || !*parts[LINE_NAME])
        return error_input(reader->error, setting->place,
                           "syntax error; write name = value, or start a comment with #");

    char *value = parts[LINE_VALUE];
    if (!at_line_end(parts[LINE_REST]))
        return error_input(reader->error, setting->place, "syntax error in the value of %.80s; %s",
                           parts[LINE_NAME],
                           *value == '\'' ? "remove what follows the closing quote"
                           : !*value && *parts[LINE_REST] == '\''
                               ? "close the quote on the same line"
                               : "put it in single quotes, unless it is one word or number");
    if (!*value)
        return error_input(reader->error, setting->place,
                           "the setting has no value; give one, or '' for an empty string");

    int quotes = *value == '\'';
    value[strlen(value) - quotes] = '\0';
    g_autofree char *escaped =
        g_regex_replace(reader->doubled_quote, value + quotes, -1, 0, "\\1\\2", 0, NULL);
    g_autofree char *plain = g_strcompress(escaped);
    setting->name = arena_copy_text(reader->arena, parts[LINE_NAME]);
    setting->value = arena_copy_text(reader->arena, plain);
    return true;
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
    g_autoptr(GRegex) line = g_regex_new(LINE, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GRegex) doubled_quote = g_regex_new("(\\\\.)|'(')", G_REGEX_RAW, 0, NULL);
    Reader reader = {files, arena, line, doubled_quote, .error = error};
    Conf *conf = ARENA_NEW(arena, Conf);
    const char *text = files_text(files, path, named_at, error);

    conf->is_listing = text && listing_is_one(text);
    if (conf->is_listing)
        return listing_read(arena, text, path, &conf->settings, error) ? conf : NULL;
    if (!text || !read_file(&reader, path, named_at, 0) ||
        !read_auto_file(&reader, path, named_at, conf))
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
