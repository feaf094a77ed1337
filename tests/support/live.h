/* A real server under load for a test: `pgsim measure` in the background, in the test's sandbox. */
#pragma once

#include "tests/support/command.h"

/* Put before a pgsim command in sandbox_shell, this keeps its server's folder within the sandbox.
 */
#define IN_SANDBOX "chmod 755 . && TMPDIR=$PWD "

typedef struct Live {
    Sandbox *box;
    const char *conninfo; /* quoted for the shell, with the cluster's superuser */
    GPid pgsim;
    int postmaster;
} Live;

/* Returns once the scenario's first group is running. Standard error goes to live.err. */
Live live_start(Sandbox *box, const char *scenario);

void live_sql(const Live *live, const char *sql);

/* Sends pgsim that signal, and returns its exit status. */
int live_stop(const Live *live, int signal_number);

bool live_left_a_folder(Sandbox *box);
