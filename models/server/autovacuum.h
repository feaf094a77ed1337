/*
 * Autovacuum (autovacuum.c), for one database: every autovacuum_naptime a worker starts, if one is
 * free, and vacuums the tables that have enough dead or newly inserted rows. The workers share one
 * cost limit. Left out: ANALYZE, and vacuums against wraparound.
 */
#pragma once

#include "models/server/server.h"

/* The launcher's clock has been running for `age` at time `now`. */
void autovacuum_start(Server *server, Time now, Time age);
