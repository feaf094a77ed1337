/*
 * The model is an automaton. Each state shares out its stretch of ranks among the characters that
 * may come next, in their order, and leaves narrow gaps for those that no sample has there. Fixed
 * text makes a trie. A run of digits makes a *field*: a trie of the beginnings that many samples
 * share, whose other branches lead to a state that loops on any digit.
 */
#include "models/language/text_order.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHARE_BITS = 16,
    GAP_SHARE = 8,
    CHARACTERS = 256,
    LONGEST_DIGEST = 32,
    FEWEST_TO_LEARN_FROM = 8, /* samples that share a field's beginning */
};

static const double UNSAMPLED_WEIGHT = 1.0 / 16; /* within a field's trie */
static const double LOOP_EXIT_WEIGHT = 1.0 / 10;
static const uint64_t ALL_RANKS = INT64_MAX - 1; /* below DATUM_NULL */
static const uint64_t FEWEST_HASHED_RANKS = UINT64_C(1) << 32;

/* The character 0 ends the text. */
typedef struct Edge {
    int character, low, high; /* its share of the state's ranks, of 2^SHARE_BITS */
    const TextState *next;
} Edge;

struct TextState {
    int count;
    Edge *edges;
    uint8_t edges_before[CHARACTERS];
};

void spelling_append(Spelling *text, const char *chars, int64_t count)
{
    int stored = spelling_stored(text);
    int64_t fits = smaller(count, MAX_SPELT_BYTES - stored);
    memcpy(text->chars + stored, chars, fits);
    if (fits < count)
        text->beyond = scramble(text->beyond + value_text(chars + fits, count - fits).integer);
    text->length += count;
}

void spelling_append_digits(Spelling *text, uint64_t seed, int64_t count)
{
    char digits[16];
    for (int64_t done = 0; done < count; done += sizeof digits) {
        if (text->length > MAX_SPELT_BYTES) {
            text->beyond = scramble(text->beyond + seed);
            text->length += count - done;
            return;
        }
        uint64_t bits = seed = scramble(seed + 1);
        for (size_t i = 0; i < sizeof digits; i++, bits >>= 4)
            digits[i] = "0123456789abcdef"[bits & 15];
        spelling_append(text, digits, smaller(count - done, sizeof digits));
    }
}

/* ---- Coding ---- */

typedef struct Stretch {
    uint64_t first, size;
} Stretch;

static inline Stretch part_of(Stretch whole, unsigned low, unsigned high)
{
    uint64_t from = (uint64_t)((unsigned __int128)whole.size * low >> SHARE_BITS);
    uint64_t to = (uint64_t)((unsigned __int128)whole.size * high >> SHARE_BITS);
    return (Stretch){whole.first + from, to - from};
}

/* Returns whether the text has a stretch to itself. If not, it is the one to be hashed into. */
static bool find_stretch(const TextState *state, const char *chars, int count, Stretch *found)
{
    Stretch stretch = *found = (Stretch){0, ALL_RANKS};

    for (int i = 0; state && stretch.size > 0; i++) {
        int character = i < count ? (unsigned char)chars[i] : 0;
        const Edge *edge = state->edges + state->edges_before[character];
        const Edge *end = state->edges + state->count;
        bool known = edge < end && edge->character == character;
        stretch = known ? part_of(stretch, edge->low, edge->high)
                        : part_of(stretch, edge > state->edges ? edge[-1].high : 0,
                                  edge < end ? edge->low : 1 << SHARE_BITS);
        bool complete = known && character == 0 && stretch.size > 0;
        if (complete || stretch.size >= FEWEST_HASHED_RANKS)
            *found = stretch;
        if (complete)
            return true;
        state = known ? edge->next : NULL;
    }
    return false;
}

Value text_rank(const TextOrder *order, const Spelling *text)
{
    Stretch stretch;
    int stored = spelling_stored(text);
    bool exact = find_stretch(order->start, text->chars, stored, &stretch);
    uint64_t rank = stretch.first;

    if (!exact || text->length > stored)
        rank += scramble(value_text(text->chars, stored).integer + text->beyond + text->length) %
                stretch.size;
    return (Value){VALUE_TEXT, (int32_t)smaller(text->length, INT32_MAX), .integer = (int64_t)rank};
}

void text_unrank(const TextOrder *order, Value ranked, Spelling *text)
{
    uint64_t rank = (uint64_t)ranked.integer;
    Stretch stretch = {0, ALL_RANKS};
    int64_t start = text->length;
    int64_t sure = start;

    for (const TextState *state = order->start; state && text->length < MAX_SPELT_BYTES;) {
        const Edge *edge = state->edges, *end = edge + state->count;
        Stretch part = {0};
        for (; edge < end; edge++) {
            part = part_of(stretch, edge->low, edge->high);
            if (rank - part.first < part.size)
                break;
        }
        if (edge == end)
            break;
        if (edge->character == 0 && rank == part.first)
            return;
        text->chars[text->length++] = (char)edge->character;
        if (edge->character && part.size >= FEWEST_HASHED_RANKS)
            sure = text->length;
        stretch = part;
        state = edge->next;
    }

    text->length = smaller(sure, start + ranked.width);
    int64_t missing = start + ranked.width - text->length;
    const char *ending =
        order->endings && ranked.width <= MAX_SPELT_BYTES ? order->endings[ranked.width] : NULL;
    int64_t known = ending ? smaller((int64_t)strlen(ending), missing) : 0;
    spelling_append_digits(text, rank, missing - known);
    if (known)
        spelling_append(text, ending + strlen(ending) - known, known);
}

/* ---- Building ---- */

/* A state in the making. */
typedef struct Draft {
    double weights[CHARACTERS];
    const TextState *next[CHARACTERS];
} Draft;

