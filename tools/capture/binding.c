#include "tools/capture/binding.h"

#include "tools/capture/scrub.h"
#include "tools/input/sql/tree.h"

#include <math.h>
#include <pg_query.h>
#include <string.h>

typedef struct Mention {
    ObservedRelation *table;
    const char *alias;
    int location;
} Mention;

typedef struct Reader {
    Observed *observed;
    Bound *bound;
    VECTOR(Mention) mentions;
    ObservedColumns equal, bounded_below, bounded_above;
    bool in_list, has_series, has_limit, locks, needs_conflict_clause;
    int highest_parameter;
} Reader;

typedef struct Parameters {
    Arena *arena;
    VECTOR(int) numbers;
} Parameters;

static void collect_parameter(const Node *node, void *data)
{
    Parameters *found = data;

    if (NODE_IS(node, PARAM_REF))
        VECTOR_ADD(found->arena, found->numbers) = node->param_ref->number;
}

static void find_subquery(const Node *node, void *found)
{
    *(bool *)found |= NODE_IS(node, SUB_LINK);
}

/* From left to right. Those of a subquery have a meaning of their own. */
static Parameters parameters_of(const Reader *reader, const Node *node)
{
    Parameters found = {.arena = reader->observed->arena};
    bool has_subquery = false;

    tree_walk(node, find_subquery, &has_subquery);
    if (!has_subquery)
        tree_walk(node, collect_parameter, &found);
    return found;
}

/* The first role that a parameter is given stays. */
static void bind(Reader *reader, int number, Role role, ObservedColumn *column)
{
    Bound *bound = reader->bound;
    Binding binding = {role, column, 0, ""};

    if (number >= bound->bindings.count || bound->bindings.items[number].qualifier)
        return;
    foreach (const Binding, other, bound->bindings)
        binding.repeat += column && other->column == column && other->role == role &&
                          (role == ROLE_INSERTED || reader->in_list);
    bound->bindings.items[number] = binding;
}

static void bind_all(Reader *reader, const Node *node, Role role, ObservedColumn *column)
{
    Parameters found = parameters_of(reader, node);

    foreach (const int, number, found.numbers)
        bind(reader, *number, role, column);
}

static const Node *without_casts(const Node *node)
{
    while (node && NODE_IS(node, TYPE_CAST))
        node = node->type_cast->arg;
    return node;
}

static const char *operator_of(const Node *node)
{
    return node && NODE_IS(node, A_EXPR) ? tree_last_name(node->a_expr->name, node->a_expr->n_name)
                                         : "";
}

/* ---- Names ---- */

static ObservedRelation *mention(Reader *reader, const PgQuery__RangeVar *range)
{
    ObservedRelation *found = NULL;
    const char *whole =
        g_str_equal(range->schemaname, "public") || !*range->schemaname
            ? range->relname
            : arena_printf(reader->observed->arena, "%s.%s", range->schemaname, range->relname);

    foreach_table (table, reader->observed)
        if (g_str_equal(table->name, whole))
            found = table;
    foreach_ptr (const char, schema, reader->observed->schemas)
        foreach_table (table, reader->observed)
            if (!found && !*range->schemaname && g_str_equal(table->schema, schema) &&
                g_str_equal(table->own, range->relname))
                found = table;
    if (found) {
        VECTOR_ADD(reader->observed->arena, reader->bound->tables) = found;
        VECTOR_ADD(reader->observed->arena, reader->mentions) = (Mention){
            found, range->alias ? range->alias->aliasname : range->relname, range->location};
    }
    return found;
}

static void add_target(Reader *reader, const PgQuery__RangeVar *range, Verb verb, bool upserts)
{
    ObservedRelation *table = mention(reader, range);

    reader->bound->writes = true;
    if (table)
        VECTOR_ADD(reader->observed->arena, reader->bound->targets) =
            (Target){table, verb, upserts};
}

