/* COPY FROM a file, which is never opened: it becomes a series of made-up rows. */
#include "results/record/idioms.h"
#include "tools/input/sql/statements/statements.h"

#include "tools/input/sql/tree.h"

/* Above the keys that a set-up loads or a script draws. */
#define FIRST_COPIED_KEY (INT64_C(1) << 40)

static const DataFile *find_file(const Scope *scope, const char *path)
{
    const DatabaseSource *database = scope->catalog->database;
    const DataFile *found = NULL;
    foreach (const DataFile, file, database->files) {
        if (!templates_overlap(path, file->path))
            continue;
        if (found && (found->rows != file->rows || found->text_width != file->text_width))
            text_refuse(scope->text, NULL, "files %s and %s both fit this name; give them one size",
                        found->path, file->path);
        found = file;
    }
    if (!found)
        text_refuse(scope->text, NULL,
                    "the size of file '%s' is not known; give its rows in database.files", path);
    return found;
}

static bool in_index(const TableDefinition *table, int column, bool must_be_unique)
{
    foreach (const IndexDefinition, index, table->indexes)
        for (int k = 0; k < index->column_count; k++)
            if (index->columns[k] == column && (index->unique || !must_be_unique))
                return true;
    return false;
}

static void check_not_foreign(const Scope *scope, int column)
{
    const TableDefinition *table = scope->relation.table->definition;
    for (int i = 0; i < table->foreign_keys.count; i++)
        for (int k = 0; k < table->foreign_keys.items[i].column_count; k++)
            if (table->foreign_keys.items[i].columns[k] == column)
                text_refuse(scope->text, NULL,
                            "the file's values for foreign key %s are not known; write INSERT ... "
                            "SELECT ... FROM generate_series",
                            table->columns.items[column].name);
}

static const Expr *made_up_value(const Scope *scope, const DataFile *file, int column)
{
    const SqlText *text = scope->text;
    const DeclaredType *type = &scope->relation.table->details.items[column].type;
    Typed number = {expr_series(text->arena), .type = TYPE_INT};
    if (type->type == TYPE_BOOL)
        return expr_constant(text->arena, value_bool(false));
    if (!type_is_text(type->type))
        return number.expr;

    int width = type->length ? (int)smaller(type->length, file->text_width) : file->text_width;
    if (!in_index(scope->relation.table->definition, column, false))
        return expr_constant(text->arena, value_opaque_text(0, width));
    Typed digest = typed_unary(text, SQL_MD5, TYPE_TEXT, typed_convert(text, number, TYPE_TEXT));
    return typed_with(text, SQL_RPAD, TYPE_TEXT, digest, larger(width, 1)).expr;
}

void copy_compile(Scope *scope, const PgQuery__CopyStmt *copy)
{
    const SqlText *text = scope->text;
    Statement *statement = scope->statement;
    Query *query = scope_begin_query(scope, QUERY_COPY);

    tree_check(text, copy, "relation attlist is_from filename options");
    if (!copy->is_from)
        text_refuse(text, NULL, "COPY TO is not modelled; write a SELECT of the same rows");
    if (!*copy->filename)
        text_refuse(text, NULL,
                    "pgbench cannot feed COPY FROM STDIN; name a file, and give its rows in "
                    "database.files");
    for (size_t i = 0; i < copy->n_options; i++) {
        const PgQuery__DefElem *option = copy->options[i]->def_elem;
        if (!word_in(option->defname, "format delimiter null header quote escape encoding"))
            text_refuse(text, option, "COPY's option %s is not modelled; leave it out",
                        option->defname);
    }

    if (text->reporter->failed || !scope_open_result(scope, copy->relation))
        return;
    int columns[MAX_COLUMNS];
    int count = columns_read_list(scope, copy->attlist, copy->n_attlist, columns);
    const DataFile *file = find_file(scope, copy->filename);
    if (text->reporter->failed)
        return;

    Table *table = scope->relation.table;
    const Expr **row = ARENA_ARRAY(text->arena, const Expr *, table->definition->columns.count + 1);
    bool needs_fresh_keys = false;
    for (int i = 0; i < count; i++) {
        check_not_foreign(scope, columns[i]);
        row[columns[i]] = made_up_value(scope, file, columns[i]);
        needs_fresh_keys |= in_index(table->definition, columns[i], true);
    }
    insert_add_row(scope, NULL, row);

    /* Keys go on ascending through the set-up. */
    int64_t rows_before = text->command ? 0 : table_loaded_rows(table);
    query->series.first = expr_constant(text->arena, value_int(rows_before + 1));
    query->series.last = expr_constant(text->arena, value_int(rows_before + file->rows));
    query->series.step = expr_constant(text->arena, value_int(1));
    if (needs_fresh_keys && text->command)
        VECTOR_ADD(text->arena, scope->catalog->copies) = (KeyedCopy){table, statement, file->rows};
}

static const Expr *with_constant(Arena *arena, Place place, ExprOp op, const Expr *left,
                                 int64_t right)
{
    return expr_binary(arena, place, op, left, expr_constant(arena, value_int(right)));
}

/* Each transaction has a stretch of keys, found from its XID, with a part for every COPY. */
void copy_assign_keys(SqlCatalog *catalog)
{
    Arena *arena = catalog->arena;
    g_autofree int64_t *offsets = g_new(int64_t, catalog->copies.count + 1);
    for (int i = 0; i < catalog->copies.count; i++) {
        Table *family = table_family(catalog->copies.items[i].table);
        offsets[i] = family->copied_rows;
        family->copied_rows += catalog->copies.items[i].rows;
    }
    for (int i = 0; i < catalog->copies.count; i++) {
        const KeyedCopy *copy = &catalog->copies.items[i];
        Place place = copy->statement->place;
        const Expr *stretch =
            with_constant(arena, place, SQL_MULTIPLY, expr_server(arena, place, SERVER_XID, NULL),
                          table_family(copy->table)->copied_rows);
        int64_t first = FIRST_COPIED_KEY + offsets[i];
        copy->statement->query->series.first = with_constant(arena, place, SQL_ADD, stretch, first);
        copy->statement->query->series.last =
            with_constant(arena, place, SQL_ADD, stretch, first + copy->rows - 1);
    }
}
