#include "models/language/partitions.h"

int partition_compare_keys(const int64_t *one, const int64_t *other, int columns)
{
    for (int k = 0; k < columns; k++)
        if (one[k] != other[k])
            return one[k] < other[k] ? -1 : 1;
    return 0;
}

/* compute_partition_hash_value, which passes over nulls. */
static int64_t remainder_of(const Partitioning *partitioning, const int64_t *key)
{
    uint64_t hash = 0;
    for (int k = 0; k < partitioning->column_count; k++) {
        int64_t part = key[k] % PARTITION_HASH_PERIOD;
        if (key[k] != DATUM_NULL)
            hash = scramble(hash + 1 + (uint64_t)(part < 0 ? part + PARTITION_HASH_PERIOD : part));
    }
    return (int64_t)(hash % (uint64_t)larger(partitioning->modulus, 1));
}

int partition_slot(const Partitioning *partitioning, const int64_t *key)
{
    const PartitionBound *bounds = partitioning->bounds.items;
    int columns = partitioning->column_count;
    int64_t remainder;

    if (partitioning->method == PARTITION_HASH) {
        remainder = remainder_of(partitioning, key);
        key = &remainder;
        columns = 1;
    }
    int after = 0; /* the first bound that begins above the key */
    for (int high = partitioning->bounds.count; after < high;) {
        int middle = (after + high) / 2;
        if (partition_compare_keys(bounds[middle].lower, key, columns) <= 0)
            after = middle + 1;
        else
            high = middle;
    }
    bool within =
        after > 0 && (partitioning->method == PARTITION_RANGE
                          ? partition_compare_keys(key, bounds[after - 1].upper, columns) < 0
                          : *key == *bounds[after - 1].lower);
    return 2 * after - within;
}

static int position_in_slot(const Partitioning *partitioning, int slot)
{
    if (slot % 2)
        return partitioning->bounds.items[slot / 2].partition;
    return partitioning->has_default ? partitioning->partitions.count - 1 : -1;
}

const TableDefinition *partition_in_slot(const Partitioning *partitioning, int slot)
{
    int position = position_in_slot(partitioning, slot);
    return position < 0 ? NULL : partitioning->partitions.items[position];
}

/* ExecFindPartition. No range takes a null. */
const TableDefinition *partition_route(const TableDefinition *table, const int64_t *row)
{
    while (table && table->partitioning) {
        const Partitioning *partitioning = table->partitioning;
        int64_t key[MAX_INDEX_COLUMNS] = {0};
        bool has_null = false;
        for (int k = 0; k < partitioning->column_count; k++) {
            key[k] = row[table->columns.items[partitioning->columns[k]].kept_at];
            has_null |= key[k] == DATUM_NULL;
        }
        bool outside = has_null && partitioning->method == PARTITION_RANGE;
        table = partition_in_slot(partitioning, outside ? 0 : partition_slot(partitioning, key));
    }
    return table;
}

/* ---- Pruning ---- */

/* The datums that each column of the key may have, both ends included. A null is the highest. */
typedef struct Box {
    int64_t low[MAX_INDEX_COLUMNS], high[MAX_INDEX_COLUMNS];
} Box;

typedef struct Pruner {
    const Pruning *pruning;
    const TableDefinition *table;
    bool *left; /* by partition */
} Pruner;

/* Which column of the key it is, or -1. */
static int key_column(const Pruner *pruner, const Expr *expr)
{
    const Partitioning *partitioning = pruner->table->partitioning;
    for (int k = 0; k < partitioning->column_count; k++)
        if (expr->op == EXPR_COLUMN && expr->input == pruner->pruning->input &&
            expr->column == partitioning->columns[k])
            return k;
    return -1;
}

static void narrow(Box *box, int k, int64_t low, int64_t high)
{
    box->low[k] = larger(box->low[k], low);
    box->high[k] = smaller(box->high[k], high);
}

/* Applies "column op value". A fraction is rounded, so its neighbour must be left in. */
static void compare(const Pruner *pruner, Box *box, int k, ExprOp op, const Expr *expr)
{
    const Pruning *pruning = pruner->pruning;
    if (k < 0 || !pruning->is_known(expr, pruning))
        return;
    const Column *column = &pruner->table->columns.items[pruner->table->partitioning->columns[k]];
    Value value = expr_evaluate(expr, pruning->context);
    int64_t datum = column_datum(column, value);
    bool exact =
        (value.kind != VALUE_DOUBLE || column->kind == COLUMN_DOUBLE) && datum != INT64_MIN;

    narrow(box, k, INT64_MIN, DATUM_NULL - 1);
    if (datum == DATUM_NULL || op == SQL_EQUAL)
        narrow(box, k, datum, datum);
    else if (op == SQL_LESS || op == SQL_LESS_EQUAL)
        narrow(box, k, INT64_MIN, datum - (exact && op == SQL_LESS));
    else
        narrow(box, k, datum + (exact && op == SQL_GREATER), DATUM_NULL);
}

