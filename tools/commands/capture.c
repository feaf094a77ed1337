#include "tools/capture/draft.h"
#include "tools/cli/real_server.h"
#include "tools/input/machine/machine.h"
#include "tools/server/interrupt.h"

#include <string.h>

static void drop_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

/* libpq quotes a string that it cannot parse, password and all, so that message is withheld. */
static PGconn *connect_to(const char *conninfo, Error *error)
{
    static const char *const keys[] = {"fallback_application_name", "connect_timeout",
                                       "client_encoding", "dbname", NULL};
    const char *const values[] = {"pgsim capture", "10", "UTF8", conninfo, NULL};
    PQconninfoOption *parsed = PQconninfoParse(conninfo, NULL);
    bool malformed = !parsed && strpbrk(conninfo, "=:");

    PQconninfoFree(parsed);
    if (malformed) {
        error_input(error, (Place){"pgsim capture", 0},
                    "that is not a connection string; write \"host=HOST dbname=NAME user=ROLE\", "
                    "or a postgresql:// URI");
        return NULL;
    }

    g_autoptr(PGconn) connection = PQconnectdbParams(keys, values, true);
    if (PQstatus(connection) != CONNECTION_OK) {
        error_failure(error, "%s", PQerrorMessage(connection));
        g_strchomp(error->message);
        return NULL;
    }
    PQsetNoticeProcessor(connection, drop_notice, NULL);
    return g_steal_pointer(&connection);
}

/* The profile goes into the draft whole, so that the draft needs no other file. */
static bool read_machine(const Arguments *arguments, const char **yaml, Error *error)
{
    const GivenOption *given = arguments_find(arguments, "machine");
    if (!given)
        return true;

    Arena *arena = arguments->arena;
    Node *name = node_text(arena, given->value, given->place);
    Files *files = files_create();
    MachineProfile profile;
    bool read = machine_read(arena, files, name, &profile, &(Sentences){0}, error);

    if (read)
        *yaml = tree_write_line(arena,
                                strpbrk(given->value, "./") ? machine_tree(arena, &profile) : name);
    files_destroy(files);
    return read;
}

static bool capture(const Arguments *arguments, Error *error)
{
    Time interval = 10 * SECOND;
    const char *machine = NULL;
    if (!real_server_seconds(arguments, "interval", &interval, error) ||
        !read_machine(arguments, &machine, error))
        return false;

    g_autoptr(PGconn) connection = connect_to(arguments->operands.items[0], error);
    if (!connection)
        return false;

    fprintf(stderr, "watching the server for %g s\n", time_in_seconds(interval));
    Observed *observed = observe_server(arguments->arena, connection, interval, error);
    if (!observed)
        return false;
    PQfinish(g_steal_pointer(&connection));

    fputs("simulating the draft\n", stderr);
    interrupt_defer();

    Draft draft = draft_begin(observed, machine);
    bool runs = rehearse(&draft, error);
    interrupt_restore();

    /* A draft that does not run, or whose fitting was stopped, can still be mended by hand, and the
     * interval is not lost. */
    printf("%s%s", draft_preface(&draft), draft_write(&draft));
    if (runs)
        fprintf(stderr, "\n%s", draft_comparison(&draft));
    outcome_destroy(draft.outcome);
    return runs;
}

const Subcommand command_capture = {
    .name = "capture",
    .summary = "draft a scenario from a live server's statistics, read-only",
    .usage = "CONNINFO",
    .details =
        "Reads the statistics of one database twice, and prints a scenario with its tables and "
        "the\n"
        "statements of pg_stat_statements. It simulates that, and sets it beside the server. It\n"
        "needs the rights of pg_monitor. The draft has no rows, constants or passwords.\n",
    .example = "pgsim capture \"host=db1 dbname=shop user=monitor\" --interval 5min > shop.yaml",
    .options =
        (const Option[]){{"interval", 0, "SECONDS", "between the readings (default 10)"},
                         {"machine", 0, "NAME|FILE", "the server's machine (default: default)"},
                         {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = capture,
};
