#include "tools/capacity/recall.h"

#include "results/print/report.h"
#include "tools/cli/repeat.h"
#include "tools/cli/simulate.h"

/* The stored command has the goal. */
static bool read_command(Arena *arena, const Sweep *sweep, Arguments *arguments)
{
    g_auto(GStrv) words = NULL;
    VECTOR(char *) kept = {0};

    if (!g_str_has_prefix(sweep->command, "pgsim capacity ") || sweep->axes.count != 1 ||
        !g_str_equal(sweep->axes.items->name, PROBE_AXIS) ||
        !g_shell_parse_argv(sweep->command, NULL, &words, NULL))
        return false;
    for (char **word = words + 1; *word; word++)
        VECTOR_ADD(arena, kept) = arena_copy_text(arena, *word);
    VECTOR_ADD(arena, kept) = NULL;
    return arguments_parse(arena, &command_capacity, kept.count - 1, kept.items, arguments,
                           &(Error){0}) &&
           arguments_find(arguments, "until");
}

bool recall_findings(Arena *arena, const Selection *selection, Findings *findings, Error *error)
{
    const Sweep *sweep = &selection->stored->sweep;
    Arguments arguments;

    *findings = (Findings){.arena = arena};
    if (selection->positions.count < sweep_size(sweep) || !read_command(arena, sweep, &arguments))
        return true;
    if (!goal_parse(arena, arguments_value(&arguments, "until"), (Place){0}, &findings->goal,
                    error))
        return false;
    for (int i = 0; i < selection->positions.count; i++) {
        Run *run = selection_read(selection, i, error);
        if (!run)
            return false;
        findings_add(findings, run);
    }
    return true;
}

static bool write_opening(const void *findings, Page *page, Error *error)
{
    if (!answer_write(findings, page, error))
        return false;
    answer_write_probes(findings, page);
    return true;
}

/* The options that are not in the scenario already. */
static const char *capacity_options(Arena *arena, const Sweep *sweep)
{
    const char *options = "";
    Arguments arguments;

    if (!read_command(arena, sweep, &arguments))
        return options;
    foreach (const GivenOption, given, arguments.given)
        if (choices_find("until|cure|no-usual-cures", given->option->name) >= 0)
            options = arena_printf(arena, "%s --%s%s%s", options, given->option->name,
                                   given->option->value ? " " : "",
                                   given->option->value ? shell_word(arena, given->value) : "");
    return options;
}

char *recall_report(Arena *arena, const Selection *selection, bool html, Error *error)
{
    const Sweep *sweep = &selection->stored->sweep;
    g_auto(Findings) findings = {0};
    Selection shown = *selection, repeated = *selection;
    ReportExtras extras = {.command = arena_printf(arena, "pgsim %s " REPORT_FILE,
                                                   sweep->measured ? "measure" : "run")};

    if (!recall_findings(arena, selection, &findings, error))
        return NULL;
    if (findings.curves.count > 0) {
        Bracket bracket = curve_bracket(findings.curves.items);

        /* The first probe is the scenario itself. The rest of the report is of the run at the
         * limit. */
        repeated.positions.count = shown.positions.count = 1;
        shown.positions.items = &(bracket.missed ? bracket.missed : bracket.met)->run->position;
        extras = (ReportExtras){write_opening, &findings,
                                .command = arena_printf(arena, "pgsim capacity " REPORT_FILE "%s",
                                                        capacity_options(arena, sweep))};
    }
    if (html && !repeat_scenario(arena, &repeated, &extras.scenario, error))
        return NULL;
    return html ? report_html(&shown, &extras, error) : report_text(&shown, &extras, error);
}
