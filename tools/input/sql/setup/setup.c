/* The statements of the set-up. */
#include "tools/input/sql/setup/setup.h"

#include "results/record/idioms.h"
#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/faults.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/setup/partitions.h"
#include "tools/input/sql/statements/statements.h"
#include "tools/input/sql/tree.h"

#include <string.h>

#define STATEMENT(name) PG_QUERY__NODE__NODE_##name##_STMT

/* The statements that change nothing in a table's pages, by their names in the parser. */
static const char passed_over[] =
    "alter_collation alter_database alter_default_privileges alter_domain alter_event_trig "
    "alter_extension alter_extension_contents alter_fdw alter_foreign_server alter_function "
    "alter_object_depends alter_op_family alter_operator alter_owner alter_policy "
    "alter_publication "
    "alter_role alter_stats alter_subscription alter_tsconfiguration "
    "alter_tsdictionary alter_type alter_user_mapping check_point comment constraints_set "
    "create_am "
    "create_cast create_conversion create_event_trig create_fdw create_foreign_server "
    "create_op_class create_op_family create_plang create_policy "
    "create_publication "
    "create_role create_subscription create_transform create_user_mapping "
    "createdb discard drop_role drop_subscription drop_table_space drop_user_mapping dropdb grant "
    "grant_role import_foreign_schema load lock reassign_owned refresh_mat_view sec_label "
    "variable_show";

/* The functions whose calls a set-up may hold, and that leave nothing behind for a run. */
static const char functions_passed_over[] =
    "count setseed version pg_sleep pg_prewarm pg_reload_conf pg_stat_reset pg_stat_reset_shared "
    "pg_stat_statements_reset pg_size_pretty pg_relation_size pg_restore_relation_stats "
    "pg_restore_attribute_stats";

Table *setup_find_table(SqlCatalog *catalog, const SqlText *text, const PgQuery__RangeVar *written)
{
    Relation relation;
    return catalog_resolve(catalog, text, written, &relation) ? relation.table : NULL;
}

static void run_load(SqlCatalog *catalog, const SqlText *text, const Node *node)
{
    Statement statement = {.place = text_place(text, NULL)};
    Scope scope = {catalog, text, .statement = &statement};
    if (NODE_IS(node, COPY_STMT))
        copy_compile(&scope, node->copy_stmt);
    else
        insert_compile(&scope, node->insert_stmt);
    if (routine_series(text) && statement.query->series.first &&
        !expr_same(statement.query->series.first, statement.query->series.last))
        text_refuse(text, NULL,
                    "a trigger cannot load a series for each of the set-up's rows; create it after "
                    "they are loaded");
    if (routine_series(text))
        scope.query->series = *routine_series(text);
    if (statement.query->on_conflict != CONFLICT_FAIL)
        text_refuse(text, NULL, "ON CONFLICT in the set-up is not modelled; insert each key once");
    if (!text->reporter->failed && scope.relation.table->definition->emptied)
        text_refuse(text, NULL, "loading rows after a DELETE is not modelled; TRUNCATE instead");
    if (!text->reporter->failed)
        load_statement(catalog, text, table_root(scope.relation.table), &statement);
}

void table_rebuild_indexes(Table *table)
{
    int64_t rows = table_loaded_rows(table);
    foreach (IndexDefinition, index, table->definition->indexes)
        index->built_rows = rows;
    foreach_ptr (Table, partition, table->partitions)
        table_rebuild_indexes(partition);
}

static void vacuum_loaded(Table *table, bool full, bool freeze)
{
    if (full && table->definition->emptied)
        table->loads.count = table->definition->emptied = false;
    if (full)
        table_rebuild_indexes(table);
    table->definition->loaded_frozen |= full || freeze;
    foreach_ptr (Table, partition, table->partitions)
        vacuum_loaded(partition, full, freeze);
}

/* Every run starts vacuumed, analysed and checkpointed, so only FULL and FREEZE matter. */
static void run_vacuum(SqlCatalog *catalog, const SqlText *text, const PgQuery__VacuumStmt *vacuum)
{
    bool full = false, freeze = false;
    for (size_t i = 0; i < vacuum->n_options; i++) {
        const PgQuery__DefElem *option = vacuum->options[i]->def_elem;
        if (g_str_equal(option->defname, "full"))
            full = option_truth(text, option);
        else if (g_str_equal(option->defname, "freeze"))
            freeze = option_truth(text, option);
    }
    for (size_t i = 0; i < vacuum->n_rels; i++) {
        Table *table = setup_find_table(catalog, text, vacuum->rels[i]->vacuum_relation->relation);
        if (table)
            vacuum_loaded(table, full, freeze);
    }
    for (int i = 0; i < catalog->tables.count && vacuum->n_rels == 0; i++)
        vacuum_loaded(catalog->tables.items[i], full, freeze);
}

