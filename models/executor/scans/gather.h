/* What the rest of the server may ask about parallel workers. */
#pragma once

#include "models/access/accessor.h"

/* Whether `leader`, or a worker that scans for it, has that buffer pinned. */
bool gather_group_pins(const Accessor *leader, const Buffer *buffer);
