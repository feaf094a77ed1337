#include "tools/server/calibrate.h"

#include "results/record/text.h"
#include "tools/server/interrupt.h"
#include "tools/server/measure.h"
#include "tools/server/probes/probe.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <sched.h>
#include <string.h>

#define RUNS_PATH BUILT_IN "scenarios/calibration/pgbench.yaml"
#define ONE_COMMAND_RUN "constant"
#define OWN_PLACE ((Place){"pgsim calibrate", 0})
/* How closely the simulation of a run is expected to match it, if the repeats agree. */
#define MODEL_TOLERANCE 0.04
/* The load average, for each CPU, from which others' work shows in the timings. */
#define NOTICEABLE_LOAD 0.25
/* The fit cannot leave a bound at which it starts. */
#define LEAST_START_OF_A_SLOWDOWN 1.1
#define SLOWDOWN_PRIOR_FACTOR 1.15
/* Of the time limit. The fit needs the rest. */
#define SHARE_FOR_REAL_RUNS 0.65

/* Clients that meet make a run noisy, where one alone shows its speed at once. */
enum { TRANSACTIONS_PER_CLIENT = 600, MOST_TRANSACTIONS = 6000 };
enum { SPEED_STEPS = 3, FIT_STEPS = 7, PROCESSES_TO_FILL_CACHE = 32 };

/* Costs that the runs tell apart, or nearly: those that follow the processor's speed, and others.
 */
static const char *const processor_costs[] = {
    "message",           "transaction",  "client_meta_command",
    "executor_start",    "parse",        "plan",
    "plan_range",        "plan_modify",  "plan_trivial",
    "extended_protocol", "modify_start", "update_start",
    "index_fetch",       "row_send",     "row_sort",
    "foreign_key_check", "cache_refill", "refill_work",
    "memory_refill",     "latch_signal", "semaphore_sleep"};
static const char *const other_costs[] = {"cache_processes", "wakeup_latency", "deep_idle_after",
                                          "device_flush",    "device_request", "wakeup_interrupt",
                                          "wakeup_lines"};

/* Costs that always come together, and so keep their proportions. */
static const struct {
    const char *name, *costs[8];
} shared_factors[] = {
    {"lookups", {"scan_start", "btree_search", "buffer_lookup"}},
    {"scanned_rows", {"row_scan", "btree_entry", "tuple_visit"}},
    {"written_rows", {"row_form", "row_copy", "tuple_write", "btree_insert", "wal_record"}},
    {"connections", {"process_fork", "backend_start", "backend_exit"}},
};

typedef struct Calibrator {
    Arena *arena;
    Calibration *calibration;
    Topology topology;
    Files *files;
    Plan *plan;
    Cluster *cluster;
    cpu_set_t allowed;
    int cores; /* to which the real runs are confined */
    Time start;
    Error *error;
} Calibrator;

static void PRINTF_LIKE(2, 3) say(const Calibrator *self, const char *format, ...)
{
    int seconds = (int)((probe_clock() - self->start) / SECOND);
    FORMATTED(text, format);
    fprintf(self->calibration->progress, "%d:%02d %s\n", seconds / 60, seconds % 60, text);
}

static bool start_profile(Calibrator *self)
{
    const Installation *installation = &self->calibration->installations->items[0];
    MachineProfile machine;

    if (!machine_read(self->arena, self->files, NULL, &machine, &(Sentences){0}, self->error))
        return false;
    machine.name = "calibrated";
    topology_apply(&self->topology, &machine);

    Profile *profile = self->calibration->profile = profile_create(self->arena, &machine);
    profile->comment = "Written by `pgsim calibrate`. Each cost says how it was obtained.";
    profile->description = arena_printf(self->arena, "%s, with PostgreSQL %s",
                                        self->topology.processor, installation->version);
    say(self, "%s (%s)", machine_summary(self->arena, &machine), profile->description);
    if (kernel_number("/proc/loadavg") > NOTICEABLE_LOAD * machine.threads)
        say(self, "note: this host has been busy, and other work makes every cost look higher");
    return true;
}

static bool run_probes(const Calibrator *self)
{
    Probes probes = {self->calibration->profile, &self->topology, self->cluster->workspace->folder};

    say(self, "timing the processors and memory");
    probe_processor(&probes);
    probe_memory(&probes);
    say(self, "timing the kernel, and the storage under %s", g_get_tmp_dir());
    return interrupt_check(self->error) && probe_kernel(&probes, self->error) &&
           probe_storage(&probes, self->error);
}

static bool read_runs(Calibrator *self)
{
    const Calibration *calibration = self->calibration;
    Overrides overrides = {0};

    overrides_add_text(self->arena, &overrides, "postgres.version",
                       calibration->installations->items[0].release->name, OWN_PLACE);
    overrides_add_text(self->arena, &overrides, "run.duration",
                       quantity_text(self->arena, (double)calibration->run_length, DIMENSION_TIME),
                       OWN_PLACE);
    self->plan = plan_from_file(RUNS_PATH, &overrides, self->error);
    return self->plan && measure_check(calibration->installations, self->plan, self->error);
}

