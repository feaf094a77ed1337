/* A pgbench script, compiled to a list of commands with jumps in place of \if and its kin. */
#pragma once

#include "models/language/statement.h"

typedef enum Protocol { PROTOCOL_SIMPLE, PROTOCOL_EXTENDED, PROTOCOL_PREPARED } Protocol;

typedef enum CommandKind {
    COMMAND_SQL,            /* one round trip; several statements if they were joined with \; */
    COMMAND_SET,            /* variable = expr */
    COMMAND_SLEEP,          /* expr, an integer that is not negative, times sleep_unit */
    COMMAND_JUMP_UNLESS,    /* to `target` if expr is false */
    COMMAND_JUMP,           /* to `target` */
    COMMAND_START_PIPELINE, /* from here on SQL is sent without waiting for its reply */
    COMMAND_SYNC_PIPELINE,  /* ends the pipeline's implicit transaction */
    COMMAND_END_PIPELINE,   /* the same, and waits for every reply */
} CommandKind;

typedef struct Command {
    CommandKind kind;
    Place place;
    const char *text; /* its first line, as pgbench -r shows it; NULL if pgbench shows none */
    const Expr *expr;
    int variable;
    int target; /* a later command, or the count of commands for the script's end */
    Time sleep_unit;
    VECTOR(Statement *) statements; /* none if it is only a comment, which pgbench sends too */
} Command;

typedef struct Script {
    const char *name; /* as pgbench reports it: a file's name, or "<builtin: select only>" */
    int64_t weight;
    VECTOR(Command) commands;
} Script;

/* A group's scripts share their variables, which have slots. The first slot is client_id's. */
enum { VARIABLE_CLIENT_ID = 0 };

typedef struct Variable {
    const char *name;
    Value initial; /* from -D, or `scale` and the seeds; otherwise unset */
} Variable;

/* Everything that one pgbench process runs. */
typedef struct Program {
    VECTOR(Script) scripts;
    VECTOR(Variable) variables;
    int statement_count;
} Program;
