/* Writes a draft's statements as pgbench scripts, with a value for each parameter. */
#include "tools/capture/draft.h"

#include "results/record/json.h"
#include "results/record/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INDENT "          "
/* What pgsim charges for finding a page, roughly. The server's times have that in them already. */
#define MILLISECONDS_PER_PAGE 0.0004
/* A count of calls within this of a whole number is that number. */
#define SLACK 0.02

enum { LONGEST_LIST = 200, MOST_REPEATS = 1000, WIDEST_SHAPE = 200 };

typedef struct Writer {
    Draft *draft;
    Arena *arena;
    GString *out;
    GHashTable *drawn; /* the variables that the script has set */
    /* From a family of columns to the variable with the key that a statement has returned. */
    GHashTable *claimed, *inserted;
    const DraftStep *step;
    int pass; /* of a step that is repeated */
} Writer;

static void line(const Writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
static void line(const Writer *writer, const char *format, ...)
{
    FORMATTED(text, format);
    g_string_append_printf(writer->out, INDENT "%s\n", text);
}

/* With u uniform, the key is at u / (u + skew * (1 - u)) of its range. */
static void write_draw(const Writer *writer, const char *variable, Domain *domain)
{
    domain->is_drawn = true;
    if (domain->skew == 1)
        line(writer, "\\set %s random(1, %s)", variable, domain->size);
    else
        line(writer,
             "\\set %s greatest(1, int(%s / (1 + :skew_%s * (1e9 / random(1, 1000000000) - 1))))",
             variable, domain->size, domain->variable);
}

static bool has_finest_keys(const Bound *statement, const Domain *domain)
{
    foreach (const Binding, binding, statement->bindings)
        if (binding->column && binding->column->domain->count > domain->count &&
            !binding->column->is_fresh && keys_matter(binding->column) &&
            binding->column->form != FORM_TIMESTAMP)
            return false;
    return true;
}

/* The statements of a script share their keys. Claimed rows follow one another. */
static const char *key_number(const Writer *writer, ObservedColumn *column, int repeat)
{
    const char *claimed = g_hash_table_lookup(writer->claimed, keys_family(column));
    Domain *domain = column->domain;

    if (claimed)
        return repeat + writer->pass
                   ? arena_printf(writer->arena, ":%s - %d", claimed, repeat + writer->pass)
                   : arena_printf(writer->arena, ":%s", claimed);

    bool again = writer->pass > 0 && has_finest_keys(writer->step->statement, domain);
    const char *variable =
        arena_printf(writer->arena, "%s%s", domain->variable, again ? "_again" : "");
    if (repeat > 0)
        variable = arena_printf(writer->arena, "%s_%d", variable, repeat + 1);
    if (g_hash_table_add(writer->drawn,
                         arena_printf(writer->arena, "%s %d", variable, again * writer->pass)))
        write_draw(writer, variable, domain);
    return arena_printf(writer->arena, ":%s", variable);
}

static const char *key_value(const Writer *writer, ObservedColumn *column, int repeat)
{
    bool is_state = column->sought_share > 0 && !column->sought_is_null;

    return keys_value(writer->arena, column, is_state ? "1" : key_number(writer, column, repeat));
}

static const char *key_list(const Writer *writer, ObservedColumn *column)
{
    const char *list = key_value(writer, column, 0);

    for (int i = 1; i < MIN(writer->step->statement->amount, LONGEST_LIST); i++)
        list = arena_printf(writer->arena, "%s, %s", list, key_value(writer, column, i));
    return list;
}

static const char *inserted_value(const Writer *writer, const Binding *binding)
{
    ObservedColumn *column = binding->column;
    const char *parent = g_hash_table_lookup(writer->inserted, keys_family(column));

    if (parent && (!column->is_fresh || writer->pass + binding->repeat == 0))
        return arena_printf(writer->arena, ":%s", parent);
    if (column->is_fresh)
        return keys_fresh_value(writer->arena, column);
    if (column->sought_is_null || setup_leaves_null(column))
        return "NULL";
    if (column->form == FORM_TIMESTAMP)
        return "now()";
    return keys_matter(column) ? key_value(writer, column, binding->repeat)
                               : keys_value(writer->arena, column, "1");
}

static const char *parameter_value(const Writer *writer, const Binding *binding, bool after_type)
{
    Arena *arena = writer->arena;
    ObservedColumn *column = binding->column;
    int amount = writer->step->statement->amount;

    switch (binding->role) {
    case ROLE_ZERO:
        return "0";
    case ROLE_EMPTY:
        return "''";
    case ROLE_AMOUNT:
        return arena_printf(arena, "%d", amount);
    case ROLE_SECONDS:
        return arena_printf(arena, "%s'%d s'", after_type ? "" : "interval ", amount);
    case ROLE_KEY:
        return key_value(writer, column, binding->repeat);
    case ROLE_KEYS:
        return key_list(writer, column);
    case ROLE_ARRAY:
        return arena_printf(arena, "ARRAY[%s]", key_list(writer, column));
    case ROLE_UP_TO:
        return keys_value(arena, column,
                          arena_printf(arena, "%s + %d",
                                       key_number(writer, column, binding->repeat), amount - 1));
    case ROLE_RECENT:
        return column->form == FORM_TIMESTAMP
                   ? arena_printf(arena, "(now() - interval '%d s')", amount)
                   : keys_value(arena, column,
                                arena_printf(arena, "%s - %d", column->domain->size, amount));
    case ROLE_STRIDE:
        return arena_printf(arena, "%.0f", ceil(column->domain->count / amount / 50));
    case ROLE_ITSELF:
        return arena_printf(arena, "%s%s", binding->qualifier, column->quoted);
    case ROLE_INSERTED:
        return inserted_value(writer, binding);
    case ROLE_ASSIGNED:
        if (column->form == FORM_TIMESTAMP)
            return "now()";
        return keys_value(arena, column,
                          column->sought_share > 0 ? "2"
                                                   : key_number(writer, column, binding->repeat));
    default:
        return "1";
    }
}

/* Writes the draws that it needs, and returns the statement. */
static const char *bind_parameters(const Writer *writer)
{
    const Bound *statement = writer->step->statement;
    g_autoptr(GString) sql = g_string_new("");

    for (char *at = (char *)statement->text; *at;) {
        bool in_name = sql->len > 0 && g_ascii_isalnum(at[-1]);
        long number =
            *at == '$' && !in_name && g_ascii_isdigit(at[1]) ? strtol(at + 1, &at, 10) : 0;

        if (number == 0)
            g_string_append_c(sql, *at++);
        else if (number < statement->bindings.count)
            g_string_append(
                sql, parameter_value(writer, &statement->bindings.items[number],
                                     sql->len > 9 && !g_ascii_strcasecmp(sql->str + sql->len - 9,
                                                                         "interval ")));
    }
    return arena_copy_text(writer->arena, sql->str);
}

static bool is_needed_later(const DraftScript *script, const DraftStep *giver)
{
    const Bound *source = giver->statement;

    /* Its name must do for a variable's. */
    if (*source->gives->quoted == '"')
        return false;
    for (const DraftStep *step = giver + 1; step < script->steps.items + script->steps.count;
         step++)
        foreach (const Binding, binding, step->statement->bindings)
            if (binding->column && !step->statement->fault &&
                keys_family(binding->column) == keys_family(source->gives) &&
                (binding->role == ROLE_INSERTED) == (source->verb == VERB_INSERT))
                return true;
    return false;
}

/* Opens the condition under which the last, partial pass runs. */
static bool write_chance(const Writer *writer, double share)
{
    if (share < 1 - SLACK)
        line(writer, "\\if random(1, 10000) <= %.0f", 10000 * share);
    return share < 1 - SLACK;
}

/* In place of a statement that cannot be run: its round trip, its time, and perhaps its XID. */
static const char *placeholder(const Writer *writer, const DraftScript *script)
{
    const Bound *statement = writer->step->statement;
    const ObservedStatement *seen = &statement->seen;
    bool waits = strstr(seen->shape, "pg_sleep") || strstr(seen->shape, "pg_advisory");
    double milliseconds =
        waits ? 0 : fmax(seen->milliseconds - seen->blocks * MILLISECONDS_PER_PAGE, 0);
    bool needs_xid = statement->writes;
    g_autoptr(GString) text = g_string_new("");

    foreach (const DraftStep, step, script->steps)
        needs_xid &= step->statement->fault || !step->statement->writes ||
                     step->times < 1 - SLACK || step->transaction != writer->step->transaction;
    g_string_printf(text, "/* pgsim: {cpu: %.1fus", fmin(1000 * milliseconds / seen->calls, 3.6e9));
    if (needs_xid) {
        g_string_append(text, ", pages: {");
        json_append(text, json_text(writer->draft->observed->relations.items[0].name));
        g_string_append(text, ": {count: 1, hot: {pages: 0.01%, accesses: 100%}, dirtied: 100%}}");
    }
    return arena_printf(writer->arena, "%s} */ SELECT 1", text->str);
}

static void write_step(Writer *writer, const DraftScript *script, const DraftStep *step)
{
    Bound *statement = step->statement;
    ObservedColumn *gives = statement->gives && !statement->fault && is_needed_later(script, step)
                                ? statement->gives
                                : NULL;
    const char *prefix =
        gives ? arena_printf(writer->arena, "got%d_", (int)(step - script->steps.items)) : NULL;

    writer->step = step;
    if (statement->fault)
        line(writer, "-- Not run, because %s: %s", statement->fault,
             text_shortened(writer->arena, statement->seen.shape, WIDEST_SHAPE));
    else if (statement->host)
        line(writer, "-- A stand-in, for changes that only the table's counters show.");
    for (writer->pass = 0;
         writer->pass < fmin(step->times - (step->times > 0.5) * SLACK, MOST_REPEATS);
         writer->pass++) {
        const char *sql = statement->fault ? placeholder(writer, script) : bind_parameters(writer);

        if (gives && writer->pass == 0)
            line(writer, "\\set %s%s 1", prefix, gives->name);

        bool is_partial = write_chance(writer, step->times - writer->pass);
        VECTOR_ADD(writer->arena, writer->draft->places) =
            (StatementPlace){writer->out->len, statement};
        if (gives && statement->must_return)
            sql = arena_printf(writer->arena, "%s RETURNING %s", sql, gives->quoted);
        line(writer, "%s%s%s", sql, gives ? " \\aset " : ";", gives ? prefix : "");
        if (is_partial)
            line(writer, "\\endif");
    }
    if (gives && (statement->verb != VERB_INSERT || step->times > 1 - SLACK))
        g_hash_table_insert(statement->verb == VERB_INSERT ? writer->inserted : writer->claimed,
                            keys_family(gives),
                            arena_printf(writer->arena, "%s%s", prefix, gives->name));
}

static void write_use(const Writer *writer, double count, double hot_share, const char *more)
{
    g_string_append_printf(writer->out, INDENT "      - {count: %.4g%s", count, more);
    if (hot_share < 0.995)
        g_string_append_printf(writer->out, ", hot: {pages: %.3g%%, accesses: 100%%}",
                               100 * fmax(hot_share, 1e-9));
    g_string_append(writer->out, "}\n");
}

static void write_remainders(const Writer *writer, double calls)
{
    const Draft *draft = writer->draft;
    bool begun = false;

    for (int i = 0; i < draft->observed->relations.count; i++) {
        const Usage *usage = &draft->usages[i];
        const ObservedRelation *relation = usage->relation;
        const char *leaves = relation->table ? ", leaves: on" : "";
        double share = draft->remainders[i].share / calls,
               repeats = draft->remainders[i].repeats / calls;

        if ((share == 0 && repeats == 0) || relation->columns.count == 0)
            continue;
        if (!begun) {
            line(writer, "-- The pages that the server touched and the statements here do not.");
            line(writer, "/* pgsim:");
            line(writer, "  cpu: 0us");
            line(writer, "  pages:");
        }
        begun = true;
        g_string_append(writer->out, INDENT "    ");
        json_append(writer->out, json_text(relation->name));
        g_string_append(writer->out, ":\n");
        if (repeats > 0)
            write_use(writer, repeats, 0, leaves);
        for (int k = 0; share > 0 && k < usage->tiers.count; k++)
            if (usage->tiers.items[k].pages > 1)
                write_use(writer, share * usage->tiers.items[k].accesses,
                          usage->tiers.items[k].pages / relation->pages, leaves);
        if (share * usage->scanned > 0)
            write_use(writer, share * usage->scanned, 1, ", sequential: on");
    }
    if (begun)
        line(writer, "*/ SELECT 1;");
}

static bool needs_begin(const DraftScript *script, int transaction)
{
    double statements = 0, writers = 0;

    foreach (const DraftStep, step, script->steps) {
        statements += step->transaction == transaction ? ceil(step->times - SLACK) : 0;
        writers += step->transaction == transaction && step->statement->writes
                       ? ceil(step->times - SLACK)
                       : 0;
    }
    return writers > 1 || (script->has_begin && statements + script->savepoints > 1);
}

void script_write(Draft *draft, const DraftScript *script, bool has_remainders, GString *out)
{
    g_autoptr(GHashTable) drawn = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL),
                          inserted = g_hash_table_new(NULL, NULL);
    Writer writer = {draft, draft->arena, out, drawn, claimed, .inserted = inserted};

    for (int transaction = 0; transaction < MAX(script->writing_transactions, 1); transaction++) {
        bool begins = needs_begin(script, transaction);

        if (begins)
            line(&writer, "BEGIN;");
        if (has_remainders && transaction == 0)
            write_remainders(&writer, script->calls);
        for (int i = 0; transaction == 0 && i < fmin(script->savepoints - SLACK, MOST_REPEATS);
             i++) {
            bool is_partial = write_chance(&writer, script->savepoints - i);
            line(&writer, "SAVEPOINT s;%s", is_partial ? "\n" INDENT "\\endif" : "");
        }
        foreach (const DraftStep, step, script->steps)
            if (step->transaction == transaction)
                write_step(&writer, script, step);
        if (begins)
            line(&writer, "COMMIT;");
    }
}
