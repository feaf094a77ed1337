#include "tools/input/sql/catalog.h"

#include "results/record/idioms.h"
#include "tools/input/sql/tree.h"

#include <string.h>

void table_note_shape(Table *table, int column, Value shape)
{
    const Column *stored = &table->definition->columns.items[column];
    ColumnDetail *detail = &table->details.items[column];
    if (detail->shape.kind == VALUE_UNSET)
        detail->shape = shape;
    detail->varies |= shape.kind == VALUE_UNSET ||
                      column_bytes(stored, shape) != column_bytes(stored, detail->shape);
}

Table *table_root(const Table *table)
{
    while (table->parent)
        table = table->parent;
    return (Table *)table;
}

int64_t table_loaded_rows(const Table *table)
{
    table = table_root(table);
    int64_t rows = 0;
    for (int i = 0; i < table->loads.count; i++)
        rows += table->loads.items[i].rows.count;
    return rows;
}

Table *table_family(Table *table)
{
    while (table->relative)
        table = table->relative;
    return table;
}

int table_find_column(const Table *table, const char *name)
{
    for (int i = 0; i < table->definition->columns.count; i++)
        if (g_str_equal(table->definition->columns.items[i].name, name))
            return i;
    return -1;
}

int table_need_column(const Table *table, const SqlText *text, const void *part, const char *name)
{
    int column = table_find_column(table, name);
    if (column >= 0)
        return column;

    g_autoptr(GString) names = g_string_new("");
    for (int i = 0; i < table->definition->columns.count; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               table->definition->columns.items[i].name);
    text_refuse(text, part, "table %s has no column %s; use one of: %s", table->definition->name,
                name, names->str);
    return -1;
}

static bool is_derived_as(const Table *table, const Expr *definition, const Expr *expr)
{
    if (expr->op == EXPR_COLUMN && expr->column >= table->details.count)
        expr = table->details.items[expr->column].generated;
    if (definition->op != expr->op || definition->argument_count != expr->argument_count)
        return false;
    if (expr->argument_count == 0)
        return expr->op == EXPR_COLUMN ? definition->column == expr->column
                                       : expr_same(definition, expr);
    for (int i = 0; i < expr->argument_count; i++)
        if (!is_derived_as(table, definition->arguments[i], expr->arguments[i]))
            return false;
    return true;
}

int table_find_derived(const Table *table, const Expr *expr)
{
    for (int i = table->details.count; i < table_column_total(table); i++)
        if (*table->definition->columns.items[i].name &&
            is_derived_as(table, table->details.items[i].generated, expr))
            return i;
    return -1;
}

bool index_has_key(const IndexDefinition *index, const int *columns, int count)
{
    ColumnSet wanted = {0}, own = {0};
    for (int i = 0; i < count; i++)
        column_set_add(&wanted, columns[i]);
    for (int k = 0; k < index->column_count; k++)
        column_set_add(&own, index->columns[k]);
    return index->unique && memcmp(&own, &wanted, sizeof own) == 0;
}

int table_find_unique_index(const Table *table, const int *columns, int count)
{
    for (int i = 0; i < table->definition->indexes.count; i++) {
        const IndexDefinition *index = &table->definition->indexes.items[i];
        if (!index->predicate && index_has_key(index, columns, count))
            return i;
    }
    return -1;
}

void table_keep(Table *table, const Expr *expr)
{
    expr_add_columns(expr, &table_family(table)->kept);
}

static bool same_column(const Table *one, const Table *other, int i)
{
    const Column *a = &one->definition->columns.items[i], *b = &other->definition->columns.items[i];
    const ColumnDetail *x = &one->details.items[i], *y = &other->details.items[i];
    return g_str_equal(a->name, b->name) && a->not_null == b->not_null &&
           x->type.base == y->type.base && x->type.length == y->type.length &&
           x->type.scale == y->type.scale && !x->sequence == !y->sequence &&
           expr_same(x->default_value, y->default_value) && expr_same(x->generated, y->generated);
}

/* Whether one compiled statement serves both. */
static bool same_shape(const Table *one, const Table *other)
{
    const TableDefinition *a = one->definition, *b = other->definition;
    if (a->columns.count != b->columns.count || a->derived_count != b->derived_count ||
        a->indexes.count != b->indexes.count)
        return false;
    for (int i = 0; i < table_column_total(one); i++)
        if (!same_column(one, other, i))
            return false;
    for (int i = 0; i < a->indexes.count; i++)
        if (!indexes_alike(&a->indexes.items[i], &b->indexes.items[i]))
            return false;
    return true;
}

static bool join_family(const SqlText *text, const void *part, Table *member, Table *joiner)
{
    Table *head = table_family(member), *joining = table_family(joiner);
    if (head == joining)
        return true;
    if (!same_shape(head, joining))
        return text_refuse(text, part,
                           "this name can mean table %s (line %d) or %s (line %d), which differ; "
                           "give them the same columns, defaults and indexes, or distinct names",
                           member->definition->name, member->place.line, joiner->definition->name,
                           joiner->place.line);
    joining->relative = head;
    column_set_merge(&head->kept, &joining->kept);
    column_set_merge(&head->tested, &joining->tested);
    column_set_merge(&head->defaulted, &joining->defaulted);
    head->written |= joining->written;
    head->deleted |= joining->deleted;
    return true;
}

