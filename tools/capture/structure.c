/* Reads the catalogue: columns, their statistics, indexes and foreign keys. No value is asked for.
 */
#include "tools/capture/observe.h"

#include "tools/input/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 256, MOST_KEY_COLUMNS = 8 };

/* Each query takes the tables' OIDs. */
#define TABLES "ANY ('{%s}'::oid[])"
#define FIT(name) name " !~ '[[:cntrl:]]'"

/* A partitioned table has no statistics unless someone has analysed it; a partition's then serve.
 */
static const char columns_query[] =
    "SELECT attrelid AS table, a.attname, quote_ident(a.attname) AS quoted, base.typname,"
    " base.typtype, CASE WHEN t.typtype IN ('e', 'd') AND " FIT(
        "t.typname") "   THEN t.typname END AS user_type, atthasdef, attidentity <> "
                     "'' OR EXISTS ("
                     "   SELECT FROM pg_attrdef d JOIN pg_depend ON classid = d.tableoid AND objid "
                     "= d.oid"
                     "   JOIN pg_sequence ON seqrelid = refobjid WHERE adrelid = attrelid AND "
                     "adnum = attnum)"
                     "   AS has_sequence, s.*"
                     " FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid"
                     " JOIN pg_type base ON base.oid = CASE t.typtype WHEN 'd' THEN t.typbasetype "
                     "ELSE t.oid END"
                     " LEFT JOIN LATERAL (SELECT avg_width, null_frac, n_distinct, correlation,"
                     "   (SELECT min(f) FROM unnest(most_common_freqs) f) AS rarest"
                     "   FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
                     "   JOIN pg_stats s ON (schemaname, tablename, s.attname) = (nspname, "
                     "relname, a.attname)"
                     "   WHERE c.oid = ANY (attrelid || ARRAY(SELECT inhrelid FROM pg_inherits"
                     "     WHERE inhparent = attrelid)) ORDER BY c.oid <> attrelid, relpages DESC "
                     "LIMIT 1) s ON true"
                     " WHERE attrelid = " TABLES " AND attnum > 0 AND NOT attisdropped AND " FIT(
                         "a.attname") " ORDER BY attrelid, attnum";

/* A row for each column of each index. An expression counts as the first column that it reads. */
static const char indexes_query[] =
    "SELECT indexrelid AS index, indisunique AND indpred IS NULL AND indexprs IS NULL AS unique,"
    " indisprimary, indexprs IS NOT NULL AS computed, at > indnkeyatts AS included, attname,"
    " CASE WHEN indrelid NOT IN (SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock'"
    "   AND relation IS NOT NULL) THEN pg_get_expr(indpred, indrelid) END AS predicate"
    " FROM pg_index, unnest(indkey::int2[]) WITH ORDINALITY k (number, at), pg_attribute"
    " WHERE indrelid = " TABLES " AND attrelid = indrelid AND attnum = CASE WHEN number > 0"
    "   THEN number ELSE (SELECT min(refobjsubid) FROM pg_depend WHERE objid = indexrelid"
    "   AND classid = 'pg_class'::regclass AND refobjid = indrelid AND refobjsubid > 0) END"
    " ORDER BY indexrelid, at";

static const char foreign_keys_query[] =
    "SELECT conrelid AS table, confrelid AS parent, at, own.attname, referred.attname AS referred"
    " FROM pg_constraint c, unnest(conkey, confkey) WITH ORDINALITY k (here, there, at),"
    " pg_attribute own, pg_attribute referred WHERE contype = 'f' AND conrelid = " TABLES
    " AND (own.attrelid, own.attnum, referred.attrelid, referred.attnum) ="
    "   (conrelid, here, confrelid, there) ORDER BY c.oid, at";

/* Any other type is text of the same width. A uuid is a number, which an index need not sort. */
static const struct Type {
    const char *names, *written;
    ValueForm form;
    int width;
} types[] = {
    {"int2", "smallint", FORM_NUMBER, 2},
    {"int4|oid", "int", FORM_NUMBER, 4},
    {"int8|money", "bigint", FORM_NUMBER, 8},
    {"float4", "real", FORM_NUMBER, 4},
    {"float8", "float8", FORM_NUMBER, 8},
    {"numeric", "numeric(20, 2)", FORM_NUMBER, 6},
    {"bool", "boolean", FORM_BOOLEAN, 1},
    {"timestamptz", "timestamptz", FORM_TIMESTAMP, 8},
    {"timestamp", "timestamp", FORM_TIMESTAMP, 8},
    {"date", "date", FORM_DATE, 4},
    {"interval|time", "interval", FORM_INTERVAL, 16},
    {"uuid", "bigint /* uuid */", FORM_UUID, 8},
    {"json|jsonb", "jsonb", FORM_JSON, 0},
    {NULL, "text", FORM_TEXT, 0},
};

ObservedColumn *observed_column(const ObservedRelation *table, const char *name)
{
    foreach_ptr (ObservedColumn, column, table->columns)
        if (g_str_equal(column->name, name))
            return column;
    return NULL;
}

bool observed_has_column(const ObservedColumns *columns, const ObservedColumn *column)
{
    foreach_ptr (const ObservedColumn, each, *columns)
        if (each == column)
            return true;
    return false;
}

static ObservedRelation *relation_numbered(const Observed *observed, double oid)
{
    foreach (ObservedRelation, relation, observed->relations)
        if (relation->oid == (int64_t)oid)
            return relation;
    return NULL;
}

