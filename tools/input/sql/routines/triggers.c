/*
 * Triggers. A trigger's function is compiled for each event that the workload can cause, so TG_OP
 * and its kin are constants. A foreign key's action is a trigger too, as it is on a server.
 */
#include "tools/input/sql/routines/compiler.h"

#include "models/language/sqlstate.h"
#include "results/record/idioms.h"
#include "tools/input/sql/tree.h"

#include <string.h>

/* As in pg_trigger.tgtype. */
enum { TYPE_BEFORE = 1 << 1, TYPE_TRUNCATE = 1 << 5 };
static const int event_bits[] = {
    [EVENT_INSERT] = 1 << 2, [EVENT_UPDATE] = 1 << 4, [EVENT_DELETE] = 1 << 3};
static const char *const event_names[] = {"INSERT", "UPDATE", "DELETE"};

struct TriggerSource {
    Table *table; /* NULL once it is dropped */
    SqlText text;
    const PgQuery__CreateTrigStmt *create;
    const Function *function; /* NULL if it is not a user's */
    bool disabled;
};

static bool is_named(const TriggerSource *source, const Table *table, const char *name)
{
    return source->table == table && (!*name || g_str_equal(source->create->trigname, name));
}

void trigger_create(SqlCatalog *catalog, const SqlText *text, const PgQuery__CreateTrigStmt *create)
{
    const char *name = tree_relation_name(text, create->relation);
    Table *table = name ? catalog_match(catalog, text, NULL, name) : NULL;
    TriggerSource *source = ARENA_NEW(catalog->arena, TriggerSource);

    /* One on a view is reached only by writing to the view, which is refused. */
    if (!table)
        return;
    foreach_ptr (TriggerSource, other, catalog->triggers)
        if (is_named(other, table, create->trigname))
            other->table = NULL;
    *source = (TriggerSource){
        table, *text, create,
        .function = function_find(catalog, text, create->funcname, create->n_funcname, 0)};
    source->text.routine = NULL;
    VECTOR_ADD(catalog->arena, catalog->triggers) = source;
}

void triggers_refuse_truncate(const SqlCatalog *catalog, const SqlText *text, const Table *table)
{
    foreach_ptr (TriggerSource, source, catalog->triggers)
        if (table && source->table == table && !source->disabled &&
            source->create->events & TYPE_TRUNCATE)
            text_refuse(text, NULL,
                        "trigger %s fires on TRUNCATE, which is not modelled; drop it, and put its "
                        "statements in the script",
                        source->create->trigname);
}

bool trigger_drop(SqlCatalog *catalog, const SqlText *text, const PgQuery__DropStmt *drop)
{
    if (drop->remove_type != PG_QUERY__OBJECT_TYPE__OBJECT_TRIGGER)
        return false;
    const PgQuery__List *names = drop->objects[0]->list;
    const Table *table = table_named(catalog, text, names->items, names->n_items - 1);
    foreach_ptr (TriggerSource, source, catalog->triggers)
        if (is_named(source, table, tree_last_name(names->items, names->n_items)))
            source->table = NULL;
    return true;
}

void triggers_enable(SqlCatalog *catalog, const Table *table, const char *name, bool enabled)
{
    foreach_ptr (TriggerSource, source, catalog->triggers)
        if (is_named(source, table, name))
            source->disabled = !enabled;
}

/* A partition has its ancestors' row triggers too. */
static bool fires(const TriggerSource *source, const Table *table, TriggerEvent event)
{
    const TableDefinition *own = table->definition;

    while (source->table && source->create->row && own != source->table->definition && own->parent)
        own = own->parent;
    return source->table && own == source->table->definition && !source->disabled &&
           source->create->events & event_bits[event] &&
           !(source->function && source->function->dropped);
}

/* ---- Compiling ---- */

static void declare_constant(Compiler *compiler, const char *name, const char *value)
{
    Binding *binding = compiler_declare(compiler, name, binding_create(compiler, name, NULL));
    binding->value =
        (Typed){expr_text(compiler->arena, value, strlen(value)), TYPE_LITERAL, .literal = value};
    binding->template = value;
}

static Binding *declare_row(Compiler *compiler, const char *name, Table *table, RecordKind kind)
{
    Binding *row = ARENA_NEW(compiler->arena, Binding);
    *row = (Binding){name, .slot = -1, .record = kind, .table = table};
    return compiler_declare(compiler, name, row);
}

