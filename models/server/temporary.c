/* A session's temporary tables: what ON COMMIT does to them, and their end with the session. */
#include "models/server/session.h"

#include "models/access/table_files.h"
#include "models/buffer/drop.h"

void temporary_adopt(Session *session, CatalogEntry *entry, Table *table)
{
    Arena *arena = session->accessor.arena;
    ForkList forks = {0};

    table_list_forks(table, &forks);
    for (int i = 0; i < forks.count; i++)
        forks.items[i]->local = &session->local_buffers;
    VECTOR_RELEASE(arena, forks);

    for (int i = 0; i < session->temporaries.count; i++)
        if (session->temporaries.items[i] == entry)
            return;
    VECTOR_ADD(arena, session->temporaries) = entry;
}

void temporary_drop(Session *session, bool all)
{
    for (int i = 0; i < session->temporaries.count; i++) {
        CatalogEntry *entry = session->temporaries.items[i];
        const TableDefinition *definition = entry->table ? entry->table->definition : NULL;
        if (definition && !definition->is_toast && (all || definition->on_commit == ON_COMMIT_DROP))
            utility_replace_table(session, entry, NULL);
    }
}

/* heap_truncate_one_rel: nobody else can see the table, so it needs no XID and no new catalogue
 * row. */
static void empty(Session *session, CatalogEntry *entry)
{
    Accessor *self = &session->accessor;
    const TableDefinition *definition = entry->table->definition;
    ForkList forks = {0};

    table_list_forks(entry->table, &forks);
    table_destroy(entry->table);
    entry->table = table_from_definition(self->storage, definition, entry->relation, false);
    entry->generation++;
    temporary_adopt(session, entry, entry->table);
    buffer_drop_forks(&self->buffers, forks.items, forks.count, false);
    VECTOR_RELEASE(self->arena, forks);
}

void temporary_delete_rows(Session *session)
{
    for (int i = 0; i < session->temporaries.count; i++) {
        CatalogEntry *entry = session->temporaries.items[i];
        if (!entry->table || entry->table->definition->on_commit != ON_COMMIT_DELETE ||
            entry->table->heap->blocks == 0)
            continue;
        empty(session, entry);
        if (entry->table->definition->toast) {
            empty(session, entry->toast);
            entry->table->toast = entry->toast->table;
        }
    }
}
