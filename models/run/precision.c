#include "models/run/precision.h"

#include <math.h>

enum { LEAST_STRETCHES = 32, LEAST_TRANSACTIONS_PER_CLIENT = 20, LEAST_CYCLES_SEEN = 3 };

/* Something that a writing workload meets every `period`, next after `first`. */
static bool is_yet_to_be_seen(const Cluster *cluster, double first_seconds, double period_seconds)
{
    double elapsed = time_in_seconds(cluster->director.now - cluster->bench.zero);
    return first_seconds < time_in_seconds(cluster->scenario->run.duration) &&
           elapsed < first_seconds + (LEAST_CYCLES_SEEN - 1) * period_seconds;
}

static bool timer_is_yet_to_be_seen(const Cluster *cluster, double period_seconds)
{
    double age = time_in_seconds(cluster->scenario->run.age);
    return is_yet_to_be_seen(cluster, period_seconds - fmod(age, period_seconds), period_seconds);
}

/* By the pages' age, or sooner by their number, which has been growing since the server started. */
static double seconds_to_write_back(const Cluster *cluster)
{
    double share = page_cache_dirty_share(cluster->primary->instance->machine->page_cache);
    return fmin(cluster->scenario->machine.costs.dirty_expire / SECOND,
                time_in_seconds(cluster->director.now) / share -
                    time_in_seconds(cluster->bench.zero));
}

static bool eviction_is_yet_to_be_seen(const Cluster *cluster, const Reading *first,
                                       const Reading *last)
{
    const BufferPool *pool = cluster->subject->storage->pool;
    double seconds = time_in_seconds(last->time - first->time);
    int64_t unused = pool->size - buffer_pool_used(pool);
    int64_t taken = last->stats.buffers_alloc - first->stats.buffers_alloc;

    return unused > 0 && taken > 0 &&
           is_yet_to_be_seen(cluster, seconds * (1 + (double)unused / (double)taken), 0);
}

static bool writing_has_more_in_store(const Cluster *cluster, const Reading *first,
                                      const Reading *last)
{
    const Scenario *scenario = cluster->scenario;
    const Settings *settings = &scenario->settings;
    const Costs *costs = &scenario->machine.costs;
    const Wal *wal = cluster->primary->storage->wal;
    double seconds = time_in_seconds(last->time - first->time);
    double wal_rate = (double)(last->stats.wal_bytes - first->stats.wal_bytes) / seconds;
    if (wal_rate <= 0)
        return false;

    double cycle_bytes = (double)wal_checkpoint_segments(wal) * WAL_SEGMENT_BYTES;
    bool checkpointed = last->stats.checkpoints_req > first->stats.checkpoints_req;
    double first_by_wal =
        checkpointed ? cycle_bytes / wal_rate
                     : seconds + (cycle_bytes - (double)wal_bytes_since_redo(wal)) / wal_rate;
    double expiry = (costs->dirty_expire + costs->writeback_interval) / SECOND;

    return is_yet_to_be_seen(cluster, first_by_wal, cycle_bytes / wal_rate) ||
           timer_is_yet_to_be_seen(cluster, (double)settings->checkpoint_timeout) ||
           (settings->autovacuum &&
            timer_is_yet_to_be_seen(cluster, (double)settings->autovacuum_naptime)) ||
           (!scenario->machine.tmpfs &&
            is_yet_to_be_seen(cluster, seconds_to_write_back(cluster), expiry));
}

bool precision_is_reached(const Cluster *cluster, const Samples *samples)
{
    const Reading *first = &samples->readings[0];
    const Reading *last = &samples->readings[samples->count - 1];
    int64_t transactions = 0;

    if (cluster->scenario->run.precision <= 0 || samples->count <= LEAST_STRETCHES ||
        cluster->bench.transactions_wanted > 0)
        return false;
    for (int i = 0; i < cluster->scenario->groups.count; i++) {
        const GroupRun *run = &cluster->groups[i];
        int64_t done = run->stats.latency.count;
        if (run->group->start_at > 0 ||
            (!run->group->idle &&
             done < (int64_t)LEAST_TRANSACTIONS_PER_CLIENT * run->group->clients))
            return false;
        transactions += done;
    }
    /* Lag, conflicts and feedback build up while throughput stays as it is. */
    if (cluster->standby && last->replay.replayed_bytes + last->replay.lag_bytes >
                                first->replay.replayed_bytes + first->replay.lag_bytes)
        return false;

    double tps = (double)transactions / time_in_seconds(last->time - first->time);
    return samples_half_width(samples, cluster, RATIO_TPS, ALL_GROUPS) <=
               cluster->scenario->run.precision * tps &&
           samples_are_steady(samples, cluster) &&
           !eviction_is_yet_to_be_seen(cluster, first, last) &&
           !writing_has_more_in_store(cluster, first, last);
}
