#include "results/print/writer.h"

#include "results/print/pgbench_report.h"
#include "results/print/summary.h"
#include "results/record/likely.h"
#include "results/record/meaning.h"
#include "results/record/relevance.h"

#include <errno.h>
#include <math.h>
#include <string.h>

struct Writer {
    Format format;
    FILE *out, *notes;
    bool in_full;
    int count;
    Digest *digest;    /* of the runs that wait for writer_finish */
    GHashTable *noted; /* the notes printed so far */
    int first_write_errno;
};

static void emit(Writer *writer, const char *text)
{
    if ((fputs(text, writer->out) == EOF || fflush(writer->out) == EOF) &&
        !writer->first_write_errno)
        writer->first_write_errno = errno;
}

static void emit_page(Writer *writer, Page *page)
{
    g_autofree char *text = page_finish(page);
    emit(writer, text);
}

static void note_once(Writer *writer, Arena *arena, const char *note)
{
    if (writer->notes && g_hash_table_add(writer->noted, g_strdup(note)))
        fprintf(writer->notes, "note: %s\n", text_printable(arena, note));
}

static Sentences all_notes(const Run *run)
{
    Sentences notes = {0};
    VECTOR_ADD_ALL(run->arena, notes, run->notes);
    VECTOR_ADD_ALL(run->arena, notes, run->outcome->notes);
    return notes;
}

static int by_name(const void *one, const void *other, void *unused)
{
    (void)unused;
    return strcmp(((const Metric *)one)->name, ((const Metric *)other)->name);
}

Json *json_run(const Run *run)
{
    const Outcome *outcome = run->outcome;
    Json *settings = json_object_new_object(), *intervals = json_object_new_object();
    Json *metrics = json_metrics(&outcome->metrics), *likely = json_object_new_object();
    Json *object =
        JSON_OBJECT({"point", json_point(run->sweep, run->position)}, {"settings", settings},
                    {"metrics", metrics}, {"intervals", intervals}, {"model_intervals", likely});

    for (int i = 0; i < run->settings.count; i++)
        json_set(settings, run->settings.items[i].name, json_datum(run->settings.items[i].value));
    foreach (const Metric, metric, outcome->metrics) {
        double ends[2];
        if (metric_interval(metric, &ends[0], &ends[1]))
            json_set(intervals, metric->name,
                     json_pair(json_number(ends[0]), json_number(ends[1])));
        if (likely_range(&outcome->metrics, metric->name, ends))
            json_set(likely, metric->name, json_pair(json_number(ends[0]), json_number(ends[1])));
        if (likely_is_metric(metric->name))
            json_object_object_del(metrics, metric->name);
    }
    if (run->progress_seconds > 0) {
        Json *timeline = json_object_new_array();
        foreach (const TimelineEntry, entry, outcome->timeline) {
            /* The store does not keep their order. */
            g_autofree Metric *sorted =
                g_memdup2(entry->metrics.items, entry->metrics.count * sizeof *sorted);
            g_qsort_with_data(sorted, entry->metrics.count, sizeof *sorted, by_name, NULL);
            json_object_array_add(
                timeline, JSON_OBJECT({"start_seconds", json_number(entry->start_seconds)},
                                      {"end_seconds", json_number(entry->end_seconds)},
                                      {"metrics",
                                       json_metrics(&(Metrics){sorted, entry->metrics.count, 0})}));
        }
        json_set(object, "timeline", timeline);
    }

    Sentences notes = all_notes(run), diagnosis = run_diagnosis(run->arena, run);
    json_set(object, "notes", json_sentences(&notes));
    json_set(object, "diagnosis", json_sentences(&diagnosis));
    return object;
}

/* Every metric that any point has, with a half_width if any point has one for it. */
static Metrics csv_columns(const Digest *digest)
{
    Metrics columns = {0};
    g_autoptr(GHashTable) index_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int point = 0; point < digest->points.count; point++) {
        const Metrics *metrics = &digest->points.items[point].metrics;
        foreach (const Metric, metric, *metrics) {
            gpointer index;
            if (!g_hash_table_lookup_extended(index_by_name, metric->name, NULL, &index)) {
                g_hash_table_insert(index_by_name, (char *)metric->name,
                                    GINT_TO_POINTER(columns.count));
                VECTOR_ADD(digest->arena, columns) = *metric;
            } else if (isfinite(metric->half_width)) {
                columns.items[GPOINTER_TO_INT(index)] = *metric;
            }
        }
    }
    return columns;
}

