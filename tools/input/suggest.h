/* "Did you mean": picks, from names offered one by one, the one nearest to a misspelt word. */
#pragma once

#include "sim/base.h"

/* Start as {.word = what_the_user_wrote}. */
typedef struct Suggestion {
    const char *word;
    const char *best; /* NULL while nothing offered is near enough */
    int distance;
    char text[160];
} Suggestion;

/* `name` must outlive the suggestion. */
void suggestion_offer(Suggestion *suggestion, const char *name);

/* "did you mean NAME?", or `otherwise` if nothing was near. */
const char *suggestion_text(Suggestion *suggestion, const char *otherwise);
