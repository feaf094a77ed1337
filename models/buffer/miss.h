/* Finding a buffer for a page that is not in the pool (BufferAlloc), before 16 and since. */
#pragma once

#include "models/buffer/pool_state.h"

/* Returns the page's buffer, pinned. It is valid only if another process got there first. */
Buffer *buffer_allocate(BufferUser *user, PageTag tag, Ring *ring);

/* The two halves of the newer form. GetVictimBuffer returns a pinned buffer that holds no page. */
Buffer *buffer_take_empty(BufferUser *user, Ring *ring);
Buffer *buffer_assign(BufferUser *user, Buffer *empty, PageTag tag, Ring *ring);
