#include "results/print/compare.h"

#include "models/observe/metric_names.h"
#include "results/print/page.h"
#include "results/record/likely.h"
#include "results/record/meaning.h"

#include <inttypes.h>
#include <math.h>

enum { SIDES = 2 };

/* A wait under this share on both sides is not worth a row. */
static const double NOTABLE_SHARE = 0.01;

typedef struct Pair {
    const DigestPoint *points[SIDES];
    bool same_machine;
} Pair;

typedef struct Comparison {
    Arena *arena;
    ComparedSide sides[SIDES];
    VECTOR(Pair) pairs;
    int labelling_side; /* whose points are each in one pair at most */
    const Sentences *asked;
} Comparison;

Difference difference_between(Metric a, Metric b)
{
    Difference difference = {a.value, b.value, hypot(a.half_width, b.half_width), VERDICT_UNKNOWN};
    if (isfinite(difference.noise))
        difference.verdict =
            fabs(b.value - a.value) > difference.noise ? VERDICT_REAL : VERDICT_NOISE;
    return difference;
}

/* What a run does not count, as a real server may not, is unknown and not 0. */
static Metric point_metric(const DigestPoint *point, const char *name)
{
    const Metric *metric = metrics_find(&point->metrics, "%s", name);
    bool is_zero = activity_name(name) || metric_is_zero_if_absent(name);
    return metric ? *metric : (Metric){name, is_zero ? 0 : NAN, NAN};
}

static Difference pair_difference(const Pair *pair, const char *metric)
{
    return difference_between(point_metric(pair->points[0], metric),
                              point_metric(pair->points[1], metric));
}

/* Unknown unless both are simulated, and the metric is a throughput or a latency. */
static Verdict beyond_model_error(const Pair *pair, const char *metric, double *factor)
{
    Difference difference = pair_difference(pair, metric);

    *factor = likely_gain_error(&pair->points[0]->metrics, &pair->points[1]->metrics, metric,
                                pair->same_machine);
    if (!isfinite(*factor))
        return VERDICT_UNKNOWN;
    return fabs(log(difference.b / difference.a)) > log(*factor) ? VERDICT_REAL : VERDICT_NOISE;
}

static Json *json_verdict(Verdict verdict)
{
    return verdict == VERDICT_UNKNOWN ? NULL : json_object_new_boolean(verdict == VERDICT_REAL);
}

/* For each side, its points' values on the axes that vary on both, as one text. */
static void pairing_keys(const Comparison *comparison, const char **keys[SIDES])
{
    const Digest *digests[] = {comparison->sides[0].digest, comparison->sides[1].digest};
    for (int side = 0; side < SIDES; side++) {
        keys[side] = ARENA_ARRAY(comparison->arena, const char *, digests[side]->points.count);
        for (int i = 0; i < digests[side]->points.count; i++)
            keys[side][i] = "";
    }
    for (int axis = 0; axis < digests[0]->sweep->axes.count; axis++) {
        Error absent;
        const char *name = digests[0]->sweep->axes.items[axis].name;
        int axes[] = {axis, sweep_find_axis(digests[1]->sweep, name, (Place){0}, &absent)};
        if (axes[1] < 0 || !digests[0]->varies[axes[0]] || !digests[1]->varies[axes[1]])
            continue;
        for (int side = 0; side < SIDES; side++) {
            for (int i = 0; i < digests[side]->points.count; i++) {
                const AxisValue *value = sweep_value(
                    digests[side]->sweep, digests[side]->points.items[i].position, axes[side]);
                /* By quantity, so that 1GB meets 1024MB. */
                Datum datum = isnan(value->quantity) ? value->datum : datum_number(value->quantity);
                keys[side][i] = arena_printf(comparison->arena, "%s\n%s", keys[side][i],
                                             datum_label(comparison->arena, datum));
            }
        }
    }
}

/* NULL if two of the points have the same key. */
static GHashTable *points_by_key(const Digest *digest, const char *const *keys)
{
    g_autoptr(GHashTable) points = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < digest->points.count; i++)
        if (!g_hash_table_insert(points, (char *)keys[i], &digest->points.items[i]))
            return NULL;
    return g_steal_pointer(&points);
}

static const char *machine_at(const Digest *digest, const DigestPoint *point)
{
    foreach_ptr (const Remark, machine, digest->machines.list)
        foreach (const int, position, machine->positions)
            if (*position == point->position)
                return machine->text;
    return "";
}

