/*
 * Random streams: xoroshiro128++ (Blackman and Vigna), inline because a draw is on the path of
 * every event. A stream is fixed by the run's seed and by whose it is, never by the order in which
 * streams are made or used.
 */
#pragma once

#include "sim/base.h"

typedef struct Random {
    uint64_t state[2];
} Random;

/* The stream of `member` (a client, a process) within `family` (a group, a purpose). */
static inline Random random_stream(uint64_t seed, uint64_t family, uint64_t member)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t key = scramble(scramble(scramble(seed + golden) + family) + member);
    return (Random){{scramble(key + golden), scramble(key + 2 * golden)}};
}

static inline uint64_t rotate_left(uint64_t bits, int by)
{
    return bits << by | bits >> (64 - by);
}

static inline uint64_t random_bits(Random *random)
{
    uint64_t first = random->state[0];
    uint64_t mixed = random->state[1] ^ first;
    uint64_t result = rotate_left(first + random->state[1], 17) + first;
    random->state[0] = rotate_left(first, 49) ^ mixed ^ mixed << 21;
    random->state[1] = rotate_left(mixed, 28);
    return result;
}

/* Uniform in [0, 1). */
static inline double random_unit(Random *random)
{
    return (double)(int64_t)(random_bits(random) >> 11) * 0x1p-53;
}

/* Uniform in [0, count), with a bias of at most count / 2^64. */
static inline uint64_t random_below(Random *random, uint64_t count)
{
    return (uint64_t)((unsigned __int128)random_bits(random) * count >> 64);
}
