/*
 * A scenario in the making, from what was seen of a live server.
 *
 *     binding.c    what each statement's parameters stand for
 *     keys.c       rows for the tables; setup.c writes them
 *     rehearsal.c  simulates each statement, and then the whole, to fit what nothing shows
 *     stand_ins.c  plain statements for the changes of those that cannot be run
 *     mix.c        which statements make a transaction; scripts.c writes them
 *     draft.c      the scenario's text
 */
#pragma once

#include "tools/capture/binding.h"
#include "tools/capture/skew.h"

typedef struct DraftStep {
    Bound *statement;
    double times;    /* in one run of the script */
    int transaction; /* within the script, from 0 */
} DraftStep;

typedef struct DraftScript {
    double calls;
    VECTOR(DraftStep) steps;
    int writing_transactions;
    bool has_begin;
    double savepoints; /* in one run */
} DraftScript;

/* The accesses to a relation that the draft's SQL does not make. They are described by pages. */
typedef struct Remainder {
    double share;   /* of the relation's whole Usage */
    double repeats; /* further hits */
} Remainder;

typedef struct StatementPlace {
    size_t offset;
    Bound *statement;
} StatementPlace;

typedef struct Draft {
    Observed *observed;
    Arena *arena;
    const char *machine; /* as YAML; NULL for the default */
    double flush_ns;     /* of the default machine's device, if that had to be fitted; else 0 */
    double age_seconds;  /* if the load is so new that its tables are still as loaded; else 0 */
    Keys keys;
    VECTOR(Bound *) statements, stand_ins;
    double begins, savepoints; /* how often clients sent these */
    VECTOR(DraftScript) scripts;
    const Usage *usages;           /* one for each relation */
    Remainder *remainders;         /* the same */
    VECTOR(StatementPlace) places; /* in the text that was written last */
    Outcome *outcome;              /* of simulating it; the caller destroys it */
} Draft;

/* Reads the statements, and guesses the keys. */
Draft draft_begin(Observed *observed, const char *machine);

/* The scenario, without its opening comment. */
const char *draft_write(Draft *draft);

/* A scenario that runs one statement so many times, on the tables that it needs. */
const char *draft_write_trial(Draft *draft, Bound *statement, int transactions);

/* The opening comment: what was seen, and what was guessed. */
const char *draft_preface(const Draft *draft);

/* The server's rates beside those of the draft's outcome, as a table. */
const char *draft_comparison(const Draft *draft);

/* stand_ins.c: makes them anew, for the changes that the statements without a fault leave over. */
void stand_ins_add(Draft *draft);

/* mix.c: makes the scripts anew. */
void mix_group(Draft *draft);

/* The less, the likelier that one thing is done a whole number of times for each of another. */
double mix_misfit(double calls, double host_calls);

/* scripts.c: appends the script, indented as the value of a group's `sql`. */
void script_write(Draft *draft, const DraftScript *script, bool has_remainders, GString *out);

/* rehearsal.c: completes the draft, and leaves its outcome. */
bool rehearse(Draft *draft, Error *error);
