/*
 * Asynchronous reads (storage/aio). A read stream claims some buffers and hands them over as one
 * read. io_method decides who carries it out, and that process also verifies the checksums and
 * makes the buffers valid. To wait for a read is to wait for its last buffer (buffer_io.h).
 *
 * Left out: direct I/O, and reads that fail or come up short.
 */
#pragma once

#include "models/buffer/pool_state.h"

/* Stages the read of claimed buffers, which the caller keeps pinned until they are valid. */
void aio_stage(BufferUser *user, const Fork *fork, Buffer *const *buffers, int count);

/* pgaio_submit_staged. A process must do this before it waits for anything that may wait for it. */
void aio_submit(BufferUser *user);

/* pgaio_uring_wait_one: completes the buffer's `uring_read`, whichever process has issued it. */
void aio_collect(BufferUser *user, Buffer *buffer);
