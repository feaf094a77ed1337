/*
 * What the readers of routines share. For the workload a routine becomes steps, and a variable a
 * slot. In the set-up it is run as it is read, and a variable is bound to the expression that it
 * was last given.
 */
#pragma once

#include "tools/input/sql/routines/body.h"
#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/statements/statements.h"

typedef struct Binding Binding;
typedef VECTOR(Binding *) Bindings;

typedef enum RecordKind {
    NOT_A_RECORD,
    RECORD_OWN,
    RECORD_NEW,
    RECORD_OLD,
    RECORD_ABSENT
} RecordKind;

struct Binding {
    const char *name;
    Typed value;                  /* what reading it gives */
    int slot;                     /* -1 if it has none */
    const DeclaredType *declared; /* NULL if it takes the type of what it is given */
    bool inexact;                 /* it has been given a value that is not computed */

    /* Its text, if that is known but for some holes: for EXECUTE. */
    const char *template;
    int template_depth, template_loops;
    bool template_used;

    RecordKind record;
    Table *table;    /* whose row it is, or NULL */
    Bindings fields; /* those that have been used */
    Binding *owner;  /* of a field */
    int column;      /* of a field of a table's row */
};

typedef struct Alias {
    const char *name;
    Binding *binding;
} Alias;

/* A CREATE FUNCTION or CREATE PROCEDURE. Its body is read when something reaches it. */
struct Function {
    const char *name;
    SqlText text;
    const PgQuery__CreateFunctionStmt *create;
    const char *language;
    const char *sets; /* a modelled setting that its SET clause changes, or NULL */
    Source body;
    bool is_strict, is_read_only, dropped, is_being_read;

    Routine *routine; /* once it has been compiled */
    Bindings parameters, results;
};

/* A call in FROM, or by CALL. */
typedef struct CallSite {
    Routine routine; /* a ROUTINE_ROWS */
    Bindings results;
} CallSite;

typedef struct Loop Loop;

typedef struct Compiler {
    SqlCatalog *catalog;
    Reporter *reporter;
    Arena *arena;
    const SqlText *origin; /* for making expressions that have no text of their own */
    Routine *routine;      /* NULL in the set-up */
    Place place;           /* of the statement at hand */
    const char *name;

    VECTOR(Alias) names; /* those in scope, the innermost last */
    Bindings parameters; /* $1 and so on */
    Bindings results;
    bool has_out_parameters, returns_set, returns_nothing;
    bool inlines;       /* it has no steps, yet is for the workload */
    bool names_columns; /* a name alone is a field of NEW, as in a constraint */
    const Expr
        *guard;       /* in the set-up: the rows for which the statements at hand run, if not all */
    bool hides_names; /* as from the text of an EXECUTE */
    VECTOR(Typed) holes;
    Binding *found, *new_row;
    const Trigger *trigger;

    Body body;
    SeriesBounds series; /* in the set-up: that of the loop or load which it is run for */
    int depth;           /* of lists of statements */
    int loops;
    Loop *innermost;
} Compiler;

/* ---- names.c ---- */

/* With a routine, it gets the slots that every frame has. */
Compiler compiler_begin(SqlCatalog *catalog, const SqlText *origin, const char *name,
                        Routine *routine);

bool compiler_refuse(const Compiler *compiler, const char *format, ...) PRINTF_LIKE(2, 3);

/* A variable that no name leads to yet, and whose value is null. */
Binding *binding_create(Compiler *compiler, const char *name, const DeclaredType *declared);
Binding *compiler_declare(Compiler *compiler, const char *name, Binding *binding);

/* A variable of that type, which may be a table's row or a column's type. */
Binding *binding_of_type(Compiler *compiler, const SqlText *text, const char *name,
                         const PgQuery__TypeName *type);

/* Declares the variables of the PL/pgSQL block that has those fields, and calls `initialise`. */
void compiler_declare_block(Compiler *compiler, Json *block,
                            void (*initialise)(Compiler *, Binding *, const char *sql));

/* A variable, or a record's field as "record.field"; NULL if there is none. */
Binding *compiler_find(Compiler *compiler, const char *name);
Binding *binding_field(Compiler *compiler, Binding *record, const char *name);

