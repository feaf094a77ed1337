/* The parts of point_read that have files of their own. */
#pragma once

#include "sim/event_queue.h"
#include "tools/input/scenario/point.h"

/* Leaves the engine's clock room for settling before time 0, and for the last transactions. */
#define LONGEST_TIME (SECOND * 3600 * 36)
_Static_assert(LONGEST_TIME < EVENT_HORIZON, "the event queue cannot hold a later time");

/* An age is not simulated step by step, so it may be longer. */
#define LONGEST_AGE (SECOND * 86400 * 365)

enum { MAX_CLIENTS = 100000, MAX_GROUPS = 1000, MAX_SCRIPTS = 128, MAX_GROUP_NAME_BYTES = 100 };

typedef struct PointReader {
    Arena *arena;
    Files *files;
    Point *point;
    Error *error;
} PointReader;

extern const Key group_keys[];

/* The name of the group at `index` of a workload, whether it gives one or not. */
const char *workload_group_name(Arena *arena, const Node *workload, int index);
bool workload_read(const PointReader *reader, const Node *workload);

extern const Key standby_keys[];

/* Whether the scenario's `standby`, which may be NULL, asks for one. */
bool standby_is_wanted(const Node *standby);

/* After the workload: reads that, or makes the standby that `replay: on` stands for. */
bool standby_read(const PointReader *reader, const Node *standby, const PostgresSource *primary);

/* SQL that stands in the scenario, and SQL in the file that a node names. */
bool source_from_text(const PointReader *reader, const Node *node, Source *source);
bool source_from_file(const PointReader *reader, const Node *node, Source *source);

/* Puts `database.variables`, which may be NULL, into the set-up's text. */
bool setup_substitute(const PointReader *reader, const Node *variables);

/* `run.shadow_sizes`, and whether the mechanisms allow shadows. Either node may be NULL. */
bool shadows_read(const PointReader *reader, const Node *run, const Node *sizes);

/* The rules that span several keys. */
bool point_check(const PointReader *reader);
