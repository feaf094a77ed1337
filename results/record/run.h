/*
 * The record of one finished point, and of the sweep that it belongs to. Every writer, plot and
 * report works from these alone, so a run that is read back from the store prints as it first did.
 * A scenario without a sweep is a sweep of one point and no axes.
 */
#pragma once

#include "models/observe/outcome.h"
#include "results/record/idioms.h"

typedef enum DatumKind { DATUM_TEXT, DATUM_NUMBER, DATUM_BOOLEAN } DatumKind;

/* A value that keeps its type in JSON and in the store. */
typedef struct Datum {
    DatumKind kind;
    const char *text; /* of DATUM_TEXT */
    double number;    /* of DATUM_NUMBER; 0 or 1 for DATUM_BOOLEAN */
} Datum;

typedef enum AxisUnit { AXIS_PLAIN, AXIS_BYTES, AXIS_SECONDS } AxisUnit;

typedef struct AxisValue {
    Datum datum;     /* as the user wrote it: 16, "8GB", "master" */
    double quantity; /* where a plot puts it, in the axis's unit; NAN for a mere name */
} AxisValue;

typedef struct SweepAxis {
    const char *name;
    AxisUnit unit;
    VECTOR(AxisValue) values;
    const char
        *paths; /* of the settings and switches that a named axis sets, one a line; or NULL */
} SweepAxis;

/* Every combination of the axes' values, in the order in which the last axis varies fastest. */
typedef struct Sweep {
    /*
     * A checksum of all that decides the points and their results. The shards of a sweep, and a
     * command that is run again, have the same key and so fill the same sweep of a database.
     * No two measurements are alike, so each needs a key of its own.
     */
    const char *key;
    const char *name;
    const char *description; /* "" if there is none */
    const char *command;     /* that repeats it, quoted for a shell; without --db and --shard */
    const char *version;     /* of pgsim */
    const char *build;       /* tells apart two binaries of one version */
    bool measured;           /* on a real server, not simulated */
    int shards;              /* the N of the latest --shard I/N; 0 if it was never split */
    VECTOR(SweepAxis) axes;
} Sweep;

typedef VECTOR(int) Positions;

typedef struct RunSetting {
    const char *name;
    Datum value;      /* in the units of pg_settings */
    const char *unit; /* "8kB", "ms" or "" */
} RunSetting;

typedef struct RunScript {
    const char *name; /* a file's name, or "<builtin: select only>" */
    int64_t weight;
    /* Under -r, the J-th command's first line; "" for one that pgbench does not show. */
    Sentences commands;
} RunScript;

/* What pgbench's report says of one group, besides its metrics. */
typedef struct RunGroup {
    const char *name;
    int clients;
    int threads;
    const char *protocol;    /* "simple", "extended" or "prepared" */
    int64_t transactions;    /* for each client; 0 if the group runs for the duration */
    double rate;             /* 0 for no limit */
    double latency_limit_ms; /* 0 for none */
    bool connect;
    bool idle;
    VECTOR(RunScript) scripts;
    bool on_standby; /* not stored, so known only while the run is made */
} RunGroup;

/* No text here is NULL. */
typedef struct Run {
    Arena *arena; /* owns everything here but the sweep and the outcome, the run included */
    const Sweep *sweep;
    int position;          /* in the sweep, from 0 */
    const char *reuse_key; /* a checksum of all that decides the outcome */
    const char *scenario;  /* this point alone, resolved, as text that `pgsim run` accepts */
    const char *release;   /* "9.6", "17" */
    const char *machine;   /* in one line: "default: 1 socket, 8 cores, 16 threads, 64GB" */
    uint64_t seed;
    int repeats;
    int64_t scale;           /* 0 if there are no pgbench tables */
    double duration_seconds; /* as asked for; 0 if none was */
    double progress_seconds; /* as asked for; 0 if none was, and then no timeline is printed */
    double progress_epoch;   /* if not 0, progress lines give Unix time from here; never stored */
    VECTOR(RunSetting) settings;
    VECTOR(RunGroup) groups;
    Sentences notes;  /* the readers'; the outcome has its own */
    Outcome *outcome; /* destroyed with the run */
} Run;

#define datum_text(value) ((Datum){.kind = DATUM_TEXT, .text = (value)})
#define datum_number(value) ((Datum){.kind = DATUM_NUMBER, .number = (value)})
#define datum_boolean(truth) ((Datum){.kind = DATUM_BOOLEAN, .number = (bool)(truth)})

int sweep_size(const Sweep *sweep);
/* Which of the axis's values the point at `position` has, and that value. */
int sweep_value_index(const Sweep *sweep, int position, int axis);
const AxisValue *sweep_value(const Sweep *sweep, int position, int axis);

/* An empty run of one repeat, with "" for each text and no outcome. The sweep must outlive it. */
Run *run_create(const Sweep *sweep, int position);
void run_destroy(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_destroy)