/* Of all the rows of a plain table, whose pages the VACUUM after the set-up then leaves empty. */
static bool leaves_empty_pages(const Table *table, const PgQuery__DeleteStmt *deletion)
{
    TableSetting truncates = table->definition->options.vacuum_truncate;

    return !deletion->where_clause && deletion->n_using_clause == 0 && !deletion->with_clause &&
           !table->partitioning && !table->parent && truncates.given && truncates.value == 0;
}

static void run_truncate(SqlCatalog *catalog, const SqlText *text,
                         const PgQuery__TruncateStmt *truncate)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    for (size_t i = 0; i < truncate->n_relations; i++)
        g_ptr_array_add(tables, setup_find_table(catalog, text, truncate->relations[i]->range_var));

    for (guint i = 0; i < tables->len && !text->reporter->failed; i++) {
        Table *table = tables->pdata[i], *child;
        if (table->parent && table_loaded_rows(table) > 0)
            text_refuse(text, NULL,
                        "emptying one partition of a loaded table is not modelled; load only the "
                        "rows that stay");
        table->loads.count = 0;
        table->definition->emptied = false;
        table_rebuild_indexes(table);
        foreach (ColumnDetail, detail, table->details) {
            detail->typical = (Value){0};
            if (detail->sequence && truncate->restart_seqs)
                detail->sequence->definition.next = detail->sequence->start;
        }
        for (int from = 0; (child = catalog_next_referrer(catalog, table, &from));) {
            if (g_ptr_array_find(tables, child, NULL))
                continue;
            if (truncate->behavior != PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE)
                text_refuse(text, NULL, "table %s has a foreign key to %s; add CASCADE",
                            child->definition->name, table->definition->name);
            g_ptr_array_add(tables, child);
        }
    }
}

static void run_select(SqlCatalog *catalog, const SqlText *text, const PgQuery__SelectStmt *select)
{
    const Node *item = select->n_target_list == 1 ? select->target_list[0]->res_target->val : NULL;
    if (item && NODE_IS(item, COLUMN_REF) && select->n_from_clause == 1 &&
        NODE_IS(select->from_clause[0], RANGE_FUNCTION))
        item = select->from_clause[0]->range_function->functions[0]->list->items[0];
    const PgQuery__FuncCall *call = item && NODE_IS(item, FUNC_CALL) ? item->func_call : NULL;
    const char *name = call ? tree_builtin_name(call->funcname, call->n_funcname) : "";

    if (g_str_equal(name, "setval") && item == select->target_list[0]->res_target->val) {
        setup_setval(catalog, text, select);
    } else if (g_str_equal(name, "set_config") && call->n_args == 3) {
        if (g_strcmp0(tree_word(text, call->args[0]), "search_path") == 0)
            catalog->reporter.names.path = namespace_read_path(text, call->args + 1, 1, true);
    } else if (!word_in(name, functions_passed_over)) {
        text_refuse(text, NULL,
                    "this query is not modelled in the set-up; write out the statements that it "
                    "stands for");
    }
}

/* ALTER DATABASE and ALTER ROLE set a value for later sessions, and so for the run. */
static void run_set(SqlCatalog *catalog, const SqlText *text, const PgQuery__VariableSetStmt *set,
                    bool for_the_run)
{
    const char *name = set->name;
    if (g_str_equal(name, "search_path")) {
        *(for_the_run ? &catalog->session_path : &catalog->reporter.names.path) =
            namespace_read_path(text, set->args, set->n_args, false);
    } else if (g_str_equal(name, "default_table_access_method")) {
        const char *method = set->n_args ? tree_word(text, set->args[0]) : NULL;
        catalog->other_access_method = method && !g_str_equal(method, "heap");
    } else if (!g_str_has_suffix(name, "_timeout") &&
               !word_in(
                   name,
                   "client_encoding standard_conforming_strings check_function_bodies xmloption "
                   "client_min_messages row_security default_tablespace default_with_oids role "
                   "session_authorization")) {
        text_note(text, NULL,
                  "SET %s in the set-up has no effect on the run; give it in postgres.settings",
                  name);
    }
}

