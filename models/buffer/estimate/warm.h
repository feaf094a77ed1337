/*
 * Builds the pool's steady state directly, which a run would need many turns of the clock to reach.
 *
 * clock_chain.h gives each page's chance to be in the pool, for any length of a turn of the hand.
 * That length is then whatever makes the pages fill the pool, as in Che's approximation for LRU.
 */
#pragma once

#include "models/buffer/estimate/heat.h"

/* Called now and then while a pool fills, which takes a while if it is large. It need not return.
 */
typedef struct WarmPulse {
    void (*beat)(void *context); /* or NULL */
    void *context;
} WarmPulse;

/*
 * Fills an empty pool. With no classes, all pages count as equally hot. A page is dirty if it has
 * changed since it came in, and within `since_clean` unless pages are being evicted all the time.
 */
void buffer_pool_warm(BufferPool *pool, HeatClasses classes, Time since_clean, WarmPulse pulse);

/*
 * What a restart and the first connections leave of the system catalogues in an empty pool.
 * Backends then work from caches of their own, so these pages only take up room until the hand
 * removes them.
 */
void buffer_pool_load_catalogs(BufferPool *pool);

/* The same under a fork's number, without making the fork. Returns how many pages that took. */
Block buffer_pool_fill_catalogs(BufferPool *pool, uint32_t fork);

/* In all the forks. */
int64_t buffer_pool_data_pages(const BufferPool *pool);

/* Whether every page of every fork fits. */
bool buffer_pool_holds_everything(const BufferPool *pool);
