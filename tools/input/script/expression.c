#include "tools/input/script/expression.h"

#include "results/record/idioms.h"
#include "tools/input/script/tokens.h"
#include "tools/input/suggest.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <string.h>

/* Loosest first. */
typedef enum Level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARISON,
    LEVEL_BITS,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
} Level;

typedef struct Infix {
    const char *spelling;
    Level level;
    ExprOp op;
    bool swapped; /* a > b is b < a */
} Infix;

static const Infix infixes[] = {
    {"or", LEVEL_OR, BENCH_OR, false},
    {"and", LEVEL_AND, BENCH_AND, false},
    {"is", LEVEL_IS, BENCH_IS, false},
    {"isnull", LEVEL_IS, BENCH_IS, false},
    {"notnull", LEVEL_IS, BENCH_IS, false},
    {"=", LEVEL_COMPARISON, BENCH_EQUAL, false},
    {"<>", LEVEL_COMPARISON, BENCH_NOT_EQUAL, false},
    {"!=", LEVEL_COMPARISON, BENCH_NOT_EQUAL, false},
    {"<", LEVEL_COMPARISON, BENCH_LESS, false},
    {"<=", LEVEL_COMPARISON, BENCH_LESS_EQUAL, false},
    {">", LEVEL_COMPARISON, BENCH_LESS, true},
    {">=", LEVEL_COMPARISON, BENCH_LESS_EQUAL, true},
    {"&", LEVEL_BITS, BENCH_BIT_AND, false},
    {"|", LEVEL_BITS, BENCH_BIT_OR, false},
    {"#", LEVEL_BITS, BENCH_BIT_XOR, false},
    {"<<", LEVEL_BITS, BENCH_SHIFT_LEFT, false},
    {">>", LEVEL_BITS, BENCH_SHIFT_RIGHT, false},
    {"+", LEVEL_SUM, BENCH_ADD, false},
    {"-", LEVEL_SUM, BENCH_SUBTRACT, false},
    {"*", LEVEL_PRODUCT, BENCH_MULTIPLY, false},
    {"/", LEVEL_PRODUCT, BENCH_DIVIDE, false},
    {"%", LEVEL_PRODUCT, BENCH_MODULO, false},
};

typedef struct Function {
    const char *name;
    ExprOp op;
    const char *arguments; /* for messages */
} Function;

static const Function functions[] = {
    {"abs", BENCH_ABS, "number"},
    {"debug", BENCH_DEBUG, "value"},
    {"double", BENCH_DOUBLE, "number"},
    {"exp", BENCH_EXP, "number"},
    {"greatest", BENCH_GREATEST, "1 to 16 numbers"},
    {"hash", BENCH_HASH_MURMUR2, "value [, seed]"},
    {"hash_fnv1a", BENCH_HASH_FNV1A, "value [, seed]"},
    {"hash_murmur2", BENCH_HASH_MURMUR2, "value [, seed]"},
    {"int", BENCH_INT, "number"},
    {"least", BENCH_LEAST, "1 to 16 numbers"},
    {"ln", BENCH_LN, "number"},
    {"mod", BENCH_MODULO, "dividend, divisor"},
    {"permute", BENCH_PERMUTE, "value, size [, seed]"},
    {"pi", EXPR_CONSTANT, ""},
    {"pow", BENCH_POWER, "base, exponent"},
    {"power", BENCH_POWER, "base, exponent"},
    {"random", BENCH_RANDOM, "low, high"},
    {"random_exponential", BENCH_RANDOM_EXPONENTIAL, "low, high, parameter"},
    {"random_gaussian", BENCH_RANDOM_GAUSSIAN, "low, high, parameter"},
    {"random_zipfian", BENCH_RANDOM_ZIPFIAN, "low, high, parameter"},
    {"sqrt", BENCH_SQRT, "number"},
};

/* After an error it sees only the end of the text, so that every loop ends without a test. */
typedef struct Parser {
    Arena *arena;
    Source cursor;
    Token token; /* the next one */
    int nesting;
    bool has_dashes; /* which the user may have meant as a comment */
    bool failed;
    Variables *variables;
    Sentences *notes;
    Error *error;
} Parser;

static const Expr *parse(Parser *parser, Level loosest);

static const Expr *constant(Parser *parser, Value value)
{
    return expr_constant(parser->arena, value);
}

/* Returns a stand-in for the expression that could not be read. */
PRINTF_LIKE(3, 4) static const Expr *fail(Parser *parser, Place place, const char *format, ...)
{
    if (!parser->failed) {
        FORMATTED(text, format);
        error_input(parser->error, place, "%s", text);
    }
    parser->failed = true;
    parser->cursor.text = "";
    parser->token = token_next(&parser->cursor);
    return constant(parser, value_null());
}

