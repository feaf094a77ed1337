/* The statements, each run within a transaction that the session has begun. */
#pragma once

#include "models/server/session.h"

/* These three have their snapshot, and their table locked (`open` is NULL without one). */
void execute_select(Session *session, const Statement *statement, OpenTable *open);
void execute_insert(Session *session, const Statement *statement, OpenTable *open);
void execute_update_or_delete(Session *session, const Statement *statement, OpenTable *open);

/* It has its snapshot, and takes its own locks. */
void execute_described(Session *session, const Statement *statement);
bool described_changes_pages(const Statement *statement);

/* Transaction control and SET. */
void execute_control(Session *session, const Statement *statement);

/* CREATE, DROP, TRUNCATE, VACUUM, CHECKPOINT and LOCK. */
void execute_utility(Session *session, const Statement *statement);

/* Undoes the catalogue changes from position `first` on, or makes them final, and drops files. */
void utility_settle_changes(Session *session, int first, bool committed);

/* The value that a setting has when a session starts. */
int session_default_setting(const Session *session, SessionSetting setting);

/* ---- Shared by the statements that handle rows ---- */

/* generate_series; a statement without one has a series of one. */
typedef struct Series {
    int64_t next, last, step;
    bool ended;
} Series;

Series series_begin(Session *session, const Statement *statement);

/* Makes the next value the current one. */
bool series_advance(Session *session, Series *series);

/* Computes a select list or RETURNING for the row at hand, stores what \gset wants, and sends it.
 */
void output_row(Session *session, const Statement *statement);

/* At the statement's end. */
void output_check_count(Session *session, const Statement *statement, int64_t rows);

/*
 * Locks the row at *tid, or at READ COMMITTED its newest version, which must then still pass
 * `recheck` (EvalPlanQual). If it has the row, it updates *tid and `values` and leaves `pin`
 * pinned.
 */
bool lock_newest_version(Session *session, Table *table, RowRequest claim, const Expr *recheck,
                         Tid *tid, int64_t *values, HeapBuffer *pin);

/* Applies the statement's assignments to a row. Returns whether there was still a row to update. */
bool update_row(Session *session, const Statement *statement, OpenTable *open, Tid tid,
                int64_t *values);

/* Returns the position of a unique index that has the key already, or -1 once all have an entry. */
int index_new_row(Session *session, OpenTable *open, const int64_t *values, Tid tid,
                  const int64_t *old_values);

_Noreturn void fail_on_duplicate(Session *session, const Table *table, int index);

/* Converts a value that is about to be stored, and checks it against its column. */
int64_t checked_datum(Session *session, const TableDefinition *table, const Column *column,
                      Value value);
int checked_row_bytes(Session *session, int bytes);

/* Queues the foreign-key triggers for a row that was inserted (no `before`), updated or deleted. */
void foreign_keys_queue(Session *session, Table *table, Tid old_tid, Tid tid, const int64_t *before,
                        const int64_t *after);
void foreign_keys_check(Session *session, Table *table);