static void survey(const Node *node, void *data)
{
    Reader *reader = data;

    if (NODE_IS(node, RANGE_VAR)) {
        mention(reader, node->range_var);
    } else if (NODE_IS(node, INSERT_STMT)) {
        add_target(reader, node->insert_stmt->relation, VERB_INSERT,
                   node->insert_stmt->on_conflict_clause != NULL);
    } else if (NODE_IS(node, UPDATE_STMT)) {
        add_target(reader, node->update_stmt->relation, VERB_UPDATE, false);
    } else if (NODE_IS(node, DELETE_STMT)) {
        add_target(reader, node->delete_stmt->relation, VERB_DELETE, false);
    } else if (NODE_IS(node, SELECT_STMT)) {
        reader->has_limit |= node->select_stmt->limit_count != NULL;
        reader->locks |= node->select_stmt->n_locking_clause > 0;
    } else if (NODE_IS(node, FUNC_CALL)) {
        reader->has_series |=
            g_str_equal(tree_last_name(node->func_call->funcname, node->func_call->n_funcname),
                        "generate_series");
    } else if (NODE_IS(node, PARAM_REF)) {
        reader->highest_parameter = MAX(reader->highest_parameter, node->param_ref->number);
    }
}

/* Of the tables that have such a column, the one that is named nearest. NULL for anything else. */
static ObservedColumn *column_of(const Reader *reader, const Node *node)
{
    node = without_casts(node);
    if (!node || !NODE_IS(node, COLUMN_REF))
        return NULL;

    const PgQuery__ColumnRef *ref = node->column_ref;
    ObservedColumn *found = NULL;
    int distance = INT32_MAX;
    foreach (const Mention, each, reader->mentions) {
        ObservedColumn *column =
            observed_column(each->table, tree_last_name(ref->fields, ref->n_fields));
        if (column && abs(each->location - ref->location) < distance &&
            (ref->n_fields == 1 ||
             g_str_equal(each->alias, tree_last_name(ref->fields, ref->n_fields - 1)))) {
            found = column;
            distance = abs(each->location - ref->location);
        }
    }
    return found;
}

static ObservedRelation *table_at(const Reader *reader, const PgQuery__RangeVar *range)
{
    foreach (const Mention, each, reader->mentions)
        if (each->location == range->location)
            return each->table;
    return NULL;
}

/* ---- Conditions ---- */

/* In `$1 + n * $2` or `$1 || $2`, the first is the value and the others leave it in range. */
static void bind_value(Reader *reader, const Node *node, Role role, ObservedColumn *column)
{
    const char *symbol = operator_of(without_casts(node));
    Parameters found = parameters_of(reader, node);

    if (found.numbers.count == 0)
        return;
    if (column->form == FORM_TIMESTAMP && !NODE_IS(without_casts(node), PARAM_REF)) {
        reader->bound->has_amount |= role == ROLE_RECENT; /* as in now() - $1 */
        if (word_in(symbol, "+ -") && NODE_IS(without_casts(node)->a_expr->rexpr, PARAM_REF))
            bind_all(reader, node, ROLE_SECONDS, NULL);
        return;
    }
    bind(reader, found.numbers.items[0], role, column);
    if (g_str_equal(symbol, "||"))
        bind_all(reader, node, ROLE_EMPTY, NULL);
    else if (word_in(symbol, "+ -"))
        bind_all(reader, node,
                 g_str_equal(operator_of(without_casts(node)->a_expr->rexpr), "*") ? ROLE_STRIDE
                                                                                   : ROLE_ZERO,
                 column);
}

static void bind_between(Reader *reader, ObservedColumn *column, const Node *low, const Node *high)
{
    Parameters from = parameters_of(reader, low), to = parameters_of(reader, high);

    VECTOR_ADD(reader->observed->arena, reader->bounded_below) = column;
    /* $1 AND $1 + $2, or $1 - $2 AND $1 */
    if (from.numbers.count > 0 && to.numbers.count > 0 &&
        from.numbers.items[0] == to.numbers.items[0]) {
        bind(reader, from.numbers.items[0], ROLE_KEY, column);
        bind_all(reader, g_str_equal(operator_of(high), "+") ? high : low, ROLE_AMOUNT, NULL);
    }
    bind_value(reader, low, ROLE_KEY, column);
    bind_value(reader, high, ROLE_UP_TO, column);
}

