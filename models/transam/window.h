/*
 * Records for a range of numbers that slides upwards, such as the XIDs that anyone can still ask
 * about. It is the simulator's own bookkeeping, and stands for nothing in PostgreSQL.
 */
#pragma once

#include "sim/arena.h"

typedef struct Window {
    int64_t first, end; /* raising `first` forgets records */
    int64_t room;       /* a power of two */
    size_t record_bytes;
    char *records;
} Window;

void window_init(Window *window, size_t record_bytes, int64_t first);

/* Adds the record numbered `end`, for the caller to fill in. Earlier records may move. */
void *window_add(Window *window, Arena *arena);

static inline bool window_holds(const Window *window, int64_t number)
{
    return number >= window->first && number < window->end;
}

static inline void *window_at(const Window *window, int64_t number)
{
    return window->records + (number & (window->room - 1)) * window->record_bytes;
}
