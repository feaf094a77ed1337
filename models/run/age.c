#include "models/run/age.h"

#include "models/access/nbtree/btree_page.h"
#include "models/pgbench/client.h"
#include "models/pgbench/thread.h"
#include "models/run/settle.h"
#include "models/run/stand_in.h"
#include "models/run/survey.h"
#include "models/server/autovacuum.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* A sample ends once it has the transactions, and the work or its share of the age. */
    SAMPLE_TRANSACTIONS = 100,
    SAMPLE_TRANSACTIONS_PER_CLIENT = 5,
    SAMPLE_WORK = 40000,
    SAMPLES_IN_THE_AGE = 1000,
    LONGEST_SAMPLES_IN_THE_AGE = 200,

    LEAST_TRANSACTIONS = 10, /* of a group that can be stood in for */
    LEAST_TRANSACTIONS_PER_CLIENT = 3,
    LEAST_LAPS = 30,
    SETTLING_LAPS = 2,
    LAGS_IN_THE_AGE = 10,    /* the stand-in may fall behind by one part in this many */
    SOON_AFTER_A_ROUND = 15, /* as a part of half a nap */
    HOST_BYTES_PER_VERSION = 64,
};

/* The change of pace from one sample to the next that leaps are sized for. */
static const double PACE_CHANGE = 0.05;
/* What may be added in the later half of the age so far, of all that has, by tables that are
 * steady. */
static const double STEADY_GROWTH = 0.1;
static const Time LEAST_SETTLING = 64 * MILLISECOND;
static const Time LONGEST_CLOCK = EVENT_HORIZON / 2;

typedef enum Measure { MEASURE_PAGES, MEASURE_LIVE_ROWS, MEASURE_DEAD_ROWS, MEASURES } Measure;

/* `most` is the furthest that each measure has been from where it began, added to that. */
typedef struct Account {
    Ledger *ledger;
    int64_t first[MEASURES], marked[MEASURES], most[MEASURES];
} Account;

typedef struct Ageing {
    Cluster *cluster;
    Arena *arena;
    Time began, end;
    Time marked_at;           /* when the accounts were last marked */
    VECTOR(Account) accounts; /* by catalogue entry */
    int64_t *counts; /* by group: the transactions that are stood in for, in the last sample */
    bool steady;
    Sample sample;
    AgeLeap leap;
    double transactions_per_second, changes_per_second;
} Ageing;

static _Noreturn void refuse(Cluster *cluster, Place place, const char *what, const char *remedy)
{
    error_input(&cluster->error, place, "run.age cannot advance %s; %s", what, remedy);
    engine_stop(&cluster->director);
}

/* ---- The groups ---- */

static void wait_a_little(Cluster *cluster, Time since, Time limit)
{
    Process *self = &cluster->director;
    process_wait_until(
        self, smaller(self->now + larger(100 * MICROSECOND, (self->now - since) / 16), limit));
    benchmark_report_progress(&cluster->bench, self);
}

/* Wakes up to that many clients of each group that is stood in for. */
static void resume_groups(Ageing *ageing, int clients)
{
    for (int i = 0; i < ageing->cluster->scenario->groups.count; i++)
        if (ageing->sample.from_group[i])
            group_resume(&ageing->cluster->groups[i], clients);
}

/* Has those clients finish their scripts and park. Returns false if the age ended first. */
static bool rest_groups(Ageing *ageing, int clients)
{
    Cluster *cluster = ageing->cluster;
    int groups = cluster->scenario->groups.count;
    Time since = cluster->director.now;

    for (int i = 0; i < groups; i++) {
        GroupRun *run = &cluster->groups[i];
        run->clients_to_rest =
            ageing->sample.from_group[i] * (int)smaller(clients, run->group->clients);
        run->rested_at_sum = 0;
    }
    for (int i = 0; i < groups; i++)
        while (cluster->groups[i].clients_to_rest > 0 && cluster->director.now < ageing->end)
            wait_a_little(cluster, since, ageing->end);
    for (int i = 0; i < groups; i++)
        cluster->groups[i].clients_to_rest = 0;
    return cluster->director.now < ageing->end;
}

/* ---- The tables ---- */

