/*
 * SQL text on its way through libpg_query, and the way back from a node of the tree to a line.
 *
 * pgbench's variables are not SQL, so they are replaced before parsing. One that stands alone
 * becomes $n. One inside a literal or an identifier becomes a *hole*: a private-use character that
 * the parser carries along, and that makes a *template* of the string which holds it.
 */
#pragma once

#include "tools/input/sql/command.h"

#include <glib.h>
#include <pg_query/pg_query.pb-c.h>

typedef PgQuery__Node Node;

#define NODE_IS(node, KIND) ((node)->node_case == PG_QUERY__NODE__NODE_##KIND)

/* The names that the set-up has made, and where an unqualified one is looked for. */
typedef struct Namespace {
    GHashTable *declared;
    Sentences schemas, path;
    GHashTable *types;       /* a DeclaredType for each name */
    VECTOR(Sentences) enums; /* the labels of each */
    bool has_extensions;
} Namespace;

/*
 * libpg_query's answers for the commands of scripts, by their text. Each is slow to get, a command
 * is read twice, and groups share scripts. So nobody may change a command's tree.
 */
typedef struct ParserCache {
    Arena *arena;
    GHashTable *tokens, *trees;
} ParserCache;

ParserCache parser_cache_create(void);
void parser_cache_destroy(ParserCache *cache);

/* What all the reading of one scenario's SQL shares. */
typedef struct Reporter {
    Arena *arena;
    Sentences *notes;
    Error *error;
    bool failed;     /* only the first error is reported, so a reader may go on after one */
    TextOrder order; /* of all the text that is read, once that is known */
    Namespace names;
    ParserCache parsed;
} Reporter;

typedef struct SqlText {
    Reporter *reporter;
    Arena *arena;
    Place place;               /* of its first line */
    bool generated;            /* by \gexec: all of it is reported at `place` */
    const SqlCommand *command; /* NULL in the set-up */
    struct Compiler *routine;  /* whose variables it can read, or NULL */
    GString *sql;              /* as parsed; its lines are the original's */
    GArray *line_starts;
    GPtrArray *variable_names; /* of $1, $2 and so on, and of the holes */
    PgQuery__ScanResult *tokens;
    PgQuery__ParseResult *tree;
    bool is_cached;   /* those two belong to the reporter's ParserCache */
    int statement_at; /* where the statement at hand starts, for nodes that have no location */
    size_t first_token, end_token; /* of that statement, with the comments before it */
    bool at_last_statement;
} SqlText;

/* Each fills in `text`, which must be freed even after an error. */
bool text_parse(SqlText *text, Reporter *reporter, Source source, bool generated);
bool text_parse_command(SqlText *text, Reporter *reporter, const SqlCommand *command);
bool text_parse_template(SqlText *text, Reporter *reporter, Source source); /* it may have holes */
bool text_scan(SqlText *text, Reporter *reporter, Source source);           /* leaves `tree` NULL */
void text_free(SqlText *text);

/* Makes the tree's i-th statement the one at hand, and returns it. */
const Node *text_statement(SqlText *text, size_t i);

bool token_is_comment(const PgQuery__ScanToken *token);

Place text_place_at(const SqlText *text, int offset);

/* Here and below, `part` is any message of the tree, or NULL for the statement at hand. */
Place text_place(const SqlText *text, const void *part);

/* These report "what is wrong; what to do", and return false. */
bool text_refuse(const SqlText *text, const void *part, const char *format, ...) PRINTF_LIKE(3, 4);
bool reporter_refuse(Reporter *reporter, Place place, const char *format, ...) PRINTF_LIKE(3, 4);

/* A note that has been made already, at whatever place, is not repeated. */
void text_note(const SqlText *text, const void *part, const char *format, ...) PRINTF_LIKE(3, 4);

/* The n-th variable's hole is the n-th character of Unicode's last private-use plane. */
enum { FIRST_HOLE = 0x100000, HOLE_BYTES = 4 };

/* Makes holes of the variables in a name that stands in a comment of a command. */
const char *text_template_of(const SqlText *text, const char *written, Place place);

/* The first hole in `template`, or NULL. */
const char *template_find_hole(const char *template);

/* The value of $number, or of the variable in a hole. */
const Expr *text_parameter(const SqlText *text, const void *part, int number);
const Expr *template_hole(const SqlText *text, const void *part, const char *hole);

/* The text that the template stands for. */
const Expr *template_expr(const SqlText *text, const void *part, const char *template);
Name template_name(const SqlText *text, const void *part, const char *template);

/* With its variables written as :name again. */
const char *template_written(const SqlText *text, const char *template);

/* Whether the two can be the same text, if each hole holds a whole number. */
bool templates_overlap(const char *one, const char *other);