Table *catalog_match(SqlCatalog *catalog, const SqlText *text, const void *part,
                     const char *template)
{
    bool has_hole = template_find_hole(template);
    Table *found = has_hole ? NULL : g_hash_table_lookup(catalog->setup_tables, template);
    Table **candidates = has_hole ? catalog->tables.items : catalog->script_tables.items;
    int count = has_hole ? catalog->tables.count : catalog->script_tables.count;

    for (int i = 0; i < count; i++) {
        Table *table = candidates[i];
        if (table->dropped || !templates_overlap(template, table->template))
            continue;
        if (found && !join_family(text, part, found, table))
            return NULL;
        /* Its sequences serve whichever table has the name, for theirs may not exist. */
        if (!found || (template_find_hole(table->template) && !template_find_hole(found->template)))
            found = table;
    }
    return found;
}

Name table_name(const SqlText *text, const void *part, const Table *table, const char *template)
{
    Name name = template_name(text, part, template);
    Place place = text_place(text, part);

    if (table && table->definition->temporary) {
        const Expr *pieces[] = {expr_server(text->arena, place, SERVER_BACKEND_SLOT, NULL),
                                expr_text(text->arena, ".", 1),
                                template_expr(text, part, template)};
        name.expr = expr_call(text->arena, place, SQL_CONCAT, LENGTH_OF(pieces), pieces);
    }
    return name;
}

bool catalog_resolve(SqlCatalog *catalog, const SqlText *text, const PgQuery__RangeVar *written,
                     Relation *relation)
{
    const char *template = tree_relation_name(text, written);
    if (!template)
        return false;
    *relation = (Relation){
        .table = catalog_match(catalog, text, written, template),
        .alias = written->alias ? written->alias->aliasname : written->relname,
    };
    relation->name = table_name(text, written, relation->table, template);
    if (relation->table) {
        table_family(relation->table)->used = true;
        return true;
    }

    const char *fault = g_hash_table_lookup(catalog->unmade, template);
    if (fault)
        return reporter_refuse(&catalog->reporter, (Place){0}, "%s", fault);
    if (g_hash_table_contains(catalog->views, template))
        return text_refuse(text, written,
                           "a view in this place is not modelled; name the table of %s", template);
    const char *remedy = "create it in the set-up (database.setup, or --setup)";
    if (g_str_has_prefix(template, "pgbench_") && catalog->database->scale == 0)
        remedy = "set database.scale to get pgbench's tables";
    else if (g_str_has_prefix(template, "pg_"))
        remedy = "the system catalogues are not modelled, so leave the statement out";
    return text_refuse(text, written, "table %s does not exist; %s", template, remedy);
}

bool catalog_name_is_new(const SqlCatalog *catalog, const SqlText *text, const char *name,
                         bool may_exist)
{
    bool exists = g_hash_table_contains(catalog->setup_tables, name) ||
                  catalog_find_sequence(catalog, value_text(name, strlen(name)).integer);
    if (exists && !may_exist)
        text_refuse(text, NULL, "%s exists already; drop it first, or rename it", name);
    return !exists;
}

bool catalog_add_table(SqlCatalog *catalog, const SqlText *text, const void *part, Table *table)
{
    if (table->from_script) {
        Table *namesake = catalog_match(catalog, text, part, table->template);
        if (catalog->reporter.failed || (namesake && !join_family(text, part, namesake, table)))
            return false;
        VECTOR_ADD(catalog->arena, catalog->script_tables) = table;
    } else {
        g_hash_table_insert(catalog->setup_tables, (char *)table->template, table);
    }
    VECTOR_ADD(catalog->arena, catalog->tables) = table;
    return true;
}

Table *catalog_next_referrer(const SqlCatalog *catalog, const Table *table, int *from)
{
    while (*from < catalog->tables.count) {
        Table *child = catalog->tables.items[(*from)++];
        if (child->dropped || g_str_equal(child->definition->name, table->definition->name))
            continue;
        foreach (const ForeignKey, key, child->definition->foreign_keys)
            if (g_str_equal(key->parent.written, table->definition->name))
                return child;
    }
    return NULL;
}

Sequence *catalog_find_sequence(const SqlCatalog *catalog, int64_t hash)
{
    Sequence *sequence = g_hash_table_lookup(catalog->sequences_by_hash, &hash);
    return sequence && !sequence->dropped ? sequence : NULL;
}

Sequence *catalog_add_sequence(SqlCatalog *catalog, SequenceDefinition definition)
{
    Sequence *sequence = ARENA_NEW(catalog->arena, Sequence);
    *sequence = (Sequence){.definition = definition, .start = definition.next};
    int64_t *hash = ARENA_NEW(catalog->arena, int64_t);
    *hash = value_text(definition.name, strlen(definition.name)).integer;
    g_hash_table_insert(catalog->sequences_by_hash, hash, sequence);
    VECTOR_ADD(catalog->arena, catalog->sequences) = sequence;
    return sequence;
}
