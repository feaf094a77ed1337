#include "tools/input/script/tokens.h"

#include "tools/input/script/split.h"
#include "tools/input/variables.h"

#include <glib.h>
#include <string.h>

static const char *past_digits(const char *text)
{
    while (g_ascii_isdigit(*text))
        text++;
    return text;
}

static const char *past_number(const char *text)
{
    text = past_digits(text);
    if (*text == '.')
        text = past_digits(text + 1);
    if (g_ascii_tolower(*text) != 'e')
        return text;
    const char *exponent = text + 1 + (text[1] == '+' || text[1] == '-');
    return g_ascii_isdigit(*exponent) ? past_digits(exponent) : text;
}

static int sign_length(const char *text)
{
    static const char *const pairs[] = {"<>", "!=", "<=", ">=", "<<", ">>"};
    for (int i = 0; i < LENGTH_OF(pairs); i++)
        if (strncmp(text, pairs[i], 2) == 0)
            return 2;
    return 1;
}

Token token_next(Source *cursor)
{
    script_skip_blanks(cursor);
    const char *text = cursor->text;
    Token token = {.start = text, .place = cursor->place};

    if (g_ascii_isdigit(*text) || (*text == '.' && g_ascii_isdigit(text[1]))) {
        token.length = (int)(past_number(text) - text);
        token.kind = text + token.length == past_digits(text) ? TOKEN_INTEGER : TOKEN_DOUBLE;
    } else if (*text == ':' && variable_name_length(text + 1)) {
        token.kind = TOKEN_VARIABLE;
        token.length = 1 + (int)variable_name_length(text + 1);
    } else if (variable_name_length(text)) {
        token.kind = TOKEN_WORD;
        token.length = (int)variable_name_length(text);
    } else if (*text) {
        token.kind = TOKEN_SIGN;
        token.length = sign_length(text);
    }
    cursor->text += token.length;
    return token;
}

bool token_is(Token token, const char *spelling)
{
    return (size_t)token.length == strlen(spelling) &&
           g_ascii_strncasecmp(token.start, spelling, token.length) == 0;
}
