#include "models/buffer/drop.h"

#include "models/buffer/buffer_io.h"
#include "models/buffer/drop_misses.h"
#include "models/buffer/estimate/shadow.h"
#include "models/buffer/freelist.h"
#include "models/buffer/pin.h"

#include <math.h>
#include <stdlib.h>

/* With more relations than this, a scan searches a sorted list of them. */
enum { MOST_RELATIONS_COMPARED = 20 };

/* The host can read this many descriptors in the time of one lookup. No result depends on it. */
enum { HOST_STEPS_PER_LOOKUP = 32 };

typedef struct Cuts {
    const ForkCut *items;
    int count;
} Cuts;

static int64_t blocks_cut(Cuts cuts)
{
    int64_t blocks = 0;
    for (int i = 0; i < cuts.count; i++)
        blocks += larger((int64_t)cuts.items[i].fork->blocks - cuts.items[i].kept, 0);
    return blocks;
}

/* ---- One buffer ---- */

/* Only a process that is writing or evicting the page can have it pinned, and not for long. */
static void wait_for_writer(BufferUser *user, BufferDescriptor *descriptor)
{
    if (descriptor->flags & BUFFER_IO_IN_PROGRESS) {
        Buffer *buffer = buffer_pin_locked(user, descriptor);
        buffer_wait_for_io(user, buffer);
        buffer_release(user, buffer);
    }
    task_stall(&user->proc->task, (Time)proc_costs(user->proc)->spin_poll);
    proc_order(user->proc);
}

/* InvalidateBuffer. Finding the table's entry takes `misses_ns` beyond its instructions. */
static void invalidate(BufferUser *user, BufferDescriptor *descriptor, PageTag tag,
                       double misses_ns)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;
    const Costs *costs = proc_costs(self);
    LWLock *partition = buffer_table_partition(&pool->table, tag);

    while (page_tag_equal(descriptor->tag, tag)) {
        /* The header is locked twice: to check its tag, and again under the partition's lock. */
        proc_spend(self, 4 * costs->atomic_local);
        lwlock_acquire(self, partition, LW_EXCLUSIVE);
        bool still_there = page_tag_equal(descriptor->tag, tag);
        if (still_there && !descriptor_is_pinned(pool, descriptor)) {
            buffer_table_delete(&pool->table, descriptor);
            proc_spend(self, costs->buffer_lookup + misses_ns);
            lwlock_release(self, partition);
            strategy_free_buffer(user, descriptor);
            return;
        }
        lwlock_release(self, partition);
        if (still_there)
            wait_for_writer(user, descriptor);
    }
}

/* ---- By lookup: FindAndDropRelationBuffers ---- */

/* Returns the buffer that held the page. `last` is the one before, or NULL. */
static const BufferDescriptor *look_up_and_drop(BufferUser *user, DropMisses *misses, PageTag tag,
                                                const BufferDescriptor *last)
{
    BufferPool *pool = user->pool;
    LWLock *partition = buffer_table_partition(&pool->table, tag);

    lwlock_acquire(user->proc, partition, LW_SHARED);
    BufferDescriptor *descriptor = buffer_table_lookup(&pool->table, tag);
    Found found = !descriptor                      ? FOUND_NOTHING
                  : last && descriptor == last + 1 ? FOUND_NEXT
                                                   : FOUND_ANYWHERE;
    proc_spend(user->proc,
               proc_costs(user->proc)->buffer_lookup + drop_misses_search_ns(misses, found));
    lwlock_release(user->proc, partition);

    if (descriptor) {
        proc_spend(user->proc, found == FOUND_NEXT ? misses->next_line_ns : misses->random_ns);
        invalidate(user, descriptor, tag, 0);
    }
    return descriptor;
}

static void drop_by_lookup(BufferUser *user, Cuts cuts)
{
    DropMisses misses = drop_misses_begin(user->pool);
    const BufferDescriptor *last = NULL;

    for (const ForkCut *cut = cuts.items; cut < cuts.items + cuts.count; cut++)
        for (Block block = cut->kept; block < cut->fork->blocks; block++)
            last = look_up_and_drop(user, &misses, (PageTag){cut->fork->number, block}, last);
}

/* ---- By scan. The host first finds the matches by the quicker way, in no simulated time. ---- */

typedef struct Match {
    uint32_t position;
    PageTag tag;
} Match;

typedef VECTOR(Match) Matches;

static int compare_positions(const void *left, const void *right)
{
    uint32_t a = ((const Match *)left)->position;
    uint32_t b = ((const Match *)right)->position;
    return (a > b) - (a < b);
}

static void match_in_table(const BufferPool *pool, Cuts cuts, Matches *matches)
{
    for (const ForkCut *cut = cuts.items; cut < cuts.items + cuts.count; cut++) {
        for (Block block = cut->kept; block < cut->fork->blocks; block++) {
            PageTag tag = {cut->fork->number, block};
            BufferDescriptor *found = buffer_table_lookup(&pool->table, tag);
            if (found)
                VECTOR_ADD(pool->instance->arena, *matches) =
                    (Match){(uint32_t)(found - pool->descriptors), tag};
        }
    }
    if (matches->count > 1)
        qsort(matches->items, matches->count, sizeof(Match), compare_positions);
}

