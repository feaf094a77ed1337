#include "tools/capture/keys.h"

#include "tools/capture/scrub.h"
#include "tools/input/growth.h"

#include <math.h>
#include <string.h>

enum { MOST_STATES = 20, LONGEST_KEY = 8, UNKNOWN_DISTINCT = 100, LEAST_SOUGHT_ROWS = 200 };

enum { UNKNOWN_DAYS = 2000 };

#define UNKNOWN_SOUGHT_SHARE 0.05
#define CLUSTERED_CORRELATION 0.7
/* The keys that stand for uuids are spread over this range, so that random ones fall among them. */
#define UUID_RANGE "4000000000000000000"

typedef struct Guess {
    Observed *observed;
    Arena *arena;
    Keys keys;
    GHashTable *names;
} Guess;

ObservedColumn *keys_family(ObservedColumn *column)
{
    while (column->same && column->same != column)
        column = column->same;
    return column;
}

void keys_join(ObservedColumn *one, ObservedColumn *other)
{
    one = keys_family(one), other = keys_family(other);
    if (one->form == other->form && one != other)
        one->same = other->same = other;
}

static const char *unique_name(Guess *guess, const char *name)
{
    name = scrub_name(guess->arena, name);
    while (!g_hash_table_add(guess->names, (char *)name))
        name = arena_printf(guess->arena, "%s_", name);
    return name;
}

static const char *size_variable(Guess *guess, const char *name, double count)
{
    name = unique_name(guess, arena_printf(guess->arena, "n_%s", name));
    metrics_add(guess->arena, &guess->keys.sizes, count, "%s", name);
    return arena_printf(guess->arena, ":%s", name);
}

/* The first domain of a family is that of all its columns which get none of their own. */
static Domain *add_domain(Guess *guess, ObservedColumn *column, double count, const char *size)
{
    Arena *arena = guess->arena;
    Domain *domain = VECTOR_ADD(arena, guess->keys.domains) = ARENA_NEW(arena, Domain);

    *domain =
        (Domain){count, size ? size : arena_printf(arena, "%.0f", count),
                 unique_name(guess, arena_printf(arena, "%s_%s", column->table->own, column->name)),
                 .skew = 1};
    if (!keys_family(column)->domain)
        keys_family(column)->domain = domain;
    return column->domain = domain;
}

/*
 * A key grows with the data if it leads the key of a large table. One that follows another in a
 * key, as a district follows its warehouse, does not, unless that table has only some of the pairs.
 */
static bool family_grows(const Guess *guess, ObservedColumn *column, double count)
{
    bool leads = false;

    foreach_table (table, guess->observed) {
        for (int i = 0; table->key && i < table->key->columns.count; i++) {
            if (keys_family(table->key->columns.items[i]) != keys_family(column))
                continue;
            if (i > 0 && table->key->columns.items[0]->distinct * count <= 2 * table->rows)
                return false;
            leads |= i == 0 && table->rows >= LEAST_GROWING_ROWS;
        }
    }
    return leads;
}

/* Of the key's i-th column, within one value of those before it, which have `left` rows. */
static double key_radix(const ObservedRelation *table, int i, double left)
{
    ObservedColumn *column = table->key->columns.items[i];
    const Domain *known = keys_family(column)->domain;
    int columns_left = table->key->columns.count - i;
    double count = known ? known->count : column->distinct;

    if (columns_left == 1 || count == 0)
        count = pow(left, 1.0 / columns_left);
    count = fmax(round(fmin(count, left)), 1);
    return known && (count > known->count ? column->refers : count > 0.9 * known->count)
               ? known->count
               : count;
}

