#include "models/run/habit.h"

#include "sim/histogram.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_FOR_A_TREND = 8,
    NEIGHBOURS = 2, /* on each side */
    DEAD_ROWS_PASSED = 64,
    LEAST_CLOCK_STEP_US = 100, /* that can be rounded */
};

/* Two measures of one pace may differ by this share. */
static const double SAME_PACE = 0.1;
/* Draws from a range this wide never meet. */
static const uint64_t VAST = UINT64_C(1) << 40;
static const double YEAR_US = 365 * 86400e6;

/* ---- One quantity ---- */

/* Its values in the sample's order, and those that are not null in their own. */
typedef struct Series {
    int64_t *values, *sorted;
    int count, known;
} Series;

static void series_sort(Series *series)
{
    series->known = 0;
    for (int i = 0; i < series->count; i++)
        if (series->values[i] != DATUM_NULL)
            series->sorted[series->known++] = series->values[i];
    qsort(series->sorted, series->known, sizeof(int64_t), compare_int64);
}

static double series_range(const Series *series)
{
    return series->known ? (double)series->sorted[series->known - 1] - (double)series->sorted[0]
                         : 0;
}

/*
 * How far it moves in a lap, or 0 if its second half lies no further from its first than chance
 * allows. The range measures a steady climb exactly, and the halves' distance any other.
 */
static double series_pace(const Series *series)
{
    Moments halves[2] = {0};
    if (series->known < LEAST_FOR_A_TREND)
        return 0;
    for (int i = 0, seen = 0; i < series->count; i++)
        if (series->values[i] != DATUM_NULL)
            moments_add(&halves[2 * seen++ / series->known],
                        (double)series->values[i] - (double)series->sorted[0]);

    double distance = moments_mean(halves[1]) - moments_mean(halves[0]);
    double spread = hypot(moments_deviation(halves[0]), moments_deviation(halves[1]));
    if (fabs(distance) <= 4 * spread / sqrt(series->known / 2.0))
        return 0;

    int distinct = 1;
    for (int i = 1; i < series->known; i++)
        distinct += series->sorted[i] != series->sorted[i - 1];
    double climb = series_range(series) * distinct / (distinct - 1);
    return fabs(climb - 2 * fabs(distance)) < SAME_PACE * climb ? copysign(climb, distance)
                                                                : 2 * distance;
}

static bool is_near_the_clock(int64_t datum)
{
    return fabs((double)datum - CLOCK_ORIGIN_UNIX_US) < YEAR_US;
}

/* A column that the clock or a sequence fills must keep exactly in step with that. */
static double column_pace(const Series *series, const Sample *sample)
{
    if (series->known == 0)
        return 0;
    int64_t low = series->sorted[0], high = series->sorted[series->known - 1];
    if (low < high && is_near_the_clock(low))
        return sample->seconds * 1e6;

    double pace = series_pace(series), nearest = INFINITY, found = pace;
    for (int i = 0; i < sample->sequences.count; i++) {
        SequenceUse use = sample->sequences.items[i];
        double used = (double)use.end - (double)use.first, miss = fabs(used - pace);
        bool within = low >= smaller(use.first, use.end) && high <= larger(use.first, use.end);
        bool follows =
            within ? pace != 0 || series->known < LEAST_FOR_A_TREND : miss < SAME_PACE * fabs(used);
        miss += within ? 0 : fabs(used);
        if (follows && used != 0 && miss < nearest) {
            nearest = miss;
            found = used;
        }
    }
    return found;
}

/*
 * Takes the jitter of concurrent clients out of a steady climb, for evenly spaced rows cost the
 * host next to nothing (heap_page.h). Only a clock's values may change.
 */
static double smooth(Series *series, double pace)
{
    bool climbs = series->known == series->count && pace >= series->count &&
                  series_range(series) < (1 + 2 * SAME_PACE) * pace;
    int64_t step = llround(pace / series->count);
    bool is_time = climbs && is_near_the_clock(series->sorted[0]) && step >= LEAST_CLOCK_STEP_US;

    for (int i = 1; i < series->count && !is_time; i++)
        climbs = climbs && series->sorted[i] != series->sorted[i - 1];
    for (int i = 0; i < series->count && climbs; i++)
        series->values[i] = is_time ? series->sorted[0] + i * step : series->sorted[i];
    return is_time ? (double)step * series->count : pace;
}

