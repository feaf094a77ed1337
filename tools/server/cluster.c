#include "tools/server/cluster.h"

#include "results/record/text.h"
#include "tools/input/catalog.h"
#include "tools/input/scenario/secrets.h"
#include "tools/server/interrupt.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define TEMPLATE "template"
#define COPY "data"
#define STANDBY_COPY "standby"
#define START_POLL (10 * MILLISECOND)

/* The measuring session, and the one with which pgbench looks round before its clients connect. */
enum { SPARE_CONNECTIONS = 2 };

static const char withheld_settings[] =
    "data_directory *_file *_directory listen_addresses port unix_socket_* ssl* bonjour* "
    "logging_collector log_destination archive_* *_command primary_* recovery_target* "
    "synchronous_standby_names track_counts track_activities *_tablespace*";

bool cluster_withholds(const GivenSetting *setting, const Release *release)
{
    const SettingDefinition *definition = catalog_find(setting->name, release);

    if (matches_any(withheld_settings, setting->name))
        return true;
    /* Only an extension can have a use for free text. Its name must fit a conf file. */
    if (!definition)
        return strcmp(setting->value, NOT_STORED) == 0 ||
               !g_regex_match_simple("^\\w+\\.\\w+\\z", setting->name, G_REGEX_RAW, 0);
    return definition->read_only || setting_is_private(setting->name, setting->value);
}

Cluster *cluster_create(Error *error)
{
    Workspace *workspace = workspace_create(error);
    if (!workspace)
        return NULL;

    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "PG") && strcmp(*name, "PGSIM") != 0)
            unsetenv(*name);

    Cluster *cluster = ARENA_NEW(workspace->arena, Cluster);
    cluster->workspace = workspace;
    return cluster;
}

void cluster_destroy(Cluster *cluster)
{
    if (cluster)
        workspace_destroy(cluster->workspace);
}

const char *cluster_program(const Cluster *cluster, const char *name)
{
    return arena_printf(cluster->workspace->arena, "%s/%s", cluster->installation->bindir, name);
}

static const char *const connection_keys[] = {"host", "user", "dbname", "options", "port", NULL};

/* The scenario's settings are meant for its clients, and must not end pgsim's own sessions. */
static const char *const *connection_values(const Cluster *cluster, ServerRole role)
{
    const char **values =
        ARENA_ARRAY(cluster->workspace->arena, const char *, LENGTH_OF(connection_keys));

    values[0] = cluster->workspace->folder;
    values[1] = WORKSPACE_ROLE;
    values[2] = WORKSPACE_DATABASE;
    values[3] = "-c statement_timeout=0 -c client_min_messages=error -c jit=off "
                "-c default_transaction_isolation=read\\ committed";
    values[4] = role == SERVER_STANDBY ? STANDBY_PORT : NULL;
    return values;
}

PGconn *cluster_connect(const Cluster *cluster, ServerRole role, Error *error)
{
    g_autoptr(PGconn) connection =
        PQconnectdbParams(connection_keys, connection_values(cluster, role), false);

    if (PQstatus(connection) == CONNECTION_OK)
        return g_steal_pointer(&connection);
    error_failure(error, "%s", PQerrorMessage(connection));
    g_strchomp(error->message);
    return NULL;
}

static void add_setting(Arena *arena, Sentences *words, const char *name, const char *value)
{
    VECTOR_ADD(arena, *words) = "-c";
    VECTOR_ADD(arena, *words) = arena_printf(arena, "%s=%s", name, value);
}

/* Arguments win over files, so no setting of the scenario can undo the confinement. */
static bool start_server(Cluster *cluster, const char *data, const Sentences *settings,
                         Error *error)
{
    Workspace *workspace = cluster->workspace;
    Arena *arena = workspace->arena;
    ServerRole role = g_str_equal(data, STANDBY_COPY) ? SERVER_STANDBY : SERVER_PRIMARY;
    Child **server = role == SERVER_STANDBY ? &cluster->standby : &cluster->server;
    const char *const *values = connection_values(cluster, role);
    Sentences words = {0};

    VECTOR_ADD(arena, words) = cluster_program(cluster, "postgres");
    VECTOR_ADD(arena, words) = arena_printf(arena, "-D%s", data);
    VECTOR_ADD_ALL(arena, words, *settings);
    add_setting(arena, &words, "data_directory", workspace_path(workspace, data));
    add_setting(arena, &words, "listen_addresses", "");
    add_setting(arena, &words, "unix_socket_directories",
                arena_printf(arena, "\"%s\"", workspace->folder));

    *server = workspace_spawn(workspace, &words, error);
    while (*server && PQpingParams(connection_keys, values, false) != PQPING_OK) {
        if (!child_is_running(*server))
            return child_blame(*server, "did not start", error);
        if (!interrupt_sleep(START_POLL, error))
            return false;
    }
    return *server != NULL;
}