/* The key's columns are the digits of the row's number, so that the table is in key order. */
static void lay_out_key(Guess *guess, ObservedRelation *table)
{
    Arena *arena = guess->arena;
    const ObservedColumns *key = &table->key->columns;
    double radices[LONGEST_KEY] = {0}, rows = 1;

    for (int i = 0; i < key->count; i++)
        rows *= radices[i] = key_radix(table, i, table->rows / rows);

    double run = rows;
    for (int i = 0; i < key->count; i++) {
        ObservedColumn *column = key->items[i];
        Domain *known = keys_family(column)->domain;
        bool has_gaps = known && i > 0 && i == key->count - 1 && column->refers &&
                        known->count > 2 * radices[i] && key->count == 2;
        /* A key such as (id, created_at), of a partitioned table, is unique without the rest. */
        if (i > 0 && run == 1)
            break;

        const char *name =
            key->count == 1 ? table->own : arena_printf(arena, "%s_%s", table->own, column->name);

        if (known && (has_gaps || (known->count == radices[i] && (i == 0 || *known->size != ':'))))
            column->domain = known;
        else
            add_domain(guess, column, radices[i],
                       i == 0 && family_grows(guess, column, radices[i])
                           ? size_variable(guess, name, radices[i])
                           : NULL);

        run /= radices[i];
        const char *digit = run > 1 ? arena_printf(arena, "g / %.0f", run) : "g";
        column->loaded = i == 0 ? arena_printf(arena, "%s + 1", digit)
                                : arena_printf(arena, "%s %% %s + 1", digit, column->domain->size);
        table->size = i == 0 ? column->domain->size
                             : arena_printf(arena, "%s * %.0f", table->size, radices[i]);
        table->has_gaps |= has_gaps;
    }
    table->rows = rows;
}

/* A smallint or a date has few values, however many rows there are. */
static bool has_few_values(const ObservedColumn *column)
{
    return column->form == FORM_DATE || g_str_equal(column->type, "smallint");
}

/* Without statistics, an index on the column shows how many rows a lookup finds. */
static double guess_distinct(const ObservedColumn *column)
{
    const ObservedRelation *table = column->table;

    if (column->distinct > 0)
        return fmin(column->distinct, table->rows);

    double most = fmin(table->rows, !has_few_values(column)     ? INFINITY
                                    : column->form == FORM_DATE ? UNKNOWN_DAYS
                                                                : UNKNOWN_DISTINCT);
    foreach_ptr (const ObservedRelation, index, table->indexes)
        if (index->columns.items[0] == column && index->returned > 0 && index->scans > 0 &&
            column->form != FORM_TIMESTAMP)
            return fmin(ceil(table->rows / fmax(index->returned / index->scans, 1)), most);
    return column->is_indexed ? most : fmin(table->rows, UNKNOWN_DISTINCT);
}

/* The column that makes a unique index so, unless the table's key does. */
static bool must_differ(const ObservedColumn *column)
{
    const ObservedRelation *table = column->table;

    foreach_ptr (const ObservedRelation, index, table->indexes) {
        const ObservedColumn *finest = NULL;
        int of_key = 0;

        foreach_ptr (const ObservedColumn, each, index->columns) {
            bool in_key = table->key && observed_has_column(&table->key->columns, each);
            of_key += in_key;
            if (!in_key && (!finest || each->distinct >= finest->distinct))
                finest = each;
        }
        if (index->unique && finest == column && of_key < table->key->columns.count)
            return true;
    }
    return false;
}

/* A cycle that fits the run of one leading key lets an index be laid out without sorting it all. */
static double fit_to_run(const ObservedRelation *table, double count)
{
    int64_t run =
        table->key ? (int64_t)(table->rows / table->key->columns.items[0]->domain->count) : 1;

    for (int64_t step = 0; step < smaller((int64_t)count / 4, 1000); step++)
        for (int64_t near = (int64_t)count - step; near <= (int64_t)count + step;
             near += 2 * step + !step)
            if (run % near == 0)
                return (double)near;
    return count;
}

