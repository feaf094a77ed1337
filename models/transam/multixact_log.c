#include "models/transam/multixact_log.h"

typedef struct Entry {
    int64_t offset;
    uint32_t first_member; /* in `members`, whose numbers may wrap */
    uint32_t count : 31;   /* of those that are there */
    uint32_t stored : 1;
} Entry;

/* The offset is kept as its distance from the first of the page. */
typedef struct OldMultiXact {
    MultiXactId multi;
    Xid updater;
    uint32_t offset;
    uint32_t count : 29, mode : 3;
} OldMultiXact;

void multixact_log_init(MultiXactLog *log, Arena *arena)
{
    /* Zero means "none" for both. */
    window_init(&log->entries, sizeof(Entry), 1);
    window_init(&log->members, sizeof(MultiXactMember), 1);
    window_init(&log->old, sizeof(OldMultiXact), 0);
    VECTOR_ADD(arena, log->page_offsets) = log->next_offset = 1;
}

static Entry *entry_of(const MultiXactLog *log, int64_t multi)
{
    return window_at(&log->entries, multi);
}

static MultiXactMember member_at(const MultiXactLog *log, int64_t offset)
{
    return *(const MultiXactMember *)window_at(&log->members, offset);
}

void multixact_log_add(MultiXactLog *log, Arena *arena, MultiXactMembers members)
{
    int count = members.items ? members.count : 0;

    if (log->entries.end % OFFSETS_PER_PAGE == 0)
        VECTOR_ADD(arena, log->page_offsets) = log->next_offset;
    *(Entry *)window_add(&log->entries, arena) =
        (Entry){log->next_offset, (uint32_t)log->members.end, count, false};
    log->next_offset += members.count;
    for (int i = 0; i < count; i++)
        *(MultiXactMember *)window_add(&log->members, arena) = members.items[i];
}

void multixact_log_mark_stored(MultiXactLog *log, MultiXactId multi)
{
    entry_of(log, multi)->stored = true;
}

bool multixact_log_is_stored(const MultiXactLog *log, MultiXactId multi)
{
    return multi < log->entries.first || entry_of(log, multi)->stored;
}

/* The position in `old` of the first that is not before `multi`. */
static int64_t old_position(const MultiXactLog *log, MultiXactId multi)
{
    int64_t low = log->old.first;

    for (int64_t high = log->old.end; low < high;) {
        int64_t middle = (low + high) / 2;
        if (((const OldMultiXact *)window_at(&log->old, middle))->multi < multi)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

MemberRange multixact_log_read(const MultiXactLog *log, Arena *arena, MultiXactId multi,
                               MemberList *list)
{
    list->count = 0;
    if (window_holds(&log->entries, multi)) {
        const Entry *entry = entry_of(log, multi);
        for (int64_t i = 0; i < entry->count; i++)
            VECTOR_ADD(arena, *list) = member_at(log, entry->first_member + i);
        return (MemberRange){entry->offset, entry->count};
    }

    int64_t at = old_position(log, multi);
    const OldMultiXact *old = at < log->old.end ? window_at(&log->old, at) : NULL;
    if (!old || old->multi != multi)
        return (MemberRange){0};
    VECTOR_ADD(arena, *list) = (MultiXactMember){old->updater, old->mode, true};
    return (MemberRange){multixact_log_offset_near(log, multi) + old->offset, old->count};
}

void multixact_log_retire(MultiXactLog *log, Arena *arena, MultiXactId oldest)
{
    for (; log->entries.first < oldest; log->entries.first++) {
        MultiXactId multi = (MultiXactId)log->entries.first;
        const Entry *entry = entry_of(log, multi);
        for (int i = 0; i < entry->count; i++) {
            MultiXactMember member = member_at(log, log->members.first++);
            if (member.is_updater)
                *(OldMultiXact *)window_add(&log->old, arena) = (OldMultiXact){
                    multi, member.xid,
                    (uint32_t)(entry->offset - multixact_log_offset_near(log, multi)), entry->count,
                    member.mode};
        }
    }
}

void multixact_log_forget(MultiXactLog *log, MultiXactId needed)
{
    log->old.first = old_position(log, needed);
}
