/* A query's conditions, and its classes of equal values (initsplan.c, equivclass.c, pathkeys.c). */
#include "models/language/expr_tree.h"
#include "models/language/routine.h"
#include "models/planner/planning.h"

/* ---- What an expression depends on ---- */

int expr_traits(const Expr *expr)
{
    int traits = expr->inputs ? READS_ROW : 0;

    for (int i = 0; i < expr->argument_count; i++)
        traits |= expr_traits(expr->arguments[i]);
    if (expr->op == EXPR_VARIABLE)
        return READS_PARAMETER;
    if (expr->op == EXPR_SUBLINK)
        return traits | NEEDS_BACKEND;
    if (expr->op == EXPR_ROUTINE)
        return traits | NEEDS_BACKEND |
               (((const Routine *)expr->prepared)->is_read_only ? 0 : IS_VOLATILE);
    if (expr->op != EXPR_SERVER)
        return traits | (expr_draws(expr) ? IS_VOLATILE : 0);
    ServerFunction function = expr->server_function;
    return traits |
           (function == SERVER_STATEMENT_START || function == SERVER_TRANSACTION_START ? READS_CLOCK
            : function == SERVER_XID || function == SERVER_BACKEND_PID ? NEEDS_BACKEND
                                                                       : IS_VOLATILE);
}

bool planning_knows(const Planning *planning, const Expr *expr)
{
    return !(expr_traits(expr) & (READS_ROW | NEEDS_BACKEND | IS_VOLATILE |
                                  (planning->planner->custom ? 0 : READS_PARAMETER)));
}

double planning_probe(Planning *planning, Probe probe, bool may_vary)
{
    int ends = planning->planner->ends.count;
    double answer = probe.measure(&probe, planning->planner);

    /* One that looks at an index has an effect, and so must be taken each time too. */
    bool is_new = may_vary || planning->planner->ends.count > ends;
    for (int i = 0; is_new && i < planning->probes.count; i++)
        is_new = !probe_equals(&planning->probes.items[i], &probe);
    if (is_new)
        VECTOR_ADD(planning->scratch, planning->probes) = probe;
    return answer;
}

double planning_number(Planning *planning, const Expr *expr, double otherwise)
{
    if (!planning_knows(planning, expr))
        return otherwise;
    return planning_probe(planning, (Probe){probe_number, .subject = expr}, expr_traits(expr) != 0);
}

bool expr_matches(const Expr *one, const Expr *other, bool any_input)
{
    if (one->op != other->op || (one->input != other->input && !any_input))
        return false;
    if (one->op == EXPR_COLUMN)
        return one->column == other->column;
    if (one->position != other->position || one->server_function != other->server_function ||
        one->argument_count != other->argument_count ||
        one->constant.kind != other->constant.kind ||
        one->constant.integer != other->constant.integer ||
        (one->op < EXPR_CASE && one->prepared != other->prepared))
        return false;
    for (int i = 0; i < one->argument_count; i++)
        if (!expr_matches(one->arguments[i], other->arguments[i], any_input))
            return false;
    return true;
}

/* ---- Clauses ---- */

static ExprOp mirrored(ExprOp op)
{
    return op == SQL_LESS            ? SQL_GREATER
           : op == SQL_LESS_EQUAL    ? SQL_GREATER_EQUAL
           : op == SQL_GREATER       ? SQL_LESS
           : op == SQL_GREATER_EQUAL ? SQL_LESS_EQUAL
                                     : op;
}

static void add_side(const Level *level, Clause *clause, Comparison side)
{
    InputSet own = side.column->inputs & level->query->from;

    for (int i = 0; i < side.count; i++)
        if (side.values[i]->inputs & own)
            return;
    if (inputs_are_one(own) && own == side.column->inputs)
        clause->sides[clause->side_count++] = side;
}

/* match_orclause_to_indexcol: equalities of one column, joined by OR, are as good as a list. */
static void add_list_side(const Level *level, Clause *clause)
{
    const Expr **values = ARENA_ARRAY(level->planning->arena, const Expr *, clause->arms.count);
    const Expr *column = NULL;

    for (int i = 0; i < clause->arms.count; i++) {
        const Clause *arm = clause->arms.items[i].items[0];
        if (clause->arms.items[i].count > 1 || arm->side_count != 1 ||
            arm->sides[0].op != SQL_EQUAL ||
            (column && !expr_matches(column, arm->sides[0].column, false)))
            return;
        column = arm->sides[0].column;
        values[i] = arm->sides[0].values[0];
    }
    add_side(level, clause, (Comparison){column, SQL_IN, clause->arms.count, values, 0});
}

