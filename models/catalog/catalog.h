/*
 * The names of tables and sequences. A name keeps one entry, and so one lock, whether or not it has
 * a table just now. The catalogue's own pages are not modelled.
 */
#pragma once

#include "models/access/sequence.h"
#include "models/access/table.h"
#include "sim/map.h"

typedef struct CatalogEntry CatalogEntry;

/* A foreign key of another table that refers to this one. */
typedef struct Referrer {
    int64_t child_name;
    const TableDefinition *child;
    const ForeignKey *key;
} Referrer;

struct CatalogEntry {
    int64_t name;
    uint32_t relation;
    uint32_t generation; /* rises whenever `table` changes, as a relcache invalidation would tell */
    Table *table;        /* NULL while there is none; it changes only under AccessExclusiveLock */
    CatalogEntry *toast; /* once a table of this name has had a TOAST table */
    Sequence *sequence;
    VECTOR(Referrer) referrers;
};

typedef struct Catalog {
    Arena *arena;
    Map by_name;
    VECTOR(CatalogEntry *) entries;
    VECTOR(CatalogEntry *) by_relation; /* an index's number leads to its table */
    int most_script_indexes;
    int64_t last_uuid; /* the time in uuidv7()'s latest value, in ns */

    VECTOR(const Settings *) query_settings; /* the server's, then each that SET has made of them */
    Map plans;                               /* the planner's, which all sessions share */
    struct ExplainLog *explain;              /* where each execution is recorded, or NULL */
} Catalog;

/* Makes the schema's tables and sequences. Takes no simulated time. */
void catalog_init(Catalog *catalog, Storage *storage, const Schema *schema);

/* Made now if the name is new. */
CatalogEntry *catalog_entry(Catalog *catalog, int64_t name);
CatalogEntry *catalog_entry_named(Catalog *catalog, const char *spelling);

/* Tells the tables that a new table's foreign keys refer to. */
void catalog_note_references(Catalog *catalog, int64_t name, const TableDefinition *definition);

/* Of a table or a sequence, or of an index's table. */
static inline CatalogEntry *catalog_entry_numbered(const Catalog *catalog, uint32_t relation)
{
    return catalog->by_relation.items[relation - 1];
}

static inline CatalogEntry *catalog_entry_of(const Catalog *catalog, const Table *table)
{
    return catalog_entry_numbered(catalog, table->relation);
}

/* NULL if it has been dropped. */
const char *catalog_relation_name(const Catalog *catalog, uint32_t relation);