/* Settles the ledgers, gives each new table one, and notes how large all have become. */
static void review_accounts(Ageing *ageing, bool sampling)
{
    const Server *server = ageing->cluster->primary;

    for (int i = 0; i < server->catalog.entries.count; i++) {
        const CatalogEntry *entry = server->catalog.entries.items[i];
        Table *table = entry->table;
        if (i == ageing->accounts.count)
            VECTOR_ADD(ageing->arena, ageing->accounts) = (Account){0};
        if (!table)
            continue;

        Account *account = &ageing->accounts.items[i];
        bool is_first = !account->ledger;
        account->ledger =
            table->observer ? table->observer_context : ledger_create(ageing->arena, entry);
        ledger_settle(account->ledger, server->storage->transam);
        account->ledger->sampling = sampling;
        if (sampling)
            ledger_clear_sample(account->ledger);

        int64_t now[MEASURES] = {table->heap->blocks, table->stats.live_rows,
                                 table->stats.dead_rows};
        for (int k = 0; k < table->definition->indexes.count; k++)
            now[MEASURE_PAGES] += table->indexes[k]->fork->blocks;
        for (int m = 0; m < MEASURES; m++) {
            if (is_first)
                account->first[m] = account->marked[m] = now[m];
            account->most[m] =
                larger(account->most[m], account->first[m] + llabs(now[m] - account->first[m]));
        }
    }
}

/* Whether they have all but stopped growing since they were last marked, which it does again. */
static bool tables_are_steady(Ageing *ageing)
{
    bool steady = true;

    for (int i = 0; i < ageing->accounts.count; i++) {
        Account *account = &ageing->accounts.items[i];
        for (int m = 0; m < MEASURES; m++) {
            steady &= (double)(account->most[m] - account->marked[m]) <=
                      STEADY_GROWTH * (double)(account->most[m] - account->first[m]);
            account->marked[m] = account->most[m];
        }
    }
    return steady;
}

/* ---- A sample ---- */

static bool is_busy(const GroupRun *run, int64_t transactions)
{
    int clients = run->group->rate > 0 ? 0 : run->group->clients;
    return transactions >= larger(LEAST_TRANSACTIONS, LEAST_TRANSACTIONS_PER_CLIENT * clients);
}

/* Lets the clients run until they have shown what they do. Returns false if the age ended first. */
static bool run_sample(Ageing *ageing)
{
    int64_t *counts = ageing->counts;
    Cluster *cluster = ageing->cluster;
    int groups = cluster->scenario->groups.count;
    Time age = cluster->scenario->run.age, began = cluster->director.now;
    int64_t enough_work = work_so_far(cluster) + SAMPLE_WORK;
    int forks = cluster->primary->storage->pool->forks.count;
    int64_t enough = cluster->bench.transactions + SAMPLE_TRANSACTIONS;

    for (int i = 0; i < groups; i++) {
        const GroupRun *run = &cluster->groups[i];
        counts[i] = run->transactions;
        if (run->threads && run->group->rate <= 0)
            enough += (int64_t)SAMPLE_TRANSACTIONS_PER_CLIENT * run->group->clients;
    }
    resume_groups(ageing, INT32_MAX);
    for (Time limit = began + age / LONGEST_SAMPLES_IN_THE_AGE; cluster->director.now < limit;) {
        if (cluster->bench.transactions >= enough &&
            (work_so_far(cluster) >= enough_work ||
             cluster->director.now - began >= age / SAMPLES_IN_THE_AGE))
            break;
        wait_a_little(cluster, began, limit);
    }

    for (int i = 0; i < groups; i++) {
        const GroupRun *run = &cluster->groups[i];
        if (!ageing->sample.from_group[i] && is_busy(run, run->transactions - counts[i])) {
            Obstacle obstacle =
                group_obstacle(run->group, run->transactions - counts[i],
                               cluster->primary->storage->pool->forks.count > forks);
            if (obstacle.what)
                refuse(cluster, obstacle.place, obstacle.what, obstacle.remedy);
            ageing->sample.from_group[i] = true;
        }
    }
    bool rested = rest_groups(ageing, INT32_MAX);
    for (int i = 0; i < groups; i++)
        counts[i] = ageing->sample.from_group[i] ? cluster->groups[i].transactions - counts[i] : 0;
    return rested;
}

