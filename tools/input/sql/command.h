/* What a script hands to the reader of SQL. */
#pragma once

#include "tools/input/source.h"
#include "tools/input/variables.h"

typedef struct SqlCatalog SqlCatalog;

/* What ends an SQL command, if not a semicolon. */
typedef enum SqlCapture { SQL_CAPTURE_NONE, SQL_CAPTURE_GSET, SQL_CAPTURE_ASET } SqlCapture;

/* One round trip of a script. */
typedef struct SqlCommand {
    /*
     * As written, with its comments, line ends and :variables, but without \gset or \aset.
     * Statements are joined by `\;` or by `;`. The place is that of the text's first character.
     */
    const char *text;
    Place place;
    Protocol protocol;
    Variables *variables; /* the group's */
    SqlCapture capture;
    const char *prefix; /* of \gset or \aset; NULL for none */
} SqlCommand;
