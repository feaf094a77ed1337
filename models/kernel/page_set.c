#include "models/kernel/page_set.h"

/* Gives the set a bitmap of at least that many words. */
static void reserve_words(PageSet *set, Arena *arena, int wanted)
{
    if (likely(wanted <= set->word_count))
        return;
    int implied = set->words ? 0 : page_set_end_word(set);
    set->words = arena_grow(arena, set->words, &set->word_count, (int)larger(wanted, implied),
                            sizeof *set->words);
    for (int index = 0; index < implied; index++)
        set->words[index] = page_range_word(index, 0, set->count);
}

int page_set_add(PageSet *set, Arena *arena, int first, int end)
{
    int before = set->count;
    if (!set->words && first <= set->count) {
        set->count = (int)larger(set->count, end);
        return set->count - before;
    }

    reserve_words(set, arena, (int)divide_up(end, WORD_PAGES));
    for (int index = first / WORD_PAGES; index * WORD_PAGES < end; index++) {
        uint64_t joining = page_range_word(index, first, end) & ~set->words[index];
        if (joining) {
            set->words[index] |= joining;
            set->count += __builtin_popcountll(joining);
        }
    }
    return set->count - before;
}

int page_set_remove_bits(PageSet *set, Arena *arena, int index, uint64_t bits)
{
    bits &= page_set_word(set, index);
    if (!bits)
        return 0;
    reserve_words(set, arena, index + 1);
    int leaving = __builtin_popcountll(bits);
    set->words[index] &= ~bits;
    set->count -= leaving;
    return leaving;
}

int page_set_remove_from(PageSet *set, Arena *arena, int first)
{
    int before = set->count;
    if (first == 0) {
        arena_release(arena, set->words, set->word_count * sizeof *set->words);
        *set = (PageSet){0};
    } else if (!set->words) {
        set->count = (int)smaller(set->count, first);
    } else {
        for (int index = first / WORD_PAGES; index < set->word_count; index++)
            page_set_remove_bits(set, arena, index, ~page_range_word(index, 0, first));
    }
    return before - set->count;
}
