#include "models/transam/slru.h"

#include "models/transam/scanned_array.h"
#include "models/wal/recovery.h"

#include <math.h>

enum { STALE_PAGE = -1 /* from before the run */, NO_PAGE = -2 /* truncation emptied it */ };

/* A slot has an entry in the arrays of page numbers, of states and of ages. */
enum { ARRAYS_SEARCHED = 2, SLOTS_PER_LINE = 16 };

#define X(name) extern const SlruLookup name##_lookup;
X(linear)
OTHER_SLRU_LOOKUPS(X)
#undef X

#define X(name) &name##_lookup,
static const SlruLookup *const lookups[] = {X(linear) OTHER_SLRU_LOOKUPS(X)};
#undef X

static const struct {
    WaitEvent control_lock, io_lock;
    bool durable; /* it is WAL-logged and synced */
    WalKind zero_page;
} kinds[SLRU_KIND_COUNT] = {
    [SLRU_XACT] = {WAIT_XACT_SLRU, WAIT_XACT_BUFFER, true, CLOG_ZEROPAGE},
    [SLRU_SUBTRANS] = {WAIT_SUBTRANS_SLRU, WAIT_SUBTRANS_BUFFER, false},
    [SLRU_MULTIXACT_OFFSET] = {WAIT_MULTIXACT_OFFSET_SLRU, WAIT_MULTIXACT_OFFSET_BUFFER, true,
                               XLOG_MULTIXACT_ZERO_OFF_PAGE},
    [SLRU_MULTIXACT_MEMBER] = {WAIT_MULTIXACT_MEMBER_SLRU, WAIT_MULTIXACT_MEMBER_BUFFER, true,
                               XLOG_MULTIXACT_ZERO_MEM_PAGE},
    [SLRU_NOTIFY] = {WAIT_NOTIFY_SLRU, WAIT_NOTIFY_BUFFER, false},
};

#define COUNT(slru, bank, counter) \
    ((bank)->counts->counter++, (slru)->storage.instance->stats.slru[(slru)->kind].counter++)

/* ---- Slots and their order. None of this takes simulated time. ---- */

static inline SlruSlot *slot_holding(const Slru *slru, int page)
{
    return page < slru->slot_of_page.room ? slru->slot_of_page.items[page] : NULL;
}

static void append_newest(SlruBank *bank, SlruSlot *slot)
{
    slot->older = bank->newest;
    slot->newer = NULL;
    *(bank->newest ? &bank->newest->newer : &bank->oldest) = slot;
    bank->newest = slot;
}

static void prepend_oldest(SlruBank *bank, SlruSlot *slot)
{
    slot->older = NULL;
    slot->newer = bank->oldest;
    *(bank->oldest ? &bank->oldest->older : &bank->newest) = slot;
    bank->oldest = slot;
}

static void unlink_slot(SlruBank *bank, const SlruSlot *slot)
{
    *(slot->older ? &slot->older->newer : &bank->oldest) = slot->newer;
    *(slot->newer ? &slot->newer->older : &bank->newest) = slot->older;
}

static void make_newest(SlruBank *bank, SlruSlot *slot)
{
    unlink_slot(bank, slot);
    append_newest(bank, slot);
}

/*
 * The first empty slot, else the oldest valid one, else the oldest in I/O; never the latest page.
 */
static SlruSlot *best_victim(const Slru *slru, const SlruBank *bank)
{
    if (bank->oldest && bank->oldest->page == NO_PAGE)
        return bank->oldest;
    if (bank->used < bank->size)
        return &bank->slots[bank->used];

    SlruSlot *in_io = NULL;
    for (SlruSlot *slot = bank->oldest; slot; slot = slot->newer) {
        if (slot->page == slru->latest_page)
            continue;
        if (slot->state == SLOT_VALID)
            return slot;
        if (!in_io)
            in_io = slot;
    }
    return in_io;
}

