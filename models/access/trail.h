/*
 * Trails: how the host counts a long run of dead row versions without visiting each. They have no
 * counterpart in PostgreSQL, whose scans take every step.
 *
 * A trail follows a table's pages, or an index's entries, for as long as they lead only to versions
 * whose hints say that they have ended. Passing those changes nothing but counters. Every few steps
 * it has a *mark* with the totals so far, so a scan that comes to a mark can *leap* to the last one
 * before which it would see nothing, and pay the difference. A *scout* lengthens a trail by looking
 * ahead, in no simulated time. Whatever changes a page or an entry cuts the trail there.
 *
 *     entries   x x x x x x x x x x x x x x x x x x live
 *     marks     |-------|-------|-------|-------|
 */
#pragma once

#include "models/access/accessor.h"
#include "models/buffer/reread.h"
#include "models/language/schema.h"
#include "models/transam/snapshot_peek.h"

/* A block, or an index's entry. Positions ascend along a scan. */
typedef struct Position {
    int64_t words[MAX_INDEX_COLUMNS + 1];
} Position;

typedef struct Steps {
    int entries, leaves; /* of an index: the leaves are those that it moves on to */
    int fetches;         /* entries that are not marked dead */
    int pages;           /* of the heap, that it moves on to */
    int versions;
    int xids;   /* theirs, from the horizon on */
    int elders; /* versions that began before the horizon, and ended after it */
} Steps;

typedef struct Mark {
    Position position; /* of the next step */
    Steps steps;
    Block block; /* the heap page that a scan has pinned here */
    /* Of the XIDs before the mark, and then of those after it: */
    Xid newest;
    uint32_t last_completion;
    Xid oldest;
} Mark;

typedef struct Trail {
    VECTOR(Mark) marks;
    Reread reread;
    Xid doom; /* once this is before the horizon, a scan would prune or kill something */
} Trail;

/* Those of one table, or of one index in one direction. They are in order, and do not overlap. */
typedef struct Trails {
    VECTOR(Trail *) list;
    Arena *arena;
    int leaping; /* processes */
} Trails;

/* Something has changed between two positions, both included. */
void trails_cut(Trails *trails, const Position *from, const Position *to);

void trails_release(Trails *trails);

typedef struct Scout {
    Accessor *self;
    Trails *trails;
    Trail *trail;
    int following; /* where the next trail is in the list */
    Xid horizon;
    Mark here;
} Scout;

/* Before each step. Returns false if the scout must stop, since another trail begins. */
bool scout_arrive(Scout *scout, const Position *position);

/* Returns false if the page is not resident. */
bool scout_read(Scout *scout, const Fork *fork, Block block);

/* Counts a version that `xmin` made and `xmax` ended. */
void scout_pass(Scout *scout, Xid xmin, Xid xmax);

/* The steps change once `xid` is before the horizon. Returns false if it is so already. */
bool scout_depend(Scout *scout, Xid xid);

/* How long a scan goes on before it tries to leap again. All zeros is at once. */
typedef struct Patience {
    int steps_left, last;
} Patience;

static inline bool patience_runs_out(Patience *patience)
{
    return patience->steps_left-- <= 0;
}

/* A scan's attempt to leap. */
typedef struct Leap {
    Accessor *self;
    Trails *trails;
    Fork *heap;
    Position start, limit;
    bool by_snapshot; /* and not by hints alone */
    bool by_ring;
    bool may_begin; /* a trail, since the first step is one that a scout would take */
    void (*explore)(Scout *scout, void *context); /* from scout->here, as far as it can */
    void *context;

    /* If it succeeds: */
    Time since;
    Mark from, to;
    Steps steps;
    double search_ns; /* in the snapshot's lists */
    Xid doom;
    RereadCosts costs;
} Leap;

/* Takes no time. If it returns true, the caller charges for the steps, and calls leap_land. */
bool leap_begin(Leap *leap, Patience *patience);

/* Returns the time that has gone on versions which only the horizon keeps. */
double leap_land(const Leap *leap);
