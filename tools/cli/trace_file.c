/*
 * Each simulated process is a process of the trace, and each of its lanes a thread. Locks are not
 * released in the order in which they were taken, so each takes the first of several lanes that is
 * free. Spans are followed from the start of the simulation, as one may reach into the window.
 */
#include "tools/cli/trace_file.h"

#include "tools/cli/output.h"

#include <glib.h>

#define DEFAULT_LENGTH (10 * MILLISECOND)

/* About 200 MB, which a browser can still open. */
enum { MAX_EVENTS_WRITTEN = 2000000 };

typedef struct Lane {
    TraceMark open; /* without a name if there is none */
    bool announced;
} Lane;

typedef struct Track {
    VECTOR(Lane) lanes; /* by TraceLane, and then more for locks */
} Track;

struct TraceFile {
    Arena *arena; /* its own, as marks come on a worker's thread */
    const Arguments *arguments;
    GString *text;
    Time start, length;
    Time origin; /* when the measured run began */
    VECTOR(Track) tracks;
    int64_t events;
    Error error;
};

static bool read_time(const Arguments *arguments, const char *name, Time least, Time *time,
                      Error *error)
{
    const GivenOption *given = arguments_find(arguments, name);
    if (given && !arguments_find(arguments, "trace"))
        return error_input(error, given->place, "this does nothing without --trace; add that");

    double value = (double)*time;
    Range range = {DIMENSION_TIME, (double)least, 86400.0 * SECOND, 0, false};
    if (!arguments_quantity(arguments, name, "the time", range, &value, error))
        return false;
    *time = (Time)value;
    return true;
}

static bool check_traceable(const GivenOption *given, Plan *plan, Error *error)
{
    g_autoptr(Point) point = plan_point(plan, 0, 0, error);
    if (!point)
        return false;
    return (sweep_size(&plan->sweep) == 1 && point->repeats == 1) ||
           error_input(error, given->place,
                       "a trace is of one run; choose one value of each swept key with "
                       "--set, and leave out repeats");
}

bool trace_file_create(const Arguments *arguments, Plan *plan, TraceFile **trace, Error *error)
{
    const GivenOption *given = arguments_find(arguments, "trace");
    TraceFile wanted = {.length = DEFAULT_LENGTH, .origin = TIME_NEVER};

    *trace = NULL;
    if (!read_time(arguments, "trace-start", 0, &wanted.start, error) ||
        !read_time(arguments, "trace-length", MICROSECOND, &wanted.length, error))
        return false;
    if (!given)
        return true;
    if (!check_traceable(given, plan, error))
        return false;

    wanted.arguments = arguments;
    wanted.text = g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    wanted.arena = arena_create();
    *trace = ARENA_NEW(wanted.arena, TraceFile);
    **trace = wanted;
    return true;
}

/* ---- Writing ---- */

/* Viewers keep the number 0 for the idle process, so processes and threads count from 1. */
static void add_event(TraceFile *trace, const char *phase, int task, int lane, Json *event)
{
    json_set(event, "ph", json_text(phase));
    json_set(event, "pid", json_number(task + 1));
    json_set(event, "tid", json_number(lane + 1));
    json_append(g_string_append(trace->text, trace->events++ ? ",\n" : ""), event);
}

static Json *naming(const char *what, const char *name)
{
    return JSON_OBJECT({"name", json_text(what)}, {"args", JSON_OBJECT({"name", json_text(name)})});
}

