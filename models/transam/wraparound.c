#include "models/transam/wraparound.h"

#include "models/transam/multixact.h"
#include "models/transam/transam_state.h"
#include "models/transam/xact_status.h"

enum { IDS_BETWEEN_SIGNALS = 65536, MEMBERS_PER_SEGMENT = MEMBERS_PER_PAGE * SLRU_SEGMENT_PAGES };

/* Of the 2^32 members that can be addressed. */
static const int64_t SAFE_MEMBERS = UINT32_MAX / 2, DANGEROUS_MEMBERS = UINT32_MAX / 4 * 3LL;

IdPair wraparound_next_ids(const Transam *transam)
{
    return (IdPair){(Xid)transam->xids.end, (MultiXactId)transam->multixacts.log.entries.end};
}

void wraparound_set_signal(Transam *transam, void (*signal)(Proc *self, void *context),
                           void *context)
{
    transam->limits.signal = signal;
    transam->limits.signal_context = context;
}

/* The part of GetNewTransactionId and GetNewMultiXactId that looks at the limits. */
static void check_age(Proc *self, const Limits *limits, const char *what, uint32_t next,
                      uint32_t oldest, int64_t max_age)
{
    if (next - oldest >= WRAPAROUND_STOP_AGE)
        instance_fail(self,
                      "the database accepts no more %s, to avoid wraparound; end its oldest "
                      "transaction sooner, or let autovacuum work faster",
                      what);
    if (next == UINT32_MAX - 1)
        instance_fail(self, "pgsim can count 4 billion %s, and the run needs more; shorten it",
                      what);
    if (next % IDS_BETWEEN_SIGNALS == 0 && next - oldest >= max_age && limits->signal)
        limits->signal(self, limits->signal_context);
}

void wraparound_check_xid(Proc *self, Transam *transam)
{
    check_age(self, &transam->limits, "transaction IDs", (Xid)transam->xids.end,
              transam->limits.oldest.xid, self->instance->settings.autovacuum_freeze_max_age);
}

static int64_t members_in_use(const Transam *transam)
{
    const MultiXactLog *log = &transam->multixacts.log;
    return log->next_offset - multixact_log_offset_near(log, transam->limits.oldest.multi);
}

void wraparound_check_multixact(Proc *self, Transam *transam, int members)
{
    const MultiXactLog *log = &transam->multixacts.log;
    const Limits *limits = &transam->limits;
    int64_t in_use = members_in_use(transam);

    check_age(self, limits, "multixacts", (MultiXactId)log->entries.end, limits->oldest.multi,
              self->instance->settings.autovacuum_multixact_freeze_max_age);
    if (in_use + members > UINT32_MAX - MEMBERS_PER_SEGMENT)
        instance_fail(self,
                      "the limit of multixact members is exceeded; end the oldest transaction "
                      "sooner, or lower autovacuum_multixact_freeze_max_age");
    if (in_use > SAFE_MEMBERS && limits->signal &&
        log->next_offset % MEMBERS_PER_SEGMENT + members >= MEMBERS_PER_SEGMENT)
        limits->signal(self, limits->signal_context);
}

/* As the members go from safe to dangerous, the age allowed falls from the present one to 0. */
int64_t wraparound_multixact_max_age(const Transam *transam)
{
    int64_t max_age = transam->storage.instance->settings.autovacuum_multixact_freeze_max_age;
    int64_t members = members_in_use(transam);

    if (members <= SAFE_MEMBERS)
        return max_age;
    double room =
        (double)(DANGEROUS_MEMBERS - members) / (double)(DANGEROUS_MEMBERS - SAFE_MEMBERS);
    int64_t age = transam->multixacts.log.entries.end - transam->limits.oldest.multi;
    return clamp((int64_t)(room * (double)age), 0, max_age);
}

void wraparound_truncate(Proc *self, Transam *transam, IdPair oldest)
{
    MultiXacts *multixacts = &transam->multixacts;
    Wal *wal = transam->storage.wal;
    IdPair before = transam->limits.oldest;

    wraparound_assume(transam, oldest);

    /* TruncateCLOG does nothing unless a whole segment can go. */
    int page = xact_status_page(oldest.xid);
    if (page / SLRU_SEGMENT_PAGES > transam->status.slru.first_segment) {
        wal_flush(self, wal,
                  wal_insert(self, wal, &(WalRecord){CLOG_TRUNCATE, .value = oldest.xid}));
        slru_truncate(self, &transam->status.slru, page);
    }

    /* TruncateMultiXact reads the two offsets, and leaves the members' buffers as they are. */
    if (oldest.multi > before.multi) {
        slru_consult(self, &multixacts->offsets, multixact_offset_page(before.multi));
        if (oldest.multi < multixacts->log.entries.end)
            slru_consult(self, &multixacts->offsets, multixact_offset_page(oldest.multi));
        WalRecord record = {XLOG_MULTIXACT_TRUNCATE_ID, .value = oldest.multi};
        wal_flush(self, wal, wal_insert(self, wal, &record));
        multixact_truncate(self, transam, oldest.multi);
    }
}

void wraparound_assume(Transam *transam, IdPair oldest)
{
    transam->limits.oldest = id_pair_later(transam->limits.oldest, oldest);
}
