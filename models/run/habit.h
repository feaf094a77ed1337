/*
 * A *habit* is what one statement did to one table in a sample of the workload, in a form that can
 * be repeated for much longer. Each repetition of the sample is a *lap*.
 *
 * Whether it is a column's value or the number of the row that was changed, a quantity either
 * *moves* during the sample or it does not. One that moves, as a serial key or the head of a queue
 * does, goes on at the same pace. One that does not is drawn again: a value that the sample has
 * twice stays as it is, and any other is drawn from between its neighbours.
 */
#pragma once

#include "models/run/ledger.h"

/* What a sequence did during the sample. */
typedef struct SequenceUse {
    Sequence *sequence;
    int64_t first, end;
} SequenceUse;

typedef struct Sample {
    double seconds;
    bool has_multixacts;
    bool *from_group; /* whether a group is to be stood in for */
    VECTOR(SequenceUse) sequences;
} Sample;

/* A draw is from `low` to `low + width`. */
typedef struct Neighbourhood {
    int64_t low;
    uint64_t width;
} Neighbourhood;

typedef struct Quantity {
    bool is_step;           /* an update adds it to the old value */
    int64_t pace;           /* in a lap; 0 unless it moves */
    Neighbourhood *choices; /* by change */
    bool may_repeat;        /* a value that it has had before */
} Quantity;

typedef struct Habit {
    Ledger *ledger;
    RowAction action;
    bool aborted;
    VECTOR(const Change *) changes;
    double per_lap;    /* changes */
    Quantity *columns; /* by kept position */

    Quantity rows;
    double mean_row;
    double next_row, stride; /* if they move; a stride of 1 takes each row that is there */

    double lag; /* of such a front behind the newest row */

    int64_t done; /* in this leap */
} Habit;

typedef VECTOR(Habit) Habits;

/* Adds the habits in the ledger's sample, in the order in which a row meets them. */
void habits_learn(Habits *habits, Arena *arena, Ledger *ledger, const Sample *sample);
void habits_forget(Habits *habits, Arena *arena);

static inline const Change *habit_next_change(const Habit *habit)
{
    return habit->changes.items[habit->done % habit->changes.count];
}

/* Whether something older than the sample keeps the versions that it ends from dying. */
static inline bool habit_is_ahead_of_horizon(const Habit *habit, const Transam *transam)
{
    return transam_peek_horizon(transam) <= habit->changes.items[0]->xid;
}

/* Whether it takes one row after another, as a queue's consumer does. */
static inline bool habit_is_front(const Habit *habit)
{
    return habit->rows.pace > 0 && habit->stride == 1 && !habit->aborted &&
           habit->action != ROW_LOCKED;
}

/* The row that the next change is for, or -1 if there is none. */
int64_t habit_draw_row(Habit *habit, Random *random);

/* Gives the next change's new version. For an update, `values` has the old one's. */
void habit_draw_values(const Habit *habit, Random *random, int64_t *values);

/* Whether the keys that it inserts in that index may be there already. */
bool habit_may_collide(const Habit *habit, const IndexDefinition *index);