static bool pair_points(Comparison *comparison, Error *error)
{
    const char **keys[SIDES];
    pairing_keys(comparison, keys);
    int baseline = 0;
    g_autoptr(GHashTable) partners = points_by_key(comparison->sides[0].digest, keys[0]);
    if (!partners) {
        baseline = 1;
        partners = points_by_key(comparison->sides[1].digest, keys[1]);
    }
    if (!partners)
        return error_input(error, (Place){0},
                           "each side varies along an axis that the other lacks, so their points "
                           "cannot be paired; narrow one with SWEEP:AXIS=VALUE");

    int side = comparison->labelling_side = 1 - baseline;
    const Digest *digest = comparison->sides[side].digest;
    for (int i = 0; i < digest->points.count; i++) {
        Pair pair;
        pair.points[side] = &digest->points.items[i];
        pair.points[baseline] = g_hash_table_lookup(partners, keys[side][i]);
        if (!pair.points[baseline])
            continue;
        pair.same_machine = g_str_equal(machine_at(comparison->sides[0].digest, pair.points[0]),
                                        machine_at(comparison->sides[1].digest, pair.points[1]));
        VECTOR_ADD(comparison->arena, comparison->pairs) = pair;
    }
    return comparison->pairs.count ||
           error_input(error, (Place){0},
                       "the two have no point in common; choose one of each with SWEEP:POINT");
}

static void note_unpaired(const Comparison *comparison, int side, Sentences *notes)
{
    const Digest *digest = comparison->sides[side].digest;
    bool *paired = ARENA_ARRAY(comparison->arena, bool, digest->points.count);
    for (int i = 0; i < comparison->pairs.count; i++)
        paired[comparison->pairs.items[i].points[side] - digest->points.items] = true;
    Positions alone = {0};
    for (int i = 0; i < digest->points.count; i++)
        if (!paired[i])
            VECTOR_ADD(comparison->arena, alone) = digest->points.items[i].position;
    if (alone.count)
        VECTOR_ADD(comparison->arena, *notes) =
            arena_printf(comparison->arena, "these points of %c have no partner: %s", 'A' + side,
                         positions_label(comparison->arena, &alone));
}

/* What the runs said of themselves, such as that a setting in which they differ is not modelled. */
static void note_remarks(Arena *arena, const Remarks *a, const Remarks *b, Sentences *notes)
{
    const Remarks *sides[] = {a, b};
    Sentences said[SIDES] = {0};

    for (int side = 0; side < SIDES; side++)
        for (int i = 0; i < sides[side]->list.count; i++)
            VECTOR_ADD(arena, said[side]) = remark_sentence(arena, sides[side]->list.items[i]);
    for (int side = 0; side < SIDES; side++) {
        foreach_ptr (const char, text, said[side]) {
            bool both = false;
            for (int j = 0; j < said[1 - side].count; j++)
                both |= g_str_equal(text, said[1 - side].items[j]);
            if (!both)
                VECTOR_ADD(arena, *notes) = arena_printf(arena, "in %c, %s", 'A' + side, text);
            else if (side == 0)
                VECTOR_ADD(arena, *notes) = text;
        }
    }
}

/* A counter that only one side has is one that a real server does not show, rather than 0. */
static bool worth_comparing(const Pair *pair, const char *name)
{
    Difference difference = pair_difference(pair, name);
    if (activity_name(name))
        return fmax(difference.a, difference.b) >= NOTABLE_SHARE;
    if (matches_any("group.* lwlock.* usagecount.* model_*", name))
        return false;
    return (difference.a != 0 || difference.b != 0) &&
           metrics_find(&pair->points[0]->metrics, "%s", name) &&
           metrics_find(&pair->points[1]->metrics, "%s", name);
}

static Sentences pair_metrics(const Comparison *comparison, const Pair *pair)
{
    if (comparison->asked->count)
        return *comparison->asked;
    Sentences names = {0};
    for (int side = 0; side < SIDES; side++) {
        const Metrics *metrics = &pair->points[side]->metrics;
        for (int i = 0; i < metrics->count; i++) {
            const char *name = metrics->items[i].name;
            bool listed = side > 0 && metrics_find(&pair->points[0]->metrics, "%s", name);
            if (!listed && worth_comparing(pair, name))
                VECTOR_ADD(comparison->arena, names) = name;
        }
    }
    return names;
}

static const char *pair_label(const Comparison *comparison, const Pair *pair)
{
    int side = comparison->labelling_side;
    return digest_varying_label(comparison->sides[side].digest, pair->points[side]->position, -1);
}

