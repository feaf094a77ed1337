/*
 * A throw-away PostgreSQL cluster in a workspace of its own. It listens only on a Unix socket in
 * that folder, which nobody else can enter.
 *
 * A database is loaded once, into a template. The server runs on a copy, so every run starts alike,
 * and a standby on another.
 */
#pragma once

#include "tools/input/scenario/point.h"
#include "tools/server/installation.h"
#include "tools/server/query.h"
#include "tools/server/workspace.h"

typedef struct Cluster {
    Workspace *workspace;
    const Installation *installation; /* of the template */
    const char *template_identity;    /* NULL while there is none */
    bool has_buffercache, has_prewarm;
    bool copy_is_pristine; /* set it after a run that changed no table, to save the next a copy */
    Child *server, *standby;
} Cluster;

/* Also clears libpq's variables from the environment, so that none can lead to another server. */
Cluster *cluster_create(Error *error);
/* Stops the server and removes every file. NULL is allowed. */
void cluster_destroy(Cluster *cluster);

/* Starts a server with the point's database and settings, and its standby. None may be running. */
bool cluster_start(Cluster *cluster, const Installation *installation, const Point *point,
                   Error *error);

/* Without a checkpoint, unless the copy is pristine and so will be used again. */
bool cluster_stop(Cluster *cluster, Error *error);

/* The standby's socket is in the same folder, and this number tells it from the primary's. */
#define STANDBY_PORT "5499"

PGconn *cluster_connect(const Cluster *cluster, ServerRole role, Error *error);

/* The path of one of the installation's programs. */
const char *cluster_program(const Cluster *cluster, const char *name);

/* Whether the setting would reach outside, spoil the counters, or carry a secret for nothing. */
bool cluster_withholds(const GivenSetting *setting, const Release *release);
