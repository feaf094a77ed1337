/*
 * The 16 MB files of pg_wal: XLogFileInit, RemoveOldXlogFiles, XLOGfileslop, and the checkpoint
 * that their number triggers.
 *
 * A run starts with as many recycled segments as the settings allow, as after a bulk load.
 * Left out: the checkpointer's making one segment ahead of time.
 */
#include "models/wal/wal_state.h"

#include <math.h>
#include <string.h>

enum { SEGMENT_MEGABYTES = WAL_SEGMENT_BYTES >> 20 };

static bool is_sized_by_segments(const Wal *wal)
{
    return wal->instance->mechanisms.checkpoint_trigger == CHECKPOINT_BY_SEGMENTS;
}

/* Before 11 the log was kept back to the checkpoint before the last. */
static bool keeps_prior_cycle(const Wal *wal)
{
    return wal->instance->mechanisms.checkpoint_trigger != CHECKPOINT_ONE_CYCLE;
}

/* How many checkpoint cycles the log spans just before a checkpoint ends. */
static double cycles_kept(const Wal *wal)
{
    return 1 + keeps_prior_cycle(wal) + wal->instance->settings.checkpoint_completion_target;
}

static int64_t most_segments(const Wal *wal)
{
    const Settings *settings = &wal->instance->settings;
    return is_sized_by_segments(wal) ? 2 * settings->checkpoint_segments + 1
                                     : settings->max_wal_size / SEGMENT_MEGABYTES;
}

int64_t wal_checkpoint_segments(const Wal *wal)
{
    if (is_sized_by_segments(wal))
        return wal->instance->settings.checkpoint_segments;
    return larger((int64_t)((double)most_segments(wal) / cycles_kept(wal)), 1);
}

void wal_files_init(Wal *wal)
{
    wal->files.inherited = most_segments(wal);
}

/* Segments are taken a few times a second at most, so the rest may as well move up. */
static File *take_first(File **files, int *count)
{
    File *first = files[0];
    memmove(files, files + 1, --*count * sizeof *files);
    return first;
}

/* Everybody who needs WALWriteLock waits for this. */
static File *create_segment(Proc *self, Wal *wal)
{
    File *file = file_create(wal->page_cache, 0);

    proc_wait_start(self, WAIT_WAL_INIT_WRITE);
    proc_spend(self, proc_costs(self)->file_change);
    for (int page = 0; page < WAL_SEGMENT_PAGES; page++)
        file_write(&self->task, file, page, 1);
    proc_wait_end(self, WAIT_WAL_INIT_WRITE);

    if (wal->instance->settings.fsync) {
        proc_wait_start(self, WAIT_WAL_INIT_SYNC);
        file_sync(&self->task, file);
        proc_wait_end(self, WAIT_WAL_INIT_SYNC);
    }
    wal->instance->stats.wal_segments_created++;
    return file;
}

/* XLogFileInit: a new segment takes a recycled file if there is one. */
File *wal_open_segment(Proc *self, Wal *wal, int64_t segment)
{
    WalFiles *files = &wal->files;
    if (segment == files->oldest + files->in_use.count) {
        File *file;
        if (files->inherited > 0) {
            files->inherited--;
            file = file_create(wal->page_cache, WAL_SEGMENT_PAGES);
        } else if (files->recycled.count > 0) {
            file = take_first(files->recycled.items, &files->recycled.count);
        } else {
            file = create_segment(self, wal);
        }
        VECTOR_ADD(wal->instance->arena, files->in_use) = file;
    }
    PROC_CHECK(self, segment == files->oldest + files->in_use.count - 1);
    return files->in_use.items[segment - files->oldest];
}

/* XLogCheckpointNeeded */
void wal_segment_finished(Proc *self, Wal *wal, int64_t segment)
{
    int64_t redo = (int64_t)wal->redo - wal->assumed_since_redo;
    int64_t finished = divide_up((segment + 1) * WAL_SEGMENT_BYTES - redo, WAL_SEGMENT_BYTES);

    if (wal->request_checkpoint && finished >= wal_checkpoint_segments(wal))
        wal->request_checkpoint(self, wal->checkpoint_context);
}

/* How many files to have, in use or recycled: enough for the next cycle, at the recent rate. */
static int64_t segments_wanted(const Wal *wal, int64_t needed)
{
    if (is_sized_by_segments(wal))
        return needed + most_segments(wal);

    const double margin = 1.1;
    double bytes = margin * cycles_kept(wal) * wal->files.distance_estimate;
    return clamp((int64_t)ceil(bytes / WAL_SEGMENT_BYTES) + 1,
                 wal->instance->settings.min_wal_size / SEGMENT_MEGABYTES, most_segments(wal));
}

/*
 * RemoveOldXlogFiles: renames the files that no recovery needs, or removes them if there are
 * enough.
 */
void wal_recycle_segments(Proc *self, Wal *wal)
{
    WalFiles *files = &wal->files;
    Lsn needed_from = keeps_prior_cycle(wal) ? wal->prior_redo : wal->redo;
    int64_t first_needed = (int64_t)(needed_from / WAL_SEGMENT_BYTES);

    /* The estimate rises at once and falls slowly. */
    double distance = (double)wal->last_cycle_bytes;
    files->distance_estimate = fmax(distance, 0.9 * files->distance_estimate + 0.1 * distance);

    while (files->oldest < first_needed) {
        File *file = take_first(files->in_use.items, &files->in_use.count);
        files->oldest++;
        int64_t needed = files->oldest + files->in_use.count - first_needed;
        int64_t spare = files->inherited + files->recycled.count;
        if (needed + spare < segments_wanted(wal, needed)) {
            VECTOR_ADD(wal->instance->arena, files->recycled) = file;
            proc_spend(self, proc_costs(self)->file_change);
        } else {
            file_remove(&self->task, file);
        }
    }
}
