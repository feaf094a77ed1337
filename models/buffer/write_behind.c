#include "models/buffer/write_behind.h"

#include "models/buffer/buffer_io.h"
#include "models/buffer/pin.h"

#include <stdlib.h>

double header_scan_ns(const BufferPool *pool)
{
    const Machine *machine = pool->instance->machine;
    return machine_scan_line_ns(machine, (double)pool->size * CACHE_LINE_BYTES) +
           2 * machine->costs.atomic_local;
}

/* SyncOneBuffer */
bool write_behind_buffer(BufferUser *user, BufferDescriptor *descriptor)
{
    if (!(descriptor->flags & BUFFER_DIRTY))
        return false;
    PageTag tag = descriptor->tag;
    Buffer *buffer = buffer_pin_locked(user, descriptor);
    buffer_lock(user, buffer, LW_SHARED);
    buffer_flush(user, buffer, NULL);
    buffer_unlock_release(user, buffer);
    write_behind_note(user, tag);
    return true;
}

/* ScheduleBufferTagForWriteback */
void write_behind_note(BufferUser *user, PageTag tag)
{
    const Instance *instance = user->pool->instance;
    if (user->flush_after == 0 || !instance->settings.fsync)
        return;
    VECTOR_ADD(instance->arena, user->written) = tag;
    if (user->written.count >= user->flush_after)
        write_behind_issue(user);
}

/* IssuePendingWritebacks */
void write_behind_issue(BufferUser *user)
{
    PageTag *tags = user->written.items;
    int count = user->written.count;
    if (count == 0)
        return;

    qsort(tags, count, sizeof *tags, page_tag_compare);
    proc_wait_start(user->proc, WAIT_DATA_FILE_FLUSH);
    /* Neighbours go in one call. */
    for (int first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && tags[last + 1].fork == tags[last].fork &&
               tags[last + 1].block <= tags[last].block + 1)
            last++;
        file_start_writeback(&user->proc->task, user->pool->forks.items[tags[first].fork]->file,
                             tags[first].block, (int)(tags[last].block - tags[first].block) + 1);
    }
    proc_wait_end(user->proc, WAIT_DATA_FILE_FLUSH);
    user->written.count = 0;
}
