#include "models/transam/window.h"

#include <string.h>

enum { FIRST_ROOM = 256 };

void window_init(Window *window, size_t record_bytes, int64_t first)
{
    *window = (Window){.first = first, .end = first, .record_bytes = record_bytes};
}

void *window_add(Window *window, Arena *arena)
{
    if (unlikely(window->end - window->first == window->room)) {
        Window old = *window;
        window->room = larger(2 * old.room, FIRST_ROOM);
        window->records = arena_alloc(arena, window->room * window->record_bytes);
        for (int64_t number = old.first; number < old.end; number++)
            memcpy(window_at(window, number), window_at(&old, number), old.record_bytes);
        arena_release(arena, old.records, old.room * old.record_bytes);
    }
    return window_at(window, window->end++);
}
