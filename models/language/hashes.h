/* pgbench's hash and permutation functions. They give the values that pgbench 15 to 18 give. */
#pragma once

#include "sim/base.h"

/* Austin Appleby's MurmurHash64A of the value's eight bytes. */
int64_t pgbench_hash_murmur2(int64_t value, int64_t seed);

/* Fowler, Noll and Vo's 64-bit FNV-1a of the same bytes, lowest first. */
int64_t pgbench_hash_fnv1a(int64_t value, int64_t seed);

/* A bijection of 0 to size - 1, chosen by the seed. The size must be positive. */
int64_t pgbench_permute(int64_t value, int64_t size, int64_t seed);
