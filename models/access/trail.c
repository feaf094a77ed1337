#include "models/access/trail.h"

#include <string.h>

enum {
    /* The host's effort to take the steps between two marks, in tests of a version. */
    EFFORT_BETWEEN_MARKS = 48,
    EFFORT_OF_A_READ = 8,
    EFFORT_OF_A_FETCH = 2,
    ENTRIES_PER_EFFORT = 4,
    MOST_PATIENCE = 16,
};

static const Xid NO_XID_YET = (Xid)-1;

static int position_compare(const Position *one, const Position *other)
{
    for (int i = 0; i < LENGTH_OF(one->words); i++)
        if (one->words[i] != other->words[i])
            return one->words[i] < other->words[i] ? -1 : 1;
    return 0;
}

static Steps steps_between(const Mark *from, const Mark *to)
{
    const Steps *a = &from->steps;
    const Steps *b = &to->steps;
    return (Steps){b->entries - a->entries, b->leaves - a->leaves,     b->fetches - a->fetches,
                   b->pages - a->pages,     b->versions - a->versions, b->xids - a->xids,
                   b->elders - a->elders};
}

static Mark *last_mark(const Trail *trail)
{
    return &trail->marks.items[trail->marks.count - 1];
}

static int reads_before(const Mark *mark)
{
    return mark->steps.pages + mark->steps.leaves;
}

