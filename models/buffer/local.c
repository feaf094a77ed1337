#include "models/buffer/local.h"

static uint64_t key_of(PageTag tag)
{
    return (uint64_t)tag.fork << 32 | tag.block;
}

/* GetLocalVictimBuffer: a clock sweep, which has no free list. */
static Buffer *take_victim(BufferUser *user, LocalBuffers *local)
{
    Proc *self = user->proc;
    Arena *arena = self->instance->arena;

    if (local->buffers.count < self->instance->settings.temp_buffers) {
        Buffer *buffer = VECTOR_ADD(arena, local->buffers) = ARENA_NEW(arena, Buffer);
        buffer->descriptor = ARENA_NEW(arena, BufferDescriptor);
        lwlock_init(&buffer->content, WAIT_BUFFER_CONTENT);
        return buffer;
    }
    for (int pinned = 0; pinned < local->buffers.count;) {
        Buffer *buffer = local->buffers.items[local->hand];
        BufferDescriptor *descriptor = buffer->descriptor;
        local->hand = (local->hand + 1) % local->buffers.count;
        pinned = buffer->pins > 0 ? pinned + 1 : 0;
        if (buffer->pins > 0)
            continue;
        if (descriptor->usage > 0) {
            descriptor->usage--;
            continue;
        }
        if (descriptor->flags & BUFFER_DIRTY) {
            proc_wait_start(self, WAIT_DATA_FILE_WRITE);
            file_write(&self->task, user->pool->forks.items[descriptor->tag.fork]->file,
                       descriptor->tag.block, 1);
            proc_wait_end(self, WAIT_DATA_FILE_WRITE);
        }
        return buffer;
    }
    instance_fail(self, "no empty local buffer available; raise temp_buffers");
}

/* The table is never cleaned: an entry counts only if its buffer still has the page. */
static Buffer *find_or_assign(BufferUser *user, Fork *fork, Block block, bool *found)
{
    Arena *arena = user->proc->instance->arena;
    PageTag tag = {fork->number, block};
    Buffer *buffer = map_get(&fork->local->by_tag, key_of(tag)).pointer;

    proc_spend(user->proc, proc_costs(user->proc)->buffer_lookup);
    *found = buffer && page_tag_equal(buffer->descriptor->tag, tag);
    if (!*found) {
        buffer = take_victim(user, fork->local);
        *buffer->descriptor = (BufferDescriptor){tag, .flags = BUFFER_VALID};
        map_place(&fork->local->by_tag, arena, key_of(tag))->pointer = buffer;
    }

    /* PinLocalBuffer */
    buffer->reused = *found;
    if (buffer->pins > 0) {
        buffer_pin_again(user, buffer);
        return buffer;
    }
    buffer->pins = 1;
    user->pool->buffers_pinned++;
    VECTOR_ADD(arena, user->pins) = (PrivatePin){buffer, 1};
    buffer->descriptor->usage += buffer->descriptor->usage < POSTGRES_MAX_USAGE_COUNT;
    return buffer;
}

Buffer *local_buffer_read(BufferUser *user, Fork *fork, Block block, bool *hit)
{
    Buffer *buffer = find_or_assign(user, fork, block, hit);

    if (!*hit) {
        proc_wait_start(user->proc, WAIT_DATA_FILE_READ);
        file_read(&user->proc->task, fork->file, block);
        proc_wait_end(user->proc, WAIT_DATA_FILE_READ);
    }
    return buffer;
}

Buffer *local_buffer_extend(BufferUser *user, Fork *fork, int count)
{
    Proc *self = user->proc;
    bool found;
    Buffer *first = find_or_assign(user, fork, fork->blocks, &found);

    for (int i = 1; i < count; i++)
        buffer_release(user, find_or_assign(user, fork, fork->blocks + i, &found));
    proc_spend(self, count * proc_costs(self)->page_zero);
    proc_wait_start(self, WAIT_DATA_FILE_EXTEND);
    file_write(&self->task, fork->file, fork->blocks, count);
    proc_wait_end(self, WAIT_DATA_FILE_EXTEND);
    fork->blocks += count;
    buffer_lock(user, first, LW_EXCLUSIVE);
    return first;
}

void local_buffers_drop(BufferUser *user, const Fork *fork, Block first)
{
    const LocalBuffers *local = fork->local;

    proc_spend(user->proc, (double)user->proc->instance->settings.temp_buffers *
                               proc_costs(user->proc)->buffer_header_check);
    for (int i = 0; i < local->buffers.count; i++) {
        BufferDescriptor *descriptor = local->buffers.items[i]->descriptor;
        if (descriptor->tag.fork == fork->number && descriptor->tag.block >= first)
            *descriptor = (BufferDescriptor){0};
    }
}
