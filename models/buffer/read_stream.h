/*
 * Read streams (read_stream.c). A scan says through a callback which blocks it will want, and takes
 * their buffers in that order. The stream pins pages ahead of the scan, and reads neighbours that
 * are missing with one call. It looks further ahead after each read, and less far after each hit.
 *
 * Where the release has no stream for a kind of scan, the same interface reads one page at a time,
 * after telling the kernel of later ones if that scan did so.
 *
 * Left out: streams on temporary tables, whose pages are read one at a time.
 */
#pragma once

#include "models/buffer/pool.h"

typedef struct ReadStream ReadStream;

typedef enum StreamKind {
    STREAM_SEQ_SCAN,
    STREAM_BITMAP_SCAN,
    STREAM_ANALYZE,
    STREAM_HEAP_VACUUM,
    STREAM_INDEX_VACUUM
} StreamKind;

/*
 * Returns the next block to read, or NO_BLOCK at the end. It runs ahead of the scan. Simulated time
 * may pass in it, but only ANALYZE and VACUUM may sleep there.
 */
typedef Block ReadStreamCallback(void *context);

/* The ring may be NULL. It stays the caller's, as VACUUM uses one ring for several streams. */
ReadStream *read_stream_begin(BufferUser *user, StreamKind kind, Fork *fork, Ring *ring,
                              ReadStreamCallback *next_block, void *context);

/*
 * Returns the next page pinned, and the caller releases the pin. At the end it returns NULL, and a
 * further call asks the callback afresh.
 */
Buffer *read_stream_next(ReadStream *stream);

/* Finishes the reads of the pages that it has looked ahead to, and releases them. */
void read_stream_end(ReadStream *stream);
