#include "models/language/hashes.h"

#include "sim/random.h"

#define MURMUR_MULTIPLIER UINT64_C(0xc6a4a7935bd1e995)
#define FNV_OFFSET_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)
#define SPLITMIX_STEP UINT64_C(0x9e3779b97f4a7c15)

enum { MURMUR_SHIFT = 47, PERMUTE_ROUNDS = 6 };

static uint64_t murmur_fold(uint64_t bits)
{
    return bits ^ bits >> MURMUR_SHIFT;
}

int64_t pgbench_hash_murmur2(int64_t value, int64_t seed)
{
    uint64_t block = murmur_fold((uint64_t)value * MURMUR_MULTIPLIER) * MURMUR_MULTIPLIER;
    uint64_t hash = ((uint64_t)seed ^ sizeof value * MURMUR_MULTIPLIER ^ block) * MURMUR_MULTIPLIER;
    return (int64_t)murmur_fold(murmur_fold(hash) * MURMUR_MULTIPLIER);
}

int64_t pgbench_hash_fnv1a(int64_t value, int64_t seed)
{
    uint64_t hash = FNV_OFFSET_BASIS ^ (uint64_t)seed;
    for (int shift = 0; shift < 64; shift += 8)
        hash = (hash ^ (uint8_t)((uint64_t)value >> shift)) * FNV_PRIME;
    return (int64_t)hash;
}

/* xoroshiro128**, not the simulator's own generator, since the permutation must be pgbench's. */
static uint64_t next_constant(Random *constants)
{
    uint64_t first = constants->state[0];
    uint64_t mixed = constants->state[1] ^ first;
    constants->state[0] = rotate_left(first, 24) ^ mixed ^ mixed << 16;
    constants->state[1] = rotate_left(mixed, 37);
    return rotate_left(first * 5, 7) * 9;
}

/* Shuffles the values that fit in `bits` bits among themselves, and leaves the others. */
static uint64_t shuffle_low_values(Random *constants, uint64_t value, int bits)
{
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    uint64_t odd = next_constant(constants) | 1;
    uint64_t mixed = (value * odd ^ next_constant(constants)) & mask;
    return value > mask ? value : (mixed << 1 & mask) | mixed >> (bits - 1);
}

int64_t pgbench_permute(int64_t value, int64_t size, int64_t seed)
{
    if (size < 2)
        return 0;

    Random constants = {
        {scramble((uint64_t)seed + SPLITMIX_STEP), scramble((uint64_t)seed + 2 * SPLITMIX_STEP)}};
    uint64_t last = (uint64_t)size - 1;
    int bits = 63 - __builtin_clzll((uint64_t)size);
    uint64_t at = (uint64_t)value % (uint64_t)size;

    for (int round = 0; round < PERMUTE_ROUNDS; round++) {
        at = shuffle_low_values(&constants, at, bits);
        at = last - shuffle_low_values(&constants, last - at, bits);

        uint64_t offset;
        do
            offset = next_constant(&constants) >> __builtin_clzll(last);
        while (offset > last);
        at += offset;
        if (at > last)
            at -= (uint64_t)size;
    }
    return (int64_t)at;
}
