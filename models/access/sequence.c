#include "models/access/sequence.h"

enum { VALUES_LOGGED_AHEAD = 32 };

Sequence *sequence_create(Storage *storage, const SequenceDefinition *definition, uint32_t relation)
{
    Sequence *sequence = ARENA_NEW(storage->instance->arena, Sequence);
    *sequence = (Sequence){
        .definition = definition,
        .fork =
            buffer_pool_add_fork(storage->pool, relation, FORK_SEQUENCE, !definition->unlogged, 1),
        .next = definition->next,
    };
    return sequence;
}

/* nextval_internal. A record covers 32 values ahead, so most calls only dirty the page. */
int64_t sequence_next(Accessor *self, Sequence *sequence, SequenceCache *cache)
{
    accessor_lock_relation(self, sequence->fork->relation, ROW_EXCLUSIVE_LOCK);
    if (cache->left == 0) {
        const SequenceDefinition *definition = sequence->definition;
        int64_t wanted = larger(definition->cache, 1);
        int64_t span;

        if (sequence->logged_ahead < wanted)
            xact_top_xid(self->xact); /* so that the commit waits for the record */
        Buffer *buffer = buffer_read(&self->buffers, sequence->fork, 0, NULL);
        buffer_lock(&self->buffers, buffer, LW_EXCLUSIVE);
        accessor_spend(self, accessor_costs(self)->tuple_write);

        *cache = (SequenceCache){sequence->next, wanted};
        if (__builtin_mul_overflow(wanted, definition->increment, &span) ||
            __builtin_add_overflow(sequence->next, span, &sequence->next))
            instance_fail(&self->proc, "sequence %s has run out; lower its start or increment",
                          definition->name);
        /* After a checkpoint, recovery would not replay the record that covers these values. */
        if (sequence->logged_ahead < wanted || wal_needs_image(self->storage->wal, sequence->lsn)) {
            PageChange change = {buffer, &sequence->lsn, .rebuilt = true};
            accessor_log(self, sequence->fork, XLOG_SEQ_LOG, 0, &change, 1);
            sequence->logged_ahead = VALUES_LOGGED_AHEAD;
        } else {
            buffer_mark_dirty(&self->buffers, buffer, 0);
            sequence->logged_ahead -= wanted;
        }
        buffer_unlock_release(&self->buffers, buffer);
    }
    int64_t value = cache->next;
    cache->next += sequence->definition->increment;
    cache->left--;
    return value;
}
