#include "models/access/freeze.h"

#include "models/access/visibility.h"

enum { PLAN_BYTES = 12, TABLE_AGE_PERCENT = 95, FAILSAFE_PERCENT = 105 };

/* ---- Ages ---- */

static FreezeAges max_ages(const Storage *storage)
{
    return (FreezeAges){storage->instance->settings.autovacuum_freeze_max_age,
                        wraparound_multixact_max_age(storage->transam)};
}

/* A table's own can only be lower than the server's. */
static FreezeAges max_ages_of(const Storage *storage, const Table *table)
{
    const Settings *settings = &storage->instance->settings;
    const TableDefinition *own = table->definition;
    FreezeAges most = max_ages(storage);

    return (FreezeAges){
        smaller(most.xids, (int64_t)TABLE_SETTING(own, settings, autovacuum_freeze_max_age)),
        smaller(most.multis,
                (int64_t)TABLE_SETTING(own, settings, autovacuum_multixact_freeze_max_age))};
}

static FreezeAges capped(FreezeAges ages, FreezeAges most, int percent)
{
    return (FreezeAges){smaller(ages.xids, most.xids * percent / 100),
                        smaller(ages.multis, most.multis * percent / 100)};
}

static IdPair before(IdPair ids, FreezeAges ages)
{
    return (IdPair){(Xid)larger(ids.xid - ages.xids, 0),
                    (MultiXactId)larger(ids.multi - ages.multis, 0)};
}

static bool is_older_than(const Storage *storage, IdPair oldest, FreezeAges ages)
{
    return id_pair_precedes(oldest, before(wraparound_next_ids(storage->transam), ages));
}

Freezer freeze_begin(Accessor *self, const Table *table, FreezeParameters parameters)
{
    const Storage *storage = self->storage;
    IdPair removable = {xact_refresh_horizon(self->xact), multixact_oldest(self->xact)};
    IdPair next = wraparound_next_ids(storage->transam);
    FreezeAges most = max_ages(storage);
    FreezeAges min_age = capped(parameters.min_age, most, 50);
    FreezeAges table_age = capped(parameters.table_age, most, TABLE_AGE_PERCENT);

    IdPair limit = id_pair_earlier(before(next, min_age), removable);
    if (storage->instance->mechanisms.freeze == FREEZE_TUPLES) {
        /* The age counts from the horizon, unless that is dangerously old itself. */
        limit = before(removable, min_age);
        if (limit.xid < before(next, most).xid)
            limit.xid = removable.xid;
        if (limit.multi < before(next, most).multi)
            limit.multi = removable.multi;
    }
    IdPair oldest = table->freezing.oldest;
    return (Freezer){removable, limit, .oldest_left = removable,
                     .aggressive = next.xid - oldest.xid >= table_age.xids ||
                                   next.multi - oldest.multi >= table_age.multis};
}

bool freeze_needs_failsafe(const Accessor *self, const Table *table)
{
    const Settings *settings = self->proc.settings;
    FreezeAges ages = {
        larger(settings->vacuum_failsafe_age,
               settings->autovacuum_freeze_max_age * FAILSAFE_PERCENT / 100),
        larger(settings->vacuum_multixact_failsafe_age,
               settings->autovacuum_multixact_freeze_max_age * FAILSAFE_PERCENT / 100)};
    return is_older_than(self->storage, table->freezing.oldest, ages);
}

bool freeze_is_overdue(const Storage *storage, const Table *table)
{
    return is_older_than(storage, table->freezing.oldest, max_ages_of(storage, table));
}

/* ---- Pages ---- */

static bool has_frozen_xmin(const HeapPage *page, const Tuple *tuple)
{
    return tuple->xmin < page->frozen_below;
}

/* The oldest XID and the multixact that a tuple holds, or else the highest numbers. */
static IdPair ids_of(const HeapPage *page, const Tuple *tuple)
{
    IdPair ids = {has_frozen_xmin(page, tuple) ? UINT32_MAX : tuple->xmin, UINT32_MAX};

    if (tuple->flags & XMAX_IS_MULTI)
        ids.multi = tuple->xmax;
    else if (tuple->xmax)
        ids.xid = (Xid)smaller(ids.xid, tuple->xmax);
    return ids;
}

/* From 16, a multixact whose members have all ended is reason enough, however young. */
bool freeze_is_required(const Freezer *freezer, HeapBuffer *pinned)
{
    IdPair limit = freezer->limit;

    if (pinned->self->proc.instance->mechanisms.freeze != FREEZE_TUPLES)
        limit.multi = freezer->removable.multi;
    for (int offset = 1; offset <= pinned->page->count; offset++) {
        const Tuple *tuple = page_header(pinned->page, offset);
        if (tuple && id_pair_precedes(ids_of(pinned->page, tuple), limit))
            return true;
    }
    return false;
}

bool freeze_is_total(const Freezer *freezer, HeapBuffer *pinned)
{
    for (int offset = 1; offset <= pinned->page->count; offset++) {
        const Tuple *tuple = page_header(pinned->page, offset);
        if (!tuple)
            continue;
        uint32_t removable =
            tuple->flags & XMAX_IS_MULTI ? freezer->removable.multi : freezer->removable.xid;
        if (!(tuple->flags & XMIN_COMMITTED) || tuple->xmin >= freezer->removable.xid ||
            !(tuple->flags & (XMAX_INVALID | XMAX_LOCK_ONLY)) || tuple->xmax >= removable)
            return false;
    }
    return true;
}

