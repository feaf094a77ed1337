/*
 * Which values a statement needs, found from its top query downwards. A server reads every column
 * that is used, but here only what decides something is kept and computed.
 */
#include "results/record/idioms.h"
#include "tools/input/sql/statements/statements.h"

/* Where an expression is evaluated. */
typedef struct Marker {
    const Scope *scope;
    Query *query;
    bool at_scan;         /* it is a condition on one input alone */
    bool is_stored;       /* in a row, so it is evaluated whatever its need */
    bool leaves_value;    /* it does not look at the column that it is applied to */
    Aggregate *aggregate; /* whose argument it is in */
    const Expr *chance;   /* that stands for it */
} Marker;

static void finish_query(const Scope *scope, Query *query);
static void mark(Marker at, const Expr *expr, Need need);

/* What runs a subquery or has an effect is computed, even if nobody looks at its value. */
static Need mark_value(Marker at, const Expr *expr, Need need)
{
    if (need == NEED_READ && (expr->executes || expr_has_effect(expr)))
        need = NEED_COMPUTED;
    mark(at, expr, need);
    return need;
}

static void need_target(Query *query, int position, Need need)
{
    Need *known = &query_draft(query)->needs[position];
    query_draft(query)->marked &= need <= *known;
    *known = (Need)larger(*known, need);
}

static void mark_call(Marker at, Aggregate *call, Need need)
{
    at.at_scan = false;
    at.aggregate = call;
    if (call->argument)
        need = mark_value(at, call->argument, need);
    call->computed |= need >= NEED_COMPUTED;
}

static void mark_field(Marker at, const Expr *field, Need need)
{
    RangeEntry *entry = at.scope->statement->inputs.items[field->input];
    Query *query = at.query;

    column_set_add(&entry->columns_read, field->position % MAX_COLUMNS);
    entry->needs_values |= need >= NEED_COMPUTED;
    foreach_ptr (Query, arm, entry->queries)
        need_target(arm, field->position, need);
    for (int i = 0; need == NEED_EXACT && i < entry->rows.count; i++)
        mark(at, entry->rows.items[i][field->position], need);
    if (query->aggregates.count && field->input == query->aggregates_input)
        mark_call(at, &query->aggregates.items[field->position], need);
    foreach (WindowClause, window, query->windows)
        if (field->input == window->input)
            mark_call(at, &window->calls.items[field->position], need);
}

static void note_value_read(Marker at, const Expr *column, Need need)
{
    Statement *statement = at.scope->statement;
    bool is_sent = need < NEED_COMPUTED && !at.is_stored && !at.chance && !at.aggregate;

    if (column->column_kind != COLUMN_TEXT || at.leaves_value ||
        (is_sent && (at.query != statement->query || at.query->grouped)))
        return;
    VECTOR_ADD(at.scope->text->arena, at.scope->catalog->value_reads) =
        (ValueRead){input_table(statement, column->input),
                    (Expr *)column,
                    statement->inputs.items[column->input],
                    is_sent ? at.query : NULL,
                    at.aggregate,
                    (Expr *)at.chance};
}

