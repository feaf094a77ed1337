/*
 * A dump holds much that pgsim does not model, and a workload touches little of it. So a fault in
 * the definition of a table is put aside, and is reported only if the workload can be affected.
 */
#pragma once

#include "tools/input/sql/catalog.h"

/*
 * If an error has been reported while the set-up is read, takes it back and keeps it with the
 * table. `subject` is what it concerns, such as "index docs_words", and `columns` may be NULL.
 */
void table_defer_fault(const SqlText *text, Table *table, FaultTime when, const char *subject,
                       const ColumnSet *columns);

/* The same for a relation that could not be made. Any use of its name then gives that error. */
void catalog_defer_fault(SqlCatalog *catalog, const char *name);

/* Whether the error at hand is pgsim's limit, rather than a mistake that a server would refuse too.
 */
bool fault_is_a_limit(const char *message);

/* Returns whether the table had a fault of that subject. */
bool table_forget_fault(Table *table, const char *subject);

/* Once the whole workload is read: refuses it for every fault that it can meet, a line for each. */
bool faults_report(SqlCatalog *catalog);
