/*
 * Read streams (read_stream.c). A scan says through a callback which blocks it will want, and takes
 * their buffers in that order. A stream looks ahead by no more than the one page that it returns,
 * as every scan did before 17, so the callback runs once in each read_stream_next.
 */
#pragma once

#include "models/buffer/pool.h"

typedef struct ReadStream ReadStream;

/* Returns the next block to read, or NO_BLOCK at the end. Simulated time may pass in it. */
typedef Block ReadStreamCallback(void *context);

/* The ring may be NULL. It stays the caller's, as VACUUM uses one ring for several streams. */
ReadStream *read_stream_begin(BufferUser *user, Fork *fork, Ring *ring,
                              ReadStreamCallback *next_block, void *context);

/* Returns the next page pinned, or NULL at the end. The caller releases the pin. */
Buffer *read_stream_next(ReadStream *stream);

void read_stream_end(ReadStream *stream);
