#include "tools/input/text.h"

#include "tools/input/opened.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\ufeff"

char *text_from_bytes(Arena *arena, Bytes bytes, const char *name, Error *error)
{
    const char *zero = memchr(bytes.data, '\0', bytes.length);
    if (zero) {
        error_input(error, (Place){name, text_line_at(bytes.data, zero - bytes.data)},
                    "there is a zero byte here, as in UTF-16 or a binary file; save it as UTF-8");
        return NULL;
    }

    g_autofree char *valid = g_utf8_make_valid(bytes.data, (gssize)bytes.length);
    char *text = arena_copy_text(arena, valid), *out = text;
    for (const char *in = valid; *in; in++) {
        if (strncmp(in, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            in += strlen(BYTE_ORDER_MARK) - 1;
        else if (*in != '\r' || in[1] != '\n')
            *out++ = *in == '\r' ? '\n' : *in;
    }
    *out = '\0';
    return text;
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

Bytes bytes_read(Arena *arena, const char *path, Place named_at, Error *error)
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
        return (Bytes){memcpy(arena_alloc(arena, bytes->len + 1), bytes->str, bytes->len),
                       bytes->len};
    return (Bytes){0};
}

int text_line_at(const char *text, size_t offset)
{
    int line = 1;

    for (size_t i = 0; i < offset; i++)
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
