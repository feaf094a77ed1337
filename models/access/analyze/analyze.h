/* ANALYZE of one table (analyze.c). Left out: the pages of pg_statistic itself. */
#pragma once

#include "models/access/table.h"

/* do_analyze_rel. `delay_point` is called before each page, and returns whether to go on. */
void analyze_table(Accessor *self, Table *table, int target, Ring *ring,
                   bool (*delay_point)(void *context), void *context);

/* vac_update_relstats, for VACUUM too. A change invalidates the table's cached plans. */
void analyze_record_size(Accessor *self, Table *table, bool frozen_ids_moved);

/* Replays the record of either. */
void analyze_redo(Table *table, const WalRecord *record);

/*
 * A kept column's statistics, or NULL if ANALYZE has never found a row. Those that the set-up left
 * are made when they are first asked for, from the formulas, and take no simulated time.
 */
const ColumnStatistics *analyze_column(Table *table, int kept_at, int target);
