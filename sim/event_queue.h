/*
 * The processes that are due to run, earliest first: a tournament tree.
 *
 *                 tree[1]              each node is the smaller of its two children
 *           tree[2]     tree[3]
 *          [4]   [5]   [6]   [7]       leaves: a time and the leaf's own slot, in one word
 *
 * Changing a leaf replays its matches up to the root without a branch. An entry holds a slot only
 * while it is queued, so the depth follows how many are due at once, not how many exist. Ties go
 * to the lower slot, which depends only on what has happened before.
 */
#pragma once

#include "sim/arena.h"

enum { EVENT_SLOT_BITS = 17, MAX_EVENTS = 1 << EVENT_SLOT_BITS };

/* What is left of a word for the time: about 39 hours. Anything later is never due. */
#define EVENT_HORIZON ((Time)(UINT64_MAX >> EVENT_SLOT_BITS))

typedef struct Event {
    int slot; /* -1 while not queued */
} Event;

typedef struct EventQueue {
    Arena *arena;
    uint64_t *tree;
    int leaves;
    Event **events; /* by slot */
    int *free_slots;
    int free_count;
} EventQueue;

void event_queue_init(EventQueue *queue, Arena *arena);
void event_queue_grow(EventQueue *queue);

/* EVENT_HORIZON if the queue is empty. */
static inline Time event_queue_first_time(const EventQueue *queue)
{
    return (Time)(queue->tree[1] >> EVENT_SLOT_BITS);
}

static inline Event *event_queue_first(const EventQueue *queue)
{
    return queue->events[queue->tree[1] & (MAX_EVENTS - 1)];
}

static inline void event_queue_set_slot(EventQueue *queue, int slot, Time time)
{
    uint64_t *tree = queue->tree;
    uint64_t winner = (uint64_t)smaller(time, EVENT_HORIZON) << EVENT_SLOT_BITS | (uint64_t)slot;
    size_t node = (size_t)queue->leaves + (size_t)slot;

    tree[node] = winner;
    for (; node > 1; node /= 2) {
        uint64_t rival = tree[node ^ 1];
        winner = rival < winner ? rival : winner;
        tree[node / 2] = winner;
    }
}

/* Queues the event, or moves it if it is queued already. */
static inline void event_queue_put(EventQueue *queue, Event *event, Time time)
{
    if (event->slot < 0) {
        if (unlikely(queue->free_count == 0))
            event_queue_grow(queue);
        event->slot = queue->free_slots[--queue->free_count];
        queue->events[event->slot] = event;
    }
    event_queue_set_slot(queue, event->slot, time);
}

static inline void event_queue_remove(EventQueue *queue, Event *event)
{
    if (event->slot < 0)
        return;
    event_queue_set_slot(queue, event->slot, EVENT_HORIZON);
    queue->free_slots[queue->free_count++] = event->slot;
    event->slot = -1;
}

/* Removes `leaving` and queues `entering` in one pass. */
static inline void event_queue_replace(EventQueue *queue, Event *leaving, Event *entering,
                                       Time time)
{
    entering->slot = leaving->slot;
    leaving->slot = -1;
    queue->events[entering->slot] = entering;
    event_queue_set_slot(queue, entering->slot, time);
}
