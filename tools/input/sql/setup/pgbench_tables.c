/* The tables as pgbench -i leaves them. */
#include "tools/input/sql/setup/setup.h"

#include <inttypes.h>

enum { ACCOUNTS_PER_BRANCH = 100000, BIGINT_ACCOUNTS_FROM_SCALE = 20000 };

/* The first range has no lower end, and the last no upper one. */
static void append_partitions(GString *sql, const DatabaseSource *database, const char *create)
{
    int count = database->partitions;
    int64_t size = divide_up(ACCOUNTS_PER_BRANCH * database->scale, count);

    for (int i = 0; i < count; i++) {
        g_autofree char *from =
            i > 0 ? g_strdup_printf("%" PRId64, i * size + 1) : g_strdup("MINVALUE");
        g_autofree char *to =
            i + 1 < count ? g_strdup_printf("%" PRId64, (i + 1) * size + 1) : g_strdup("MAXVALUE");
        g_string_append_printf(
            sql, "%s pgbench_accounts_%d PARTITION OF pgbench_accounts FOR VALUES ", create, i + 1);
        if (database->partition_method == ACCOUNTS_BY_HASH)
            g_string_append_printf(sql, "WITH (MODULUS %d, REMAINDER %d)", count, i);
        else
            g_string_append_printf(sql, "FROM (%s) TO (%s)", from, to);
        g_string_append_printf(sql, " WITH (fillfactor = %d);", database->fillfactor);
    }
}

void setup_pgbench_tables(SqlCatalog *catalog)
{
    static const char foreign_keys[] =
        "ALTER TABLE pgbench_tellers ADD FOREIGN KEY (bid) REFERENCES pgbench_branches;"
        "ALTER TABLE pgbench_accounts ADD FOREIGN KEY (bid) REFERENCES pgbench_branches;"
        "ALTER TABLE pgbench_history ADD FOREIGN KEY (bid) REFERENCES pgbench_branches;"
        "ALTER TABLE pgbench_history ADD FOREIGN KEY (tid) REFERENCES pgbench_tellers;"
        "ALTER TABLE pgbench_history ADD FOREIGN KEY (aid) REFERENCES pgbench_accounts;";
    const DatabaseSource *database = catalog->database;
    const char *aid = database->scale >= BIGINT_ACCOUNTS_FROM_SCALE ? "bigint" : "int";
    const char *create = database->unlogged_tables ? "CREATE UNLOGGED TABLE" : "CREATE TABLE";
    const char *method = database->partition_method == ACCOUNTS_BY_HASH
                             ? "PARTITION BY HASH (aid)"
                             : "PARTITION BY RANGE (aid)";
    g_autofree char *filled = g_strdup_printf("WITH (fillfactor = %d)", database->fillfactor);
    g_autoptr(GString) sql = g_string_new("");

    g_string_append_printf(
        sql,
        "%1$s pgbench_history"
        "  (tid int, bid int, aid %2$s, delta int, mtime timestamp, filler char(22));"
        "%1$s pgbench_tellers (tid int PRIMARY KEY, bid int, tbalance int, filler char(84)) %3$s;"
        "%1$s pgbench_accounts (aid %2$s PRIMARY KEY, bid int, abalance int, filler char(84)) %4$s;"
        "%1$s pgbench_branches (bid int PRIMARY KEY, bbalance int, filler char(88)) %3$s;",
        create, aid, filled, database->partitions ? method : filled);
    if (database->partitions)
        append_partitions(sql, database, create);
    g_string_append_printf(
        sql,
        "INSERT INTO pgbench_branches SELECT g, 0 FROM generate_series(1, %1$lld) g;"
        "INSERT INTO pgbench_tellers"
        "  SELECT g, (g - 1) / 10 + 1, 0 FROM generate_series(1, 10 * %1$lld) g;"
        "INSERT INTO pgbench_accounts"
        "  SELECT g, (g - 1) / 100000 + 1, 0, '' FROM generate_series(1, 100000 * %1$lld) g;"
        "%2$s",
        (long long)database->scale, database->foreign_keys ? foreign_keys : "");
    setup_run_text(catalog, (Source){sql->str, {"database.scale", 0}});

    /* pgbench cannot use COPY FREEZE on a partitioned table. */
    Table *accounts = g_hash_table_lookup(catalog->setup_tables, "pgbench_accounts");
    if (accounts && !database->partitions)
        accounts->definition->loaded_by_pgbench_copy = true;
}
