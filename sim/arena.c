#include "sim/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Sizes are rounded up to 16 bytes as far as FINE_LIMIT, then to powers of two. */
enum {
    GRAIN = 16,
    FINE_LIMIT = 1024,
    FINE_CLASSES = FINE_LIMIT / GRAIN + 1,
    COARSE_CLASSES = 6,
    LARGEST_CLASS_BYTES = FINE_LIMIT << COARSE_CLASSES,
    FIRST_CHUNK_BYTES = 2 * LARGEST_CLASS_BYTES,
    HUGE_PAGE_BYTES = 2 << 20,
    LARGEST_CHUNK_BYTES = 32 << 20,
};

typedef struct Mapping {
    struct Mapping *next;
    void *start;
    size_t bytes;
} Mapping;

typedef struct FreeBlock {
    struct FreeBlock *next;
} FreeBlock;

struct Arena {
    char *cursor, *limit; /* what is left of the newest chunk */
    size_t next_chunk_bytes;
    Mapping *mappings; /* chunks, and blocks too large for a class */
    FreeBlock *released[FINE_CLASSES + COARSE_CLASSES];
};

static _Noreturn void out_of_memory(size_t bytes)
{
    fprintf(stderr,
            "pgsim: out of memory: the system refused %zu more bytes. Beyond its pool and clients, "
            "a run grows with the rows that it loads and writes; shorten it, or raise ulimit -v\n",
            bytes);
    _Exit(1);
}

static void *map(Arena *arena, size_t bytes)
{
    Mapping *mapping = malloc(sizeof *mapping);
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!mapping || start == MAP_FAILED)
        out_of_memory(bytes);
    *mapping = (Mapping){arena->mappings, start, bytes};
    arena->mappings = mapping;
    return start;
}

static void unmap(Mapping **link)
{
    Mapping *mapping = *link;
    *link = mapping->next;
    ASAN_UNPOISON_MEMORY_REGION(mapping->start, mapping->bytes);
    munmap(mapping->start, mapping->bytes);
    free(mapping);
}

Arena *arena_create(void)
{
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        out_of_memory(sizeof *arena);
    arena->next_chunk_bytes = FIRST_CHUNK_BYTES;
    return arena;
}

void arena_destroy(Arena *arena)
{
    while (arena && arena->mappings)
        unmap(&arena->mappings);
    free(arena);
}

static int size_class(size_t bytes, size_t *rounded)
{
    if (bytes <= FINE_LIMIT) {
        int grains = (int)larger(1, divide_up(bytes, GRAIN));
        *rounded = (size_t)grains * GRAIN;
        return grains;
    }
    int doublings = 64 - __builtin_clzll((bytes - 1) / FINE_LIMIT);
    *rounded = (size_t)FINE_LIMIT << doublings;
    return FINE_CLASSES + doublings - 1;
}

static void add_chunk(Arena *arena)
{
    size_t bytes = arena->next_chunk_bytes;
    arena->cursor = map(arena, bytes);
    arena->limit = arena->cursor + bytes;
    arena->next_chunk_bytes = smaller(2 * bytes, LARGEST_CHUNK_BYTES);
    /* A chunk is filled from end to end, so huge pages waste nothing and spare most page faults. */
    madvise(arena->cursor, bytes, MADV_HUGEPAGE);
    ASAN_POISON_MEMORY_REGION(arena->cursor, bytes);
}

void *arena_alloc(Arena *arena, size_t bytes)
{
    if (bytes > LARGEST_CLASS_BYTES)
        return map(arena, bytes);

    size_t rounded;
    FreeBlock **released = &arena->released[size_class(bytes, &rounded)];
    FreeBlock *block = *released;
    if (block) {
        ASAN_UNPOISON_MEMORY_REGION(block, larger(bytes, sizeof *block));
        *released = block->next;
        return memset(block, 0, bytes);
    }

    if ((size_t)(arena->limit - arena->cursor) < rounded)
        add_chunk(arena);
    void *fresh = arena->cursor;
    arena->cursor += rounded;
    ASAN_UNPOISON_MEMORY_REGION(fresh, bytes);
    return fresh;
}

void *arena_alloc_dense(Arena *arena, size_t bytes)
{
    if (bytes < HUGE_PAGE_BYTES / 4)
        return arena_alloc(arena, bytes);
    size_t whole_pages = divide_up(bytes, HUGE_PAGE_BYTES) * HUGE_PAGE_BYTES;
    char *start = map(arena, whole_pages + HUGE_PAGE_BYTES);
    start += -(uintptr_t)start % HUGE_PAGE_BYTES;
    madvise(start, whole_pages, MADV_HUGEPAGE);
    return start;
}

void arena_release(Arena *arena, void *block, size_t bytes)
{
    if (!block)
        return;
    if (bytes > LARGEST_CLASS_BYTES) {
        Mapping **link = &arena->mappings;
        while ((*link)->start != block)
            link = &(*link)->next;
        unmap(link);
        return;
    }

    size_t rounded;
    FreeBlock **released = &arena->released[size_class(bytes, &rounded)];
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof(FreeBlock));
    ((FreeBlock *)block)->next = *released;
    *released = block;
    ASAN_POISON_MEMORY_REGION(block, rounded);
}

void *arena_resize(Arena *arena, void *block, size_t old_bytes, size_t new_bytes)
{
    void *moved = arena_alloc(arena, new_bytes);
    if (block)
        memcpy(moved, block, smaller(old_bytes, new_bytes));
    arena_release(arena, block, old_bytes);
    return moved;
}

void *arena_grow(Arena *arena, void *items, int *room, int wanted, size_t item_bytes)
{
    size_t old_bytes = *room * item_bytes;
    *room = (int)clamp(2 * (int64_t)*room, larger(wanted, 4), INT32_MAX);
    return arena_resize(arena, items, old_bytes, *room * item_bytes);
}

char *arena_copy_text(Arena *arena, const char *text)
{
    size_t bytes = strlen(text) + 1;
    return memcpy(arena_alloc(arena, bytes), text, bytes);
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_alloc(arena, bytes);
    va_start(arguments, format);
    vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}