static void run_create_schema(SqlCatalog *catalog, const SqlText *text,
                              const PgQuery__CreateSchemaStmt *create)
{
    Sentences path = catalog->reporter.names.path;
    const char *name = *create->schemaname ? create->schemaname : create->authrole->rolename;

    namespace_add_schema(text, name);
    catalog->reporter.names.path = (Sentences){&name, 1, 1};
    for (size_t i = 0; i < create->n_schema_elts && !text->reporter->failed; i++)
        setup_statement(catalog, text, create->schema_elts[i]);
    catalog->reporter.names.path = path;
}

static const char *declare(const SqlText *text, const PgQuery__RangeVar *written)
{
    return namespace_declare(text, written->schemaname, written->relname);
}

/* Whatever goes wrong in making a relation matters only to those who name it. */
static void run_create(SqlCatalog *catalog, const SqlText *text, const Node *node,
                       const PgQuery__RangeVar *written)
{
    const char *name = declare(text, written);

    if (NODE_IS(node, VIEW_STMT)) {
        View *view = ARENA_NEW(text->arena, View);
        *view = (View){text, node->view_stmt};
        g_hash_table_insert(catalog->views, (char *)name, view);
    } else if (NODE_IS(node, CREATE_SEQ_STMT)) {
        setup_create_sequence(catalog, text, node->create_seq_stmt);
    } else if (!NODE_IS(node, CREATE_STMT)) {
        bool is_table = NODE_IS(node, CREATE_TABLE_AS_STMT) &&
                        node->create_table_as_stmt->objtype == PG_QUERY__OBJECT_TYPE__OBJECT_TABLE;
        text_refuse(text, NULL, "%s (%s) is not modelled; write CREATE TABLE, and INSERT its rows",
                    is_table                              ? "CREATE TABLE AS"
                    : NODE_IS(node, CREATE_TABLE_AS_STMT) ? "a materialized view"
                                                          : "a foreign table",
                    name);
    } else if (catalog_name_is_new(catalog, text, name, node->create_stmt->if_not_exists)) {
        create_table(catalog, text, node->create_stmt);
    }
    if (!text->reporter->failed || g_hash_table_contains(catalog->setup_tables, name))
        return;

    /* A table that lacks one of its partitions or children is not as it was written either. */
    const PgQuery__CreateStmt *create = NODE_IS(node, CREATE_STMT) ? node->create_stmt
                                        : NODE_IS(node, CREATE_FOREIGN_TABLE_STMT)
                                            ? node->create_foreign_table_stmt->base_stmt
                                            : NULL;
    catalog_defer_fault(catalog, name);
    for (size_t i = 0; create && i < create->n_inh_relations; i++) {
        Table *parent = g_hash_table_lookup(
            catalog->setup_tables, tree_relation_name(text, create->inh_relations[i]->range_var));
        if (parent)
            VECTOR_ADD(text->arena, parent->faults) =
                (Fault){WHEN_USED, .message = g_hash_table_lookup(catalog->unmade, name)};
    }
}

/* A statement on a table that exists. What it cannot do matters only to some uses of that table. */
static void run_on_table(SqlCatalog *catalog, const SqlText *text, const Node *node,
                         const PgQuery__RangeVar *written)
{
    const char *name = tree_relation_name(text, written);
    if (!name || g_hash_table_contains(catalog->unmade, name))
        return;
    if (g_hash_table_contains(catalog->views, name) && !NODE_IS(node, INSERT_STMT))
        return;
    Table *table = setup_find_table(catalog, text, written);
    FaultTime when = WHEN_USED;
    if (!table)
        return;

    switch (node->node_case) {
    case STATEMENT(INDEX):
        table_create_index(catalog, text, table, node->index_stmt);
        if (written->inh)
            partitions_inherit_indexes(text, table);
        break;
    case STATEMENT(INSERT):
    case STATEMENT(COPY):
        run_load(catalog, text, node);
        break;
    case STATEMENT(REINDEX):
        table_rebuild_indexes(table);
        break;
    case STATEMENT(RULE):
        when = WHEN_WRITTEN;
        text_refuse(text, NULL, "rule %s is not modelled", node->rule_stmt->rulename);
        break;
    default: /* which would change or reorder its rows */
        if (NODE_IS(node, DELETE_STMT) && leaves_empty_pages(table, node->delete_stmt))
            table->definition->emptied = table->loads.count > 0;
        else if (table_loaded_rows(table) > 0)
            tree_refuse(text, node);
    }
    if (text->reporter->failed && fault_is_a_limit(text->reporter->error->message))
        table_defer_fault(text, table, when, NULL, NULL);
}

