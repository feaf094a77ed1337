#include "models/catalog/relcache.h"

typedef struct CachedRelation {
    CatalogEntry *entry;
    int pid;             /* of the connection that filled it */
    uint32_t generation; /* of the entry, then */
    OpenTable *open;
    size_t open_bytes;
    SequenceCache sequence;
} CachedRelation;

static CachedRelation *look_up(Arena *arena, RelationCache *cache, int64_t name)
{
    CachedRelation *cached = map_get(&cache->by_name, (uint64_t)name).pointer;
    if (unlikely(!cached)) {
        cached = ARENA_NEW(arena, CachedRelation);
        cached->entry = catalog_entry(cache->catalog, name);
        map_place(&cache->by_name, arena, (uint64_t)name)->pointer = cached;
    }
    return cached;
}

OpenTable *relcache_open(Accessor *self, RelationCache *cache, int64_t name, LockMode mode,
                         const char *written)
{
    CachedRelation *cached = look_up(self->arena, cache, name);
    const CatalogEntry *entry = cached->entry;

    /* The table may be dropped or truncated while the lock is waited for. */
    accessor_lock_relation(self, entry->relation, mode);
    if (unlikely(!entry->table) && written)
        instance_fail(&self->proc,
                      "relation \"%s\" does not exist for this client now; create it in the set-up",
                      written);
    if (unlikely(!entry->table))
        return NULL;
    if (likely(cached->pid == cache->pid && cached->generation == entry->generation))
        return cached->open;

    if (self->storage->standby && !entry->table->heap->logged)
        instance_fail(
            &self->proc,
            "a standby cannot read the unlogged table \"%s\"; make it logged, or run this "
            "group on the primary",
            entry->table->definition->name);

    /* RelationBuildDesc. After an invalidation the catalogue caches are still warm. */
    if (cached->pid != cache->pid)
        task_spend_about(&self->proc.task, accessor_costs(self)->table_first_use);
    if (cached->open)
        arena_release(self->arena, cached->open->toast, sizeof(OpenTable) + sizeof(IndexMemory));
    arena_release(self->arena, cached->open, cached->open_bytes);
    cached->open_bytes =
        sizeof(OpenTable) + entry->table->definition->indexes.count * sizeof(IndexMemory);
    cached->open = arena_alloc(self->arena, cached->open_bytes);
    *cached->open = (OpenTable){entry->table, .target = NO_BLOCK};
    cached->pid = cache->pid;
    cached->generation = entry->generation;
    return cached->open;
}

int64_t relcache_next_value(Accessor *self, RelationCache *cache, int64_t name)
{
    CachedRelation *cached = look_up(self->arena, cache, name);

    if (!cached->entry->sequence)
        instance_fail(&self->proc,
                      "nextval names a sequence that does not exist; create it in the set-up");
    if (cached->pid != cache->pid)
        cached->sequence = (SequenceCache){0};
    cached->pid = cache->pid;
    return sequence_next(self, cached->entry->sequence, &cached->sequence);
}
