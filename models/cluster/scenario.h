/* One point of a scenario, as plain data: everything that a simulation needs. */
#pragma once

#include "models/config/release.h"
#include "models/config/settings.h"
#include "models/language/script.h"
#include "models/machine/profile.h"

/* One pgbench process. */
typedef struct Group {
    const char *name;
    Place place;
    int clients;
    int threads; /* at most `clients` */
    Protocol protocol;
    int64_t transactions; /* for each client; 0 to run until the run's duration is over */
    double rate;          /* for the whole group, a second; 0 for no limit */
    Time latency_limit;   /* 0 for none */
    Time start_at;
    bool connect;     /* a new connection for each transaction */
    bool idle;        /* the clients connect and send nothing */
    bool pin;         /* each client's backend shares one CPU with its thread */
    bool remote;      /* pgbench runs on another machine */
    Time round_trip;  /* of a remote group's network */
    bool replay;      /* the server is a standby, and its startup process redoes these scripts */
    bool per_command; /* report each command's latency, as -r does */
    Program program;
} Group;

typedef struct RunPlan {
    bool warm;
    Time age;
    bool whole_cycle; /* it is warm and has no age, so it stands for all of a checkpoint cycle */
    Time duration;    /* 0 if every group that is not idle has `transactions` */
    double precision; /* as a fraction; 0 to run to the end */
    Time progress;    /* the timeline's interval; 0 to let the run choose one */
    bool exact;       /* keep every event in strict time order, and make no approximation */
    uint64_t seed;
    bool shadows;                 /* also follow caches of other sizes */
    VECTOR(int64_t) shadow_sizes; /* of the pools, ascending; none to let the run choose */
} RunPlan;

typedef struct Scenario {
    const Release *release;
    Mechanisms mechanisms;
    Settings settings; /* after settings_resolve */
    MachineProfile machine;
    int64_t scale; /* 0 if there are no pgbench tables */
    Schema schema;
    RunPlan run;
    VECTOR(Group) groups;
} Scenario;