static void read_comparison(Reader *reader, const char *symbol, const Node *left, const Node *right)
{
    Arena *arena = reader->observed->arena;
    ObservedColumn *column = column_of(reader, left), *other = column_of(reader, right);

    if (NODE_IS(left, ROW_EXPR) && NODE_IS(right, ROW_EXPR)) {
        for (size_t i = 0; i < MIN(left->row_expr->n_args, right->row_expr->n_args); i++)
            read_comparison(reader, symbol, left->row_expr->args[i], right->row_expr->args[i]);
        return;
    }
    if (column && other && g_str_equal(symbol, "="))
        keys_join(column, other);
    if (!column == !other)
        return;

    const Node *value = column ? right : left;
    bool above = *symbol == (column ? '>' : '<');
    column = column ? column : other;
    column->is_tested = true;
    if (g_str_equal(symbol, "=") || g_str_equal(symbol, "<>")) {
        if (*symbol == '=' && parameters_of(reader, value).numbers.count > 0)
            VECTOR_ADD(arena, reader->equal) = column;
        bind_value(reader, value, *symbol == '=' ? ROLE_KEY : ROLE_ASSIGNED, column);
    } else if (above) {
        VECTOR_ADD(arena, reader->bounded_below) = column;
        bind_value(reader, value, reader->has_limit ? ROLE_KEY : ROLE_RECENT, column);
    } else {
        VECTOR_ADD(arena, reader->bounded_above) = column;
        bind_value(reader, value, ROLE_UP_TO, column);
    }
}

static void read_operator(Reader *reader, const Node *node)
{
    const PgQuery__AExpr *expr = node->a_expr;
    const char *symbol = operator_of(node);
    ObservedColumn *column = column_of(reader, expr->lexpr);
    const PgQuery__List *list =
        expr->rexpr && NODE_IS(expr->rexpr, LIST) ? expr->rexpr->list : NULL;

    if (!expr->lexpr || !expr->rexpr)
        return;
    if (expr->kind == PG_QUERY__A__EXPR__KIND__AEXPR_OP) {
        if (word_in(symbol, "= <> < <= > >="))
            read_comparison(reader, symbol, expr->lexpr, expr->rexpr);
        return;
    }
    if (!column)
        return;
    column->is_tested = true;
    reader->in_list = expr->kind == PG_QUERY__A__EXPR__KIND__AEXPR_IN;
    if (list && list->n_items == 2 && strstr(symbol, "BETWEEN"))
        bind_between(reader, column, list->items[0], list->items[1]);
    else if (list) /* release 18 shortens a list to its first item */
        bind_all(reader, expr->rexpr, list->n_items == 1 ? ROLE_KEYS : ROLE_KEY, column);
    else if (expr->kind == PG_QUERY__A__EXPR__KIND__AEXPR_OP_ANY &&
             NODE_IS(without_casts(expr->rexpr), PARAM_REF))
        bind_all(reader, expr->rexpr, ROLE_ARRAY, column);
    else
        bind_value(reader, expr->rexpr, ROLE_KEY, column);
    reader->in_list = false;
}

/* ---- Changes ---- */

static void read_assignments(Reader *reader, const ObservedRelation *table, Node *const *list,
                             size_t count)
{
    for (size_t i = 0; table && i < count; i++) {
        const PgQuery__ResTarget *target = list[i]->res_target;
        ObservedColumn *column = observed_column(table, target->name);
        const Node *value = without_casts(target->val);
        if (!column)
            continue;

        /* An application that writes back a whole row leaves most of its values as they were. */
        bool stays = column->is_indexed &&
                     table->updates - table->hot_updates < reader->bound->seen.rows / 2;
        column->is_assigned |= !stays;
        if (NODE_IS(value, PARAM_REF))
            bind_all(reader, value, stays ? ROLE_ITSELF : ROLE_ASSIGNED, column);
        else if (column->form == FORM_TEXT || column->form == FORM_JSON)
            bind_all(reader, value, ROLE_EMPTY, NULL);
    }
}

/* Whether its parents are inserted about as often as one in a hundred of its own rows, or more. */
static bool follows_new_parents(const ObservedColumn *column)
{
    foreach (const ObservedForeignKey, key, column->table->foreign_keys)
        if (key->columns.items[key->columns.count - 1] == column &&
            key->referred.items[0]->table->inserts > column->table->inserts / 100)
            return true;
    return false;
}

