/*
 * Nothing on a server says which statements share a transaction, but its counts narrow that down.
 * Statements that were called equally often go in one script. The scripts are then split into
 * transactions, or joined, until the draft takes as many XIDs and commits as often as the server.
 */
#include "tools/capture/draft.h"

#include <math.h>
#include <stdlib.h>

/* Counters that differ by less than this share are taken to agree. */
#define COUNTERS_AGREE 0.03

double mix_misfit(double calls, double host_calls)
{
    double times = calls / host_calls;

    /* Of two hosts that fit, the busier is the likelier. */
    return (times < 0.9 ? 0.5 - times / 10 : fabs(times - round(times)) / sqrt(times)) +
           log1p(times) / 100;
}

/* The counters of tables and of statements are not read at quite the same moment. */
static double whole_if_near(double times)
{
    return fabs(times - round(times)) < 2 * COUNTERS_AGREE * times ? round(times) : times;
}

/* Every transaction locks its tables in the same order, and inserts parents before children. */
static int in_running_order(const void *a, const void *b)
{
    const Bound *one = ((const DraftStep *)a)->statement,
                *other = ((const DraftStep *)b)->statement;
    double first = one->tables.count ? one->tables.items[0]->rows : 0;
    double second = other->tables.count ? other->tables.items[0]->rows : 0;

    if (one->verb != other->verb)
        return (int)one->verb - (int)other->verb;
    if (first != second)
        return (first < second) == (one->verb == VERB_INSERT) ? -1 : 1;
    return g_strcmp0(one->text, other->text);
}

/* Counts differ by the transactions that were under way at the two readings. */
static void group_by_calls(Draft *draft)
{
    foreach_ptr (Bound, statement, draft->statements) {
        double calls = statement->seen.calls;
        double slack = fmin(draft->observed->connections + calls / 1000, calls / 20);
        DraftScript *script = NULL;

        foreach (DraftScript, each, draft->scripts)
            if (fabs(each->calls - calls) <= slack &&
                (!script || fabs(each->calls - calls) < fabs(script->calls - calls)))
                script = each;
        if (!script && statement->fault && !statement->writes &&
            calls < draft->observed->transactions / 1000)
            continue;
        if (!script)
            *(script = &VECTOR_ADD(draft->arena, draft->scripts)) = (DraftScript){.calls = calls};
        VECTOR_ADD(draft->arena, script->steps) = (DraftStep){statement, .times = 1};
        script->writing_transactions |= statement->writes;
    }
}

static int count_writers(const DraftScript *script)
{
    int count = 0;

    foreach (const DraftStep, step, script->steps)
        count += step->statement->writes;
    return count;
}

static double xids_taken(const Draft *draft)
{
    double xids = 0;

    foreach (const DraftScript, script, draft->scripts)
        xids += script->calls * script->writing_transactions;
    return xids;
}

/* Gives a script one writing transaction more or fewer, while that brings the sum nearer. */
static void share_out_xids(Draft *draft, double wanted)
{
    for (;;) {
        double excess = xids_taken(draft) - wanted, least = fabs(excess) - COUNTERS_AGREE * wanted;
        int change = excess > 0 ? -1 : 1;
        DraftScript *best = NULL;

        foreach (DraftScript, script, draft->scripts) {
            int count = script->writing_transactions + change;
            double left = fabs(excess + change * script->calls);

            if (count >= 0 && count <= count_writers(script) && left < least &&
                xids_taken(draft) + change * script->calls > 0) {
                least = left;
                best = script;
            }
        }
        if (!best)
            return;
        best->writing_transactions += change;
    }
}

/* NULL if no script writes. */
static DraftScript *find_writer(const Draft *draft, double calls)
{
    DraftScript *best = NULL;

    foreach (DraftScript, script, draft->scripts)
        if (script->writing_transactions > 0 &&
            (!best || mix_misfit(calls, script->calls) < mix_misfit(calls, best->calls)))
            best = script;
    return best;
}

