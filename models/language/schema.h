/*
 * Tables without data: their definitions, and their first rows as formulas.
 *
 * A column is *kept* if an index, a foreign key or any statement of the scenario needs its value.
 * A row is then an array of 64-bit words: a datum for each kept column, and the width of each text
 * that decides what an UPDATE does to the row's bytes. The other columns have only a usual width.
 *
 * An expression in an index or a partition key, and an index's predicate, is a *derived* column.
 * It is kept like any other, but takes no room in the tuple.
 */
#pragma once

#include "models/language/expr.h"
#include "models/language/text_order.h"

enum { MAX_COLUMNS = 256, MAX_KEPT_COLUMNS = 128, MAX_INDEX_COLUMNS = 8 };

/* The second is for a row without nulls, as far as where its data begins. */
enum { HEAP_TUPLE_HEADER_BYTES = 23, ALIGNED_HEADER_BYTES = 24 };

/*
 * The name of a table, sequence or prepared transaction: an expression that gives text, of which
 * only the hash matters. It is a constant unless a variable stands inside it (t_:client_id).
 */
typedef struct Name {
    const Expr *expr;    /* NULL for a constant */
    int64_t hash;        /* of a constant: value_text(spelling).integer */
    const char *written; /* as in the script, for messages */
} Name;

/* Datums of one column compare as its values do. That of text is its rank. */
#define DATUM_NULL INT64_MAX /* sorts last, as in an index */

typedef struct Column {
    const char *name;
    ColumnKind kind;
    int bytes;       /* if it has a fixed size; 0 for a varlena */
    int alignment;   /* 1, 2, 4 or 8 */
    int pad_to;      /* char(n)'s n, else 0 */
    int kept_at;     /* its position among the kept columns, or -1 */
    int novel_bytes; /* in which a value differs from those of the rows before it */
    int width_at;    /* that of the word with its text's width, or DATUM_NULL for a null; or -1 */
    int toast_at; /* that of the word which says where TOAST has put it (toast_layout.h), or -1 */
    bool not_null;
    char storage; /* attstorage: 'p', 'm', 'e' or 'x' */
    bool lz4, incompressible;
    bool is_virtual;       /* it is generated when read, and stored as a null */
    Value usual;           /* as wide as its values are, as a rule */
    const Expr *generated; /* of the row's other columns, if it is generated or derived */
} Column;

typedef struct ColumnSet {
    uint64_t words[MAX_COLUMNS / 64];
} ColumnSet;

static inline void column_set_add(ColumnSet *set, int column)
{
    set->words[column / 64] |= UINT64_C(1) << column % 64;
}

static inline bool column_set_has(const ColumnSet *set, int column)
{
    return set->words[column / 64] >> column % 64 & 1;
}

typedef struct IndexDefinition {
    const char *name;
    int column_count;
    int columns[MAX_INDEX_COLUMNS]; /* positions in TableDefinition.columns */
    bool descending[MAX_INDEX_COLUMNS], nulls_first[MAX_INDEX_COLUMNS];
    ColumnSet held;        /* its key and its INCLUDE columns */
    const Expr *predicate; /* NULL unless it is partial */
    int predicate_column;  /* the derived column that has the predicate's value */
    bool unique;
    bool nulls_equal; /* NULLS NOT DISTINCT */
    bool deduplicates;
    int fillfactor;
    int entry_bytes; /* an index tuple with its header, aligned, on average: 16 for one integer */
    int64_t built_rows; /* loaded before it was made, or last rebuilt; the rest were inserted */
} IndexDefinition;

/* A datum of the index's k-th column as a word of its keys, which always ascend. */
static inline int64_t index_word(const IndexDefinition *index, int k, int64_t datum)
{
    if (unlikely(datum == DATUM_NULL))
        return index->nulls_first[k] ? INT64_MIN : INT64_MAX;
    return index->descending[k] ? ~datum : datum;
}

