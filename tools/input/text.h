/*
 * Text files as people save them. Whatever the encoding (UTF-8 with or without a byte-order mark,
 * UTF-16, UTF-32, Windows-1252) and the line ends, the result is UTF-8 with \n, line for line.
 */
#pragma once

#include "sim/arena.h"
#include "sim/error.h"

enum { MAX_FILE_BYTES = 16 << 20 };

/* `name` is for errors. */
char *text_decode(Arena *arena, const char *bytes, size_t length, const char *name, Error *error);

/* "-" is standard input. `named_at` is where the user asked for the file. */
char *text_read_file(Arena *arena, const char *path, Place named_at, Error *error);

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
