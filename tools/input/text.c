#include "tools/input/text.h"

#include "tools/input/opened.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

typedef struct ByteOrderMark {
    const char *bytes;
    size_t length;
    const char *encoding;
} ByteOrderMark;

/* UTF-32LE's mark starts with UTF-16LE's, so it comes first. */
static const ByteOrderMark marks[] = {
    {"\xff\xfe\0\0", 4, "UTF-32LE"},
    {"\0\0\xfe\xff", 4, "UTF-32BE"},
    {"\xff\xfe", 2, "UTF-16LE"},
    {"\xfe\xff", 2, "UTF-16BE"},
};

/* NULL for an encoding of single bytes. */
static const char *wide_encoding(const char *bytes, size_t length)
{
    for (int i = 0; i < LENGTH_OF(marks); i++)
        if (length >= marks[i].length && memcmp(bytes, marks[i].bytes, marks[i].length) == 0)
            return marks[i].encoding;

    /* Without a mark, UTF-16 shows by the zero half of each ASCII character. */
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < length; i++)
        zeros[i % 2] += bytes[i] == '\0';
    if (zeros[0] + zeros[1] <= length / 4)
        return NULL;
    return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

/* Each byte that is not UTF-8 is taken as Windows-1252, since files get edited in both. */
static void append_mending(GString *text, const char *bytes, size_t length)
{
    GIConv windows = g_iconv_open("UTF-8", "WINDOWS-1252");
    const char *end = bytes + length, *stop;

    while (!g_utf8_validate_len(bytes, end - bytes, &stop)) {
        char character[8], *in = (char *)stop, *out = character;
        gsize in_left = 1, out_left = sizeof character;

        g_string_append_len(text, bytes, stop - bytes);
        if (windows != (GIConv)-1 && g_iconv(windows, &in, &in_left, &out, &out_left) == 0)
            g_string_append_len(text, character, out - character);
        else
            g_string_append_unichar(text, (unsigned char)*stop);
        bytes = stop + 1;
    }
    g_string_append_len(text, bytes, end - bytes);
    if (windows != (GIConv)-1)
        g_iconv_close(windows);
}

/* Also drops byte-order marks, which joining files leaves on any line, and DOS's end mark. */
static char *with_plain_line_ends(Arena *arena, const GString *text)
{
    char *plain = arena_alloc(arena, text->len + 1), *out = plain;

    for (const char *in = text->str; *in; in++) {
        if (*in == '\r') {
            in += in[1] == '\n' ? 1 : in[1] == '\r' && in[2] == '\n' ? 2 : 0;
            *out++ = '\n';
        } else if ((out == plain || out[-1] == '\n') && strncmp(in, "\xef\xbb\xbf", 3) == 0) {
            in += 2;
        } else if (*in != '\x1a' || in[1]) {
            *out++ = *in;
        }
    }
    return plain;
}

char *text_decode(Arena *arena, const char *bytes, size_t length, const char *name, Error *error)
{
    const char *encoding = wide_encoding(bytes, length);
    g_autofree char *converted = NULL;

    if (encoding) {
        gsize converted_length;
        converted =
            g_convert(bytes, (gssize)length, "UTF-8", encoding, NULL, &converted_length, NULL);
        if (!converted) {
            error_input(error, (Place){name, 1},
                        "this is neither plain text nor sound %s; save it as UTF-8", encoding);
            return NULL;
        }
        bytes = converted;
        length = converted_length;
    }

    const char *zero = memchr(bytes, '\0', length);
    if (zero) {
        error_input(error, (Place){name, text_line_at(bytes, zero - bytes)},
                    "there is a zero byte here, so this is not a text file; save it as UTF-8 text");
        return NULL;
    }

    g_autoptr(GString) text = g_string_sized_new(length);
    append_mending(text, bytes, length);
    return with_plain_line_ends(arena, text);
}

/* Reads to the end, as the file may be a pipe, or to just past the limit. Returns an errno. */
static int read_bytes(const char *path, GString *bytes)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    char block[1 << 14];
    size_t count;

    if (!file)
        return errno;
    while (bytes->len <= MAX_FILE_BYTES && (count = fread(block, 1, sizeof block, file)) > 0)
        g_string_append_len(bytes, block, (gssize)count);

    int failure = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    return failure;
}

char *text_read_file(Arena *arena, const char *path, Place named_at, Error *error)
{
    opened_note(path);

    g_autoptr(GString) bytes = g_string_new("");
    int failure = read_bytes(path, bytes);

    if (failure)
        error_input(error, named_at, "cannot read \"%s\": %s; check the path%s", path,
                    strerror(failure),
                    named_at.line ? ", which counts from this file's folder" : "");
    else if (bytes->len > MAX_FILE_BYTES)
        error_input(error, named_at, "\"%s\" is over the limit of %d MB for a file; shorten it",
                    path, MAX_FILE_BYTES >> 20);
    else
        return text_decode(arena, bytes->str, bytes->len, path, error);
    return NULL;
}

int text_line_at(const char *text, size_t offset)
{
    int line = 1;

    for (size_t i = 0; i < offset && text[i]; i++)
        line += text[i] == '\n';
    return line;
}

const char *path_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? arena_printf(arena, "%.*s", (int)(slash + 1 - path), path) : "";
}

const char *path_from(Arena *arena, const char *folder, const char *path)
{
    return path[0] == '/' ? path : arena_printf(arena, "%s%s", folder, path);
}

const char *text_list(Arena *arena, const char *const *words, int count, const char *conjunction)
{
    g_autoptr(GString) list = g_string_new("");

    for (int i = 0; i < count; i++) {
        if (i > 0 && i == count - 1)
            g_string_append_printf(list, " %s ", conjunction);
        else if (i > 0)
            g_string_append(list, ", ");
        g_string_append(list, words[i]);
    }
    return arena_copy_text(arena, list->str);
}

int choices_find(const char *choices, const char *word)
{
    size_t word_length = strlen(word);

    for (int position = 0;; position++) {
        size_t length = strcspn(choices, "|");
        if (length == word_length && g_ascii_strncasecmp(choices, word, length) == 0)
            return position;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

const char *choices_at(Arena *arena, const char *choices, int position)
{
    for (; position > 0; position--)
        choices += strcspn(choices, "|") + 1;
    return arena_printf(arena, "%.*s", (int)strcspn(choices, "|"), choices);
}

const char *choices_list(Arena *arena, const char *choices)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);

    return text_list(arena, (const char *const *)words, (int)g_strv_length(words), "or");
}
