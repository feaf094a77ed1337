/* The order of joins, by dynamic programming over sets of inputs (joinrels.c, analyzejoins.c). */
#include "models/planner/planning.h"

#include <stdlib.h>

/* A server turns to a genetic search from 12 inputs on. This keeps only the cheapest joins. */
enum { MOST_JOINS_OF_A_SIZE = 128 };

typedef VECTOR(Relation *) Relations;

typedef struct Search {
    Level *level;
    Map by_inputs;
    Relations by_size[MAX_INPUTS + 1];
} Search;

/* Whether a join clause or a constant fixes that expression for each outer row. */
static bool is_fixed(const Join *join, const Expr *like)
{
    const Relation *inner = join->inner;

    for (int i = 0; i < join->clauses.count + inner->restrictions.count; i++) {
        bool joins = i < join->clauses.count;
        const Clause *clause =
            joins ? join->clauses.items[i] : inner->restrictions.items[i - join->clauses.count];
        const Comparison *side = clause_side(clause, like->input);
        if (side && side->op == SQL_EQUAL && !clause->is_volatile &&
            expr_matches(side->column, like, false) &&
            (!joins || !join->special || join->special->kind == JOIN_SEMI ||
             clause->join == join->special))
            return true;
    }
    return false;
}

/* query_is_distinct_for, by one list of keys. */
static bool keys_are_fixed(const Join *join, const Query *query, const ExprList *keys)
{
    int fixed = 0;

    for (int i = 0; i < keys->count; i++)
        for (int k = 0; k < query->targets.count; k++)
            if (query->targets.items[k] &&
                expr_matches(query->targets.items[k], keys->items[i], false) &&
                is_fixed(
                    join,
                    &(Expr){.op = EXPR_FIELD, .input = join->inner->entry->input, .position = k})) {
                fixed++;
                break;
            }
    return fixed == keys->count;
}

/* innerrel_is_unique: whether an outer row can have no more than one match. */
static bool is_inner_unique(const Join *join)
{
    const RangeEntry *entry = join->inner->entry;

    if (entry && entry->kind == RANGE_SUBQUERY && entry->queries.count == 1) {
        const Query *query = entry->queries.items[0];
        return (query->grouped && keys_are_fixed(join, query, &query->group_by)) ||
               (query->distinct.count > 0 && keys_are_fixed(join, query, &query->distinct));
    }
    for (int i = 0; entry && entry->kind == RANGE_TABLE && i < entry->definition->indexes.count;
         i++) {
        const IndexDefinition *index = &entry->definition->indexes.items[i];
        bool fixed = index->unique && !index->predicate;
        for (int k = 0; fixed && k < index->column_count; k++)
            fixed = is_fixed(
                join,
                &(Expr){.op = EXPR_COLUMN, .input = entry->input, .column = index->columns[k]});
        if (fixed)
            return true;
    }
    return false;
}

/*
 * create_unique_path: a semi-join's right side without duplicates, which may then be joined like
 * any other relation. NULL unless the join's conditions are all equalities.
 */
static const Relation *without_duplicates(Level *level, const SpecialJoin *special,
                                          const Relation *right)
{
    Planning *planning = level->planning;
    Join join = {level, .inner = right};
    ExprList keys = {0};
    Clauses on = {0};

    for (int i = 0; i < special->on.count; i++)
        clauses_add_conjuncts(level, special->on.items[i], &on);
    for (int i = 0; i < on.count; i++) {
        Clause *clause = on.items[i];
        int side = clause_argument_within(level, clause, special->right);
        if (inputs_within(clause->inputs, special->right) || !(clause->inputs & special->right))
            continue;
        if (side < 0)
            return NULL;
        VECTOR_ADD(planning->scratch, keys) = clause->expr->arguments[side];
        VECTOR_ADD(planning->scratch, join.clauses) = clause;
    }
    if (keys.count == 0 || right->cheapest->needs)
        return NULL;
    if (is_inner_unique(&join))
        return right;

    Relation *unique = ARENA_NEW(planning->scratch, Relation);
    *unique = (Relation){right->inputs, estimate_groups(planning, &keys, right->rows, NULL),
                         .width = right->width};
    relation_add(
        level, unique,
        path_grouped(planning, PLAN_HASH_AGGREGATE, right->cheapest, keys, 0, unique->rows));
    Order order = {0};
    for (int i = 0; i < keys.count; i++)
        order_add(level, &order, (SortKey){.expr = keys.items[i]});
    relation_add(level, unique,
                 path_grouped(planning, PLAN_UNIQUE,
                              path_sorted(planning, right->cheapest, order, 0, false), keys, 0,
                              unique->rows));
    return unique;
}

