/*
 * What a live server did between two readings of its statistics, and how its busiest tables are
 * made. Every query is read-only, needs no more than pg_monitor's rights, and reads no user table.
 */
#pragma once

#include "models/config/settings.h"
#include "results/record/idioms.h"
#include "tools/server/query.h"

/* How the draft writes a column's values. */
typedef enum ValueForm {
    FORM_NUMBER,
    FORM_BOOLEAN,
    FORM_TEXT,
    FORM_JSON,
    FORM_TIMESTAMP,
    FORM_DATE,
    FORM_INTERVAL,
    FORM_UUID,
} ValueForm;

typedef struct ObservedColumn {
    struct ObservedRelation *table;
    const char *name, *quoted;
    const char *type;      /* a built-in one, which the draft gives it */
    const char *user_type; /* its enum or domain, for statements' casts; or "" */
    ValueForm form;
    bool has_sequence, has_default;

    /* From pg_stats. Each is 0 if the role may not read the table. */
    double width, null_share, distinct, correlation;
    double rarest_share; /* of its most common values */
    bool distinct_grows; /* with the table */

    /* What the statements do with it (binding.h). */
    bool is_tested, is_assigned, is_tested_for_null;
    bool is_fresh;               /* an INSERT gives it a value that it has never had */
    struct ObservedColumn *same; /* towards the one that stands for all that it is joined to */

    /* What is guessed (keys.h). */
    struct Domain *domain;
    const char *loaded;    /* the number of row g's value, as SQL */
    const char *sequence;  /* that numbers its fresh values, if it needs any */
    struct Domain *widest; /* of the family that it stands for */
    bool is_indexed, refers;
    double sought_share; /* of a column of states, the rows in the one that is looked for; or 0 */
    bool sought_is_false, sought_is_null;
} ObservedColumn;

typedef VECTOR(ObservedColumn *) ObservedColumns;

typedef struct ObservedForeignKey {
    ObservedColumns columns, referred;
} ObservedForeignKey;

/* A table or an index, with its partitions. Counters are their advance between the readings. */
typedef struct ObservedRelation {
    int64_t oid;
    int64_t table;            /* an index's table; 0 for a table */
    const char *schema, *own; /* its names on the server */
    const char *name;         /* in metrics and descriptions: with its schema, unless public */
    const char *quoted;       /* in SQL */
    bool unlogged;
    int fillfactor;      /* 0 if it was left alone */
    const char *options; /* a table's for autovacuum, each after a comma */
    double pages, rows;
    double hits, reads, scans, fetches, returned, inserts, updates, hot_updates, deletes;
    double rewrites_ever; /* updates and deletes since the statistics were reset */

    ObservedColumns columns; /* of an index, its key */
    VECTOR(struct ObservedRelation *) indexes;
    VECTOR(ObservedForeignKey) foreign_keys;
    const struct ObservedRelation *key; /* the primary key, or else a unique index; or NULL */

    bool unique;
    ObservedColumns included;
    ObservedColumn *filter; /* the column that a partial index tests */
    bool filters_not_null;

    /* What is guessed (keys.h). */
    const char *size; /* its rows, as SQL */
    bool has_gaps;    /* not every combination of its key's values is there */
} ObservedRelation;

/* A statement that clients sent. Those within functions and triggers count as part of it. */
typedef struct ObservedStatement {
    const char *shape; /* as scrub_statement gives it */
    double calls, rows, milliseconds, blocks, wal_records;
} ObservedStatement;

typedef struct ObservedSetting {
    const char *name, *value;
} ObservedSetting;

typedef struct Observed {
    Arena *arena;
    const char *version;
    int major;
    double seconds, transactions;
    int64_t pool_pages;
    VECTOR(ObservedSetting) settings;   /* that pgsim models, and that are not at their defaults */
    VECTOR(ObservedRelation) relations; /* the busiest tables, each followed by its indexes */
    VECTOR(const char *) schemas;       /* quoted; the draft's search_path after public */
    double blocks_left_out;             /* hits and reads of other relations and databases */
    Metrics totals;                     /* of the whole server, under the names of a run's */
    bool has_expression_index, has_column_statistics;
    bool has_synchronous_standby;

    int connections; /* the most that were seen */
    bool remote;     /* some came from another machine */
    int samples;
    Metrics activity; /* backends summed over the samples: by wait event, or "CPU" */

    VECTOR(ObservedStatement) statements; /* from pg_stat_statements, the busiest first */
} Observed;

/* Loops over the tables among the relations. */
#define foreach_table(each, observed)                       \
    foreach (ObservedRelation, each, (observed)->relations) \
        if (!each->table)

/* Fails if no table was used. */
Observed *observe_server(Arena *arena, PGconn *connection, Time interval, Error *error);

/* structure.c: adds the relations' columns, keys and statistics, within a transaction. */
bool observe_structure(Observed *observed, PGconn *connection, Error *error);

/* NULL if there is none. */
ObservedColumn *observed_column(const ObservedRelation *table, const char *name);

bool observed_has_column(const ObservedColumns *columns, const ObservedColumn *column);
