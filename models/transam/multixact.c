#include "models/transam/multixact.h"

#include "models/transam/procarray.h"
#include "models/transam/snapshot.h"
#include "models/transam/transam_state.h"
#include "models/transam/wraparound.h"
#include "models/transam/xact_status.h"
#include "models/wal/stream.h"

#include <string.h>

enum { CREATE_RECORD_MEMBER_BYTES = 8 };

static MultiXactId next_multi(const MultiXacts *multixacts)
{
    return (MultiXactId)multixacts->log.entries.end;
}

static MultiXactMembers members_of(const MemberList *list)
{
    return (MultiXactMembers){list->items, list->count};
}

static void visit_members(Proc *self, MultiXacts *multixacts, MemberRange range, bool change)
{
    slru_visit_range(self, &multixacts->members, multixact_member_page(range.offset),
                     multixact_member_page(range.offset + range.count - 1), change);
}

void multixacts_init(Transam *transam)
{
    MultiXacts *multixacts = &transam->multixacts;
    SlruStorage storage = transam->storage;
    const Instance *instance = storage.instance;

    lwlock_init(&multixacts->generation_lock, WAIT_MULTIXACT_GEN);
    slru_init(&multixacts->offsets, SLRU_MULTIXACT_OFFSET,
              instance->settings.multixact_offset_buffers, storage);
    slru_init(&multixacts->members, SLRU_MULTIXACT_MEMBER,
              instance->settings.multixact_member_buffers, storage);
    multixact_log_init(&multixacts->log, instance->arena);
    scanned_array_init(&multixacts->member_array, instance, sizeof(MultiXactId),
                       instance->machine->costs.dense_entry);
}

/* ---- The oldest multixact that can matter ---- */

void multixact_note_row_lock(Xact *xact)
{
    MultiXacts *multixacts = &xact->transam->multixacts;
    Advertised *slot = &xact->transaction->oldest_member;

    if (slot->value)
        return;
    lwlock_acquire(xact->proc, &multixacts->generation_lock, LW_SHARED);
    oldest_advertise(&multixacts->oldest_members, slot, next_multi(multixacts));
    scanned_array_write(xact->proc, &multixacts->member_array);
    lwlock_release(xact->proc, &multixacts->generation_lock);
}

/* MultiXactIdSetOldestVisible, which scans a slot for every backend that there could be. */
static MultiXactId oldest_visible(Xact *xact)
{
    MultiXacts *multixacts = &xact->transam->multixacts;
    const ProcArray *array = &xact->transam->procarray;
    const Settings *settings = &xact->proc->instance->settings;

    if (xact->oldest_visible.value)
        return xact->oldest_visible.value;

    int64_t slots = settings->max_connections + settings->autovacuum_max_workers +
                    settings->max_prepared_transactions;
    lwlock_acquire(xact->proc, &multixacts->generation_lock, LW_EXCLUSIVE);
    oldest_advertise(&multixacts->oldest_visibles, &xact->oldest_visible,
                     oldest_below(&multixacts->oldest_members, next_multi(multixacts)));
    scanned_array_scan(xact->proc, &multixacts->member_array, (int)slots,
                       array->backends + array->prepared);
    lwlock_release(xact->proc, &multixacts->generation_lock);
    return xact->oldest_visible.value;
}

void multixact_forget_reads(Xact *xact)
{
    oldest_withdraw(&xact->transam->multixacts.oldest_visibles, &xact->oldest_visible);
    xact->multixact_cache.count = 0;
}

static MultiXactId oldest_in_use(const MultiXacts *multixacts)
{
    return oldest_below(&multixacts->oldest_visibles,
                        oldest_below(&multixacts->oldest_members, next_multi(multixacts)));
}

MultiXactId multixact_oldest(Xact *xact)
{
    MultiXacts *multixacts = &xact->transam->multixacts;

    lwlock_acquire(xact->proc, &multixacts->generation_lock, LW_SHARED);
    MultiXactId oldest = oldest_in_use(multixacts);
    lwlock_release(xact->proc, &multixacts->generation_lock);
    return oldest;
}

void multixact_forget_before(Transam *transam, MultiXactId needed)
{
    multixact_log_forget(&transam->multixacts.log, needed);
}

void multixact_truncate(Proc *self, Transam *transam, MultiXactId oldest)
{
    MultiXacts *multixacts = &transam->multixacts;

    slru_remove_segments(
        self, &multixacts->members,
        multixact_member_page(multixact_log_offset_near(&multixacts->log, oldest)));
    slru_truncate(self, &multixacts->offsets, multixact_offset_page(oldest - 1));
}

