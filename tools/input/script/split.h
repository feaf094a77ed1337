/* Cuts a pgbench script into SQL commands and meta-commands, where pgbench's lexer would. */
#pragma once

#include "tools/input/sql/sql.h"

typedef enum ItemKind {
    ITEM_SQL,
    ITEM_SET,
    ITEM_SLEEP,
    ITEM_IF,
    ITEM_ELIF,
    ITEM_ELSE,
    ITEM_ENDIF,
    ITEM_START_PIPELINE,
    ITEM_SYNC_PIPELINE,
    ITEM_END_PIPELINE,
} ItemKind;

typedef struct ScriptItem {
    ItemKind kind;
    Place place;
    const char *text; /* all of it, as written, but for the backslash of \: */

    /* SQL. A \gset or \aset is part of the command before it. */
    bool empty; /* nothing but comments and semicolons */
    SqlCapture capture;
    const char *prefix;

    /* \set: the variable. \sleep: the number or :variable, and the unit or NULL. */
    const char *words[2];

    /* \set, \if and \elif. It may hold continuation lines. */
    Source expression;
} ScriptItem;

typedef VECTOR(ScriptItem) ScriptItems;

bool script_split(Arena *arena, Source source, ScriptItems *items, Error *error);

/* Steps over a comment, something quoted, a word, or else one character. NULL if it never ends. */
const char *script_past_token(const char *text);

/* Steps to the end of the line, and of those that continue it. */
const char *script_past_meta_command(const char *text);

/* The length of the backslash and line end that `text` starts with, or 0. */
static inline int continuation_length(const char *text)
{
    if (text[0] != '\\')
        return 0;
    int end = text[1] == '\r' ? 2 : 1;
    return text[end] == '\n' ? end + 1 : 0;
}

/* Passes blanks and continuations, counting the lines, but not the line end of a meta-command. */
void script_skip_blanks(Source *cursor);
