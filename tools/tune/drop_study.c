#include "tools/tune/drop_study.h"

#include "results/record/meaning.h"

#include <gsl/gsl_fit.h>
#include <math.h>

/* The candidates for N are 1, 2, 4 and so on. */
enum { DIVISORS = 9 };

enum { SCAN, LOOKUP, WAYS };

/* What a slower drop holds up on a standby. */
static const struct {
    const char *metric, *key, *title;
} effects[] = {
    {STANDBY_PREFIX "replay_lag_max_ms", "added_lag_ms", "replay lag"},
    {STANDBY_PREFIX "latency_max_ms", "added_latency_ms", "slowest read"},
};

enum { EFFECTS = LENGTH_OF(effects) };

typedef struct Timings {
    VECTOR(double) pages, seconds, effect_ms[EFFECTS];
    double fixed, per_page;
} Timings;

typedef struct DropCase {
    int position; /* of its first point */
    double buffers;
    double fewest_pages, most_pages; /* that were simulated */
    Timings ways[WAYS];
    double passed_on[EFFECTS]; /* the share of a drop's extra time that each gains */
} DropCase;

struct DropStudy {
    Arena *arena;
    const Sweep *sweep;
    int way_axis, size_axis, usual_divisor;
    VECTOR(DropCase) cases;
    int least_divisor, greatest_divisor; /* recommended under any of the costs tried */
    double worst_misfit;                 /* of a simulated time from its line, as a share */
};

DropStudy *drop_study_create(Arena *arena, const Sweep *sweep, int way_axis, int size_axis,
                             int usual_divisor)
{
    DropStudy *study = ARENA_NEW(arena, DropStudy);

    *study = (DropStudy){arena, sweep, way_axis, size_axis, .usual_divisor = usual_divisor};
    return study;
}

static bool is_case_axis(const DropStudy *study, int axis)
{
    return axis != study->way_axis && axis != study->size_axis;
}

static DropCase *case_of(DropStudy *study, int position)
{
    for (int i = study->cases.count - 1; i >= 0; i--) {
        bool same = true;
        for (int axis = 0; same && axis < study->sweep->axes.count; axis++)
            same = !is_case_axis(study, axis) ||
                   sweep_value_index(study->sweep, position, axis) ==
                       sweep_value_index(study->sweep, study->cases.items[i].position, axis);
        if (same)
            return &study->cases.items[i];
    }
    VECTOR_ADD(study->arena, study->cases) = (DropCase){position, .fewest_pages = INFINITY};
    return &study->cases.items[study->cases.count - 1];
}

/* The standby's, if there is one. */
static double drop_metric(const Run *run, const char *name)
{
    const Metric *own = metrics_find(&run->outcome->metrics, STANDBY_PREFIX "%s", name);

    return own ? own->value : metrics_value(&run->outcome->metrics, "%s", name);
}

void drop_study_add(DropStudy *study, const Run *run, int64_t buffers)
{
    DropCase *each = case_of(study, run->position);
    const char *way = sweep_value(study->sweep, run->position, study->way_axis)->datum.text;
    Timings *timings = &each->ways[g_str_equal(way, "scan") ? SCAN : LOOKUP];
    double pages = drop_metric(run, "dropped_blocks");
    double seconds = drop_metric(run, "drop_buffers_seconds");

    each->buffers = (double)buffers;
    each->fewest_pages = fmin(each->fewest_pages, pages);
    each->most_pages = fmax(each->most_pages, pages);
    VECTOR_ADD(study->arena, timings->pages) = pages;
    VECTOR_ADD(study->arena, timings->seconds) = seconds;
    for (int i = 0; i < EFFECTS; i++)
        VECTOR_ADD(study->arena, timings->effect_ms[i]) =
            metrics_value(&run->outcome->metrics, "%s", effects[i].metric);
}

static const char *case_label(const DropStudy *study, const DropCase *each)
{
    const char *label = "";

    for (int axis = 0; axis < study->sweep->axes.count; axis++)
        if (is_case_axis(study, axis))
            label = axis_label_append(study->arena, label, study->sweep, each->position, axis);
    return *label ? label : "the only case";
}

static double seconds_for(const Timings *timings, double pages)
{
    return timings->fixed + timings->per_page * pages;
}

/* By relative error, since the times span orders of magnitude. */
static void fit_line(DropStudy *study, Timings *timings)
{
    int count = timings->pages.count;
    double *weights = ARENA_ARRAY(study->arena, double, count);
    double unused[4];

    for (int i = 0; i < count; i++)
        weights[i] = 1 / pow(timings->seconds.items[i], 2);
    gsl_fit_wlinear(timings->pages.items, 1, weights, 1, timings->seconds.items, 1, count,
                    &timings->fixed, &timings->per_page, &unused[0], &unused[1], &unused[2],
                    &unused[3]);
    for (int i = 0; i < count; i++)
        study->worst_misfit = fmax(
            study->worst_misfit,
            fabs(seconds_for(timings, timings->pages.items[i]) / timings->seconds.items[i] - 1));
}

