/*
 * A function, a trigger or a statement that cannot be run still shows in its tables' counters. The
 * rows that no other statement accounts for are changed by the plainest statement that will do.
 */
#include "tools/capture/draft.h"

#include <math.h>

/* The counters of tables lag behind those of statements, by up to a second. */
#define LEAST_SHARE_LEFT 0.15
#define LEAST_SHARE_OF_XIDS 0.01

static double rows_changed(const ObservedRelation *table, Verb verb)
{
    return verb == VERB_INSERT   ? table->inserts
           : verb == VERB_UPDATE ? table->updates
                                 : table->deletes;
}

static bool changes(const Bound *statement, const ObservedRelation *table, Verb verb)
{
    foreach (const Target, target, statement->targets)
        if (target->table == table &&
            (target->verb == verb || (target->upserts && verb == VERB_UPDATE)))
            return true;
    return false;
}

/* The server counts only the rows of a plain statement, so any other is taken to change them all.
 */
static double rows_left(const Draft *draft, const ObservedRelation *table, Verb verb)
{
    double left = rows_changed(table, verb);

    foreach_ptr (const Bound, statement, draft->statements)
        if (!statement->fault && changes(statement, table, verb))
            left -= statement->is_plain ? statement->seen.calls * statement->rows : left;
    return left;
}

/* One that names the table and cannot be run; else a function's caller; else a trigger's cause. */
static Bound *find_host(const Draft *draft, const ObservedRelation *table, Verb verb, double rows)
{
    Bound *best = NULL;
    double least = INFINITY;

    foreach_ptr (Bound, statement, draft->statements) {
        double misfit = mix_misfit(rows, statement->seen.calls);

        if (!statement->fault || !changes(statement, table, verb))
            misfit += statement->fault && statement->targets.count == 0 ? 10 : 20;
        if (statement->writes && misfit < least) {
            least = misfit;
            best = statement;
        }
    }
    return best;
}

static const char *insert_text(Arena *arena, const ObservedRelation *table, bool several)
{
    const char *names = NULL, *values = NULL;
    int count = 0;

    foreach_ptr (const ObservedColumn, column, table->columns) {
        if (column->has_sequence && table->columns.count > 1)
            continue;
        names = names ? arena_printf(arena, "%s, %s", names, column->quoted) : column->quoted;
        values = arena_printf(arena, "%s%s$%d", count ? values : "", count ? ", " : "", count + 1);
        count++;
    }
    return several
               ? arena_printf(arena, "INSERT INTO %s (%s) SELECT %s FROM generate_series($%d, $%d)",
                              table->quoted, names, values, count + 1, count + 2)
               : arena_printf(arena, "INSERT INTO %s (%s) VALUES (%s)", table->quoted, names,
                              values);
}

/* It changes an indexed column if most of the table's updates were not HOT. */
static const char *update_text(Arena *arena, const ObservedRelation *table,
                               const ObservedRelation *index, bool several)
{
    bool indexed = table->hot_updates < table->updates / 2;
    int keys = table->has_gaps || !index->unique ? 1 : index->columns.count, best = -1;
    const ObservedColumn *changed = NULL;

    foreach_ptr (const ObservedColumn, column, table->columns) {
        int merit = 4 * (column->is_indexed == indexed) + 2 * !column->is_tested +
                    (column->form == FORM_NUMBER);
        foreach_ptr (const ObservedRelation, each, table->indexes)
            if (each->unique && observed_has_column(&each->columns, column))
                merit = -1;
        if (merit > best && !column->refers) {
            best = merit;
            changed = column;
        }
    }
    if (!changed)
        return NULL;

    const char *text = arena_printf(arena, "UPDATE %s SET %s = $1", table->quoted, changed->quoted);
    for (int i = 0; i < keys; i++)
        text = arena_printf(
            arena, several && i == keys - 1 ? "%s %s %s BETWEEN $%d AND $%d" : "%s %s %s = $%d",
            text, i ? "AND" : "WHERE", index->columns.items[i]->quoted, i + 2, i + 3);
    return text;
}

/* The oldest rows go, as they do from a queue. */
static const char *delete_text(Arena *arena, const ObservedRelation *table,
                               const ObservedRelation *index)
{
    const char *key = setup_column_list(arena, &index->columns);

    return arena_printf(arena,
                        "DELETE FROM %s WHERE (%s) IN (SELECT %s FROM %s ORDER BY %s LIMIT $1 FOR "
                        "UPDATE SKIP LOCKED)",
                        table->quoted, key, key, table->quoted, key);
}

static void add_stand_in(Draft *draft, const ObservedRelation *table, Verb verb)
{
    Arena *arena = draft->arena;
    const ObservedRelation *index =
        table->key || !table->indexes.count ? table->key : table->indexes.items[0];
    double rows = rows_left(draft, table, verb);
    Bound *host = find_host(draft, table, verb, rows);

    if (!host || (verb != VERB_INSERT && !index) || table->columns.count == 0 ||
        rows <= LEAST_SHARE_LEFT * rows_changed(table, verb) ||
        rows < LEAST_SHARE_OF_XIDS * metrics_value(&draft->observed->totals, "xids"))
        return;

    double each = rows > 2.5 * host->seen.calls ? round(rows / host->seen.calls) : 1;
    const char *text = verb == VERB_INSERT   ? insert_text(arena, table, each > 1)
                       : verb == VERB_UPDATE ? update_text(arena, table, index, each > 1)
                                             : delete_text(arena, table, index);
    if (!text)
        return;

    Bound *stand_in =
        binding_read(draft->observed, &(ObservedStatement){text, rows / each, .rows = rows});
    stand_in->host = host;
    VECTOR_ADD(arena, draft->stand_ins) = stand_in;
}

void stand_ins_add(Draft *draft)
{
    draft->stand_ins.count = 0;
    for (Verb verb = VERB_UPDATE; verb <= VERB_DELETE; verb++)
        foreach_table (table, draft->observed)
            add_stand_in(draft, table, verb);
}
