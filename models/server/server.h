/* One PostgreSQL server: its storage, its tables and its background processes. */
#pragma once

#include "models/catalog/catalog.h"
#include "models/server/checkpointer.h"
#include "models/server/notify.h"
#include "models/server/postmaster.h"

typedef struct Server {
    Instance *instance;
    Storage *storage;
    Catalog catalog;
    Checkpointer *checkpointer;
    Postmaster *postmaster;
    Time clock_offset; /* what the wall clock shows, past its origin, when the server starts */
    NotifyQueue notify;
    int last_pid;
    VECTOR(struct Session *) sessions;
} Server;

/* Loads the tables, as the set-up would have left them. The pool is empty. */
Server *server_create(Instance *instance, const Schema *schema, bool standby);

/* Starts the background processes. A `warm` server has its SLRUs' recent pages in memory. */
void server_start(Server *server, bool warm, Time clock_offset);

/* Aborts unless the pool and every table are sound. For builds with checks. */
void server_check(const Server *server, const Process *self);
