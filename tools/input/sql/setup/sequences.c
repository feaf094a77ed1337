/* Sequences, those of serial and identity columns too. */
#include "results/record/idioms.h"
#include "tools/input/sql/scalar/scalar.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/setup/setup.h"
#include "tools/input/sql/tree.h"

#include <string.h>

/* No run draws so many values, so a longer cycle never comes round. */
static const double LONGEST_MET_CYCLE = 1e8;

static Sequence *find_sequence(const SqlCatalog *catalog, const char *name)
{
    return name ? catalog_find_sequence(catalog, value_text(name, strlen(name)).integer) : NULL;
}

/* init_params. No sequence is ever exhausted. */
static void read_options(const SqlText *text, Sequence *sequence, Node *const *options,
                         size_t count)
{
    SequenceDefinition *state = &sequence->definition;
    int64_t start = INT64_MIN, restart = INT64_MIN, lowest = INT64_MIN, highest = INT64_MAX;
    bool cycles = false;

    for (size_t i = 0; i < count; i++) {
        const PgQuery__DefElem *option = options[i]->def_elem;
        const char *name = option->defname, *word = tree_word(text, option->arg);
        int64_t *field = g_str_equal(name, "start")       ? &start
                         : g_str_equal(name, "restart")   ? &restart
                         : g_str_equal(name, "minvalue")  ? &lowest
                         : g_str_equal(name, "maxvalue")  ? &highest
                         : g_str_equal(name, "increment") ? &state->increment
                         : g_str_equal(name, "cache")     ? &state->cache
                                                          : NULL;
        if (field && word &&
            (!word_to_integer(word, field) || !state->increment || state->cache < 1))
            text_refuse(text, option, "this is not a value for %s; correct it", name);
        if (field == &restart && !word)
            restart = sequence->start;
        cycles |= g_str_equal(name, "cycle") && option_truth(text, option);
        if (g_str_equal(name, "sequence_name"))
            state->name =
                namespace_declare_list(text, option->arg->list->items, option->arg->list->n_items);
    }

    bool rises = state->increment > 0;
    lowest = rises && lowest == INT64_MIN ? 1 : lowest;
    highest = !rises && highest == INT64_MAX ? -1 : highest;
    if (cycles && (double)highest - (double)lowest < LONGEST_MET_CYCLE)
        text_refuse(
            text, NULL,
            "a sequence that cycles is not modelled; take its value modulo the cycle's length");
    if (sequence->start == INT64_MIN)
        state->next = sequence->start = start != INT64_MIN ? start : rises ? lowest : highest;
    else if (restart != INT64_MIN)
        state->next = restart;
}

static SequenceDefinition define(const SqlText *text, const char *name, Node *const *options,
                                 size_t count)
{
    Sequence sequence = {{name, .increment = 1, .cache = 1}, .start = INT64_MIN};
    read_options(text, &sequence, options, count);
    return sequence.definition;
}

void setup_create_sequence(SqlCatalog *catalog, const SqlText *text,
                           const PgQuery__CreateSeqStmt *create)
{
    const char *name =
        namespace_declare(text, create->sequence->schemaname, create->sequence->relname);
    SequenceDefinition sequence = define(text, name, create->options, create->n_options);

    sequence.unlogged = *create->sequence->relpersistence == 'u';
    if (*create->sequence->relpersistence == 't')
        text_refuse(text, create, "a temporary sequence is not modelled; write CREATE SEQUENCE");
    if (catalog_name_is_new(catalog, text, name, create->if_not_exists) && !text->reporter->failed)
        catalog_add_sequence(catalog, sequence);
}

void setup_alter_sequence(SqlCatalog *catalog, const SqlText *text,
                          const PgQuery__AlterSeqStmt *alter)
{
    const char *name = tree_relation_name(text, alter->sequence);
    Sequence *sequence = find_sequence(catalog, name);

    if (sequence)
        read_options(text, sequence, alter->options, alter->n_options);
    else if (name && !alter->missing_ok && !g_hash_table_contains(catalog->unmade, name))
        text_refuse(text, NULL, "sequence %s does not exist; create it first", name);
}

const char *column_sequence_name(Arena *arena, const Table *table, int column)
{
    return arena_printf(arena, "%s_%s_seq", table->definition->name,
                        table->definition->columns.items[column].name);
}