/* By least squares, from the differences between the two ways at each size. */
static double share_passed_on(const DropCase *each, int effect)
{
    const Timings *scan = &each->ways[SCAN], *lookup = &each->ways[LOOKUP];
    double products = 0, squares = 0;

    for (int i = 0; i < scan->pages.count; i++) {
        for (int j = 0; j < lookup->pages.count; j++) {
            if (scan->pages.items[i] != lookup->pages.items[j])
                continue;
            double drop_ms = 1e3 * (scan->seconds.items[i] - lookup->seconds.items[j]);
            products +=
                drop_ms * (scan->effect_ms[effect].items[i] - lookup->effect_ms[effect].items[j]);
            squares += drop_ms * drop_ms;
        }
    }
    return squares > 0 ? fmin(fmax(products / squares, 0), 1) : 0;
}

/* NAN if lookups win even for a relation as large as the pool. */
static double crossover_pages(const DropCase *each)
{
    const Timings *scan = &each->ways[SCAN], *lookup = &each->ways[LOOKUP];
    double pages = (scan->fixed - lookup->fixed) / (lookup->per_page - scan->per_page);

    return pages > 0 && pages <= each->buffers ? pages : NAN;
}

/* The wrong way does worst just at the threshold, or at the least that the relations can hold. */
static double case_loss(const DropCase *each, int divisor)
{
    double threshold = each->buffers / divisor;
    double pages = fmax(threshold, each->fewest_pages);
    double ratio = seconds_for(&each->ways[SCAN], pages) / seconds_for(&each->ways[LOOKUP], pages);

    return fmax(ratio, threshold > each->fewest_pages ? 1 / ratio : 1);
}

/* At that same size, over what the better way would give. */
static double case_added_ms(const DropCase *each, int divisor, int effect)
{
    double threshold = each->buffers / divisor;
    double pages = fmax(threshold, each->fewest_pages);
    double excess = seconds_for(&each->ways[SCAN], pages) - seconds_for(&each->ways[LOOKUP], pages);

    return 1e3 * each->passed_on[effect] *
           fmax(excess, threshold > each->fewest_pages ? -excess : 0);
}

static double worst_added_ms(const DropStudy *study, int divisor, int effect)
{
    double worst = 0;

    foreach (const DropCase, each, study->cases)
        worst = fmax(worst, case_added_ms(each, divisor, effect));
    return worst;
}

static const DropCase *worst_case(const DropStudy *study, int divisor)
{
    const DropCase *worst = &study->cases.items[0];

    for (int i = 1; i < study->cases.count; i++)
        if (case_loss(&study->cases.items[i], divisor) > case_loss(worst, divisor))
            worst = &study->cases.items[i];
    return worst;
}

static double worst_loss(const DropStudy *study, int divisor)
{
    return case_loss(worst_case(study, divisor), divisor);
}

static double mean_loss(const DropStudy *study, int divisor)
{
    double sum = 0;

    for (int i = 0; i < study->cases.count; i++)
        sum += log(case_loss(&study->cases.items[i], divisor));
    return exp(sum / study->cases.count);
}

static int recommended_divisor(const DropStudy *study)
{
    int best = 1;

    for (int i = 1; i < DIVISORS; i++)
        if (worst_loss(study, 1 << i) < worst_loss(study, best))
            best = 1 << i;
    return best;
}

bool drop_study_finish(DropStudy *study, Place place, Error *error)
{
    /* A line needs two points, so a case that has lost more to failures is left out. */
    int kept = 0, needed = MIN(2, study->sweep->axes.items[study->size_axis].values.count);
    for (int i = 0; i < study->cases.count; i++) {
        const Timings *ways = study->cases.items[i].ways;
        if (ways[SCAN].pages.count >= needed && ways[LOOKUP].pages.count >= needed)
            study->cases.items[kept++] = study->cases.items[i];
    }
    study->cases.count = kept;
    if (kept == 0)
        return error_failure(error, "no case has enough runs left; mend what is named above");

    foreach (DropCase, each, study->cases) {
        if (each->fewest_pages <= 0 || each->fewest_pages >= each->most_pages)
            return error_input(error, place,
                               "the runs do not drop two different numbers of pages (%s); make "
                               "the axis %s vary that",
                               case_label(study, each),
                               study->sweep->axes.items[study->size_axis].name);
        for (int way = 0; way < WAYS; way++)
            fit_line(study, &each->ways[way]);
        for (int i = 0; i < EFFECTS; i++)
            each->passed_on[i] = share_passed_on(each, i);
    }
    study->least_divisor = study->greatest_divisor = recommended_divisor(study);
    return true;
}