static char *as_json(const Comparison *comparison, const Sentences *notes)
{
    Json *pairs = json_object_new_array();
    foreach (const Pair, pair, comparison->pairs) {
        Json *object = json_object_new_object(), *metrics = json_object_new_object();
        for (int side = 0; side < SIDES; side++)
            json_set(
                object, side ? "b" : "a",
                json_point(comparison->sides[side].digest->sweep, pair->points[side]->position));
        Sentences names = pair_metrics(comparison, pair);
        for (int j = 0; j < names.count; j++) {
            Difference change = pair_difference(pair, names.items[j]);
            double factor;
            Verdict beyond = beyond_model_error(pair, names.items[j], &factor);
            json_set(metrics, names.items[j],
                     JSON_OBJECT({"a", json_number(change.a)}, {"b", json_number(change.b)},
                                 {"difference", json_number(change.b - change.a)},
                                 {"noise", json_number(change.noise)},
                                 {"exceeds_noise", json_verdict(change.verdict)},
                                 {"model_error", json_number(factor)},
                                 {"exceeds_model_error", json_verdict(beyond)}));
        }
        json_set(object, "metrics", metrics);
        json_object_array_add(pairs, object);
    }
    return json_document(JSON_OBJECT({"pairs", pairs}, {"notes", json_sentences(notes)}));
}

static char *as_csv(const Comparison *comparison)
{
    const char *verdicts[] = {
        [VERDICT_UNKNOWN] = "", [VERDICT_NOISE] = "false", [VERDICT_REAL] = "true"};
    GString *out = g_string_new(
        "point_a,point_b,label,metric,a,b,difference,noise,exceeds_noise,exceeds_model_error\n");
    foreach (const Pair, pair, comparison->pairs) {
        const char *label = pair_label(comparison, pair);
        Sentences names = pair_metrics(comparison, pair);
        for (int j = 0; j < names.count; j++) {
            Difference difference = pair_difference(pair, names.items[j]);
            g_string_append_printf(out, "%d,%d,", pair->points[0]->position + 1,
                                   pair->points[1]->position + 1);
            csv_append_text(out, label);
            csv_append_text(g_string_append_c(out, ','), names.items[j]);
            double numbers[] = {difference.a, difference.b, difference.b - difference.a,
                                difference.noise};
            for (int k = 0; k < LENGTH_OF(numbers); k++)
                csv_append_datum(g_string_append_c(out, ','), datum_number(numbers[k]));
            double factor;
            g_string_append_printf(out, ",%s,%s\n", verdicts[difference.verdict],
                                   verdicts[beyond_model_error(pair, names.items[j], &factor)]);
        }
    }
    return g_string_free(out, false);
}

static Table difference_table(const Page *page, const char *first_heading)
{
    Table table = table_create(page);
    table_column(&table, ALIGN_LEFT, first_heading, "");
    table_columns(&table, ALIGN_RIGHT, "A|B|change|noise");
    table_columns(&table, ALIGN_LEFT, "beyond\nnoise|beyond\nerror");
    table.wraps_headings = true;
    return table;
}

/* Shares change by percentage points, and other metrics in proportion to A unless that is 0. */
static void change_cell(Table *table, const char *metric, double a, double change, const char *sign)
{
    if (!isfinite(change))
        table_cell(table, "-");
    else if (metric_is_share(metric))
        table_cell(table, "%s%.1f pt", sign, 100 * fabs(change));
    else if (a == 0)
        table_cell(table, "%s%s", sign, number_rounded(fabs(change)).text);
    else
        table_cell(table, "%s%.1f%%", sign, 100 * fabs(change / a));
}

static void difference_row(Table *table, const char *label, const Pair *pair, const char *metric)
{
    const char *verdicts[] = {
        [VERDICT_UNKNOWN] = "?", [VERDICT_NOISE] = "no", [VERDICT_REAL] = "yes"};
    Difference difference = pair_difference(pair, metric);
    NumberText (*shown)(double) = metric_is_share(metric) ? number_percent : number_rounded;
    double change = difference.b - difference.a;
    table_cell(table, "%s", label);
    table_cell(table, "%s", shown(difference.a).text);
    table_cell(table, "%s", shown(difference.b).text);
    change_cell(table, metric, difference.a, change, change < 0 ? "-" : change > 0 ? "+" : "");
    change_cell(table, metric, difference.a, difference.noise, "");
    table_cell(table, "%s", change == 0 ? "no" : verdicts[difference.verdict]);

    double factor;
    Verdict beyond = beyond_model_error(pair, metric, &factor);
    table_cell(table, "%s", beyond == VERDICT_UNKNOWN ? "" : verdicts[beyond]);
}

