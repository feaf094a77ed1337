#include "tools/input/sql/setup/create.h"

#include "tools/input/sql/scalar/scalar.h"
#include "tools/input/sql/tree.h"

#include <string.h>

#define CONSTRAINT(name) PG_QUERY__CONSTR_TYPE__CONSTR_##name

/* The bits of LIKE's INCLUDING clauses that matter, as the parser numbers them. */
enum {
    LIKE_DEFAULTS = 1 << 3,
    LIKE_GENERATED = 1 << 4,
    LIKE_IDENTITY = 1 << 5,
    LIKE_INDEXES = 1 << 6,
    LIKE_STORAGE = 1 << 8
};

bool option_truth(const SqlText *text, const PgQuery__DefElem *option)
{
    bool truth = true;
    if (option->arg && !word_to_bool(tree_word(text, option->arg), &truth))
        text_refuse(text, option, "this is not a value for %s; write on or off", option->defname);
    return truth;
}

TableSetting option_truth_or_auto(const SqlText *text, const PgQuery__DefElem *option)
{
    const char *word = option->arg ? tree_word(text, option->arg) : NULL;
    bool automatic = word && g_ascii_strcasecmp(word, "auto") == 0;
    return (TableSetting){!automatic, !automatic && option_truth(text, option)};
}

static TableSetting option_number(const SqlText *text, const PgQuery__DefElem *option, double low,
                                  double high)
{
    const char *word = option->arg ? tree_word(text, option->arg) : NULL;
    char *end = NULL;
    double value = word ? g_ascii_strtod(word, &end) : 0;

    if (!word || end == word || *end || !(value >= low && value <= high))
        text_refuse(text, option, "this is not a value for %s; give a number from %.10g to %.10g",
                    option->defname, low, high);
    return (TableSetting){true, value};
}

/* Returns false if the parameter is not modelled. */
static bool set_option(const SqlText *text, TableDefinition *table, const PgQuery__DefElem *option)
{
    const char *name = option->defname;

#define X(setting, low, high)                                            \
    if (g_str_equal(name, #setting)) {                                   \
        table->options.setting = option_number(text, option, low, high); \
        return true;                                                     \
    }
    TABLE_SETTINGS(X)
#undef X
    if (g_str_equal(name, "fillfactor"))
        table->fillfactor = option_fillfactor(text, option);
    else if (g_str_equal(name, "toast_tuple_target"))
        table->toast_tuple_target = (int)option_number(text, option, 128, 8160).value;
    else if (g_str_equal(name, "autovacuum_enabled"))
        table->autovacuum_enabled = option_truth(text, option);
    else if (g_str_equal(name, "vacuum_truncate"))
        table->options.vacuum_truncate = (TableSetting){true, option_truth(text, option)};
    else if (g_str_equal(name, "vacuum_index_cleanup"))
        table->options.vacuum_index_cleanup = option_truth_or_auto(text, option);
    else
        return false;
    return true;
}

void table_set_options(const SqlText *text, Table *table, Node *const *options, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const PgQuery__DefElem *option = options[i]->def_elem;
        if (*option->defnamespace || !set_option(text, table->definition, option))
            text_note(text, option, "storage parameter %s%s%s is not modelled",
                      option->defnamespace, *option->defnamespace ? "." : "", option->defname);
    }
}

void table_set_default(SqlCatalog *catalog, const SqlText *text, Table *table, int column,
                       const Node *value)
{
    ColumnDetail *detail = &table->details.items[column];
    detail->sequence = NULL;
    detail->default_value =
        value ? typed_store(text, scalar_compile_on(catalog, text, NULL, value, VALUE_STORED),
                            &detail->type)
                    .expr
              : NULL;

    /* Another group may insert the row, and its variables are not these. */
    if (value && expr_contains(detail->default_value, EXPR_VARIABLE))
        text_refuse(text, value, "a variable in a default is not modelled; put it in the INSERT");
}

