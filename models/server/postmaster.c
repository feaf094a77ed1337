#include "models/server/postmaster.h"

struct Postmaster {
    Proc proc;
    Signal signal;
    PendingFork *first, *last;
};

static void postmaster_main(void *argument)
{
    Postmaster *postmaster = argument;
    Task *self = &postmaster->proc.task;

    for (;;) {
        postmaster->signal = false;
        while (postmaster->first) {
            PendingFork *pending = postmaster->first;
            postmaster->first = pending->next;
            task_spend_about(self, self->machine->costs.process_fork);
            task_signal(self, pending->backend, &pending->forked);
        }
        task_wait(self, &postmaster->signal, TIME_NEVER);
    }
}

Postmaster *postmaster_start(Instance *instance)
{
    Postmaster *postmaster = ARENA_NEW(instance->arena, Postmaster);
    proc_start(&postmaster->proc, instance, NULL, 0, postmaster_main, postmaster);
    postmaster->proc.task.title = "postmaster";
    return postmaster;
}

void postmaster_connect(Task *client, Postmaster *postmaster, PendingFork *pending)
{
    task_prepare_signal(client, &postmaster->proc.task);
    pending->next = NULL;
    *(postmaster->first ? &postmaster->last->next : &postmaster->first) = pending;
    postmaster->last = pending;
    task_deliver_signal(client, &postmaster->proc.task, &postmaster->signal);
}