Clause *clause_make(Level *level, const Expr *expr)
{
    Planning *planning = level->planning;
    Clause *clause = ARENA_NEW(planning->scratch, Clause);
    const Expr *const *arguments = expr->arguments;
    const Expr *tested = expr->op == SQL_NOT ? arguments[0] : expr;

    *clause =
        (Clause){expr, level->clause_count++, expr->inputs & level->query->from,
                 .is_volatile = expr_traits(expr) & IS_VOLATILE, .cost = expr_cost(planning, expr)};
    if (expr->op >= SQL_EQUAL && expr->op <= SQL_GREATER_EQUAL) {
        add_side(level, clause, (Comparison){arguments[0], expr->op, 1, &arguments[1], 0});
        add_side(level, clause, (Comparison){arguments[1], mirrored(expr->op), 1, arguments, 0});
    } else if (expr->op == SQL_IN) {
        int count = expr->argument_count - 1;
        add_side(
            level, clause,
            (Comparison){arguments[0], count == 1 ? SQL_EQUAL : SQL_IN, count, &arguments[1], 0});
    } else if (tested->op == SQL_IS_NULL) {
        add_side(level, clause, (Comparison){tested->arguments[0], .op = expr->op});
    } else if (tested->op == EXPR_COLUMN) {
        const Expr **truth = ARENA_NEW(planning->arena, const Expr *);
        *truth = expr_constant(planning->arena, value_bool(tested == expr));
        add_side(level, clause, (Comparison){tested, SQL_EQUAL, 1, truth, 0});
    } else if (expr->op == SQL_NOT) {
        clause->negated = clause_make(level, tested);
    } else if (expr->op == SQL_OR || expr->op == SQL_AND) {
        for (int i = 0; i < expr->argument_count; i++) {
            if (i == 0 || expr->op == SQL_OR)
                VECTOR_ADD(planning->scratch, clause->arms) = (Clauses){0};
            clauses_add_conjuncts(level, arguments[i], &clause->arms.items[clause->arms.count - 1]);
        }
        if (planning->planner->mechanisms->index_lists == INDEX_LISTS_SKIP)
            add_list_side(level, clause);
    }
    return clause;
}

/*
 * simplify_or_arguments: an arm that is known to hold stands for the whole, and one that is known
 * not to is dropped. So an index can serve an optional filter, `:id IS NULL OR id = :id`.
 */
static const Expr *simplify_or(Planning *planning, const Expr *either)
{
    Arena *arena = planning->arena;
    ExprList open = {0};

    for (int i = 0; i < either->argument_count; i++) {
        const Expr *arm = either->arguments[i];
        if (!planning_knows(planning, arm) || (expr_traits(arm) & READS_CLOCK))
            VECTOR_ADD(planning->scratch, open) = arm;
        else if (planning_number(planning, arm, 0) > 0)
            return arm;
    }
    if (open.count == 0 || open.count == either->argument_count)
        return either;
    return open.count == 1 ? open.items[0]
                           : expr_call(arena, either->place, SQL_OR, open.count, open.items);
}

void clauses_add_conjuncts(Level *level, const Expr *expr, Clauses *clauses)
{
    if (expr->op == SQL_OR)
        expr = simplify_or(level->planning, expr);
    if (expr->op == SQL_AND) {
        for (int i = 0; i < expr->argument_count; i++)
            clauses_add_conjuncts(level, expr->arguments[i], clauses);
        return;
    }
    Clause *clause = clause_make(level, expr);
    VECTOR_ADD(level->planning->scratch, *clauses) = clause;
}

const Comparison *clause_side(const Clause *clause, int input)
{
    for (int i = 0; i < clause->side_count; i++)
        if (clause->sides[i].column->inputs == input_bit(input))
            return &clause->sides[i];
    return NULL;
}