typedef struct ForeignKey {
    const char *name;
    int column_count;
    int columns[MAX_INDEX_COLUMNS];
    Name parent;
    int parent_index;          /* the parent's unique index on those columns, in this order */
    char on_delete, on_update; /* confdeltype and confupdtype: 'a', 'r', 'c', 'n' or 'd' */
    bool deferrable, deferred;
} ForeignKey;

/* A share of a batch's values, evenly spread, is out of line, each with so many bytes. */
typedef struct LoadedToast {
    double share;
    int64_t first_chunk;
    int bytes;
    int64_t inline_word; /* of the others */
} LoadedToast;

/* A kept column of loaded rows: first + (i / repeat) * step for the i-th, unless `expr` is set. */
typedef struct ColumnFormula {
    int64_t first, step, repeat; /* datums; repeat is at least 1 */
    const Expr *expr;            /* of the series' value; any random draws are fixed by the row */
    /* If not 0, `expr` rises over so many rows and then repeats; it is lowest in row `cycle_start`.
     */
    int64_t cycle, cycle_start;
    int64_t period;      /* if not 0, `expr` repeats after so many rows, in whatever order */
    int64_t rises_every; /* if not 0, `expr` never falls, and rises once in so many rows */
    bool turns_once; /* `expr` has one value up to some row, and at most one other from there on */
    const LoadedToast *toast; /* in place of all that, for a column's `toast_at` */
} ColumnFormula;

/* Rows that one statement of the set-up loaded. */
typedef struct LoadedRows {
    int64_t count;
    int64_t series_first, series_step;
    int row_bytes;           /* on average, header included, before alignment */
    ColumnFormula *formulas; /* by kept position */

    /* A partition may have only these of every `period` rows that the formulas give. */
    VECTOR(int32_t) picks;
    int64_t period;
} LoadedRows;

/* Which of the formulas' rows the i-th is. */
static inline int64_t loaded_rows_pick(const LoadedRows *rows, int64_t i)
{
    if (likely(rows->picks.count == 0))
        return i;
    return i / rows->picks.count * rows->period + rows->picks.items[i % rows->picks.count];
}

/* The storage parameters that override a setting, with the server's limits. -1 is no limit. */
/* clang-format off */
#define TABLE_SETTINGS(X) \
    X(autovacuum_analyze_threshold,          0,  INT32_MAX) \
    X(autovacuum_analyze_scale_factor,       0,  100) \
    X(autovacuum_vacuum_threshold,           0,  INT32_MAX) \
    X(autovacuum_vacuum_max_threshold,       -1, INT32_MAX) \
    X(autovacuum_vacuum_scale_factor,        0,  100) \
    X(autovacuum_vacuum_insert_threshold,    -1, INT32_MAX) \
    X(autovacuum_vacuum_insert_scale_factor, 0,  100) \
    X(autovacuum_freeze_min_age,             0,  1e9) \
    X(autovacuum_freeze_table_age,           0,  2e9) \
    X(autovacuum_freeze_max_age,             1e5, 2e9) \
    X(autovacuum_multixact_freeze_min_age,   0,  1e9) \
    X(autovacuum_multixact_freeze_table_age, 0,  2e9) \
    X(autovacuum_multixact_freeze_max_age,   1e4, 2e9) \
    X(vacuum_max_eager_freeze_failure_rate,  0,  1) \
    X(autovacuum_vacuum_cost_delay,          0,  100) \
    X(autovacuum_vacuum_cost_limit,          1,  10000)
/* clang-format on */

typedef struct TableSetting {
    bool given;
    double value;
} TableSetting;

typedef struct TableOptions {
#define X(name, low, high) TableSetting name;
    TABLE_SETTINGS(X)
#undef X
    TableSetting vacuum_truncate;
    TableSetting vacuum_index_cleanup; /* not given for `auto` */
} TableOptions;

/* The options of a VACUUM command. Those that are given override the table's. */
typedef struct VacuumChoices {
    bool freezes, skips_no_page, skips_locked;
    bool gives_index_cleanup;
    TableSetting index_cleanup, truncate;
} VacuumChoices;