void column_own_sequence(SqlCatalog *catalog, const SqlText *text, Table *table, int column,
                         const PgQuery__Constraint *identity, const Sequence *model)
{
    const char *name = column_sequence_name(text->arena, table, column);
    SequenceDefinition sequence =
        define(text, name, identity ? identity->options : NULL, identity ? identity->n_options : 0);
    ColumnDetail *detail = &table->details.items[column];

    if (model)
        sequence = (SequenceDefinition){name, model->start, model->definition.increment,
                                        .cache = model->definition.cache};
    Sequence *namesake = find_sequence(catalog, sequence.name);
    if (namesake && !table->from_script)
        text_refuse(text, NULL, "sequence %s exists already; rename it", sequence.name);
    if (table->from_script)
        text_note(text, NULL,
                  "the tables that a script creates as %s share one sequence, which never restarts",
                  table->definition->name);
    g_hash_table_add(catalog->reporter.names.declared, (char *)sequence.name);
    detail->sequence = namesake ? namesake : catalog_add_sequence(catalog, sequence);
    detail->identity = identity != NULL;
    detail->always = identity && *identity->generated_when == 'a';
    table->definition->columns.items[column].not_null = true;
}

/* ---- setval ---- */

static const PgQuery__FuncCall *call_of(const Node *node, const char *name, size_t arguments)
{
    const PgQuery__FuncCall *call = NODE_IS(node, FUNC_CALL) ? node->func_call : NULL;
    return call && call->n_args == arguments &&
                   g_str_equal(tree_builtin_name(call->funcname, call->n_funcname), name)
               ? call
               : NULL;
}

/* It is named by a literal, or by pg_get_serial_sequence. */
static Sequence *named_sequence(SqlCatalog *catalog, const SqlText *text, const Node *node)
{
    while (NODE_IS(node, TYPE_CAST))
        node = node->type_cast->arg;
    const PgQuery__FuncCall *serial = call_of(node, "pg_get_serial_sequence", 2);
    const char *word = tree_word(text, serial ? serial->args[0] : node);
    const char *name = word ? tree_name_in_literal(text, word) : NULL;
    if (!serial || !name)
        return find_sequence(catalog, name);

    const Table *table = g_hash_table_lookup(catalog->setup_tables, name);
    const char *column_name = tree_word(text, serial->args[1]);
    int column = table && column_name ? table_find_column(table, column_name) : -1;
    return column >= 0 ? table->details.items[column].sequence : NULL;
}

/* A constant, or max() of a column that rises or falls through each of its table's loads. */
static Value last_value(SqlCatalog *catalog, const SqlText *text, const Node *node,
                        const PgQuery__SelectStmt *select)
{
    if (NODE_IS(node, SUB_LINK)) {
        select = node->sub_link->subselect->select_stmt;
        node = select->n_target_list == 1 ? select->target_list[0]->res_target->val : node;
    }
    tree_check(text, select, "target_list from_clause");
    const PgQuery__FuncCall *max = call_of(node, "max", 1);
    if (!max || select->n_from_clause != 1 || !NODE_IS(select->from_clause[0], RANGE_VAR))
        return scalar_compile_on(catalog, text, NULL, node, VALUE_DECIDES).expr->constant;

    Table *table = setup_find_table(catalog, text, select->from_clause[0]->range_var);
    const Expr *column = scalar_compile_on(catalog, text, table, max->args[0], VALUE_DECIDES).expr;
    Value most = value_null();
    for (int i = 0; !text->reporter->failed && i < 2 * table_root(table)->loads.count; i++) {
        const Load *load = &table_root(table)->loads.items[i / 2];
        Value end = load_evaluate(text->reporter, expr_on_row(text->reporter, column, load->values),
                                  load->rows.series_first +
                                      i % 2 * (load->rows.count - 1) * load->rows.series_step);
        most = most.kind == VALUE_NULL || end.integer > most.integer ? end : most;
    }
    return most;
}

void setup_setval(SqlCatalog *catalog, const SqlText *text, const PgQuery__SelectStmt *select)
{
    const PgQuery__FuncCall *call = select->target_list[0]->res_target->val->func_call;
    Sequence *sequence = call->n_args >= 2 ? named_sequence(catalog, text, call->args[0]) : NULL;
    Value last = sequence ? last_value(catalog, text, call->args[1], select) : (Value){0};
    bool used = call->n_args < 3 || value_is_true(last_value(catalog, text, call->args[2], select));

    if (sequence && last.kind == VALUE_NULL)
        return;
    if (!sequence || last.kind != VALUE_INT ||
        __builtin_add_overflow(last.integer, used ? sequence->definition.increment : 0,
                               &sequence->definition.next))
        text_refuse(text, call,
                    "setval() needs a sequence that exists, and a constant or max() of a column; "
                    "correct it");
}
