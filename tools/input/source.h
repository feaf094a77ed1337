/* A scenario's SQL and pgbench scripts as text, before they are compiled. */
#pragma once

#include "models/cluster/scenario.h"
#include "models/observe/outcome.h"

/* Text, and where its first line stands. */
typedef struct Source {
    const char *text; /* UTF-8, with \n line ends; NULL if there is none */
    Place place;
} Source;

/* What a file that COPY reads would hold. */
typedef struct DataFile {
    const char *path;
    int64_t rows;
    int text_width; /* of each variable-length column */
    Place place;
} DataFile;

typedef enum AccountsPartitioning { ACCOUNTS_BY_RANGE, ACCOUNTS_BY_HASH } AccountsPartitioning;

typedef struct DatabaseSource {
    int64_t scale; /* 0 for no pgbench tables */
    int fillfactor;
    bool foreign_keys, unlogged_tables;
    int partitions; /* of pgbench_accounts; 0 for none */
    AccountsPartitioning partition_method;
    VECTOR(Source) declared; /* the SQL that `tables` stands for; it runs before the set-up */
    Source setup;
    VECTOR(DataFile) files;
} DatabaseSource;

typedef struct ScriptSource {
    bool builtin;
    const char *name; /* a built-in's name or a prefix of it; otherwise what reports call it */
    Source source;    /* a built-in has only the place */
    int64_t weight;
} ScriptSource;

/* A -D. */
typedef struct VariableSource {
    const char *name, *value;
    Place place;
} VariableSource;

typedef struct GroupSource {
    VECTOR(ScriptSource) scripts;
    VECTOR(VariableSource) variables;
    bool replay;
} GroupSource;
