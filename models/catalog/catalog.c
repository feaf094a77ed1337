#include "models/catalog/catalog.h"

#include "models/access/table_files.h"
#include "models/language/partitions.h"

#include <string.h>

/* A new name takes the next number, and one more for each index that its table may have. */
static CatalogEntry *enter(Catalog *catalog, int64_t name, int indexes)
{
    MapValue *place = map_place(&catalog->by_name, catalog->arena, (uint64_t)name);
    if (!place->pointer) {
        CatalogEntry *entry = place->pointer = ARENA_NEW(catalog->arena, CatalogEntry);
        entry->name = name;
        entry->relation = 1 + catalog->by_relation.count;
        VECTOR_ADD(catalog->arena, catalog->entries) = entry;
        for (int i = 0; i <= indexes; i++)
            VECTOR_ADD(catalog->arena, catalog->by_relation) = entry;
    }
    return place->pointer;
}

CatalogEntry *catalog_entry(Catalog *catalog, int64_t name)
{
    return enter(catalog, name, catalog->most_script_indexes);
}

CatalogEntry *catalog_entry_named(Catalog *catalog, const char *spelling)
{
    return catalog_entry(catalog, value_text(spelling, strlen(spelling)).integer);
}

static void add_referrer(Catalog *catalog, CatalogEntry *parent, Referrer referrer)
{
    const Partitioning *partitioning =
        parent->table ? parent->table->definition->partitioning : NULL;

    for (int k = 0; k < parent->referrers.count; k++)
        if (parent->referrers.items[k].child_name == referrer.child_name &&
            parent->referrers.items[k].key == referrer.key)
            return;
    VECTOR_ADD(catalog->arena, parent->referrers) = referrer;
    for (int i = 0; partitioning && i < partitioning->partitions.count; i++)
        add_referrer(catalog, catalog_entry(catalog, partitioning->partitions.items[i]->hash),
                     referrer);
}

void catalog_note_references(Catalog *catalog, int64_t name, const TableDefinition *definition)
{
    for (int i = 0; i < definition->foreign_keys.count; i++) {
        const ForeignKey *key = &definition->foreign_keys.items[i];
        add_referrer(catalog, catalog_entry(catalog, key->parent.hash),
                     (Referrer){name, definition, key});
    }
}

void catalog_init(Catalog *catalog, Storage *storage, const Schema *schema)
{
    *catalog = (Catalog){.arena = storage->instance->arena,
                         .most_script_indexes = schema->most_script_indexes};
    VECTOR_ADD(catalog->arena, catalog->query_settings) = &storage->instance->settings;
    for (int i = 0; i < schema->tables.count; i++) {
        const TableDefinition *definition = schema->tables.items[i];
        CatalogEntry *entry =
            enter(catalog, value_text(definition->name, strlen(definition->name)).integer,
                  definition->indexes.count);
        entry->table = table_from_definition(storage, definition, entry->relation, true);
    }
    for (int i = 0; i < schema->tables.count; i++) {
        CatalogEntry *entry = catalog->entries.items[i];
        catalog_note_references(catalog, entry->name, schema->tables.items[i]);
        if (schema->tables.items[i]->toast) {
            entry->toast = catalog_entry(catalog, schema->tables.items[i]->toast->hash);
            entry->table->toast = entry->toast->table;
        }
    }
    for (int i = 0; i < schema->sequences.count; i++) {
        const SequenceDefinition *definition = &schema->sequences.items[i];
        CatalogEntry *entry = catalog_entry_named(catalog, definition->name);
        entry->sequence = sequence_create(storage, definition, entry->relation);
    }
}

const char *catalog_relation_name(const Catalog *catalog, uint32_t relation)
{
    const CatalogEntry *entry = catalog_entry_numbered(catalog, relation);
    int index = (int)(relation - entry->relation) - 1;

    if (entry->sequence)
        return entry->sequence->definition->name;
    if (!entry->table || index >= entry->table->definition->indexes.count)
        return NULL;
    return index < 0 ? entry->table->definition->name
                     : entry->table->definition->indexes.items[index].name;
}