/* Whether joining the two does something with that side of a special join, other than build it. */
static bool bears_on(InputSet side, InputSet whole, InputSet one, InputSet other)
{
    return ((one | other) & side) && !inputs_within(one | other, side) &&
           !inputs_within(whole, one) && !inputs_within(whole, other);
}

/* join_is_legal. It sets the join's kind, and puts a special join's right side on the inner. */
static bool is_legal(Join *join)
{
    const Level *level = join->level;

    for (int i = 0; i < level->query->joins.count; i++) {
        const SpecialJoin *special = &level->query->joins.items[i];
        InputSet left = level->least_left[i], right = special->right;
        InputSet one = join->outer->inputs, other = join->inner->inputs;
        bool semi = special->kind == JOIN_SEMI;

        if (!bears_on(right, left | right, one, other) &&
            !(special->kind == JOIN_FULL && bears_on(left, left | right, one, other)))
            continue;
        /* A semi-join's right side that has been made unique, and joined, is no longer special. */
        if (semi && ((inputs_within(right, one) && right != one) ||
                     (inputs_within(right, other) && right != other)))
            continue;
        if (join->special || (right != one && right != other))
            return false;
        if (right == one)
            *join = (Join){join->level, .outer = join->inner, .inner = join->outer};
        join->special = special;
        join->kind = inputs_within(left, join->outer->inputs) ? special->kind : JOIN_INNER;
        if (join->kind == JOIN_INNER && !semi)
            return false;
    }
    return true;
}

static void add_both_ways(Join join, bool inner_is_unique)
{
    static const JoinKind swapped[] = {[JOIN_INNER] = JOIN_INNER,
                                       [JOIN_LEFT] = JOIN_RIGHT,
                                       [JOIN_FULL] = JOIN_FULL,
                                       [JOIN_SEMI] = JOIN_RIGHT_SEMI,
                                       [JOIN_ANTI] = JOIN_RIGHT_ANTI};
    int hashed_sides = join.level->planning->planner->mechanisms->right_joins;
    const Relation *inner = join.inner;

    join.inner_unique = inner_is_unique || (join.kind <= JOIN_LEFT && is_inner_unique(&join));
    join_add_paths(&join);
    if ((join.kind == JOIN_SEMI && hashed_sides < RIGHT_JOINS_SEMI) ||
        (join.kind == JOIN_ANTI && hashed_sides < RIGHT_JOINS_ANTI))
        return;
    join.inner = join.outer;
    join.outer = inner;
    join.kind = swapped[join.kind];
    join.inner_unique =
        (join.kind == JOIN_INNER || join.kind == JOIN_RIGHT) && is_inner_unique(&join);
    join_add_paths(&join);
}

/* make_join_rel */
static void try_join(Search *search, const Relation *one, const Relation *other)
{
    Level *level = search->level;
    Planning *planning = level->planning;
    InputSet inputs = one->inputs | other->inputs;
    Join join = {level, .outer = one, .inner = other};

    if (!is_legal(&join))
        return;
    bool semi = join.special && join.special->kind == JOIN_SEMI;
    const Relation *unique = semi ? without_duplicates(level, join.special, join.inner) : NULL;
    if (semi && join.kind == JOIN_INNER && !unique)
        return;
    for (int i = 0; i < level->clauses.count; i++) {
        InputSet required = level->clauses.items[i]->required;
        if (inputs_within(required, inputs) && (required & one->inputs) &&
            (required & other->inputs))
            VECTOR_ADD(planning->scratch, join.clauses) = level->clauses.items[i];
    }

    /* reduce_unique_semijoins */
    if (unique == join.inner)
        join.kind = JOIN_INNER;
    Join plain = join;
    plain.kind = JOIN_INNER;
    plain.inner = unique;
    join.result = map_get(&search->by_inputs, inputs).pointer;
    if (!join.result) {
        const Join *sized = semi && join.kind == JOIN_INNER ? &plain : &join;
        Clauses clauses = join_clauses_left(&join, &(ClauseSet){0});
        join.result = map_place(&search->by_inputs, planning->scratch, inputs)->pointer =
            ARENA_NEW(planning->scratch, Relation);
        *join.result = (Relation){
            inputs, join_estimate_rows(sized, &clauses, join.outer->rows, sized->inner->rows),
            .width = one->width + other->width};
    }

    bool had_paths = join.result->paths.count > 0;
    plain.result = join.result;
    if (!semi || join.kind == JOIN_SEMI)
        add_both_ways(join, false);
    if (unique)
        add_both_ways(plain,
                      inputs_within(level->least_left[join.special - level->query->joins.items],
                                    join.outer->inputs));
    if (!had_paths && join.result->paths.count > 0) {
        VECTOR_ADD(planning->scratch, search->by_size[__builtin_popcountll(inputs)]) = join.result;
        planning->steps++;
    }
}

