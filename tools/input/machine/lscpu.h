/* Makes a machine profile of what `lscpu` prints. */
#pragma once

#include "tools/input/files.h"

/* The profile's keys. With a `base`, the processor need not be of a known family. */
const Node *lscpu_profile(Arena *arena, Files *files, const Node *output, const Node *base,
                          Error *error);

/* A FileReader for profiles: a file that holds such output gives `{lscpu: OUTPUT}`. */
const void *lscpu_or_tree(Files *files, Arena *arena, const char *path, Place named_at,
                          Error *error);
