#include "models/observe/bloat_profile.h"

#include "models/pgbench/client.h"

/* The group's dead_version_ns. Sets `holder` if one of its backends holds the horizon. */
static Time survey(const GroupRun *run, const HorizonView *view, const Session **holder)
{
    Time spent = 0;

    for (int i = 0; run->threads && i < run->group->threads; i++) {
        for (int j = 0; j < run->threads[i].client_count; j++) {
            const Session *session = &run->threads[i].clients[j].connection.session;
            if (!session->accessor.xact)
                continue;
            spent += session->accessor.dead_version_ns;
            if (xact_holds_horizon(session->accessor.xact, view) &&
                (!*holder || session->transaction_start < (*holder)->transaction_start))
                *holder = session;
        }
    }
    return spent;
}

static void look(void *context, Time now)
{
    BloatProfile *profile = context;
    const Cluster *cluster = profile->cluster;
    int groups = cluster->scenario->groups.count;
    HorizonView view = horizon_peek(profile->server->storage->transam);
    const Session *holder = NULL;

    if (view.horizon != profile->horizon)
        profile->horizon_since = now;
    profile->horizon = view.horizon;
    for (int i = 0; i < groups; i++) {
        BloatLoss *loss = &profile->by_group[i];
        const GroupRun *run = &cluster->groups[i];
        /* The primary's transactions run on a standby too, whose snapshots count only by feedback.
         */
        bool may_hold = run->server == profile->server ||
                        (run->server == cluster->primary ? view.is_running : view.by_feedback);
        Time spent = may_hold ? survey(run, &view, &holder) : loss->seen;
        loss->fresh = spent - loss->seen;
        loss->seen = spent;
    }
    if (!holder && !(view.is_running && view.any_prepared))
        return;

    HoldKind kind = !holder                             ? HOLD_PREPARED
                    : view.is_running                   ? HOLD_BY_XID
                    : holder->server != profile->server ? HOLD_BY_FEEDBACK
                                                        : HOLD_BY_SNAPSHOT;
    Time age = now - (holder ? holder->transaction_start : profile->horizon_since);
    for (BloatLoss *loss = profile->by_group; loss < profile->by_group + groups; loss++) {
        if (loss->fresh > 0) {
            tally_add(&loss->holders, holder ? holder->options.group : 0, kind,
                      (double)loss->fresh);
            loss->age_sum += (double)age * (double)loss->fresh;
        }
    }
}

BloatProfile *bloat_profile_start(const Cluster *cluster, const Server *server, WaitProfile *waits)
{
    BloatProfile *profile = ARENA_NEW(cluster->arena, BloatProfile);
    HorizonView view = horizon_peek(server->storage->transam);
    const Session *holder = NULL;

    profile->cluster = cluster;
    profile->server = server;
    profile->by_group = ARENA_ARRAY(cluster->arena, BloatLoss, cluster->scenario->groups.count);
    for (int i = 0; i < cluster->scenario->groups.count; i++)
        profile->by_group[i].seen = survey(&cluster->groups[i], &view, &holder);
    waits->also_look = look;
    waits->also_context = profile;
    return profile;
}
