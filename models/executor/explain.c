#include "models/executor/explain.h"

#include "models/planner/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct Line {
    int indent;
    const char *text;
    int node;     /* whose counts it shows, or -1 */
    bool buffers; /* or else its rows */
} Line;

/* Plans of one shape count as one, and have the estimates of the first. */
typedef struct ExplainedPlan {
    const Statement *statement; /* only to tell them apart */
    Place place;
    uint64_t shape;
    int64_t executions;
    VECTOR(Line) lines;
    NodeCounts *counts;
} ExplainedPlan;

typedef struct Explainer {
    Arena *arena;
    ExplainedPlan *explained;
    const Statement *statement;
} Explainer;

/* ---- Expressions ---- */

static const char *expr_sql(const Explainer *to, const Expr *expr);

static const char *joined(const Explainer *to, const Expr *const *exprs, int count,
                          const char *glue)
{
    enum { MOST_SHOWN = 12 };
    const char *text = "";

    for (int i = 0; i < smaller(count, MOST_SHOWN); i++)
        text = arena_printf(to->arena, "%s%s%s", text, i ? glue : "", expr_sql(to, exprs[i]));
    return count > MOST_SHOWN ? arena_printf(to->arena, "%s%s...", text, glue) : text;
}

static const char *const infixes[EXPR_OP_COUNT] = {
    [SQL_ADD] = " + ",        [SQL_SUBTRACT] = " - ",       [SQL_MULTIPLY] = " * ",
    [SQL_DIVIDE] = " / ",     [SQL_MODULO] = " % ",         [SQL_EQUAL] = " = ",
    [SQL_NOT_EQUAL] = " <> ", [SQL_LESS] = " < ",           [SQL_LESS_EQUAL] = " <= ",
    [SQL_GREATER] = " > ",    [SQL_GREATER_EQUAL] = " >= ", [SQL_AND] = " AND ",
    [SQL_OR] = " OR ",        [SQL_CONCAT] = " || ",
};

static const char *test_sql(const Explainer *to, ExprOp op, const Expr *left, int count,
                            const Expr *const *values)
{
    const char *form = op == SQL_IN        ? " IN ("
                       : op == SQL_IS_NULL ? " IS NULL"
                       : op == SQL_NOT     ? " IS NOT NULL"
                                           : infixes[op];
    return arena_printf(to->arena, "(%s%s%s%s)", expr_sql(to, left), form,
                        joined(to, values, count, ", "), op == SQL_IN ? ")" : "");
}

/* Enough to know a condition by. Text that has been ranked has lost its characters. */
static const char *expr_sql(const Explainer *to, const Expr *expr)
{
    const RangeEntry *const *inputs = (const RangeEntry *const *)to->statement->inputs.items;
    const Expr *const *arguments = expr->arguments;
    char digits[VALUE_SPELT_BYTES];

    switch (expr->op) {
    case EXPR_CONSTANT:
        if (expr->constant.kind == VALUE_TEXT || expr->constant.kind == VALUE_NULL)
            return expr->constant.kind == VALUE_NULL ? "NULL" : "'...'";
        return arena_printf(to->arena, "%.*s", value_spell(expr->constant, digits), digits);
    case EXPR_VARIABLE:
        return arena_printf(to->arena, ":%s", expr->name);
    case EXPR_COLUMN:
        return arena_printf(to->arena, "%s.%s", inputs[expr->input]->alias,
                            inputs[expr->input]->definition->columns.items[expr->column].name);
    case EXPR_FIELD:
        return arena_printf(to->arena, "%s.column%d",
                            inputs[expr->input]->alias ? inputs[expr->input]->alias : "aggregates",
                            expr->position + 1);
    case EXPR_SUBLINK:
        return arena_printf(to->arena, "(SubPlan %d)",
                            ((const SubLink *)expr->prepared)->query->number + 1);
    case SQL_CHANCE:
        return arena_printf(to->arena, "(%.3g%% of the rows)", 100 * arguments[0]->constant.real);
    case SQL_NOT:
        return arena_printf(to->arena, "(NOT %s)", expr_sql(to, arguments[0]));
    case SQL_IN:
    case SQL_IS_NULL:
        return test_sql(to, expr->op, arguments[0], expr->argument_count - 1, arguments + 1);
    case SQL_RANK:
    case SQL_UNRANK:
    case SQL_TO_INT:
    case SQL_TO_DOUBLE:
    case SQL_TO_TEXT:
        return expr_sql(to, arguments[0]);
    default:
        return arena_printf(to->arena, "%s(%s)", infixes[expr->op] ? "" : "f",
                            joined(to, arguments, expr->argument_count,
                                   infixes[expr->op] ? infixes[expr->op] : ", "));
    }
}

/* ---- Nodes ---- */

