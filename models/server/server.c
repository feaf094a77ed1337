#include "models/server/server.h"

#include "models/access/invariants.h"
#include "models/buffer/bgreclaimer.h"
#include "models/buffer/bgwriter.h"
#include "models/server/connection.h"

Server *server_create(Arena *arena, const Scenario *scenario)
{
    Server *server = ARENA_NEW(arena, Server);

    server->instance = instance_create(arena, &scenario->mechanisms, &scenario->settings,
                                       &scenario->machine, scenario->run.seed, scenario->run.exact);
    Storage *storage = server->storage = storage_create(server->instance);
    for (int i = 0; i < scenario->groups.count; i++)
        storage->standby |= scenario->groups.items[i].replay;
    catalog_init(&server->catalog, storage, &scenario->schema);
    page_cache_warm(storage->page_cache);
    if (scenario->run.warm)
        transam_warm(storage->transam);

    server->clock_offset = scenario->run.age;
    server->checkpointer = checkpointer_start(storage->pool, storage->transam);
    server->postmaster = postmaster_start(server->instance);
    bgwriter_start(storage->pool);
    bgreclaimer_start(storage->pool);
    return server;
}

void server_check(const Server *server, const Process *self)
{
    buffer_pool_check(server->storage->pool, self);
    for (int i = 0; i < server->catalog.entries.count; i++)
        if (server->catalog.entries.items[i]->table)
            table_check(server->catalog.entries.items[i]->table, server->storage->transam, self);
}