static Compiler begin_trigger(SqlCatalog *catalog, const SqlText *text, Table *table,
                              const Trigger *trigger, Routine *routine)
{
    Compiler compiler = compiler_begin(
        catalog, text, arena_printf(catalog->arena, "trigger %s", trigger->name), routine);
    const char *name = table->definition->name, *dot = strchr(name, '.');
    bool has_new = trigger->for_each_row && trigger->event != EVENT_DELETE;
    bool has_old = trigger->for_each_row && trigger->event != EVENT_INSERT;

    compiler.trigger = trigger;
    compiler.returns_nothing = true;
    compiler_add_result(&compiler, binding_create(&compiler, "", NULL));
    compiler.new_row = declare_row(&compiler, "new", table, has_new ? RECORD_NEW : RECORD_ABSENT);
    declare_row(&compiler, "old", table, has_old ? RECORD_OLD : RECORD_ABSENT);
    declare_constant(&compiler, "tg_op", event_names[trigger->event]);
    declare_constant(&compiler, "tg_name", trigger->name);
    declare_constant(&compiler, "tg_when", trigger->before ? "BEFORE" : "AFTER");
    declare_constant(&compiler, "tg_level", trigger->for_each_row ? "ROW" : "STATEMENT");
    declare_constant(&compiler, "tg_table_name", dot ? dot + 1 : name);
    declare_constant(&compiler, "tg_relname", dot ? dot + 1 : name);
    declare_constant(&compiler, "tg_table_schema",
                     dot ? arena_printf(catalog->arena, "%.*s", (int)(dot - name), name)
                         : "public");
    return compiler;
}

/* The condition is read from the statement's own text, in which whole rows may be compared. */
static Typed read_when(Compiler *compiler, const TriggerSource *source)
{
    const SqlText *text = &source->text;
    int start = 0, end = 0;

    for (size_t i = text->first_token; i < text->end_token; i++) {
        const PgQuery__ScanToken *token = text->tokens->tokens[i];
        start = token->token == PG_QUERY__TOKEN__WHEN && !start ? token->end : start;
        end = token->token == PG_QUERY__TOKEN__EXECUTE ? token->start : end;
    }
    return compiler_expression(
        compiler, arena_printf(compiler->arena, "%.*s", end - start, text->sql->str + start),
        VALUE_DECIDES, NULL);
}

static void read_function(Compiler *compiler, const TriggerSource *source)
{
    const PgQuery__CreateTrigStmt *create = source->create;

    for (size_t i = 0; i < create->n_args; i++)
        declare_constant(compiler, arena_printf(compiler->arena, "tg_argv[%zu]", i),
                         create->args[i]->string->sval);
    compiler_declare(compiler, "tg_nargs", binding_create(compiler, "tg_nargs", NULL))->value =
        typed_integer(&source->text, NULL, (int64_t)create->n_args);
    if (create->n_transition_rels > 0)
        compiler_refuse(compiler,
                        "the transition tables of %s are not modelled; make it a trigger "
                        "FOR EACH ROW",
                        compiler->name);
    else if (!source->function)
        compiler_refuse(compiler, "%s calls %s(), which is not modelled; write it in PL/pgSQL",
                        compiler->name, tree_last_name(create->funcname, create->n_funcname));
    else
        function_read_body(compiler, source->function);
}

static Trigger describe(SqlCatalog *catalog, const TriggerSource *source, TriggerEvent event)
{
    const PgQuery__CreateTrigStmt *create = source->create;
    Trigger trigger = {arena_copy_text(catalog->arena, create->trigname),
                       event,
                       create->timing & TYPE_BEFORE,
                       create->row,
                       create->deferrable,
                       create->initdeferred,
                       .has_columns = event == EVENT_UPDATE && create->n_columns > 0};

    for (size_t i = 0; i < create->n_columns; i++)
        column_set_add(&trigger.columns,
                       (int)larger(0, table_need_column(source->table, &source->text, NULL,
                                                        create->columns[i]->string->sval)));
    return trigger;
}

/* They fire in the order of their names. A foreign key's begins with a capital R. */
static Trigger *add_trigger(SqlCatalog *catalog, Table *table, Trigger described)
{
    TableDefinition *definition = table->definition;
    Trigger *trigger = ARENA_NEW(catalog->arena, Trigger);
    int at = definition->triggers.count;

    *trigger = described;
    VECTOR_ADD(catalog->arena, definition->triggers) = trigger;
    for (; at > 0 && strcmp(definition->triggers.items[at - 1]->name, trigger->name) > 0; at--)
        definition->triggers.items[at] = definition->triggers.items[at - 1];
    definition->triggers.items[at] = trigger;
    return trigger;
}