/* A second, by Little's law. A group that is within chance of its rate has exactly that. */
static double pace_of(const GroupRun *run, int64_t count, Time began)
{
    double seconds = time_in_seconds(run->rested_at_sum / run->group->clients - began);
    double rate = run->group->rate;
    bool keeps_up =
        rate > 0 && (double)count > rate * seconds - 4 * sqrt(rate * seconds) - run->group->clients;
    return keeps_up ? rate : (double)count / seconds;
}

/* Runs a sample, and learns the next leap from it. Returns false if the age ended first. */
static bool learn_leap(Ageing *ageing)
{
    Cluster *cluster = ageing->cluster;
    const Catalog *catalog = &cluster->primary->catalog;
    Sample *sample = &ageing->sample;
    AgeLeap *leap = &ageing->leap;
    const int64_t *counts = ageing->counts;

    habits_forget(&leap->habits, ageing->arena);
    review_accounts(ageing, true);
    sample->sequences.count = 0;
    for (int i = 0; i < catalog->entries.count; i++) {
        Sequence *sequence = catalog->entries.items[i]->sequence;
        if (sequence)
            VECTOR_ADD(ageing->arena, sample->sequences) =
                (SequenceUse){sequence, .first = sequence->next};
    }
    Usage before = usage_so_far(cluster->primary);
    Time began = cluster->director.now;
    if (!run_sample(ageing))
        return false;

    Usage after = usage_so_far(cluster->primary);
    double transactions = 0;
    review_accounts(ageing, false);
    for (int i = 0; i < sample->sequences.count; i++)
        sample->sequences.items[i].end = sample->sequences.items[i].sequence->next;
    ageing->transactions_per_second = ageing->changes_per_second = 0;
    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        transactions += (double)counts[i];
        ageing->transactions_per_second +=
            counts[i] ? pace_of(&cluster->groups[i], counts[i], began) : 0;
    }
    sample->seconds = transactions > 0 ? transactions / ageing->transactions_per_second
                                       : time_in_seconds(cluster->director.now - began);

    leap->lap = larger((Time)(sample->seconds * SECOND), 1);
    leap->per_lap =
        transactions == 0
            ? (Usage){0}
            : (Usage){after.xids - before.xids, after.multixacts - before.multixacts,
                      after.members - before.members, after.wal_bytes - before.wal_bytes};
    sample->has_multixacts = leap->per_lap.multixacts > 0;
    for (int i = 0; i < ageing->accounts.count; i++) {
        Ledger *ledger = ageing->accounts.items[i].ledger;
        if (ledger && !ledger->heap->dropped)
            habits_learn(&leap->habits, ageing->arena, ledger, sample);
    }
    for (int i = 0; i < leap->habits.count; i++) {
        const Habit *habit = &leap->habits.items[i];
        if (habit->ledger->heap->of_toast)
            refuse(cluster, habit->changes.items[0]->place, "values that are stored out of line",
                   "simulate the whole run");
        ageing->changes_per_second += habit->per_lap / sample->seconds;
    }
    return true;
}

/* ---- A leap ---- */

/* The row versions that would be left at the end, were the pace to hold. */
static void refuse_unless_it_fits(Ageing *ageing)
{
    Cluster *cluster = ageing->cluster;
    const AgeLeap *leap = &ageing->leap;
    double bytes = 0, limit = (double)cluster->bench.hooks.memory_limit;

    for (int i = 0; i < leap->habits.count; i++) {
        const Habit *habit = &leap->habits.items[i];
        int indexes = habit->ledger->table->definition->indexes.count;
        bool held = habit_is_ahead_of_horizon(habit, cluster->primary->storage->transam);
        int left = habit->action == ROW_LOCKED     ? 0
                   : habit->action == ROW_DELETED  ? -(!held && !habit->aborted)
                   : habit->action == ROW_INSERTED ? held || !habit->aborted
                                                   : held;
        bytes += left * habit->per_lap *
                 (double)(HOST_BYTES_PER_VERSION +
                          sizeof(int64_t) * (habit->ledger->kept + 3 * indexes));
    }
    bytes *= (double)(ageing->end - cluster->director.now) / (double)leap->lap;
    if (limit > 0 && bytes > limit)
        refuse(cluster, cluster->scenario->run.age_place,
               arena_printf(ageing->arena,
                            "this far: its rows would need about %.0f MB of this host's %.0f MB",
                            bytes / 0x1p20, limit / 0x1p20),
               "shorten the age, lower the rate, or give pgsim more memory");
}

