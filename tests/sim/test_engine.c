#include "sim/engine.h"
#include "sim/random.h"
#include "tests/support/unit.h"

#include <math.h>

static Time exponential(Random *random, double mean)
{
    return (Time)(-mean * log(1 - random_unit(random)) + 0.5);
}

TEST(queue_gives_the_earliest_through_moves_removals_and_growth)
{
    enum { EVENTS = 100 };
    Arena *arena = arena_create();
    Random random = random_stream(1, 0, 0);
    EventQueue queue;
    Event events[EVENTS];
    Time times[EVENTS];

    event_queue_init(&queue, arena);
    for (int i = 0; i < EVENTS; i++) {
        events[i].slot = -1;
        times[i] = EVENT_HORIZON;
    }
    for (int step = 0; step < 5000; step++) {
        uint64_t chosen = random_below(&random, EVENTS);
        times[chosen] = step % 3 ? (Time)random_below(&random, 1000) : EVENT_HORIZON;
        if (step % 3)
            event_queue_put(&queue, &events[chosen], times[chosen]);
        else
            event_queue_remove(&queue, &events[chosen]);

        Time earliest = EVENT_HORIZON;
        for (int i = 0; i < EVENTS; i++)
            earliest = smaller(earliest, times[i]);
        assert_int_equal(event_queue_first_time(&queue), earliest);
        if (earliest < EVENT_HORIZON)
            assert_int_equal(times[event_queue_first(&queue) - events], earliest);
    }
    arena_destroy(arena);
}

typedef struct Stepper {
    Process process;
    Time *latest; /* of any step so far */
    Time *worst_lag;
} Stepper;

static void step_near_the_others(void *argument)
{
    Stepper *stepper = argument;
    Process *self = &stepper->process;
    for (int i = 0; i < 200; i++) {
        self->now += 7 + self->number % 13;
        process_keep_near(self);
        *stepper->worst_lag = larger(*stepper->worst_lag, *stepper->latest - self->now);
        *stepper->latest = larger(*stepper->latest, self->now);
    }
}

/* More processes than one slab has stacks for. */
static Time worst_lag_with(Time lookahead)
{
    enum { PROCESSES = 300 };
    Arena *arena = arena_create();
    Engine *engine = engine_create(arena, lookahead);
    Stepper *steppers = ARENA_ARRAY(arena, Stepper, PROCESSES);
    Time latest = 0;
    Time worst_lag = 0;

    for (int i = 0; i < PROCESSES; i++) {
        steppers[i] = (Stepper){.latest = &latest, .worst_lag = &worst_lag};
        process_init(&steppers[i].process, engine, step_near_the_others, &steppers[i]);
        process_schedule(&steppers[i].process, 0);
    }
    engine_run(engine);
    assert_int_equal(latest, 200 * 19);
    arena_destroy(arena);
    return worst_lag;
}

TEST(no_process_runs_further_ahead_than_the_lookahead)
{
    assert_int_equal(worst_lag_with(0), 0);
    assert_between(worst_lag_with(500), 450, 500);
}

enum { CUSTOMERS = 400000, MEAN_GAP = 10000, MEAN_SERVICE = 7000 };

typedef struct Station {
    Process source, server;
    Time *arrivals;
    int arrived, served, found_idle;
    bool idle;
    double total_stay;
} Station;

static void arrive(void *argument)
{
    Station *station = argument;
    Process *self = &station->source;
    Random random = random_stream(1, 1, 0);

    while (station->arrived < CUSTOMERS) {
        process_wait_until(self, self->now + exponential(&random, MEAN_GAP));
        station->arrivals[station->arrived++] = self->now;
        if (station->idle)
            process_schedule(&station->server, self->now);
        station->found_idle += station->idle;
        station->idle = false;
    }
}

static void serve(void *argument)
{
    Station *station = argument;
    Process *self = &station->server;
    Random random = random_stream(1, 2, 0);

    for (;;) {
        process_wait_until(self, self->now + exponential(&random, MEAN_SERVICE));
        station->total_stay += (double)(self->now - station->arrivals[station->served++]);
        station->idle = station->served == station->arrived;
        if (station->idle)
            process_suspend(self);
    }
}

/* At a load of 0.7 the mean stay of so many customers has a standard error of about 1%. */
TEST(single_server_queue_agrees_with_m_m_1)
{
    Arena *arena = arena_create();
    Engine *engine = engine_create(arena, 0);
    Station station = {.arrivals = ARENA_ARRAY(arena, Time, CUSTOMERS), .idle = true};
    double load = (double)MEAN_SERVICE / MEAN_GAP;

    process_init(&station.source, engine, arrive, &station);
    process_init(&station.server, engine, serve, &station);
    process_schedule(&station.source, 0);
    engine_run(engine);

    assert_int_equal(station.served, CUSTOMERS);
    assert_within(station.total_stay / CUSTOMERS, MEAN_SERVICE / (1 - load), 0.03);
    assert_within((double)station.found_idle / CUSTOMERS, 1 - load, 0.015);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queue_gives_the_earliest_through_moves_removals_and_growth),
        cmocka_unit_test(no_process_runs_further_ahead_than_the_lookahead),
        cmocka_unit_test(single_server_queue_agrees_with_m_m_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