/* A queue's rows pass from the state that is looked for, which the newest have, into another. */
static double sought_share(const ObservedColumn *column)
{
    const ObservedRelation *table = column->table;
    double share = 0;

    if (column->is_tested_for_null)
        share = column->distinct > 0 ? column->null_share : UNKNOWN_SOUGHT_SHARE;
    else if (column->is_tested && column->is_assigned && column->distinct <= MOST_STATES &&
             !column->same)
        share = column->rarest_share > 0 && column->rarest_share < 1 ? column->rarest_share
                                                                     : UNKNOWN_SOUGHT_SHARE;
    foreach_ptr (const ObservedRelation, index, table->indexes)
        if (index->filter == column)
            share = index->filters_not_null ? 1 - fmin(index->rows / table->rows, 1)
                                            : index->rows / table->rows;
    if (share > 0 && column->is_assigned)
        share = fmax(share, fmin(LEAST_SOUGHT_ROWS / table->rows, 0.5));
    return fmin(share, 1);
}

static void lay_out_column(Guess *guess, ObservedColumn *column)
{
    Arena *arena = guess->arena;
    const ObservedRelation *table = column->table;
    bool differs = must_differ(column), may_grow = differs || !has_few_values(column);
    double count = differs ? table->rows : guess_distinct(column);
    Domain *domain = keys_family(column)->domain;

    column->sought_share = sought_share(column);
    column->sought_is_null |= column->is_tested_for_null;
    foreach_ptr (const ObservedRelation, index, table->indexes)
        column->sought_is_null |= index->filter == column && index->filters_not_null;
    if (domain && !(differs && domain->count < count)) {
        column->domain = domain;
    } else if (may_grow && count > table->rows / 1.5) {
        domain = add_domain(guess, column, table->rows, arena_printf(arena, "(%s)", table->size));
    } else if (may_grow &&
               (column->distinct_grows || (count > table->rows / 1000 && count > 1000 &&
                                           !(table->key && table->key->columns.count > 1)))) {
        double each = round(table->rows / count);
        domain = add_domain(guess, column, floor(table->rows / each) + 1,
                            arena_printf(arena, "(%s / %.0f + 1)", table->size, each));
    } else {
        domain = add_domain(guess, column, fit_to_run(table, count), NULL);
    }

    if (!keys_matter(column) || domain->count == 1)
        column->loaded = "1";
    else if (differs || (domain->count == table->rows && strchr(domain->size, ':')))
        column->loaded = "g + 1";
    else if (fabs(column->correlation) > CLUSTERED_CORRELATION && domain->count > MOST_STATES)
        column->loaded =
            arena_printf(arena, "g / ((%s - 1) / %s + 1) + 1", table->size, domain->size);
    else
        column->loaded = arena_printf(arena, "g %% %s + 1", domain->size);
}

/* What the columns of known width leave of a row is shared among the others. */
static void guess_widths(ObservedRelation *table)
{
    enum { ROW_OVERHEAD = 32, WIDEST_ROW = 1980, KEY_WIDTH = 16 };
    double left = table->pages > 1 ? fmin(table->pages * PAGE_BYTES / table->rows, WIDEST_ROW) : 0;
    int unknown = 0;

    if (table->fillfactor)
        left *= table->fillfactor / 100.0;
    foreach_ptr (ObservedColumn, column, table->columns) {
        if (column->width == 0 && column->is_indexed)
            column->width = KEY_WIDTH;
        left -= column->width;
        unknown += column->width == 0 && column->null_share < 1;
    }
    foreach_ptr (ObservedColumn, column, table->columns)
        if (column->width == 0)
            column->width = fmax(floor((left - ROW_OVERHEAD) / fmax(unknown, 1)), 2);
}

/* Many schemas have no foreign keys, and say by a name such as c_w_id that a column holds w_id. */
static void join_by_name(const Observed *observed, ObservedColumn *key)
{
    const char *ending = arena_printf(observed->arena, "_%s", key->name);

    foreach_table (table, observed)
        foreach_ptr (ObservedColumn, column, table->columns)
            if (table != key->table && column->is_indexed && strchr(key->name, '_') &&
                (g_str_equal(column->name, key->name) || g_str_has_suffix(column->name, ending)) &&
                column->distinct <= 2 * key->distinct)
                keys_join(column, key);
}