static Quantity describe(Arena *arena, const Series *series, double pace)
{
    Quantity quantity = {.pace = llround(pace),
                         .choices = ARENA_ARRAY(arena, Neighbourhood, series->count)};
    const int64_t *sorted = series->sorted;

    for (int i = 0; i < series->count; i++) {
        int64_t value = series->values[i];
        quantity.choices[i].low = value;
        if (quantity.pace != 0 || value == DATUM_NULL)
            continue;
        int at = (int)((const int64_t *)bsearch(&value, sorted, series->known, sizeof value,
                                                compare_int64) -
                       sorted);
        if ((at == 0 || sorted[at - 1] != value) &&
            (at + 1 == series->known || sorted[at + 1] != value)) {
            int64_t low = sorted[larger(at - NEIGHBOURS, 0)];
            int64_t high = sorted[smaller(at + NEIGHBOURS, series->known - 1)];
            quantity.choices[i] = (Neighbourhood){low, (uint64_t)high - (uint64_t)low};
        }
        quantity.may_repeat |= quantity.choices[i].width < VAST;
    }
    return quantity;
}

static int64_t draw(const Quantity *quantity, const Habit *habit, Random *random)
{
    Neighbourhood choice = quantity->choices[habit->done % habit->changes.count];
    if (choice.low == DATUM_NULL)
        return DATUM_NULL;
    uint64_t laps = 1 + habit->done / habit->changes.count;
    return (int64_t)((uint64_t)choice.low + laps * (uint64_t)quantity->pace +
                     (choice.width ? random_below(random, choice.width + 1) : 0));
}

/* ---- Learning ---- */

/* An update is taken to add to a column if that explains the new values better. */
static void learn_column(Habit *habit, Arena *arena, Series *series, int at, const Sample *sample)
{
    Moments values = {0}, steps = {0};
    bool is_step = habit->action == ROW_UPDATED;

    for (int i = 0; i < series->count; i++) {
        const Change *change = habit->changes.items[i];
        moments_add(&values,
                    (double)change->after[at] - (double)habit->changes.items[0]->after[at]);
        moments_add(&steps, (double)change->after[at] - (double)change->before[at]);
        is_step &= change->before[at] != DATUM_NULL && change->after[at] != DATUM_NULL;
    }
    is_step &= 2 * moments_deviation(steps) < moments_deviation(values);
    for (int i = 0; i < series->count; i++) {
        const Change *change = habit->changes.items[i];
        series->values[i] =
            (int64_t)((uint64_t)change->after[at] - (is_step ? (uint64_t)change->before[at] : 0));
    }
    series_sort(series);
    habit->columns[at] =
        describe(arena, series, is_step ? 0 : smooth(series, column_pace(series, sample)));
    habit->columns[at].is_step = is_step;
}

/* `births` is the table's in a lap. A front that keeps up with them must not drift off by chance.
 */
static void learn_rows(Habit *habit, Arena *arena, Series *series, double births)
{
    for (int i = 0; i < series->count; i++) {
        series->values[i] = habit->changes.items[i]->row;
        habit->mean_row += (double)series->values[i];
    }
    habit->mean_row /= series->count;
    series_sort(series);

    double pace = fmax(series_pace(series), 0);
    bool takes_each = fabs(pace - habit->per_lap) < 2 * SAME_PACE * pace;
    if (takes_each)
        pace = habit->per_lap;
    if (pace > 0 && births > 0 && fabs(pace - births) < 2 * sqrt(pace + births))
        pace = births;
    if (takes_each)
        habit->per_lap = pace;
    habit->rows = describe(arena, series, pace);
    habit->lag = (double)(ledger_rows(habit->ledger) - series->sorted[series->count - 1]);
    habit->stride = pace > 0 ? pace / habit->per_lap : 1;
    habit->next_row = (double)(habit->action == ROW_DELETED && habit->stride == 1
                                   ? series->sorted[0]
                                   : series->sorted[series->count - 1] + 1);
}

static Habit *habit_of(Habits *habits, int first, Arena *arena, Ledger *ledger,
                       const Change *change)
{
    for (int i = first; i < habits->count; i++) {
        Habit *habit = &habits->items[i];
        Place place = habit->changes.items[0]->place;
        if (habit->action == change->event.action && habit->aborted == change->aborted &&
            place.file == change->place.file && place.line == change->place.line)
            return habit;
    }
    VECTOR_ADD(arena, *habits) = (Habit){ledger, change->event.action, .aborted = change->aborted};
    return &habits->items[habits->count - 1];
}