static void mark(Marker at, const Expr *expr, Need need)
{
    Statement *statement = at.scope->statement;

    if (!expr || need == NEED_NOTHING)
        return;
    switch (expr->op) {
    case EXPR_COLUMN: {
        RangeEntry *entry = statement->inputs.items[expr->input];
        const Table *table = input_table(statement, expr->input);
        if (expr->column < table->details.count)
            column_set_add(&entry->columns_read, expr->column);
        else /* a server computes a derived column from these */
            expr_add_columns(table->details.items[expr->column].generated, &entry->columns_read);
        note_value_read(at, expr, need);
        if (!at.at_scan)
            column_set_add(&entry->columns_output, expr->column);
        if (need >= NEED_COMPUTED)
            table_keep(input_table(statement, expr->input), expr);
        entry->needs_values |=
            need >= NEED_COMPUTED && !(at.at_scan && at.query->from == expr->inputs);
        return;
    }
    case EXPR_FIELD:
        mark_field(at, expr, need);
        return;
    case EXPR_SUBLINK: {
        const SubLink *link = expr->prepared;
        for (int i = 0; link->kind != SUBLINK_EXISTS && i < link->query->targets.count; i++)
            need_target(link->query, i, link->kind == SUBLINK_ANY ? NEED_EXACT : need);
        link->query->correlated |= link->query->outer & ~at.query->outer;
        if (link->query->number < 0) {
            link->query->number = statement->subqueries.count;
            VECTOR_ADD(at.scope->text->arena, statement->subqueries) = link->query;
        }
        if (query_draft(link->query)->joined)
            text_refuse(at.scope->text, NULL,
                        "a subquery that is both a condition and a value is not modelled; write "
                        "it twice");
        if (!query_draft(link->query)->marked)
            finish_query(at.scope, link->query);
        break;
    }
    case SQL_STAND_IN:
        if (need == NEED_EXACT)
            scalar_refuse_stand_in(at.scope->text->reporter, expr->place, expr->name);
        mark(at, expr->arguments[0], need);
        for (int i = 1; i < expr->argument_count; i++)
            mark_value(at, expr->arguments[i], NEED_READ);
        return;
    case SQL_CHANCE:
        at.chance = expr;
        mark_value(at, expr->arguments[1]->arguments[1], NEED_READ);
        at.chance = NULL;
        for (int i = 2; i < expr->argument_count; i++) {
            const Expr *seed = expr->arguments[i];
            if (seed->op != EXPR_COLUMN) {
                mark(at, seed, NEED_COMPUTED);
                continue;
            }
            table_keep(input_table(statement, seed->input), seed);
            statement->inputs.items[seed->input]->needs_values = true;
        }
        return;
    default:
        break;
    }
    at.leaves_value = expr->op == SQL_IS_NULL;
    for (int i = 0; i < expr->argument_count; i++)
        mark(at, expr->arguments[i], need);
}

static void mark_conditions(Marker at, const ExprList *conditions)
{
    foreach_ptr (const Expr, condition, *conditions) {
        InputSet own = condition->inputs & at.query->from;
        at.at_scan = own == condition->inputs && !(own & (own - 1));
        mark(at, condition, NEED_EXACT);
    }
}

static void mark_key(Marker at, const Expr *key)
{
    if (expr_contains(key, SQL_STAND_IN) && (at.query->limit || at.query->outputs.count))
        text_note(at.scope->text, NULL,
                  "a key of ORDER BY, GROUP BY or DISTINCT is not computed, so all rows are taken "
                  "to have the same");
    mark(at, key, NEED_COMPUTED);
}

/* A column of the row that is written matters only if the one that it goes to is kept. */
static void mark_stored(Marker at, const Expr *value)
{
    InputSet own = (InputSet)3 << at.query->result;
    at.is_stored = true;
    mark_value(at, value, value->inputs & ~own ? NEED_COMPUTED : NEED_READ);
}

/* The needs of its targets are known. It may be called again if they have grown. */
static void finish_query(const Scope *scope, Query *query)
{
    Statement *statement = scope->statement;
    QueryDraft *draft = query_draft(query);
    Marker at = {scope, .query = query};

    /* remove_unused_subquery_outputs */
    for (int i = 0; i < draft->targets.count; i++) {
        const Expr *target = draft->targets.items[i].value.expr;
        if (expr_varies(target) && !query->first_row_only)
            need_target(query, i, NEED_READ);
        query->targets.items[i] = draft->needs[i] ? target : NULL;
    }
    if (!draft->rewritten)
        query_rewrite(scope, query);
    draft->rewritten = draft->marked = true;

    query->outputs.count = 0;
    for (int i = 0; i < query->targets.count; i++)
        if (mark_value(at, query->targets.items[i], draft->needs[i]) >= NEED_COMPUTED)
            VECTOR_ADD(scope->text->arena, query->outputs) =
                (Output){query->targets.items[i], i, -1};
    mark_conditions(at, &query->where);
    foreach (const SpecialJoin, join, query->joins)
        mark_conditions(at, &join->on);
    foreach_ptr (const Expr, key, query->group_by)
        mark_key(at, key);
    foreach_ptr (const Expr, key, query->distinct)
        mark_key(at, key);
    foreach (const SortKey, key, query->order)
        mark_key(at, key->expr);
    foreach (const WindowClause, window, query->windows)
        foreach (const SortKey, key, window->order)
            mark_key(at, key->expr);
    mark(at, query->having, NEED_EXACT);
    mark(at, query->limit, NEED_EXACT);
    mark(at, query->offset, NEED_EXACT);
    mark(at, query->conflict_where, NEED_EXACT);
    foreach (const Assignment, assignment, query->assignments)
        mark_stored(at, assignment->value);
    for (int i = 0; i < query->rows.count; i++)
        for (int k = 0; k < statement->inputs.items[query->result]->definition->columns.count; k++)
            mark_stored(at, query->rows.items[i][k]);

    /* A lateral item reads those before it. */
    for (int input = statement->inputs.count - 1; input >= 0; input--) {
        RangeEntry *entry = statement->inputs.items[input];
        if (!(query->from & input_bit(input)))
            continue;
        mark(at, entry->series.first, NEED_EXACT);
        mark(at, entry->series.last, NEED_EXACT);
        mark(at, entry->series.step, NEED_EXACT);
        for (int i = 0; i < entry->rows.count; i++)
            for (int k = 0; k < entry->field_count; k++)
                mark(at, entry->rows.items[i][k], NEED_COMPUTED);
        for (int i = 0; entry->kind == RANGE_SUBQUERY && i < entry->queries.count; i++)
            finish_query(scope, entry->queries.items[i]);
    }
}