void multixact_end_membership(Xact *xact, Transaction *transaction)
{
    MultiXacts *multixacts = &xact->transam->multixacts;

    if (!oldest_withdraw(&multixacts->oldest_members, &transaction->oldest_member))
        return;
    multixact_log_retire(&multixacts->log, xact->proc->instance->arena, oldest_in_use(multixacts));
    scanned_array_write(xact->proc, &multixacts->member_array);
}

/* ---- Reading ---- */

/* GetMultiXactIdMembers */
MultiXactMembers multixact_members(Xact *xact, MultiXactId multi, bool lock_only)
{
    MultiXacts *multixacts = &xact->transam->multixacts;
    Proc *self = xact->proc;

    /* Lockers that are older than every running member have ended, and need not be read. */
    bool cached = multixact_cache_has(self, &xact->multixact_cache, multi);
    if (!cached && multi < oldest_visible(xact) && lock_only)
        return (MultiXactMembers){0};

    MemberRange range =
        multixact_log_read(&multixacts->log, self->instance->arena, multi, &xact->members_read);
    MultiXactMembers members = members_of(&xact->members_read);
    if (cached || range.count == 0)
        return members;

    /* The members end where the next multixact's begin, which its creator may have yet to store. */
    lwlock_acquire(self, &multixacts->generation_lock, LW_SHARED);
    MultiXactId last = multi + 1 == next_multi(multixacts) ? multi : multi + 1;
    lwlock_release(self, &multixacts->generation_lock);
    for (;;) {
        slru_visit_range(self, &multixacts->offsets, multixact_offset_page(multi),
                         multixact_offset_page(last), false);
        if (multixact_log_is_stored(&multixacts->log, last))
            break;
        if (self->instance->mechanisms.multixact_gap_wait == MULTIXACT_GAP_SLEEP) {
            proc_delay(self, WAIT_MULTIXACT_CREATION, MILLISECOND);
            continue;
        }
        proc_order(self);
        if (!multixact_log_is_stored(&multixacts->log, last))
            condition_sleep(self, &multixacts->offset_stored, WAIT_MULTIXACT_CREATION);
    }
    visit_members(self, multixacts, range, false);
    multixact_cache_add(self, &xact->multixact_cache, multi, members);
    return members;
}

bool multixact_is_running(Xact *xact, MultiXactId multi, bool lock_only)
{
    MultiXactMembers members = multixact_members(xact, multi, lock_only);

    /* Its own are cheaper to check. */
    for (int i = 0; i < members.count; i++)
        if (xact_owns(xact, members.items[i].xid))
            return true;
    for (int i = 0; i < members.count; i++)
        if (xid_is_in_progress(xact, members.items[i].xid))
            return true;
    return false;
}

/* ---- Creating ---- */

/* Their records may be logged in any order, but a standby's host keeps multixacts in theirs. */
static void tell_standby(Proc *self, Wal *wal, MultiXactMembers members)
{
    size_t bytes = members.count * sizeof *members.items;
    WalRecord record = {WAL_MULTIXACT_MEMBERS, .value = members.count};

    if (members.items)
        record.data = memcpy(wal_data(wal, bytes), members.items, bytes);
    wal_tell_standby(self, wal, &record);
}

/* GetNewMultiXactId, under its lock: adds the pages that it needs while everybody else waits. */
static MultiXactId add_multi(Proc *self, Transam *transam, MultiXactMembers members)
{
    MultiXacts *multixacts = &transam->multixacts;
    MultiXactId multi = next_multi(multixacts);
    int last_page = multixact_member_page(multixacts->log.next_offset + members.count - 1);

    wraparound_check_multixact(self, transam, members.count);
    if (multi % OFFSETS_PER_PAGE == 0)
        slru_add_page(self, &multixacts->offsets, multixact_offset_page(multi));
    while (multixacts->members.latest_page < last_page)
        slru_add_page(self, &multixacts->members, multixacts->members.latest_page + 1);
    multixact_log_add(&multixacts->log, self->instance->arena, members);
    if (unlikely(wal_is_streamed(transam->storage.wal)))
        tell_standby(self, transam->storage.wal, members);
    self->instance->stats.multixacts++;
    self->instance->stats.multixact_members += members.count;
    return multi;
}

void multixact_pass(Xact *xact, int64_t count, int64_t members)
{
    MultiXacts *multixacts = &xact->transam->multixacts;
    Proc *self = xact->proc;

    while (count > 0) {
        lwlock_acquire(self, &multixacts->generation_lock, LW_EXCLUSIVE);
        for (int i = 0; i < OFFSETS_PER_PAGE && count > 0; i++, count--) {
            MultiXactMembers unnamed = {.count = (int)(members / count)};
            multixact_log_mark_stored(&multixacts->log, add_multi(self, xact->transam, unnamed));
            members -= unnamed.count;
        }
        multixact_log_retire(&multixacts->log, self->instance->arena, oldest_in_use(multixacts));
        lwlock_release(self, &multixacts->generation_lock);
    }
}