static void match_in_descriptors(const BufferPool *pool, Cuts cuts, Matches *matches)
{
    Arena *arena = pool->instance->arena;
    const ForkCut **cut_of = ARENA_ARRAY(arena, const ForkCut *, pool->forks.count);

    for (int i = 0; i < cuts.count; i++)
        cut_of[cuts.items[i].fork->number] = &cuts.items[i];
    for (int64_t position = 0; position < buffer_pool_used(pool); position++) {
        PageTag tag = pool->descriptors[position].tag;
        if (cut_of[tag.fork] && tag.block >= cut_of[tag.fork]->kept)
            VECTOR_ADD(arena, *matches) = (Match){(uint32_t)position, tag};
    }
    arena_release(arena, cut_of, pool->forks.count * sizeof *cut_of);
}

static double header_check_ns(const Costs *costs, Cuts cuts)
{
    int relations = 0;
    for (int i = 0; i < cuts.count; i++)
        relations +=
            cuts.items[i].fork->kind == FORK_HEAP || cuts.items[i].fork->kind == FORK_INDEX;

    double comparisons = relations > MOST_RELATIONS_COMPARED ? log2(relations) : fmax(relations, 1);
    return comparisons * costs->buffer_header_check;
}

static void drop_by_scan(BufferUser *user, Cuts cuts)
{
    BufferPool *pool = user->pool;
    DropMisses misses = drop_misses_begin(pool);
    double step_ns = misses.next_line_ns + header_check_ns(proc_costs(user->proc), cuts);
    Matches matches = {0};

    if (blocks_cut(cuts) * HOST_STEPS_PER_LOOKUP < buffer_pool_used(pool))
        match_in_table(pool, cuts, &matches);
    else
        match_in_descriptors(pool, cuts, &matches);

    int64_t scanned = 0;
    for (int i = 0; i < matches.count; i++) {
        Match match = matches.items[i];
        Found found = i > 0 && match.position == scanned ? FOUND_NEXT : FOUND_ANYWHERE;
        proc_spend(user->proc, (match.position + 1 - scanned) * step_ns);
        scanned = match.position + 1;
        invalidate(user, &pool->descriptors[match.position], match.tag,
                   drop_misses_search_ns(&misses, found));
    }
    proc_spend(user->proc, (pool->size - scanned) * step_ns);
    VECTOR_RELEASE(pool->instance->arena, matches);
}

/* ---- Choosing ---- */

static bool should_look_up(const BufferPool *pool, Cuts cuts)
{
    const Mechanisms *mechanisms = &pool->instance->mechanisms;
    if (mechanisms->drop_buffers == DROP_BUFFERS_THRESHOLD)
        return blocks_cut(cuts) < pool->size / mechanisms->drop_buffers_divisor;
    return mechanisms->drop_buffers == DROP_BUFFERS_LOOKUP;
}

static void drop_buffers(BufferUser *user, Cuts cuts, bool in_recovery)
{
    Time start = proc_now(user->proc);
    if (cuts.count == 0)
        return;
    for (int i = 0; i < cuts.count; i++)
        shadows_note_cut(user->pool, cuts.items[i].fork, cuts.items[i].kept);
    if (in_recovery && should_look_up(user->pool, cuts))
        drop_by_lookup(user, cuts);
    else
        drop_by_scan(user, cuts);
    user->pool->instance->stats.drop_buffers_ns += proc_now(user->proc) - start;
    user->pool->instance->stats.dropped_blocks += blocks_cut(cuts);
}

void buffer_truncate_forks(BufferUser *user, const ForkCut *cuts, int count, bool in_recovery)
{
    Proc *self = user->proc;

    if (self->instance->mechanisms.truncate_scan == TRUNCATE_SCAN_ONCE)
        drop_buffers(user, (Cuts){cuts, count}, in_recovery);
    else
        for (int i = 0; i < count; i++)
            drop_buffers(user, (Cuts){&cuts[i], 1}, in_recovery);

    for (int i = 0; i < count; i++) {
        Fork *fork = cuts[i].fork;
        fork->blocks = (Block)smaller(fork->blocks, cuts[i].kept);
        proc_wait_start(self, WAIT_DATA_FILE_TRUNCATE);
        file_truncate(&self->task, fork->file, fork->blocks);
        proc_wait_end(self, WAIT_DATA_FILE_TRUNCATE);
        sync_queue_request(self, user->pool->sync_queue, fork->file);
    }
}

void buffer_drop_forks(BufferUser *user, Fork *const *forks, int count, bool in_recovery)
{
    Arena *arena = user->pool->instance->arena;
    ForkCut *cuts = ARENA_ARRAY(arena, ForkCut, count);

    for (int i = 0; i < count; i++)
        cuts[i].fork = forks[i];
    drop_buffers(user, (Cuts){cuts, count}, in_recovery);
    arena_release(arena, cuts, count * sizeof *cuts);

    for (int i = 0; i < count; i++) {
        forks[i]->blocks = 0;
        forks[i]->dropped = true;
        file_remove(&user->proc->task, forks[i]->file);
    }
}
