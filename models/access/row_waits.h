/* The time spent waiting for a table's rows, and the rows with most of it, for the diagnosis. */
#pragma once

#include "sim/base.h"

typedef struct RowWait {
    int64_t datum; /* of the table's first kept column */
    Time wait_ns;  /* since it has had its slot, so at most the truth */
} RowWait;

typedef struct RowWaits {
    Time wait_ns;
    RowWait rows[8];
} RowWaits;

/* A row that has no slot takes the lightest one. */
static inline void row_waits_add(RowWaits *waits, int64_t datum, Time wait_ns)
{
    RowWait *slot = &waits->rows[0];
    for (int i = 1; i < LENGTH_OF(waits->rows) && slot->datum != datum; i++)
        if (waits->rows[i].datum == datum || waits->rows[i].wait_ns < slot->wait_ns)
            slot = &waits->rows[i];
    *slot = (RowWait){datum, wait_ns + (slot->datum == datum ? slot->wait_ns : 0)};
    waits->wait_ns += wait_ns;
}

static inline const RowWait *row_waits_hottest(const RowWaits *waits)
{
    const RowWait *hottest = &waits->rows[0];
    for (int i = 1; i < LENGTH_OF(waits->rows); i++)
        if (waits->rows[i].wait_ns > hottest->wait_ns)
            hottest = &waits->rows[i];
    return hottest;
}
