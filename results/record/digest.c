#include "results/record/digest.h"

#include "models/observe/metric_names.h"
#include "results/record/meaning.h"
#include "results/record/relevance.h"

#include <math.h>

Digest *digest_create(const Sweep *sweep, bool (*keeps)(const char *metric_name))
{
    Arena *arena = arena_create();
    Digest *digest = ARENA_NEW(arena, Digest);
    *digest = (Digest){.arena = arena, .sweep = sweep, .keeps = keeps};
    digest->diagnosis.pools_figures = digest->run_notes.pools_figures = true;
    digest->names = g_hash_table_new(g_str_hash, g_str_equal);
    digest->varies = ARENA_ARRAY(arena, bool, sweep->axes.count);
    return digest;
}

void digest_destroy(Digest *digest)
{
    if (!digest)
        return;
    Remarks *all[] = {&digest->releases, &digest->machines, &digest->input_notes,
                      &digest->run_notes, &digest->diagnosis};
    for (int i = 0; i < LENGTH_OF(all); i++)
        remarks_free(all[i]);
    g_hash_table_destroy(digest->names);
    arena_destroy(digest->arena);
}

static void add_remarks(Arena *arena, Remarks *remarks, const Sentences *texts, int position)
{
    for (int i = 0; i < texts->count; i++)
        remarks_add(arena, remarks, texts->items[i], position);
}

/* A wait or an LWLock keeps, for all the points, the name that it has in the first to have it. */
static const char *shared_name(Digest *digest, const char *name)
{
    const char *shared = g_hash_table_lookup(digest->names, name);
    if (shared)
        return shared;

    char *copy = arena_copy_text(digest->arena, name);
    const Metric *renamed = metrics_find_renamed(&digest->all, name);
    shared = renamed ? renamed->name : copy;
    if (!renamed)
        VECTOR_ADD(digest->arena, digest->all) = (Metric){copy, 0, NAN};
    g_hash_table_insert(digest->names, copy, (char *)shared);
    return shared;
}

void digest_add(Digest *digest, const Run *run)
{
    Arena *arena = digest->arena;
    const Outcome *outcome = run->outcome;
    DigestPoint point = {.position = run->position};
    if (!digest->keeps)
        VECTOR_RESERVE(arena, point.metrics, outcome->metrics.count);
    for (int i = 0; i < outcome->metrics.count; i++) {
        Metric metric = outcome->metrics.items[i];
        if (!isfinite(metric.value) || (digest->keeps && !digest->keeps(metric.name)))
            continue;
        metric.name = shared_name(digest, metric.name);
        VECTOR_ADD(arena, point.metrics) = metric;
    }
    VECTOR_ADD(arena, digest->points) = point;
    for (int axis = 0; axis < digest->sweep->axes.count; axis++)
        digest->varies[axis] |= sweep_value(digest->sweep, run->position, axis) !=
                                sweep_value(digest->sweep, digest->points.items[0].position, axis);

    remarks_add(arena, &digest->releases, run->release, run->position);
    remarks_add(arena, &digest->machines, run->machine, run->position);
    add_remarks(arena, &digest->input_notes, &run->notes, run->position);
    add_remarks(arena, &digest->run_notes, &outcome->notes, run->position);
    Sentences diagnosis = run_diagnosis(run->arena, run);
    add_remarks(arena, &digest->diagnosis, &diagnosis, run->position);
}

Metric digest_metric(const DigestPoint *point, const char *name)
{
    const Metric *metric = metrics_find(&point->metrics, "%s", name);
    return metric ? *metric : (Metric){name, 0, NAN};
}

static const char *axes_label(const Digest *digest, bool varying, int position, int except)
{
    const char *label = "";
    for (int axis = 0; axis < digest->sweep->axes.count; axis++)
        if (digest->varies[axis] == varying && axis != except)
            label = axis_label_append(digest->arena, label, digest->sweep, position, axis);
    return label;
}

const char *digest_varying_label(const Digest *digest, int position, int except)
{
    return axes_label(digest, true, position, except);
}

const char *digest_fixed_label(const Digest *digest)
{
    return axes_label(digest, false, digest->points.items[0].position, -1);
}

Metrics digest_activities(const Digest *digest)
{
    Metrics means = {0};
    for (int point = 0; point < digest->points.count; point++) {
        const Metrics *metrics = &digest->points.items[point].metrics;
        foreach (const Metric, metric, *metrics) {
            if (!activity_name(metric->name))
                continue;
            Metric *mean = (Metric *)metrics_find(&means, "%s", metric->name);
            if (!mean)
                mean = metrics_add(digest->arena, &means, 0, "%s", metric->name);
            mean->value += metric->value / digest->points.count;
        }
    }
    return activities_ranked(digest->arena, &means);
}

const char *digest_origin(const Digest *digest)
{
    const char *origin =
        arena_printf(digest->arena, "%s by pgsim %s; PostgreSQL",
                     digest->sweep->measured ? "Measured" : "Simulated", digest->sweep->version);
    for (int i = 0; i < digest->releases.list.count; i++)
        origin = arena_printf(digest->arena, "%s%s %s", origin, i ? "," : "",
                              digest->releases.list.items[i]->text);
    return origin;
}
