/* One point of a scenario, as plain data: everything that a simulation needs. */
#pragma once

#include "models/config/release.h"
#include "models/config/settings.h"
#include "models/machine/profile.h"
#include "models/pgbench/group.h"

typedef struct RunPlan {
    bool warm;
    Time age;
    Place age_place;
    bool whole_cycle; /* it stands for all of a checkpoint cycle, as a warm run with no age does */
    Time duration;    /* 0 if every group that is not idle has `transactions` */
    double precision; /* as a fraction; 0 to run to the end */
    Time progress;    /* the timeline's interval; 0 to let the run choose one */
    bool exact;       /* keep every event in strict time order, and make no approximation */
    uint64_t seed;
    bool shadows;                 /* also follow caches of other sizes */
    VECTOR(int64_t) shadow_sizes; /* of the pools, ascending; none to let the run choose */
} RunPlan;

/* A hot standby that streams from the scenario's server. */
typedef struct StandbyPlan {
    Mechanisms mechanisms;
    Settings settings;
    const MachineProfile *machine; /* NULL for a second one like the primary's */
    Time round_trip;
    bool synchronous;
    /*
     * A group has `replay: on`. The scenario's own settings and its plain metrics are then the
     * standby's, and the primary only feeds it.
     */
    bool is_subject;
} StandbyPlan;

typedef struct Scenario {
    const Release *release;
    Mechanisms mechanisms;
    Settings settings; /* after settings_resolve */
    MachineProfile machine;
    const StandbyPlan *standby; /* or NULL */
    int64_t scale;              /* 0 if there are no pgbench tables */
    Schema schema;
    RunPlan run;
    VECTOR(Group) groups;
} Scenario;
