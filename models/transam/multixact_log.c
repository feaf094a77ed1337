#include "models/transam/multixact_log.h"

#include <stdlib.h>

typedef struct Entry {
    MemberRange range;
    bool stored;
} Entry;

void multixact_log_init(MultiXactLog *log)
{
    /* Zero means "none" for both. */
    window_init(&log->entries, sizeof(Entry), 1);
    window_init(&log->members, sizeof(MultiXactMember), 1);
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
    *(Entry *)window_add(&log->entries, arena) =
        (Entry){.range = {(uint32_t)log->members.end, members.count}};
    for (int i = 0; i < members.count; i++)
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

static int compare_with_old(const void *key, const void *old)
{
    MultiXactId wanted = *(const MultiXactId *)key;
    MultiXactId found = ((const OldMultiXact *)old)->multi;
    return (wanted > found) - (wanted < found);
}

MemberRange multixact_log_read(const MultiXactLog *log, Arena *arena, MultiXactId multi,
                               MemberList *list)
{
    list->count = 0;
    if (window_holds(&log->entries, multi)) {
        MemberRange range = entry_of(log, multi)->range;
        VECTOR_RESERVE(arena, *list, range.count);
        for (; list->count < range.count; list->count++)
            list->items[list->count] = member_at(log, range.offset + list->count);
        return range;
    }

    const OldMultiXact *old = log->old.count ? bsearch(&multi, log->old.items, log->old.count,
                                                       sizeof *old, compare_with_old)
                                             : NULL;
    if (!old)
        return (MemberRange){0};
    VECTOR_ADD(arena, *list) = old->updater;
    return old->range;
}

void multixact_log_retire(MultiXactLog *log, Arena *arena, MultiXactId oldest)
{
    for (; log->entries.first < oldest; log->entries.first++) {
        MemberRange range = entry_of(log, log->entries.first)->range;
        for (int i = 0; i < range.count; i++) {
            MultiXactMember member = member_at(log, log->members.first++);
            if (member.is_updater)
                VECTOR_ADD(arena, log->old) =
                    (OldMultiXact){(MultiXactId)log->entries.first, range, member};
        }
    }
}