/*
 * The xmax's part of heap_prepare_freeze_tuple, with FreezeMultiXactId. Pruning has removed what an
 * old updater superseded, and hinted those who aborted. Returns whether the xmax changes.
 */
static bool freeze_xmax(const Freezer *freezer, Accessor *self, Tuple *tuple, IdPair cutoff)
{
    bool is_multi = tuple->flags & XMAX_IS_MULTI;
    bool has_updater = !(tuple->flags & (XMAX_INVALID | XMAX_LOCK_ONLY));

    if (is_multi && has_updater && tuple->xmax < cutoff.multi) {
        tuple->xmax = tuple_updater(self, tuple);
        tuple->flags &= ~XMAX_IS_MULTI;
        return true;
    }
    /* Lockers that have all ended are not read, and so go whatever the cutoff. */
    if (has_updater || !tuple->xmax ||
        tuple->xmax >= (is_multi ? freezer->removable.multi : cutoff.xid))
        return false;
    tuple->xmax = INVALID_XID;
    tuple->flags = (tuple->flags & ~(XMAX_BITS | HOT_UPDATED)) | XMAX_INVALID;
    tuple->next_offset = 0;
    return true;
}

PageFreeze freeze_page(Freezer *freezer, HeapBuffer *pinned, bool freezes)
{
    HeapPage *page = pinned->page;
    bool by_page = pinned->self->proc.instance->mechanisms.freeze != FREEZE_TUPLES;
    IdPair cutoff = by_page ? freezer->removable : freezer->limit;
    Xid was_frozen_below = page->frozen_below;
    PageFreeze result = {.complete = true};
    bool has_plan[2] = {false};
    int plans = 0;

    if (freezes)
        page->frozen_below = (Xid)larger(was_frozen_below, cutoff.xid);
    for (int offset = 1; offset <= page->count; offset++) {
        Tuple *tuple = page_header(page, offset);
        if (!tuple)
            continue;
        bool freezes_xmin = tuple->xmin >= was_frozen_below && has_frozen_xmin(page, tuple);
        if (freezes_xmin)
            xid_did_commit(pinned->self->xact, tuple->xmin); /* the hint is not trusted */
        if (freezes && (freeze_xmax(freezer, pinned->self, tuple, cutoff) || freezes_xmin)) {
            /* Tuples whose headers end up alike share a plan. */
            bool *planned = &has_plan[(tuple->flags & HEAP_ONLY) != 0];
            plans += tuple->xmax || !*planned;
            *planned |= !tuple->xmax;
            result.tuples++;
        }
        result.complete &= has_frozen_xmin(page, tuple) && !tuple->xmax;
        freezer->oldest_left = id_pair_earlier(freezer->oldest_left, ids_of(page, tuple));
    }
    result.record_bytes = by_page ? plans * PLAN_BYTES + result.tuples * WAL_OFFSET_BYTES
                                  : result.tuples * PLAN_BYTES;
    return result;
}

/* ---- The whole database ---- */

static IdPair oldest_of_database(const Storage *storage)
{
    IdPair oldest = storage->oldest_in_catalogs;
    for (const Table *table = LIST_FIRST(&storage->tables); table; table = LIST_NEXT(table, link))
        oldest = id_pair_earlier(oldest, table->freezing.oldest);
    return oldest;
}

void freeze_update_database(Accessor *self, bool with_catalogs)
{
    Storage *storage = self->storage;

    if (with_catalogs && is_older_than(storage, storage->oldest_in_catalogs, max_ages(storage)))
        storage->oldest_in_catalogs =
            (IdPair){xact_refresh_horizon(self->xact), multixact_oldest(self->xact)};

    /* The catalogs hold no multixacts here, so the host need not wait for them to forget some. */
    MultiXactId needed = UINT32_MAX;
    for (const Table *table = LIST_FIRST(&storage->tables); table; table = LIST_NEXT(table, link))
        needed = (MultiXactId)smaller(needed, table->freezing.oldest.multi);
    multixact_forget_before(storage->transam, needed);

    wraparound_truncate(&self->proc, storage->transam, oldest_of_database(storage));
}

/* Each such vacuum came at `max_age`, and left vacuum_freeze_min_age behind. */
static Xid after_vacuums(const Storage *storage, Xid oldest, int64_t max_age)
{
    int64_t period =
        max_age - smaller(storage->instance->settings.vacuum_freeze_min_age, max_age / 2);
    int64_t overdue = larger(transam_next_xid(storage->transam) - oldest - max_age, 0);
    return (Xid)(oldest + divide_up(overdue, period) * period);
}

void freeze_assume_past(Storage *storage)
{
    Xid *catalogs = &storage->oldest_in_catalogs.xid;

    *catalogs = after_vacuums(storage, *catalogs, max_ages(storage).xids);
    for (Table *table = LIST_FIRST(&storage->tables); table; table = LIST_NEXT(table, link)) {
        TableFreezing *freezing = &table->freezing;
        Xid oldest = after_vacuums(storage, freezing->oldest.xid, max_ages_of(storage, table).xids);
        freezing->loaded_frozen |= oldest > freezing->oldest.xid;
        freezing->oldest.xid = oldest;
    }
    wraparound_assume(storage->transam, oldest_of_database(storage));
}
