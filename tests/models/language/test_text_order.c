/* Ranks against strcmp. */
#include "models/language/text_order.h"
#include "sim/random.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

enum { SHAPES = 5, SAMPLES = 300, TEXTS = 20000 };

/* Short texts come first; the last two shapes have more digits than a rank holds. */
static const char *draw(Arena *arena, Random *random, int shapes)
{
    int number = (int)random_below(random, 1 << (1 + random_below(random, 24)));
    unsigned long long bits = random_bits(random);
    switch (random_below(random, shapes)) {
    case 0:
        return arena_printf(arena, "INV-%022d", number);
    case 1:
        return arena_printf(arena, "user%d@example.com", number);
    case 2:
        return arena_printf(arena, "%d/%d", number % 1000, number / 1000);
    case 3:
        return arena_printf(arena, "%016llx%016llx", bits, ~bits);
    default:
        return arena_printf(arena, "INV-%04d-%016llx", number % 100, bits);
    }
}

static TextOrder order_of_samples(Arena *arena, Random *random)
{
    const char *samples[SAMPLES];
    TextOrder order = {0};
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = draw(arena, random, SHAPES);
    text_order_build(&order, arena, samples, SAMPLES);
    return order;
}

static Value rank_of(const TextOrder *order, const char *chars)
{
    Spelling text = {0};
    spelling_append(&text, chars, (int64_t)strlen(chars));
    return text_rank(order, &text);
}

static int by_spelling(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static const char **sorted_texts(Arena *arena, Random *random, int shapes)
{
    const char **texts = ARENA_ARRAY(arena, const char *, TEXTS);
    for (int i = 0; i < TEXTS; i++)
        texts[i] = draw(arena, random, shapes);
    qsort((void *)texts, TEXTS, sizeof *texts, by_spelling);
    return texts;
}

TEST(short_texts_keep_their_order_and_their_characters)
{
    Arena *arena = arena_create();
    Random random = random_stream(1, 0, 0);
    TextOrder order = order_of_samples(arena, &random);
    const char **texts = sorted_texts(arena, &random, SHAPES - 2);

    for (int i = 1; i < TEXTS; i++) {
        Value before = rank_of(&order, texts[i - 1]), ranked = rank_of(&order, texts[i]);
        assert_int_equal(compare_int64(&ranked.integer, &before.integer),
                         strcmp(texts[i], texts[i - 1]) > 0);
        Spelling text = {0};
        text_unrank(&order, ranked, &text);
        assert_int_equal(text.length, strlen(texts[i]));
        assert_memory_equal(text.chars, texts[i], text.length);
    }
    arena_destroy(arena);
}

TEST(long_texts_stay_apart_even_where_no_sample_was_like_them)
{
    Arena *arena = arena_create();
    Random random = random_stream(2, 0, 0);
    TextOrder order = order_of_samples(arena, &random);
    const char **texts = sorted_texts(arena, &random, SHAPES);
    int64_t *ranks = ARENA_ARRAY(arena, int64_t, 2 * TEXTS);
    int count = 0;

    for (int i = 1; i < TEXTS; i++) {
        if (strcmp(texts[i], texts[i - 1]) == 0)
            continue;
        ranks[count++] = rank_of(&order, texts[i]).integer;
        ranks[count++] = rank_of(&order, arena_printf(arena, "new %s", texts[i])).integer;
    }
    qsort(ranks, count, sizeof *ranks, compare_int64);
    assert_true(count > TEXTS && ranks[0] >= 0);
    for (int i = 1; i < count; i++)
        assert_true(ranks[i - 1] < ranks[i]);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_texts_keep_their_order_and_their_characters),
        cmocka_unit_test(long_texts_stay_apart_even_where_no_sample_was_like_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
