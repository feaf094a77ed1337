/*
 * The comment that describes a statement by the pages it touches (docs/own-database.md). It holds
 * YAML, and the server ignores it, so the script stays valid for pgbench.
 */
#pragma once

#include "tools/input/source.h"

typedef struct DescribedUse {
    const char *relation; /* a table's or an index's name, as written */
    Place place;
    PageUse use; /* all but its table and index */
} DescribedUse;

typedef struct Description {
    Time cpu_ns;
    VECTOR(DescribedUse) uses;
} Description;

/* What follows "pgsim:" if the comment, given from its opening mark, starts so; otherwise NULL. */
const char *description_body(const char *comment);

/* `body` is without the comment's closing mark. */
bool description_read(Arena *arena, Source body, Description *description, Error *error);

/* The remedy for whatever the SQL reader cannot model. */
#define DESCRIBE_BY_PAGES                                                                     \
    "describe the statement by the pages that it touches, in a comment before it: /* pgsim: " \
    "{cpu: 200us, pages: {TABLE: 10, INDEX: 3}} */ (docs/own-database.md)"

/* Both the script's reader and SQL's come across misplaced descriptions. */
#define LINE_COMMENT_DESCRIBES "a description needs a block comment; write /* pgsim: ... */"
#define NO_STATEMENT_TO_DESCRIBE \
    "no statement follows this pgsim comment; put it just before the one that it describes"
