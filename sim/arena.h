/*
 * Memory that is freed all at once. A simulation takes everything from one arena, so its models
 * need no destructors, and so does a scenario that has been read.
 *
 * Blocks come zeroed. One that is given back is reused for the next request of its size class, so
 * structures that grow and shrink (pages, queues) do not make memory follow the length of a run.
 * Running out of memory ends the program with a message.
 */
#pragma once

#include "sim/base.h"

typedef struct Arena Arena;

Arena *arena_create(void);
void arena_destroy(Arena *arena);

/* Aligned to 16 bytes. A large block costs the host only the pages that are touched. */
void *arena_alloc(Arena *arena, size_t bytes);
/* For a large block that will be used throughout, or from its start on: huge pages spare the TLB.
 * It cannot be released. */
void *arena_alloc_dense(Arena *arena, size_t bytes);
/* `bytes` is what was asked for. NULL is allowed. */
void arena_release(Arena *arena, void *block, size_t bytes);
void *arena_resize(Arena *arena, void *block, size_t old_bytes, size_t new_bytes);
char *arena_copy_text(Arena *arena, const char *text);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc((arena), sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc((arena), sizeof(Type) * (count)))

/* A growable array. All zeros is an empty one. */
#define VECTOR(Type) \
    struct {         \
        Type *items; \
        int count;   \
        int room;    \
    }

/* Returns `items`, moved if need be to make room for `wanted` of them; new ones are zero. */
void *arena_grow(Arena *arena, void *items, int *room, int wanted, size_t item_bytes);

#define VECTOR_RESERVE(arena, vector, wanted)                                                    \
    ((wanted) <= (vector).room                                                                   \
         ? (void)0                                                                               \
         : (void)((vector).items = arena_grow((arena), (vector).items, &(vector).room, (wanted), \
                                              sizeof *(vector).items)))

/* Adds an item and is that item: VECTOR_ADD(arena, pins) = pin. Earlier items may move. */
#define VECTOR_ADD(arena, vector) \
    (*(VECTOR_RESERVE(arena, vector, (vector).count + 1), &(vector).items[(vector).count++]))

#define VECTOR_RELEASE(arena, vector)                                                \
    (arena_release((arena), (vector).items, (vector).room * sizeof *(vector).items), \
     (vector).items = NULL, (void)((vector).count = (vector).room = 0))