static void compile_trigger(SqlCatalog *catalog, const TriggerSource *source, Table *table,
                            TriggerEvent event)
{
    Trigger *trigger = add_trigger(catalog, table, describe(catalog, source, event));
    Routine *routine = ARENA_NEW(catalog->arena, Routine);
    Compiler compiler = begin_trigger(catalog, &source->text, table, trigger, routine);

    trigger->routine = routine;
    read_function(&compiler, source);
    if (source->create->when_clause) {
        trigger->when = routine = ARENA_NEW(catalog->arena, Routine);
        compiler = begin_trigger(catalog, &source->text, table, trigger, routine);
        compiler_set(&compiler, compiler.results.items[0], read_when(&compiler, source));
    }
}

/* RI_FKey_cascade_del, RI_FKey_cascade_upd and ri_set: one statement on the referring rows. */
static void compile_action(SqlCatalog *catalog, const SqlText *text, Table *parent,
                           const Table *child, const ForeignKey *key, TriggerEvent event)
{
    char action = event == EVENT_DELETE ? key->on_delete : key->on_update;
    const IndexDefinition *index = &parent->definition->indexes.items[key->parent_index];
    g_autoptr(GString) set = g_string_new("");
    g_autoptr(GString) where = g_string_new("");

    if (action == 'a' || action == 'r')
        return;
    Trigger *trigger = add_trigger(
        catalog, parent,
        (Trigger){"RI_ConstraintTrigger", event, .for_each_row = true, .action_of = key});
    for (int i = 0; i < key->column_count; i++) {
        const char *own = child->definition->columns.items[key->columns[i]].name;
        const char *referred = parent->definition->columns.items[index->columns[i]].name;
        g_string_append_printf(where, "%s c.\"%s\" = old.\"%s\"", i ? " AND" : "", own, referred);
        g_string_append_printf(set, "%s \"%s\" = ", i ? "," : "", own);
        if (action == 'c')
            g_string_append_printf(set, "new.\"%s\"", referred);
        else
            g_string_append(set, action == 'n' ? "NULL" : "DEFAULT");
    }

    g_autoptr(GString) name = g_string_new(child->definition->name);
    g_string_replace(name, ".", "\".\"", 1);
    const char *sql =
        action == 'c' && event == EVENT_DELETE
            ? arena_printf(catalog->arena, "DELETE FROM \"%s\" c WHERE%s", name->str, where->str)
            : arena_printf(catalog->arena, "UPDATE \"%s\" c SET%s WHERE%s", name->str, set->str,
                           where->str);
    Routine *routine = ARENA_NEW(catalog->arena, Routine);
    Compiler compiler = begin_trigger(catalog, text, parent, trigger, routine);
    const Node *node;
    const SqlText *parsed = compiler_parse(&compiler, sql, &node);
    trigger->routine = routine;
    if (parsed)
        compiler_statement(&compiler, parsed, node, NULL, ROWS_DISCARDED);
}

static void reach(SqlCatalog *catalog, const SqlText *text, Table *table, TriggerEvent event)
{
    const Table *child;

    if (table->reached & 1 << event)
        return;
    table->reached |= 1 << event;
    foreach_ptr (const TriggerSource, source, catalog->triggers)
        if (fires(source, table, event))
            compile_trigger(catalog, source, table, event);
    for (int i = 0; event != EVENT_INSERT && i < catalog->tables.count; i++) {
        child = catalog->tables.items[i];
        for (int k = 0;
             !child->dropped && !child->from_script && k < child->definition->foreign_keys.count;
             k++)
            if (g_str_equal(child->definition->foreign_keys.items[k].parent.written,
                            table->definition->name))
                compile_action(catalog, text, table, child,
                               &child->definition->foreign_keys.items[k], event);
    }
}

/* A name with a variable in it, or a partitioned table, stands for several. */
void triggers_reach(const Scope *scope, Table *table, TriggerEvent event)
{
    SqlCatalog *catalog = scope->catalog;

    foreach_ptr (const TriggerSource, source, catalog->triggers)
        scope->statement->has_triggers |= !source->create->row && source->table &&
                                          table_family(source->table) == table_family(table);
    for (int i = 0; scope->runs && i < catalog->tables.count; i++) {
        Table *other = catalog->tables.items[i];
        if (!other->dropped && table_family(other) == table_family(table))
            reach(catalog, scope->text, other, event);
    }
}

