/*
 * The tables and sequences known so far, with what the readers need beyond their definitions.
 *
 * Tables that one statement can reach (t_:client_id, or a table and the script that makes it again)
 * form a *family*. They must have one shape, and they keep the same columns.
 */
#pragma once

#include "models/language/partitions.h"
#include "tools/input/sql/inspect.h"
#include "tools/input/sql/types.h"

typedef struct Sequence {
    SequenceDefinition definition;
    int64_t start;
    bool dropped;
} Sequence;

typedef struct ColumnDetail {
    DeclaredType type;
    const Expr *default_value; /* or NULL */
    const Expr *generated;     /* or NULL; it reads columns by their positions in the table */
    Sequence *sequence;        /* its own, if it is a serial or an identity column */
    bool identity, always;     /* GENERATED [ALWAYS] AS IDENTITY */
    Value typical;             /* unset until rows are loaded or a script inserts some */
    Value shape;               /* as wide as every value that is stored, unless it `varies` */
    int widest;                /* of its values, as far as can be told */
    bool varies;
    bool updated;
} ColumnDetail;

/* An INSERT of the set-up, until it is known which columns need formulas. */
typedef struct Load {
    LoadedRows rows;
    const Expr **values; /* by column */
    Place place;
    int64_t rows_before; /* in a partition: those that its root had by then */
} Load;

/* A partition's FOR VALUES. A list's values are in `lower`, and MINVALUE is NULL. */
typedef struct WrittenBound {
    bool is_default;
    int modulus, remainder;
    ExprList lower, upper;
    Place place;
} WrittenBound;

/* When a fault in a table's definition matters (see setup/faults.h). */
typedef enum FaultTime {
    WHEN_USED,
    WHEN_WRITTEN, /* or when a condition reads one of the fault's columns */
    WHEN_DELETED,
    WHEN_DEFAULTED, /* a row has taken the default of one of those */
} FaultTime;

typedef struct Fault {
    FaultTime when;
    const char *subject, *message;
    ColumnSet columns;
} Fault;

typedef struct View {
    const SqlText *text;
    const PgQuery__ViewStmt *statement;
} View;

typedef struct Table Table;
struct Table {
    TableDefinition *definition;
    const char *template; /* its name, which has holes if a script puts variables in it */
    Place place;
    VECTOR(ColumnDetail) details; /* by column, with those of derived ones after its end */
    int primary_key;              /* position in the indexes, or -1 */
    const char *identity; /* REPLICA IDENTITY's index; "" for none, and NULL for the primary key */
    VECTOR(Load) loads;
    bool from_script, dropped;
    unsigned reached; /* the TriggerEvents whose triggers have been compiled, as bits */
    Table *relative;  /* leads to the head of its family, for which it is NULL */

    VECTOR(Fault) faults;

    Partitioning *partitioning;
    VECTOR(Table *) partitions;
    Table *parent;
    WrittenBound bound;

    /* Only the head's count. */
    bool used, written, deleted; /* by the workload */
    ColumnSet tested, defaulted;
    ColumnSet kept;
    ColumnSet measured;   /* text whose width is kept */
    ColumnSet toasted;    /* text that may be compressed or moved out of line */
    bool has_wide_update; /* one that assigns to several columns */
    int64_t copied_rows;  /* by all the scripts' COPY statements that need fresh keys */
};

/* Until the catalogue is finished, the node's position is that among all the table's columns. */
typedef struct ColumnUse {
    Table *table;
    Expr *node;
} ColumnUse;

/* A use of a text column's value, which a server must fetch if it is out of line. */
typedef struct ValueRead {
    Table *table;
    Expr *node;
    RangeEntry *entry;
    Query *query;         /* that sends it to the client without computing it, or NULL */
    Aggregate *aggregate; /* that reads it without being computed, or NULL */
    Expr *chance;         /* the SQL_CHANCE that stands for a test of it, or NULL */
} ValueRead;

/* A CHECK constraint of the set-up. */
typedef struct CheckSource {
    Table *table;
    SqlText text;
    const Node *condition;
} CheckSource;

typedef struct Function Function;
typedef struct TriggerSource TriggerSource;

/* A SQL_RANK node. One for a column is needless unless that is kept. */
typedef struct RankUse {
    Expr *node;
    Table *table; /* or NULL */
    int column;
} RankUse;

/* An assignment: the `sources` must be kept if `target` is. */
typedef struct ColumnFlow {
    Table *table;
    int target;
    ColumnSet sources;
} ColumnFlow;