static bool row_truth(const PGresult *rows, int row, const char *column)
{
    return *row_text(rows, row, column) == 't';
}

static void add_column(Observed *observed, const PGresult *rows, int row)
{
    Arena *arena = observed->arena;
    ObservedRelation *table = relation_numbered(observed, row_number(rows, row, "table"));
    bool is_enum = *row_text(rows, row, "typtype") == 'e';
    double distinct = row_number(rows, row, "n_distinct");
    const struct Type *type = types;

    if (table->columns.count == MOST_COLUMNS)
        return;
    while (type->names &&
           choices_find(type->names, is_enum ? "int4" : row_text(rows, row, "typname")) < 0)
        type++;

    ObservedColumn *column = VECTOR_ADD(arena, table->columns) = ARENA_NEW(arena, ObservedColumn);
    *column = (ObservedColumn){
        table,
        arena_copy_text(arena, row_text(rows, row, "attname")),
        arena_copy_text(arena, row_text(rows, row, "quoted")),
        type->written,
        arena_copy_text(arena, row_text(rows, row, "user_type")),
        type->form,
        row_truth(rows, row, "has_sequence"),
        row_truth(rows, row, "atthasdef"),
        type->width ? type->width : row_number(rows, row, "avg_width"),
        row_number(rows, row, "null_frac"),
        type->form == FORM_BOOLEAN ? 2 : ceil(distinct < 0 ? -distinct * table->rows : distinct),
        row_number(rows, row, "correlation"),
        row_number(rows, row, "rarest"),
        .distinct_grows = distinct < 0};
    observed->has_column_statistics |= *row_text(rows, row, "null_frac") != '\0';
}

/* Of a predicate only its first column and its form are kept. */
static void read_predicate(ObservedRelation *index, const ObservedRelation *table, const char *text)
{
    bool negated = g_str_has_prefix(text + strspn(text, "("), "NOT ");

    text += strspn(text, "(") + (negated ? strlen("NOT ") : 0);
    text += strspn(text, "(");
    foreach_ptr (ObservedColumn, column, table->columns) {
        if (!g_str_has_prefix(text, column->quoted) || !strchr(" )", text[strlen(column->quoted)]))
            continue;

        const char *rest = text + strlen(column->quoted);
        index->filter = column;
        index->filters_not_null = g_str_has_prefix(rest, " IS NOT NULL");
        column->sought_is_null |= g_str_has_prefix(rest, " IS NULL");
        column->sought_is_false |=
            negated || g_str_has_prefix(rest, " = false") || g_str_has_prefix(rest, " IS FALSE");
    }
}

static void add_index_column(Observed *observed, const PGresult *rows, int row)
{
    ObservedRelation *index = relation_numbered(observed, row_number(rows, row, "index"));
    ObservedRelation *table = index ? relation_numbered(observed, (double)index->table) : NULL;
    ObservedColumn *column = table ? observed_column(table, row_text(rows, row, "attname")) : NULL;

    if (!column || observed_has_column(&index->columns, column) ||
        index->columns.count + index->included.count == MOST_KEY_COLUMNS)
        return;
    if (index->columns.count == 0) {
        VECTOR_ADD(observed->arena, table->indexes) = index;
        index->unique = row_truth(rows, row, "unique");
        if (index->unique && (!table->key || row_truth(rows, row, "indisprimary")))
            table->key = index;
        read_predicate(index, table, row_text(rows, row, "predicate"));
        observed->has_expression_index |= row_truth(rows, row, "computed");
    }

    ObservedColumns *list = row_truth(rows, row, "included") ? &index->included : &index->columns;
    VECTOR_ADD(observed->arena, *list) = column;
    column->is_indexed = true;
}

static void add_referring_column(Observed *observed, const PGresult *rows, int row)
{
    ObservedRelation *table = relation_numbered(observed, row_number(rows, row, "table"));
    ObservedRelation *parent = relation_numbered(observed, row_number(rows, row, "parent"));
    ObservedColumn *own = observed_column(table, row_text(rows, row, "attname"));
    ObservedColumn *referred =
        parent ? observed_column(parent, row_text(rows, row, "referred")) : NULL;

    if (!own || !referred)
        return;
    if (row_number(rows, row, "at") == 1 || table->foreign_keys.count == 0)
        VECTOR_ADD(observed->arena, table->foreign_keys) = (ObservedForeignKey){0};

    ObservedForeignKey *key = &table->foreign_keys.items[table->foreign_keys.count - 1];
    VECTOR_ADD(observed->arena, key->columns) = own;
    VECTOR_ADD(observed->arena, key->referred) = referred;
    own->refers = true;
}

bool observe_structure(Observed *observed, PGconn *connection, Error *error)
{
    static const struct {
        const char *query;
        void (*add)(Observed *observed, const PGresult *rows, int row);
    } steps[] = {{columns_query, add_column},
                 {indexes_query, add_index_column},
                 {foreign_keys_query, add_referring_column}};
    g_autoptr(GString) tables = g_string_new("0");

    foreach_table (table, observed)
        g_string_append_printf(tables, ",%" PRId64, table->oid);
    for (int i = 0; i < LENGTH_OF(steps); i++) {
        g_autoptr(GString) sql = g_string_new(steps[i].query);
        g_string_replace(sql, "%s", tables->str, 1);

        g_autoptr(PGresult) rows = query_rows(connection, sql->str, error);
        if (!rows)
            return false;
        for (int row = 0; row < PQntuples(rows); row++)
            steps[i].add(observed, rows, row);
    }
    return true;
}
