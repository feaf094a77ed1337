/* Parses the expressions of \set, \if and \elif, with the precedences of pgbench's grammar. */
#pragma once

#include "tools/input/source.h"
#include "tools/input/variables.h"

/* Returns NULL after an error. */
const Expr *script_parse_expression(Arena *arena, Source source, Variables *variables,
                                    Sentences *notes, Error *error);
