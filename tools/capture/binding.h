/*
 * Reads a statement of pg_stat_statements, in which every constant is a parameter, and says from
 * where each one stands what it must have been: a key, the end of a range, a count and so on.
 */
#pragma once

#include "tools/capture/setup.h"

enum { MOST_AMOUNT = 100000 };

typedef enum Role {
    ROLE_ONE, /* of which nothing is known */
    ROLE_ZERO,
    ROLE_EMPTY,   /* text */
    ROLE_AMOUNT,  /* the statement's count of rows */
    ROLE_SECONDS, /* an interval in which there are so many */
    /* The others have a column. */
    ROLE_KEY,
    ROLE_KEYS,   /* a list of them */
    ROLE_ARRAY,  /* the same, for ANY */
    ROLE_UP_TO,  /* the end of a range that begins at a key */
    ROLE_RECENT, /* the start of a range with no end */
    ROLE_STRIDE, /* between the keys of a series */
    ROLE_ITSELF, /* the column, for a condition that is to hold or a value that is to stay */
    ROLE_INSERTED,
    ROLE_ASSIGNED,
} Role;

typedef struct Binding {
    Role role;
    ObservedColumn *column;
    int repeat;            /* its place in a list of the column's values */
    const char *qualifier; /* of the column, for ROLE_ITSELF */
} Binding;

/* In the order that a script runs them. */
typedef enum Verb { VERB_SELECT, VERB_CLAIM, VERB_UPDATE, VERB_INSERT, VERB_DELETE } Verb;

typedef struct Target {
    ObservedRelation *table;
    Verb verb;
    bool upserts;
} Target;

typedef struct Bound {
    ObservedStatement seen;
    const char *text;         /* with its parameters */
    VECTOR(Binding) bindings; /* by the parameter's number */
    ObservedTables tables;
    VECTOR(Target) targets; /* the tables that it changes */
    Verb verb;
    bool writes;   /* it takes an XID */
    bool is_plain; /* one INSERT, UPDATE or DELETE, whose rows the server counts */
    bool has_amount, shows_parameters;
    ObservedColumn *gives; /* a key that it returns, for the statements after it; or NULL */
    bool must_return;      /* that key, for its text does not */
    int amount;

    /* What a rehearsal has found (rehearsal.h). */
    const char *fault;  /* why the draft does not run it; NULL if it does */
    double rows;        /* that one call changes in the draft */
    double blocks;      /* that the draft's calls of it touch */
    struct Bound *host; /* for a stand-in, the statement whose changes it makes */
} Bound;

/* Also notes in the columns how the statement uses them. */
Bound *binding_read(Observed *observed, const ObservedStatement *statement);