/* The table's own value, or else the server's. */
#define TABLE_SETTING(definition, settings, name) \
    ((definition)->options.name.given ? (definition)->options.name.value : (double)(settings)->name)

typedef enum OnCommit { ON_COMMIT_PRESERVE, ON_COMMIT_DELETE, ON_COMMIT_DROP } OnCommit;

typedef struct Partitioning Partitioning;
typedef struct Trigger Trigger;

typedef struct TableDefinition {
    const char *name;
    int64_t hash; /* of the name */
    VECTOR(Column) columns;
    int derived_count;       /* they follow the last of `columns`, which does not count them */
    bool generates;          /* it has generated or derived columns */
    int kept_count;          /* words */
    ColumnSet indexed_words; /* by kept position: a change to one rules out HOT */
    ColumnSet key_words;     /* those that a foreign key could refer to */
    const TextOrder *text_order;
    int identity_index;   /* whose key logical decoding is given for an old row, or -1 */
    bool identity_is_row; /* REPLICA IDENTITY FULL */
    int fillfactor;
    int typical_row_bytes;  /* 0 if nothing fills the table */
    int toast_tuple_target; /* 0 for the default */
    bool unlogged, temporary;
    OnCommit on_commit;
    bool autovacuum_enabled;
    /* The loaded rows are frozen if VACUUM FREEZE followed them, or else if pgbench froze them. */
    bool loaded_frozen, loaded_by_pgbench_copy;
    bool emptied; /* they have all been deleted and vacuumed, and have left their pages behind */
    TableOptions options;
    VECTOR(IndexDefinition) indexes;
    VECTOR(ForeignKey) foreign_keys;
    VECTOR(const Trigger *) triggers; /* those that the workload can set off, in firing order */
    VECTOR(LoadedRows) loaded;
    struct TableDefinition *toast; /* NULL unless its rows can be wide enough to need one */
    bool is_toast;

    /* A partition has its parent's columns, kept alike, and indexes of its own. */
    const Partitioning *partitioning;     /* NULL unless it is partitioned, and so has no rows */
    const struct TableDefinition *parent; /* NULL unless it is a partition */
} TableDefinition;

/* Whether the row with those kept words belongs in the index. */
static inline bool index_takes(const TableDefinition *table, const IndexDefinition *index,
                               const int64_t *row)
{
    return !index->predicate || row[table->columns.items[index->predicate_column].kept_at] == 1;
}

typedef struct SequenceDefinition {
    const char *name;
    int64_t next; /* after the set-up has run */
    int64_t increment;
    int64_t cache;
    bool unlogged;
} SequenceDefinition;

/* The database as a run finds it: loaded, vacuumed, analysed and checkpointed. */
typedef struct Schema {
    VECTOR(TableDefinition *) tables;
    VECTOR(SequenceDefinition) sequences; /* those of tables that scripts create are here too */
    int most_script_indexes;              /* on any table that a script creates */
} Schema;

/* Of indexes on tables that have the same columns: whether they have the same entries. */
bool indexes_alike(const IndexDefinition *one, const IndexDefinition *other);

/* The position of the table's index that is like that one, or -1. */
int table_index_like(const TableDefinition *table, const IndexDefinition *index);

/* Converts as an assignment cast does. */
int64_t column_datum(const Column *column, Value value);
Value column_value(const Column *column, int64_t datum);

/* The bytes that `value` takes in the column, without alignment; 0 for a null. */
int column_bytes(const Column *column, Value value);

/* Where `value` ends in a tuple's data, after its padding, if the one before ends at `offset`. */
int column_end(const Column *column, Value value, int offset);

/* The word that `width_at` has for a value. */
static inline int64_t column_width_word(Value value)
{
    return value.kind <= VALUE_NULL ? DATUM_NULL : value.width;
}

/* Where a heap tuple's data begins. */
int table_header_bytes(const TableDefinition *table, bool has_null);

/* The length of a heap tuple with one value for each column, header included, not aligned. */
int table_row_bytes(const TableDefinition *table, const Value *values);
