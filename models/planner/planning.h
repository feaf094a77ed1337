/* What the planner's own files share (pathnodes.h). All of it is freed once the plan is made. */
#pragma once

#include "models/planner/plan.h"
#include "models/planner/probe.h"

#include <math.h>

typedef struct Clause Clause;
typedef struct Path Path;
typedef struct Relation Relation;
typedef VECTOR(Clause *) Clauses;
typedef VECTOR(Path *) Paths;

/* The planning of one statement (PlannerGlobal). */
typedef struct Planning {
    PlannerState *planner;
    const Statement *statement;
    const Settings *settings;
    Arena *arena;   /* for what the plan keeps */
    Arena *scratch; /* for the rest */
    VECTOR(Probe) probes;
    Relation *base[MAX_INPUTS];
    Path **subplans; /* by Query.number; NULL until one is needed */
    PlannedPartitions partitions;
    double total_pages;
    int steps; /* tables, and sets of joined inputs, that it has found paths for */
    bool has_range;
    const Plan *plan; /* in the end */
} Planning;

/* EquivalenceClass: expressions that are equal in every row. Each sort key is in one. */
typedef struct Class {
    ExprList members;
    const Expr *constant; /* that they equal, or NULL */
    InputSet joins;       /* the inputs that a merge join on it could bring in */
    bool nullable;        /* by an outer join, above which it is no longer constant */
} Class;

/* RestrictInfo */
struct Clause {
    const Expr *expr;
    int number;
    InputSet inputs;         /* of its own query */
    InputSet required;       /* it is tested where these are first joined */
    InputSet movable_to;     /* the scans that may test it instead, for each outer row */
    const SpecialJoin *join; /* the outer or anti-join whose matches it decides, or NULL */
    Class *class;            /* of whose join clauses one is enough, or NULL */
    bool is_volatile;
    bool redundant; /* both its sides equal one constant already */
    Comparison sides[2];
    int side_count;
    VECTOR(Clauses) arms; /* of an OR */
    Clause *negated;      /* of a NOT */
    double cost;
    double inner_share;      /* of a join's rows, or 0 until that is needed */
    double merge_ends[2][2]; /* by side, where a merge join starts and stops; 0s until needed */
};

/* By Clause.number. One that is past its end is never a member, and so may be tested twice. */
typedef ColumnSet ClauseSet;

static inline void clause_set_add(ClauseSet *set, const Clause *clause)
{
    if (clause->number < MAX_COLUMNS)
        column_set_add(set, clause->number);
}

static inline bool clause_set_has(const ClauseSet *set, const Clause *clause)
{
    return clause->number < MAX_COLUMNS && column_set_has(set, clause->number);
}

/* Returns whether they had a member in common. */
static inline bool clause_set_merge(ClauseSet *set, const ClauseSet *more)
{
    bool overlap = false;
    for (int i = 0; i < LENGTH_OF(set->words); i++) {
        overlap |= (set->words[i] & more->words[i]) != 0;
        set->words[i] |= more->words[i];
    }
    return overlap;
}

/* PathKey */
typedef struct OrderKey {
    const Class *class;
    SortKey key;
} OrderKey;

typedef VECTOR(OrderKey) Order;

/* The planning of one query (PlannerInfo). */
typedef struct Level {
    Planning *planning;
    const Query *query;
    Clauses clauses;
    Clauses gates; /* those that read no row, and are tested once */
    int clause_count;
    VECTOR(Class *) classes;
    InputSet *least_left;        /* by position in Query.joins: what must be on its left */
    InputSet linked[MAX_INPUTS]; /* those that each input is worth joining to */
    Order wanted;                /* by the first step above the joins */
    double rows_wanted;          /* as for plan_query */
} Level;

/* For each node that is not in a pasted plan. One that is takes 1 off. */
enum { PENALTY_NOT_PASTED = 1 << 16 };