static void write_span(TraceFile *trace, Track *track, int lane, Time end)
{
    const TraceMark *span = &track->lanes.items[lane].open;
    Time from = larger(span->time - trace->origin, trace->start);
    Time until = smaller(end - trace->origin, trace->start + trace->length);

    if (until <= from || trace->error.kind)
        return;
    if (trace->events >= MAX_EVENTS_WRITTEN) {
        error_input(&trace->error, (Place){"--trace-length", 0},
                    "the trace would pass its limit of %d events; choose a shorter window",
                    MAX_EVENTS_WRITTEN);
        return;
    }
    if (!track->lanes.items[lane].announced) {
        /* A viewer learns the names of a process and a lane before their first span. */
        static const char *const names[] = {"CPU", "state", "waits for", "holds"};
        bool first = true;

        for (int i = 0; i < track->lanes.count; i++)
            first = first && !track->lanes.items[i].announced;
        track->lanes.items[lane].announced = true;
        if (first)
            add_event(trace, "M", span->task, lane, naming("process_name", span->task_title));
        add_event(trace, "M", span->task, lane, naming("thread_name", names[span->lane]));
    }

    g_autofree char *name = g_strjoin(" ", span->name, span->mode, NULL);
    Json *event = JSON_OBJECT({"ts", json_number((double)from / MICROSECOND)},
                              {"dur", json_number((double)(until - from) / MICROSECOND)},
                              {"name", json_text(name)});
    if (span->number_name)
        json_set(event, "args",
                 JSON_OBJECT({span->number_name, json_object_new_int64(span->number)}));
    add_event(trace, "X", span->task, lane, event);
}

/* ---- Following spans ---- */

static void end_span(TraceFile *trace, Track *track, int lane, Time end)
{
    if (track->lanes.items[lane].open.name)
        write_span(trace, track, lane, end);
    track->lanes.items[lane].open.name = NULL;
}

/* The lane of the span that the mark ends, or a free one for a lock that it takes. */
static int choose_lane(const Track *track, const TraceMark *mark)
{
    int lane = mark->lane;
    for (; mark->lane == TRACE_LOCK && lane < track->lanes.count; lane++) {
        const TraceMark *open = &track->lanes.items[lane].open;
        if (mark->name ? !open->name : open->name && open->key == mark->key)
            break;
    }
    return lane;
}

static void follow(TraceFile *trace, const TraceMark *mark)
{
    while (trace->tracks.count <= mark->task)
        VECTOR_ADD(trace->arena, trace->tracks) = (Track){0};
    Track *track = &trace->tracks.items[mark->task];
    int lane = choose_lane(track, mark);
    while (track->lanes.count <= lane)
        VECTOR_ADD(trace->arena, track->lanes) = (Lane){0};

    /* A CPU can change hands slightly out of order, and a viewer drops spans that overlap. */
    Time time = larger(mark->time, track->lanes.items[lane].open.time);
    end_span(trace, track, lane, time);
    track->lanes.items[lane].open = *mark;
    track->lanes.items[lane].open.time = time;
}

static void take_mark(void *context, const TraceMark *mark)
{
    TraceFile *trace = context;

    if (mark->lane == TRACE_RUN_START) {
        trace->origin = mark->time;
    } else if (mark->lane == TRACE_RUN_END) {
        for (int task = 0; task < trace->tracks.count; task++)
            for (int lane = 0; lane < trace->tracks.items[task].lanes.count; lane++)
                end_span(trace, &trace->tracks.items[task], lane, mark->time);
        if (trace->events == 0)
            error_input(&trace->error, (Place){"--trace-start", 0},
                        "the run had nothing to trace by then, and ended at %.6g s; choose another "
                        "time",
                        time_in_seconds(mark->time - trace->origin));
    } else {
        follow(trace, mark);
    }
}

Tracer trace_file_tracer(TraceFile *trace)
{
    return (Tracer){trace ? take_mark : NULL, trace};
}

bool trace_file_close(TraceFile *trace, bool ran, Error *error)
{
    if (!trace)
        return ran;

    g_autoptr(GString) text = g_string_append(trace->text, "\n]}\n");
    if (ran && trace->error.kind)
        *error = trace->error;
    bool done = ran && !trace->error.kind &&
                (trace->events == 0 ||
                 output_write(trace->arguments, arguments_value(trace->arguments, "trace"),
                              text->str, text->len, error));
    arena_destroy(trace->arena);
    return done;
}