static bool stop_cleanly(Cluster *cluster, Error *error)
{
    Child *server = g_steal_pointer(&cluster->server);

    if (child_is_running(server))
        kill(server->pid, SIGINT);
    return child_wait(server, error);
}

bool cluster_stop(Cluster *cluster, Error *error)
{
    child_stop(g_steal_pointer(&cluster->standby));
    if (cluster->copy_is_pristine)
        return stop_cleanly(cluster, error);
    child_stop(g_steal_pointer(&cluster->server));
    return true;
}

static bool initialise(Cluster *cluster, bool checksums, Error *error)
{
    const char *checksum_option = checksums ? "--data-checksums"
                                  : cluster->installation->release->number >= 180000
                                      ? "--no-data-checksums"
                                      : "--no-sync";

    return workspace_run(cluster->workspace,
                         WORDS(cluster_program(cluster, "initdb"), "-D", TEMPLATE, "-U",
                               WORKSPACE_ROLE, "-A", "trust", "-E", "UTF8", "--no-sync",
                               checksum_option),
                         error);
}

static const char *setup_sql(Arena *arena, const DatabaseSource *database)
{
    g_autoptr(GString) sql = g_string_new(NULL);

    for (int i = 0; i < database->declared.count; i++)
        g_string_append(sql, database->declared.items[i].text);
    g_string_append(sql, database->setup.text ? database->setup.text : "");
    return arena_copy_text(arena, sql->str);
}

/* What pgbench -i is given, each word in the arena. */
static void add_initialisation(Arena *arena, const DatabaseSource *database, Sentences *words)
{
    VECTOR_ADD(arena, *words) = arena_printf(arena, "-s%" PRId64, database->scale);
    VECTOR_ADD(arena, *words) = arena_printf(arena, "-F%d", database->fillfactor);
    VECTOR_ADD(arena, *words) = database->foreign_keys ? "-Idtgvpf" : "-Idtgvp";
    if (database->unlogged_tables)
        VECTOR_ADD(arena, *words) = "--unlogged-tables";
    if (database->partitions)
        VECTOR_ADD(arena, *words) = arena_printf(arena, "--partitions=%d", database->partitions);
    if (database->partition_method == ACCOUNTS_BY_HASH)
        VECTOR_ADD(arena, *words) = "--partition-method=hash";
}

static bool load_tables(Cluster *cluster, const DatabaseSource *database, Error *error)
{
    Workspace *workspace = cluster->workspace;
    Arena *arena = workspace->arena;
    Sentences words = {0};

    VECTOR_ADD(arena, words) = cluster_program(cluster, "pgbench");
    VECTOR_ADD(arena, words) = "-iq";
    add_initialisation(arena, database, &words);
    if (database->scale && !workspace_run(workspace, &words, error))
        return false;
    return workspace_write(workspace, "setup.sql", setup_sql(arena, database), error) &&
           workspace_run(
               workspace,
               WORDS(cluster_program(cluster, "psql"), "-Xq", "-vON_ERROR_STOP=1", "-fsetup.sql"),
               error);
}

static bool finish_template(Cluster *cluster, Error *error)
{
    g_autoptr(PGconn) connection = cluster_connect(cluster, SERVER_PRIMARY, error);
    if (!connection)
        return false;

    cluster->has_buffercache =
        query_run(connection, "CREATE EXTENSION pg_buffercache", &(Error){0});
    cluster->has_prewarm = query_run(connection, "CREATE EXTENSION pg_prewarm", &(Error){0});
    return interrupt_check(error) && query_run(connection, "VACUUM ANALYZE", error);
}

static bool build_template(Cluster *cluster, const Installation *installation, const Point *point,
                           Error *error)
{
    const DatabaseSource *database = &point->database;
    bool checksums = point->scenario.settings.data_checksums;
    Arena *arena = cluster->workspace->arena;
    const char *identity = arena_printf(arena, "%s %d %s", installation->bindir, checksums,
                                        setup_sql(arena, database));
    Sentences options = {0};

    add_initialisation(arena, database, &options);
    for (int i = 0; i < options.count; i++)
        identity = arena_printf(arena, "%s %s", options.items[i], identity);
    if (g_strcmp0(identity, cluster->template_identity) == 0)
        return true;
    cluster->installation = installation;
    cluster->template_identity = NULL;
    cluster->copy_is_pristine = false;
    workspace_remove(cluster->workspace, TEMPLATE);
    if (!initialise(cluster, checksums, error) ||
        !start_server(cluster, TEMPLATE, WORDS("-cfsync=off", "-cautovacuum=off"), error) ||
        !load_tables(cluster, database, error) || !finish_template(cluster, error) ||
        !stop_cleanly(cluster, error))
        return false;
    cluster->template_identity = identity;
    return true;
}

