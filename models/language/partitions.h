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
    int partition; /* -1 for a remainder that none takes */
} PartitionBound;

typedef VECTOR(const TableDefinition *) PartitionList;

struct Partitioning {
    PartitionMethod method;
    int column_count;
    int columns[MAX_INDEX_COLUMNS];
    VECTOR(PartitionBound) bounds; /* ascending; for a hash, one for each remainder */
    PartitionList partitions;      /* in the order of their bounds */
    bool has_default;              /* it is the last */
};

int partition_compare_keys(const int64_t *one, const int64_t *other, int columns);

/* Among the table's own partitions, the one for that key; -1 if there is none. */
int partition_for_key(const Partitioning *partitioning, const int64_t *key);

/* The leaf for a row's kept words: the table itself unless it is partitioned; NULL if there is
 * none. */
const TableDefinition *partition_route(const TableDefinition *table, const int64_t *row);

typedef struct Pruning {
    Arena *arena;
    const Expr *const *conjuncts;
    int count;
    int input; /* whose columns are the table's */
    ExprContext *context;
    bool (*is_known)(const Expr *value, int input); /* whether it may be evaluated now */
} Pruning;

/* Appends the partitions that may have matching rows. One that is partitioned precedes its own. */
void partitions_prune(const Pruning *pruning, const TableDefinition *table, PartitionList *left);
