/* Advisory locks (lockfuncs.c): heavyweight locks on a number that the application chooses. */
#include "models/server/session.h"

/* One key of 64 bits, or two of 32, which never conflict with it. */
static LockTag advisory_tag(const Value *keys, int count)
{
    uint64_t low = (uint64_t)keys[count - 1].integer;
    uint64_t high = count == 1 ? low >> 32 : (uint64_t)keys[0].integer;
    return (LockTag){LOCK_TAG_ADVISORY, (uint32_t)low, (uint32_t)high, (uint32_t)count};
}

Value advisory_call(Session *session, const Routine *function, const Value *keys, int count)
{
    Accessor *self = &session->accessor;

    if (function->kind == ROUTINE_ADVISORY_UNLOCK_ALL) {
        lock_release_session(self->locker);
        return value_null();
    }
    LockTag tag = advisory_tag(keys, count);
    if (function->kind == ROUTINE_ADVISORY_UNLOCK)
        return value_bool(lock_release_for_session(self->locker, tag, function->mode));

    if (!function->tries)
        accessor_lock(self, tag, function->mode);
    else if (lock_acquire(self->locker, tag, function->mode, false) != LOCK_GRANTED)
        return value_bool(false);
    if (function->for_session)
        lock_keep_for_session(self->locker, tag, function->mode);
    return value_bool(true);
}
