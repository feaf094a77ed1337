/*
 * Writing pages that nobody is waiting for (SyncOneBuffer), and telling the kernel to pass written
 * pages on to the device early (ScheduleBufferTagForWriteback, IssuePendingWritebacks), so that an
 * fsync or the expiry of a file finds little left to do.
 */
#pragma once

#include "models/buffer/pool_state.h"

/* The cost of locking and unlocking one header in a pass over all of them. */
double header_scan_ns(const BufferPool *pool);

/* Writes the buffer's page if it is dirty, and returns whether it was. Not a use of the page. */
bool write_behind_buffer(BufferUser *user, BufferDescriptor *descriptor);

/* Notes a page just written. Every user->flush_after pages, starts their write-back. */
void write_behind_note(BufferUser *user, PageTag tag);

/* Starts the write-back of all pages noted so far. */
void write_behind_issue(BufferUser *user);
