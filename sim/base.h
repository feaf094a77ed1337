/* Simulated time, and the few macros that every file uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Nanoseconds. */
typedef int64_t Time;

#define MICROSECOND ((Time)1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
/* Later than any event, with room to add a duration. About 73 years. */
#define TIME_NEVER (INT64_MAX / 4)

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
/* Also for a function that only prefetches: GCC takes a call of one for dead code. */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define LENGTH_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer)-offsetof(Type, member)))

enum { HOST_LINE_BYTES = 64 };

/* Has the host fetch its own memory ahead of use. No model notices. */
static ALWAYS_INLINE void host_fetch(const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += HOST_LINE_BYTES)
        __builtin_prefetch((const char *)start + at);
}

/* Builds with PGSIM_CHECKS verify the models' invariants as they run. */
#ifdef PGSIM_CHECKS
#define CHECKS_ENABLED true
#else
#define CHECKS_ENABLED false
#endif

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return larger(low, smaller(value, high));
}

static inline int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* For qsort and bsearch, in ascending order. */
static inline int compare_int64(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static inline double time_in_seconds(Time time)
{
    return (double)time / (double)SECOND;
}

static inline double time_in_ms(Time time)
{
    return (double)time / (double)MILLISECOND;
}

/* The finaliser of splitmix64 (Steele, Lea and Flood): a bijection that scatters neighbours. */
static inline uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}
