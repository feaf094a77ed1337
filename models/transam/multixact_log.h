/*
 * What the multixact SLRUs' pages would hold. This takes no simulated time.
 *
 * Once all of a multixact's members have ended, only an updater can still matter. So old ones
 * without an updater are forgotten, and of the others only that member is kept.
 */
#pragma once

#include "models/transam/types.h"
#include "models/transam/window.h"

enum {
    OFFSETS_PER_PAGE = PAGE_BYTES / 4,
    MEMBERS_PER_PAGE = PAGE_BYTES / 20 * 4, /* in groups of four XIDs and their four modes */
};

static inline int multixact_offset_page(int64_t multi)
{
    return (int)(multi / OFFSETS_PER_PAGE);
}

static inline int multixact_member_page(int64_t offset)
{
    return (int)(offset / MEMBERS_PER_PAGE);
}

typedef VECTOR(MultiXactMember) MemberList;

/* Where a multixact's members are in the members SLRU. */
typedef struct MemberRange {
    int64_t offset;
    int count;
} MemberRange;

typedef struct MultiXactLog {
    Window entries; /* its end is nextMXact */
    Window members; /* of those entries */
    int64_t next_offset;
    Window old;                   /* those with an updater, in order */
    VECTOR(int64_t) page_offsets; /* of the first multixact on each page of offsets */
} MultiXactLog;

void multixact_log_init(MultiXactLog *log, Arena *arena);

/* The offset of the first multixact on the page of `multi`, or the next offset if it has none. */
static inline int64_t multixact_log_offset_near(const MultiXactLog *log, MultiXactId multi)
{
    return multi < log->entries.end ? log->page_offsets.items[multixact_offset_page(multi)]
                                    : log->next_offset;
}

/*
 * Its offset does not count as stored until multixact_log_mark_stored. Members without `items` only
 * take up offsets.
 */
void multixact_log_add(MultiXactLog *log, Arena *arena, MultiXactMembers members);
void multixact_log_mark_stored(MultiXactLog *log, MultiXactId multi);
bool multixact_log_is_stored(const MultiXactLog *log, MultiXactId multi);

/* Replaces the list's contents. The range is empty if the multixact has been forgotten. */
MemberRange multixact_log_read(const MultiXactLog *log, Arena *arena, MultiXactId multi,
                               MemberList *list);

/* No multixact before `oldest` has a running member. */
void multixact_log_retire(MultiXactLog *log, Arena *arena, MultiXactId oldest);

/* Nobody will ask for one before `needed` again. */
void multixact_log_forget(MultiXactLog *log, MultiXactId needed);