Positions drop_study_deciding_points(const DropStudy *study)
{
    int best = recommended_divisor(study);
    int per_case = WAYS * study->sweep->axes.items[study->size_axis].values.count;
    Positions positions = {0};

    foreach (const DropCase, each, study->cases) {
        bool decides = false;
        for (int divisor = MAX(best / 2, 1); divisor <= 2 * best; divisor *= 2)
            decides |= worst_case(study, divisor) == each;
        for (int i = 0; decides && i < per_case; i++)
            VECTOR_ADD(study->arena, positions) = each->position / per_case * per_case + i;
    }
    return positions;
}

void drop_study_widen(DropStudy *study, const DropStudy *other)
{
    study->least_divisor = MIN(study->least_divisor, other->least_divisor);
    study->greatest_divisor = MAX(study->greatest_divisor, other->greatest_divisor);
}

static const char *recommendation(const DropStudy *study)
{
    int best = recommended_divisor(study);

    return arena_printf(study->arena,
                        "Recommended: N = %d, which at worst takes %.2f times as long as the "
                        "better way. PostgreSQL's %d takes %.2f times.",
                        best, worst_loss(study, best), study->usual_divisor,
                        worst_loss(study, study->usual_divisor));
}

static void page_cases(Page *page, const DropStudy *study)
{
    const Sweep *sweep = study->sweep;
    Table table = table_create(page);

    table.wraps_headings = true;
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (is_case_axis(study, axis))
            table_column(&table, ALIGN_LEFT, axis_short_name(sweep, axis), "");
    table_columns(&table, ALIGN_RIGHT, "scan\nms|lookup\nns/page|crossover\npages|as N");
    foreach (const DropCase, each, study->cases) {
        double pages = crossover_pages(each);

        for (int axis = 0; axis < sweep->axes.count; axis++)
            if (is_case_axis(study, axis))
                table_cell(
                    &table, "%s",
                    datum_label(page->arena, sweep_value(sweep, each->position, axis)->datum));
        table_cell(&table, "%.3f", each->ways[SCAN].fixed * 1e3);
        table_cell(&table, "%.0f", each->ways[LOOKUP].per_page * 1e9);
        table_cell(&table, isnan(pages) ? "none" : "%.0f%s", pages,
                   pages < each->fewest_pages || pages > each->most_pages ? "*" : " ");
        table_cell(&table, isnan(pages) ? "-" : "%.1f", each->buffers / pages);
    }
    page_table(page, &table);
    page_paragraph(page,
                   "* Outside the sizes simulated. Each way's time is taken as a straight "
                   "line in the pages dropped; no simulated time is over %.1f%% off its line.",
                   100 * study->worst_misfit);
}

static void page_effects(Page *page, const DropStudy *study)
{
    Table table = table_create(page);

    table.wraps_headings = true;
    table_column(&table, ALIGN_RIGHT, "N", "");
    for (int i = 0; i < EFFECTS; i++)
        table_column(&table, ALIGN_RIGHT,
                     arena_printf(page->arena, "added to\n%s, ms", effects[i].title), "");
    for (int divisor = 1; divisor < 1 << DIVISORS; divisor *= 2) {
        table_cell(&table, "%d", divisor);
        for (int i = 0; i < EFFECTS; i++)
            table_cell(&table, "%.2f", worst_added_ms(study, divisor, i));
    }
    page_table(page, &table);
    page_paragraph(page, "Each is the most that one drop adds in any case, over the better way.");
}

static char *as_text(const DropStudy *study)
{
    Page page = page_create(PAGE_TERMINAL);
    Table table = table_create(&page);

    page_cases(&page, study);
    table_columns(&table, ALIGN_RIGHT, "N|mean loss|worst loss");
    table_column(&table, ALIGN_LEFT, "worst case", "");
    for (int divisor = 1; divisor < 1 << DIVISORS; divisor *= 2) {
        table_cell(&table, "%d", divisor);
        table_cell(&table, "%.2fx", mean_loss(study, divisor));
        table_cell(&table, "%.2fx", worst_loss(study, divisor));
        table_cell(&table, "%s", case_label(study, worst_case(study, divisor)));
    }
    page_table(&page, &table);
    page_effects(&page, study);
    page_paragraph(&page, "%s", recommendation(study));
    if (study->least_divisor == study->greatest_divisor)
        page_paragraph(&page, "Within the uncertainty of the costs, N stays the same.");
    else
        page_paragraph(&page, "Within the uncertainty of the costs, N moves from %d to %d.",
                       study->least_divisor, study->greatest_divisor);
    return page_finish(&page);
}

