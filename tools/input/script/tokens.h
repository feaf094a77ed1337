/* The words and signs of pgbench's expressions. */
#pragma once

#include "tools/input/source.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_INTEGER, /* digits only: what fits depends on a minus sign before them */
    TOKEN_DOUBLE,
    TOKEN_VARIABLE, /* with its colon */
    TOKEN_WORD,
    TOKEN_SIGN, /* an operator, or any other character */
} TokenKind;

typedef struct Token {
    TokenKind kind;
    const char *start;
    int length;
    Place place;
} Token;

/* Takes the next token off the text. */
Token token_next(Source *cursor);

/* In any letter case. */
bool token_is(Token token, const char *spelling);
