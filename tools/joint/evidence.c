#include "tools/joint/evidence.h"

#include "tools/fit/batch.h"
#include "tools/fit/fit.h"
#include "tools/study/published.h"

#include <math.h>
#include <string.h>

/* What a parameter may need of a cell, in the order of Trait. */
#define TRAIT_NAMES \
    "tcp|remote|planning|connecting|pgxact|snapshots|crowd|writes|reads|waits|device|rows"
typedef enum Trait {
    TRAIT_TCP,
    TRAIT_REMOTE,
    TRAIT_PLANNING,
    TRAIT_CONNECTING,
    TRAIT_PGXACT,
    TRAIT_SNAPSHOTS, /* which have to scan what others have written */
    TRAIT_CROWD,
    TRAIT_WRITES,
    TRAIT_READS,
    TRAIT_WAITS,
    TRAIT_DEVICE, /* it reads from one */
    TRAIT_ROWS,   /* its statements are long, as those are that pass many rows */
} Trait;

static const double NOTABLE_SHARE = 0.02, LONG_STATEMENT_US = 50;

static unsigned traits_of_scenario(const Scenario *scenario)
{
    bool pgxact = scenario->mechanisms.snapshot == SNAPSHOT_PGXACT;
    unsigned traits = pgxact << TRAIT_PGXACT | pgxact << TRAIT_SNAPSHOTS;

    foreach (const Group, group, scenario->groups)
        if (!group->idle)
            traits |= (group->tcp || group->remote) << TRAIT_TCP | group->remote << TRAIT_REMOTE |
                      (group->protocol != PROTOCOL_PREPARED) << TRAIT_PLANNING |
                      group->connect << TRAIT_CONNECTING | (group->clients > 1) << TRAIT_CROWD;
    return traits;
}

static unsigned traits_of_run(const Metrics *metrics)
{
    bool writes = metrics_value(metrics, "xids") > 0;
    double running =
        metrics_value(metrics, "active.cpu") + metrics_value(metrics, "active.run_queue");
    double cpu_us = 1e6 * metrics_value(metrics, "active_backends") *
                    metrics_value(metrics, "active.cpu") / metrics_value(metrics, "tps");

    return writes << TRAIT_WRITES | writes << TRAIT_SNAPSHOTS |
           (metrics_value(metrics, "heap_blks_read") > 0) << TRAIT_READS |
           (running < 1 - NOTABLE_SHARE) << TRAIT_WAITS |
           (metrics_value(metrics, "device_read_bytes") > 0) << TRAIT_DEVICE |
           (!writes && cpu_us > LONG_STATEMENT_US) << TRAIT_ROWS;
}

static int machine_number(Evidence *evidence, const MachineProfile *machine)
{
    const char *shape = arena_printf(evidence->arena, "%d sockets, %d cores, %d threads",
                                     machine->sockets, machine->cores, machine->threads);

    for (int i = 0; i < evidence->machines.count; i++)
        if (strcmp(evidence->machines.items[i], shape) == 0)
            return i;
    VECTOR_ADD(evidence->arena, evidence->machines) = shape;
    return evidence->machines.count - 1;
}

static bool add_witness(Evidence *evidence, Witness witness, Error *error)
{
    Plan *plan = witness.study->plan;
    int position = cell_position(evidence->arena, witness.cell, &plan->sweep, error);
    g_autoptr(Point) point = position >= 0 ? plan_point(plan, position, 0, error) : NULL;
    if (!point)
        return false;

    /* The point's tree goes with it. The machine's own is kept, to be derived again. */
    const Node *machine = node_get(point->tree, "machine");
    if (!machine || machine->kind == NODE_TEXT)
        machine = node_with(point->arena, NULL, "base",
                            machine ? machine : node_text(point->arena, "default", (Place){0}));
    witness.machine_keys = tree_parse(evidence->arena, tree_write(evidence->arena, machine),
                                      study_path(witness.study, "scenario.yaml"), error);
    witness.scenario = fit_scenario(evidence->arena, plan, position, error);
    witness.traits = traits_of_scenario(&point->scenario);
    VECTOR_ADD(evidence->arena, evidence->witnesses) = witness;
    return witness.scenario && witness.machine_keys;
}

