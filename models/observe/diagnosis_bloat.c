#include "models/observe/diagnosis_bloat.h"

#include <math.h>

/* A transaction is old once it has lasted as long as so many of those that it slows. */
static const double OLD = 20;

/* The share of backends' active time that goes on dead versions, or on waiting behind that. */
static double share_lost(const Evidence *evidence, const Activity *activity, double lost_ns)
{
    const Tally *doing = &evidence->profile->blame[WAIT_LOCK_TRANSACTION].doing;
    double passing = lost_ns / SECOND / run_metric(evidence, "simulated_seconds");
    double waiting =
        activity->by_event[WAIT_LOCK_TRANSACTION] + activity->by_event[WAIT_LOCK_TUPLE];
    double behind_work = 0;

    for (int rank = 0; rank < 2; rank++)
        if (tally_leader(doing, rank).key.whole == HOLDER_RUNNING)
            behind_work = waiting * tally_leader(doing, rank).share;
    return (passing + behind_work * fmin(passing / activity->by_event[NOT_WAITING], 1)) /
           activity->all;
}

static const char *about_worst_table(const Evidence *evidence)
{
    const Table *worst = NULL;

    for (int i = 0; i < evidence->catalog->entries.count; i++) {
        const Table *table = evidence->catalog->entries.items[i]->table;
        if (table && table->dead_version_ns > (worst ? worst->dead_version_ns : 0))
            worst = table;
    }
    if (!worst)
        return "";
    return PHRASE(evidence,
                  " The worst bloat is in %s, which ends with %u pages for %.0f live row%s.",
                  catalog_relation_name(evidence->catalog, worst->relation), worst->heap->blocks,
                  (double)worst->stats.live_rows, worst->stats.live_rows == 1 ? "" : "s");
}

const char *describe_bloat(const Evidence *evidence, const Activity *activity, const char **advice)
{
    const Group *groups = evidence->scenario->groups.items;
    const Metrics *metrics = &evidence->outcome->metrics;
    const BloatLoss *worst = NULL;
    double lost_ns = 0;

    /* The oldest of a crowd of like transactions holds the horizon too, but is not to blame. */
    for (int i = 0; i < evidence->scenario->groups.count; i++) {
        const BloatLoss *loss = &evidence->bloat->by_group[i];
        if (loss->holders.total == 0 || group_is_bystander(evidence, &groups[i]))
            continue;
        double latency_ms = metrics_value(metrics, "group.%s.latency_avg_ms", groups[i].name) -
                            metrics_value(metrics, "group.%s.lag_avg_ms", groups[i].name);
        if (loss->age_sum / loss->holders.total < OLD * latency_ms * MILLISECOND)
            continue;
        lost_ns += loss->holders.total;
        if (!worst || loss->holders.total > worst->holders.total)
            worst = loss;
    }
    double share = worst ? share_lost(evidence, activity, lost_ns) : 0;
    if (share < WORTH_SAYING)
        return NULL;

    TallyKey holder = tally_leader(&worst->holders, 0).key;
    *advice = holder.part == HOLD_PREPARED
                  ? "An earlier COMMIT PREPARED would help. Until then neither pruning nor VACUUM "
                    "can remove those versions."
                  : "Ending that transaction sooner would help. Until then neither pruning nor "
                    "VACUUM can remove those versions.";
    return PHRASE(evidence,
                  "%s keeps dead row versions from being removed, and passing over them costs "
                  "backends %.0f%% of their active time.%s",
                  holder.part == HOLD_PREPARED
                      ? "A prepared transaction"
                      : PHRASE(evidence, "An %s of the group %s",
                               holder.part == HOLD_BY_XID ? "open transaction"
                               : holder.part == HOLD_BY_FEEDBACK
                                   ? "old snapshot, through hot_standby_feedback,"
                                   : "old snapshot",
                               groups[holder.whole].name),
                  100 * fmin(share, 1), about_worst_table(evidence));
}
