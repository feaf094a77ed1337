#include "tests/support/live.h"

#include "tests/support/unit.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define FOLDER "pgsim-server-*"

enum { POLL_MICROSECONDS = 50000 };

/* A test that fails half-way then leaves no server behind. */
static void end_with_test(void *context)
{
    (void)context;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

Live live_start(Sandbox *box, const char *scenario)
{
    g_autofree char *binary =
        g_canonicalize_filename(g_getenv("PGSIM") ? g_getenv("PGSIM") : "build/pgsim", NULL);
    const char *line = IN_SANDBOX "exec \"$0\" measure live.yaml --no-store 2> live.err";
    const char *words[] = {"/bin/sh", "-c", line, binary, NULL};
    Live live = {box, .conninfo =
                          "\"host=$(echo $PWD/" FOLDER ") port=5432 user=pgsim dbname=postgres\""};

    sandbox_write(box, "live.yaml", scenario);
    assert_true(g_spawn_async(sandbox_path(box, "."), (char **)words, NULL,
                              G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, end_with_test,
                              NULL, &live.pgsim, NULL));
    while (sandbox_shell(box, "test -e " FOLDER "/group0.*").status != 0) {
        if (waitpid(live.pgsim, NULL, WNOHANG) != 0)
            fail_msg("pgsim measure ended early: %s", sandbox_read(box, "live.err"));
        g_usleep(POLL_MICROSECONDS);
    }
    live.postmaster =
        (int)strtol(sandbox_shell(box, "cat " FOLDER "/data/postmaster.pid").out, NULL, 10);
    return live;
}

void live_sql(const Live *live, const char *sql)
{
    sandbox_write(live->box, "live.sql", sql);

    Result result =
        sandbox_shell(live->box, "psql -Xq -vON_ERROR_STOP=1 -f live.sql %s", live->conninfo);
    if (result.status != 0)
        fail_msg("psql failed: %s", result.err);
}

int live_stop(const Live *live, int signal_number)
{
    int status = 0;

    kill(live->pgsim, signal_number);
    waitpid(live->pgsim, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool live_left_a_folder(Sandbox *box)
{
    return sandbox_shell(box, "test -e " FOLDER).status == 0;
}
