/* Sweeps through a real one-node Slurm, and through GNU parallel. */
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <unistd.h>

/* Syntax to Slurm and to a shell. Its command would make the file `ran`. */
#define FOLDER "a %j 'b $(>ran)"

static Sandbox *with_sweep(void)
{
    Sandbox *box = sandbox_create();

    sandbox_write(box, FOLDER "/sweep.yaml",
                  "database: {scale: 1}\n"
                  "workload: [{transactions: 200, scripts: [{builtin: select-only}]}]\n"
                  "sweep: {workload.main.clients: [1, 2, 3, 4, 5], postgres.version: [13, 17]}\n");
    return box;
}

static void skip_unless_root(void)
{
    if (geteuid() != 0)
        skip();
}

static const char *shell(Sandbox *box, const char *line)
{
    Result result = sandbox_shell(box, "PATH=${PGSIM%%/*}:$PATH; cd a* && %s", line);

    if (result.status != 0)
        fail_msg("%s exited with %d: %s", line, result.status, result.err);
    return result.out;
}

static void assert_same_as_one_machine(Sandbox *box)
{
    assert_string_equal(shell(box, "pgsim show --format json"),
                        shell(box, "pgsim run sweep.yaml --no-store --format json"));
}

TEST(a_job_array_and_its_merge_equal_one_machine)
{
    skip_unless_root();
    g_autoptr(Sandbox) box = with_sweep();

    sandbox_write(box, FOLDER "/submit",
                  "pgsim run sweep.yaml --slurm --slurm-jobs 3 --slurm-option=--time=5 "
                  "--set 'description=`>ran`\n#SBATCH --partition=none'");
    assert_contains(shell(box, "$TREE/tests/slow/with-slurm sh submit"), "shards 1-3 of 3");
    assert_contains(shell(box, "cat pgsim.db.shards/*/merge.log"), "10 of 10 points");
    assert_same_as_one_machine(box);
    assert_string_equal(shell(box, "find .. -name ran"), "");
}

TEST(a_cancelled_shard_is_named_and_can_be_rerun_alone)
{
    skip_unless_root();
    g_autoptr(Sandbox) box = with_sweep();

    sandbox_write(box, FOLDER "/submit",
                  "set -e\n"
                  "pgsim run sweep.yaml --slurm --slurm-jobs 3 --slurm-option=--hold\n"
                  "scancel 1_2\n"
                  "scontrol release jobname=pgsim\n");
    shell(box, "$TREE/tests/slow/with-slurm sh submit");
    const char *log = shell(box, "cat pgsim.db.shards/*/merge.log");
    assert_contains(log, "lost shards: 2 (of 3)");
    assert_contains(log, "again: pgsim run sweep.yaml --shard 2/3\n");

    shell(box, "$TREE/tests/slow/with-slurm pgsim run sweep.yaml --shard 2/3 --slurm");
    assert_same_as_one_machine(box);
}

TEST(the_manuals_line_for_gnu_parallel_equals_one_machine)
{
    g_autoptr(Sandbox) box = with_sweep();

    shell(box, "grep -A1 '^parallel ' $TREE/docs/clusters.md | PARALLEL_HOME=$PWD sh -e");
    assert_same_as_one_machine(box);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_array_and_its_merge_equal_one_machine),
        cmocka_unit_test(a_cancelled_shard_is_named_and_can_be_rerun_alone),
        cmocka_unit_test(the_manuals_line_for_gnu_parallel_equals_one_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
