#include "tools/cli/bench_flags.h"

#include "tools/cli/trace_file.h"
#include "tools/input/quantity.h"
#include "tools/input/text.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#define MAIN "workload.main."

typedef enum Effect {
    SETS,       /* the scenario key in `target`, to the flag's value or to "on" */
    SCRIPT,     /* adds the built-in script in `target`, or the one that the value names */
    SPECIAL,    /* read_special knows */
    ELSEWHERE,  /* it is no part of the scenario */
    CONNECTION, /* ignored */
    IGNORED,
    REFUSED, /* unless its value is 0; `target` says why */
} Effect;

/* Name, letter, value, effect, target, help. Those without help are summed up in the details. */
/* clang-format off */
#define BENCH_FLAGS(X) \
    X("pg", 0, "VERSION", SETS, "postgres.version", "the PostgreSQL release (default: the newest)") \
    X("conf", 0, "FILE", SETS, "postgres.conf", "a postgresql.conf") \
    X("setup", 0, "FILE.sql", SETS, "database.setup_file", "SQL that makes and fills other tables") \
    X("machine", 0, "NAME", SETS, "machine", "a built-in machine or a profile's file") \
    X("scale", 's', "NUM", SETS, "database.scale", "the database's scale, and :scale (default: 1)") \
    X("fillfactor", 'F', "NUM", SETS, "database.fillfactor", "of the pgbench tables") \
    X("foreign-keys", 0, NULL, SETS, "database.foreign_keys", "the pgbench tables have foreign keys") \
    X("partitions", 0, "NUM", SETS, "database.partitions", "pgbench_accounts has so many partitions") \
    X("partition-method", 0, "METHOD", SETS, "database.partition_method", "range (default) or hash") \
    X("unlogged-tables", 0, NULL, SETS, "database.unlogged_tables", "the pgbench tables write no WAL") \
    X("builtin", 'b', "NAME[@W]", SCRIPT, NULL, "a built-in script and its weight; `-b list` names them") \
    X("file", 'f', "FILE[@W]", SCRIPT, NULL, "a script and its weight") \
    X("skip-some-updates", 'N', NULL, SCRIPT, "simple-update", "short for -b simple-update") \
    X("select-only", 'S', NULL, SCRIPT, "select-only", "short for -b select-only") \
    X("client", 'c', "NUM", SETS, MAIN "clients", "clients (default: 1)") \
    X("jobs", 'j', "NUM", SETS, MAIN "threads", "pgbench's threads on the simulated machine (default: 1)") \
    X("transactions", 't', "NUM", SETS, MAIN "transactions", "for each client (default: 10)") \
    X("time", 'T', "NUM", SETS, "run.duration", "simulated seconds to run for") \
    X("protocol", 'M', "MODE", SETS, MAIN "protocol", "simple (default), extended or prepared") \
    X("connect", 'C', NULL, SETS, MAIN "connect", "a new connection for each transaction") \
    X("define", 'D', "NAME=VALUE", SPECIAL, NULL, "a variable for the scripts") \
    X("rate", 'R', "NUM", SETS, MAIN "rate", "transactions a second, over all clients") \
    X("latency-limit", 'L', "MS", SPECIAL, NULL, "slower transactions are late; under -R, skipped") \
    X("progress", 'P', "NUM", SETS, "run.progress", "a progress line every NUM simulated seconds") \
    X("progress-timestamp", 0, NULL, ELSEWHERE, NULL, "progress lines give Unix time, counted from now") \
    X("report-per-command", 'r', NULL, SETS, MAIN "per_command", "each command's latency and failures") \
    X("report-latencies", 0, NULL, SETS, MAIN "per_command", NULL) \
    X("log", 'l', NULL, ELSEWHERE, NULL, "log each transaction to PREFIX.PID[.THREAD]") \
    X("log-prefix", 0, "PREFIX", ELSEWHERE, NULL, "for -l (default: pgbench_log)") \
    X("sampling-rate", 0, "NUM", ELSEWHERE, NULL, "the share of transactions that -l logs") \
    X("aggregate-interval", 0, "NUM", ELSEWHERE, NULL, "-l logs a summary of every NUM seconds instead") \
    X("random-seed", 0, "SEED", SPECIAL, NULL, "a number, `time` or `rand`") \
    X("show-script", 0, "NAME", ELSEWHERE, NULL, "print a built-in script") \
    X("version", 'V', NULL, ELSEWHERE, NULL, NULL) \
    X("trace", 0, "FILE", ELSEWHERE, NULL, TRACE_HELP) \
    X("trace-start", 0, "TIME", ELSEWHERE, NULL, TRACE_START_HELP) \
    X("trace-length", 0, "TIME", ELSEWHERE, NULL, TRACE_LENGTH_HELP) \
    X("shard", 0, "I/N", ELSEWHERE, NULL, "of a sweep made with --set sweep.KEY=[...], as for `run`") \
    /* The tables start as vacuumed and a script's fault ends the run, whatever these say. */ \
    X("no-vacuum", 'n', NULL, ELSEWHERE, NULL, NULL) \
    X("vacuum-all", 'v', NULL, ELSEWHERE, NULL, NULL) \
    X("exit-on-abort", 0, NULL, ELSEWHERE, NULL, NULL) \
    X("max-tries", 0, "NUM", SPECIAL, NULL, NULL) \
    X("host", 'h', "HOST", CONNECTION, NULL, NULL) \
    X("port", 'p', "PORT", CONNECTION, NULL, NULL) \
    X("username", 'U', "USER", CONNECTION, NULL, NULL) \
    /* Before 17, -d is --debug and has no value. */ \
    X("dbname", 'd', "[DBNAME]", CONNECTION, NULL, NULL) \
    X("debug", 0, NULL, IGNORED, NULL, NULL) \
    X("quiet", 'q', NULL, IGNORED, NULL, NULL) \
    X("failures-detailed", 0, NULL, IGNORED, NULL, NULL) \
    X("verbose-errors", 0, NULL, IGNORED, NULL, NULL) \
    X("tablespace", 0, "NAME", IGNORED, NULL, NULL) \
    X("index-tablespace", 0, "NAME", IGNORED, NULL, NULL) \
    X("initialize", 'i', NULL, REFUSED, "there is nothing to initialize; give -s with the benchmark's own flags", NULL) \
    X("init-steps", 'I', "STEPS", REFUSED, "the tables are always loaded, vacuumed and indexed; leave it out", NULL)
