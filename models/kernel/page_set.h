/*
 * A set of small page numbers: a bitmap, in words of 64 pages. As long as it is simply the first so
 * many pages, as in a file that is wholly cached, it has no bitmap and takes no memory.
 */
#pragma once

#include "sim/arena.h"

enum { WORD_PAGES = 64 };

/* All zeros is the empty set. */
typedef struct PageSet {
    uint64_t *words; /* NULL: the set is pages 0 to count - 1 */
    int word_count;
    int count;
} PageSet;

/* The bits of word `index` that stand for pages in [first, end). */
static inline uint64_t page_range_word(int index, int first, int end)
{
    int low = (int)larger(first - index * WORD_PAGES, 0);
    int high = (int)smaller(end - index * WORD_PAGES, WORD_PAGES);
    return low < high ? ~(uint64_t)0 >> (WORD_PAGES - (high - low)) << low : 0;
}

static inline uint64_t page_set_word(const PageSet *set, int index)
{
    if (!set->words)
        return page_range_word(index, 0, set->count);
    return index < set->word_count ? set->words[index] : 0;
}

static inline bool page_set_contains(const PageSet *set, int page)
{
    if (!set->words)
        return page < set->count;
    return page_set_word(set, page / WORD_PAGES) >> page % WORD_PAGES & 1;
}

/* No member is in this word or a later one. */
static inline int page_set_end_word(const PageSet *set)
{
    return set->words ? set->word_count : (int)divide_up(set->count, WORD_PAGES);
}

/* Each returns how many pages joined or left. */
int page_set_add(PageSet *set, Arena *arena, int first, int end);
int page_set_remove_bits(PageSet *set, Arena *arena, int index, uint64_t bits);
int page_set_remove_from(PageSet *set, Arena *arena, int first);
