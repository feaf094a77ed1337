/* A script's statements that read no rows: transaction control, SET, locks and DDL. */
#include "tools/input/sql/statements/statements.h"

#include "tools/input/modelled.h"
#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/tree.h"

#define TRANSACTION(name) PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_##name
#define SET_KIND(name) PG_QUERY__VARIABLE_SET_KIND__VAR_##name

static Isolation read_isolation(const SqlText *text, const void *part, const char *level)
{
    g_autofree char *lower = g_ascii_strdown(level ? level : "", -1);
    if (g_str_equal(lower, "read committed") || g_str_equal(lower, "read uncommitted"))
        return ISOLATION_READ_COMMITTED;
    if (!g_str_equal(lower, "repeatable read"))
        text_refuse(text, part,
                    "isolation level %s is not modelled; use READ COMMITTED or REPEATABLE READ",
                    lower);
    return ISOLATION_REPEATABLE_READ;
}

/* The modes of BEGIN and SET TRANSACTION. */
static Isolation read_modes(const SqlText *text, Node *const *modes, size_t count)
{
    Isolation isolation = ISOLATION_DEFAULT;
    for (size_t i = 0; i < count; i++) {
        const PgQuery__DefElem *mode = modes[i]->def_elem;
        const char *value = tree_word(text, mode->arg);
        if (g_str_equal(mode->defname, "transaction_isolation"))
            isolation = read_isolation(text, mode, value);
        else if (g_str_equal(value, "1"))
            text_note(text, mode, "READ ONLY and DEFERRABLE are not enforced");
    }
    return isolation;
}

static void compile_transaction(Scope *scope, const PgQuery__TransactionStmt *written)
{
    static const StatementKind kinds[] = {
        [TRANSACTION(BEGIN)] = STATEMENT_BEGIN,
        [TRANSACTION(START)] = STATEMENT_BEGIN,
        [TRANSACTION(COMMIT)] = STATEMENT_COMMIT,
        [TRANSACTION(ROLLBACK)] = STATEMENT_ROLLBACK,
        [TRANSACTION(SAVEPOINT)] = STATEMENT_SAVEPOINT,
        [TRANSACTION(RELEASE)] = STATEMENT_RELEASE,
        [TRANSACTION(ROLLBACK_TO)] = STATEMENT_ROLLBACK_TO,
        [TRANSACTION(PREPARE)] = STATEMENT_PREPARE_TRANSACTION,
        [TRANSACTION(COMMIT_PREPARED)] = STATEMENT_COMMIT_PREPARED,
        [TRANSACTION(ROLLBACK_PREPARED)] = STATEMENT_ROLLBACK_PREPARED,
    };
    const SqlText *text = scope->text;
    Statement *statement = scope->statement;
    tree_check(text, written, "kind options savepoint_name gid");
    statement->kind = kinds[written->kind];
    statement->isolation = read_modes(text, written->options, written->n_options);
    statement->name =
        template_name(text, NULL, *written->gid ? written->gid : written->savepoint_name);
}

static int read_setting_value(const SqlText *text, const PgQuery__VariableSetStmt *set,
                              SessionSetting setting)
{
    if (set->kind != SET_KIND(SET_VALUE))
        return -1;
    const char *word = set->n_args == 1 ? tree_word(text, set->args[0]) : NULL;
    if (setting == SESSION_ISOLATION)
        return (int)read_isolation(text, set->args[0], word);

    g_autofree char *lower = g_ascii_strdown(word ? word : "", -1);
    if (setting == SESSION_SYNCHRONOUS_COMMIT && word_in(lower, "local remote_write remote_apply"))
        return (int)commit_level_named(lower);
    bool truth;
    if (!word_to_bool(lower, &truth))
        text_refuse(text, set->args[0], "this is not a value for %s; write on or off", set->name);
    return truth;
}

