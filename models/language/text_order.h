/*
 * Text as one number, its *rank*, which compares as the text does under the C collation. So a text
 * key costs an index no more than an integer.
 *
 * A rank is the text's arithmetic code. One model serves a whole scenario, and is made from samples
 * of the text that it stores and compares: fixed pieces and leading zeros then cost almost none of
 * the 63 bits, and a digit that varies about three and a half. Text that needs more, as a digest
 * does, is placed by the characters that fill the first 31 bits and told apart by a hash.
 *
 * Left out: other collations, and the order among texts that share those first characters.
 */
#pragma once

#include "models/language/value.h"
#include "sim/arena.h"

/* No index entry is wider. */
enum { MAX_SPELT_BYTES = 2704 };

/* Text with its first characters, which have no terminator. */
typedef struct Spelling {
    int64_t length;
    uint64_t beyond; /* a hash of the characters that there is no room for */
    char chars[MAX_SPELT_BYTES];
} Spelling;

typedef struct TextState TextState;

/* Until it is built, ranks only tell texts apart. */
typedef struct TextOrder {
    const TextState *start;
    const char **endings; /* by width: what the samples of that width that are hashed all end in */
} TextOrder;

/* The samples are strings of up to MAX_SPELT_BYTES. It reorders the array. */
void text_order_build(TextOrder *order, Arena *arena, const char **samples, int count);

/* A text value whose integer is the rank, which is never negative. */
Value text_rank(const TextOrder *order, const Spelling *text);

/*
 * Appends the characters of ranked text. Where the rank holds only the first of them, the rest are
 * made up, the same each time, to the value's width.
 */
void text_unrank(const TextOrder *order, Value ranked, Spelling *text);

void spelling_append(Spelling *text, const char *chars, int64_t count);

/* Appends that many hexadecimal digits, which `seed` decides. */
void spelling_append_digits(Spelling *text, uint64_t seed, int64_t count);

/* How many of its characters are there to be read. */
static inline int spelling_stored(const Spelling *text)
{
    return (int)smaller(text->length, MAX_SPELT_BYTES);
}