static void add_line(const Explainer *to, int indent, const char *label, const char *text)
{
    if (*text)
        VECTOR_ADD(to->arena, to->explained->lines) =
            (Line){indent, arena_printf(to->arena, "%s%s", label, text), .node = -1};
}

static const char *node_title(const Explainer *to, const Plan *plan)
{
    static const char *const joins[] = {[JOIN_LEFT] = "Left",
                                        [JOIN_FULL] = "Full",
                                        [JOIN_SEMI] = "Semi",
                                        [JOIN_ANTI] = "Anti",
                                        [JOIN_RIGHT] = "Right",
                                        [JOIN_RIGHT_SEMI] = "Right Semi",
                                        [JOIN_RIGHT_ANTI] = "Right Anti"};
    const char *name =
        plan->kind == PLAN_SEQ_SCAN && plan->workers > 0 ? "Parallel Seq Scan" : plan_name(plan);
    const IndexDefinition *index = plan_index(plan);
    const char *suffix = strstr(name, " Join");

    if (plan->inner && plan->join != JOIN_INNER)
        return arena_printf(to->arena, "%.*s %s Join", (int)(suffix ? suffix - name : INT16_MAX),
                            name, joins[plan->join]);
    if (plan->kind == PLAN_BITMAP_INDEX_SCAN)
        return arena_printf(to->arena, "%s on %s", name, index->name);
    if (!strstr(name, " Scan") && plan->kind < PLAN_INSERT)
        return name;

    const RangeEntry *entry = to->statement->inputs.items[plan->input];
    const char *table = plan->definition ? plan->definition->name : entry->table.written;
    bool renamed = table && strcmp(table, entry->alias) != 0;
    return arena_printf(to->arena, "%s%s%s%s on %s%s%s", name, plan->backward ? " Backward" : "",
                        index ? " using " : "", index ? index->name : "", renamed ? table : "",
                        renamed ? " " : "", entry->alias);
}

static void add_details(const Explainer *to, const Plan *plan, int indent)
{
    const char *conditions = "", *keys = "", *order = "";

    for (int i = 0; i < plan->conditions.count; i++) {
        const Comparison *test = &plan->conditions.items[i];
        conditions = arena_printf(to->arena, "%s%s%s", conditions, i ? " AND " : "",
                                  test_sql(to, test->op, test->column, test->count, test->values));
    }
    for (int i = 0; i < plan->inner_keys.count; i++)
        keys = arena_printf(
            to->arena, "%s%s%s", keys, i ? " AND " : "",
            test_sql(to, SQL_EQUAL, plan->keys.items[i], 1, &plan->inner_keys.items[i]));
    for (int i = 0; plan->kind == PLAN_SORT && i < plan->order.count; i++)
        order = arena_printf(to->arena, "%s%s%s%s", order, i ? ", " : "",
                             expr_sql(to, plan->order.items[i].expr),
                             plan->order.items[i].descending ? " DESC" : "");

    add_line(to, indent, plan_index(plan) ? "Index Cond: " : "Filter: ", conditions);
    add_line(to, indent, plan->kind == PLAN_HASH_JOIN ? "Hash Cond: " : "Merge Cond: ", keys);
    add_line(to, indent, "Sort Key: ", order);
    if (!plan->inner)
        add_line(to, indent, plan->kind == PLAN_MEMOIZE ? "Cache Key: " : "Group Key: ",
                 joined(to, plan->keys.items, plan->keys.count, ", "));
    if (plan->kind == PLAN_GATHER)
        add_line(to, indent, "Workers Planned: ", arena_printf(to->arena, "%d", plan->workers));
    add_line(to, indent, "Join Filter: ", plan->join_filter ? expr_sql(to, plan->join_filter) : "");
    add_line(to, indent, "Filter: ", plan->filter ? expr_sql(to, plan->filter) : "");
}

/* ExplainNode */
static void add_node(const Explainer *to, const Plan *plan, int indent)
{
    int below = indent + (indent > 0 ? 6 : 2);

    /* A server's plan has no Append where pruning left it one partition. */
    if (plan->kind == PLAN_PARTITION_APPEND && plan->members.count == 1 && !plan->subplans) {
        add_node(to, plan->members.items[0], indent);
        return;
    }
    VECTOR_ADD(to->arena, to->explained->lines) =
        (Line){indent,
               arena_printf(to->arena, "%s%s  (cost=%.2f..%.2f rows=%.0f width=%d)",
                            indent > 0 ? "->  " : "", node_title(to, plan), plan->startup_cost,
                            plan->total_cost, plan->rows, plan->width),
               plan->number, false};
    add_details(to, plan, below);
    VECTOR_ADD(to->arena, to->explained->lines) = (Line){below, "Buffers:", plan->number, true};

    for (int i = 0; plan->subplans && i < to->statement->subqueries.count; i++) {
        add_line(to, below, "SubPlan ", arena_printf(to->arena, "%d", i + 1));
        add_node(to, plan->subplans[i], below + 2);
    }
    if (plan->child)
        add_node(to, plan->child, below);
    if (plan->inner)
        add_node(to, plan->inner, below);
    for (int i = 0; i < plan->members.count; i++)
        add_node(to, plan->members.items[i], below);
}