static void read_query_setting(const SqlText *text, const PgQuery__VariableSetStmt *set,
                               const char *name, SettingChange *change)
{
    bool resets = set->kind != SET_KIND(SET_VALUE);
    const char *word = !resets && set->n_args == 1 ? tree_word(text, set->args[0]) : NULL;

    if (!resets && !word)
        text_refuse(text, NULL, "this is not a value for %s; write one constant", name);
    else if (!text->reporter->failed)
        text->reporter->failed = !modelled_read_change(
            text->arena, name, word, text_place(text, NULL), change, text->reporter->error);
}

static bool has_triggers_or_foreign_keys(const SqlCatalog *catalog)
{
    for (int i = 0; i < catalog->tables.count; i++)
        if (catalog->tables.items[i]->definition->foreign_keys.count > 0)
            return true;
    return catalog->triggers.count > 0;
}

static void compile_set(Scope *scope, const PgQuery__VariableSetStmt *set)
{
    static const char *const names[SESSION_SETTING_COUNT] = {
        [SESSION_NOT_MODELLED] = "",
        [SESSION_ISOLATION] = "default_transaction_isolation transaction_isolation",
        [SESSION_SYNCHRONOUS_COMMIT] = "synchronous_commit",
#define X(Type, name, unit, when_absent) " " #name
        [SESSION_QUERY_SETTINGS] = &QUERY_SETTINGS(X)[1],
#undef X
    };
    const SqlText *text = scope->text;
    Statement *statement = scope->statement;
    g_autofree char *name = g_ascii_strdown(set->name, -1);
    statement->kind = STATEMENT_SET;
    statement->setting_is_local =
        set->is_local || word_in(name, "transaction transaction_isolation");

    if (g_str_equal(name, "search_path")) { /* which holds for the SQL that is read after it */
        scope->catalog->reporter.names.path =
            namespace_read_path(text, set->args, set->n_args, false);
    } else if (set->kind == SET_KIND(RESET_ALL) || set->kind == SET_KIND(SET_CURRENT) ||
               g_str_equal(name, "transaction snapshot")) {
        text_refuse(text, NULL,
                    "this form of SET or RESET is not modelled; name a setting and "
                    "give it a value");
    } else if (set->kind == SET_KIND(SET_MULTI)) {
        statement->setting_value = (int)read_modes(text, set->args, set->n_args);
        if (statement->setting_value != ISOLATION_DEFAULT)
            statement->setting = SESSION_ISOLATION;
    } else {
        for (int i = 0; i < SESSION_SETTING_COUNT; i++)
            if (word_in(name, names[i]))
                statement->setting = (SessionSetting)i;
        /* A script's VACUUM and ANALYZE read all of theirs from the session. */
        if (g_str_has_prefix(name, "vacuum_") && modelled_find(name))
            statement->setting = SESSION_QUERY_SETTINGS;
        if (statement->setting == SESSION_NOT_MODELLED && modelled_find(name))
            text_refuse(text, NULL,
                        "%s is modelled only for the whole server; give it in postgres.settings",
                        name);
        /* The default is read only when a transaction starts, so a local one is never read. */
        if (set->is_local && g_str_equal(name, "default_transaction_isolation"))
            statement->setting = SESSION_NOT_MODELLED;
        if (g_str_equal(name, "session_replication_role") &&
            has_triggers_or_foreign_keys(scope->catalog))
            text_refuse(text, NULL,
                        "session_replication_role is not modelled; disable the triggers and drop "
                        "the foreign keys in the set-up instead");
        else if (statement->setting == SESSION_NOT_MODELLED)
            text_note(text, NULL, "SET %s has no effect on the simulation", name);
        else if (statement->setting == SESSION_QUERY_SETTINGS)
            read_query_setting(text, set, name, &statement->setting_change);
        else
            statement->setting_value = read_setting_value(text, set, statement->setting);
    }
}

/* find_all_inheritors: a statement on a partitioned table is one on all its partitions. */
static void add_partitions(Scope *scope, const Table *table)
{
    for (int i = 0; table && i < table->partitions.count; i++) {
        const Table *partition = table->partitions.items[i];
        VECTOR_ADD(scope->text->arena, scope->statement->tables) =
            template_name(scope->text, NULL, partition->template);
        add_partitions(scope, partition);
    }
}