/* On the machine as the probes found it, and only as long as its speed needs to show. */
static const Node *simulated_twin(const Calibrator *self, int position, double tps)
{
    Arena *arena = self->arena;
    MachineProfile machine = self->calibration->profile->machine;
    const Node *tree = fit_scenario(arena, self->plan, position, self->error);
    if (!tree)
        return NULL;

    const Node *clients = node_get(node_get(tree, "workload")->entries.items[0].value, "clients");
    double transactions =
        fmin(TRANSACTIONS_PER_CLIENT * g_ascii_strtod(clients->text, NULL), MOST_TRANSACTIONS);
    const char *duration = arena_printf(arena, "%.0fms", ceil(transactions / tps * 1000));
    machine.sockets = 1;
    machine.cores = machine.threads = self->cores;
    tree = node_with(arena, tree, "machine", machine_tree(arena, &machine));
    const Node *run = node_get(tree, "run");
    run = node_with(arena, run, "duration", node_text(arena, duration, OWN_PLACE));
    return node_with(arena, tree, "run", run);
}

static const char *name_of(const Calibrator *self, int position)
{
    return arena_copy_text(self->arena, sweep_value(&self->plan->sweep, position, 0)->datum.text);
}

/* Of one run's mean, as a share. A few repeats say little of their own, so all runs are pooled. */
static double pooled_noise(const double *rates, int runs, int repeats)
{
    double sum = 0;

    for (int run = 0; run < runs && repeats > 1; run++)
        sum += gsl_stats_variance(&rates[run], runs, repeats) /
               pow(fmax(gsl_stats_mean(&rates[run], runs, repeats), 1), 2);
    return sqrt(sum / runs / repeats);
}

/* No throughput tells pgbench's work from the server's, but its own CPU time does. */
static void set_client_cost(Profile *profile, double client_ns)
{
    const Costs *costs = &profile->machine.costs;
    double kernel_ns = costs->socket_send + costs->socket_receive + costs->system_call +
                       costs->wakeup_call + costs->sleep_call + costs->context_switch;

    profile_set(profile, "client_command", client_ns - kernel_ns,
                "measured: pgbench's CPU time for SELECT 1, less its socket's and its switch's");
}

static bool measure_round(Calibrator *self, int round, double *rates, double *client_ns)
{
    const Calibration *calibration = self->calibration;
    int runs = sweep_size(&self->plan->sweep), all = runs * calibration->repeats;

    for (int position = 0; position < runs; position++) {
        /* Two cores show all that the runs are for, so a large host takes no longer. */
        cpu_set_t cpus;

        CPU_ZERO(&cpus);
        CPU_SET(self->topology.home, &cpus);
        if (self->topology.same_socket >= 0)
            CPU_SET(self->topology.same_socket, &cpus);
        sched_setaffinity(0, sizeof cpus, &cpus);
        self->cores = CPU_COUNT(&cpus);

        Outcome *outcome = measure_once(self->cluster, calibration->installations, self->plan,
                                        position, round, self->error);
        sched_setaffinity(0, sizeof self->allowed, &self->allowed);
        if (!outcome)
            return false;

        int done = round * runs + position + 1;
        rates[position] = metrics_value(&outcome->metrics, "tps");
        if (strcmp(name_of(self, position), ONE_COMMAND_RUN) == 0)
            *client_ns = metrics_value(&outcome->metrics, "group.main.client_cpu_seconds") *
                         SECOND / metrics_value(&outcome->metrics, "transactions");
        outcome_destroy(outcome);
        say(self, "pgbench %d of %d: %s, %s tps", done, all, name_of(self, position),
            number_rounded(rates[position]).text);
        if (calibration->between_runs &&
            !calibration->between_runs(calibration->context, (double)done / all, self->error))
            return false;
    }
    return true;
}

static bool has_time_for_round(const Calibrator *self, Time began, int rounds_done)
{
    Time limit = self->calibration->time_limit, now = probe_clock();

    return !limit || rounds_done == 0 ||
           now + (now - began) / rounds_done <=
               self->start + (Time)(SHARE_FOR_REAL_RUNS * (double)limit);
}

/* In rounds, so that a slow spell of the host does not fall on all the repeats of one run. */
static bool measure_runs(Calibrator *self)
{
    int runs = sweep_size(&self->plan->sweep), repeats = self->calibration->repeats, round = 0;
    double *rates = ARENA_ARRAY(self->arena, double, runs *repeats);
    double *client_ns = ARENA_ARRAY(self->arena, double, repeats);
    Time began = probe_clock();

    for (; round < repeats && has_time_for_round(self, began, round); round++)
        if (!measure_round(self, round, &rates[round * runs], &client_ns[round]))
            return false;
    if (round < repeats)
        say(self, "note: there is time for only %d of %d rounds; --repeats lifts the limit", round,
            repeats);
    set_client_cost(self->calibration->profile, probe_median(client_ns, round));

    /* `rates` holds one round of all the runs after another. */
    double noise = pooled_noise(rates, runs, round);

    if (round > 1)
        say(self, "the repeats put each run's mean within about %.0f%%", 100 * noise);
    for (int position = 0; position < runs; position++) {
        double tps = gsl_stats_mean(&rates[position], runs, round);
        FitCell cell = {name_of(self, position), simulated_twin(self, position, fmax(tps, 1)),
                        "tps", .measured = {tps, hypot(noise, MODEL_TOLERANCE)}};

        if (!cell.scenario)
            return false;
        VECTOR_ADD(self->arena, self->calibration->fit.cells) = cell;
    }
    return true;
}

