/* A short run over the fuzzing targets that needs no libFuzzer, and is the same every time. */
#include "sim/random.h"
#include "tests/support/fuzz.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <string.h>

enum { MUTANTS_OF_A_SEED = 120 };

static const char *const awkward_words[] = {
    "0",
    "-1",
    "9223372036854775807",
    "1e308",
    "NULL",
    "''",
    "(",
    ")",
    "[",
    "{",
    ",",
    ":",
    ":k",
    "'",
    "\"",
    "\\",
    "\n",
    "/*",
    "*",
    "$$",
    "\xff",
    "\xf4\x80\x80\x80",
};

/* The length of the word, or else of the one byte, at `at`. */
static size_t word_length(const GString *text, size_t at)
{
    size_t end = at;
    while (g_ascii_isalnum(text->str[end]) || text->str[end] == '_')
        end++;
    return larger((int64_t)(end - at), 1);
}

static size_t pick_word(const GString *text, Random *random)
{
    size_t at = random_below(random, text->len);
    while (at > 0 && word_length(text, at - 1) > word_length(text, at))
        at--;
    return at;
}

/* Whole words, so that most mutants get past the grammar to the code behind it. */
static void mutate(GString *text, Random *random)
{
    size_t from = pick_word(text, random), at = pick_word(text, random);
    g_autofree char *copied = g_strndup(text->str + from, word_length(text, from));
    const char *choices[] = {"", copied, copied,
                             awkward_words[random_below(random, LENGTH_OF(awkward_words))]};
    g_string_erase(text, (gssize)at, (gssize)word_length(text, at));
    g_string_insert(text, (gssize)at, choices[random_below(random, LENGTH_OF(choices))]);
}

static void fuzz_seed(const FuzzTarget *target, const char *path)
{
    g_autofree char *seed = NULL;
    Error error;
    assert_true(g_file_get_contents(path, &seed, NULL, NULL));
    if (!fuzz_read(target, seed, strlen(seed), &error))
        fail_msg("%s: %s", path, error.message);

    int accepted = 0;
    for (int i = 0; i < MUTANTS_OF_A_SEED; i++) {
        Random random = random_stream(1, g_str_hash(path), i);
        g_autoptr(GString) mutant = g_string_new(seed);
        for (int k = 0; k <= i % 2; k++)
            mutate(mutant, &random);
        accepted += fuzz_read(target, mutant->str, mutant->len, &error);
    }
    assert_between(accepted, 1, MUTANTS_OF_A_SEED - 1);
}

TEST(mutated_inputs_are_read_or_refused_with_a_place)
{
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        g_autofree char *folder = g_build_filename(FUZZ_SEEDS, target->name, NULL);
        g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
        assert_non_null(listing);
        for (const char *name; (name = g_dir_read_name(listing));) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            fuzz_seed(target, path);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutated_inputs_are_read_or_refused_with_a_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
