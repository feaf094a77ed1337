/*
 * The files that one scenario refers to. Each is read once, so all the points of a sweep see the
 * same contents, even if the file is a pipe or is edited during the run. Not for several threads.
 */
#pragma once

#include "tools/input/tree.h"

typedef struct Files Files;

Files *files_create(void);
/* For fuzzing: no file exists but this one and those that are built in. Neither is copied. */
Files *files_create_with_only(const char *path, const char *text);
void files_destroy(Files *files);

/* As text_from_bytes gives it. A built-in file is named by its path under BUILT_IN. */
#define BUILT_IN "<built in>/"
const char *files_text(Files *files, const char *path, Place named_at, Error *error);

/* Makes something of a file, in `arena`. Returns NULL on failure. */
typedef const void *FileReader(Files *files, Arena *arena, const char *path, Place named_at,
                               Error *error);
/* What `reader` made of the file when it was first asked for. It lasts as long as `files`. */
const void *files_read(Files *files, FileReader *reader, const char *path, Place named_at,
                       Error *error);

const Node *files_tree(Files *files, const char *path, Place named_at, Error *error);

/* Of the contents of all that has been read so far, in order. */
const char *files_checksum(const Files *files, Arena *arena);
