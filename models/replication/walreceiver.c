/* The walreceiver (walreceiver.c), which writes and syncs what arrives, and tells the primary. */
#include "models/replication/standby_state.h"
#include "models/transam/snapshot.h"
#include "models/transam/xact.h"
#include "models/wal/recovery.h"

/* XLogWalRcvSendReply */
static void send_reply(Standby *standby)
{
    standby->must_reply = false;
    endpoint_send(&standby->walreceiver, &standby->walsender, standby->delay,
                  (Message){0, standby->written, standby->flushed, .replayed = standby->replayed});
}

/*
 * WalReceiverMain. All that has arrived shares one sync, so a slow sync makes the next batch
 * larger. Replay's progress is reported only when the startup process asks for that.
 */
static void walreceiver_main(void *argument)
{
    Standby *standby = argument;
    Endpoint *end = &standby->walreceiver;
    Proc *self = &end->proc;
    Storage *storage = standby->server->storage;
    Xact *xact = xact_create(storage->transam, self, NULL);
    Time interval = self->settings->wal_receiver_status_interval * SECOND;
    Time feedback_at = self->settings->hot_standby_feedback && interval ? interval : TIME_NEVER;

    for (;;) {
        for (Message data; endpoint_receive(end, &data);) {
            wal_write_received(self, storage->wal, data.written);
            standby->written = data.written;
        }

        /* XLogWalRcvFlush */
        if (standby->flushed < standby->written) {
            send_reply(standby);
            wal_sync_received(self, storage->wal);
            proc_order(self);
            standby->batch_start = standby->flushed;
            standby->flushed = standby->written;
            proc_set_latch(self, &standby->startup.proc, &standby->startup_latch);
            send_reply(standby);
        }
        if (standby->must_reply)
            send_reply(standby);

        /* XLogWalRcvSendHSFeedback. Between two messages the primary's horizon stands still. */
        if (proc_now(self) >= feedback_at) {
            feedback_at = proc_now(self) + interval;
            endpoint_send(end, &standby->walsender, standby->delay,
                          (Message){.xmin = xact_refresh_horizon(xact)});
        }
        endpoint_wait(end, feedback_at);
    }
}

/* WalRcvForceReply, by the startup process. */
void walreceiver_force_reply(Standby *standby)
{
    standby->must_reply = true;
    proc_set_latch(&standby->startup.proc, &standby->walreceiver.proc, &standby->walreceiver.latch);
}

void walreceiver_start(Standby *standby)
{
    endpoint_start(&standby->walreceiver, standby->server->instance, "walreceiver",
                   walreceiver_main, standby);
}
