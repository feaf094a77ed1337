/*
 * Functions, procedures, DO blocks and triggers, compiled to a list of steps with jumps in place of
 * IF and the loops. Each call has a frame of variables, which its expressions and statements read
 * as a script's read the client's. A record is a variable for each field.
 */
#pragma once

#include "models/language/statement.h"

/* The first slots of every frame. The arguments follow. */
enum { SLOT_FOUND, SLOT_ROW_COUNT, FIRST_ARGUMENT_SLOT };

typedef enum StepKind {
    STEP_SET,         /* slot = expr */
    STEP_JUMP,        /* to `target`, unless there is an expr and it is true */
    STEP_SQL,         /* runs `statement`, whose outputs go to variables */
    STEP_FETCH,       /* moves the next row of `store` to `slots`; at its end, jumps to `target` */
    STEP_RETURN_NEXT, /* adds `slots` to the function's result, as a row */
    STEP_TRY,         /* runs the steps before `target` as a subtransaction */
    STEP_RAISE,       /* `sqlstate`, or without one the error that is being handled */
} StepKind;

/* What a STEP_SQL does with its rows. */
typedef enum RowUse {
    ROWS_DISCARDED,
    ROWS_FIRST,    /* INTO */
    ROWS_STRICT,   /* INTO STRICT */
    ROWS_STORED,   /* for a FOR loop: `slots` go to `store` after each */
    ROWS_RETURNED, /* they go to the function's result */
} RowUse;

/* One condition of an EXCEPTION clause. */
typedef struct Handler {
    const char *sqlstate; /* of an error or a class; "" for OTHERS */
    int target;
} Handler;

typedef VECTOR(int) SlotList;

typedef struct Step {
    StepKind kind;
    Place place;
    const Expr *expr;
    int slot, target;

    const Statement *statement;
    RowUse rows;
    bool sets_found;
    bool is_dynamic;    /* EXECUTE: it is parsed and planned each time */
    bool is_expression; /* with a subquery in it, which leaves ROW_COUNT alone */
    SlotList slots;
    ExprList values; /* for the slots, from the statement's outputs */
    int store;

    VECTOR(Handler) handlers;
    const char *sqlstate, *message;
} Step;

/* The server's own functions that act on the session are called as a user's are. */
typedef enum RoutineKind {
    ROUTINE_STEPS,
    ROUTINE_ADVISORY_LOCK,
    ROUTINE_ADVISORY_UNLOCK,
    ROUTINE_ADVISORY_UNLOCK_ALL,
    ROUTINE_NOTIFY,   /* the channel and the payload */
    ROUTINE_LISTEN,   /* the channel */
    ROUTINE_UNLISTEN, /* the same, or null for all */
    ROUTINE_ROWS,     /* calls `source`, keeps its rows, and gives their number */
    ROUTINE_FIELD,    /* of the row, counted from 1, that `source` has kept */
} RoutineKind;

/* A field of NEW or OLD that a trigger's function uses. */
typedef struct TriggerField {
    int slot;
    bool is_old;
    const Expr *column; /* of input 0 */
    bool assigned;
} TriggerField;

/* What an EXPR_ROUTINE has `prepared`. */
typedef struct Routine {
    RoutineKind kind;
    const char *name;

    VECTOR(Step) steps;
    int slot_count, store_count;
    SlotList results;  /* the OUT parameters, or what RETURN sets */
    bool is_strict;    /* a null argument gives a null, with no call */
    bool is_read_only; /* STABLE or IMMUTABLE: it keeps its caller's snapshot */
    bool is_inline;    /* a DO block, whose plans go when it ends */
    bool returns_set;
    bool may_commit;
    VECTOR(TriggerField) fields;

    const struct Routine *source;
    int position; /* of a ROUTINE_FIELD */

    /* An advisory lock */
    LockMode mode;
    bool for_session, tries;
} Routine;

typedef enum TriggerEvent { EVENT_INSERT, EVENT_UPDATE, EVENT_DELETE, TRIGGER_EVENTS } TriggerEvent;

/* A trigger as it acts on one event. Its function is compiled for it alone. */
struct Trigger {
    const char *name;
    TriggerEvent event;
    bool before, for_each_row;
    bool deferrable, deferred;
    const ForeignKey *action_of; /* or NULL */
    bool is_check; /* a CHECK constraint, tested after the BEFORE triggers where a handler may catch
                      it */
    bool has_columns; /* UPDATE OF */
    ColumnSet columns;
    const Routine *when; /* or NULL */
    const Routine *routine;
};