bool evidence_add(Evidence *evidence, const char *name, Error *error)
{
    Study *study = study_open(name, error);
    if (!study)
        return false;
    VECTOR_ADD(evidence->arena, evidence->studies) = study;
    if (!study->joint_fit)
        return true;

    Overrides overrides = {0};
    MachineProfile machine;
    foreach_entry (entry, study->joint_fit)
        VECTOR_ADD(study->arena, overrides) =
            override_make(study->arena, entry->key, entry->value, entry->place);
    study->plan = plan_from_tree(study->scenario, &overrides, error);
    if (!study->plan ||
        !machine_read(study->arena, study->files, node_get(study->scenario, "machine"), &machine,
                      &(Sentences){0}, error))
        return false;

    int first = evidence->witnesses.count, number = machine_number(evidence, &machine);
    foreach (const Cell, cell, study->cells)
        if (cell->role == ROLE_FIT && cell->in_table && cell_is_speed(cell) &&
            !add_witness(evidence, (Witness){study, cell, number, .baseline = -1}, error))
            return false;
    for (int i = first; i < evidence->witnesses.count; i++)
        for (int k = first; k < evidence->witnesses.count; k++)
            if (g_strcmp0(evidence->witnesses.items[i].cell->baseline,
                          evidence->witnesses.items[k].cell->name) == 0)
                evidence->witnesses.items[i].baseline = k;
    return true;
}

void evidence_close(Evidence *evidence)
{
    foreach_ptr (Study, study, evidence->studies)
        study_close(study);
}

/* With the costs written out, so that factors which do not bear on it make the same scenario. */
static const Node *machine_with(Arena *arena, const Evidence *evidence, const Witness *witness,
                                const Node *factors, Error *error)
{
    MachineProfile machine;

    if (!machine_read(arena, evidence->files,
                      node_with(arena, witness->machine_keys, "factors", factors), &machine,
                      &(Sentences){0}, error))
        return NULL;
    return machine_tree(arena, &machine);
}

bool evidence_simulate(Evidence *evidence, const Node *const *factors, Verdicts *verdicts,
                       Error *error)
{
    int count = evidence->witnesses.count;
    Batch *batch = batch_create();
    int *slots = ARENA_ARRAY(batch->arena, int, count);
    bool done = true;

    *verdicts = (Verdicts){ARENA_ARRAY(evidence->arena, double, count),
                           ARENA_ARRAY(evidence->arena, Regime, count)};
    for (int i = 0; done && i < count; i++) {
        const Witness *witness = &evidence->witnesses.items[i];
        const Node *machine =
            factors[i] ? machine_with(batch->arena, evidence, witness, factors[i], error) : NULL;

        done = machine || !factors[i];
        if (machine)
            slots[i] = batch_add(
                batch,
                arena_printf(batch->arena, "%s %s", witness->study->name, witness->cell->name),
                node_with(batch->arena, witness->scenario, "machine", machine));
    }
    done = done && batch_run(batch, evidence->workers, evidence->runner, error);
    for (int i = 0; done && i < count; i++) {
        Witness *witness = &evidence->witnesses.items[i];
        const Outcome *outcome = factors[i] ? batch->outcomes.items[slots[i]] : NULL;
        double value = outcome ? cell_value(witness->cell, outcome) : NAN;

        verdicts->errors[i] = value > 0 ? log(value / witness->cell->published) : NAN;
        if (outcome) {
            verdicts->regimes[i] = regime_of(&outcome->metrics, "");
            witness->traits |= traits_of_run(&outcome->metrics);
        }
    }
    batch_destroy(batch);
    return done;
}

bool evidence_depends(const Evidence *evidence, const Witness *witness, const Entry *parameter)
{
    const Node *needs = node_get(parameter->value, "needs");
    if (needs && !(witness->traits >> choices_find(TRAIT_NAMES, needs->text) & 1))
        return false;

    g_autoptr(Arena) arena = arena_create();
    const char *texts[2];
    Error error;
    for (int i = 0; i < 2; i++) {
        const Node *factor = node_text(arena, i ? "0.9" : "1", (Place){0});
        const Node *machine = machine_with(arena, evidence, witness,
                                           node_with(arena, NULL, parameter->key, factor), &error);
        texts[i] = machine ? tree_write(arena, machine) : "";
    }
    return strcmp(texts[0], texts[1]) != 0;
}
