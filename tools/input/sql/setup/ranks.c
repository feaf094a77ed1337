/* Makes the scenario's order of text (see text_order.h) from samples of what is stored and
 * compared. */
#include "results/record/idioms.h"
#include "tools/input/sql/scalar/scalar.h"
#include "tools/input/sql/setup/load.h"

#include <math.h>

enum {
    MOST_SAMPLES_OF_ONE = 64,
    FEWEST_SAMPLES_OF_ONE = 2,
    SAMPLES_IN_ALL = 4096, /* shared among the expressions */
    LARGEST_GUESS_BITS = 30,
};

Typed scalar_ranked(const Scope *scope, Typed value)
{
    if (!type_is_text(value.type) && value.type != TYPE_LITERAL)
        return value;
    Expr *node = expr_rank(scope->text->arena, &scope->catalog->reporter.order, value.expr);
    if (!node)
        return value;
    VECTOR_ADD(scope->text->arena, scope->catalog->ranks) = (RankUse){.node = node};
    return (Typed){node, value.type == TYPE_UUID ? TYPE_UUID : TYPE_TEXT, .part = value.part};
}

SqlType scalar_unify(const Scope *scope, Typed *values, int count)
{
    SqlType type = typed_unify(scope->text, values, count);
    for (int i = 0; i < count; i++)
        values[i] = scalar_ranked(scope, values[i]);
    return type;
}

typedef struct Sampler {
    const SqlCatalog *catalog;
    Arena *scratch;
    Random random;
    VECTOR(const char *) samples;
} Sampler;

/* What only a run will know is given values of every size, so that no digit is taken for fixed. */
static const Expr *guess(const Expr *node, void *data)
{
    Sampler *sampler = data;
    if (node->op == EXPR_CONSTANT || node->op == EXPR_SERIES || node->op >= EXPR_CASE)
        return NULL;
    if ((node->op == EXPR_COLUMN || node->op == EXPR_FIELD) && node->column_kind == COLUMN_TEXT)
        return expr_text(sampler->scratch, "", 0);

    int64_t number = (int64_t)exp2(LARGEST_GUESS_BITS * random_unit(&sampler->random));
    if (node->op == EXPR_SERVER && node->server_function <= SERVER_TRANSACTION_START)
        number += CLOCK_ORIGIN_UNIX_US;
    if (node->op == EXPR_SERVER && node->server_function == SERVER_NEXTVAL) {
        const Sequence *sequence =
            catalog_find_sequence(sampler->catalog, node->arguments[0]->constant.integer);
        if (sequence && sequence->definition.next < INT64_MAX - number)
            number += sequence->definition.next;
    }
    return expr_constant(sampler->scratch, value_int(number));
}

typedef struct TextSource {
    const Expr *expr;
    const LoadedRows *rows; /* NULL in a script */
} TextSource;

static void sample(Sampler *sampler, TextSource source, int count)
{
    for (int i = 0; i < (source.expr->op == EXPR_CONSTANT ? 1 : count); i++) {
        const LoadedRows *rows = source.rows;
        Error fault = {0}; /* which a guess may cause where real values would not */
        ExprContext context = {.random = &sampler->random, .error = &fault};
        context.series =
            rows ? rows->series_first +
                       rows->series_step * (int64_t)random_below(&sampler->random, rows->count)
                 : (int64_t)exp2(LARGEST_GUESS_BITS * random_unit(&sampler->random));
        Spelling text;
        if (expr_spell(expr_rewrite(sampler->scratch, source.expr, guess, sampler), &context,
                       &text))
            VECTOR_ADD(sampler->scratch, sampler->samples) =
                arena_printf(sampler->scratch, "%.*s", spelling_stored(&text), text.chars);
    }
}

static bool is_needed(const RankUse *use)
{
    return !use->table || use->table->definition->columns.items[use->column].kept_at >= 0;
}

void ranks_build_order(SqlCatalog *catalog)
{
    Sampler sampler = {catalog, arena_create(), .random = random_stream(0, 0, 0)};
    VECTOR(TextSource) sources = {0};

    foreach (const RankUse, use, catalog->ranks)
        if (is_needed(use))
            VECTOR_ADD(sampler.scratch, sources) = (TextSource){.expr = use->node->arguments[0]};
    foreach_ptr (const Table, table, catalog->tables) {
        for (int k = 0; k < table_column_total(table); k++) {
            const Column *column = &table->definition->columns.items[k];
            if (column->kind != COLUMN_TEXT || column->kept_at < 0)
                continue;
            /* Of a long list of VALUES, those in between fall into the order's gaps. */
            int step = 1 + table->loads.count / SAMPLES_IN_ALL;
            for (int l = 0; l < table->loads.count; l += step)
                VECTOR_ADD(sampler.scratch, sources) =
                    (TextSource){table->loads.items[l].values[k], &table->loads.items[l].rows};
        }
    }

    int varying = 1;
    for (int i = 0; i < sources.count; i++)
        varying += sources.items[i].expr->op != EXPR_CONSTANT;
    VECTOR_ADD(sampler.scratch, sampler.samples) = "";
    for (int i = 0; i < sources.count; i++)
        sample(&sampler, sources.items[i],
               (int)clamp(SAMPLES_IN_ALL / varying, FEWEST_SAMPLES_OF_ONE, MOST_SAMPLES_OF_ONE));
    text_order_build(&catalog->reporter.order, catalog->arena, sampler.samples.items,
                     sampler.samples.count);
    arena_destroy(sampler.scratch);
}

void ranks_simplify(SqlCatalog *catalog)
{
    for (int i = 0; i < catalog->ranks.count; i++) {
        Expr *node = catalog->ranks.items[i].node;
        if (!is_needed(&catalog->ranks.items[i]))
            *node = *node->arguments[0];
        else if (node->arguments[0]->op == EXPR_CONSTANT)
            *node = *expr_constant(catalog->arena, load_evaluate(&catalog->reporter, node, 0));
    }
}
