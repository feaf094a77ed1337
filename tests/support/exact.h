/* Running ahead against the exact order of events: within 2% in tps, and 3 points in each wait. */
#pragma once

#include "tests/support/scenario.h"

#define MAIN "workload.main."
#define PGBENCH(script)                                                                        \
    "{postgres: {settings: {shared_buffers: 1GB, max_connections: 200}},"                      \
    " machine: {base: default, sockets: 2, cores: 64, threads: 64},"                           \
    " database: {scale: 20}, run: {duration: 200ms}, sweep: {run.exact: [off, on]},"           \
    " workload: [{name: main, clients: 40, threads: 16, protocol: prepared, scripts: [" script \
    "]}]}"
#define READS PGBENCH("{builtin: select-only}")

/* `contended` names a wait that must be large enough for the comparison to mean something. */
void expect_agreement(Outcomes runs, const char *contended);