/* match_clause_to_partition_key, for all but OR and IN. */
static void apply_clause(const Pruner *pruner, Box *box, const Expr *clause)
{
    static const ExprOp mirrored[EXPR_OP_COUNT] = {[SQL_EQUAL] = SQL_EQUAL,
                                                   [SQL_LESS] = SQL_GREATER,
                                                   [SQL_LESS_EQUAL] = SQL_GREATER_EQUAL,
                                                   [SQL_GREATER] = SQL_LESS,
                                                   [SQL_GREATER_EQUAL] = SQL_LESS_EQUAL};
    bool negated = clause->op == SQL_NOT;
    const Expr *test = negated ? clause->arguments[0] : clause;
    int k = key_column(pruner, test->op == SQL_IS_NULL ? test->arguments[0] : test);

    if (k >= 0 && test->op == SQL_IS_NULL) {
        narrow(box, k, negated ? INT64_MIN : DATUM_NULL, DATUM_NULL - negated);
    } else if (k >= 0) {
        narrow(box, k, !negated, !negated);
    } else if (mirrored[clause->op]) {
        const Expr *const *sides = clause->arguments;
        compare(pruner, box, key_column(pruner, sides[0]), clause->op, sides[1]);
        compare(pruner, box, key_column(pruner, sides[1]), mirrored[clause->op], sides[0]);
    }
}

/* get_matching_range_bounds, and its kin for lists and hashes. */
static void mark_box(const Pruner *pruner, Box box)
{
    const Partitioning *partitioning = pruner->table->partitioning;
    const PartitionBound *bounds = partitioning->bounds.items;
    bool is_point = true, may_be_null = false;

    for (int k = 0; k < partitioning->column_count; k++) {
        if (box.low[k] > box.high[k])
            return;
        may_be_null |= box.high[k] == DATUM_NULL;
        if (!is_point) {
            box.low[k] = INT64_MIN;
            box.high[k] = DATUM_NULL - 1;
        }
        is_point &= box.low[k] == box.high[k];
    }
    bool is_range = partitioning->method == PARTITION_RANGE;
    bool all = partitioning->method == PARTITION_HASH && !is_point;
    int first = all ? 0 : partition_slot(partitioning, box.low);
    int last = all ? 2 * partitioning->bounds.count : partition_slot(partitioning, box.high);

    for (int slot = first; slot <= last; slot++) {
        bool is_no_gap = is_range && slot % 2 == 0 && slot > first && slot < last &&
                         !partition_compare_keys(bounds[slot / 2 - 1].upper, bounds[slot / 2].lower,
                                                 partitioning->column_count);
        int position = position_in_slot(partitioning, slot);
        if (position >= 0 && !is_no_gap)
            pruner->left[position] = true;
    }
    if (is_range && may_be_null && partitioning->has_default)
        pruner->left[partitioning->partitions.count - 1] = true;
}

/* Finds the first choice among the conjuncts that bears on the key, and applies all the rest. */
static const Expr *apply_conjuncts(const Pruner *pruner, Box *box, const Expr *const *conjuncts,
                                   int count)
{
    const Expr *choice = NULL;
    for (int i = 0; i < count; i++) {
        const Expr *clause = conjuncts[i], *own = NULL;
        if (clause->op == SQL_AND)
            own = apply_conjuncts(pruner, box, clause->arguments, clause->argument_count);
        else if (clause->op == SQL_IN
                     ? key_column(pruner, clause->arguments[0]) >= 0
                     : clause->op == SQL_OR &&
                           partition_key_is_in(pruner->table, pruner->pruning->input, clause))
            own = clause;
        else
            apply_clause(pruner, box, clause);
        choice = choice ? choice : own;
    }
    return choice;
}

static void mark_conjuncts(const Pruner *pruner, Box box, const Expr *const *conjuncts, int count)
{
    const Expr *choice = apply_conjuncts(pruner, &box, conjuncts, count);
    if (!choice) {
        mark_box(pruner, box);
        return;
    }
    for (int i = choice->op == SQL_IN; i < choice->argument_count; i++) {
        Box arm = box;
        if (choice->op == SQL_IN)
            compare(pruner, &arm, key_column(pruner, choice->arguments[0]), SQL_EQUAL,
                    choice->arguments[i]);
        mark_conjuncts(pruner, arm, &choice->arguments[i], choice->op == SQL_OR);
    }
}

bool partition_key_is_in(const TableDefinition *table, int input, const Expr *expr)
{
    bool found = key_column(&(Pruner){&(Pruning){.input = input}, .table = table}, expr) >= 0;
    for (int i = 0; i < expr->argument_count && !found; i++)
        found = partition_key_is_in(table, input, expr->arguments[i]);
    return found;
}

void partitions_prune(const Pruning *pruning, const TableDefinition *table, PartitionList *left)
{
    const PartitionList *partitions = &table->partitioning->partitions;
    Pruner pruner = {pruning, table, ARENA_ARRAY(pruning->arena, bool, partitions->count + 1)};
    Box box;

    for (int k = 0; k < MAX_INDEX_COLUMNS; k++) {
        box.low[k] = INT64_MIN;
        box.high[k] = DATUM_NULL;
    }
    mark_conjuncts(&pruner, box, pruning->conjuncts->items, pruning->conjuncts->count);
    for (int i = 0; i < partitions->count; i++) {
        if (!pruner.left[i])
            continue;
        VECTOR_ADD(pruning->arena, *left) = partitions->items[i];
        if (partitions->items[i]->partitioning)
            partitions_prune(pruning, partitions->items[i], left);
    }
    arena_release(pruning->arena, pruner.left, partitions->count + 1);
}