static const Expr *fail_at(Parser *parser, Token token, const char *problem, const char *remedy)
{
    if (parser->has_dashes)
        remedy = "a meta-command cannot end in a comment, so move that to a line of its own";
    if (token.kind == TOKEN_END)
        return fail(parser, token.place, "the expression ends too soon; %s", remedy);
    return fail(parser, token.place, "%s \"%.*s\"; %s", problem, (int)smaller(token.length, 60),
                token.start, remedy);
}

static const Expr *fail_expecting(Parser *parser, const char *wanted)
{
    g_autofree char *remedy = token_is(parser->token, ";")
                                  ? g_strdup("end a meta-command without a semicolon")
                                  : g_strdup_printf("put %s there", wanted);
    return fail_at(parser, parser->token, "syntax error at", remedy);
}

static const Expr *fail_too_deep(Parser *parser)
{
    return fail(parser, parser->token.place,
                "the expression is nested past the limit of %d levels; split it over several \\set",
                MAX_EXPR_DEPTH);
}

static Token take(Parser *parser)
{
    Token token = parser->token;
    parser->token = token_next(&parser->cursor);
    return token;
}

static bool accept(Parser *parser, const char *spelling)
{
    bool found = token_is(parser->token, spelling);
    if (found)
        take(parser);
    return found;
}

static void expect(Parser *parser, const char *spelling)
{
    if (!accept(parser, spelling))
        fail_expecting(parser, spelling);
}

static const Expr *call(Parser *parser, Place place, ExprOp op, int count,
                        const Expr *const *arguments)
{
    const Expr *expr = expr_call(parser->arena, place, op, count, arguments);
    return expr->depth > MAX_EXPR_DEPTH ? fail_too_deep(parser) : expr;
}

static const Expr *binary(Parser *parser, Place place, ExprOp op, const Expr *left,
                          const Expr *right)
{
    return call(parser, place, op, 2, (const Expr *[]){left, right});
}

static const Expr *parse_number(Parser *parser, bool negative)
{
    Token token = take(parser);
    g_autofree char *text =
        g_strdup_printf("%s%.*s", negative ? "-" : "", token.length, token.start);
    errno = 0;
    Value value = token.kind == TOKEN_INTEGER ? value_int(g_ascii_strtoll(text, NULL, 10))
                                              : value_double(g_ascii_strtod(text, NULL));
    if (errno)
        return fail_at(parser, token, "overflow in the number", "keep it within 64 bits");
    return constant(parser, value);
}

static const Expr *parse_case(Parser *parser, Place place)
{
    ExprList parts = {0};
    expect(parser, "WHEN");
    do {
        const Expr *condition = parse(parser, LEVEL_OR);
        VECTOR_ADD(parser->arena, parts) = condition;
        expect(parser, "THEN");
        const Expr *result = parse(parser, LEVEL_OR);
        VECTOR_ADD(parser->arena, parts) = result;
    } while (accept(parser, "WHEN"));

    const Expr *otherwise =
        accept(parser, "ELSE") ? parse(parser, LEVEL_OR) : constant(parser, value_null());
    VECTOR_ADD(parser->arena, parts) = otherwise;
    expect(parser, "END");
    return call(parser, place, EXPR_CASE, parts.count, parts.items);
}

static void note_silent_debug(Parser *parser)
{
    static const char note[] = "debug() gives its argument's value but prints nothing";
    for (int i = 0; i < parser->notes->count; i++)
        if (parser->notes->items[i] == note)
            return;
    VECTOR_ADD(parser->arena, *parser->notes) = note;
}

static const Expr *parse_function(Parser *parser)
{
    Token name = take(parser);
    const Function *function = NULL;
    for (int i = 0; i < LENGTH_OF(functions); i++)
        if (token_is(name, functions[i].name))
            function = &functions[i];
    if (!function) {
        if (!token_is(parser->token, "("))
            return fail_at(parser, name, "syntax error at", "put a colon before a variable's name");

        g_autofree char *word = g_strndup(name.start, name.length);
        Suggestion suggestion = {.word = word};
        for (int i = 0; i < LENGTH_OF(functions); i++)
            suggestion_offer(&suggestion, functions[i].name);
        return fail_at(parser, name, "pgbench has no function",
                       suggestion_text(&suggestion, "docs/scripts.md lists those that it has"));
    }

    ExprList arguments = {0};
    expect(parser, "(");
    if (!accept(parser, ")")) {
        do {
            const Expr *argument = parse(parser, LEVEL_OR);
            VECTOR_ADD(parser->arena, arguments) = argument;
        } while (accept(parser, ","));
        expect(parser, ")");
    }

    ExprOp op = function->op;
    bool seeded = op == BENCH_HASH_MURMUR2 || op == BENCH_HASH_FNV1A || op == BENCH_PERMUTE;
    if (seeded && expr_accepts(op, arguments.count + 1))
        VECTOR_ADD(parser->arena, arguments) =
            variables_read(parser->variables, "default_seed", name.place);
    if (op == EXPR_CONSTANT ? arguments.count != 0 : !expr_accepts(op, arguments.count))
        return fail(parser, name.place, "%s has the wrong number of arguments; write %s(%s)",
                    function->name, function->name, function->arguments);
    if (op == EXPR_CONSTANT)
        return constant(parser, value_double(M_PI));
    if (op == BENCH_DEBUG)
        note_silent_debug(parser);
    return call(parser, name.place, op, arguments.count, arguments.items);
}

