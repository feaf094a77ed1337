#include "tools/server/validate.h"
#include "tools/commands/real_server.h"

static bool read_plans(const Arguments *arguments, Validation *validation, Error *error)
{
    const GivenOption *machine = arguments_find(arguments, "machine");

    if (!machine)
        return error_input(error, (Place){"pgsim validate", 0},
                           "the predictions need this host's profile; make one with pgsim "
                           "calibrate, and add --machine MACHINE.yaml");
    for (int i = 0; i < arguments->operands.count; i++) {
        Overrides overrides = {0};
        bool adopted;

        overrides_add_text(arguments->arena, &overrides, "machine", machine->value, machine->place);

        Plan *plan = real_server_plan(arguments, arguments->operands.items[i], overrides,
                                      validation->installations, &adopted, error);
        if (!plan)
            return false;
        VECTOR_ADD(arguments->arena, validation->plans) = plan;
    }
    return true;
}

static bool validate(const Arguments *arguments, Error *error)
{
    Installations installations = {0};
    int64_t repeats = 3;

    if (!arguments_integer(arguments, "repeats", 1, 100, &repeats, error) ||
        !real_server_installations(arguments, &installations, error))
        return false;

    Validation validation = {arguments->arena, &installations, (int)repeats, arguments->workers,
                             .progress = stderr};
    bool done = read_plans(arguments, &validation, error) && validation_run(&validation, error);
    if (done)
        validation_print(&validation, stdout);
    validation_release(&validation);
    return done;
}

const Subcommand command_validate = {
    .name = "validate",
    .summary = "set predictions beside a real server's results on this machine",
    .usage = "SCENARIO.yaml...",
    .details = "Simulates each point, runs it on a throw-away server as `pgsim measure` does, and\n"
               "prints both throughputs and top waits. Nothing is stored.\n",
    .example = "pgsim validate scenarios/validation/*.yaml --machine mine.yaml",
    .options =
        (const Option[]){
            BINDIR_OPTION,
            {"machine", 0, "FILE", "this host's profile, from pgsim calibrate"},
            {"repeats", 0, "N", "real runs of each point (default 3)"},
            {0},
        },
    .takes = TAKES_SET | TAKES_SEED | TAKES_WORKERS,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = validate,
};
