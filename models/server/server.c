#include "models/server/server.h"

#include "models/access/invariants.h"
#include "models/buffer/bgreclaimer.h"
#include "models/buffer/bgwriter.h"

Server *server_create(Instance *instance, const Schema *schema, bool standby)
{
    Server *server = ARENA_NEW(instance->arena, Server);

    server->instance = instance;
    server->storage = storage_create(instance, standby);
    lwlock_init(&server->notify.lock, WAIT_NOTIFY_QUEUE);
    catalog_init(&server->catalog, server->storage, schema);
    return server;
}

void server_start(Server *server, bool warm, Time clock_offset)
{
    Storage *storage = server->storage;

    if (warm)
        transam_warm(storage->transam);
    server->clock_offset = clock_offset;
    server->checkpointer = checkpointer_start(storage->pool, storage->transam);
    server->postmaster = postmaster_start(server->instance);
    bgwriter_start(storage->pool);
    bgreclaimer_start(storage->pool);
}

void server_check(const Server *server, const Process *self)
{
    buffer_pool_check(server->storage->pool, self);
    /* A standby may be in the middle of a change that takes several records. */
    for (int i = 0; i < server->catalog.entries.count && !server->storage->standby; i++)
        if (server->catalog.entries.items[i]->table)
            table_check(server->catalog.entries.items[i]->table, server->storage->transam, self);
}
