/* One PostgreSQL server: its storage, its tables and its background processes. */
#pragma once

#include "models/catalog/catalog.h"
#include "models/cluster/scenario.h"
#include "models/server/checkpointer.h"

typedef struct Postmaster Postmaster;

typedef struct Server {
    Instance *instance;
    Storage *storage;
    Catalog catalog;
    Checkpointer *checkpointer;
    Postmaster *postmaster;
    Time clock_offset; /* what the wall clock shows, past its origin, when the server starts */
    int last_pid;
} Server;

/* A server that has just started: the pool is empty, and the kernel's cache is warm. */
Server *server_create(Arena *arena, const Scenario *scenario);

/* Aborts unless the pool and every table are sound. For builds with checks. */
void server_check(const Server *server, const Process *self);
