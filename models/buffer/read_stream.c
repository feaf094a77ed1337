#include "models/buffer/read_stream.h"

struct ReadStream {
    BufferUser *user;
    Fork *fork;
    Ring *ring;
    ReadStreamCallback *next_block;
    void *context;
};

ReadStream *read_stream_begin(BufferUser *user, Fork *fork, Ring *ring,
                              ReadStreamCallback *next_block, void *context)
{
    ReadStream *stream = ARENA_NEW(user->pool->instance->arena, ReadStream);
    *stream = (ReadStream){user, fork, ring, next_block, context};
    return stream;
}

Buffer *read_stream_next(ReadStream *stream)
{
    Block block = stream->next_block(stream->context);
    return block == NO_BLOCK ? NULL : buffer_read(stream->user, stream->fork, block, stream->ring);
}

void read_stream_end(ReadStream *stream)
{
    arena_release(stream->user->pool->instance->arena, stream, sizeof *stream);
}
