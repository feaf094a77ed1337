#include "tools/commands/calibrate.h"

#include "tools/cli/output.h"
#include "tools/cli/real_server.h"

#include <glib.h>
#include <string.h>

/* Five minutes, less the fit's last steps, which use the slopes that it has. */
#define TIME_LIMIT (275 * SECOND)

static const char *name_from(Arena *arena, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);
    const char *suffix = strrchr(name, '.');

    return arena_printf(arena, "%.*s",
                        (int)(suffix > name ? (size_t)(suffix - name) : strlen(name)), name);
}

Calibration calibration_by_default(const Arguments *arguments, const Installations *installations)
{
    return (Calibration){installations, .run_length = SECOND / 2, .repeats = 3,
                         .workers = arguments->workers, .progress = stderr};
}

bool calibrate_to_file(const Arguments *arguments, Calibration *calibration,
                       const GivenOption *output, Error *error)
{
    if (!calibrate(arguments->arena, calibration, error))
        return false;
    calibration->profile->machine.name = name_from(arguments->arena, output->value);
    fit_print(&calibration->fit, stdout);
    fflush(stdout);

    const char *text = profile_text(calibration->profile);
    return output_write(arguments, output->value, text, strlen(text), error);
}

static bool calibrate_host(const Arguments *arguments, Error *error)
{
    const GivenOption *output = arguments_find(arguments, "output");
    Installations installations = {0};
    Calibration calibration = calibration_by_default(arguments, &installations);
    int64_t repeats = calibration.repeats;

    if (!output)
        return error_input(error, (Place){"pgsim calibrate", 0},
                           "the profile has nowhere to go; add --output MACHINE.yaml");
    if (!arguments_integer(arguments, "repeats", 1, 100, &repeats, error) ||
        !real_server_seconds(arguments, "time", &calibration.run_length, error) ||
        !real_server_installations(arguments, &installations, error))
        return false;
    calibration.repeats = (int)repeats;
    if (!arguments_find(arguments, "repeats") && !arguments_find(arguments, "time"))
        calibration.time_limit = TIME_LIMIT;
    return calibrate_to_file(arguments, &calibration, output, error);
}

const Subcommand command_calibrate = {
    .name = "calibrate",
    .summary = "measure this machine's costs, and write its profile",
    .usage = "",
    .details =
        "Times the processors, memory, kernel and the storage under $TMPDIR, then fits the costs\n"
        "of statements to short pgbench runs on a throw-away server. The machine should be\n"
        "otherwise idle. To end within five minutes, a slow one gets fewer repeats and a rougher\n"
        "fit; --time or --repeats lifts that limit.\n",
    .example = "pgsim calibrate --bindir /usr/lib/postgresql/17/bin --output mine.yaml\n"
               "pgsim bench -S -s 100 -c 16 -T 5 --machine mine.yaml",
    .options =
        (const Option[]){
            BINDIR_OPTION,
            {"output", 'o', "FILE", "where the profile goes"},
            {"time", 0, "SECONDS", "the length of each pgbench run (default: half a second)"},
            {"repeats", 0, "N", "how often each is run; the mean counts (default 3)"},
            {0},
        },
    .takes = TAKES_WORKERS,
    .run = calibrate_host,
};