/* Synced, or the kernel would write it back in the middle of the run. */
static bool copy_template(Cluster *cluster, const char *copy, Error *error)
{
    Workspace *workspace = cluster->workspace;

    workspace_remove(workspace, copy);
    return workspace_run(workspace, WORDS("cp", "-a", TEMPLATE, copy), error) &&
           workspace_run(workspace, WORDS("sync", "--file-system", copy), error);
}

/* As ALTER SYSTEM would write them. Arguments would show to every user of the host. */
static const char *settings_file(Arena *arena, const Point *point, const GivenSettings *given,
                                 const Settings *settings)
{
    const Scenario *scenario = &point->scenario;
    int64_t connections = SPARE_CONNECTIONS;
    g_autoptr(GString) text = g_string_new("");

    foreach (const GivenSetting, setting, *given) {
        g_autoptr(GString) value = g_string_new(setting->value);

        g_string_replace(value, "\\", "\\\\", 0);
        g_string_replace(value, "\n", "\\n", 0);
        g_string_replace(value, "'", "''", 0);
        if (!cluster_withholds(setting, scenario->release))
            g_string_append_printf(text, "%s = '%s'\n", setting->name, value->str);
    }
    for (int i = 0; i < scenario->groups.count; i++)
        connections += scenario->groups.items[i].clients;
    if (connections > scenario->settings.max_connections)
        g_string_append_printf(text, "max_connections = %" PRId64 "\n",
                               settings->max_connections + SPARE_CONNECTIONS);
    return arena_copy_text(arena, text->str);
}

/* The server quotes a value that it refuses, and a failure quotes the server. */
static bool hide_private_values(const GivenSettings *given, Error *error)
{
    g_autoptr(GString) message = g_string_new(error->message);

    foreach (const GivenSetting, setting, *given) {
        g_autofree char *quoted = g_strdup_printf("\"%s\"", setting->value);
        if (setting_is_private(setting->name, setting->value))
            g_string_replace(message, quoted, "its value", 0);
    }
    g_strlcpy(error->message, message->str, sizeof error->message);
    return false;
}

/* The walreceiver finds the primary as every child does, by its environment. */
static bool start_standby(Cluster *cluster, const Point *point, Error *error)
{
    Workspace *workspace = cluster->workspace;
    const GivenSettings *given = &point->standby_settings;
    const char *file =
        settings_file(workspace->arena, point, given, &point->scenario.standby->settings);

    if (!copy_template(cluster, STANDBY_COPY, error) ||
        !workspace_write(workspace, STANDBY_COPY "/standby.signal", "", error) ||
        !workspace_write(workspace, STANDBY_COPY "/" AUTO_FILE, file, error))
        return false;
    if (!start_server(cluster, STANDBY_COPY,
                      WORDS("-p", STANDBY_PORT, "-chot_standby=on",
                            "-cprimary_conninfo=application_name=standby"),
                      error))
        return hide_private_values(given, error);

    g_autoptr(PGconn) primary = cluster_connect(cluster, SERVER_PRIMARY, error);
    return primary &&
           query_await(primary, "SELECT FROM pg_stat_replication WHERE state = 'streaming'",
                       cluster->standby, error);
}

bool cluster_start(Cluster *cluster, const Installation *installation, const Point *point,
                   Error *error)
{
    Workspace *workspace = cluster->workspace;
    const StandbyPlan *standby = point->scenario.standby;
    const char *file =
        settings_file(workspace->arena, point, &point->settings, &point->scenario.settings);

    /* A standby starts from the template, so its primary must too. */
    if (!build_template(cluster, installation, point, error) ||
        ((!cluster->copy_is_pristine || standby) && !copy_template(cluster, COPY, error)))
        return false;
    cluster->copy_is_pristine = false;
    if (!workspace_write(workspace, COPY "/" AUTO_FILE, file, error))
        return false;
    if (!start_server(cluster, COPY,
                      standby && standby->synchronous ? WORDS("-csynchronous_standby_names=standby")
                                                      : &(Sentences){0},
                      error))
        return hide_private_values(&point->settings, error);
    return !standby || start_standby(cluster, point, error);
}
