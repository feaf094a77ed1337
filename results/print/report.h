/*
 * A study to share: its question, set-up, tables, plots, waits, diagnosis, what is not modelled,
 * and the command to repeat it. Each returns text to g_free.
 */
#pragma once

#include "results/plot/chart.h"
#include "results/print/page.h"
#include "results/store/selection.h"

#define REPORT_FILE "scenario.yaml"

typedef struct ReportExtras {
    /* Optional; writes an answer that goes before all else. */
    bool (*opening)(const void *context, Page *page, Error *error);
    const void *context;
    /* Optional: a scenario that needs no other file, and the command that runs it as REPORT_FILE.
     */
    const char *scenario, *command;
} ReportExtras;

/* Draws it without its titles, if the page is HTML. */
bool page_chart(Page *page, Chart chart, Error *error);

/* One page that needs no other file, with its plots inline. */
char *report_html(const Selection *selection, const ReportExtras *extras, Error *error);
/* The same without plots, within the 72 columns of a mailing list. */
char *report_text(const Selection *selection, const ReportExtras *extras, Error *error);