/* Each unique index needs a column with new values: a default, or else one of the parameters. */
static void make_unique(Reader *reader, const ObservedRelation *table, const ObservedColumns *named,
                        const ObservedColumns *bound)
{
    foreach_ptr (const ObservedRelation, index, table->indexes) {
        ObservedColumn *chosen = NULL;
        bool is_fresh = !index->unique;

        foreach_ptr (ObservedColumn, column, index->columns) {
            bool by_default = column->has_default && !observed_has_column(named, column);
            bool may = (by_default || observed_has_column(bound, column)) &&
                       column->form != FORM_BOOLEAN &&
                       (!column->refers || follows_new_parents(column));

            is_fresh |=
                column->is_fresh || (column->has_sequence && !observed_has_column(named, column));
            if (may && (!chosen || chosen->refers || !column->refers))
                chosen = column;
        }
        if (!is_fresh && chosen)
            chosen->is_fresh = true;
        reader->needs_conflict_clause |= !is_fresh && !chosen;
    }
}

static void read_insert(Reader *reader, const PgQuery__InsertStmt *insert)
{
    Arena *arena = reader->observed->arena;
    const ObservedRelation *table = table_at(reader, insert->relation);
    const PgQuery__SelectStmt *source =
        insert->select_stmt ? insert->select_stmt->select_stmt : NULL;
    ObservedColumns named = {0}, bound = {0};
    if (!table || !source)
        return;

    for (size_t row = 0; row < MAX(source->n_values_lists, 1); row++) {
        const PgQuery__List *list = source->n_values_lists ? source->values_lists[row]->list : NULL;
        size_t count = list ? list->n_items : source->n_target_list;

        for (size_t i = 0;
             i < MIN(count, insert->n_cols ? insert->n_cols : (size_t)table->columns.count); i++) {
            const Node *value = list ? list->items[i] : source->target_list[i]->res_target->val;
            ObservedColumn *column = insert->n_cols
                                         ? observed_column(table, insert->cols[i]->res_target->name)
                                         : table->columns.items[i];
            if (!column || NODE_IS(value, SET_TO_DEFAULT))
                continue;
            VECTOR_ADD(arena, named) = column;
            if (parameters_of(reader, value).numbers.count > 0 &&
                !g_str_equal(operator_of(value), "*")) {
                VECTOR_ADD(arena, bound) = column;
                bind_value(reader, value, ROLE_INSERTED, column);
            }
        }
    }

    const PgQuery__OnConflictClause *conflict = insert->on_conflict_clause;
    if (conflict)
        read_assignments(reader, table, conflict->target_list, conflict->n_target_list);
    if (!conflict || table->inserts > table->updates)
        make_unique(reader, table, &named, &bound);
    reader->needs_conflict_clause &= !conflict;
}

static void read_node(const Node *node, void *data)
{
    Reader *reader = data;

    if (NODE_IS(node, A_EXPR)) {
        read_operator(reader, node);
    } else if (NODE_IS(node, NULL_TEST) && column_of(reader, node->null_test->arg)) {
        column_of(reader, node->null_test->arg)->is_tested_for_null = true;
    } else if (NODE_IS(node, INSERT_STMT)) {
        read_insert(reader, node->insert_stmt);
    } else if (NODE_IS(node, UPDATE_STMT)) {
        read_assignments(reader, table_at(reader, node->update_stmt->relation),
                         node->update_stmt->target_list, node->update_stmt->n_target_list);
    } else if (NODE_IS(node, SELECT_STMT)) {
        /* Beside a series, the LIMIT of a table is for each of its values. */
        const PgQuery__SelectStmt *select = node->select_stmt;
        bool of_table = select->n_from_clause > 0 && NODE_IS(select->from_clause[0], RANGE_VAR);
        bind_all(reader, select->limit_count,
                 reader->has_series && of_table ? ROLE_ONE : ROLE_AMOUNT, NULL);
        bind_all(reader, select->limit_offset, ROLE_ZERO, NULL);
    } else if (NODE_IS(node, FUNC_CALL) && node->func_call->n_args >= 2 &&
               g_str_equal(tree_last_name(node->func_call->funcname, node->func_call->n_funcname),
                           "generate_series")) {
        bind_all(reader, node->func_call->args[1], ROLE_AMOUNT, NULL);
    } else if (NODE_IS(node, TYPE_CAST) &&
               g_str_equal(tree_last_name(node->type_cast->type_name->names,
                                          node->type_cast->type_name->n_names),
                           "interval")) {
        bind_all(reader, node->type_cast->arg, ROLE_SECONDS, NULL);
    }
}

