/*
 * What the multixact SLRUs' pages would hold. This takes no simulated time.
 *
 * Once all of a multixact's members have ended, only an updater can still matter. So old ones
 * without an updater are forgotten, and of the others only that member is kept.
 */
#pragma once

#include "models/transam/types.h"
#include "models/transam/window.h"

typedef VECTOR(MultiXactMember) MemberList;

/* Where a multixact's members are in the members SLRU. */
typedef struct MemberRange {
    uint32_t offset;
    int count;
} MemberRange;

typedef struct OldMultiXact {
    MultiXactId multi;
    MemberRange range;
    MultiXactMember updater;
} OldMultiXact;

typedef struct MultiXactLog {
    Window entries; /* its end is nextMXact */
    Window members; /* its end is nextOffset */
    VECTOR(OldMultiXact) old;
} MultiXactLog;

void multixact_log_init(MultiXactLog *log);

/* Its offset does not count as stored until multixact_log_mark_stored. */
void multixact_log_add(MultiXactLog *log, Arena *arena, MultiXactMembers members);
void multixact_log_mark_stored(MultiXactLog *log, MultiXactId multi);
bool multixact_log_is_stored(const MultiXactLog *log, MultiXactId multi);

/* Replaces the list's contents. The range is empty if the multixact has been forgotten. */
MemberRange multixact_log_read(const MultiXactLog *log, Arena *arena, MultiXactId multi,
                               MemberList *list);

/* No multixact before `oldest` has a running member. */
void multixact_log_retire(MultiXactLog *log, Arena *arena, MultiXactId oldest);
