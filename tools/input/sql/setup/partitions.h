/*
 * Partitioned tables in the set-up. A partition shares its root's columns, and is of its family.
 * The root holds all the loads until the order of text is known, and only then deals them out.
 */
#pragma once

#include "tools/input/sql/catalog.h"

/* partitions.c: PARTITION BY */
void table_set_partitioning(SqlCatalog *catalog, const SqlText *text, Table *table,
                            const PgQuery__PartitionSpec *written);

/* PARTITION OF and ATTACH PARTITION. It gets those of the parent's indexes that it lacks. */
void partition_attach(SqlCatalog *catalog, const SqlText *text, Table *parent, Table *partition,
                      const PgQuery__PartitionBoundSpec *bound);

void partition_detach(const SqlText *text, Table *partition);

/* Gives each partition, at any depth, those of the table's indexes that it lacks. */
void partitions_inherit_indexes(const SqlText *text, Table *table);

/* routing.c: computes a root's bounds, and moves its rows and copies its foreign keys to the
 * leaves. */
void partitions_finish(Reporter *reporter, Table *root);