static void give_page(Slru *slru, SlruBank *bank, SlruSlot *slot, int page)
{
    if (slot == &bank->slots[bank->used]) {
        bank->used++;
        lwlock_init(&slot->io_lock, kinds[slru->kind].io_lock);
        append_newest(bank, slot);
    } else {
        if (slot->page >= 0)
            slru->slot_of_page.items[slot->page] = NULL;
        make_newest(bank, slot);
    }
    VECTOR_RESERVE(slru->storage.instance->arena, slru->slot_of_page, page + 1);
    slru->slot_of_page.items[page] = slot;
    slot->page = page;
    slot->async_commit_lsn = 0;
}

/* Empties the clean slots of the pages before `page`, and makes them the next victims in turn. */
static void empty_slots(Slru *slru, SlruBank *bank, int page)
{
    for (int i = bank->used - 1; i >= 0; i--) {
        SlruSlot *slot = &bank->slots[i];
        if (slot->page >= page || slot->dirty || slot->state != SLOT_VALID)
            continue;
        if (slot->page >= 0)
            slru->slot_of_page.items[slot->page] = NULL;
        slot->page = NO_PAGE;
        unlink_slot(bank, slot);
        prepend_oldest(bank, slot);
    }
}

/* ---- Making one ---- */

static void lay_out(Slru *slru, SlruKind kind, int64_t size, SlruStorage storage)
{
    Arena *arena = storage.instance->arena;
    const Mechanisms *mechanisms = &storage.instance->mechanisms;
    const SlruLookup *lookup = lookups[mechanisms->slru_lookup];
    bool lock_each = mechanisms->slru_lock == SLRU_LOCK_BANK;
    bool banked = lookup->needs_banks || lock_each;

    *slru = (Slru){
        .storage = storage,
        .kind = kind,
        .lookup = lookup,
        .size = (int)size,
        .bank_count = banked ? (int)larger(size / mechanisms->slru_bank_size, 1) : 1,
        .slots = ARENA_ARRAY(arena, SlruSlot, size),
        .loads_seen = ARENA_ARRAY(arena, int64_t, storage.instance->machine->profile->cores),
    };

    int count = slru->bank_count;
    LWLock *locks = lwlock_create_array(arena, lock_each ? count : 1, kinds[kind].control_lock);
    SlruSlot *slots = slru->slots;
    slru->banks = ARENA_ARRAY(arena, SlruBank, count);
    slru->bank_counts = ARENA_ARRAY(arena, SlruCounts, count);
    for (int i = 0; i < count; i++) {
        slru->banks[i] = (SlruBank){
            .lock = &locks[lock_each ? i : 0],
            .slots = slots,
            .size = slru->size / count + (i < slru->size % count),
            .counts = &slru->bank_counts[i],
        };
        slots += slru->banks[i].size;
    }
}

static void hold_latest_pages(Slru *slru, int latest)
{
    for (int page = (int)larger(latest + 1 - slru->size, 0); page <= latest; page++) {
        SlruBank *bank = slru_bank(slru, page);
        if (!slot_holding(slru, page))
            give_page(slru, bank, best_victim(slru, bank), page);
        slru->latest_page = page;
    }
}

void slru_init(Slru *slru, SlruKind kind, int64_t size, SlruStorage storage)
{
    lay_out(slru, kind, size, storage);
    slru_skip_to(slru, 0);
}

void slru_skip_to(Slru *slru, int latest)
{
    slru->file = file_create(slru->storage.page_cache, latest + 1);
    /* Nobody reads the old pages of pg_subtrans. */
    if (latest > 0 && kinds[slru->kind].durable)
        file_warm(slru->file);
    else
        slru->first_segment = latest / SLRU_SEGMENT_PAGES;
    hold_latest_pages(slru, latest);
    for (int i = 0; i < slru->shadows.count; i++)
        hold_latest_pages(slru->shadows.items[i], latest);
}

const char *slru_kind_name(SlruKind kind)
{
#define X(id, name) name,
    static const char *const names[] = {SLRU_KINDS(X)};
#undef X
    return names[kind];
}