/* NULL, TRUE or FALSE; unset if none of them is next. */
static Value accept_truth(Parser *parser)
{
    if (accept(parser, "null"))
        return value_null();
    if (accept(parser, "true"))
        return value_bool(true);
    return accept(parser, "false") ? value_bool(false) : (Value){0};
}

static const Expr *parse_operand(Parser *parser)
{
    Token token = parser->token;
    if (token.kind == TOKEN_INTEGER || token.kind == TOKEN_DOUBLE)
        return parse_number(parser, false);
    if (token.kind == TOKEN_VARIABLE) {
        take(parser);
        g_autofree char *name = g_strndup(token.start + 1, token.length - 1);
        return variables_read(parser->variables, name, token.place);
    }
    if (accept(parser, "(")) {
        const Expr *inner = parse(parser, LEVEL_OR);
        expect(parser, ")");
        return inner;
    }
    if (accept(parser, "case"))
        return parse_case(parser, token.place);

    Value truth = accept_truth(parser);
    if (truth.kind != VALUE_UNSET)
        return constant(parser, truth);
    return token.kind == TOKEN_WORD ? parse_function(parser) : fail_expecting(parser, "a value");
}

static const Expr *parse_prefixed(Parser *parser)
{
    Place place = parser->token.place;
    if (accept(parser, "+"))
        return parse(parser, LEVEL_SIGN);
    if (accept(parser, "-")) {
        /* The lowest integer has no positive counterpart to subtract. */
        if (parser->token.kind == TOKEN_INTEGER)
            return parse_number(parser, true);
        const Expr *operand = parse(parser, LEVEL_SIGN);
        return binary(parser, place, BENCH_SUBTRACT, constant(parser, value_int(0)), operand);
    }
    if (accept(parser, "~")) {
        const Expr *operand = parse(parser, LEVEL_SUM);
        return binary(parser, place, BENCH_BIT_XOR, constant(parser, value_int(-1)), operand);
    }
    if (accept(parser, "not")) {
        const Expr *operand = parse(parser, LEVEL_NOT);
        return call(parser, place, BENCH_NOT, 1, &operand);
    }
    return parse_operand(parser);
}

/* `word` is IS, ISNULL or NOTNULL. */
static const Expr *parse_test(Parser *parser, Token word, const Expr *subject)
{
    bool negated = token_is(word, "notnull");
    Value wanted = value_null();
    if (token_is(word, "is")) {
        negated = accept(parser, "not");
        wanted = accept_truth(parser);
        if (wanted.kind == VALUE_UNSET)
            return fail_expecting(parser, "NULL, TRUE or FALSE");
    }
    const Expr *test = binary(parser, word.place, BENCH_IS, subject, constant(parser, wanted));
    return negated ? call(parser, word.place, BENCH_NOT, 1, &test) : test;
}

static const Infix *next_infix(const Parser *parser, Level loosest)
{
    for (int i = 0; i < LENGTH_OF(infixes); i++)
        if (infixes[i].level >= loosest && token_is(parser->token, infixes[i].spelling))
            return &infixes[i];
    return NULL;
}

/* Reads as far as it can without taking an operator looser than `loosest`. */
static const Expr *parse(Parser *parser, Level loosest)
{
    if (parser->nesting > MAX_EXPR_DEPTH)
        return fail_too_deep(parser);
    parser->nesting++;

    const Expr *left = parse_prefixed(parser);
    for (const Infix *infix; (infix = next_infix(parser, loosest));) {
        Token token = take(parser);
        if (infix->level == LEVEL_IS) {
            left = parse_test(parser, token, left);
            continue;
        }
        const Expr *right = parse(parser, infix->level + 1);
        left = infix->swapped ? binary(parser, token.place, infix->op, right, left)
                              : binary(parser, token.place, infix->op, left, right);
        if (infix->level == LEVEL_COMPARISON && next_infix(parser, LEVEL_COMPARISON))
            fail_at(parser, parser->token, "syntax error at", "join comparisons with AND");
    }
    parser->nesting--;
    return left;
}

const Expr *script_parse_expression(Arena *arena, Source source, Variables *variables,
                                    Sentences *notes, Error *error)
{
    Parser parser = {.arena = arena,
                     .cursor = source,
                     .has_dashes = strstr(source.text, "--") != NULL,
                     .variables = variables,
                     .notes = notes,
                     .error = error};
    take(&parser);
    const Expr *expr = parse(&parser, LEVEL_OR);
    if (parser.token.kind != TOKEN_END)
        fail_expecting(&parser, "an operator");
    return parser.failed ? NULL : expr;
}