/* The sequences move first, so that slow groups draw no value that the stand-in will use. */
static void make_leap(Ageing *ageing, StandIn *stand_in)
{
    Cluster *cluster = ageing->cluster;
    Process *self = &cluster->director;
    Time length = ageing->leap.laps * ageing->leap.lap, due = self->now + length;

    if (due > LONGEST_CLOCK)
        refuse(cluster, cluster->scenario->run.age_place,
               "tables that are still growing after 19 hours", "shorten the age");
    for (int i = 0; i < ageing->sample.sequences.count && ageing->transactions_per_second > 0;
         i++) {
        SequenceUse use = ageing->sample.sequences.items[i];
        use.sequence->next += ageing->leap.laps * (use.end - use.first);
    }
    stand_in_leap(stand_in, self, &ageing->leap);
    while (stand_in_is_busy(stand_in)) {
        process_wait_until(self, self->now + smaller(length, SECOND));
        benchmark_report_progress(&cluster->bench, self);
        review_accounts(ageing, false);
        if (self->now > due + cluster->scenario->run.age / LAGS_IN_THE_AGE)
            refuse(cluster, cluster->scenario->run.age_place,
                   "writes that wait this long for the device or for a lock",
                   "simulate the whole run");
    }
}

/*
 * Each time that the age so far has doubled, looks whether the tables are steady. From then on it
 * leaves out whole rounds of checkpoints and of autovacuum, but for their XIDs, of which it passes
 * no more at a time than vacuums against wraparound can follow.
 */
static void skip_if_steady(Ageing *ageing)
{
    Cluster *cluster = ageing->cluster;
    AgeLeap *leap = &ageing->leap;
    const Settings *settings = &cluster->primary->instance->settings;
    Time now = cluster->director.now, round = settings->checkpoint_timeout * SECOND;

    leap->skipped_laps = 0;
    while (round % (settings->autovacuum_naptime * SECOND) != 0)
        round += settings->checkpoint_timeout * SECOND;
    if (now - ageing->marked_at <
        larger(ageing->steady ? 0 : ageing->marked_at - ageing->began, round))
        return;
    ageing->marked_at = now;
    ageing->steady = tables_are_steady(ageing);
    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        const GroupRun *run = &cluster->groups[i];
        ageing->steady &= !run->threads || run->settling_quota == 0 ||
                          run->transactions > 2 * (int64_t)run->group->clients;
    }

    double most_laps = (double)settings->autovacuum_freeze_max_age /
                       (1 + leap->per_lap.xids + leap->per_lap.multixacts);
    Time rounds =
        (Time)fmin((double)(ageing->end - now), most_laps * (double)leap->lap) / round - 1;
    if (ageing->steady && rounds > 0) {
        leap->skipped_laps = (double)(rounds * round) / (double)leap->lap;
        ageing->end -= rounds * round;
    }
}

static double change_between(double one, double other)
{
    return one == other ? 0 : fabs(one - other) / fmax(one, other);
}

/*
 * A round of autovacuum changes the pace, and perhaps the plans, of clients that search for rows.
 * So they are sampled soon after each, and half way to the next.
 */
static double longest_leap(const Ageing *ageing)
{
    const Settings *settings = &ageing->cluster->primary->instance->settings;
    Time half = settings->autovacuum_naptime * SECOND / 2;
    Time since = ageing->cluster->director.now - ageing->began + half - half / SOON_AFTER_A_ROUND;
    bool searches = false;

    for (int i = 0; i < ageing->leap.habits.count; i++)
        searches |= ageing->leap.habits.items[i].action != ROW_INSERTED &&
                    !habit_is_ahead_of_horizon(&ageing->leap.habits.items[i],
                                               ageing->cluster->primary->storage->transam);
    return searches && settings->autovacuum ? (double)(half - since % half) : INFINITY;
}

