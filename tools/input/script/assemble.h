/*
 * Turns a script's items into its commands. Every script of a scenario goes through each of the
 * three steps before any goes through the next, as one may use another's variables and tables.
 */
#pragma once

#include "tools/input/script/split.h"
#include "tools/input/variables.h"

enum { MAX_IF_DEPTH = 100 };

/* A script on its way from text to commands. */
typedef struct Assembly {
    Arena *arena;
    SqlCatalog *catalog;
    Group *group;
    Variables *variables; /* the group's */
    ScriptItems items;
    Script *script;
    Sentences *notes;
    Error *error;
} Assembly;

/* Enters the targets of \set in the group's variables. */
bool script_declare_variables(Assembly *assembly);

/* Enters the tables that it creates and the targets of \gset and \aset. */
bool script_declare_sql(Assembly *assembly);

/* Fills in script->commands. On no path through them does a pipeline start twice or stay open. */
bool script_assemble(Assembly *assembly);
