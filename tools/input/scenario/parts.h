/* The parts of point_read that have files of their own. */
#pragma once

#include "tools/input/scenario/point.h"

/* The longest simulated time that any key may give. */
#define LONGEST_TIME (365.0 * 86400 * SECOND)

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

/* SQL that stands in the scenario, and SQL in the file that a node names. */
bool source_from_text(const PointReader *reader, const Node *node, Source *source);
bool source_from_file(const PointReader *reader, const Node *node, Source *source);

/* The rules that span several keys. */
bool point_check(const PointReader *reader);
