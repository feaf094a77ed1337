/* Reading files, and small helpers for paths and lists of words. */
#pragma once

#include "results/record/idioms.h"
#include "sim/error.h"

enum { MAX_FILE_BYTES = 16 << 20 };

typedef struct Bytes {
    const char *data; /* with a zero byte after its end; NULL after a failure */
    size_t length;
} Bytes;

/* "-" is standard input. `named_at` is where the user asked for the file. */
Bytes bytes_read(Arena *arena, const char *path, Place named_at, Error *error);

/*
 * Like pgbench and the server, this knows no encodings. It drops byte-order marks, and ends each
 * line with \n. A byte that is not UTF-8 becomes U+FFFD, so that whatever is made from the text
 * can be stored and printed. `name` is for errors.
 */
char *text_from_bytes(Arena *arena, Bytes bytes, const char *name, Error *error);

/* The line, from 1, on which the byte at `offset` stands. */
int text_line_at(const char *text, size_t offset);

/* The folder of a file, with its slash; "" for the current one. */
const char *path_folder(Arena *arena, const char *path);
/* Where `path` leads from such a folder. */
const char *path_from(Arena *arena, const char *folder, const char *path);

/* "a", "a or b", "a, b or c", for the conjunction "or". */
const char *text_list(Arena *arena, const char *const *words, int count, const char *conjunction);

/* The position of `word`, in any case, among choices that '|' separates; -1 if it is not there. */
int choices_find(const char *choices, const char *word);
const char *choices_at(Arena *arena, const char *choices, int position);
/* "a, b or c" */
const char *choices_list(Arena *arena, const char *choices);
