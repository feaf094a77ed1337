/*
 * The files that a command writes. Each is checked before the work starts, and takes the place of
 * an older file only once it is whole.
 */
#pragma once

#include "tools/cli/command.h"

/*
 * Fails unless `path` can be written, and is neither an input that has been read so far, nor the
 * database, nor where standard output goes. `place` is the option that named it.
 */
bool output_check(const Arguments *arguments, const char *path, Place place, Error *error);

/*
 * The same for every option that names a file to write, no two of which may be the same. main does
 * this first of all; do it again when the inputs have been read.
 */
bool outputs_check(const Arguments *arguments, Error *error);

/* Checks the file once more, writes it, and says so. */
bool output_write(const Arguments *arguments, const char *path, const void *bytes, size_t size,
                  Error *error);