/* The fields of a table's row; or of any other record those so far, or a variable alone. */
Bindings binding_parts(Compiler *compiler, Binding *binding);

/* Converts a value for the variable, which learns its type from it if it has none. */
const Expr *binding_convert(Compiler *compiler, Binding *binding, Typed value);

/*
 * Parses SQL in which names may be the routine's variables. With `node`, it must be one statement.
 * The text lasts as long as the catalogue.
 */
SqlText *compiler_parse(Compiler *compiler, const char *sql, const Node **node);
void compiler_adopt(Compiler *compiler, SqlText *text);

/* Frees a text early, as a long loop in the set-up needs, if it is the latest. */
void compiler_discard(Compiler *compiler, const SqlText *text);

/* The table that a dotted name stands for, or NULL. */
Table *table_named(SqlCatalog *catalog, const SqlText *text, Node *const *names, size_t count);

/* The variable that an assignment's text begins with; `sql` is moved to the expression. */
Binding *compiler_assigned(Compiler *compiler, const char **sql);

/* The one item of a SELECT that needs no executor; else NULL. */
const Node *select_lone_item(const Node *node);

/* ---- dynamic.c ---- */

/* The text that an expression gives, with holes for what only a run knows; NULL if it cannot. */
const char *compiler_spell(Compiler *compiler, const SqlText *text, const Node *node);

/* The SQL of an EXECUTE, or NULL after an error. */
const char *compiler_dynamic_sql(Compiler *compiler, const char *sql);

/* Notes, for EXECUTE, that the variable is given this text, which may be NULL. */
void binding_set_template(Compiler *compiler, Binding *binding, const char *template);

/* Forgets the texts that were set in a list of statements which has ended. */
void compiler_end_list(Compiler *compiler);

/* ---- steps.c ---- */

/* Returns the step's position. */
int compiler_emit(Compiler *compiler, Step step);

/*
 * Anything that needs the executor is run first, by a step of its own. `template`, unless it is
 * NULL, gets what compiler_spell gives for text.
 */
Typed compiler_expression(Compiler *compiler, const char *sql, ValueUse use, const char **template);

/* A constant, if the condition is known now. */
const Expr *compiler_condition(Compiler *compiler, const char *sql);

void compiler_assign(Compiler *compiler, Binding *binding, const char *sql);
void compiler_set(Compiler *compiler, Binding *binding, Typed value);

/* Adds a STEP_SQL, whose rows go to the variables or the one record in `into`, which may be NULL.
 */
int compiler_statement(Compiler *compiler, const SqlText *text, const Node *node,
                       const Bindings *into, RowUse rows);

/* ---- plpgsql.c and setup_steps.c, for the body that the compiler has parsed ---- */

void plpgsql_compile(Compiler *compiler);
void plpgsql_run(Compiler *compiler);

/* What the two have in common: the variable that a CASE compares, and the value after RETURN. */
void plpgsql_declare_case(Compiler *compiler, Json *fields);
void plpgsql_assign_result(Compiler *compiler, const char *sql);

/* ---- functions.c ---- */

/* The one that takes so many arguments, or NULL. */
Function *function_find(SqlCatalog *catalog, const SqlText *text, Node *const *names, size_t count,
                        int arguments);

bool parameter_is_out(const PgQuery__FunctionParameter *parameter);

/* Makes a variable, or a record's fields, part of the routine's result. */
void compiler_add_result(Compiler *compiler, Binding *binding);

/* Reads the body, for a compiler that has its parameters. */
void function_read_body(Compiler *compiler, const Function *function);

/* The columns of one of the rows that a CallSite's call has kept. */
Targets function_fields(Scope *scope, const Expr *call, const Expr *row);

/* ---- session_calls.c: false and NULL for any other function or statement ---- */

bool session_function_call(Scope *scope, const PgQuery__FuncCall *call, Typed *result);
const Expr *session_statement_call(Scope *scope, const Node *node);

/* ---- triggers.c ---- */

void trigger_create(SqlCatalog *catalog, const SqlText *text,
                    const PgQuery__CreateTrigStmt *create);

/* False if it drops something else. */
bool trigger_drop(SqlCatalog *catalog, const SqlText *text, const PgQuery__DropStmt *drop);
