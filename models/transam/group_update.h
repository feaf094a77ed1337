/*
 * The lock-free list behind ProcArrayGroupClearXid and TransactionGroupUpdateXidStatus. Those who
 * find the lock taken join it. The first of them leads: it waits for the lock and does everyone's
 * work, while the others sleep and never take the lock.
 */
#pragma once

#include "models/locks/lwlock.h"

typedef struct GroupMember GroupMember;

/* Part of a struct, on the member's stack, that says what it wants done. */
struct GroupMember {
    GroupMember *next;
    Proc *proc;
};

/* All zeros is an empty group. */
typedef struct UpdateGroup {
    CacheLine line;
    GroupMember *newest;
    const Proc *leader; /* of those in the list */
} UpdateGroup;

typedef void GroupWork(Proc *leader, GroupMember *member);

/* Returns once `work` has been done for the member, by somebody who held `lock` exclusively. */
void group_update(Proc *self, UpdateGroup *group, GroupMember *member, LWLock *lock,
                  GroupWork *work, WaitEvent follower_wait);
