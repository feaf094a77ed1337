/* pgbench's three built-in scripts. */
#pragma once

#include "sim/error.h"

typedef struct BuiltinScript {
    const char *name;  /* as -b takes it */
    const char *title; /* as pgbench reports it */
    const char *path;  /* of its text, among the embedded files */
} BuiltinScript;

/* Ends with a NULL name. */
extern const BuiltinScript builtin_scripts[];

/* The one whose name starts with `prefix`. NULL, with an error, unless there is exactly one. */
const BuiltinScript *builtin_script_find(const char *prefix, Place place, Error *error);