/* Whether the condition compares the column, as it is, with values that an index can look up. */
static bool compares_plainly(const Expr *condition, int column)
{
    bool joins = condition->op == SQL_AND || condition->op == SQL_OR || condition->op == SQL_NOT;
    bool compares = (condition->op >= SQL_EQUAL && condition->op <= SQL_GREATER_EQUAL) ||
                    condition->op == SQL_IN || condition->op == SQL_IS_NULL;

    for (int i = 0; i < condition->argument_count; i++)
        if ((joins || compares) && compares_plainly(condition->arguments[i], column))
            return joins || !expr_varies(condition);
    return condition->op == EXPR_COLUMN && condition->column == column;
}

/* A scan where the user expected a lookup would otherwise pass for a slow server. */
static void note_unused_index(const Scope *scope)
{
    const RangeEntry *entry =
        scope->statement->inputs.count == 1 ? scope->statement->inputs.items[0] : NULL;
    const Expr *where = expr_all_of(scope->text->arena, &scope->query->where);
    ColumnSet compared = {0};

    if (!entry || !entry->definition || !where)
        return;
    expr_add_columns(where, &compared);
    foreach (const IndexDefinition, index, entry->definition->indexes)
        if (compares_plainly(where, index->columns[0]))
            return;
    foreach (const IndexDefinition, index, entry->definition->indexes)
        if (column_set_has(&compared, index->columns[0]))
            text_note(
                scope->text, NULL,
                "index %s does not serve this WHERE clause; an index needs its column "
                "compared with a value of its own type that is not volatile, by =, IN or a range",
                index->name);
}

void statement_finish(Scope *scope, Targets *wanted)
{
    const SqlText *text = scope->text;
    Statement *statement = scope->statement;
    Query *query = scope->query;
    QueryDraft *draft = query_draft(query);
    bool captures = text_captures(text);
    int common_tables = statement->subqueries.count;

    if (text->reporter->failed)
        return;
    for (int i = 0; i < draft->targets.count; i++) {
        Typed *value = &draft->targets.items[i].value;
        draft->needs[i] = captures ? NEED_EXACT : wanted ? NEED_COMPUTED : NEED_READ;
        /* pgbench is sent text anyway, and reads a number from it. */
        if (value->expr->op == SQL_TO_TEXT && !wanted)
            value->expr = value->expr->arguments[0];
        else if (captures || wanted)
            *value = scalar_ranked(scope, *value);
    }
    finish_query(scope, query);

    /*
     * A CTE is read by the later ones. It keeps all its columns, whichever they use, and
     * both parts of a recursive one compute them all.
     */
    for (int i = common_tables - 1; i >= 0; i--) {
        Query *common = statement->subqueries.items[i];
        for (int k = 0; k < common->targets.count; k++)
            need_target(common, k, common->step || common->outer ? NEED_COMPUTED : NEED_READ);
        finish_query(scope, common);
        for (int k = 0; common->step && k < common->targets.count; k++)
            mark((Marker){scope, .query = common->step}, common->step->targets.items[k],
                 query_draft(common)->needs[k]);
    }

    for (int i = 0; captures && i < query->outputs.count; i++)
        query->outputs.items[i].variable = target_variable(text, &draft->targets.items[i]);
    statement->needs_one_row =
        captures && query->returns_rows && text->command->capture == SQL_CAPTURE_GSET;
    if (wanted)
        *wanted = draft->targets;
    note_unused_index(scope);
}
