#include "sim/event_queue.h"

#include <assert.h>
#include <string.h>

void event_queue_init(EventQueue *queue, Arena *arena)
{
    *queue = (EventQueue){.arena = arena};
    event_queue_grow(queue);
}

void event_queue_grow(EventQueue *queue)
{
    Arena *arena = queue->arena;
    int old = queue->leaves;
    int leaves = old ? 2 * old : 2;
    assert(leaves <= MAX_EVENTS);

    uint64_t *tree = ARENA_ARRAY(arena, uint64_t, 2 * leaves);
    memset(tree, 0xff, sizeof *tree * 2 * leaves);
    for (int slot = 0; slot < old; slot++)
        tree[leaves + slot] = queue->tree[old + slot];
    for (size_t node = leaves - 1; node > 0; node--)
        tree[node] = tree[2 * node] < tree[2 * node + 1] ? tree[2 * node] : tree[2 * node + 1];

    arena_release(arena, queue->tree, sizeof *tree * 2 * old);
    queue->tree = tree;
    queue->leaves = leaves;
    queue->events =
        arena_resize(arena, queue->events, sizeof(Event *) * old, sizeof(Event *) * leaves);
    queue->free_slots =
        arena_resize(arena, queue->free_slots, sizeof(int) * old, sizeof(int) * leaves);
    for (int slot = leaves - 1; slot >= old; slot--)
        queue->free_slots[queue->free_count++] = slot;
}
