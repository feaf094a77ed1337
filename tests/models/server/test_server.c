/* Two servers under one engine, each on a machine of its own. */
#include "models/server/server.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

static void ask_for_checkpoint(Proc *self, void *argument)
{
    const Server *server = argument;
    checkpointer_request_and_wait(self, server->checkpointer);
}

TEST(checkpoint_counts_only_on_its_own_server_and_machine)
{
    Rig rig;
    rig_init(&rig, "17");
    Instance *busy = rig_start(&rig);
    Machine *other = machine_create(rig.arena, busy->machine->engine, &rig.profile, 1, true);
    Instance *quiet = instance_create(other, &rig.mechanisms, &rig.settings, &rig.error);
    Instance *instances[] = {quiet, busy};
    const Schema schema = {0};
    Server *server = NULL;

    for (int i = 0; i < LENGTH_OF(instances); i++) {
        instances[i]->machine->page_cache = page_cache_create(instances[i]->machine, 0);
        server = server_create(instances[i], &schema, false);
        server_start(server, false, 0);
    }
    rig_spawn(&rig, SECOND, ask_for_checkpoint, server);
    rig_run(&rig);

    assert_int_equal(busy->stats.checkpoints_req, 1);
    assert_true(busy->machine->stats->device_flushes > 0);
    assert_int_equal(quiet->stats.checkpoints_req, 0);
    assert_int_equal(quiet->machine->stats->device_flushes, 0);
    rig_destroy(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checkpoint_counts_only_on_its_own_server_and_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