/* ---- The statement as a whole ---- */

static bool finds_by_key(const Reader *reader, const ObservedRelation *table)
{
    for (int i = 0; table->key && i < table->key->columns.count; i++)
        if (!observed_has_column(&reader->equal, table->key->columns.items[i]))
            return false;
    return table->key != NULL;
}

/* Roles that depend on the other conditions. */
static void revise(Reader *reader)
{
    foreach (Binding, binding, reader->bound->bindings) {
        ObservedColumn *column = binding->column;
        if (!column)
            continue;
        if (binding->role == ROLE_RECENT && observed_has_column(&reader->bounded_above, column))
            binding->role = ROLE_KEY;
        if (binding->role == ROLE_UP_TO && !observed_has_column(&reader->bounded_below, column))
            binding->role = ROLE_KEY;
        /* Once the key has found a row, a test of its version or its owner is meant to pass. */
        if (binding->role == ROLE_KEY && finds_by_key(reader, column->table) &&
            observed_has_column(&reader->equal, column) &&
            !observed_has_column(&column->table->key->columns, column) && !column->refers)
            binding->role = ROLE_ITSELF;
        foreach (const Mention, each, reader->mentions)
            if (each->table == column->table && !*binding->qualifier &&
                reader->bound->tables.count > 1)
                binding->qualifier = arena_printf(reader->observed->arena, "\"%s\".", each->alias);
    }
}

/* The key of a row that the statement has chosen or made itself, if it returns that. */
static ObservedColumn *key_given(const Reader *reader, Node *const *outputs, size_t count)
{
    const ObservedRelation *table = reader->bound->targets.count
                                        ? reader->bound->targets.items[0].table
                                        : reader->mentions.items[0].table;
    ObservedColumn *key =
        table->key ? table->key->columns.items[table->key->columns.count - 1] : NULL;

    if (!key || key->form != FORM_NUMBER || observed_has_column(&reader->equal, key))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const PgQuery__ResTarget *output = outputs[i]->res_target;
        if (NODE_IS(output->val, COLUMN_REF) &&
            (!*output->name || g_str_equal(output->name, key->name)) &&
            word_in(
                tree_last_name(output->val->column_ref->fields, output->val->column_ref->n_fields),
                arena_printf(reader->observed->arena, "* %s", key->name)))
            return key;
    }
    return NULL;
}

static void finish(Reader *reader, const Node *top)
{
    Bound *bound = reader->bound;
    Arena *arena = reader->observed->arena;

    foreach (const Binding, binding, bound->bindings)
        bound->has_amount |= binding->role == ROLE_AMOUNT || binding->role == ROLE_SECONDS ||
                             (binding->role >= ROLE_KEYS && binding->role <= ROLE_RECENT);
    bound->writes |= reader->locks;
    bound->is_plain = bound->targets.count == 1 && !NODE_IS(top, SELECT_STMT);
    bound->verb = bound->targets.count > 0 ? bound->targets.items[0].verb : VERB_SELECT;
    if (!bound->writes || reader->mentions.count == 0)
        return;
    if (NODE_IS(top, SELECT_STMT))
        bound->gives =
            key_given(reader, top->select_stmt->target_list, top->select_stmt->n_target_list);
    else if (NODE_IS(top, UPDATE_STMT))
        bound->gives =
            key_given(reader, top->update_stmt->returning_list, top->update_stmt->n_returning_list);
    if (bound->gives)
        bound->verb = VERB_CLAIM;
    if (!NODE_IS(top, INSERT_STMT) || !bound->targets.count)
        return;

    /* The rows that a transaction inserts next may belong to this one. */
    const PgQuery__InsertStmt *insert = top->insert_stmt;
    const ObservedRelation *table = table_at(reader, insert->relation);
    if (insert->n_returning_list > 0) {
        bound->gives = bound->is_plain
                           ? key_given(reader, insert->returning_list, insert->n_returning_list)
                           : NULL;
        return;
    }
    if (reader->needs_conflict_clause)
        bound->text = arena_printf(arena, "%s ON CONFLICT DO NOTHING", bound->text);
    for (int i = 0; table && table->key && i < table->key->columns.count; i++)
        if (table->key->columns.items[i]->is_fresh &&
            table->key->columns.items[i]->form == FORM_NUMBER) {
            bound->gives = table->key->columns.items[i];
            bound->must_return = true;
        }
}

