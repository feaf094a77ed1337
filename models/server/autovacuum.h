/*
 * Autovacuum (autovacuum.c), for one database: every autovacuum_naptime a worker starts, if one is
 * free. It vacuums the tables that have enough dead or newly inserted rows, or too old an XID or
 * multixact, and analyses those that have changed enough. The workers share one cost limit.
 * While autovacuum is off, a worker comes only when wraparound.h calls for one.
 */
#pragma once

#include "models/server/server.h"

/* The launcher's clock has been running for `age` at time `now`. */
void autovacuum_start(Server *server, Time now, Time age);