static void leap_through_age(Ageing *ageing)
{
    Cluster *cluster = ageing->cluster;
    Process *self = &cluster->director;
    AgeLeap *leap = &ageing->leap;
    StandIn *stand_in = stand_in_start(cluster->primary, self->now, cluster->bench.seed);
    double length = 0;

    /* The first sample only finds the busy groups, whose plans and caches it warms. */
    review_accounts(ageing, false);
    if (!run_sample(ageing))
        return;
    for (bool last = false; !last;) {
        double transactions = ageing->transactions_per_second, changes = ageing->changes_per_second;
        if (!learn_leap(ageing))
            return;
        double change = fmax(change_between(transactions, ageing->transactions_per_second),
                             change_between(changes, ageing->changes_per_second));
        if (change < PACE_CHANGE)
            refuse_unless_it_fits(ageing);
        skip_if_steady(ageing);

        length = fmax(length * fmin(fmax(PACE_CHANGE / change, 0.5), 2),
                      (double)(LEAST_LAPS * leap->lap));
        int64_t laps_left = (ageing->end - LEAST_SETTLING - self->now) / leap->lap - SETTLING_LAPS;
        length = fmin(length, (double)LONGEST_CLOCK);
        leap->laps =
            larger(llround(fmin(length, longest_leap(ageing)) / (double)leap->lap), LEAST_LAPS);
        last = leap->laps + LEAST_LAPS / 2 >= laps_left;
        if (laps_left <= 0)
            return;
        leap->laps = last ? laps_left : leap->laps;
        Time due = self->now + leap->laps * leap->lap;
        make_leap(ageing, stand_in);
        last &= self->now >= due;

        /* The first to search after a leap marks many index entries dead, and is not typical. */
        for (int turn = 0; turn < 2; turn++) {
            resume_groups(ageing, 1);
            if (!rest_groups(ageing, 1))
                return;
        }
    }
}

/* A value that a resting backend had cached could be one that the stand-in uses. */
static void set_sequence_caches(Cluster *cluster, bool cached)
{
    const Schema *schema = &cluster->scenario->schema;

    for (int i = 0; i < schema->sequences.count; i++) {
        const SequenceDefinition *definition = &schema->sequences.items[i];
        SequenceDefinition *uncached = ARENA_NEW(cluster->arena, SequenceDefinition);
        *uncached = *definition;
        uncached->cache = 1;
        catalog_entry_named(&cluster->primary->catalog, definition->name)->sequence->definition =
            cached ? definition : uncached;
    }
}

/* A single transaction that has slept through the age goes on into the measured run. */
static void carry_over(GroupRun *run, Cluster *cluster)
{
    if (run->transactions > 0)
        refuse(cluster, run->group->place,
               "an open transaction whose pg_sleep ends before the age does",
               "lengthen that, or write \\sleep");
    run->awake_from = 0;
    cluster->bench.clients_to_drain -= run->group->clients;
}

void age_by_leaps(Cluster *cluster, HeatClasses heat)
{
    Process *self = &cluster->director;
    Server *server = cluster->primary;
    int groups = cluster->scenario->groups.count;
    Time age = cluster->scenario->run.age;
    Ageing *ageing = ARENA_NEW(cluster->arena, Ageing);

    *ageing = (Ageing){cluster, cluster->arena, .leap.heat = heat,
                       .counts = ARENA_ARRAY(cluster->arena, int64_t, groups),
                       .sample.from_group = ARENA_ARRAY(cluster->arena, bool, groups)};
    for (int i = 0; i < cluster->servers.count; i++)
        cluster->servers.items[i]->clock_offset = 0;
    set_sequence_caches(cluster, false);
    review_accounts(ageing, false);
    for (int i = 0; i < groups; i++)
        if (cluster->groups[i].group->transactions == 1 &&
            group_sleeps_in_transaction(cluster->groups[i].group))
            cluster->groups[i].awake_from = self->now + age;

    connect_first_groups(cluster, true);
    ageing->began = ageing->marked_at = self->now;
    ageing->end = self->now + age;
    for (int i = 0; i < cluster->servers.count; i++)
        checkpointer_start_timer(self, cluster->servers.items[i]->checkpointer, 0, 0);
    autovacuum_start(server, self->now, 0);
    leap_through_age(ageing);

    /* What is left of the age settles the clients. */
    set_sequence_caches(cluster, true);
    for (int i = 0; i < server->catalog.entries.count; i++)
        if (server->catalog.entries.items[i]->table)
            server->catalog.entries.items[i]->table->observer = NULL;
    resume_groups(ageing, INT32_MAX);
    for (Time since = self->now; self->now < ageing->end;)
        wait_a_little(cluster, since, ageing->end);
    for (int i = 0; i < groups; i++)
        if (cluster->groups[i].awake_from)
            carry_over(&cluster->groups[i], cluster);
}
