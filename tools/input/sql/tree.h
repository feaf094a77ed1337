/* Reading libpg_query's tree, and refusing the parts of it that no reader handles. */
#pragma once

#include "tools/input/sql/text.h"

/* The offset in the text of any message of the tree, or of its first part that has one; else -1. */
int tree_location(const void *part);

/* Visits every Node within `part`, which may be NULL. */
typedef void TreeVisitor(const Node *node, void *data);
void tree_walk(const void *part, TreeVisitor *visit, void *data);

/*
 * Refuses the first field of `part` that is set and is not among `handled`, a list of field names
 * between spaces. Every reader of a node calls it, so that no clause is dropped in silence.
 */
bool tree_check(const SqlText *text, const void *part, const char *handled);

/* Refuses a kind of statement or expression that is not modelled where it stands. */
bool tree_refuse(const SqlText *text, const Node *node);

/* The parser's name for a kind of statement, such as "create_policy". */
const char *tree_statement_name(const SqlText *text, const Node *node);

/* The last part of a dotted name, or "*". */
const char *tree_last_name(Node *const *names, size_t count);

/* The same for a built-in function, type or operator; "" if a schema makes it someone else's. */
const char *tree_builtin_name(Node *const *names, size_t count);

/* A constant or an option's argument, as text in the arena; NULL if it is anything else. */
const char *tree_word(const SqlText *text, const Node *node);

/* These read a word as the server reads a setting's value, and return false if it is not one. */
bool word_to_bool(const char *word, bool *truth);
bool word_to_integer(const char *word, int64_t *integer);

/*
 * Copies the pattern of a format() to `out` up to its next specifier, moves `argument` on to that
 * one's, and returns its letter: 0 at the end, and '?' if it is not understood.
 */
char format_next(const char **pattern, size_t *argument, size_t count, GString *out);

/* Whether `word` is among `words`, which are separated by single spaces. */
bool word_in(const char *word, const char *words);

/* ---- namespace.c ---- */

/* A table's name, as a template, with its schema unless that is public. NULL after an error. */
const char *tree_relation_name(const SqlText *text, const PgQuery__RangeVar *relation);

/* The same for the parts of a dotted name, and for the list of them that DROP takes. */
const char *tree_qualified_name(const SqlText *text, Node *const *parts, size_t count);
const char *tree_object_name(const SqlText *text, const Node *object);

/* The same for a literal, such as nextval's, that holds a name which may be quoted or dotted. */
const char *tree_name_in_literal(const SqlText *text, const char *literal);

/* The name of a new object, which is in the path's first schema unless it is qualified. */
const char *namespace_declare(const SqlText *text, const char *schema, const char *name);
const char *namespace_declare_list(const SqlText *text, Node *const *parts, size_t count);

void namespace_add_schema(const SqlText *text, const char *schema);

/* The value of search_path: SET's arguments, or a literal that `is_list`. */
Sentences namespace_read_path(const SqlText *text, Node *const *items, size_t count, bool is_list);
