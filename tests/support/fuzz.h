/* The readers as targets for fuzzing: by libFuzzer (`make fuzz`), and by a seeded test. */
#pragma once

#include "sim/arena.h"
#include "sim/error.h"

typedef struct FuzzTarget {
    const char *name; /* also that of its folder in FUZZ_SEEDS */
    bool (*read)(Arena *arena, const char *text, Error *error);
} FuzzTarget;

#define FUZZ_SEEDS "tests/fuzz/seeds"

/* Ends with a NULL name. */
extern const FuzzTarget fuzz_targets[];

/*
 * Reads the bytes as a file, and no other file. Returns whether they were accepted, and aborts if
 * they were neither accepted nor refused as bad input with a place.
 */
bool fuzz_read(const FuzzTarget *target, const char *bytes, size_t length, Error *error);