/* ExecRelCheck, as a trigger that fires last. A condition that is not computed is taken to hold. */
static void compile_check(SqlCatalog *catalog, const CheckSource *check, Table *table,
                          TriggerEvent event)
{
    Trigger trigger = {"~check", event, .before = true, .for_each_row = true, .is_check = true};
    Routine *routine = ARENA_NEW(catalog->arena, Routine);
    Compiler compiler = begin_trigger(catalog, &check->text, table, &trigger, routine);
    SqlText text = check->text;
    Scope scope = {catalog, &text, &(Statement){0}, .use = VALUE_DISCARDED, .runs = true};

    compiler_adopt(&compiler, &text);
    compiler.name = "a CHECK constraint";
    routine->name = compiler.name;
    compiler.names_columns = true;
    Typed holds = typed_convert(&text, scalar_compile(&scope, check->condition), TYPE_BOOL);
    if (catalog->reporter.failed || expr_contains(holds.expr, SQL_STAND_IN)) {
        catalog->reporter.failed = false;
        catalog->reporter.error->kind = ERROR_NONE;
        return;
    }
    compiler_emit(
        &compiler,
        (Step){STEP_JUMP, .expr = typed_unary(&text, SQL_NOT, TYPE_BOOL, holds).expr, .target = 2});
    compiler_emit(&compiler, (Step){STEP_RAISE, .sqlstate = SQLSTATE_CHECK_VIOLATION,
                                    .message = "check_violation"});
    compiler_set(&compiler, compiler.results.items[0],
                 (Typed){expr_constant(catalog->arena, value_bool(true)), .type = TYPE_BOOL});
    trigger.routine = routine;
    add_trigger(catalog, table, trigger);
}

void triggers_add_checks(SqlCatalog *catalog)
{
    foreach (const CheckSource, check, catalog->checks)
        foreach_ptr (Table, table, catalog->tables)
            for (TriggerEvent event = EVENT_INSERT; event <= EVENT_UPDATE; event++)
                if (catalog->catches_checks && table->reached & 1 << event &&
                    (table == check->table || table_root(table) == check->table))
                    compile_check(catalog, check, table, event);
}

/* ---- In the set-up ---- */

static void run_on_load(SqlCatalog *catalog, const TriggerSource *source, Table *table, Load *load)
{
    const SqlText *text = &source->text;
    Trigger trigger = describe(catalog, source, EVENT_INSERT);
    Compiler compiler = begin_trigger(catalog, text, table, &trigger, NULL);
    Bindings fields = binding_parts(&compiler, compiler.new_row);
    const LoadedRows *rows = &load->rows;

    if (trigger.for_each_row) {
        compiler.series = (SeriesBounds){
            typed_integer(text, NULL, rows->series_first).expr,
            typed_integer(text, NULL, rows->series_first + (rows->count - 1) * rows->series_step)
                .expr,
            typed_integer(text, NULL, rows->series_step).expr};
        for (int i = 0; i < fields.count; i++)
            fields.items[i]->value.expr = load->values[i];
    }
    const Expr *when = source->create->when_clause ? read_when(&compiler, source).expr : NULL;
    if (when && when->op != EXPR_CONSTANT)
        compiler_refuse(
            &compiler,
            "WHEN is not modelled for the set-up's rows; create %s after they are loaded",
            compiler.name);
    if (when && !value_is_true(when->constant))
        return;
    read_function(&compiler, source);
    if (!trigger.before || !trigger.for_each_row)
        return;
    for (int i = 0; i < fields.count; i++)
        load->values[i] = fields.items[i]->value.expr;
    if (!value_is_true(compiler.results.items[0]->value.expr->constant))
        load->rows.count = 0;
}

bool triggers_on_load(SqlCatalog *catalog, Table *table, Load *load, bool before)
{
    bool any = false;

    foreach_ptr (const TriggerSource, source, catalog->triggers) {
        if (fires(source, table, EVENT_INSERT) &&
            before == ((source->create->timing & TYPE_BEFORE) != 0) && load->rows.count > 0) {
            run_on_load(catalog, source, table, load);
            any = true;
        }
    }
    return any;
}
