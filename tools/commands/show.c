#include "results/print/writer.h"
#include "tools/cli/stored.h"

static bool show(const Arguments *arguments, Error *error)
{
    Selection selection;
    g_autoptr(Store) store = stored_open(arguments, &selection, error);
    if (!store)
        return false;
    if (arguments_find(arguments, "scenario")) {
        if (arguments_find(arguments, "format") || arguments_find(arguments, "full"))
            return error_input(
                error, (Place){"--scenario", 0},
                "a scenario is printed alone, as YAML; leave out --format and --full");
        for (int i = 0; i < selection.positions.count; i++) {
            g_autoptr(Run) run = selection_read(&selection, i, error);
            if (!run)
                return false;
            if (selection.positions.count > 1)
                printf("--- # point %d\n", run->position + 1);
            printf("%s%s", run->scenario, g_str_has_suffix(run->scenario, "\n") ? "" : "\n");
        }
        return true;
    }

    Positions missing = stored_sweep_missing(arguments->arena, selection.stored);
    if (missing.count)
        fprintf(stderr, "note: these points of the sweep are not stored: %s\n",
                positions_label(arguments->arena, &missing));

    Writer *writer = writer_create(arguments->format, stdout, stderr);
    if (arguments_find(arguments, "full") || selection.positions.count == 1)
        writer_report_in_full(writer);
    for (int i = 0; i < selection.positions.count; i++) {
        g_autoptr(Run) run = selection_read(&selection, i, error);
        if (!run) {
            writer_abandon(writer);
            return false;
        }
        writer_add(writer, run);
    }
    return writer_finish(writer, error);
}

const Subcommand command_show = {
    .name = "show",
    .summary = "print a stored sweep or run again",
    .usage = "[RUNS]",
    .details = RUNS_HELP,
    .example = "pgsim show\npgsim show :3\npgsim show 2:clients=64 --format csv",
    .options =
        (const Option[]){
            {"full", 0, NULL, "each point's full report, in place of the table"},
            {"scenario", 0, NULL, "the resolved scenario, in place of the results"},
            {0},
        },
    .takes = TAKES_DB | TAKES_FORMAT,
    .max_operands = 1,
    .run = show,
};
