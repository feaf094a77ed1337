/* The primary's side: the walsender (walsender.c), and the record of running transactions. */
#include "models/replication/standby_state.h"
#include "models/transam/varsup.h"

enum { LONGEST_MESSAGE_BYTES = 16 * PAGE_BYTES };
#define RUNNING_XACTS_INTERVAL (15 * SECOND)

/* ProcessStandbyHSFeedbackMessage. The xmin counts as a backend's would, until the next message. */
static void take_feedback(Standby *standby, Xid xmin)
{
    Transam *transam = standby->primary->storage->transam;
    Time now = proc_now(&standby->walsender.proc);

    if (xmin != standby->held_xmin || xmin == transam_next_xid(transam))
        standby->held_since = now;
    standby->stats.longest_hold = larger(standby->stats.longest_hold, now - standby->held_since);
    standby->held_xmin = xmin;
    transam_hold_horizon(transam, xmin);
}

/* WalSndLoop and XLogSendPhysical. It sends only what is flushed, and waits for no reply. */
static void walsender_main(void *argument)
{
    Standby *standby = argument;
    Endpoint *end = &standby->walsender;
    Proc *self = &end->proc;

    for (;;) {
        /* ProcessRepliesIfAny */
        for (Message reply; endpoint_receive(end, &reply);) {
            if (reply.xmin)
                take_feedback(standby, reply.xmin);
            else
                wal_release_waiters(self, standby->source, reply.written, reply.flushed,
                                    reply.replayed);
        }

        Lsn flushed = wal_flushed(standby->source);
        if (standby->sent == flushed) {
            endpoint_wait(end, TIME_NEVER);
            continue;
        }
        Lsn until = standby->sent + LONGEST_MESSAGE_BYTES;
        until = until < flushed ? until - until % PAGE_BYTES : flushed;
        wal_read_to_send(self, standby->source, standby->sent, until);
        proc_spend(self, (double)(until - standby->sent) * proc_costs(self)->wal_copy_byte);
        standby->sent = until;
        endpoint_send(end, &standby->walreceiver, standby->delay, (Message){.written = until});
    }
}

/* BackgroundWriterMain's call of LogStandbySnapshot, if anything has been logged since the last. */
static void snapshot_logger_main(void *argument)
{
    Standby *standby = argument;
    Proc *self = &standby->snapshot_logger;
    const Stats *stats = &self->instance->stats;

    for (;;) {
        int64_t records = stats->wal_records;
        task_sleep_until(&self->task, proc_now(self) + RUNNING_XACTS_INTERVAL);
        if (stats->wal_records > records)
            transam_log_running(self, standby->primary->storage->transam);
    }
}

void walsender_start(Standby *standby)
{
    Instance *instance = standby->primary->instance;

    endpoint_start(&standby->walsender, instance, "walsender", walsender_main, standby);
    proc_start(&standby->snapshot_logger, instance, NULL, 0, snapshot_logger_main, standby);
    standby->snapshot_logger.task.title = "bgwriter";
}