static uint64_t shape_of(const Plan *plan, uint64_t shape)
{
    if (!plan)
        return scramble(shape + 1);
    const int64_t traits[] = {plan->kind,       plan->number,    plan->input,
                              plan->join,       plan->index,     plan->backward,
                              plan->index_only, plan->presorted, (intptr_t)plan->definition};
    for (int i = 0; i < LENGTH_OF(traits); i++)
        shape = scramble(shape + (uint64_t)traits[i] + 1);
    for (int i = 0; i < plan->members.count; i++)
        shape = shape_of(plan->members.items[i], shape);
    for (int i = 0; plan->subplans && i < plan->statement->subqueries.count; i++)
        shape = shape_of(plan->subplans[i], shape);
    return shape_of(plan->inner, shape_of(plan->child, shape));
}

NodeCounts *explain_execution(ExplainLog *log, const Plan *plan)
{
    uint64_t shape = shape_of(plan, 0);
    ExplainedPlan *found = NULL;

    for (int i = 0; i < log->plans.count && !found; i++)
        if (log->plans.items[i]->statement == plan->statement &&
            log->plans.items[i]->shape == shape)
            found = log->plans.items[i];
    if (!found) {
        found = VECTOR_ADD(log->arena, log->plans) = ARENA_NEW(log->arena, ExplainedPlan);
        *found = (ExplainedPlan){
            plan->statement, plan->statement->place, shape,
            .counts = ARENA_ARRAY(log->arena, NodeCounts, plan->summary->node_count)};
        add_node(&(Explainer){log->arena, found, plan->statement}, plan, 0);
    }
    found->executions++;
    return found->counts;
}

/* ---- Printing ---- */

static void print_mean(FILE *out, const char *label, int64_t total, int64_t count)
{
    double mean = (double)total / (double)count;
    if (total > 0)
        fprintf(out, " %s=%.*f", label, total % count == 0 || mean >= 100 ? 0 : 2, mean);
}

static void print_line(FILE *out, const ExplainedPlan *plan, const Line *line)
{
    const NodeCounts *counts = line->node >= 0 ? &plan->counts[line->node] : NULL;

    if (counts && line->buffers && counts->hits + counts->reads + counts->temp_written == 0)
        return;
    fprintf(out, "%*s%s", line->indent, "", line->text);
    if (counts && line->buffers) {
        fputs(counts->hits + counts->reads > 0 ? " shared" : "", out);
        print_mean(out, "hit", counts->hits, plan->executions);
        print_mean(out, "read", counts->reads, plan->executions);
        print_mean(out, "dirtied", counts->dirtied, plan->executions);
        fputs(counts->temp_written > 0 ? " temp" : "", out);
        print_mean(out, "read", counts->temp_read, plan->executions);
        print_mean(out, "written", counts->temp_written, plan->executions);
    } else if (counts && counts->loops == 0) {
        fputs(" (never executed)", out);
    } else if (counts) {
        fputs(counts->rows > 0 ? " (actual" : " (actual rows=0", out);
        print_mean(out, "rows", counts->rows, counts->loops);
        print_mean(out, "loops", counts->loops, plan->executions);
        fputc(')', out);
    }
    fputc('\n', out);
}

static int by_place(const void *left, const void *right)
{
    const ExplainedPlan *a = *(ExplainedPlan *const *)left, *b = *(ExplainedPlan *const *)right;
    int files = strcmp(a->place.file, b->place.file);

    if (files || a->place.line != b->place.line)
        return files ? files : a->place.line - b->place.line;
    return (a->executions < b->executions) - (a->executions > b->executions);
}

void explain_print(const ExplainLog *log, FILE *out)
{
    if (log->plans.count > 0)
        qsort(log->plans.items, log->plans.count, sizeof(ExplainedPlan *), by_place);
    for (int i = 0; i < log->plans.count; i++) {
        const ExplainedPlan *plan = log->plans.items[i];
        int64_t all = 0;
        for (int k = 0; k < log->plans.count; k++)
            all += log->plans.items[k]->statement == plan->statement
                       ? log->plans.items[k]->executions
                       : 0;
        fprintf(out, "%s%s:%d: %" PRId64 " of %" PRId64 " executions\n", i ? "\n" : "",
                plan->place.file, plan->place.line, plan->executions, all);
        for (int k = 0; k < plan->lines.count; k++)
            print_line(out, plan, &plan->lines.items[k]);
    }
}
