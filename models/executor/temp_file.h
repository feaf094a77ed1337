/*
 * What a node writes when its rows outgrow work_mem (buffile.c). The pages pass through the
 * kernel's cache, but not through shared buffers or the log. One file stands for all of a node's.
 */
#pragma once

#include "models/executor/node.h"
#include "models/kernel/page_cache.h"

typedef struct TempFile {
    File *file;
    int64_t size;                /* the most bytes that it has held */
    int64_t written_to, read_to; /* in bytes; a node sets them back to go over the file again */
} TempFile;

void temp_file_write(ExecState *exec, TempFile *temp, int64_t bytes);

/* It stops at the end of what has been written. */
void temp_file_read(ExecState *exec, TempFile *temp, int64_t bytes);

/* It may have been left unused, and can then be used again. */
void temp_file_close(ExecState *exec, TempFile *temp, bool failed);

static inline int64_t exec_work_mem(const ExecState *exec)
{
    return exec_settings(exec)->work_mem * 1024;
}

static inline int64_t exec_hash_mem(const ExecState *exec)
{
    return (int64_t)((double)exec_work_mem(exec) * exec_settings(exec)->hash_mem_multiplier);
}

/* A MinimalTuple of the plan's rows. */
static inline int64_t plan_tuple_bytes(const Plan *plan)
{
    return 16 + plan->width;
}

/* The same as a sort or a tuplestore writes it: with its length, and without its padding. */
static inline int64_t plan_taped_bytes(const Plan *plan)
{
    return plan_tuple_bytes(plan) - 6;
}

/* The same as palloc stores it: aligned, after a header. */
static inline int64_t plan_chunk_bytes(const Plan *plan)
{
    return 8 + 8 * divide_up(plan_tuple_bytes(plan), 8);
}

/*
 * A tuplestore that has `count` rows takes its last, or gives back one that it has `stored`. It
 * moves them all to its file when they outgrow work_mem.
 */
void tuplestore_pass_row(ExecState *exec, TempFile *temp, const Plan *plan, int count, bool stored);