/* clang-format on */

#define X(name, letter, value, effect, target, help) {name, letter, value, help},
const Option bench_options[] = {BENCH_FLAGS(X){0}};
#undef X

#define X(name, letter, value, effect, target, help) {effect, target},
static const struct {
    Effect effect;
    const char *target;
} meanings[] = {BENCH_FLAGS(X)};
#undef X

typedef struct Builder {
    Arena *arena;
    Overrides overrides;
    Node *scripts, *variables;
    Sentences connection, ignored; /* flags, as they were spelt */
    SimulateExtras *extras;
    Error *error;
} Builder;

static void set(Builder *builder, const char *path, const char *text, Place place)
{
    overrides_add_text(builder->arena, &builder->overrides, path, text, place);
}

static void add_script(Builder *builder, const GivenOption *given, const char *built_in)
{
    Arena *arena = builder->arena;
    Node *script = node_create(arena, NODE_MAP, given->place);
    char *name = arena_copy_text(arena, built_in ? built_in : given->value);
    char *at = strrchr(name, '@');

    if (at) {
        *at = '\0';
        node_add(arena, script, "weight", node_text(arena, at + 1, given->place));
    }
    node_add(arena, script, given->option->letter == 'f' ? "file" : "builtin",
             node_text(arena, name, given->place));
    builder->scripts->place = given->place;
    node_add(arena, builder->scripts, NULL, script);
}

static bool define_variable(Builder *builder, const GivenOption *given)
{
    char *name = arena_copy_text(builder->arena, given->value), *equals = strchr(name, '=');

    if (!equals || equals == name || !equals[1])
        return error_input(builder->error, given->place,
                           "\"%s\" does not define a variable; write NAME=VALUE", given->value);
    *equals = '\0';
    builder->variables = node_with(builder->arena, builder->variables, name,
                                   node_text(builder->arena, equals + 1, given->place));
    return true;
}

static bool read_special(Builder *builder, const GivenOption *given)
{
    const char *name = given->option->name, *value = given->value;
    Quantity quantity;

    if (strcmp(name, "define") == 0)
        return define_variable(builder, given);
    if (strcmp(name, "random-seed") == 0) {
        if (choices_find("time|rand", value) >= 0) {
            uint64_t number =
                choices_find("time", value) == 0 ? (uint64_t)g_get_real_time() : g_random_int();
            value = arena_printf(builder->arena, "%" PRIu64, number);
            VECTOR_ADD(builder->arena, builder->extras->notes) =
                arena_printf(builder->arena, "the random seed is %s", value);
            builder->extras->arguments = arena_printf(builder->arena, " --random-seed %s", value);
        }
        set(builder, "run.seed", value, given->place);
    } else if (strcmp(name, "latency-limit") == 0) {
        if (quantity_parse(value, &quantity) && quantity.dimension == DIMENSION_NONE)
            value = arena_printf(builder->arena, "%sms", value);
        set(builder, MAIN "latency_limit", value, given->place);
    } else if (!g_ascii_string_to_unsigned(value, 10, 0, UINT32_MAX, NULL, NULL)) {
        return error_input(builder->error, given->place, "\"%s\" will not do; give a whole number",
                           value);
    } else if (strcmp(value, "1") != 0) {
        VECTOR_ADD(builder->arena, builder->extras->notes) =
            "--max-tries is not modelled: a transaction that fails is counted, and not retried";
    }
    return true;
}

