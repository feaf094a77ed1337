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
        if (member->proc != self)
            pay_for_foreign_lines(self, 1);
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