static void write_csv_row(Writer *writer, const Metrics *columns, const DigestPoint *point)
{
    const Sweep *sweep = writer->digest->sweep;
    g_autoptr(GString) out = g_string_new("");
    g_string_append_printf(out, "%d", point->position + 1);
    for (int axis = 0; axis < sweep->axes.count; axis++)
        csv_append_datum(g_string_append_c(out, ','),
                         sweep_value(sweep, point->position, axis)->datum);
    for (int i = 0; i < columns->count; i++) {
        Metric metric = digest_metric(point, columns->items[i].name);
        double low, high;
        g_string_append_printf(out, ",%s", number_exact(metric.value).text);
        if (metric_interval(&metric, &low, &high))
            g_string_append_printf(out, ",%s,%s", number_exact(low).text, number_exact(high).text);
        else if (isfinite(columns->items[i].half_width))
            g_string_append(out, ",,");
    }
    emit(writer, g_string_append_c(out, '\n')->str);
}

static void write_csv(Writer *writer)
{
    Metrics columns = csv_columns(writer->digest);

    const Digest *digest = writer->digest;
    g_autoptr(GString) out = g_string_new("point");
    foreach (const SweepAxis, axis, digest->sweep->axes)
        csv_append_text(g_string_append_c(out, ','), axis->name);
    const char *suffixes[] = {"", "_low", "_high"};
    foreach (const Metric, column, columns) {
        for (int j = 0; j < (isfinite(column->half_width) ? LENGTH_OF(suffixes) : 1); j++)
            csv_append_text(g_string_append_c(out, ','),
                            arena_printf(digest->arena, "%s%s", column->name, suffixes[j]));
    }
    emit(writer, g_string_append_c(out, '\n')->str);

    for (int i = 0; i < writer->digest->points.count; i++)
        write_csv_row(writer, &columns, &writer->digest->points.items[i]);
}

static void write_full_text(Writer *writer, const Run *run)
{
    Page page = page_create(PAGE_TERMINAL);
    if (writer->count)
        emit(writer, "\n");
    if (run->sweep->axes.count)
        page_heading(&page, 2,
                     arena_printf(page.arena, "point %d: %s", run->position + 1,
                                  point_label(page.arena, run->sweep, run->position)));
    page_pgbench_report(&page, run, true);
    page_run_headline(&page, run);
    page_run_waits(&page, run);
    page_run_caches(&page, run);
    Sentences diagnosis = run_diagnosis(page.arena, run);
    for (int i = 0; i < diagnosis.count; i++)
        page_item(&page, "%s", diagnosis.items[i]);
    emit_page(writer, &page);
}

Writer *writer_create(Format format, FILE *out, FILE *notes)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){.format = format, .out = out, .notes = notes};
    writer->noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return writer;
}

void writer_report_in_full(Writer *writer)
{
    writer->in_full = true;
}

void writer_add_notes(Writer *writer, const Run *run)
{
    Sentences notes = all_notes(run);
    for (int i = 0; i < notes.count; i++)
        note_once(writer, run->arena, notes.items[i]);
}

/* The largest sweep would not fit in memory as one value, so its runs are printed one by one. */
void writer_add_json(Writer *writer, Json *run)
{
    g_autofree char *text = json_document(run);
    emit(writer, writer->count++ ? ",\n" : "{\"runs\": [\n");
    emit(writer, g_strchomp(text));
}

void writer_add(Writer *writer, const Run *run)
{
    writer_add_notes(writer, run);
    bool text = writer->format == FORMAT_TEXT;
    if (writer->format == FORMAT_JSON) {
        writer_add_json(writer, json_run(run));
        return;
    }
    if (text && (writer->in_full || sweep_size(run->sweep) == 1)) {
        write_full_text(writer, run);
    } else {
        if (!writer->digest)
            writer->digest = digest_create(run->sweep, text ? sweep_table_shows : NULL);
        digest_add(writer->digest, run);
        if (run->progress_seconds > 0)
            note_once(writer, run->arena,
                      "a table has no progress lines; see pgsim show --full, or --format json");
    }
    writer->count++;
}

bool writer_finish(Writer *writer, Error *error)
{
    if (writer->format == FORMAT_JSON)
        emit(writer, writer->count ? "\n]}\n" : "{\"runs\": []}\n");
    else if (writer->digest && writer->format == FORMAT_CSV)
        write_csv(writer);
    else if (writer->digest) {
        const Digest *digest = writer->digest;
        const Sweep *sweep = digest->sweep;
        Page page = page_create(PAGE_TERMINAL);
        page_paragraph(&page, "%s%s%s", sweep->name, *sweep->description ? ": " : "",
                       sweep->description);
        page_sweep_table(&page, digest);
        page_remarks(&page, digest, &digest->diagnosis);
        emit_page(writer, &page);
    }

    int cause = writer->first_write_errno;
    writer_abandon(writer);
    return !cause || error_failure(error, "cannot write the results: %s", strerror(cause));
}

void writer_abandon(Writer *writer)
{
    digest_destroy(writer->digest);
    g_hash_table_destroy(writer->noted);
    g_free(writer);
}