static bool read_flag(Builder *builder, const GivenOption *given, Effect effect, const char *target)
{
    switch (effect) {
    case SETS:
        set(builder, target, given->option->value ? given->value : "on", given->place);
        return true;
    case SCRIPT:
        add_script(builder, given, target);
        return true;
    case SPECIAL:
        return read_special(builder, given);
    case CONNECTION:
        VECTOR_ADD(builder->arena, builder->connection) = given->place.file;
        return true;
    case IGNORED:
        VECTOR_ADD(builder->arena, builder->ignored) = given->place.file;
        return true;
    case REFUSED:
        return strcmp(given->value, "0") == 0 ||
               error_input(builder->error, given->place, "%s", target);
    default:
        return true;
    }
}

/* A pasted command line may still start with the program's own name. */
static bool read_operands(Builder *builder, const Arguments *arguments)
{
    int count = arguments->operands.count;
    const char *const *operands = arguments->operands.items;

    if (count > 1 && g_str_has_suffix(operands[0], "pgbench")) {
        operands++;
        count--;
    }
    if (count > 1)
        return error_input(builder->error, (Place){0},
                           "\"%.*s\" is one argument too many; pgbench takes only a database name",
                           (int)strcspn(operands[1], "=:"), operands[1]);
    if (count == 1)
        VECTOR_ADD(builder->arena, builder->connection) = "the database name";
    return true;
}

static bool choose_length(Builder *builder, const Arguments *arguments)
{
    const GivenOption *transactions = arguments_find(arguments, "transactions");
    bool timed = arguments_find(arguments, "time");

    if (transactions && timed)
        return error_input(builder->error, transactions->place,
                           "a run lasts for -t transactions or for -T seconds; give only one");
    foreach (const GivenOption, given, arguments->given)
        timed = timed || (strcmp(given->option->name, "set") == 0 &&
                          (g_str_has_prefix(given->value, "run.duration=") ||
                           g_str_has_prefix(given->value, "sweep.run.duration=")));
    if (!transactions && !timed)
        set(builder, MAIN "transactions", "10", (Place){"-t", 0});
    return true;
}

static void note_ignored(const Builder *builder, const Sentences *flags, const char *reason)
{
    if (flags->count > 0)
        VECTOR_ADD(builder->arena, builder->extras->notes) =
            arena_printf(builder->arena, "%s %s ignored: %s",
                         text_list(builder->arena, flags->items, flags->count, "and"),
                         flags->count == 1 ? "is" : "are", reason);
}

/* What cannot be read twice, as a pipe cannot, may hold anything. */
static bool may_name_pgbench_tables(const char *path)
{
    g_autofree char *text = NULL;
    return !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           !g_file_get_contents(path, &text, NULL, NULL) || strstr(text, "pgbench_");
}

/* Beside a set-up, pgbench's tables are made only if something asks for them. */
static bool needs_pgbench_tables(const Arguments *arguments)
{
    const GivenOption *setup = arguments_find(arguments, "setup");
    bool needed =
        !setup || !arguments_find(arguments, "file") || may_name_pgbench_tables(setup->value);

    foreach (const GivenOption, given, arguments->given) {
        const char *name = given->option->name;
        g_autofree char *path =
            given->value ? g_strndup(given->value, strcspn(given->value, "@")) : NULL;
        needed = needed || (strcmp(name, "file") == 0 && may_name_pgbench_tables(path)) ||
                 strstr(" builtin skip-some-updates select-only fillfactor foreign-keys partitions "
                        "unlogged-tables ",
                        arena_printf(arguments->arena, " %s ", name)) ||
                 (path && (strstr(path, "pgbench_") || strstr(path, "builtin") ||
                           g_str_has_prefix(path, "database.")));
    }
    return needed;
}

const Node *bench_scenario(const Arguments *arguments, SimulateExtras *extras, Error *error)
{
    Builder builder = {.arena = arguments->arena,
                       .scripts = node_create(arguments->arena, NODE_LIST, (Place){0}),
                       .extras = extras,
                       .error = error};

    foreach (const GivenOption, given, arguments->given)
        for (int row = 0; row < LENGTH_OF(meanings); row++)
            if (given->option == &bench_options[row] &&
                !read_flag(&builder, given, meanings[row].effect, meanings[row].target))
                return NULL;
    if (!read_operands(&builder, arguments) || !choose_length(&builder, arguments))
        return NULL;
    note_ignored(&builder, &builder.connection, "pgsim connects to no server");
    note_ignored(&builder, &builder.ignored, "pgsim has no counterpart");

    Arena *arena = builder.arena;
    const Node *tree =
        tree_parse_at(arena,
                      needs_pgbench_tables(arguments)
                          ? "{name: bench, database: {scale: 1}, workload: [{name: main}]}"
                          : "{name: bench, workload: [{name: main}]}",
                      (Place){"bench", 0}, error);

    if (builder.scripts->entries.count > 0)
        VECTOR_ADD(arena, builder.overrides) =
            (Override){MAIN "scripts", builder.scripts, builder.scripts->place};
    if (builder.variables)
        VECTOR_ADD(arena, builder.overrides) =
            (Override){MAIN "variables", builder.variables, builder.variables->place};
    return overrides_apply(arena, tree, &builder.overrides, error);
}