static bool measure_host(Calibrator *self)
{
    if (sched_getaffinity(0, sizeof self->allowed, &self->allowed) != 0)
        return error_failure(self->error, "cannot tell which CPUs pgsim may use");
    self->cluster = cluster_create(self->error);

    bool done = self->cluster && run_probes(self) && measure_runs(self);
    sched_setaffinity(0, sizeof self->allowed, &self->allowed);
    cluster_destroy(self->cluster);
    return done;
}

/* On a larger host the runs leave most cores idle, and the probe's figure stands. */
static void add_all_cores_slowdown(const Calibrator *self)
{
    const MachineProfile *machine = &self->calibration->profile->machine;
    if (self->cores == 1 || self->cores < machine->cores)
        return;

    Unknown *unknown =
        &fit_add_cost(&self->calibration->fit, machine, "all_cores_slowdown")->unknown;
    unknown->start = fmax(unknown->start, LEAST_START_OF_A_SLOWDOWN);
    unknown->prior_factor = SLOWDOWN_PRIOR_FACTOR;
}

/*
 * One factor is quick to fit. It saves the full fit its longest steps, and a cost that the runs do
 * not determine then keeps its proportion to the others.
 */
static bool fit_speed(const Calibrator *self)
{
    Profile *profile = self->calibration->profile;
    Fit fit = self->calibration->fit;
    VECTOR(const char *) names = {0};

    for (int i = 0; i < LENGTH_OF(processor_costs); i++)
        VECTOR_ADD(self->arena, names) = processor_costs[i];
    for (int i = 0; i < LENGTH_OF(shared_factors); i++)
        for (const char *const *name = shared_factors[i].costs; *name; name++)
            VECTOR_ADD(self->arena, names) = *name;
    VECTOR_ADD(self->arena, names) = NULL;

    fit.max_steps = SPEED_STEPS;
    fit_add_cost_factor(&fit, &profile->machine, "speed", names.items);
    say(self, "fitting the processor's speed to those runs");
    if (!fit_run(&fit, self->error))
        return false;
    profile_take_fit(profile, &fit, "the runs");
    say(self, "its work takes %.2g times as long as the default profile's",
        fit.solution.estimates[0].value);
    return true;
}

static bool fit_costs(const Calibrator *self)
{
    Fit *fit = &self->calibration->fit;
    Profile *profile = self->calibration->profile;

    for (int i = 0; i < LENGTH_OF(processor_costs); i++)
        fit_add_cost(fit, &profile->machine, processor_costs[i]);
    for (int i = 0; i < LENGTH_OF(other_costs); i++)
        fit_add_cost(fit, &profile->machine, other_costs[i]);
    for (int i = 0; i < LENGTH_OF(shared_factors); i++)
        fit_add_cost_factor(fit, &profile->machine, shared_factors[i].name,
                            shared_factors[i].costs);
    add_all_cores_slowdown(self);
    /* It has little effect, and so little slope, until some run's processes overflow the cache. */
    fit_add_cost(fit, &profile->machine, "process_footprint")->unknown.start =
        profile->machine.costs.cache_size / PROCESSES_TO_FILL_CACHE;
    if (self->calibration->time_limit)
        fit->seconds_for_slopes =
            time_in_seconds(larger(self->start + self->calibration->time_limit - probe_clock(), 1));
    say(self, "fitting %d parameters from there", fit->parameters.count);
    if (!fit_run(fit, self->error))
        return false;
    profile_take_fit(profile, fit, arena_printf(self->arena, "%d pgbench runs", fit->cells.count));
    return true;
}

bool calibrate(Arena *arena, Calibration *calibration, Error *error)
{
    Calibrator self = {
        arena,         calibration, topology_read(arena), files_create(), .start = probe_clock(),
        .error = error};

    calibration->fit = (Fit){.arena = arena,
                             .workers = calibration->workers,
                             .max_steps = FIT_STEPS,
                             .progress = calibration->progress};
    bool done = read_runs(&self) && start_profile(&self) && measure_host(&self) &&
                fit_speed(&self) && fit_costs(&self);
    if (done) {
        for (int i = 0; i < COST_COUNT; i++)
            if (!calibration->profile->sources[i])
                calibration->profile->sources[i] = "estimate: the default profile's value";
        say(&self, "done");
    }
    plan_destroy(self.plan);
    files_destroy(self.files);
    return done;
}
