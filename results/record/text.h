/* Numbers and users' text as they are written out. Nothing here depends on the locale. */
#pragma once

#include "results/record/run.h"

#include <glib.h>

/* Small enough to return by value: printf("%s", number_exact(x).text). */
typedef struct NumberText {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
} NumberText;

/* The fewest digits that read back as the same finite number. */
NumberText number_exact(double number);
/* For people: about four significant digits, and every digit before the point. */
NumberText number_rounded(double number);
/* To two significant digits. */
NumberText number_rough(double number);
/* A share (0 to 1) as a percentage, with more decimals as it nears 100% without reaching it. */
NumberText number_percent(double share);

/* As the user would write it: 16, 8GB, on. */
const char *datum_label(Arena *arena, Datum datum);

/* Valid UTF-8 on one line: each control character becomes a space. */
char *text_printable(Arena *arena, const char *text);
/* How many terminal columns printable text takes. */
int text_width(const char *text);
/* How many of its bytes fit in `columns`. */
size_t text_fitting_bytes(const char *text, int columns);
/* Printable, and cut with "..." if it is wider than `columns`. */
const char *text_shortened(Arena *arena, const char *text, int columns);

/* Ascending positions as the points' numbers, which count from 1: "1-3, 7". */
const char *positions_label(Arena *arena, const Positions *positions);

/* Quoted if need be, and with an apostrophe first if a spreadsheet would take it for a formula. */
void csv_append_text(GString *out, const char *text);
void csv_append_datum(GString *out, Datum datum);

/* A point's value on each axis, with `separator` between. */
const char *point_values(Arena *arena, const Sweep *sweep, int position, const char *separator);

/* Whether `name` matches any of the glob patterns, which single spaces separate. */
bool matches_any(const char *patterns, const char *name);
