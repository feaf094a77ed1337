/* Syntax from the releases after that of the parser's grammar, which is 15. */
#pragma once

#include <glib.h>

/* The name of the constraint that marks a virtual generated column in reworded SQL. */
#define VIRTUAL_MARK "pgsim virtual"

/* Says which such syntax a statement that did not parse has, as "IS JSON (release 16)"; else NULL.
 */
const char *newer_syntax_in(const char *sql);

/*
 * Rewords what release 18 writes in CREATE TABLE and ALTER TABLE, and empties their CHECK
 * constraints, which are never evaluated. Every line stays where it is.
 */
void newer_syntax_reword(GString *sql);