static const PgQuery__RangeVar *created_relation(const Node *node)
{
    switch (node->node_case) {
    case STATEMENT(CREATE):
        return node->create_stmt->relation;
    case STATEMENT(CREATE_SEQ):
        return node->create_seq_stmt->sequence;
    case STATEMENT(VIEW):
        return node->view_stmt->view;
    case STATEMENT(CREATE_TABLE_AS):
        return node->create_table_as_stmt->into->rel;
    case STATEMENT(CREATE_FOREIGN_TABLE):
        return node->create_foreign_table_stmt->base_stmt->relation;
    default:
        return NULL;
    }
}

static const PgQuery__RangeVar *changed_table(const Node *node)
{
    switch (node->node_case) {
    case STATEMENT(INDEX):
        return node->index_stmt->relation;
    case STATEMENT(INSERT):
        return node->insert_stmt->relation;
    case STATEMENT(COPY):
        return node->copy_stmt->relation;
    case STATEMENT(UPDATE):
        return node->update_stmt->relation;
    case STATEMENT(DELETE):
        return node->delete_stmt->relation;
    case STATEMENT(CLUSTER):
        return node->cluster_stmt->relation;
    case STATEMENT(REINDEX):
        return node->reindex_stmt->kind == PG_QUERY__REINDEX_OBJECT_TYPE__REINDEX_OBJECT_TABLE
                   ? node->reindex_stmt->relation
                   : NULL;
    case STATEMENT(RULE):
        return node->rule_stmt->relation;
    default:
        return NULL;
    }
}

static void run_other(SqlCatalog *catalog, const SqlText *text, const Node *node)
{
    switch (node->node_case) {
    case STATEMENT(ALTER_TABLE):
        setup_alter_table(catalog, text, node->alter_table_stmt);
        break;
    case STATEMENT(ALTER_SEQ):
        setup_alter_sequence(catalog, text, node->alter_seq_stmt);
        break;
    case STATEMENT(DROP):
        setup_drop(catalog, text, node->drop_stmt);
        break;
    case STATEMENT(TRUNCATE):
        run_truncate(catalog, text, node->truncate_stmt);
        break;
    case STATEMENT(VACUUM):
        run_vacuum(catalog, text, node->vacuum_stmt);
        break;
    case STATEMENT(SELECT):
        run_select(catalog, text, node->select_stmt);
        break;
    case STATEMENT(CREATE_SCHEMA):
        run_create_schema(catalog, text, node->create_schema_stmt);
        break;
    case STATEMENT(VARIABLE_SET):
        run_set(catalog, text, node->variable_set_stmt, false);
        break;
    case STATEMENT(ALTER_DATABASE_SET):
        run_set(catalog, text, node->alter_database_set_stmt->setstmt, true);
        break;
    case STATEMENT(ALTER_ROLE_SET):
        run_set(catalog, text, node->alter_role_set_stmt->setstmt, true);
        break;
    case STATEMENT(CREATE_TABLE_SPACE):
    case STATEMENT(ALTER_TABLE_SPACE_OPTIONS):
        if (NODE_IS(node, CREATE_TABLE_SPACE_STMT)
                ? node->create_table_space_stmt->n_options > 0
                : !node->alter_table_space_options_stmt->is_reset)
            text_refuse(text, NULL,
                        "a tablespace's own page costs and I/O concurrency are not modelled; "
                        "give them in postgres.settings, for all tables");
        break;
    case STATEMENT(CREATE_STATS):
        text_note(text, NULL, "the planner does not use extended statistics");
        break;
    case STATEMENT(TRANSACTION):
        if (node->transaction_stmt->kind > PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_COMMIT)
            text_refuse(text, NULL,
                        "the set-up cannot roll back or prepare; write only the statements that "
                        "take effect");
        break;
    default:
        if (!types_statement(text, node) && !word_in(tree_statement_name(text, node), passed_over))
            tree_refuse(text, node);
    }
}

void setup_statement(SqlCatalog *catalog, const SqlText *text, const Node *node)
{
    if (routines_setup_statement(catalog, text, node))
        return;
    if (created_relation(node))
        run_create(catalog, text, node, created_relation(node));
    else if (changed_table(node))
        run_on_table(catalog, text, node, changed_table(node));
    else
        run_other(catalog, text, node);
}
