#include "models/observe/diagnosis_timeline.h"

#include "models/observe/diagnosis_waits.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double SLUMP = 0.6;   /* of the usual throughput */
static const double AS_MANY = 0.9; /* of the usual active backends */
/* A few time slices: anything shorter is the scheduler's noise. */
static const double SHORTEST_SLUMP_SECONDS = 0.01;

enum { FEWEST_IN_A_STRETCH = 50 };

double stretch_metric(const Outcome *outcome, int stretch, const char *name)
{
    return metrics_value(&outcome->timeline.items[stretch].metrics, "%s", name);
}

int usual_stretch(const Outcome *outcome)
{
    Arena *arena = outcome->arena;
    int count = outcome->timeline.count;
    double *rates = ARENA_ARRAY(arena, double, count);
    int usual = 0;

    for (int i = 0; i < count; i++)
        rates[i] = stretch_metric(outcome, i, "tps");
    double quartile = gsl_stats_select(rates, 1, count, count - 1 - count / 4);
    while (stretch_metric(outcome, usual, "tps") != quartile)
        usual++;
    arena_release(arena, rates, count * sizeof *rates);
    return usual;
}

bool has_slumped(const Outcome *outcome, int stretch, int usual)
{
    return stretch_metric(outcome, stretch, "tps") <
               SLUMP * stretch_metric(outcome, usual, "tps") &&
           stretch_metric(outcome, stretch, "active_backends") >=
               AS_MANY * stretch_metric(outcome, usual, "active_backends");
}

static double stretch_ratio(const Outcome *outcome, int stretch, const char *name, const char *over)
{
    return stretch_metric(outcome, stretch, name) / fmax(stretch_metric(outcome, stretch, over), 1);
}

/* What else was different in the worst stretch, as a sentence; or "". */
static const char *coincidence(const Outcome *outcome, int worst, int usual)
{
    const TimelineEntry *entry = &outcome->timeline.items[worst];
    Arena *arena = outcome->arena;
    double written = stretch_metric(outcome, worst, "device_write_bytes");
    double images = stretch_ratio(outcome, worst, "wal_fpi", "transactions");
    double pages = stretch_ratio(outcome, worst, "heap_blks_hit", "transactions");
    double usual_pages = stretch_ratio(outcome, usual, "heap_blks_hit", "transactions");

    if (images > 0.1 && images > 2 * stretch_ratio(outcome, usual, "wal_fpi", "transactions"))
        return arena_printf(
            arena,
            " A transaction then logs %.1f full-page images, as after the start of a checkpoint.",
            images);
    if (written > 1.5 * stretch_metric(outcome, worst, "wal_bytes") &&
        written > 1.5 * stretch_metric(outcome, usual, "device_write_bytes"))
        return arena_printf(arena, " Write-back then keeps the storage device at %.0f MB/s.",
                            written / (entry->end_seconds - entry->start_seconds) / 0x1p20);
    if (pages > 2 * usual_pages + 1)
        return arena_printf(
            arena,
            " A transaction then visits %.0f heap pages instead of %.0f, as when an old "
            "snapshot keeps dead versions from being pruned.",
            pages, usual_pages);
    return "";
}

const char *describe_slump(const Evidence *evidence, const char **advice)
{
    const Outcome *outcome = evidence->outcome;
    if (outcome->timeline.count < 2)
        return NULL;

    int usual = usual_stretch(outcome);
    int worst = usual;

    for (int i = 0; i < outcome->timeline.count; i++)
        if (has_slumped(outcome, i, usual) &&
            stretch_metric(outcome, i, "tps") < stretch_metric(outcome, worst, "tps"))
            worst = i;
    if (worst == usual || stretch_metric(outcome, usual, "transactions") < FEWEST_IN_A_STRETCH)
        return NULL;

    int first = worst;
    int last = worst;
    while (first > 0 && has_slumped(outcome, first - 1, usual))
        first--;
    while (last + 1 < outcome->timeline.count && has_slumped(outcome, last + 1, usual))
        last++;
    if (outcome->timeline.items[last].end_seconds - outcome->timeline.items[first].start_seconds <
        SHORTEST_SLUMP_SECONDS)
        return NULL;

    RankedCause ranked = cause_ranked(evidence, &outcome->timeline.items[worst].metrics, 0);
    if (ranked.share >= WORTH_SAYING)
        *advice = cause_advice(evidence, ranked);
    const char *waits =
        ranked.share < WORTH_SAYING
            ? ""
            : PHRASE(evidence, ", with %.0f%% of backends' active time spent waiting for %s",
                     100 * ranked.share, cause_subject(evidence, ranked));
    return PHRASE(evidence,
                  "From %g s to %g s throughput falls from about %.0f tps to as low as %.0f%s.%s",
                  outcome->timeline.items[first].start_seconds,
                  outcome->timeline.items[last].end_seconds, stretch_metric(outcome, usual, "tps"),
                  stretch_metric(outcome, worst, "tps"), waits, coincidence(outcome, worst, usual));
}

const char *describe_image_burst(const Outcome *outcome)
{
    for (int i = 1; i + 1 < outcome->timeline.count; i++) {
        if (stretch_metric(outcome, i, "checkpoints_timed") +
                stretch_metric(outcome, i, "checkpoints_req") ==
            0)
            continue;
        double before = stretch_ratio(outcome, i - 1, "wal_fpi", "transactions");
        double after = fmax(stretch_ratio(outcome, i, "wal_fpi", "transactions"),
                            stretch_ratio(outcome, i + 1, "wal_fpi", "transactions"));
        if (after > 2 * before + 0.1)
            return arena_printf(
                outcome->arena,
                "A checkpoint begins by %g s, and full-page images rise from %.2f to %.2f a "
                "transaction.",
                outcome->timeline.items[i].end_seconds, before, after);
    }
    return NULL;
}