static Table *add_table(Scope *scope, const PgQuery__RangeVar *written)
{
    Relation relation;
    if (!catalog_resolve(scope->catalog, scope->text, written, &relation))
        return NULL;
    VECTOR_ADD(scope->text->arena, scope->statement->tables) = relation.name;
    if (written->inh)
        add_partitions(scope, relation.table);
    return relation.table;
}

/* Rows that refer to a table must go with it, in the same statement. */
static void check_referrers(const Scope *scope, const Table *table)
{
    const Table *child;
    for (int from = 0; table && (child = catalog_next_referrer(scope->catalog, table, &from));) {
        bool listed = false;
        for (int i = 0; i < scope->statement->tables.count; i++)
            listed |=
                g_str_equal(scope->statement->tables.items[i].written, child->definition->name);
        if (!listed)
            text_refuse(scope->text, NULL,
                        "table %s has a foreign key to %s, and a script's CASCADE is not modelled; "
                        "name both tables",
                        child->definition->name, table->definition->name);
    }
}

static void compile_drop(Scope *scope, const PgQuery__DropStmt *drop)
{
    const SqlText *text = scope->text;
    Statement *statement = scope->statement;
    statement->kind = STATEMENT_DROP_TABLE;
    statement->may_be_skipped = drop->missing_ok;
    if (drop->remove_type != PG_QUERY__OBJECT_TYPE__OBJECT_TABLE) {
        text_refuse(text, NULL, "a script can drop only tables; do the rest in the set-up");
        return;
    }

    g_autofree Table **tables = g_new0(Table *, drop->n_objects);
    for (size_t i = 0; i < drop->n_objects; i++) {
        const char *template = tree_object_name(text, drop->objects[i]);
        if (!template)
            return;
        tables[i] = catalog_match(scope->catalog, text, NULL, template);
        if (!tables[i] && !drop->missing_ok)
            text_refuse(text, NULL, "nothing creates table %s; correct the name", template);
        VECTOR_ADD(text->arena, statement->tables) = table_name(text, NULL, tables[i], template);
        if (tables[i] && (tables[i]->parent || tables[i]->partitioning))
            text_refuse(text, NULL,
                        "dropping partitions in a script is not modelled; TRUNCATE them");
    }
    for (size_t i = 0; i < drop->n_objects; i++)
        check_referrers(scope, tables[i]);
}

static void compile_truncate(Scope *scope, const PgQuery__TruncateStmt *truncate)
{
    scope->statement->kind = STATEMENT_TRUNCATE;
    if (truncate->restart_seqs)
        text_note(scope->text, NULL, "RESTART IDENTITY in a script does not restart the sequence");
    g_autofree Table **tables = g_new0(Table *, truncate->n_relations);
    for (size_t i = 0; i < truncate->n_relations; i++)
        tables[i] = add_table(scope, truncate->relations[i]->range_var);
    for (size_t i = 0; i < truncate->n_relations; i++) {
        check_referrers(scope, tables[i]);
        triggers_refuse_truncate(scope->catalog, scope->text, tables[i]);
    }
}