/* The other inputs that a clause, a special join or LATERAL ties it to. */
static InputSet neighbours(const Level *level, InputSet inputs)
{
    InputSet linked = 0;

    for (InputSet left = inputs; left;)
        linked |= level->linked[input_set_take(&left)];
    return linked & ~inputs;
}

/* join_search_one_level. Unless `anyhow`, a product is made only with what is tied to nothing. */
static void join_to_size(Search *search, int size, bool anyhow)
{
    for (int larger_size = size - 1; 2 * larger_size >= size; larger_size--) {
        const Relations *ones = &search->by_size[larger_size],
                        *others = &search->by_size[size - larger_size];
        for (int i = 0; i < ones->count; i++) {
            InputSet linked = neighbours(search->level, ones->items[i]->inputs);
            for (int k = ones == others ? i + 1 : 0; k < others->count; k++) {
                InputSet inputs = others->items[k]->inputs;
                if (!(inputs & ones->items[i]->inputs) &&
                    (anyhow || (linked & inputs) || !linked || !neighbours(search->level, inputs)))
                    try_join(search, ones->items[i], others->items[k]);
            }
        }
    }
}

static int cheapest_first(const void *left, const void *right)
{
    const Relation *a = *(Relation *const *)left, *b = *(Relation *const *)right;
    double difference = a->cheapest->penalty != b->cheapest->penalty
                            ? a->cheapest->penalty - b->cheapest->penalty
                            : a->cheapest->plan.total_cost - b->cheapest->plan.total_cost;
    return difference != 0 ? (difference > 0 ? 1 : -1)
                           : (a->inputs > b->inputs) - (a->inputs < b->inputs);
}

/* Those within a side of a special join stay, as there may be no way on without them. */
static void keep_cheapest(const Query *query, Relations *joins)
{
    int kept = MOST_JOINS_OF_A_SIZE;

    qsort((void *)joins->items, joins->count, sizeof(Relation *), cheapest_first);
    for (int i = kept; i < joins->count; i++) {
        bool needed = false;
        for (int k = 0; k < query->joins.count; k++) {
            const SpecialJoin *special = &query->joins.items[k];
            needed |= inputs_within(joins->items[i]->inputs, special->right) ||
                      (special->kind == JOIN_FULL &&
                       inputs_within(joins->items[i]->inputs, special->left));
        }
        if (needed)
            joins->items[kept++] = joins->items[i];
    }
    joins->count = kept;
}

Relation *join_search(Level *level)
{
    Planning *planning = level->planning;
    Search *search = ARENA_NEW(planning->scratch, Search);
    Relations *inputs = &search->by_size[1];

    search->level = level;
    for (InputSet from = level->query->from; from;) {
        Relation *relation =
            scan_relation(level, planning->statement->inputs.items[input_set_take(&from)]);
        VECTOR_ADD(planning->scratch, *inputs) = relation;
    }
    for (int i = 0; i < inputs->count; i++)
        if (inputs->items[i]->table)
            table_add_paths(level, inputs->items[i]);
    for (int size = 2; size <= inputs->count; size++) {
        join_to_size(search, size, planning->statement->pasted_plan.count > 0);
        if (search->by_size[size].count == 0)
            join_to_size(search, size, true);
        if (search->by_size[size].count > MOST_JOINS_OF_A_SIZE)
            keep_cheapest(level->query, &search->by_size[size]);
    }
    const Relations *whole = &search->by_size[inputs->count];
    return whole->count > 0 && !whole->items[0]->cheapest->needs ? whole->items[0] : NULL;
}