/* A plan under consideration. Its children and members are Paths too. */
struct Path {
    Plan plan;
    Order order;
    InputSet needs;     /* from the outer side of a nested loop */
    InputSet tables;    /* that are scanned in it, in its subqueries too */
    int penalty;        /* for nodes that a setting or a pasted plan rules out; it outweighs cost */
    Clauses clauses;    /* for its filters */
    ClauseSet enforced; /* the join clauses that it tests for each outer row; in a bitmap, all */
    const SpecialJoin *special;
    double share; /* of the table's rows that a bitmap has */
};

/* RelOptInfo: one input, a join of several, or a step above the joins. */
struct Relation {
    InputSet inputs;
    double rows;
    int width;
    Paths paths;
    Path *cheapest; /* of those that need least */

    /* One input */
    const RangeEntry *entry;
    Clauses restrictions;
    TableSize size; /* before those */
    Table *table;
    const CatalogEntry *partition; /* NULL if `table` is the input's own */

    /* A partitioned table. The statistics of its largest leaf stand for its own. */
    VECTOR(Relation *) leaves;
    const Relation *largest_leaf;
    bool has_subpartitions;
};

static inline bool inputs_within(InputSet some, InputSet all)
{
    return (some & ~all) == 0;
}

static inline bool inputs_are_one(InputSet inputs)
{
    return inputs && !(inputs & (inputs - 1));
}

/* clamp_row_est */
static inline double whole_rows(double rows)
{
    return rows > 1 ? rint(fmin(rows, 1e100)) : 1;
}

/* ---- planner.c ---- */

/* subquery_planner. `wanted` is how many rows will be taken, below 1 a share, and 0 for all. */
Path *plan_query(Planning *planning, const Query *query, double wanted);

/* The plan of a sublink or a CTE. */
const Path *plan_subquery(Planning *planning, const Query *query, double wanted);

/* ---- clauses.c ---- */

enum {
    READS_PARAMETER = 1,
    READS_CLOCK = 2,
    READS_ROW = 4,
    NEEDS_BACKEND = 8, /* a sublink, a routine, or a fact about the session */
    IS_VOLATILE = 16,
};

int expr_traits(const Expr *expr);

/* Whether the planner can tell its value. */
bool planning_knows(const Planning *planning, const Expr *expr);

/* Takes the probe's measure, and notes it if another execution could get a different one. */
double planning_probe(Planning *planning, Probe probe, bool may_vary);

/* A known number, or `otherwise`. */
double planning_number(Planning *planning, const Expr *expr, double otherwise);

/* With `any_input`, a column may be of another input. */
bool expr_matches(const Expr *one, const Expr *other, bool any_input);

Clause *clause_make(Level *level, const Expr *expr);
void clauses_add_conjuncts(Level *level, const Expr *expr, Clauses *clauses);

/* The side that has the input's row on its left, or NULL. */
const Comparison *clause_side(const Clause *clause, int input);

/* `(a, b) > (x, y)` is two clauses: `a >= x`, and `a > x OR b > y`, the only OR that has a name. */
static inline bool clause_continues_row(const Clause *clause)
{
    return clause->expr->op == SQL_OR && clause->expr->name;
}

/* For an equality between those inputs and others: 0 or 1, the argument that reads them; or -1. */
int clause_argument_within(const Level *level, const Clause *clause, InputSet inputs);

/* Sorts out the query's conditions, and derives those that its equalities imply. */
void level_distribute(Level *level);

Class *level_class(Level *level, const Expr *expr);

/* Adds a key, unless it can make no difference. */
void order_add(Level *level, Order *order, SortKey key);

/* How many leading keys they share. */
int order_common(const Order *one, const Order *other);

/* truncate_useless_pathkeys */
Order order_useful(const Level *level, Order order, InputSet inputs);

/* ---- selectivity.c ---- */

/* VariableStatData */
typedef struct Examined {
    const Relation *relation; /* NULL unless it reads one input */
    const Relation *source;   /* the table, perhaps in a subquery, that has the statistics */
    int column;
    const ColumnStatistics *statistics; /* or NULL */
    double distinct, null_share;
    bool unique;
    bool guessed; /* `distinct` is */
} Examined;

Examined examine(Planning *planning, const Expr *expr);

/* clauselist_selectivity, of the input's rows. Any other input's row counts as an unknown value. */
double share_of_scan(Planning *planning, const Clauses *clauses, int input);