/* Births come first and deaths last. In between, the front that is furthest on leads. */
static int in_order_of_life(const void *left, const void *right)
{
    const Habit *a = left, *b = right;
    if (a->action != b->action)
        return (int)a->action - (int)b->action;
    if (a->mean_row != b->mean_row)
        return a->mean_row > b->mean_row ? -1 : 1;
    return a->changes.items[0] < b->changes.items[0] ? -1 : 1;
}

void habits_learn(Habits *habits, Arena *arena, Ledger *ledger, const Sample *sample)
{
    int first = habits->count;
    double births = 0;

    for (int i = 0; i < ledger->sample.count; i++) {
        const Change *change = &ledger->sample.items[i];
        /* A lock leaves nothing that lasts, unless it is a multixact. */
        if (!sample->from_group[change->group] ||
            (change->event.action == ROW_LOCKED && !sample->has_multixacts))
            continue;
        Habit *habit = habit_of(habits, first, arena, ledger, change);
        VECTOR_ADD(arena, habit->changes) = change;
        habit->per_lap++;
        births += habit->action == ROW_INSERTED && !habit->aborted;
    }

    for (int i = first; i < habits->count; i++) {
        Habit *habit = &habits->items[i];
        int count = habit->changes.count;
        Series series = {ARENA_ARRAY(arena, int64_t, count), ARENA_ARRAY(arena, int64_t, count),
                         .count = count};
        habit->columns = ARENA_ARRAY(arena, Quantity, ledger->kept + 1);
        for (int at = 0; at < ledger->kept && habit->action <= ROW_UPDATED; at++)
            learn_column(habit, arena, &series, at, sample);
        if (habit->action != ROW_INSERTED)
            learn_rows(habit, arena, &series, births);
        arena_release(arena, series.values, count * sizeof(int64_t));
        arena_release(arena, series.sorted, count * sizeof(int64_t));
    }
    if (habits->count > first)
        qsort(habits->items + first, habits->count - first, sizeof(Habit), in_order_of_life);
}

void habits_forget(Habits *habits, Arena *arena)
{
    for (; habits->count > 0; habits->count--) {
        Habit *habit = &habits->items[habits->count - 1];
        size_t bytes = habit->changes.count * sizeof(Neighbourhood);
        for (int at = 0; at < habit->ledger->kept; at++)
            arena_release(arena, habit->columns[at].choices, bytes);
        arena_release(arena, habit->rows.choices, bytes);
        arena_release(arena, habit->columns, (habit->ledger->kept + 1) * sizeof(Quantity));
        VECTOR_RELEASE(arena, habit->changes);
    }
}

/* ---- Repeating ---- */

int64_t habit_draw_row(Habit *habit, Random *random)
{
    const Ledger *ledger = habit->ledger;

    /* Deletions that have used up a neighbourhood go on from the oldest row that they chose. */
    if (habit->rows.pace == 0) {
        int64_t row = draw(&habit->rows, habit, random);
        for (int64_t end = row + DEAD_ROWS_PASSED; row < end; row++)
            if (ledger_find(ledger, row))
                return row;
        if (habit->action != ROW_DELETED)
            return -1;
    }
    while ((int64_t)habit->next_row < ledger_rows(ledger)) {
        int64_t row = (int64_t)habit->next_row;
        habit->next_row += habit->stride;
        if (ledger_find(ledger, row))
            return row;
        if (habit->stride != 1)
            break;
    }
    return -1;
}

void habit_draw_values(const Habit *habit, Random *random, int64_t *values)
{
    const Change *change = habit_next_change(habit);

    for (int at = 0; at < habit->ledger->kept; at++) {
        const Quantity *column = &habit->columns[at];
        if (habit->action == ROW_UPDATED && change->before[at] == change->after[at])
            continue;
        uint64_t drawn = (uint64_t)draw(column, habit, random);
        if (!column->is_step)
            values[at] = (int64_t)drawn;
        else if (values[at] != DATUM_NULL)
            values[at] = (int64_t)((uint64_t)values[at] + drawn);
    }
}

bool habit_may_collide(const Habit *habit, const IndexDefinition *index)
{
    const TableDefinition *table = habit->ledger->table->definition;
    bool may = index->unique;

    for (int i = 0; i < index->column_count; i++)
        may &= habit->columns[table->columns.items[index->columns[i]].kept_at].may_repeat;
    return may;
}