SequenceDefinition sequence_define(const SqlText *text, const char *name, Node *const *options,
                                   size_t count)
{
    SequenceDefinition sequence = {.name = name, .increment = 1, .cache = 1};
    bool has_start = false;
    for (size_t i = 0; i < count; i++) {
        const PgQuery__DefElem *option = options[i]->def_elem;
        const char *word = tree_word(text, option->arg);
        int64_t *field = g_str_equal(option->defname, "start")       ? &sequence.next
                         : g_str_equal(option->defname, "increment") ? &sequence.increment
                         : g_str_equal(option->defname, "cache")     ? &sequence.cache
                                                                     : NULL;
        has_start |= field == &sequence.next;
        if (field && (!word_to_integer(word, field) || !sequence.increment || sequence.cache < 1))
            text_refuse(text, option, "this is not a value for %s; correct it", option->defname);
        /* NO MINVALUE, NO MAXVALUE and NO CYCLE ask for nothing, and no type is ever exhausted. */
        if (!field && word && !g_str_equal(word, "false") && !g_str_equal(option->defname, "as"))
            text_refuse(text, option, "a sequence's %s is not modelled; leave it out",
                        option->defname);
    }
    if (!has_start)
        sequence.next = sequence.increment > 0 ? 1 : -1;
    return sequence;
}

/* Makes the column a serial. `sequence` has everything but the name. */
static void own_sequence(SqlCatalog *catalog, const SqlText *text, Table *table, int column,
                         SequenceDefinition sequence)
{
    Column *owner = &table->definition->columns.items[column];
    sequence.name = arena_printf(text->arena, "%s_%s_seq", table->definition->name, owner->name);
    Sequence *namesake =
        catalog_find_sequence(catalog, value_text(sequence.name, strlen(sequence.name)).integer);
    if (namesake && !table->from_script)
        text_refuse(text, NULL, "sequence %s exists already; rename it", sequence.name);
    if (table->from_script)
        text_note(text, NULL,
                  "the tables that a script creates as %s share one sequence, which never restarts",
                  table->definition->name);
    table->details.items[column].sequence =
        namesake ? namesake : catalog_add_sequence(catalog, sequence);
    owner->not_null = true;
}

/* Returns its position, or -1. */
static int add_column(const SqlText *text, const void *part, Table *table, const char *name,
                      const DeclaredType *type)
{
    if (table_find_column(table, name) >= 0 || template_find_hole(name))
        text_refuse(text, part, "column %s needs a fixed name of its own; rename it", name);
    if (table_column_total(table) == MAX_COLUMNS)
        text_refuse(text, part, "the limit is %d columns; merge some into a text column",
                    MAX_COLUMNS);
    if (text->reporter->failed)
        return -1;
    return table_insert_column(text->arena, table, arena_copy_text(text->arena, name), type);
}

static void read_column(SqlCatalog *catalog, const SqlText *text, Table *table,
                        const PgQuery__ColumnDef *written)
{
    DeclaredType type;
    if (!tree_check(text, written, "colname type_name is_local constraints") ||
        !type_read(text, written->type_name, &type))
        return;
    int column = add_column(text, written, table, written->colname, &type);
    if (column < 0)
        return;
    if (type.serial)
        own_sequence(catalog, text, table, column, sequence_define(text, NULL, NULL, 0));

    for (size_t i = 0; i < written->n_constraints; i++) {
        const PgQuery__Constraint *constraint = written->constraints[i]->constraint;
        if (constraint->contype == CONSTRAINT(NOTNULL)) {
            table->definition->columns.items[column].not_null = true;
        } else if (constraint->contype == CONSTRAINT(DEFAULT)) {
            table_set_default(catalog, text, table, column, constraint->raw_expr);
        } else if (constraint->contype == CONSTRAINT(IDENTITY)) {
            own_sequence(catalog, text, table, column,
                         sequence_define(text, NULL, constraint->options, constraint->n_options));
            table->details.items[column].identity = true;
            table->details.items[column].always = *constraint->generated_when == 'a';
        }
    }
}

