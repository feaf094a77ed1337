#include "tools/input/sql/setup/create.h"

#include "results/record/idioms.h"
#include "tools/input/sql/scalar/scalar.h"
#include "tools/input/sql/setup/faults.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/setup/partitions.h"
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

static void reset_option(TableDefinition *table, const char *name)
{
#define X(setting, low, high)        \
    if (g_str_equal(name, #setting)) \
        table->options.setting.given = false;
    TABLE_SETTINGS(X)
    X(vacuum_truncate, 0, 1)
    X(vacuum_index_cleanup, 0, 1)
#undef X
    table->fillfactor = g_str_equal(name, "fillfactor") ? 100 : table->fillfactor;
    table->toast_tuple_target =
        g_str_equal(name, "toast_tuple_target") ? 0 : table->toast_tuple_target;
    table->autovacuum_enabled |= g_str_equal(name, "autovacuum_enabled");
}

void table_set_options(const SqlText *text, Table *table, Node *const *options, size_t count,
                       bool reset)
{
    for (size_t i = 0; i < count; i++) {
        const PgQuery__DefElem *option = options[i]->def_elem;
        if (reset && !*option->defnamespace)
            reset_option(table->definition, option->defname);
        else if (!reset && (*option->defnamespace || !set_option(text, table->definition, option)))
            text_note(text, option, "storage parameter %s%s%s is not modelled",
                      option->defnamespace, *option->defnamespace ? "." : "", option->defname);
    }
}

/* A dump writes a serial column as a default that draws on a sequence of the usual name. */
static Sequence *serial_sequence(SqlCatalog *catalog, const Table *table, int column,
                                 const Expr *value)
{
    if (!value || value->op != EXPR_SERVER || value->server_function != SERVER_NEXTVAL ||
        g_strcmp0(value->arguments[0]->spelling,
                  column_sequence_name(catalog->arena, table, column)) != 0)
        return NULL;
    return catalog_find_sequence(catalog, value->arguments[0]->constant.integer);
}

void table_set_default(SqlCatalog *catalog, const SqlText *text, Table *table, int column,
                       const Node *value)
{
    ColumnDetail *detail = &table->details.items[column];
    const char *subject = arena_printf(text->arena, "the default of column %s",
                                       table->definition->columns.items[column].name);
    if (text->reporter->failed)
        return;
    const Expr *compiled =
        value ? typed_store(text, scalar_compile_on(catalog, text, NULL, value, VALUE_STORED),
                            &detail->type)
                    .expr
              : NULL;

    /* Another group may insert the row, and its variables are not these. */
    if (value && expr_contains(compiled, EXPR_VARIABLE))
        text_refuse(text, value, "a variable in a default is not modelled; put it in the INSERT");
    if (text->reporter->failed)
        compiled =
            expr_constant(text->arena, column_value(&table->definition->columns.items[column], 0));
    detail->sequence = serial_sequence(catalog, table, column, compiled);
    detail->default_value = detail->sequence ? NULL : compiled;

    ColumnSet own = {0};
    column_set_add(&own, column);
    table_forget_fault(table, subject);
    table_defer_fault(text, table, WHEN_DEFAULTED, subject, &own);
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

static void read_column_constraints(SqlCatalog *catalog, const SqlText *text, Table *table,
                                    int column, Node *const *constraints, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const PgQuery__Constraint *constraint = constraints[i]->constraint;
        if (constraint->contype == CONSTRAINT(NOTNULL))
            table->definition->columns.items[column].not_null = true;
        else if (constraint->contype == CONSTRAINT(DEFAULT))
            table_set_default(catalog, text, table, column, constraint->raw_expr);
        else if (constraint->contype == CONSTRAINT(IDENTITY))
            column_own_sequence(catalog, text, table, column, constraint, NULL);
    }
}

/* With `inherits`, it may only add to a column that the table has from a parent or a type. */
static void read_column(SqlCatalog *catalog, const SqlText *text, Table *table,
                        const PgQuery__ColumnDef *written, bool inherits)
{
    DeclaredType type = {0};
    int column = inherits ? table_find_column(table, written->colname) : -1;

    tree_check(text, written, "colname type_name is_local constraints coll_clause compression");
    if (column < 0 && !written->type_name)
        table_need_column(table, text, written, written->colname);
    else if (column < 0 && type_read(text, written->type_name, &type))
        column = add_column(text, written, table, written->colname, &type);
    if (column < 0)
        return;
    table->definition->columns.items[column].lz4 = g_str_equal(written->compression, "lz4");
    if (type.serial)
        column_own_sequence(catalog, text, table, column, NULL, NULL);
    if (type.domain)
        read_column_constraints(catalog, text, table, column, type.domain->constraints,
                                type.domain->n_constraints);
    read_column_constraints(catalog, text, table, column, written->constraints,
                            written->n_constraints);
}

/* The rows that are loaded already do not grow, but read as if they had the default. */
void table_add_column(SqlCatalog *catalog, const SqlText *text, Table *table,
                      const PgQuery__ColumnDef *written)
{
    if (table->parent)
        text_refuse(text, written, "a partition has its parent's columns; add this one there");
    int column = table->details.count;
    read_column(catalog, text, table, written, false);
    if (table->details.count == column)
        return;
    for (size_t i = 0; i < written->n_constraints && !text->reporter->failed; i++)
        if (written->constraints[i]->constraint->contype > CONSTRAINT(IDENTITY))
            table_add_constraint(catalog, text, table, written->constraints[i]->constraint, column);
    table_share_columns(table, table);

    const ColumnDetail *detail = &table->details.items[column];
    const Expr *value = detail->default_value ? detail->default_value : typed_null(text, NULL).expr;
    if (table->loads.count > 0 && (detail->sequence || detail->generated || expr_varies(value)))
        text_refuse(
            text, written,
            "adding a computed column to loaded rows is not modelled; add it before the rows");
    value = text->reporter->failed ? typed_null(text, NULL).expr : load_settle(text, value);
    foreach (Load, load, table->loads) {
        const Expr **values = ARENA_ARRAY(text->arena, const Expr *, column + 1);
        memcpy((void *)values, (const void *)load->values, column * sizeof *values);
        values[column] = value;
        load->values = values;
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
        column_own_sequence(catalog, text, table, column, NULL, source->sequence);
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

/* OF a type, PARTITION OF, and INHERITS, whose parent cannot be read without its children. */
static void read_parents(SqlCatalog *catalog, const SqlText *text, Table *table,
                         const PgQuery__CreateStmt *create, Table **parent)
{
    DeclaredType type;
    if (create->of_typename && type_read(text, create->of_typename, &type))
        for (size_t i = 0; type.composite && i < type.composite->n_coldeflist; i++)
            read_column(catalog, text, table, type.composite->coldeflist[i]->column_def, false);

    for (size_t i = 0; i < create->n_inh_relations && !text->reporter->failed; i++) {
        Relation model;
        if (!catalog_resolve(catalog, text, create->inh_relations[i]->range_var, &model))
            return;
        for (int k = 0; k < model.table->details.count; k++)
            if (table_find_column(table, model.table->definition->columns.items[k].name) < 0)
                copy_column(catalog, text, table, model.table, k,
                            LIKE_DEFAULTS | LIKE_GENERATED | LIKE_STORAGE);
        if (create->partbound) {
            *parent = model.table;
        } else if (!text->reporter->failed) {
            text_refuse(text, create, "inheritance is not modelled; write PARTITION BY");
            table_defer_fault(text, model.table, WHEN_USED, NULL, NULL);
        }
    }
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
                            : constraint->contype >= CONSTRAINT(FOREIGN) ? 2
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
    const char *template =
        namespace_declare(text, create->relation->schemaname, create->relation->relname);
    Table *parent = NULL;
    bool temporary = *create->relation->relpersistence == 't';
    if (temporary && !text->command)
        text_refuse(text, create,
                    "a temporary table ends with the set-up's session; create it in a script");
    tree_check(text, create,
               "relation table_elts options if_not_exists inh_relations partbound partspec "
               "of_typename tablespacename access_method oncommit");
    if (*create->access_method ? !g_str_equal(create->access_method, "heap")
                               : catalog->other_access_method)
        text_refuse(text, create,
                    "a table that is not a heap is not modelled; declare one of its size, and "
                    "describe its statements by their pages");
    if (text->command && (create->partbound || create->partspec))
        text_refuse(text, create,
                    "making partitions in a script is not modelled; make them in the set-up");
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
        .unlogged = *create->relation->relpersistence != 'p',
        .temporary = temporary,
        .on_commit = create->oncommit == PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_DROP ? ON_COMMIT_DROP
                     : create->oncommit == PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_DELETE_ROWS
                         ? ON_COMMIT_DELETE
                         : ON_COMMIT_PRESERVE,
        .autovacuum_enabled = !temporary,
    };
    table_set_options(text, table, create->options, create->n_options, false);
    read_parents(catalog, text, table, create, &parent);

    for (size_t i = 0; i < create->n_table_elts && !text->reporter->failed; i++) {
        const Node *element = create->table_elts[i];
        if (NODE_IS(element, COLUMN_DEF))
            read_column(catalog, text, table, element->column_def,
                        create->n_inh_relations > 0 || create->of_typename);
        else if (NODE_IS(element, TABLE_LIKE_CLAUSE))
            read_like(catalog, text, table, element->table_like_clause);
    }
    /* The server builds the primary key first, and a foreign key may refer to any of the others. */
    for (int round = 0; round < 3; round++)
        read_constraints_of_kind(catalog, text, table, create, round);
    if (create->partspec && !text->reporter->failed)
        table_set_partitioning(catalog, text, table, create->partspec);
    if (parent && !text->reporter->failed)
        partition_attach(catalog, text, parent, table, create->partbound);
    return !text->reporter->failed && catalog_add_table(catalog, text, create, table) ? table
                                                                                      : NULL;
}
