#include "tools/input/sql/setup/faults.h"

#include "results/record/idioms.h"
#include "tools/input/description.h"

#include <string.h>

static const char *take_error(Reporter *reporter)
{
    const char *message = arena_copy_text(reporter->arena, reporter->error->message);
    *reporter->error = (Error){0};
    reporter->failed = false;
    return message;
}

void table_defer_fault(const SqlText *text, Table *table, FaultTime when, const char *subject,
                       const ColumnSet *columns)
{
    if (!text->reporter->failed || text->command)
        return;
    VECTOR_ADD(text->arena, table->faults) =
        (Fault){when, subject, take_error(text->reporter), columns ? *columns : (ColumnSet){{0}}};
}

void catalog_defer_fault(SqlCatalog *catalog, const char *name)
{
    const char *message = take_error(&catalog->reporter);
    if (!g_hash_table_contains(catalog->unmade, name))
        g_hash_table_insert(catalog->unmade, arena_copy_text(catalog->arena, name),
                            (char *)message);
}

bool fault_is_a_limit(const char *message)
{
    return strstr(message, "not modelled") || strstr(message, "not computed") ||
           strstr(message, "newer than");
}

bool table_forget_fault(Table *table, const char *subject)
{
    int before = table->faults.count;
    table->faults.count = 0;
    for (int i = 0; i < before; i++)
        if (g_strcmp0(table->faults.items[i].subject, subject) != 0)
            table->faults.items[table->faults.count++] = table->faults.items[i];
    return table->faults.count < before;
}

static bool acts_on_children(const ForeignKey *key, const Table *parent)
{
    return (parent->deleted && !strchr("ar", key->on_delete)) ||
           (parent->written && !strchr("ar", key->on_update));
}

/* A write to a table reads those that foreign keys join it to, and may write those that refer to
 * it. */
static void follow_foreign_keys(SqlCatalog *catalog)
{
    for (bool grew = true; grew;) {
        grew = false;
        foreach_ptr (Table, table, catalog->tables) {
            foreach (const ForeignKey, key, table->definition->foreign_keys) {
                Table *named = g_hash_table_lookup(catalog->setup_tables, key->parent.written);
                if (!named || table->dropped)
                    continue;
                Table *child = table_family(table), *parent = table_family(named);
                parent->used |= child->written;
                child->used |= parent->deleted;
                if (acts_on_children(key, parent) && !child->deleted)
                    grew = child->used = child->written = child->deleted = true;
            }
        }
    }
}

static bool overlap(const ColumnSet *one, const ColumnSet *other)
{
    for (int i = 0; i < LENGTH_OF(one->words); i++)
        if (one->words[i] & other->words[i])
            return true;
    return false;
}

/* What the workload does to the table that the fault bears on; NULL if nothing. */
static const char *how_met(const Fault *fault, Table *table)
{
    const Table *head = table_family(table);
    if (!head->used)
        return NULL;
    if (fault->when == WHEN_USED)
        return "uses";
    if (fault->when == WHEN_DEFAULTED)
        return overlap(&fault->columns, &head->defaulted) ? "uses" : NULL;
    if (fault->when == WHEN_DELETED)
        return head->deleted ? "deletes from" : NULL;
    if (head->written || head->deleted)
        return "writes to";
    return overlap(&fault->columns, &head->tested) ? "may search" : NULL;
}

bool faults_report(SqlCatalog *catalog)
{
    Error *error = catalog->reporter.error;
    g_autoptr(GString) lines = g_string_new("");
    bool any_limit = false;
    int unlisted = 0;

    follow_foreign_keys(catalog);
    foreach_ptr (Table, table, catalog->tables) {
        foreach (const Fault, fault, table->faults) {
            const char *how = table->dropped ? NULL : how_met(fault, table);
            if (!how)
                continue;

            /* A remedy that suits a script's expression would change the schema, and so the answer.
             */
            const char *remedy = strstr(fault->message, "; ");
            bool is_limit = fault_is_a_limit(fault->message);
            g_autofree char *line =
                !is_limit
                    ? g_strdup(fault->message)
                    : g_strdup_printf("%.*s%s%s%s, and the workload %s %s",
                                      remedy ? (int)(remedy - fault->message) : INT32_MAX,
                                      fault->message, fault->subject ? " (" : "",
                                      fault->subject ? fault->subject : "",
                                      fault->subject ? ")" : "", how, table->definition->name);
            any_limit |= is_limit;
            if (lines->len + strlen(line) + 2 * sizeof DESCRIBE_BY_PAGES > sizeof error->message)
                unlisted++;
            else
                g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", line);
        }
    }
    if (unlisted > 0)
        g_string_append_printf(lines, "\nand %d more", unlisted);
    if (any_limit)
        g_string_append(lines, "; wherever a script does so, " DESCRIBE_BY_PAGES);
    return lines->len == 0 || reporter_refuse(&catalog->reporter, (Place){0}, "%s", lines->str);
}