static void compile_vacuum(Scope *scope, const PgQuery__VacuumStmt *vacuum)
{
    const SqlText *text = scope->text;
    scope->statement->kind = STATEMENT_VACUUM;
    scope->statement->analyzes = scope->statement->only_analyzes = !vacuum->is_vacuumcmd;
    for (size_t i = 0; i < vacuum->n_options; i++) {
        const PgQuery__DefElem *option = vacuum->options[i]->def_elem;
        const char *name = option->defname;
        VacuumChoices *choices = &scope->statement->vacuum;
        if (!vacuum->is_vacuumcmd && !word_in(name, "verbose skip_locked")) {
            text_refuse(text, option, "ANALYZE has no option %s; leave it out", name);
        } else if (g_str_equal(name, "analyze")) {
            scope->statement->analyzes = option_truth(text, option);
        } else if (g_str_equal(name, "freeze")) {
            choices->freezes = option_truth(text, option);
        } else if (g_str_equal(name, "disable_page_skipping")) {
            choices->skips_no_page = option_truth(text, option);
        } else if (g_str_equal(name, "skip_locked")) {
            choices->skips_locked = option_truth(text, option);
        } else if (g_str_equal(name, "truncate")) {
            choices->truncate = (TableSetting){true, option_truth(text, option)};
        } else if (g_str_equal(name, "index_cleanup")) {
            choices->gives_index_cleanup = true;
            choices->index_cleanup = option_truth_or_auto(text, option);
        } else if (g_str_equal(name, "verbose")) {
            text_note(text, option, "VACUUM's option %s is not modelled", name);
        } else if (!g_str_equal(name, "full") || option_truth(text, option)) {
            text_refuse(text, option, "VACUUM's option %s is not modelled; write a plain VACUUM",
                        name);
        }
    }
    for (size_t i = 0; i < vacuum->n_rels; i++)
        if (tree_check(text, vacuum->rels[i]->vacuum_relation, "relation"))
            add_table(scope, vacuum->rels[i]->vacuum_relation->relation);
}

static void compile_lock(Scope *scope, const PgQuery__LockStmt *lock)
{
    scope->statement->kind = STATEMENT_LOCK_TABLE;
    scope->statement->lock_mode = (LockMode)lock->mode;
    scope->statement->wait_policy = lock->nowait ? LOCK_NOWAIT : LOCK_WAIT;
    for (size_t i = 0; i < lock->n_relations; i++)
        add_table(scope, lock->relations[i]->range_var);
}

static void compile_create(Scope *scope, const PgQuery__CreateStmt *create)
{
    Statement *statement = scope->statement;
    const Table *table = create_table(scope->catalog, scope->text, create);
    if (!table)
        return;
    statement->kind = STATEMENT_CREATE_TABLE;
    statement->table = table_name(scope->text, create, table, table->template);
    statement->definition = table->definition;
    statement->may_be_skipped = create->if_not_exists;
}

static void compile_set_constraints(Scope *scope, const PgQuery__ConstraintsSetStmt *set)
{
    scope->statement->kind = STATEMENT_SET_CONSTRAINTS;
    scope->statement->setting_value = set->deferred;
    for (size_t i = 0; i < set->n_constraints; i++)
        VECTOR_ADD(scope->text->arena, scope->statement->tables) =
            template_name(scope->text, NULL, set->constraints[i]->range_var->relname);
}

void utility_compile(Scope *scope, const Node *node)
{
    if (NODE_IS(node, TRANSACTION_STMT))
        compile_transaction(scope, node->transaction_stmt);
    else if (NODE_IS(node, VARIABLE_SET_STMT))
        compile_set(scope, node->variable_set_stmt);
    else if (NODE_IS(node, CREATE_STMT))
        compile_create(scope, node->create_stmt);
    else if (NODE_IS(node, DROP_STMT))
        compile_drop(scope, node->drop_stmt);
    else if (NODE_IS(node, TRUNCATE_STMT))
        compile_truncate(scope, node->truncate_stmt);
    else if (NODE_IS(node, VACUUM_STMT))
        compile_vacuum(scope, node->vacuum_stmt);
    else if (NODE_IS(node, LOCK_STMT))
        compile_lock(scope, node->lock_stmt);
    else if (NODE_IS(node, CHECK_POINT_STMT))
        scope->statement->kind = STATEMENT_CHECKPOINT;
    else if (NODE_IS(node, VARIABLE_SHOW_STMT))
        scope->statement->kind = STATEMENT_SET; /* of nothing */
    else if (NODE_IS(node, CONSTRAINTS_SET_STMT))
        compile_set_constraints(scope, node->constraints_set_stmt);
    else
        tree_refuse(scope->text, node);
}