/* A COPY that needs keys which no other run of it, or of another COPY, has used. */
typedef struct KeyedCopy {
    Table *table;
    Statement *statement;
    int64_t rows;
} KeyedCopy;

/* A script's CREATE TABLE that has yet to be read. */
typedef struct Creator {
    SqlCommand command;
    size_t statement;
} Creator;

struct SqlCatalog {
    Reporter reporter;
    Arena *arena;
    const DatabaseSource *database;
    bool inlines_ctes;
    VECTOR(Table *) tables;
    GHashTable *setup_tables; /* by name */
    GHashTable *views;        /* by name */
    GHashTable *unmade;       /* by name, why a relation could not be made */
    VECTOR(SqlText *) texts;  /* of the set-up's statements */
    Sentences session_path;   /* the workload's search_path */
    bool other_access_method; /* than heap is the default */
    VECTOR(Table *) script_tables;
    VECTOR(Sequence *) sequences;
    GHashTable *sequences_by_hash;
    Sequence uuid_clock; /* what uuidv7() counts by in the set-up */
    VECTOR(Creator) creators;
    VECTOR(ColumnUse) uses;
    VECTOR(ColumnFlow) flows;
    VECTOR(RankUse) ranks;
    VECTOR(KeyedCopy) copies;
    int fixed_draws; /* how many random streams the set-up's subqueries have taken */
    VECTOR(ValueRead) value_reads;
    VECTOR(CheckSource) checks;
    bool catches_checks; /* some EXCEPTION clause can catch check_violation */
    VECTOR(Function *) functions;
    VECTOR(TriggerSource *) triggers;
    int open_calls, calls_read, setup_steps; /* of routines, to keep their reading within limits */
    int stand_ins;                           /* how many have been compiled */
};

/* A table as a statement names it. */
typedef struct Relation {
    Table *table; /* one of those that it can be */
    Name name;
    const char *alias; /* the name, if it has none */
} Relation;

/* Refuses a name that no table has, or that tables of several shapes have. */
bool catalog_resolve(SqlCatalog *catalog, const SqlText *text, const PgQuery__RangeVar *written,
                     Relation *relation);

/* The name as it runs. Each backend has a temporary table of its own. */
Name table_name(const SqlText *text, const void *part, const Table *table, const char *template);

/* Makes a family of the tables that a name can mean. Returns NULL if there are none, too. */
Table *catalog_match(SqlCatalog *catalog, const SqlText *text, const void *part,
                     const char *template);

bool catalog_add_table(SqlCatalog *catalog, const SqlText *text, const void *part, Table *table);

/* A table, other than this one, that has a foreign key to it; else NULL. Start `from` at 0. */
Table *catalog_next_referrer(const SqlCatalog *catalog, const Table *table, int *from);

/* NULL if there is none. `hash` is that of the name. */
Sequence *catalog_find_sequence(const SqlCatalog *catalog, int64_t hash);
Sequence *catalog_add_sequence(SqlCatalog *catalog, SequenceDefinition definition);

/* Whether no table or sequence has the name. If one has, that is an error, unless `may_exist`. */
bool catalog_name_is_new(const SqlCatalog *catalog, const SqlText *text, const char *name,
                         bool may_exist);

Table *table_family(Table *table);

/* The partitioned table at the top of a partition's tree; any other table itself. */
Table *table_root(const Table *table);

/* How many the set-up has loaded so far, into it or anywhere under its root. */
int64_t table_loaded_rows(const Table *table);

/* Its position, or -1. */
int table_find_column(const Table *table, const char *name);

/* The same, but -1 comes with an error. */
int table_need_column(const Table *table, const SqlText *text, const void *part, const char *name);

/* How many columns it has, derived ones included. */
static inline int table_column_total(const Table *table)
{
    return table->details.count + table->definition->derived_count;
}

/* The derived column that an index or a partition key has for this expression, or -1. */
int table_find_derived(const Table *table, const Expr *expr);

/* The unique index, not a partial one, on just these columns, in any order, or -1. */
int table_find_unique_index(const Table *table, const int *columns, int count);

/* Whether it is unique, and on just these columns. */
bool index_has_key(const IndexDefinition *index, const int *columns, int count);

/* Records that the column is given a value of that width, or with VALUE_UNSET of any. */
void table_note_shape(Table *table, int column, Value shape);

/* The columns that `expr`, which may be NULL, reads must have their values. */
void table_keep(Table *table, const Expr *expr);
