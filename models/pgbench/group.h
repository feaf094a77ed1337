/* A group of clients is one pgbench process. This is its command line, as plain data. */
#pragma once

#include "models/language/script.h"

typedef enum ServerRole { SERVER_PRIMARY, SERVER_STANDBY } ServerRole;

typedef struct Group {
    const char *name;
    Place place;
    ServerRole server;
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
    bool tcp;         /* over the loopback interface, in place of a Unix socket */
    bool remote;      /* pgbench runs on another machine */
    Time round_trip;  /* of a remote group's network */
    bool per_command; /* report each command's latency, as -r does */
    Program program;
} Group;

/* Such a group takes no part in pilots or in settling. */
static inline bool group_is_event(const Group *group)
{
    return group->start_at > 0 || group->transactions == 1;
}