static const char *replaced(Arena *arena, const char *text, const char *pattern, const char *by)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    g_autofree char *changed = g_regex_replace_literal(regex, text, -1, 0, by, 0, NULL);

    return changed ? arena_copy_text(arena, changed) : text;
}

/*
 * The draft has only built-in types, and its uuids are numbers. Its text is digits, so that a plain
 * index serves where the server has one on lower().
 */
static const char *reword(const Observed *observed, const char *text)
{
    Arena *arena = observed->arena;

    foreach_table (table, observed) {
        foreach_ptr (const ObservedColumn, column, table->columns) {
            if (!*column->user_type || !strstr(text, "::"))
                continue;

            g_autofree char *name = g_regex_escape_string(column->user_type, -1);
            text =
                replaced(arena, text, arena_printf(arena, "(?<=::)([\\w\"]+\\.)?\"?%s\\b\"?", name),
                         column->type);
        }
    }
    text = replaced(arena, text, "(?<=::)uuid\\b", "bigint");
    text = replaced(arena, text, "\\b(gen_random_uuid|uuid_generate_v4)\\(\\)",
                    keys_fresh_value(arena, &(ObservedColumn){.form = FORM_UUID}));
    return observed->has_expression_index ? replaced(arena, text, "\\b(lower|upper) ?(?=\\()", "")
                                          : text;
}

/* pg_stat_statements numbers the constants from left to right, after the client's parameters. */
static bool shows_parameters(const char *text)
{
    long last = 0;

    for (const char *at = text; (at = strchr(at, '$')); at++)
        if (strtol(at + 1, NULL, 10) != ++last)
            return true;
    return false;
}

Bound *binding_read(Observed *observed, const ObservedStatement *statement)
{
    Bound *bound = ARENA_NEW(observed->arena, Bound);
    Reader reader = {observed, .bound = bound};

    *bound =
        (Bound){*statement, reword(observed, statement->shape),
                .shows_parameters = shows_parameters(statement->shape),
                .amount = (int)CLAMP(round(statement->rows / statement->calls), 1, MOST_AMOUNT)};

    PgQueryProtobufParseResult result = pg_query_parse_protobuf(bound->text);
    PgQuery__ParseResult *tree =
        result.error ? NULL
                     : pg_query__parse_result__unpack(NULL, result.parse_tree.len,
                                                      (uint8_t *)result.parse_tree.data);
    const Node *top = tree && tree->n_stmts == 1 ? tree->stmts[0]->stmt : NULL;

    tree_walk(top, survey, &reader);
    if (top && bound->tables.count == 0) {
        bound->fault = "it names none of the tables";
    } else if (top && reader.highest_parameter <= MOST_PARAMETERS) {
        for (int i = 0; i <= reader.highest_parameter; i++)
            VECTOR_ADD(observed->arena, bound->bindings) = (Binding){0};
        tree_walk(top, read_node, &reader);
        revise(&reader);
        finish(&reader, top);
    } else {
        bound->fault = "it is not a query that pgsim can read";
    }
    /* A function's writes show only in the WAL, to which a mere reader adds little. */
    bound->writes |= bound->tables.count == 0 && statement->wal_records >= statement->calls / 2;

    if (tree)
        pg_query__parse_result__free_unpacked(tree, NULL);
    pg_query_free_protobuf_parse_result(result);
    return bound;
}
