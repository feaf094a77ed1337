#include "tools/input/suggest.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_WORD = 80 };

/* Letters added, dropped, changed or swapped with a neighbour, whatever their case. */
static int edit_distance(const char *from, int from_length, const char *to, int to_length)
{
    int edits[LONGEST_WORD + 1][LONGEST_WORD + 1];

    for (int i = 0; i <= from_length; i++) {
        for (int j = 0; j <= to_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            int changed = g_ascii_tolower(from[i - 1]) != g_ascii_tolower(to[j - 1]);
            int least = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            least = MIN(least, edits[i - 1][j - 1] + changed);
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[from_length][to_length];
}

void suggestion_offer(Suggestion *suggestion, const char *name)
{
    int word_length = (int)strnlen(suggestion->word, LONGEST_WORD + 1);
    int name_length = (int)strnlen(name, LONGEST_WORD + 1);
    if (word_length > LONGEST_WORD || name_length > LONGEST_WORD)
        return;

    int distance = edit_distance(suggestion->word, word_length, name, name_length);
    bool abbreviated = word_length >= 3 && g_str_has_prefix(name, suggestion->word);
    if (distance > (word_length + 1) / 3 && !abbreviated)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(Suggestion *suggestion, const char *otherwise)
{
    if (!suggestion->best)
        return otherwise;
    snprintf(suggestion->text, sizeof suggestion->text, "did you mean %s?", suggestion->best);
    return suggestion->text;
}
