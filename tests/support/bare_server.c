#include "tests/support/bare_server.h"

Costs *bare_init(BareServer *server, const char *release)
{
    *server = (BareServer){0};
    rig_init(&server->rig, release);
    server->rig.profile.tmpfs = true;
    server->rig.settings.max_prepared_transactions = 2;
    return &server->rig.profile.costs;
}

void bare_start(BareServer *server)
{
    Instance *instance = rig_start(&server->rig);
    PageCache *cache = page_cache_create(instance->machine, 0);

    server->wal = wal_create(instance, cache);
    server->locks = lock_manager_create(instance);
    server->transam = transam_create(instance, cache, server->wal, sync_queue_create(instance));
    server->stats = &instance->stats;
}

void bare_run(BareServer *server, int processes, RigMain *main)
{
    for (int i = 0; i < processes; i++)
        rig_spawn(&server->rig, 0, main, server);
    rig_run(&server->rig);
}

void bare_run_alone(const char *release, RigMain *main)
{
    BareServer server;
    bare_init(&server, release);
    bare_start(&server);
    bare_run(&server, 1, main);
    rig_destroy(&server.rig);
}

Xact *bare_backend(Proc *self, BareServer *server)
{
    Xact *xact = xact_create(server->transam, self, locker_create(server->locks, self));
    xact_connect(xact);
    xact_begin(xact);
    return xact;
}

void bare_commit(Xact *xact)
{
    xact_commit(xact, true);
    xact_begin(xact);
}

PrepareResult bare_prepare(Xact *xact, int64_t name)
{
    PrepareResult result = xact_prepare(xact, name);
    if (result != PREPARE_DONE)
        xact_abort(xact);
    xact_begin(xact);
    return result;
}

Xid bare_nest(Xact *xact, int levels)
{
    for (int i = 0; i < levels; i++)
        xact_savepoint(xact, i);
    return xact_current_xid(xact);
}

void bare_retake_snapshot(Xact *xact)
{
    snapshot_drop(xact);
    snapshot_take(xact);
}

int64_t slru_accesses(const BareServer *server, SlruKind kind)
{
    return server->stats->slru[kind].blks_hit + server->stats->slru[kind].blks_read;
}