/* MultiXactIdCreateFromMembers, of xact->members_to_create. */
static MultiXactId create_from_members(Xact *xact)
{
    MultiXacts *multixacts = &xact->transam->multixacts;
    MultiXactMembers members = members_of(&xact->members_to_create);
    Proc *self = xact->proc;

    PROC_CHECK(self, xact->transaction->oldest_member.value);
    proc_spend(self, members.count * proc_costs(self)->multixact_member);
    MultiXactId multi = multixact_cache_find(self, &xact->multixact_cache, members);
    if (multi)
        return multi;

    lwlock_acquire(self, &multixacts->generation_lock, LW_EXCLUSIVE);
    int64_t offset = multixacts->log.next_offset;
    multi = add_multi(self, xact->transam, members);
    lwlock_release(self, &multixacts->generation_lock);

    /* The record, then RecordNewMultiXact. Until the offset is stored, some readers wait. */
    MemberRange range = {offset, members.count};
    MemberRange *logged = wal_data(xact->transam->storage.wal, sizeof range);
    if (logged)
        *logged = range;
    wal_insert(self, xact->transam->storage.wal,
               &(WalRecord){XLOG_MULTIXACT_CREATE_ID, xact_current_xid_if_any(xact),
                            CREATE_RECORD_MEMBER_BYTES * members.count, .value = multi,
                            .data = logged});
    slru_visit_range(self, &multixacts->offsets, multixact_offset_page(multi),
                     multixact_offset_page(multi), true);
    multixact_log_mark_stored(&multixacts->log, multi);
    condition_broadcast(self, &multixacts->offset_stored);
    visit_members(self, multixacts, range, true);
    multixact_cache_add(self, &xact->multixact_cache, multi, members);
    return multi;
}

/* Members are kept in order of XID, which is the order in which others wait for them. */
static void add_member(Xact *xact, MultiXactMember member)
{
    MemberList *list = &xact->members_to_create;
    int at = list->count;

    VECTOR_ADD(xact->proc->instance->arena, *list) = member;
    for (; at > 0 && list->items[at - 1].xid > member.xid; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = member;
}

MultiXactId multixact_create(Xact *xact, MultiXactMember first, MultiXactMember second)
{
    xact->members_to_create.count = 0;
    add_member(xact, first);
    add_member(xact, second);
    return create_from_members(xact);
}

MultiXactId multixact_expand(Xact *xact, MultiXactId multi, MultiXactMember newcomer)
{
    MultiXactMembers members = multixact_members(xact, multi, false);

    for (int i = 0; i < members.count; i++) {
        MultiXactMember member = members.items[i];
        if (member.xid == newcomer.xid && member.mode == newcomer.mode &&
            member.is_updater == newcomer.is_updater)
            return multi;
    }

    xact->members_to_create.count = 0;
    for (int i = 0; i < members.count; i++) {
        MultiXactMember member = members.items[i];
        if (xid_is_in_progress(xact, member.xid) ||
            (member.is_updater && xid_did_commit(xact, member.xid)))
            add_member(xact, member);
    }
    add_member(xact, newcomer);
    return create_from_members(xact);
}

/* ---- On a standby ---- */

/* multixact_redo */
void multixact_redo(Proc *self, Transam *transam, const WalRecord *record)
{
    MultiXacts *multixacts = &transam->multixacts;
    MultiXactId multi = (MultiXactId)record->value;
    Arena *arena = self->instance->arena;

    switch (record->kind) {
    case XLOG_MULTIXACT_ZERO_OFF_PAGE:
        slru_add_page(self, &multixacts->offsets, multixacts->offsets.latest_page + 1);
        break;
    case XLOG_MULTIXACT_ZERO_MEM_PAGE:
        slru_add_page(self, &multixacts->members, multixacts->members.latest_page + 1);
        break;
    case WAL_MULTIXACT_MEMBERS:
        /* Readers ask only for updaters, so the host keeps no other members. */
        multixact_log_add(&multixacts->log, arena,
                          (MultiXactMembers){record->data, (int)record->value});
        multixact_log_retire(&multixacts->log, arena, next_multi(multixacts));
        break;
    case XLOG_MULTIXACT_CREATE_ID:
        slru_visit_range(self, &multixacts->offsets, multixact_offset_page(multi),
                         multixact_offset_page(multi), true);
        visit_members(self, multixacts, *(const MemberRange *)record->data, true);
        lwlock_acquire(self, &multixacts->generation_lock, LW_EXCLUSIVE);
        lwlock_release(self, &multixacts->generation_lock);
        break;
    default:
        multixact_truncate(self, transam, multi);
        multixact_forget_before(transam, multi);
    }
}
