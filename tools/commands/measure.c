#include "tools/server/measure.h"
#include "results/record/average.h"
#include "results/store/store.h"
#include "tools/cli/output.h"
#include "tools/cli/real_server.h"
#include "tools/cli/simulate.h"
#include "tools/input/machine/machine.h"
#include "tools/runner/host.h"
#include "tools/runner/record.h"
#include "tools/server/interrupt.h"
#include "tools/server/topology.h"

#include <unistd.h>

typedef struct Session {
    const Arguments *arguments;
    Installations installations;
    Plan *plan;
    bool adopted_release;
    MachineProfile host;
    Cluster *cluster;
    Store *store;
    Writer *writer; /* made for the first run, so that an early failure prints nothing */
} Session;

static Outcome *measure_repeat(const Session *session, const Run *run, int repeat, Error *error)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "measuring point %d of %d, run %d of %d\n", run->position + 1,
                sweep_size(run->sweep), repeat + 1, run->repeats);
    return measure_once(session->cluster, &session->installations, session->plan, run->position,
                        repeat, error);
}

static bool measure_repeats(const Session *session, Run *run, Error *error)
{
    Outcome **outcomes = ARENA_ARRAY(run->arena, Outcome *, run->repeats);
    int done = 0;

    while (done < run->repeats && (outcomes[done] = measure_repeat(session, run, done, error)))
        done++;
    if (done == run->repeats)
        run->outcome = done == 1 ? g_steal_pointer(&outcomes[0]) : outcome_average(outcomes, done);
    for (int i = 0; i < done; i++)
        outcome_destroy(outcomes[i]);
    return run->outcome != NULL;
}

static Run *describe_point(const Session *session, int position, Error *error)
{
    g_autoptr(Point) point = plan_point(session->plan, position, 0, error);
    if (!point)
        return NULL;

    Run *run = record_create(&session->plan->sweep, position, point);

    run->machine = machine_summary(run->arena, &session->host);
    /* The readers' notes say what the simulator leaves out, which a real server does not. */
    run->notes.count = 0;
    if (session->adopted_release)
        VECTOR_ADD(run->arena, run->notes) = arena_printf(
            run->arena,
            "the scenario names no release; to simulate this one, add --set postgres.version=%s",
            run->release);
    return run;
}

static bool measure_position(Session *session, int position, Error *error)
{
    g_autoptr(Run) run = describe_point(session, position, error);
    Error failure = {0};

    if (!run)
        return false;
    if (!measure_repeats(session, run, &failure)) {
        if (!interrupt_check(error))
            return false;
        command_note_setback(session->arguments, &failure);
        return true;
    }
    if (!session->writer)
        session->writer = writer_create(session->arguments->format, stdout, stderr);
    writer_add(session->writer, run);
    return !session->store || store_add(session->store, run, error);
}

static bool measure_scenario(const Arguments *arguments, Error *error)
{
    Session session = {.arguments = arguments};
    bool done =
        real_server_installations(arguments, &session.installations, error) &&
        (session.plan =
             real_server_plan(arguments, arguments->operands.items[0], (Overrides){0},
                              &session.installations, &session.adopted_release, error)) &&
        measure_check(&session.installations, session.plan, error) &&
        outputs_check(arguments, error) &&
        (arguments->no_store || (session.store = store_open(arguments->db, STORE_WRITE, error))) &&
        (session.cluster = cluster_create(error));

    if (done) {
        Arena *arena = session.plan->arena;
        Sweep *sweep = &session.plan->sweep;
        Topology topology = topology_read(arena);
        g_autofree char *unique = g_uuid_string_random();

        sweep->measured = true;
        sweep->key = arena_copy_text(arena, unique);
        sweep->version = PGSIM_VERSION;
        sweep->build = host_build_id(arena);
        sweep->command =
            arena_printf(arena, "pgsim %s", simulate_words(&command_measure, session.arguments));
        session.host.name = topology.processor;
        topology_apply(&topology, &session.host);
    }
    for (int position = 0; done && position < sweep_size(&session.plan->sweep); position++)
        done = measure_position(&session, position, error);
    cluster_destroy(session.cluster);
    store_close(session.store);
    /* The points that came before a failure are results all the same. */
    if (session.writer)
        done = writer_finish(session.writer, done ? error : &(Error){0}) && done;
    plan_destroy(session.plan);
    return done;
}

const Subcommand command_measure = {
    .name = "measure",
    .summary = "run a scenario on a throw-away real server",
    .usage = "SCENARIO.yaml",
    .details =
        "The server lives in a new folder under $TMPDIR, listens only on a Unix socket there, and\n"
        "is removed afterwards. Its runs are stored as measured, ready for `pgsim compare`.\n"
        "To sweep over releases, give a --bindir for each.\n",
    .example = "pgsim measure sweep.yaml --bindir /usr/lib/postgresql/17/bin",
    .options = (const Option[]){BINDIR_OPTION, {0}},
    .takes = TAKES_ALL & ~TAKES_WORKERS,
    .min_operands = 1,
    .max_operands = 1,
    .run = measure_scenario,
};