Keys keys_guess(Observed *observed)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Guess guess = {observed, observed->arena, .names = names};

    foreach_table (table, observed) {
        guess_widths(table);
        for (int i = 0; table->key && i < table->key->columns.count; i++)
            join_by_name(observed, table->key->columns.items[i]);
        foreach (const ObservedForeignKey, key, table->foreign_keys)
            for (int i = 0; i < key->columns.count; i++)
                keys_join(key->columns.items[i], key->referred.items[i]);
    }

    /* Short keys come first, and parents before their children, for the others take their counts.
     */
    for (int turn = 2; turn <= 2 * LONGEST_KEY + 1; turn++)
        foreach_table (table, observed)
            if (table->key &&
                2 * table->key->columns.count +
                        table->key->columns.items[table->key->columns.count - 1]->refers ==
                    turn)
                lay_out_key(&guess, table);
    foreach_table (table, observed) {
        if (!table->key)
            table->size = table->rows >= LEAST_GROWING_ROWS
                              ? size_variable(&guess, table->own, table->rows)
                              : arena_printf(guess.arena, "%.0f", table->rows);
        foreach_ptr (ObservedColumn, column, table->columns) {
            if (!column->loaded)
                lay_out_column(&guess, column);
            /* It may have been given the values of a wider column, or too many of a key's. */
            if (g_str_equal(column->type, "smallint") && column->domain->count > INT16_MAX)
                column->type = "int";

            /* A fresh key may be handed from one table to another, so they share a sequence. */
            ObservedColumn *family = keys_family(column);
            if (!family->sequence)
                family->sequence = unique_name(
                    &guess, arena_printf(guess.arena, "next_%s", family->domain->variable));
            if (!family->widest || column->domain->count > family->widest->count)
                family->widest = column->domain;
            column->sequence = family->sequence;
        }
    }
    return guess.keys;
}

const char *keys_value(Arena *arena, const ObservedColumn *column, const char *number)
{
    const Domain *domain = column->domain;
    bool is_literal = !number[strspn(number, "0123456789")];
    const char *term = strchr(number, ' ') ? arena_printf(arena, "(%s)", number) : number;
    int length = (int)fmax(column->width - (column->width > 127 ? 4 : 1), 1);

    switch (column->form) {
    case FORM_BOOLEAN:
        if (is_literal)
            return g_str_equal(number, "1") != column->sought_is_false ? "true" : "false";
        return arena_printf(arena, "(%s = 1)", number);
    case FORM_TEXT:
        if (!keys_matter(column) && is_literal)
            return arena_printf(arena, "repeat('x', %d)", length);
        /* Joined columns must be padded alike, and there must be room for the data to grow. */
        length = (int)fmax(column->same ? keys_family((ObservedColumn *)column)->width - 1 : length,
                           log10(domain->count) + (strchr(domain->size, ':') ? 5 : 1));
        if (is_literal)
            return arena_printf(arena, "'%0*d'", length, (int)g_ascii_strtoll(number, NULL, 10));
        return arena_printf(arena, "lpad(%s::text, %d, '0')", term, length);
    case FORM_JSON:
        return arena_printf(arena, "('\"' || repeat('x', %d) || '\"')::jsonb", MAX(length - 8, 1));
    case FORM_TIMESTAMP:
        if (!keys_matter(column))
            return "now()";
        return arena_printf(arena, "(timestamptz '2025-01-01' - (%s - %s) * interval '1 s')",
                            domain->size, term);
    case FORM_DATE:
        return arena_printf(arena, "(date '2025-01-01' - (%s - %s)::int)", domain->size, term);
    case FORM_INTERVAL:
        return arena_printf(arena, "(%s * interval '1 s')", term);
    case FORM_UUID:
        return arena_printf(arena, "(%s * (" UUID_RANGE " / %s))", term, domain->size);
    default:
        return term;
    }
}

const char *keys_fresh_value(Arena *arena, const ObservedColumn *column)
{
    if (column->form == FORM_UUID)
        return "((random() * 2e9)::bigint * 2000000000 + (random() * 2e9)::bigint)";
    if (column->form == FORM_TIMESTAMP)
        return "clock_timestamp()";
    return keys_value(arena, column, arena_printf(arena, "nextval('%s')", column->sequence));
}
