/* Loops, formatting and clean-up that all the code outside the simulator shares. */
#pragma once

#include "sim/arena.h"

#include <glib.h>
#include <stdarg.h>

/*
 * Loops over a VECTOR, which may grow meanwhile: `foreach (const Cell, cell, study->cells)` points
 * `cell` at each item in turn. foreach_ptr is for a vector of pointers, and gives each pointer. The
 * outer loop only declares the variable, and runs once.
 */
#define foreach(Type, item, vector) FOREACH_AS(Type, item, vector, &)
#define foreach_ptr(Type, item, vector) FOREACH_AS(Type, item, vector, )
#define FOREACH_AS(Type, item, vector, address_of)                                             \
    for (Type *item = NULL, **item##_once = &item; item##_once; item##_once = NULL)            \
        for (int item##_at = 0;                                                                \
             item##_at < (vector).count && (item = address_of(vector).items[item##_at], true); \
             item##_at++)

/* Adds a copy of each item of the vector `from` to the vector `to`. */
#define VECTOR_ADD_ALL(arena, to, from)                      \
    for (int from_at = 0; from_at < (from).count; from_at++) \
    VECTOR_ADD(arena, to) = (from).items[from_at]

/* Sets `text` to the formatted arguments after `format`, until the end of the scope. */
#define FORMATTED(text, format)                                  \
    va_list arguments;                                           \
    va_start(arguments, format);                                 \
    g_autofree char *text = g_strdup_vprintf(format, arguments); \
    va_end(arguments)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_destroy)
