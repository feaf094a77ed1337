/*
 * Truncating and removing a relation's files (smgrtruncate, smgrdounlinkall), and first dropping
 * their pages from the pool, dirty or not (DropRelationBuffers, DropRelationsAllBuffers).
 *
 * The pages are found by a scan of every buffer header, or in recovery, where a file's cached size
 * can be trusted, by a lookup of each block, as the `drop_buffers` switch says. The time that this
 * takes, without the files', goes into stats.drop_buffers_ns. The caller has the relations locked
 * exclusively, and none of their pages pinned.
 *
 * Left out: the scan that recovery falls back on when it has not cached a fork's size yet.
 */
#pragma once

#include "models/buffer/pool.h"

typedef struct ForkCut {
    Fork *fork;
    Block kept; /* blocks */
} ForkCut;

/* Shortens some forks of one relation, and sets their `blocks`. */
void buffer_truncate_forks(BufferUser *user, const ForkCut *cuts, int count, bool in_recovery);

/* Removes all the forks that a transaction has dropped, of any relations, and sets `dropped`. */
void buffer_drop_forks(BufferUser *user, Fork *const *forks, int count, bool in_recovery);
