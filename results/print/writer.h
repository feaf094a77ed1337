/* Prints the runs of one sweep as text, CSV or JSON. The bytes depend on the runs alone. */
#pragma once

#include "results/record/json.h"
#include "sim/error.h"

#include <glib.h>
#include <stdio.h>

typedef enum Format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON } Format;

typedef struct Writer Writer;

/* Results go to `out`. Each distinct note goes once to `notes`, unless that is NULL. */
Writer *writer_create(Format format, FILE *out, FILE *notes);

/* As text, gives every point of a sweep its own report in place of a row of the table. */
void writer_report_in_full(Writer *writer);

/*
 * Runs come in sweep order, with gaps if they are a shard's. The run may be destroyed afterwards,
 * but its sweep must outlive the writer. JSON is printed at once; CSV and the table of a sweep need
 * every run to choose their columns, and are printed by writer_finish.
 */
void writer_add(Writer *writer, const Run *run);

/* Only the notes, for a caller that prints the results in its own way. */
void writer_add_notes(Writer *writer, const Run *run);

/* In place of a run's usual JSON. It frees the value. */
void writer_add_json(Writer *writer, Json *run);

/* Prints what is left and frees the writer. Fails if any of the output could not be written. */
bool writer_finish(Writer *writer, Error *error);

/* Frees the writer without printing any more, after a failure. */
void writer_abandon(Writer *writer);

/* One of the "runs". */
Json *json_run(const Run *run);
