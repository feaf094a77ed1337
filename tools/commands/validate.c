#include "tools/server/validate.h"
#include "tools/cli/output.h"
#include "tools/cli/real_server.h"
#include "tools/commands/calibrate.h"

#include <glib.h>

static bool predict(const Arguments *arguments, const GivenOption *machine, Validation *validation,
                    Error *error)
{
    validation_forget_plans(validation);
    for (int i = 0; i < arguments->operands.count; i++) {
        Overrides overrides = {0};
        bool adopted;

        overrides_add_text(arguments->arena, &overrides, "machine", machine->value, machine->place);

        Plan *plan = real_server_plan(arguments, arguments->operands.items[i], overrides,
                                      validation->installations, &adopted, error);
        if (!plan)
            return false;

        /* A real run begins just after a checkpoint, and so must the one that predicts it. */
        const Node *run = node_get(plan->tree, "run"), *age = node_get(run, "age");
        if (!age || age->kind == NODE_NULL)
            plan->tree = node_with(
                plan->arena, plan->tree, "run",
                node_with(plan->arena, run, "age", node_text(plan->arena, "0", (Place){0})));
        VECTOR_ADD(arguments->arena, validation->plans) = plan;
    }
    return validation_predict(validation, error);
}

static bool measure_share(void *validation, double share, Error *error)
{
    return validation_measure(validation, share, error);
}

/* The first predictions only find what is wrong with a scenario, before minutes of measuring. */
static bool calibrate_meanwhile(const Arguments *arguments, const GivenOption *output,
                                Validation *validation, Error *error)
{
    Calibration calibration = calibration_by_default(arguments, validation->installations);

    calibration.repeats = validation->repeats;
    calibration.between_runs = measure_share;
    calibration.context = validation;
    GivenOption machine = *output;
    machine.value = "default";
    if (!predict(arguments, &machine, validation, error) || !outputs_check(arguments, error) ||
        !calibrate_to_file(arguments, &calibration, output, error))
        return false;
    putchar('\n');

    /* A bare name could be a built-in profile's. */
    g_autofree char *path = g_canonicalize_filename(output->value, NULL);
    machine.value = arena_copy_text(arguments->arena, path);
    return predict(arguments, &machine, validation, error);
}

static bool validate(const Arguments *arguments, Error *error)
{
    const GivenOption *machine = arguments_find(arguments, "machine");
    const GivenOption *output = arguments_find(arguments, "calibrate");
    Installations installations = {0};
    int64_t repeats = 3;

    if (!machine == !output)
        return error_input(
            error, (Place){"pgsim validate", 0},
            "the predictions need one profile of this host; name one that pgsim calibrate made "
            "with --machine FILE, or have one made with --calibrate FILE");
    if (!arguments_integer(arguments, "repeats", 1, 100, &repeats, error) ||
        !real_server_installations(arguments, &installations, error))
        return false;

    Validation validation = {arguments->arena, &installations, (int)repeats, arguments->workers,
                             .progress = stderr};
    bool done = output ? calibrate_meanwhile(arguments, output, &validation, error)
                       : predict(arguments, machine, &validation, error) &&
                             validation_measure(&validation, 1, error);
    for (int i = 0; i < validation.checks.count; i++)
        if (validation.checks.items[i].failure.kind != ERROR_NONE)
            command_note_setback(arguments, &validation.checks.items[i].failure);
    if (done)
        validation_print(&validation, stdout);
    validation_release(&validation);
    return done;
}

const Subcommand command_validate = {
    .name = "validate",
    .summary = "set predictions beside a real server's results on this machine",
    .usage = "SCENARIO.yaml...",
    .details =
        "Simulates each point, runs it on a throw-away server as `pgsim measure` does, and\n"
        "prints both throughputs and top waits. Nothing is stored.\n\n"
        "A shared host's speed drifts. With --calibrate, these runs take turns with those of\n"
        "a calibration, so that both meet the same host. Its fit never sees them.\n",
    .example = "pgsim validate scenarios/validation/*.yaml --calibrate mine.yaml\n"
               "pgsim validate own.yaml --machine mine.yaml",
    .options =
        (const Option[]){
            BINDIR_OPTION,
            {"machine", 0, "FILE", "this host's profile, from pgsim calibrate"},
            {"calibrate", 0, "FILE", "make that profile meanwhile, in place of --machine"},
            {"repeats", 0, "N", "real runs of each point (default 3)"},
            {0},
        },
    .takes = TAKES_SET | TAKES_SEED | TAKES_WORKERS,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = validate,
};
