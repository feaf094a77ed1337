/*
 * A study to share: its question, set-up, tables, plots, waits, diagnosis, what is not modelled,
 * and the command to repeat it. Each returns text to g_free.
 */
#pragma once

#include "results/store/selection.h"

/* One page that needs no other file, with its plots inline. */
char *report_html(const Selection *selection, Error *error);
/* The same without plots, within the 72 columns of a mailing list. */
char *report_text(const Selection *selection, Error *error);
