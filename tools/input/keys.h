/*
 * The keys of a YAML map, declared in a table from which parsing, range checks, defaults,
 * "did you mean" and the manual's reference all follow.
 */
#pragma once

#include "tools/input/quantity.h"
#include "tools/input/tree.h"

/* Each with the type of the field that it fills. */
typedef enum KeyType {
    KEY_INT,     /* int */
    KEY_INT64,   /* int64_t */
    KEY_SEED,    /* uint64_t, over its whole range */
    KEY_NUMBER,  /* double */
    KEY_SHARE,   /* double: 1% or 0.01 */
    KEY_TIME,    /* Time; needs a unit */
    KEY_SECONDS, /* Time; a bare number is seconds */
    KEY_BYTES,   /* int64_t; needs a unit */
    KEY_RATE,    /* double, in bytes a second; needs a unit */
    KEY_CLOCK,   /* double, in GHz; needs a unit */
    KEY_BOOLEAN, /* bool */
    KEY_CHOICE,  /* an enumeration, in the order of `form` */
    KEY_TEXT,    /* const char * */
    KEY_SCALAR,  /* const Node *, a scalar: for text whose place or folder matters */
    KEY_NODE,    /* const Node *, which other code reads */
    KEY_SECTION, /* none: a map whose `keys` fill the same struct */
} KeyType;

typedef struct Key {
    const char *name;
    KeyType type;
    size_t offset;
    const char *help;
    const char *fallback; /* the default, as a user would write it; NULL leaves the field alone */
    double low, high;
    const char *form;       /* the choices, separated by '|'; or, for the manual, what it holds */
    const struct Key *keys; /* of a section; or, for the manual, of the maps within a node */
    const char *member;     /* what the manual calls each of those maps, if there are several */
} Key;

/*
 * Fills `target` from `map`, which may be NULL. `keys` ends with a NULL name, and `what` names the
 * map in errors. A key that is `null` counts as left out.
 */
bool keys_read(Arena *arena, const Node *map, const Key *keys, const char *what, void *target,
               Error *error);

const Key *keys_find(const Key *keys, const char *name);

/* What the key takes, such as "1 to 100". */
const char *key_describe(Arena *arena, const Key *key);

/* The values that a quantity may have. */
typedef struct Range {
    Dimension dimension;
    double low, high;
    double bare_unit; /* of a number written without one; 0 if a unit is needed */
    bool whole;
} Range;

bool node_quantity(Arena *arena, const Node *node, const char *name, Range range, double *value,
                   Error *error);
const char *range_describe(Arena *arena, Range range);
