/* The postmaster (ServerLoop and BackendStartup), which forks backends one at a time. */
#pragma once

#include "models/locks/proc.h"

typedef struct Postmaster Postmaster;

/* A connection in the listening socket's queue. Its backend's task exists, and awaits `forked`. */
typedef struct PendingFork {
    struct PendingFork *next;
    Task *backend;
    Signal forked;
} PendingFork;

Postmaster *postmaster_start(Instance *instance);

/* Joins the queue and wakes the postmaster, at the client's cost. */
void postmaster_connect(Task *client, Postmaster *postmaster, PendingFork *pending);
