#include "models/transam/multixact.h"

#include "models/transam/procarray.h"
#include "models/transam/snapshot.h"
#include "models/transam/transam_state.h"
#include "models/transam/xact_status.h"

enum {
    OFFSETS_PER_PAGE = PAGE_BYTES / 4,
    MEMBERS_PER_PAGE = PAGE_BYTES / 20 * 4, /* in groups of four XIDs and their four modes */

    CREATE_RECORD_MEMBER_BYTES = 8,
};

static int offset_page(MultiXactId multi)
{
    return (int)(multi / OFFSETS_PER_PAGE);
}

static int member_page(int64_t offset)
{
    return (int)(offset / MEMBERS_PER_PAGE);
}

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
    slru_visit_range(self, &multixacts->members, member_page(range.offset),
                     member_page((int64_t)range.offset + range.count - 1), change);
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
    multixact_log_init(&multixacts->log);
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

void multixact_end_membership(Xact *xact, Transaction *transaction)
{
    MultiXacts *multixacts = &xact->transam->multixacts;

    if (!oldest_withdraw(&multixacts->oldest_members, &transaction->oldest_member))
        return;
    MultiXactId oldest = oldest_below(&multixacts->oldest_members, next_multi(multixacts));
    multixact_log_retire(&multixacts->log, xact->proc->instance->arena,
                         oldest_below(&multixacts->oldest_visibles, oldest));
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
        slru_visit_range(self, &multixacts->offsets, offset_page(multi), offset_page(last), false);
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

    /* GetNewMultiXactId adds the pages that the new one needs while everybody else waits. */
    lwlock_acquire(self, &multixacts->generation_lock, LW_EXCLUSIVE);
    multi = next_multi(multixacts);
    int64_t offset = multixacts->log.members.end;
    if (unlikely(multi >= XID_LIMIT || offset + members.count > UINT32_MAX))
        instance_fail(self, "the run has used up its multixact IDs or members, and wraparound is "
                            "not modelled; shorten the run");
    if (multi % OFFSETS_PER_PAGE == 0)
        slru_add_page(self, &multixacts->offsets, offset_page(multi));
    while (multixacts->members.latest_page < member_page(offset + members.count - 1))
        slru_add_page(self, &multixacts->members, multixacts->members.latest_page + 1);
    multixact_log_add(&multixacts->log, self->instance->arena, members);
    self->instance->stats.multixacts++;
    self->instance->stats.multixact_members += members.count;
    lwlock_release(self, &multixacts->generation_lock);

    /* The record, then RecordNewMultiXact. Until the offset is stored, some readers wait. */
    wal_insert(self, xact->transam->storage.wal,
               &(WalRecord){XLOG_MULTIXACT_CREATE_ID, xact_current_xid_if_any(xact),
                            .bytes = CREATE_RECORD_MEMBER_BYTES * members.count});

    slru_visit_range(self, &multixacts->offsets, offset_page(multi), offset_page(multi), true);
    multixact_log_mark_stored(&multixacts->log, multi);
    condition_broadcast(self, &multixacts->offset_stored);
    visit_members(self, multixacts, (MemberRange){(uint32_t)offset, members.count}, true);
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