static char *as_json(const DropStudy *study)
{
    Json *divisors = json_object_new_array(), *cases = json_object_new_array();

    for (int n = 1; n < 1 << DIVISORS; n *= 2)
        json_object_array_add(
            divisors,
            JSON_OBJECT({"n", json_number(n)}, {"mean_loss", json_number(mean_loss(study, n))},
                        {"worst_loss", json_number(worst_loss(study, n))},
                        {effects[0].key, json_number(worst_added_ms(study, n, 0))},
                        {effects[1].key, json_number(worst_added_ms(study, n, 1))}));
    foreach (const DropCase, each, study->cases)
        json_object_array_add(
            cases, JSON_OBJECT({"case", json_text(case_label(study, each))},
                               {"buffers", json_number(each->buffers)},
                               {"crossover_pages", json_number(round(crossover_pages(each)))}));
    return json_document(JSON_OBJECT(
        {"recommended", json_number(recommended_divisor(study))},
        {"model_interval",
         json_pair(json_number(study->least_divisor), json_number(study->greatest_divisor))},
        {"postgres", json_number(study->usual_divisor)}, {"divisors", divisors}, {"cases", cases}));
}

static char *as_csv(const DropStudy *study)
{
    GString *out = g_string_new("case,buffers,crossover_pages");

    for (int i = 0; i < DIVISORS; i++)
        g_string_append_printf(out, ",loss_%d", 1 << i);
    for (int i = 0; i < EFFECTS * DIVISORS; i++)
        g_string_append_printf(out, ",%s_%d", effects[i / DIVISORS].key, 1 << i % DIVISORS);
    foreach (const DropCase, each, study->cases) {
        double pages = crossover_pages(each);

        csv_append_text(g_string_append_c(out, '\n'), case_label(study, each));
        g_string_append_printf(out, ",%.0f,%s", each->buffers,
                               isnan(pages) ? "" : number_exact(round(pages)).text);
        for (int i = 0; i < DIVISORS; i++)
            g_string_append_printf(out, ",%s", number_exact(case_loss(each, 1 << i)).text);
        for (int i = 0; i < EFFECTS * DIVISORS; i++)
            g_string_append_printf(
                out, ",%s",
                number_exact(case_added_ms(each, 1 << i % DIVISORS, i / DIVISORS)).text);
    }
    return g_string_free(g_string_append_c(out, '\n'), false);
}

char *drop_study_text(const DropStudy *study, Format format)
{
    if (format == FORMAT_TEXT)
        return as_text(study);
    return format == FORMAT_JSON ? as_json(study) : as_csv(study);
}

static Panel effect_panel(const DropStudy *study, int effect)
{
    Panel panel = {arena_printf(study->arena, "%s, added ms", effects[effect].title),
                   .log_y = false};
    Series worst = {"worst case", .colour = 1};

    for (int divisor = 1; divisor < 1 << DIVISORS; divisor *= 2)
        VECTOR_ADD(study->arena, worst.marks) =
            (Mark){divisor, worst_added_ms(study, divisor, effect), NAN, NAN};
    VECTOR_ADD(study->arena, panel.series) = worst;
    return panel;
}

Chart drop_study_chart(const DropStudy *study)
{
    Arena *arena = study->arena;
    Chart chart = {CHART_CURVES,
                   .title = study->sweep->name,
                   .subtitle = recommendation(study),
                   .footer = "Each case's loss is taken at the size where the rule does worst",
                   .x_label = "N: pages are looked up if fewer than NBuffers/N",
                   .omission = "",
                   .log_x = true};
    Panel panel = {"time over that of the better way", .log_y = true};
    Series worst = {"worst case", .colour = 1}, mean = {"geometric mean", .colour = 2};

    for (int divisor = 1; divisor < 1 << DIVISORS; divisor *= 2) {
        double loss = worst_loss(study, divisor);
        VECTOR_ADD(arena, chart.ticks) = (Tick){divisor, arena_printf(arena, "%d", divisor)};
        VECTOR_ADD(arena, worst.marks) = (Mark){divisor, loss, NAN, NAN};
        VECTOR_ADD(arena, mean.marks) = (Mark){divisor, mean_loss(study, divisor), NAN, NAN};
        if (divisor == recommended_divisor(study))
            VECTOR_ADD(arena, panel.callouts) = (Callout){divisor, loss, "recommended"};
        else if (divisor == study->usual_divisor)
            VECTOR_ADD(arena, panel.callouts) = (Callout){divisor, loss, "PostgreSQL"};
    }
    VECTOR_ADD(arena, panel.series) = worst;
    VECTOR_ADD(arena, panel.series) = mean;
    VECTOR_ADD(arena, chart.panels) = panel;
    for (int i = 0; i < EFFECTS; i++)
        if (worst_added_ms(study, 1, i) > worst_added_ms(study, 1, 0) / 100)
            VECTOR_ADD(arena, chart.panels) = effect_panel(study, i);
    return chart;
}
