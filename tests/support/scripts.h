/* Compiles a script, and runs its meta-commands without a server. */
#pragma once

#include "tools/input/compile.h"

typedef struct ScriptOptions {
    const char *defines; /* "NAME=VALUE NAME=VALUE" */
    Protocol protocol;
    bool builtin; /* the text is the name of one */
    uint64_t seed;
    const char *setup; /* as the file "setup"; it and the script may COPY ten rows from rows.csv */
    const char *other_script; /* a second one for the same group */
} ScriptOptions;

/* As the file "s", over pgbench's tables at scale 3. NULL if it is refused. */
const Program *test_script_compile(Arena *arena, const char *text, ScriptOptions options,
                                   Sentences *notes, Error *error);

/* What client 5 did in one pass through the first script. */
typedef struct ScriptTrace {
    Value last_set;
    Time slept;
    int round_trips;
} ScriptTrace;

ScriptTrace test_script_run(Arena *arena, const Program *program, Error *error);
