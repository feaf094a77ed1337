/* SQL's types, as far as sizes and arithmetic need them, and the conversions between them. */
#pragma once

#include "tools/input/sql/text.h"

typedef enum SqlType {
    TYPE_LITERAL,  /* a quoted literal or NULL, which takes the type that its place asks for */
    TYPE_VARIABLE, /* a variable, or arithmetic on one: the value's kind is known only when run */
    TYPE_BOOL,
    TYPE_INT,
    TYPE_DOUBLE, /* also numeric */
    TYPE_TEXT,
    TYPE_UUID,
    TYPE_DATE, /* like the next two, a count of microseconds */
    TYPE_TIMESTAMP,
    TYPE_INTERVAL,
    TYPE_FIRST_ENUM, /* each that the set-up creates is a type; its values count its labels from 1
                      */
} SqlType;

#define DAY_US (INT64_C(86400) * 1000000)

typedef struct BaseType {
    const char *names; /* as the parser leaves them, between spaces */
    SqlType type;
    int bytes; /* 0 for a varlena */
    int alignment;
} BaseType;

typedef struct DeclaredType {
    const BaseType *base;
    SqlType type; /* the base's, except that a numeric with no decimals is an integer */
    int length;   /* of char(n) and varchar(n); else 0 */
    int scale;    /* of numeric(p, s); else 0 */
    bool padded, serial;
    bool is_document;  /* on which || merges, and does not append */
    int element_bytes; /* of an array: -1 if its elements are varlenas; else 0 */
    const PgQuery__CreateDomainStmt *domain;     /* with its default and NOT NULL; or NULL */
    const PgQuery__CompositeTypeStmt *composite; /* or NULL */
} DeclaredType;

/* A compiled expression. After an error it is a null, so that compiling can go on. */
typedef struct Typed {
    const Expr *expr;
    SqlType type;
    const char *literal; /* the template of a quoted TYPE_LITERAL */
    const void *part;    /* where it is written */
} Typed;

bool type_read(const SqlText *text, const PgQuery__TypeName *name, DeclaredType *declared);

/* CREATE TYPE, DOMAIN and EXTENSION. Returns false for any other statement. */
bool types_statement(const SqlText *text, const Node *node);

/* The type of a column that is made to hold an expression's values. */
DeclaredType type_declare(SqlType type);

/* A column of that type, not yet kept. */
Column type_column(const DeclaredType *declared, const char *name);

bool type_is_text(SqlType type);

Typed typed_null(const SqlText *text, const void *part);
Typed typed_integer(const SqlText *text, const void *part, int64_t integer);

/* Applies an operator to one value, or to two. The result stands where the first does. */
Typed typed_unary(const SqlText *text, ExprOp op, SqlType type, Typed value);
Typed typed_binary(const SqlText *text, ExprOp op, SqlType type, Typed left, Typed right);

/* The same with a constant on the right. */
Typed typed_with(const SqlText *text, ExprOp op, SqlType type, Typed left, int64_t right);

/* Text as wide as the array of those values is. With no `element_bytes`, their type tells. */
Typed typed_array(const SqlText *text, const void *part, const Typed *elements, int count,
                  int element_bytes);

/* As a cast does. */
Typed typed_convert(const SqlText *text, Typed value, SqlType type);

/* The same, and rounds to the type's scale. */
Typed typed_store(const SqlText *text, Typed value, const DeclaredType *declared);

/* Converts the values to the one type in which they can be compared, and returns it. */
SqlType typed_unify(const SqlText *text, Typed *values, int count);

/* The length of a unit of time, such as "ms" or "hours"; 0 if the word is not one. */
int64_t time_unit_us(const char *word);

/* Whether months or years are written in it, which must be added by the calendar. */
bool interval_has_months(const Expr *interval);

/* The most months that can be added to the first time without passing the last. */
Typed typed_months_between(const SqlText *text, Typed first, Typed last);