static TextState *settle(Arena *arena, const Draft *draft, TextState *state)
{
    double total = 0;
    for (int c = 0; c < CHARACTERS; c++) {
        total += draft->weights[c];
        state->edges_before[c] = (uint8_t)state->count;
        state->count += draft->weights[c] > 0;
    }
    Edge *edge = state->edges = ARENA_ARRAY(arena, Edge, state->count);
    int spare = (1 << SHARE_BITS) - GAP_SHARE * (2 * state->count + 1);
    for (int c = 0, at = 0; c < CHARACTERS; c++) {
        if (draft->weights[c] <= 0)
            continue;
        int low = c ? at + GAP_SHARE : 0;
        at = low + GAP_SHARE + (int)(spare * draft->weights[c] / total);
        *edge++ = (Edge){c, low, at, draft->next[c]};
    }
    return state;
}

static int by_spelling(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* Of sorted samples, moves those that begin as the first does past that character. */
static int take_group(const char **samples, int count)
{
    char character = *samples[0];
    int taken = 0;
    for (; taken < count && *samples[taken] == character; taken++)
        samples[taken] += character != 0;
    return taken;
}

/* Hexadecimal digits, if the samples go on with all of them in one case; else decimal ones. */
static const char *field_digits(const char *const *samples, int count)
{
    static const char *const alphabets[] = {"0123456789abcdef", "0123456789ABCDEF"};
    for (int a = 0; a < LENGTH_OF(alphabets); a++) {
        unsigned seen = 0;
        for (int i = 0; i < count; i++)
            for (const char *at = samples[i], *digit;
                 *at && at - samples[i] < LONGEST_DIGEST && (digit = strchr(alphabets[a], *at));
                 at++)
                seen |= 1U << (digit - alphabets[a]);
        if (seen == 0xffff)
            return alphabets[a];
    }
    return "0123456789";
}

static const TextState *build_field_trie(Arena *arena, const Draft *loop, const char *digits,
                                         const char **samples, int count)
{
    Draft *draft = ARENA_NEW(arena, Draft);
    *draft = *loop;
    for (int c = 0; c < CHARACTERS; c++)
        draft->weights[c] *= UNSAMPLED_WEIGHT;
    for (int i = 0, taken; i < count; i += taken) {
        unsigned char c = *samples[i];
        taken = take_group(samples + i, count - i);
        draft->weights[c] += (1 - UNSAMPLED_WEIGHT) * taken / count;
        if (c && strchr(digits, c) && (taken >= FEWEST_TO_LEARN_FROM || taken == count))
            draft->next[c] = build_field_trie(arena, loop, digits, samples + i, taken);
    }
    TextState *state = settle(arena, draft, ARENA_NEW(arena, TextState));
    arena_release(arena, draft, sizeof *draft);
    return state;
}

/* The samples are sorted, and are used up. */
static const TextState *build_state(Arena *arena, const char **samples, int count)
{
    const char *digits = field_digits(samples, count);
    const char **rests = ARENA_ARRAY(arena, const char *, count);
    bool is_field = false;
    for (int i = 0; i < count; i++) {
        rests[i] = samples[i] + strspn(samples[i], digits);
        is_field |= rests[i] > samples[i];
    }
    if (is_field)
        qsort((void *)rests, count, sizeof *rests, by_spelling);

    Draft *draft = ARENA_NEW(arena, Draft);
    for (int i = 0, taken; i < count; i += taken) {
        unsigned char c = *rests[i];
        taken = take_group(rests + i, count - i);
        draft->weights[c] = LOOP_EXIT_WEIGHT * taken / count;
        draft->next[c] = c ? build_state(arena, rests + i, taken) : NULL;
    }
    TextState *state = ARENA_NEW(arena, TextState);
    for (const char *digit = digits; is_field && *digit; digit++) {
        draft->weights[(unsigned char)*digit] = (1 - LOOP_EXIT_WEIGHT) / (double)strlen(digits);
        draft->next[(unsigned char)*digit] = state;
    }
    settle(arena, draft, state);

    const TextState *first =
        is_field ? build_field_trie(arena, draft, digits, samples, count) : state;
    arena_release(arena, draft, sizeof *draft);
    arena_release(arena, (void *)rests, count * sizeof *rests);
    return first;
}

/* So that two digests that are padded alike are known to end alike. */
static void find_endings(TextOrder *order, Arena *arena, const char *const *samples, int count)
{
    const char *latest[MAX_SPELT_BYTES + 1] = {0};
    order->endings = ARENA_ARRAY(arena, const char *, MAX_SPELT_BYTES + 1);

    for (int i = 0; i < count; i++) {
        int width = (int)strlen(samples[i]);
        const char *other = latest[width];
        Stretch stretch;
        if (find_stretch(order->start, samples[i], width, &stretch))
            continue;
        latest[width] = samples[i];
        if (!other || strcmp(other, samples[i]) == 0)
            continue;
        int shared = 0;
        while (other[width - shared - 1] == samples[i][width - shared - 1])
            shared++;
        if (!order->endings[width] || (int)strlen(order->endings[width]) > shared)
            order->endings[width] = arena_copy_text(arena, other + width - shared);
    }
}

void text_order_build(TextOrder *order, Arena *arena, const char **samples, int count)
{
    const char **cursors = ARENA_ARRAY(arena, const char *, count);
    qsort((void *)samples, count, sizeof *samples, by_spelling);
    memcpy((void *)cursors, (const void *)samples, count * sizeof *samples);
    order->start = build_state(arena, cursors, count);
    arena_release(arena, (void *)cursors, count * sizeof *cursors);
    find_endings(order, arena, samples, count);
}
