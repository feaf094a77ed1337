/*
 * The variables of one group, while its scripts are compiled.
 *
 * The table first learns the automatic variables, every -D and the target of every \set, then, from
 * sql_declare, the targets of \gset and \aset. Only after that is anything compiled.
 *
 * A variable is *fixed* if it has a value from the start (-D, scale, the seeds), nothing assigns
 * it, and it is not client_id. A fixed variable is compiled as a constant.
 */
#pragma once

#include "models/language/expr_tree.h"
#include "models/language/script.h"

typedef struct Variables Variables;

/* Slots are added to program->variables, starting with client_id's. */
Variables *variables_create(Arena *arena, Program *program);
void variables_destroy(Variables *variables);

/* The length of the variable name that `text` starts with (what follows a colon), or 0. */
size_t variable_name_length(const char *text);

/* Refuses what is not a variable name as a whole. */
bool variable_name_check(const char *name, Place place, Error *error);

/* Gives a variable its first value, as -D does. */
void variables_define(Variables *variables, const char *name, const char *text);

/* The slot that \set, \gset or \aset stores in; -1, with an error, if the name is not valid. */
int variables_assign(Variables *variables, const char *name, Place place, Error *error);

/*
 * Whether anything is known, so far, to set it. Inside a literal or a comment pgbench leaves the
 * colon and the name alone if not.
 */
bool variables_is_set(const Variables *variables, const char *name);

/* The text of a fixed variable, to stand in its place in SQL; NULL for any other name. */
const char *variables_fixed_text(Variables *variables, const char *name);

/* What -D gave it, if that is text and not a number or a boolean; otherwise NULL. */
const char *variables_first_text(Variables *variables, const char *name);

/*
 * The variable's value: a constant if it is fixed. Any name will do here; variables_check reports
 * the first place that read one which nothing sets.
 */
const Expr *variables_read(Variables *variables, const char *name, Place place);

/* Call it when all the group's scripts are compiled. */
bool variables_check(const Variables *variables, Error *error);
