/*
 * Partitioned tables: which partition a row belongs in (execPartition.c), and which partitions a
 * condition leaves (partprune.c).
 *
 * The hash of a key is not the server's, but spreads keys as evenly. Left out: pruning by <>.
 */
#pragma once

#include "models/language/schema.h"

typedef enum PartitionMethod { PARTITION_RANGE, PARTITION_LIST, PARTITION_HASH } PartitionMethod;

/* Keys that differ by this prime hash alike, so that a partition's loaded rows repeat a pattern. */
enum { PARTITION_HASH_PERIOD = 1048573 };

/* A range, a value of a list or a remainder. MINVALUE is INT64_MIN, and MAXVALUE is INT64_MAX. */
typedef struct PartitionBound {
    int64_t lower[MAX_INDEX_COLUMNS], upper[MAX_INDEX_COLUMNS]; /* only a range has the second */
    int partition;
} PartitionBound;

typedef VECTOR(const TableDefinition *) PartitionList;

struct Partitioning {
    PartitionMethod method;
    int column_count;
    int columns[MAX_INDEX_COLUMNS];
    int modulus;                   /* the greatest of a hash's */
    VECTOR(PartitionBound) bounds; /* ascending */
    PartitionList partitions;      /* in the order of their bounds */
    bool has_default;              /* it is the last */
};

int partition_compare_keys(const int64_t *one, const int64_t *other, int columns);

/* A key's *slot* is 2i + 1 within the i-th bound, and 2i in the gap before it. */
int partition_slot(const Partitioning *partitioning, const int64_t *key);

/* A gap belongs to the default partition. NULL if there is none. */
const TableDefinition *partition_in_slot(const Partitioning *partitioning, int slot);

/* The leaf for a row's kept words: the table itself unless it is partitioned; NULL if there is
 * none. */
const TableDefinition *partition_route(const TableDefinition *table, const int64_t *row);

typedef struct Pruning {
    Arena *arena;
    const ExprList *conjuncts;
    int input; /* whose columns are the table's */
    ExprContext *context;
    bool (*is_known)(const Expr *value,
                     const struct Pruning *pruning); /* it may be evaluated now */
    InputSet known_inputs; /* for `is_known`: those that have a current row */
} Pruning;

/* Whether the expression reads a column of the table's own key, in that input. */
bool partition_key_is_in(const TableDefinition *table, int input, const Expr *expr);

/* Appends the partitions that may have matching rows. One that is partitioned precedes its own. */
void partitions_prune(const Pruning *pruning, const TableDefinition *table, PartitionList *left);
