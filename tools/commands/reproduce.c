
#include "tools/cli/simulate.h"
#include "tools/cli/stored.h"
#include "tools/study/benchmark_table.h"
#include "tools/study/charts.h"
#include "tools/study/findings.h"
#include "tools/study/published.h"
#include "tools/study/tables.h"

#include <math.h>

typedef VECTOR(Study *) Studies;

/* ---- Plots ---- */

static const char *plot_path(const Arguments *arguments, const Study *study, const char *suffix)
{
    return arena_printf(arguments->arena, "%s/%s%s.png", arguments_value(arguments, "plots"),
                        study->name, suffix);
}

static bool check_plots(const Arguments *arguments, const Study *study, Error *error)
{
    const GivenOption *plots = arguments_find(arguments, "plots");

    return !plots ||
           (chart_check_gnuplot(error) &&
            output_check(arguments, plot_path(arguments, study, ""), plots->place, error) &&
            output_check(arguments, plot_path(arguments, study, "-progress"), plots->place, error));
}

static bool draw(const Arguments *arguments, const Study *study, Chart chart, const char *suffix,
                 Error *error)
{
    return chart.panels.count == 0 ||
           stored_write_chart(arguments, &chart, plot_path(arguments, study, suffix), error);
}

/* ---- Simulating ---- */

static void keep_run(void *study, Run *run)
{
    study_take_run(study, run);
}

/* --set may narrow an axis, and then leaves cells out on purpose: the file's points count too. */
static bool check_cells(const Study *study, Error *error)
{
    Sweep sweeps[2] = {study->plan->sweep};
    Sentences points = {0};

    if (!sweep_read(study->arena, node_get(study->scenario, "sweep"), &(Overrides){0}, &sweeps[1],
                    &(Axes){0}, error))
        return false;
    for (int i = 0; i < LENGTH_OF(sweeps); i++)
        for (int position = 0; position < sweep_size(&sweeps[i]); position++)
            VECTOR_ADD(study->arena, points) = point_name(study->arena, &sweeps[i], position);
    foreach (const Cell, cell, study->cells) {
        bool found = false;

        for (int k = 0; k < points.count && !found; k++)
            found = cell_is_of_point(cell, points.items[k]);
        if (!found)
            return cell_refuse(cell, error);
    }
    return true;
}

static bool prepare(const Arguments *arguments, const char *name, Studies *studies, Error *error)
{
    Overrides overrides = {0};
    Study *study =
        simulate_overrides(arguments, &overrides, error) ? study_open(name, error) : NULL;
    if (!study)
        return false;

    VECTOR_ADD(arguments->arena, *studies) = study;
    study->plan = plan_from_tree(study->scenario, &overrides, error);
    return study->plan && check_cells(study, error) && check_plots(arguments, study, error);
}

/* ---- JSON and CSV ---- */

static const char *role_name(const Cell *cell)
{
    return cell->role == ROLE_FIT ? "fit" : "predict";
}

static void print_json(const Studies *studies)
{
    Json *cells = json_object_new_array(), *findings = json_object_new_array();

    foreach_ptr (const Study, study, *studies) {
        foreach (const Cell, cell, study->cells) {
            if (cell->in_table && cell->run)
                json_object_array_add(
                    cells,
                    JSON_OBJECT({"study", json_text(study->name)}, {"cell", json_text(cell->name)},
                                {"role", json_text(role_name(cell))},
                                {"published", json_number(cell->published)},
                                {"simulated", json_number(cell->simulated)},
                                {"half_width", json_number(cell->half_width)},
                                {"metrics", json_metrics(&cell->run->outcome->metrics)}));
        }
        foreach (const Finding, finding, study->findings) {
            Verdict verdict = finding_judge(study, finding);
            Json *borne_out =
                isnan(verdict.simulated.least) ? NULL : json_object_new_boolean(verdict.borne_out);
            json_object_array_add(findings, JSON_OBJECT({"study", json_text(study->name)},
                                                        {"says", json_text(finding->says)},
                                                        {"borne_out", borne_out}));
        }
    }
    g_autofree char *text = json_document(JSON_OBJECT({"cells", cells}, {"findings", findings}));
    fputs(text, stdout);
}

