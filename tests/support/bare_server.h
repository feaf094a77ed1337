/* The transaction system with its WAL and locks, and no tables, for tests that call it directly. */
#pragma once

#include "models/transam/transam.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

typedef struct BareServer {
    Rig rig;
    Wal *wal;
    LockManager *locks;
    Transam *transam;
    Stats *stats;

    /* What a test's processes tell each other. */
    Xid xid;
    MultiXactId multi;
    Time expected_ns;
} BareServer;

/* Returns the costs, which are all 0, for the test to change before bare_start. */
Costs *bare_init(BareServer *server, const char *release);
void bare_start(BareServer *server);

/* Each process gets the server as its argument. */
void bare_run(BareServer *server, int processes, RigMain *main);
void bare_run_alone(const char *release, RigMain *main);

/* A backend in a transaction. One process can play several, as long as none has to wait. */
Xact *bare_backend(Proc *self, BareServer *server);

/* Each also begins the next transaction. A PREPARE that fails aborts. */
void bare_commit(Xact *xact);
PrepareResult bare_prepare(Xact *xact, int64_t name);

/* Opens savepoints named 0, 1 and so on, and returns the innermost one's XID. */
Xid bare_nest(Xact *xact, int levels);

void bare_retake_snapshot(Xact *xact);
int64_t slru_accesses(const BareServer *server, SlruKind kind);

#define assert_accesses(server, kind, expected, action)                     \
    do {                                                                    \
        int64_t before = slru_accesses(server, kind);                       \
        action;                                                             \
        assert_int_equal(slru_accesses(server, kind) - before, (expected)); \
    } while (0)