/* The first trail that does not end before the position. */
static int find_trail(const Trails *trails, const Position *position)
{
    int low = 0;
    for (int high = trails->list.count; low < high;) {
        int middle = (low + high) / 2;
        if (position_compare(&last_mark(trails->list.items[middle])->position, position) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first mark that is not before the position. */
static int find_mark(const Trail *trail, const Position *position)
{
    int low = 0;
    for (int high = trail->marks.count; low < high;) {
        int middle = (low + high) / 2;
        if (position_compare(&trail->marks.items[middle].position, position) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool begins_by(const Trails *trails, int at, const Position *position)
{
    return at < trails->list.count &&
           position_compare(&trails->list.items[at]->marks.items[0].position, position) <= 0;
}

/* ---- Cutting ---- */

static void destroy_trail(Arena *arena, Trail *trail)
{
    VECTOR_RELEASE(arena, trail->marks);
    VECTOR_RELEASE(arena, trail->reread.pages);
    arena_release(arena, trail, sizeof *trail);
}

static void remove_trail(Trails *trails, int at)
{
    Trail **place = &trails->list.items[at];
    destroy_trail(trails->arena, *place);
    memmove(place, place + 1, (--trails->list.count - at) * sizeof(Trail *));
}

static void keep_marks(Trail *trail, int count)
{
    Reread *reread = &trail->reread;
    trail->marks.count = count;
    reread->pages.count = reads_before(last_mark(trail));
    reread->saturated = (int)smaller(reread->saturated, reread->pages.count);
}

void trails_cut(Trails *trails, const Position *from, const Position *to)
{
    for (int at = find_trail(trails, from); begins_by(trails, at, to);) {
        int kept = find_mark(trails->list.items[at], from);
        if (kept > 1)
            keep_marks(trails->list.items[at++], kept);
        else
            remove_trail(trails, at);
    }
}

void trails_release(Trails *trails)
{
    while (trails->list.count > 0)
        remove_trail(trails, trails->list.count - 1);
    if (trails->arena)
        VECTOR_RELEASE(trails->arena, trails->list);
}

/* ---- Scouting ---- */

bool scout_arrive(Scout *scout, const Position *position)
{
    Trails *trails = scout->trails;
    Trail *trail = scout->trail;

    /* It goes over a shorter trail, so that a run which grows at its start has few of them. */
    while (begins_by(trails, scout->following, position)) {
        if (trails->list.items[scout->following]->marks.count > trail->marks.count)
            return false;
        remove_trail(trails, scout->following);
    }

    Steps steps = steps_between(last_mark(trail), &scout->here);
    if (steps.versions + steps.entries / ENTRIES_PER_EFFORT + steps.fetches * EFFORT_OF_A_FETCH +
            (steps.pages + steps.leaves) * EFFORT_OF_A_READ >=
        EFFORT_BETWEEN_MARKS) {
        last_mark(trail)->oldest = scout->here.oldest;
        scout->here.oldest = NO_XID_YET;
        scout->here.position = *position;
        VECTOR_ADD(trails->arena, trail->marks) = scout->here;
    }
    return true;
}

bool scout_read(Scout *scout, const Fork *fork, Block block)
{
    if (fork_is_of_index(fork)) {
        scout->here.steps.leaves++;
    } else {
        scout->here.steps.pages++;
        scout->here.block = block;
    }
    return reread_add(&scout->trail->reread, scout->self->storage->pool, fork, block);
}

void scout_pass(Scout *scout, Xid xmin, Xid xmax)
{
    Mark *here = &scout->here;
    bool elder = xmin < scout->horizon;

    here->steps.versions++;
    if (xmax < scout->horizon)
        return;
    here->steps.xids += elder ? 1 : 2;
    here->steps.elders += elder;
    here->newest = (Xid)larger(here->newest, larger(xmin, xmax));
    here->oldest = (Xid)smaller(here->oldest, elder ? xmax : smaller(xmin, xmax));
    here->last_completion =
        (uint32_t)larger(here->last_completion, xid_peek_completion(scout->self->xact, xmax));
}

bool scout_depend(Scout *scout, Xid xid)
{
    if (xid < scout->horizon)
        return false;
    scout->trail->doom = (Xid)smaller(scout->trail->doom, xid);
    return true;
}

/* Sends a scout on from the last mark. Returns how many steps it took past the last that it left.
 */
static int lengthen(const Leap *leap, Trail *trail, int following, Xid horizon)
{
    Scout scout = {leap->self, leap->trails, trail, following, horizon, *last_mark(trail)};
    int known = trail->marks.count - 1;

    scout.here.oldest = NO_XID_YET;
    leap->explore(&scout, leap->context);
    keep_marks(trail, trail->marks.count);

    Mark *marks = trail->marks.items;
    for (int i = trail->marks.count - 2; i >= 0; i--) {
        if (i < known && marks[i].oldest <= marks[i + 1].oldest)
            break;
        marks[i].oldest = (Xid)smaller(marks[i].oldest, marks[i + 1].oldest);
    }
    Steps beyond = steps_between(last_mark(trail), &scout.here);
    return (int)larger(beyond.entries, beyond.pages);
}

/* Lists a new trail at `at`, if it gets as far as a second mark. Returns as `lengthen` does. */
static int begin_trail(const Leap *leap, int at, Xid horizon)
{
    Trails *trails = leap->trails;
    Arena *arena = trails->arena = leap->self->arena;
    Trail *trail = ARENA_NEW(arena, Trail);

    trail->doom = NO_XID_YET;
    VECTOR_ADD(arena, trail->marks) = (Mark){leap->start, .block = NO_BLOCK, .oldest = NO_XID_YET};
    int beyond = lengthen(leap, trail, at, horizon);
    if (trail->marks.count == 1) {
        destroy_trail(arena, trail);
        return beyond;
    }
    VECTOR_ADD(arena, trails->list) = NULL;
    Trail **place = &trails->list.items[at];
    memmove(place + 1, place, (trails->list.count - 1 - at) * sizeof(Trail *));
    *place = trail;
    return beyond;
}

/* ---- Leaping ---- */

/*
 * The last mark that a scan can reach from the one at `start`. Its snapshot must see none of the
 * versions, and search its lists for all of their XIDs or for none.
 */
static int reach(Leap *leap, const Trail *trail, int start, const SnapshotView *view)
{
    const Mark *marks = trail->marks.items;
    bool all_too_new = marks[start].oldest >= view->xmax &&
                       marks[start].steps.elders == last_mark(trail)->steps.elders;
    bool sees_none = !leap->by_snapshot || all_too_new;
    bool searches = !sees_none && marks[start].oldest >= view->xmin && !view->overflowed;
    int low = start;

    /* Most scans get to the end, so that is tried first. */
    for (int high = trail->marks.count - 1, tried = high; low < high;
         tried = (low + high + 1) / 2) {
        const Mark *mark = &marks[tried];
        if (position_compare(&mark->position, &leap->limit) <= 0 &&
            (sees_none ||
             (searches ? mark->last_completion <= view->completions : mark->newest < view->xmin)))
            low = tried;
        else
            high = tried - 1;
    }
    leap->search_ns =
        searches ? (marks[low].steps.xids - marks[start].steps.xids) * view->search_ns : 0;
    return low;
}

bool leap_begin(Leap *leap, Patience *patience)
{
    Accessor *self = leap->self;
    Trails *trails = leap->trails;
    SnapshotView view = snapshot_peek(self->xact);
    int at = find_trail(trails, &leap->start);
    int beyond = -1; /* until a scout has been out */

    if (begins_by(trails, at, &leap->start) && trails->list.items[at]->doom < view.horizon)
        remove_trail(trails, at);
    if (!begins_by(trails, at, &leap->start) && leap->may_begin)
        beyond = begin_trail(leap, at, view.horizon);
    if (!begins_by(trails, at, &leap->start)) {
        patience->steps_left = (int)larger(beyond, patience->last);
        patience->last = (int)smaller(2 * patience->last + 1, MOST_PATIENCE);
        return false;
    }

    /* Between two marks, the scan takes its steps. */
    Trail *trail = trails->list.items[at];
    int start = find_mark(trail, &leap->start);
    *patience = (Patience){0};
    if (position_compare(&trail->marks.items[start].position, &leap->start) != 0)
        return false;

    int end = reach(leap, trail, start, &view);
    if (end == trail->marks.count - 1 && beyond < 0) {
        beyond = lengthen(leap, trail, at + 1, view.horizon);
        end = reach(leap, trail, start, &view);
    }
    if (end == trail->marks.count - 1)
        patience->steps_left = beyond;
    if (end == start)
        return false;

    leap->from = trail->marks.items[start];
    leap->to = trail->marks.items[end];
    leap->steps = steps_between(&leap->from, &leap->to);
    leap->doom = trail->doom;
    leap->since = proc_now(&self->proc);
    if (!reread_use(&trail->reread, self->storage->pool, reads_before(&leap->from),
                    reads_before(&leap->to), leap->heap, leap->by_ring)) {
        remove_trail(trails, at);
        return false;
    }
    leap->costs = reread_costs(&trail->reread, &self->buffers, leap->heap, leap->steps.pages,
                               trails->leaping++);
    return true;
}

double leap_land(const Leap *leap)
{
    Accessor *self = leap->self;

    /* The first test on the way would have had the backend compute its horizon again. */
    if (leap->doom != NO_XID_YET)
        xid_is_before_horizon(self->xact, leap->doom);
    accessor_spend(self, leap->search_ns);
    process_keep_near(&self->proc.task.process);
    leap->trails->leaping--;
    return leap->steps.xids > 0 ? (double)(proc_now(&self->proc) - leap->since) : 0;
}