/* Of the pairs of rows. With a `semi` side, of the other side's rows that have a match. */
double share_of_join(Planning *planning, const Clauses *clauses, const Relation *semi);

/* estimate_num_groups. It sets `guessed`, which may be NULL, if some key has no statistics. */
double estimate_groups(Planning *planning, const ExprList *keys, double rows, bool *guessed);

/* estimate_hash_bucket_stats: the share of the rows in the bucket that a probe finds. */
double estimate_bucket_share(Planning *planning, const Expr *key, double buckets);

/* mergejoinscansel. Fills in the clause's `merge_ends`. */
void estimate_merge_ends(Planning *planning, Clause *clause);

/* ---- paths.c ---- */

/* A node over `child`, which may be NULL, that returns its rows in its order, at its cost. */
Path path_over(PlanKind kind, const Path *child);

/* Completes a path, by the settings or a pasted plan, and keeps it. */
Path *path_keep(Planning *planning, Path path);

/* add_path: keeps it unless another is as good in every way. */
void relation_add(Level *level, Relation *relation, Path path);
void relation_add_kept(Level *level, Relation *relation, const Path *path);

/* get_cheapest_fractional_path */
Path *relation_best(const Relation *relation, double wanted);

/* The path itself, or a sort or incremental sort of it. No more than `limit` rows count, if not 0.
 */
Path *path_sorted(Planning *planning, Path *path, Order order, double limit, bool incrementally);

/* An Aggregate, HashAggregate or Unique node, with `aggregates` of them. */
Path path_grouped(Planning *planning, PlanKind kind, const Path *child, ExprList keys,
                  int aggregates, double groups);

/* cost_qual_eval, for each row. */
double expr_cost(Planning *planning, const Expr *expr);
double clauses_cost(const Clauses *clauses);

static inline double path_run_cost(const Path *path)
{
    return path->plan.total_cost - path->plan.startup_cost;
}

/* relation_byte_size */
static inline double path_bytes(const Path *path)
{
    return path->plan.rows * (tuple_space(path->plan.width) + ALIGNED_HEADER_BYTES);
}

static inline double hash_memory(const Settings *settings)
{
    return (double)settings->work_mem * 1024 * settings->hash_mem_multiplier;
}

/* ---- scan_paths.c and index_paths.c ---- */

/* An input with its size, and unless it is a table its path. */
Relation *scan_relation(Level *level, const RangeEntry *entry);

/* set_rel_size and set_rel_pathlist. The second needs the sizes of the query's other inputs. */
void table_set_size(Planning *planning, Relation *relation);
void table_add_paths(Level *level, Relation *relation);

/* A scan of the relation with no cost yet. */
Path scan_path(PlanKind kind, const Relation *relation);

/* A Gather over a parallel sequential scan, or NULL. With `partial`, its workers aggregate. */
Path *table_gather(Level *level, const Relation *relation, bool partial);

/* create_index_paths */
void index_add_paths(Level *level, Relation *relation);

/* ---- partition_paths.c: table_set_size and table_add_paths, for a partitioned table ---- */

void partitions_set_size(Planning *planning, Relation *relation);
void partitions_add_paths(Level *level, Relation *relation);

/* ---- join_search.c and join_paths.c ---- */

/* make_one_rel */
Relation *join_search(Level *level);

/* One way round of joining two relations. */
typedef struct Join {
    Level *level;
    Relation *result;
    const Relation *outer, *inner;
    JoinKind kind;
    const SpecialJoin *special; /* NULL for an inner join */
    Clauses clauses;            /* with every one of a class */
    bool inner_unique;
} Join;

/* Those of the clauses that are left to test, after `enforced`: one for each class. */
Clauses join_clauses_left(const Join *join, const ClauseSet *enforced);

/* calc_joinrel_size_estimate */
double join_estimate_rows(const Join *join, const Clauses *clauses, double outer_rows,
                          double inner_rows);

/* add_paths_to_joinrel */
void join_add_paths(const Join *join);

/* ---- create_plan.c ---- */

/* Makes a lasting plan of the statement's best path. */
const Plan *create_plan(Planning *planning, const Path *best);
