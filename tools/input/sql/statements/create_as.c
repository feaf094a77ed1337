/* CREATE TABLE AS, which is read as CREATE TABLE and then INSERT. */
#include "tools/input/sql/statements/statements.h"

#include "tools/input/sql/tree.h"

#include <string.h>

static void append_type(GString *out, const Statement *query, Typed value)
{
    static const char *const names[] = {
        [TYPE_LITERAL] = "text",     [TYPE_VARIABLE] = "int8",  [TYPE_BOOL] = "bool",
        [TYPE_INT] = "int8",         [TYPE_DOUBLE] = "numeric", [TYPE_TEXT] = "text",
        [TYPE_UUID] = "uuid",        [TYPE_DATE] = "date",      [TYPE_TIMESTAMP] = "timestamptz",
        [TYPE_INTERVAL] = "interval"};
    const Expr *expr = value.expr;
    const char *name = names[value.type];

    if (expr->op == EXPR_COLUMN && !type_is_text(value.type)) {
        const char *own =
            input_table(query, expr->input)->details.items[expr->column].type.base->names;
        name = own ? own : name;
    }
    g_string_append_printf(out, "\"%.*s\"", (int)strcspn(name, " "), name);
}

/* The columns, as the parser would give them for CREATE TABLE. NULL after an error. */
static const PgQuery__CreateStmt *read_columns(SqlCatalog *catalog, const SqlText *text,
                                               const PgQuery__CreateTableAsStmt *written)
{
    const PgQuery__IntoClause *into = written->into;
    g_autoptr(GString) sql = g_string_new("CREATE TABLE t (");
    Targets targets = {0};
    const Statement *query = statement_compile(catalog, text, written->query, &targets);

    for (int i = 0; i < targets.count && !text->reporter->failed; i++) {
        const char *name = (size_t)i < into->n_col_names ? into->col_names[i]->string->sval
                                                         : targets.items[i].name;
        g_autoptr(GString) quoted = g_string_new(name ? name : "?column?");
        g_string_replace(quoted, "\"", "\"\"", 0);
        g_string_append_printf(sql, "%s\"%s\" ", i ? ", " : "", quoted->str);
        append_type(sql, query, targets.items[i].value);
    }
    g_string_append_c(sql, ')');
    if (text->reporter->failed)
        return NULL;
    SqlText *parsed = VECTOR_ADD(text->arena, catalog->texts) = ARENA_NEW(text->arena, SqlText);
    return text_parse(parsed, text->reporter, (Source){sql->str, text_place(text, NULL)}, true)
               ? parsed->tree->stmts[0]->stmt->create_stmt
               : NULL;
}

int statement_expand(SqlCatalog *catalog, const SqlText *text, const Node *node,
                     const Node *parts[2])
{
    const PgQuery__CreateTableAsStmt *written =
        NODE_IS(node, CREATE_TABLE_AS_STMT) ? node->create_table_as_stmt : NULL;

    parts[0] = node;
    if (!written || written->objtype != PG_QUERY__OBJECT_TYPE__OBJECT_TABLE ||
        !NODE_IS(written->query, SELECT_STMT) ||
        (written->if_not_exists && !written->into->skip_data))
        return 1;
    const PgQuery__CreateStmt *columns = read_columns(catalog, text, written);
    if (!columns)
        return 0;

    PgQuery__CreateStmt *create = ARENA_NEW(text->arena, PgQuery__CreateStmt);
    *create = *columns;
    create->relation = written->into->rel;
    create->oncommit = written->into->on_commit;
    create->options = written->into->options;
    create->n_options = written->into->n_options;
    create->if_not_exists = written->if_not_exists;

    PgQuery__InsertStmt *insert = ARENA_NEW(text->arena, PgQuery__InsertStmt);
    pg_query__insert_stmt__init(insert);
    insert->relation = written->into->rel;
    insert->select_stmt = written->query;

    Node *nodes = ARENA_ARRAY(text->arena, Node, 2);
    nodes[0] = (Node){node->base, PG_QUERY__NODE__NODE_CREATE_STMT, .create_stmt = create};
    nodes[1] = (Node){node->base, PG_QUERY__NODE__NODE_INSERT_STMT, .insert_stmt = insert};
    parts[0] = &nodes[0];
    parts[1] = &nodes[1];
    return written->into->skip_data ? 1 : 2;
}
