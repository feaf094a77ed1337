#include "models/transam/group_update.h"

#include "models/transam/scanned_array.h"

void group_update(Proc *self, UpdateGroup *group, GroupMember *member, LWLock *lock,
                  GroupWork *work, WaitEvent follower_wait)
{
    *member = (GroupMember){.next = group->newest, .proc = self};
    group->newest = member;
    if (!member->next)
        group->leader = self;
    const Proc *leader = group->leader;
    cache_line_write(&self->task, &group->line);

    if (member->next) {
        proc_sleep_behind(self, leader, follower_wait);
        return;
    }

    /* The leader takes the list only once it has the lock, so the group grows while it waits. */
    lwlock_acquire(self, lock, LW_EXCLUSIVE);
    cache_line_write(&self->task, &group->line);
    GroupMember *members = group->newest;
    group->newest = NULL;
    for (member = members; member; member = member->next) {
        /* The list leads through each member's PGPROC, of which the work then needs more. */
        if (member->proc != self) {
            task_stall(&self->task,
                       (Time)machine_transfer_ns(self->task.machine, member->proc->task.core,
                                                 self->task.core));
            pay_for_foreign_lines(self, 1);
        }
        work(self, member);
    }
    lwlock_release(self, lock);

    while (members) {
        /* A member's entry goes with its stack frame once it is awake. */
        Proc *follower = members->proc;
        members = members->next;
        if (follower != self)
            proc_wake(self, follower);
    }
}