static void print_csv(const Studies *studies)
{
    g_autoptr(GString) out = g_string_new("study,cell,role,published,simulated,half_width");

    foreach_ptr (const Study, study, *studies) {
        foreach (const Cell, cell, study->cells) {
            Datum fields[] = {datum_text(study->name),       datum_text(cell->name),
                              datum_text(role_name(cell)),   datum_number(cell->published),
                              datum_number(cell->simulated), datum_number(cell->half_width)};
            for (int j = 0; cell->in_table && cell->run && j < LENGTH_OF(fields); j++)
                csv_append_datum(g_string_append_c(out, j ? ',' : '\n'), fields[j]);
        }
    }
    puts(out->str);
}

/* ---- The command ---- */

static bool reproduce_study(const Arguments *arguments, Study *study, Error *error)
{
    RunnerOptions options = {.context = study, .deliver = keep_run};

    for (int i = 0; i < arguments->operands.count; i++)
        options.command = arena_printf(study->arena, "%s %s", i ? options.command : "",
                                       shell_word(study->arena, arguments->operands.items[i]));
    if (!simulate_with(&command_reproduce, arguments, study->plan, &options, error) ||
        !study_check_simulated(study, error))
        return false;
    benchmark_table_finish(study);

    /* A note on the input is printed once, and a note on a run with its point. */
    g_autoptr(GHashTable) noted = g_hash_table_new(g_str_hash, g_str_equal);

    foreach_ptr (const Run, run, study->runs) {
        for (int k = 0; k < run->notes.count; k++)
            if (g_hash_table_add(noted, (char *)run->notes.items[k]))
                fprintf(stderr, "note: %s\n", text_printable(study->arena, run->notes.items[k]));
        for (int k = 0; k < run->outcome->notes.count; k++)
            fprintf(stderr, "note: %s: %s\n", point_name(study->arena, run->sweep, run->position),
                    text_printable(study->arena, run->outcome->notes.items[k]));
    }

    if (arguments->format == FORMAT_TEXT) {
        g_autofree char *text = study_text(study);
        printf("%s\n", text);
        fflush(stdout);
    }
    return !arguments_find(arguments, "plots") ||
           (draw(arguments, study, study_cells_chart(study), "", error) &&
            draw(arguments, study, study_timelines_chart(study), "-progress", error));
}

static bool list_studies(Sentences names, Error *error)
{
    foreach_ptr (const char, name, names) {
        g_autoptr(Study) study = study_open(name, error);
        if (!study)
            return false;
        printf("%s: %s\n    %s\n", name, study->title, study->credit);
    }
    return true;
}

static bool reproduce(const Arguments *arguments, Error *error)
{
    Sentences built_in = study_built_in_names(arguments->arena);
    bool all = arguments->operands.count == 0, done = true;
    const char *const *names = all ? built_in.items : arguments->operands.items;
    Studies studies = {0};

    if (arguments_find(arguments, "list"))
        return list_studies(built_in, error);
    for (int i = 0; done && i < (all ? built_in.count : arguments->operands.count); i++)
        done = prepare(arguments, names[i], &studies, error);
    for (int i = 0; done && i < studies.count; i++)
        done = reproduce_study(arguments, studies.items[i], error);
    if (done && arguments->format == FORMAT_JSON)
        print_json(&studies);
    if (done && arguments->format == FORMAT_CSV)
        print_csv(&studies);
    if (done && arguments->format == FORMAT_TEXT && studies.count > 1)
        foreach_ptr (const Study, study, studies)
            printf("%-42s %s\n", study->name, study_headline(study));
    for (int i = 0; i < studies.count; i++)
        study_close(studies.items[i]);
    return done;
}

const Subcommand command_reproduce = {
    .name = "reproduce",
    .summary = "simulate published benchmarks, and print both sets of figures",
    .usage = "[STUDY...]",
    .details =
        "STUDY is a folder, or a name that --list prints. There are five studies (copy-eviction,\n"
        "drop-buffers, multixact-banks, multixact-for-update and snapshot-scalability), and "
        "tables\n"
        "from large machines. Without a STUDY all are simulated, which takes some minutes. Points\n"
        "that are in your database are reused.\n",
    .example = "pgsim reproduce drop-buffers --plots results\n"
               "pgsim reproduce snapshot-scalability --set max_wal_size=1GB",
    .options =
        (const Option[]){
            {"list", 0, NULL, "only list the built-in studies and tables, with their credit"},
            {"plots", 0, "FOLDER", "also draw simulated against published figures, as STUDY.png"},
            {0},
        },
    .takes = TAKES_ALL,
    .max_operands = ANY_NUMBER,
    .run = reproduce,
};