static void copy_column(SqlCatalog *catalog, const SqlText *text, Table *table, const Table *model,
                        int from, unsigned options)
{
    const ColumnDetail *source = &model->details.items[from];
    const Column *original = &model->definition->columns.items[from];
    int column = add_column(text, NULL, table, original->name, &source->type);
    if (column < 0)
        return;
    table->definition->columns.items[column].not_null = original->not_null;

    if (options & LIKE_STORAGE)
        table->definition->columns.items[column].storage = original->storage;

    ColumnDetail *detail = &table->details.items[column];
    if (source->generated) {
        if (options & LIKE_GENERATED) {
            detail->generated = expr_shift_columns(text->arena, source->generated, column - from);
            detail->default_value = source->default_value;
        }
    } else if (source->identity && (options & LIKE_IDENTITY)) {
        SequenceDefinition sequence = source->sequence->definition;
        sequence.next = source->sequence->start;
        own_sequence(catalog, text, table, column, sequence);
        detail->identity = true;
        detail->always = source->always;
    } else if (!source->identity && (options & LIKE_DEFAULTS)) {
        /* The copy of a serial draws on the original's sequence. */
        detail->default_value =
            source->sequence
                ? expr_server(text->arena, table->place, SERVER_NEXTVAL,
                              template_expr(text, NULL, source->sequence->definition.name))
                : source->default_value;
    }
}

static void read_like(SqlCatalog *catalog, const SqlText *text, Table *table,
                      const PgQuery__TableLikeClause *like)
{
    Relation model;
    if (!catalog_resolve(catalog, text, like->relation, &model))
        return;
    int first = table->details.count;
    for (int i = 0; i < model.table->details.count; i++)
        copy_column(catalog, text, table, model.table, i, like->options);
    if (!(like->options & LIKE_INDEXES) || text->reporter->failed)
        return;

    for (int i = 0; i < model.table->definition->indexes.count; i++)
        table_copy_index(text, table, model.table, i, first);
}

static void read_constraints_of_kind(SqlCatalog *catalog, const SqlText *text, Table *table,
                                     const PgQuery__CreateStmt *create, int round)
{
    for (size_t i = 0; i < create->n_table_elts; i++) {
        Node *element = create->table_elts[i];
        const PgQuery__ColumnDef *column =
            NODE_IS(element, COLUMN_DEF) ? element->column_def : NULL;
        Node *const *constraints = column ? column->constraints : &element;
        size_t count = column ? column->n_constraints : NODE_IS(element, CONSTRAINT);

        for (size_t k = 0; k < count && !text->reporter->failed; k++) {
            const PgQuery__Constraint *constraint = constraints[k]->constraint;
            int own_round = constraint->contype == CONSTRAINT(PRIMARY)   ? 0
                            : constraint->contype == CONSTRAINT(FOREIGN) ? 2
                                                                         : 1;
            /* Those up to IDENTITY were read with their columns. */
            if (own_round == round && constraint->contype > CONSTRAINT(IDENTITY))
                table_add_constraint(catalog, text, table, constraint,
                                     column ? table_find_column(table, column->colname) : -1);
        }
    }
}

Table *create_table(SqlCatalog *catalog, const SqlText *text, const PgQuery__CreateStmt *create)
{
    const char *template = tree_relation_name(text, create->relation);
    if (*create->relation->relpersistence == 't')
        text_refuse(text, create,
                    "temporary tables and their local buffers are not modelled; use an UNLOGGED "
                    "table for each client, such as t_:client_id");
    tree_check(text, create, "relation table_elts options if_not_exists");
    if (text->reporter->failed)
        return NULL;

    Table *table = ARENA_NEW(text->arena, Table);
    *table = (Table){
        .definition = ARENA_NEW(text->arena, TableDefinition),
        .template = arena_copy_text(text->arena, template),
        .place = text_place(text, create),
        .primary_key = -1,
        .from_script = text->command != NULL,
    };
    *table->definition = (TableDefinition){
        .name = template_written(text, template),
        .hash = value_text(template, strlen(template)).integer,
        .fillfactor = 100,
        .unlogged = *create->relation->relpersistence == 'u',
        .autovacuum_enabled = true,
    };
    table_set_options(text, table, create->options, create->n_options);

    for (size_t i = 0; i < create->n_table_elts && !text->reporter->failed; i++) {
        const Node *element = create->table_elts[i];
        if (NODE_IS(element, COLUMN_DEF))
            read_column(catalog, text, table, element->column_def);
        else if (NODE_IS(element, TABLE_LIKE_CLAUSE))
            read_like(catalog, text, table, element->table_like_clause);
    }
    /* The server builds the primary key first, and a foreign key may refer to any of the others. */
    for (int round = 0; round < 3; round++)
        read_constraints_of_kind(catalog, text, table, create, round);
    return !text->reporter->failed && catalog_add_table(catalog, text, create, table) ? table
                                                                                      : NULL;
}
