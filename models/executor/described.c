/*
 * A statement that is known only by its CPU time and the pages that it touches. It takes the locks,
 * pins and content locks that those imply, and a change takes an XID and writes WAL.
 *
 * Left out: it reads and makes no row versions, so it waits for no row and leaves VACUUM no work.
 */
#include "models/executor/executor.h"

#include "models/access/nbtree/btree_page.h"
#include "models/buffer/read_stream.h"
#include "models/buffer/ring.h"
#include "sim/samplers.h"

#include <math.h>

/* A whole number with that mean. */
static int64_t round_at_random(ExecState *exec, double mean)
{
    return (int64_t)(mean + random_unit(exec->context.random));
}

/* From 0 to count - 1. The first ones are the hot ones. */
static int64_t draw_position(ExecState *exec, const PageUse *use, int64_t count)
{
    Random *random = exec->context.random;
    if (use->skew == SKEW_ZIPFIAN)
        return sample_zipfian(random, count, use->zipfian_exponent);
    int64_t hot = clamp(llround(use->hot_share_of_pages * (double)count), 1, count);
    if (use->skew == SKEW_UNIFORM || hot == count)
        return (int64_t)random_below(random, count);
    if (random_unit(random) < use->hot_share_of_accesses)
        return (int64_t)random_below(random, hot);
    return hot + (int64_t)random_below(random, count - hot);
}

/* The XID must come before the page's lock. */
static bool decide_to_change(ExecState *exec, double chance)
{
    bool changes = chance > 0 && random_unit(exec->context.random) < chance;
    if (changes)
        xact_current_xid(exec->self->xact);
    return changes;
}

/* Pages in sequence, which wrap around at the table's end. */
typedef struct PageRun {
    int64_t next, end, blocks;
} PageRun;

static Block next_in_run(void *context)
{
    PageRun *run = context;
    return run->next < run->end ? (Block)(run->next++ % run->blocks) : NO_BLOCK;
}

static void touch_heap(ExecState *exec, const PageUse *use, Table *table, double ns_per_page)
{
    Accessor *self = exec->self;
    int64_t blocks = table->heap->blocks;
    int64_t count = round_at_random(exec, use->pages);
    Ring *ring = NULL;
    ReadStream *stream = NULL;
    PageRun run;

    if (use->sequential && count > 0) {
        int64_t first = draw_position(exec, use, blocks);
        run = (PageRun){first, first + count, blocks};
        ring = ring_create_for_scan(&self->buffers, (Block)smaller(count, blocks));
        stream = read_stream_begin(&self->buffers, STREAM_SEQ_SCAN, table->heap, ring, next_in_run,
                                   &run);
    }
    for (int64_t i = 0; i < count && !self->cancelled; i++) {
        Block block = stream ? NO_BLOCK : (Block)draw_position(exec, use, blocks);
        bool changes = decide_to_change(exec, use->dirtied);
        HeapBuffer pinned = stream ? heap_buffer_of(self, table, read_stream_next(stream))
                                   : heap_buffer_read(self, table, block, NULL);
        if (changes) {
            heap_buffer_lock(&pinned);
            heap_buffer_log(&pinned, WAL_DESCRIBED_CHANGE, 0);
        } else {
            heap_buffer_share(&pinned);
        }
        accessor_spend(self, accessor_costs(self)->tuple_visit);
        heap_buffer_unlock(&pinned);
        heap_buffer_release(&pinned);
        exec_spend(exec, ns_per_page);
    }
    if (stream)
        read_stream_end(stream);
    ring_destroy(self->storage->pool, ring);
}

/*
 * Lookups descend from the root, so that the upper levels are as hot as on a server. They aim at
 * the leaves that the set-up built, or at the last leaf if it built none.
 */
static void touch_index(ExecState *exec, const PageUse *use, OpenTable *open, double ns_per_page)
{
    Accessor *self = exec->self;
    BTree *tree = open->table->indexes[use->index];
    const LoadedIndex *loaded = &tree->loaded;
    int64_t leaves = loaded->levels ? loaded->first_block[1] - loaded->first_block[0] : 0;
    int height = use->leaves && leaves > 0 ? 1 : tree->root_level + 1;
    bool walks = use->sequential && leaves > 0 && use->pages > height;
    int64_t count = round_at_random(exec, walks ? use->pages - height + 1 : use->pages / height);
    double pages_per_leaf = walks ? use->pages / (use->pages - height + 1) : height;
    int64_t leaf = 0;

    for (int64_t i = 0; i < count && !self->cancelled; i++) {
        bool changes = decide_to_change(exec, use->dirtied * pages_per_leaf);
        LWLockMode mode = changes ? LW_EXCLUSIVE : LW_SHARED;
        IndexBuffer held;
        if ((walks && i > 0) || (use->leaves && leaves > 0)) {
            leaf = walks && i > 0 ? (leaf + 1) % leaves : draw_position(exec, use, leaves);
            held = btree_get_buffer(self, tree, loaded->first_block[0] + (Block)leaf, mode);
        } else {
            leaf = leaves ? draw_position(exec, use, leaves) : 0;
            Key key = leaves ? loaded_index_low_key(loaded, leaf) : key_extreme(INT64_MAX);
            held = btree_descend(self, tree, &open->indexes[use->index], &key, mode);
        }
        if (held.block && changes)
            btree_log(self, tree, held, WAL_DESCRIBED_CHANGE, 0);
        if (held.block)
            btree_release_buffer(self, held);
        exec_spend(exec, ns_per_page * pages_per_leaf);
    }
}

static OpenTable *open_relation(ExecState *exec, const PageUse *use)
{
    LockMode mode = use->dirtied > 0 ? ROW_EXCLUSIVE_LOCK : ACCESS_SHARE_LOCK;
    int64_t name = exec_name(exec, &use->table);
    OpenTable *open = relcache_open(exec->self, &exec->relations, name, mode, use->table.written);
    if (use->index >= 0)
        accessor_lock_relation(exec->self, open->table->relation + 1 + use->index, mode);
    return open;
}

bool described_changes_pages(const Statement *statement)
{
    for (int i = 0; i < statement->page_uses.count; i++)
        if (statement->page_uses.items[i].dirtied > 0)
            return true;
    return false;
}

/*
 * The CPU time is spread between the pages, so that their locks do not come in one burst. A
 * statement that is cancelled stops at its next page, and raises the error once its stream has
 * ended.
 */
void exec_described(ExecState *exec, const Statement *statement)
{
    const PageUse *uses = statement->page_uses.items;
    double pages = 0;
    for (int i = 0; i < statement->page_uses.count; i++)
        pages += open_relation(exec, &uses[i])->table->heap->blocks ? uses[i].pages : 0;

    double ns_per_page = (double)statement->cpu_ns / (pages + 1);
    exec_spend(exec, ns_per_page);
    for (int i = 0; i < statement->page_uses.count; i++) {
        OpenTable *open = open_relation(exec, &uses[i]);
        if (open->table->heap->blocks == 0)
            continue;
        if (uses[i].index < 0)
            touch_heap(exec, &uses[i], open->table, ns_per_page);
        else
            touch_index(exec, &uses[i], open, ns_per_page);
        accessor_check_for_interrupts(exec->self);
    }
}
