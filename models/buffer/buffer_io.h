/* Reading and writing a buffer's page, and waiting for another process that is doing so. */
#pragma once

#include "models/buffer/pool_state.h"

/* Reads a pinned buffer's page unless another process does it first. Returns whether it did. */
bool buffer_fill(BufferUser *user, Buffer *buffer, const Fork *fork);

/*
 * FlushBuffer: writes the page to the kernel, after its WAL, unless it is clean by then. The caller
 * has it pinned and its content locked. Returns whether it wrote.
 */
bool buffer_flush(BufferUser *user, Buffer *buffer);

/* WaitIO, on a pinned buffer. */
void buffer_wait_for_io(BufferUser *user, Buffer *buffer);