static int common_divisor(int a, int b)
{
    while (b > 0) {
        int remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

/* Steps of the golden ratio spread any few slots that are next in age evenly over the bank. */
void slru_warm(Slru *slru)
{
    for (SlruBank *bank = slru->banks; bank < slru->banks + slru->bank_count; bank++) {
        int empty = bank->size - bank->used;
        int step = (int)(empty * 0.618) + 1;

        while (common_divisor(step, empty) > 1)
            step++;
        for (int64_t i = 0; i < empty; i++) {
            SlruSlot *slot = &bank->slots[bank->used + i * step % empty];
            slot->page = STALE_PAGE;
            lwlock_init(&slot->io_lock, kinds[slru->kind].io_lock);
            prepend_oldest(bank, slot);
        }
        bank->used = bank->size;
    }
}

/* ---- Shadows ---- */

void slru_add_shadow(Slru *slru, int64_t size)
{
    Arena *arena = slru->storage.instance->arena;
    Slru *shadow = VECTOR_ADD(arena, slru->shadows) = ARENA_NEW(arena, Slru);

    lay_out(shadow, slru->kind, size, slru->storage);
    hold_latest_pages(shadow, slru->latest_page);
}

static inline void show_to_shadows(const Slru *slru, int page)
{
    for (int i = 0; unlikely(i < slru->shadows.count); i++) {
        Slru *shadow = slru->shadows.items[i];
        SlruBank *bank = slru_bank(shadow, page);
        SlruSlot *slot = slot_holding(shadow, page);

        if (slot) {
            make_newest(bank, slot);
        } else {
            give_page(shadow, bank, best_victim(shadow, bank), page);
            shadow->shadow_reads += page <= shadow->latest_page;
        }
        shadow->latest_page = slru->latest_page;
    }
}

/* ---- I/O, which is entered and left with the control lock held exclusively ---- */

/* SimpleLruWaitIO: whoever does the I/O holds the slot's lock exclusively. */
static void wait_for_io(Proc *self, SlruBank *bank, SlruSlot *slot)
{
    lwlock_release(self, bank->lock);
    lwlock_acquire(self, &slot->io_lock, LW_SHARED);
    lwlock_release(self, &slot->io_lock);
    lwlock_acquire(self, bank->lock, LW_EXCLUSIVE);
}

static void start_io(Proc *self, SlruBank *bank, SlruSlot *slot, SlruSlotState state)
{
    slot->state = state;
    slot->dirty = false;
    lwlock_acquire(self, &slot->io_lock, LW_EXCLUSIVE);
    lwlock_release(self, bank->lock);
    proc_spend(self, proc_costs(self)->file_open);
}

static void finish_io(Proc *self, SlruBank *bank, SlruSlot *slot)
{
    lwlock_acquire(self, bank->lock, LW_EXCLUSIVE);
    slot->state = SLOT_VALID;
    lwlock_release(self, &slot->io_lock);
}

static void make_durable(Proc *self, Slru *slru)
{
    const Instance *instance = self->instance;

    if (!kinds[slru->kind].durable)
        return;
    if (!instance->mechanisms.slru_eviction_fsync) {
        sync_queue_request(self, slru->storage.sync_queue, slru->file);
    } else if (instance->settings.fsync) {
        proc_wait_start(self, WAIT_SLRU_SYNC);
        file_sync(&self->task, slru->file);
        proc_wait_end(self, WAIT_SLRU_SYNC);
    }
}

/* SlruInternalWritePage. No commit may reach pg_xact on disk before its record does. */
static void write_out(Proc *self, Slru *slru, SlruBank *bank, SlruSlot *slot, bool durably)
{
    start_io(self, bank, slot, SLOT_BEING_WRITTEN);
    if (slot->async_commit_lsn)
        wal_flush(self, slru->storage.wal, slot->async_commit_lsn);
    proc_wait_start(self, WAIT_SLRU_WRITE);
    file_write(&self->task, slru->file, slot->page, 1);
    proc_wait_end(self, WAIT_SLRU_WRITE);
    if (durably)
        make_durable(self, slru);
    finish_io(self, bank, slot);
    COUNT(slru, bank, blks_written);
}

/* ---- Access ---- */

/*
 * A search misses on the lines in which others have changed a slot since this core's last search,
 * and then on the page, if another core was the last to have it exclusively.
 */
static inline void pay_for_shared_lines(Proc *self, Slru *slru, const SlruBank *bank,
                                        SlruSlot *slot)
{
    const Core *here = self->task.core;
    int64_t *seen = &slru->loads_seen[here->number];

    if (*seen != slru->loads) {
        double passed =
            slru->lookup->goes_direct ? 1 : ceil(bank->size / (slot ? 2.0 : 1) / SLOTS_PER_LINE);
        pay_for_foreign_lines(
            self, ARRAYS_SEARCHED * fmin(passed, (double)(slru->loads - *seen) / slru->bank_count));
        *seen = slru->loads;
    }
    if (slot && slot->writer)
        task_stall(&self->task, (Time)machine_transfer_ns(self->task.machine, slot->writer, here));
    if (slot && bank->lock->exclusive)
        slot->writer = here;
}

static inline SlruSlot *search(Proc *self, Slru *slru, const SlruBank *bank, int page)
{
    SlruSlot *slot = slot_holding(slru, page);
    const Costs *costs = proc_costs(self);
    double ns = costs->slru_access + slru->lookup->search_ns(costs, slru, bank, slot);
    self->instance->stats.slru_search_ns += (Time)(ns * self->task.core->slowdown);
    proc_spend(self, ns);
    pay_for_shared_lines(self, slru, bank, slot);
    return slot;
}

/* SlruRecentlyUsed: repeated hits on one page write nothing. */
static inline void note_hit(Proc *self, Slru *slru, SlruBank *bank, SlruSlot *slot)
{
    COUNT(slru, bank, blks_hit);
    show_to_shadows(slru, slot->page);
    if (slot != bank->newest) {
        make_newest(bank, slot);
        cache_line_write(&self->task, &bank->recency);
    }
}

/* One turn of SlruSelectLRUPage. NULL means that the lock was given up: search again. */
static SlruSlot *select_victim(Proc *self, Slru *slru, SlruBank *bank, int page)
{
    /* The scan ends at the first empty slot. */
    const SlruSlot *oldest = bank->oldest;
    int64_t last = oldest && oldest->page == NO_PAGE ? oldest - bank->slots : bank->used;
    proc_spend(self, (double)smaller(last + 1, bank->size) * proc_costs(self)->slru_victim_slot);
    if (bank->recency.owner != self->task.core)
        pay_for_foreign_lines(self, (double)smaller(divide_up(bank->used, SLOTS_PER_LINE),
                                                    self->task.machine->profile->cores));

    SlruSlot *victim = best_victim(slru, bank);
    if (victim->state != SLOT_VALID) {
        wait_for_io(self, bank, victim);
        return NULL;
    }
    if (victim->dirty) {
        write_out(self, slru, bank, victim, true);
        return NULL;
    }
    give_page(slru, bank, victim, page);
    victim->writer = self->task.core;
    slru->loads++;
    slru->loads_seen[self->task.core->number]++;
    cache_line_write(&self->task, &bank->recency);
    return victim;
}

/* SimpleLruReadPage. Each wait gives up the control lock, so the search then starts again. */
SlruSlot *slru_read(Proc *self, Slru *slru, int page, bool while_written)
{
    SlruBank *bank = slru_bank(slru, page);
    SlruSlot *slot = NULL;

    PROC_CHECK(self, bank->lock->exclusive && page <= slru->latest_page);
    while (!slot) {
        SlruSlot *found = search(self, slru, bank, page);
        if (!found) {
            slot = select_victim(self, slru, bank, page);
        } else if (found->state == SLOT_VALID ||
                   (found->state == SLOT_BEING_WRITTEN && while_written)) {
            note_hit(self, slru, bank, found);
            return found;
        } else {
            wait_for_io(self, bank, found);
        }
    }

    /* SlruPhysicalReadPage. Others who want the page now find the slot, and wait on its lock. */
    start_io(self, bank, slot, SLOT_BEING_READ);
    proc_wait_start(self, WAIT_SLRU_READ);
    file_read(&self->task, slru->file, page);
    proc_wait_end(self, WAIT_SLRU_READ);
    finish_io(self, bank, slot);
    COUNT(slru, bank, blks_read);
    show_to_shadows(slru, page);
    make_newest(bank, slot);
    return slot;
}

/* SimpleLruReadPage_ReadOnly: a hit needs only the shared lock, and a miss starts again. */
void slru_consult(Proc *self, Slru *slru, int page)
{
    SlruBank *bank = slru_bank(slru, page);

    lwlock_acquire(self, bank->lock, LW_SHARED);
    SlruSlot *slot = search(self, slru, bank, page);
    if (slot && slot->state != SLOT_BEING_READ) {
        note_hit(self, slru, bank, slot);
    } else {
        lwlock_release(self, bank->lock);
        lwlock_acquire(self, bank->lock, LW_EXCLUSIVE);
        slru_read(self, slru, page, true);
    }
    lwlock_release(self, bank->lock);
}

/* Holds `wanted` exclusively in place of `held`, which may be NULL. */
static LWLock *change_lock(Proc *self, LWLock *held, LWLock *wanted)
{
    if (held != wanted) {
        if (held)
            lwlock_release(self, held);
        lwlock_acquire(self, wanted, LW_EXCLUSIVE);
    }
    return wanted;
}

void slru_visit_range(Proc *self, Slru *slru, int first_page, int last_page, bool change)
{
    LWLock *held = NULL;
    for (int page = first_page; page <= last_page; page++) {
        held = change_lock(self, held, slru_lock(slru, page));
        slru_read(self, slru, page, true)->dirty |= change;
    }
    lwlock_release(self, held);
}

void slru_add_page(Proc *self, Slru *slru, int page)
{
    SlruBank *bank = slru_bank(slru, page);
    SlruSlot *slot = NULL;

    lwlock_acquire(self, bank->lock, LW_EXCLUSIVE);
    while (!slot) {
        search(self, slru, bank, page);
        slot = select_victim(self, slru, bank, page);
    }
    slot->dirty = true;
    slru->latest_page = page;
    COUNT(slru, bank, blks_zeroed);
    show_to_shadows(slru, page);
    proc_spend(self, proc_costs(self)->page_zero);
    if (kinds[slru->kind].durable && wal_is_in_recovery(slru->storage.wal))
        write_out(self, slru, bank, slot, true);
    else if (kinds[slru->kind].durable)
        wal_insert(self, slru->storage.wal, &(WalRecord){.kind = kinds[slru->kind].zero_page});
    lwlock_release(self, bank->lock);
}

/* Writes the dirty pages before `page`, and returns whether there were any. */
static bool write_before(Proc *self, Slru *slru, int page, bool empties)
{
    LWLock *held = NULL;
    bool wrote = false;

    for (SlruBank *bank = slru->banks; bank < slru->banks + slru->bank_count; bank++) {
        held = change_lock(self, held, bank->lock);
        proc_spend(self, bank->size * proc_costs(self)->slru_victim_slot);
        for (SlruSlot *slot = bank->slots; slot < bank->slots + bank->used; slot++) {
            while (slot->page < page && slot->state == SLOT_BEING_WRITTEN)
                wait_for_io(self, bank, slot);
            if (slot->page < page && slot->dirty) {
                write_out(self, slru, bank, slot, false);
                wrote = true;
            }
        }
        if (empties)
            empty_slots(slru, bank, page);
    }
    lwlock_release(self, held);
    return wrote;
}

void slru_write_all(Proc *self, Slru *slru)
{
    if (write_before(self, slru, INT32_MAX, false))
        make_durable(self, slru);
}

void slru_remove_segments(Proc *self, Slru *slru, int page)
{
    int segments = (int)larger(page / SLRU_SEGMENT_PAGES - slru->first_segment, 0);

    slru->first_segment += segments;
    proc_spend(self, segments * proc_costs(self)->file_change);
}

void slru_truncate(Proc *self, Slru *slru, int page)
{
    write_before(self, slru, page, true);
    for (int i = 0; i < slru->shadows.count; i++) {
        Slru *shadow = slru->shadows.items[i];
        for (int bank = 0; bank < shadow->bank_count; bank++)
            empty_slots(shadow, &shadow->banks[bank], page);
    }
    slru_remove_segments(self, slru, page);
}