int clause_argument_within(const Level *level, const Clause *clause, InputSet inputs)
{
    for (int i = 0; i < 2 && clause->expr->op == SQL_EQUAL && !clause->is_volatile; i++) {
        InputSet own = clause->expr->arguments[i]->inputs & level->query->from;
        InputSet other = clause->expr->arguments[1 - i]->inputs & level->query->from;
        if (own && other && inputs_within(own, inputs) && !(other & inputs))
            return i;
    }
    return -1;
}

/* ---- Classes ---- */

Class *level_class(Level *level, const Expr *expr)
{
    for (int i = 0; i < level->classes.count; i++)
        for (int k = 0; k < level->classes.items[i]->members.count; k++)
            if (expr_matches(level->classes.items[i]->members.items[k], expr, false))
                return level->classes.items[i];
    Class *class = ARENA_NEW(level->planning->scratch, Class);
    VECTOR_ADD(level->planning->scratch, class->members) = expr;
    return VECTOR_ADD(level->planning->scratch, level->classes) = class;
}

static void link_inputs(Level *level, InputSet inputs)
{
    for (InputSet left = inputs; left;)
        level->linked[input_set_take(&left)] |= inputs;
}

static Clause *add_equality(Level *level, const Expr *left, const Expr *right)
{
    Planning *planning = level->planning;
    Clause *clause = clause_make(
        level, expr_binary(planning->arena, planning->statement->place, SQL_EQUAL, left, right));

    clause->required = clause->movable_to = clause->inputs;
    return VECTOR_ADD(planning->scratch, level->clauses) = clause;
}

/* process_equivalence. Returns false if the clause must be kept as it is. */
static bool absorb_equality(Level *level, const Clause *clause, bool nullable)
{
    if (clause->expr->op != SQL_EQUAL || clause->is_volatile || clause->side_count == 0)
        return false;
    const Expr *value = clause->sides[0].values[0];
    Class *class = level_class(level, clause->sides[0].column);

    class->nullable |= nullable;
    if (inputs_are_one(clause->inputs)) {
        if (class->constant)
            return false;
        class->constant = value;
        return true;
    }
    Class *other = clause->side_count == 2 ? level_class(level, value) : NULL;
    if (!other || (class != other && class->constant && other->constant))
        return false;
    for (; class != other && other->members.count > 0; other->members.count--)
        VECTOR_ADD(level->planning->scratch, class->members) =
            other->members.items[other->members.count - 1];
    class->constant = class->constant ? class->constant : other->constant;
    return true;
}

/* generate_base_implied_equalities, and every equality that could join two of its inputs. */
static void expand_class(Level *level, Class *class)
{
    for (int i = 0; i < class->members.count; i++) {
        const Expr *member = class->members.items[i];
        class->joins |= member->inputs & level->query->from;
        if (class->constant)
            add_equality(level, member, class->constant);
        for (int k = 0; k < i && !class->constant; k++) {
            const Expr *earlier = class->members.items[k];
            add_equality(level, earlier, member)->class =
                earlier->inputs == member->inputs ? NULL : class;
        }
    }
    link_inputs(level, class->joins);
}

/* The inputs that those joins may fill with nulls. */
static InputSet nulled_by(const SpecialJoin *joins, int count)
{
    InputSet nulled = 0;

    for (int i = 0; i < count; i++)
        if (joins[i].kind != JOIN_SEMI)
            nulled |= joins[i].right | (joins[i].kind == JOIN_FULL ? joins[i].left : 0);
    return nulled;
}

/* The inputs, and those of any of the first `count` joins that may fill one of them with nulls. */
static InputSet with_lower_joins(const Level *level, InputSet inputs, int count)
{
    for (int i = count - 1; i >= 0; i--) {
        const SpecialJoin *join = &level->query->joins.items[i];
        if (inputs & nulled_by(join, 1))
            inputs |= level->least_left[i] | join->right;
    }
    return inputs;
}

/* distribute_qual_to_rels, for the conditions of the join at that position, or past them WHERE's.
 */
