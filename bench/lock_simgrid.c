/* lock.h's model on SimGrid, with its default contexts. Run it from the top of the tree. */
#include "bench/lock.h"

#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/mutex.h>

/* An actor's function takes only text. */
static LockModel model;
static sg_mutex_t lock;

static void work(__attribute__((unused)) int count, __attribute__((unused)) char **arguments)
{
    while (model_goes_on(&model)) {
        sg_actor_sleep_for(model_think_ns(&model) / SECOND);
        sg_mutex_lock(lock);
        sg_actor_sleep_for(model_hold_ns(&model, simgrid_get_clock() * SECOND) / SECOND);
        sg_mutex_unlock(lock);
    }
}

int main(int count, char **arguments)
{
    simgrid_init(&count, arguments);
    model = model_from_arguments(count, arguments);
    simgrid_load_platform("bench/platform.xml");
    lock = sg_mutex_init();
    for (int i = 0; i < model.processes; i++)
        sg_actor_create("worker", sg_host_by_name("host"), work, 0, NULL);

    clock_t began = clock();
    simgrid_run();
    model_report(&model, began);
    sg_mutex_destroy(lock);
    return 0;
}