static void move_steps(Draft *draft, DraftScript *from, DraftScript *to)
{
    foreach (const DraftStep, step, from->steps)
        VECTOR_ADD(draft->arena, to->steps) =
            (DraftStep){step->statement, .times = step->times * from->calls / to->calls};
    from->steps.count = 0;
    from->calls = 0;
}

static double commits_of(const DraftScript *script)
{
    if (script->has_begin)
        return script->calls * MAX(script->writing_transactions, 1);
    return script->calls *
           (script->steps.count - count_writers(script) + script->writing_transactions);
}

/* A read is a transaction of its own, unless the server committed too seldom for that. */
static void share_out_commits(Draft *draft)
{
    double excess = -draft->observed->transactions * (1 + COUNTERS_AGREE);

    foreach (DraftScript, script, draft->scripts) {
        script->has_begin = script->writing_transactions > 0 && draft->begins > script->calls / 2;
        excess += commits_of(script);
    }
    foreach (DraftScript, script, draft->scripts) {
        double saved = commits_of(script) - script->calls * MAX(script->writing_transactions, 1);
        if (saved > 0 && excess > saved / 2) {
            script->has_begin = true;
            excess -= saved;
        }
    }
    foreach (DraftScript, script, draft->scripts) {
        DraftScript *writer = find_writer(draft, script->calls);
        if (script->writing_transactions == 0 && writer && writer->has_begin &&
            excess > commits_of(script) / 2) {
            excess -= commits_of(script);
            move_steps(draft, script, writer);
        }
    }
}

/* The first writers get a transaction each, as a claim does, and the rest share the last. */
static void arrange_steps(Draft *draft, DraftScript *script)
{
    DraftScript arranged = *script;
    int writers = 0;

    qsort(script->steps.items, script->steps.count, sizeof(DraftStep), in_running_order);
    arranged.steps = (DraftScript){0}.steps;
    foreach (DraftStep, step, script->steps) {
        step->transaction = MIN(writers, MAX(script->writing_transactions - 1, 0));
        writers += step->statement->writes;
        VECTOR_ADD(draft->arena, arranged.steps) = *step;
        foreach_ptr (Bound, stand_in, draft->stand_ins)
            if (stand_in->host == step->statement && !stand_in->fault)
                VECTOR_ADD(draft->arena, arranged.steps) =
                    (DraftStep){stand_in, whole_if_near(stand_in->seen.calls / script->calls),
                                step->transaction};
    }
    *script = arranged;
}

void mix_group(Draft *draft)
{
    const Metrics *totals = &draft->observed->totals;
    double xids = metrics_value(totals, "xids");
    /* A savepoint takes an XID of its own only if something is written within it. */
    double commits = fmax(xids - draft->savepoints, fmin(metrics_value(totals, "wal_sync"), xids));

    commits = fmax(fmin(commits, draft->observed->transactions), 1);
    draft->scripts.count = 0;
    group_by_calls(draft);
    share_out_xids(draft, commits);
    foreach (DraftScript, script, draft->scripts)
        if (script->writing_transactions == 0 && count_writers(script) > 0)
            move_steps(draft, script, find_writer(draft, script->calls));

    /* If that leaves too many, each transaction runs its statements more than once. */
    double times = xids_taken(draft) / commits;
    foreach (DraftScript, script, draft->scripts) {
        if (script->writing_transactions == 0 || times < 1 + 3 * COUNTERS_AGREE)
            continue;
        script->calls /= times;
        foreach (DraftStep, step, script->steps)
            step->times *= times;
    }
    share_out_commits(draft);

    double subtransactions = fmin(draft->savepoints, xids - commits);
    DraftScript *saver = subtransactions > 0 ? find_writer(draft, draft->savepoints) : NULL;
    if (saver) {
        saver->savepoints = whole_if_near(subtransactions / saver->calls);
        saver->has_begin = true;
    }

    int kept = 0;
    foreach (DraftScript, script, draft->scripts)
        if (script->steps.count > 0) {
            arrange_steps(draft, script);
            draft->scripts.items[kept++] = *script;
        }
    draft->scripts.count = kept;
}