static void distribute(Level *level, const ExprList *conditions, int position)
{
    const Query *query = level->query;
    const SpecialJoin *join = position < query->joins.count ? &query->joins.items[position] : NULL;
    InputSet whole = join ? level->least_left[position] | join->right : query->from;
    InputSet nullable = nulled_by(query->joins.items, query->joins.count);
    Clauses clauses = {0};

    for (int i = 0; i < conditions->count; i++)
        clauses_add_conjuncts(level, conditions->items[i], &clauses);
    for (int i = 0; i < clauses.count; i++) {
        Clause *clause = clauses.items[i];
        clause->required =
            clause->inputs ? with_lower_joins(level, clause->inputs, position) : whole;
        bool delayed = with_lower_joins(level, clause->inputs, position) != clause->inputs;

        if (!join && !clause->inputs && (!clause->is_volatile || !whole)) {
            VECTOR_ADD(level->planning->scratch, level->gates) = clause;
            continue;
        }
        if (join && join->kind != JOIN_SEMI &&
            (join->kind == JOIN_FULL || !inputs_within(clause->required, join->right))) {
            clause->join = join;
            clause->required = whole;
            if (join->kind != JOIN_FULL)
                clause->movable_to =
                    clause->inputs & join->right & ~nulled_by(query->joins.items, position);
        } else if (!delayed && absorb_equality(level, clause, clause->inputs & nullable)) {
            continue;
        } else if (!delayed) {
            clause->movable_to = clause->inputs;
        }
        link_inputs(level, clause->required);
        VECTOR_ADD(level->planning->scratch, level->clauses) = clause;
    }
}

/* reconsider_outer_join_clauses: a constant on the left is one for the rows that can match too. */
static void pass_constants_on(Level *level, Clause *clause)
{
    int right = clause->join ? clause_argument_within(level, clause, clause->join->right) : -1;
    if (right < 0)
        return;

    Class *outer = level_class(level, clause->expr->arguments[1 - right]);
    Class *inner = level_class(level, clause->expr->arguments[right]);
    outer->joins |= clause->inputs;
    inner->joins |= clause->inputs;
    if (outer->constant && !inner->constant && clause->side_count == 2 && clause->movable_to) {
        inner->constant = outer->constant;
        inner->nullable = clause->redundant = true;
    }
}

void level_distribute(Level *level)
{
    const Query *query = level->query;
    const Statement *statement = level->planning->statement;

    /* make_outerjoininfo */
    level->least_left = ARENA_ARRAY(level->planning->scratch, InputSet, query->joins.count + 1);
    for (int i = 0; i < query->joins.count; i++) {
        const SpecialJoin *join = &query->joins.items[i];
        InputSet left = join->left & query->from, read = 0;
        for (int k = 0; k < join->on.count; k++)
            read |= join->on.items[k]->inputs;
        for (InputSet right = join->right; right;)
            read |= statement->inputs.items[input_set_take(&right)]->lateral;
        read = with_lower_joins(level, read & left, i);
        level->least_left[i] = read && join->kind != JOIN_FULL ? read : left;
        link_inputs(level, level->least_left[i] | join->right);
        distribute(level, &join->on, i);
    }
    distribute(level, &query->where, query->joins.count);
    for (InputSet from = query->from; from;) {
        int input = input_set_take(&from);
        link_inputs(level,
                    input_bit(input) | (statement->inputs.items[input]->lateral & query->from));
    }
    for (int i = 0; i < level->clauses.count; i++)
        pass_constants_on(level, level->clauses.items[i]);
    for (int i = 0; i < level->classes.count; i++)
        expand_class(level, level->classes.items[i]);
}

/* ---- Orders ---- */

void order_add(Level *level, Order *order, SortKey key)
{
    const Class *class = level_class(level, key.expr);

    for (int i = 0; i < order->count; i++)
        if (order->items[i].class == class)
            return;
    if (!class->constant || class->nullable)
        VECTOR_ADD(level->planning->scratch, *order) = (OrderKey){class, key};
}

int order_common(const Order *one, const Order *other)
{
    int count = 0;

    for (; count < one->count && count < other->count; count++) {
        const OrderKey *a = &one->items[count], *b = &other->items[count];
        if (a->class != b->class || a->key.descending != b->key.descending ||
            a->key.nulls_first != b->key.nulls_first)
            break;
    }
    return count;
}

Order order_useful(const Level *level, Order order, InputSet inputs)
{
    int wanted = order_common(&order, &level->wanted), merged = 0;

    while (merged < order.count && !inputs_within(order.items[merged].class->joins, inputs) &&
           (merged < wanted || !order.items[merged].key.descending))
        merged++;
    order.count = (int)larger(wanted, merged);
    return order;
}
