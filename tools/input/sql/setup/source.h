/*
 * The queries of the set-up, which are never run. A query's rows are numbered, and each of its
 * columns becomes an expression of that number: the series of a load.
 */
#pragma once

#include "tools/input/sql/scalar/scalar.h"

/* Gives the scope the names of FROM, and returns the series of the rows that pass WHERE. */
LoadedRows source_open(Scope *scope, const PgQuery__SelectStmt *select);

/* The whole query: its targets, and the series that they are computed from. */
Targets source_compile(const Scope *outer, const PgQuery__SelectStmt *select, LoadedRows *rows);
