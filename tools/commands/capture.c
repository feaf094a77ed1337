#include "tools/capture/draft.h"
#include "tools/cli/real_server.h"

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

static bool capture(const Arguments *arguments, Error *error)
{
    Time interval = 10 * SECOND;
    if (!real_server_seconds(arguments, "interval", &interval, error))
        return false;

    g_autoptr(PGconn) connection = connect_to(arguments->operands.items[0], error);
    if (!connection)
        return false;

    fprintf(stderr, "watching the server for %g s\n", time_in_seconds(interval));
    Observed *observed = observe_server(arguments->arena, connection, interval, error);
    const char *draft = observed ? draft_scenario(observed, error) : NULL;
    if (draft)
        fputs(draft, stdout);
    return draft != NULL;
}

const Subcommand command_capture = {
    .name = "capture",
    .summary = "draft a scenario from a live server's statistics, read-only",
    .usage = "CONNINFO",
    .details =
        "Reads the statistics of one database twice, and prints a scenario whose comments list\n"
        "what was guessed. It needs the rights of pg_monitor. The draft has the names of tables\n"
        "and columns, but no rows, constants or passwords.\n",
    .example = "pgsim capture \"host=db1 dbname=shop user=monitor\" --interval 5min > shop.yaml",
    .options =
        (const Option[]){{"interval", 0, "SECONDS", "between the readings (default 10)"}, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = capture,
};