static void set_up_row(Table *table, const char *name, const char *a, const char *b)
{
    if (g_str_equal(a, b))
        return;
    table_cell(table, "%s", name);
    table_cell(table, "%s", a);
    table_cell(table, "%s", b);
}

/* The settings in which the one pair differs. */
static bool add_set_up(Page *page, const Comparison *comparison, Error *error)
{
    const Selection *selections[] = {comparison->sides[0].selection,
                                     comparison->sides[1].selection};
    const DigestPoint *const *points = comparison->pairs.items[0].points;
    g_autoptr(Run) a =
        store_read_run(selections[0]->store, selections[0]->stored, points[0]->position, error);
    g_autoptr(Run) b =
        a ? store_read_run(selections[1]->store, selections[1]->stored, points[1]->position, error)
          : NULL;
    if (!b)
        return false;

    Table table = table_create(page);
    table_column(&table, ALIGN_LEFT, "setting", "");
    table_columns(&table, ALIGN_RIGHT, "A|B");
    for (int i = 0; i < a->settings.count; i++)
        for (int j = 0; j < b->settings.count; j++)
            if (g_str_equal(a->settings.items[i].name, b->settings.items[j].name))
                set_up_row(&table, a->settings.items[i].name,
                           setting_label(page->arena, &a->settings.items[i]),
                           setting_label(page->arena, &b->settings.items[j]));
    page_table(page, &table);
    return true;
}

static void add_one_pair(Page *page, const Comparison *comparison)
{
    const Pair *pair = &comparison->pairs.items[0];
    Sentences names = pair_metrics(comparison, pair);
    Table table = difference_table(page, "metric");
    for (int i = 0; i < names.count; i++) {
        const char *activity = activity_name(names.items[i]);
        difference_row(&table, activity ? activity : names.items[i], pair, names.items[i]);
    }
    page_table(page, &table);
}

static void add_many_pairs(Page *page, const Comparison *comparison)
{
    const char *headline[] = {"tps", "latency_avg_ms", "hit_ratio"};
    Sentences names = comparison->asked->count
                          ? *comparison->asked
                          : (Sentences){.items = headline, .count = LENGTH_OF(headline)};
    for (int i = 0; i < names.count; i++) {
        Table table = difference_table(page, names.items[i]);
        foreach (const Pair, pair, comparison->pairs)
            difference_row(&table, pair_label(comparison, pair), pair, names.items[i]);
        page_table(page, &table);
    }
}

static char *as_text(const Comparison *comparison, Error *error)
{
    Page page = page_create(PAGE_TERMINAL);
    bool done = true;
    for (int side = 0; side < SIDES; side++) {
        const StoredSweep *stored = comparison->sides[side].selection->stored;
        const Digest *digest = comparison->sides[side].digest;
        const char *fixed = digest_fixed_label(digest);
        page_item(&page, "%c is sweep %" PRId64 ", %s%s%s. %s.", 'A' + side, stored->id,
                  stored->sweep.name, *fixed ? ": " : "", fixed, digest_origin(digest));
    }
    if (comparison->pairs.count == 1) {
        done = add_set_up(&page, comparison, error);
        add_one_pair(&page, comparison);
    } else {
        add_many_pairs(&page, comparison);
    }
    page_paragraph(
        &page,
        "Noise is half the 95%% interval of the change. A \"?\" marks a metric "
        "without an interval; with run.repeats, every metric has one. The last column "
        "says whether a change in speed is larger than the model's own error for such changes.");
    g_autofree char *text = page_finish(&page);
    return done ? g_steal_pointer(&text) : NULL;
}

char *compare_sides(ComparedSide a, ComparedSide b, const Sentences *metrics, Format format,
                    Sentences *notes, Error *error)
{
    Comparison comparison = {.arena = a.digest->arena, .sides = {a, b}, .asked = metrics};
    if (!pair_points(&comparison, error))
        return NULL;
    for (int side = 0; side < SIDES; side++)
        note_unpaired(&comparison, side, notes);
    note_remarks(comparison.arena, &a.digest->input_notes, &b.digest->input_notes, notes);
    note_remarks(comparison.arena, &a.digest->run_notes, &b.digest->run_notes, notes);
    return format == FORMAT_JSON  ? as_json(&comparison, notes)
           : format == FORMAT_CSV ? as_csv(&comparison)
                                  : as_text(&comparison, error);
}
