#include "tools/server/workspace.h"

#include "tools/server/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNPRIVILEGED_USER "nobody"
#define POLL_INTERVAL (5 * MILLISECOND)
#define PATIENCE (10 * SECOND)

enum { QUOTED_BYTES = 700, OPEN_FOLDERS = 16, EXIT_NOT_STARTED = 126 };

static bool choose_user(Workspace *workspace, Error *error)
{
    if (geteuid() != 0)
        return true;

    const struct passwd *account = getpwnam(UNPRIVILEGED_USER);
    if (!account)
        return error_failure(error, "PostgreSQL does not run as root, and there is no account "
                                    "\"" UNPRIVILEGED_USER "\"; run pgsim as another user");
    workspace->drops_root = true;
    workspace->user = account->pw_uid;
    workspace->group = account->pw_gid;
    return true;
}

static bool hand_over(const Workspace *workspace, const char *path, Error *error)
{
    return !workspace->drops_root || lchown(path, workspace->user, workspace->group) == 0 ||
           error_failure(error, "cannot give %s to " UNPRIVILEGED_USER ": %s", path,
                         strerror(errno));
}

static bool make_folder(Workspace *workspace, Error *error)
{
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    char *folder = arena_printf(workspace->arena, "%s/pgsim-server-XXXXXX", parent);

    if (!g_mkdtemp(folder))
        return error_failure(error, "cannot make a folder in %s: %s; set TMPDIR to another", parent,
                             strerror(errno));
    workspace->folder = folder;
    return hand_over(workspace, folder, error);
}

/* pgbench, and pgsim for an idle group, need a descriptor for each client. */
static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

Workspace *workspace_create(Error *error)
{
    Arena *arena = arena_create();
    Workspace *workspace = ARENA_NEW(arena, Workspace);

    workspace->arena = arena;
    interrupt_defer();
    allow_many_files();
    if (choose_user(workspace, error) && make_folder(workspace, error))
        return workspace;
    workspace_destroy(workspace);
    return NULL;
}

void workspace_destroy(Workspace *workspace)
{
    if (!workspace)
        return;
    for (int i = workspace->children.count - 1; i >= 0; i--)
        child_stop(workspace->children.items[i]);
    if (workspace->folder)
        workspace_remove(workspace, "");
    interrupt_restore();
    arena_destroy(workspace->arena);
}

const char *workspace_path(const Workspace *workspace, const char *name)
{
    return arena_printf(workspace->arena, "%s%s%s", workspace->folder, *name ? "/" : "", name);
}

bool workspace_write(const Workspace *workspace, const char *name, const char *text, Error *error)
{
    const char *path = workspace_path(workspace, name);
    g_autoptr(GError) failure = NULL;

    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &failure))
        return error_failure(error, "%s", failure->message);
    return hand_over(workspace, path, error);
}

static int remove_and_go_on(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void workspace_remove(const Workspace *workspace, const char *name)
{
    nftw(workspace_path(workspace, name), remove_and_go_on, OPEN_FOLDERS,
         FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Between fork and exec. A change of user clears the parent-death signal, so that comes last. */
static void prepare_child(void *context)
{
    const Workspace *workspace = context;

    setpgid(0, 0);
    signal(SIGQUIT, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (workspace->drops_root &&
        (setgroups(0, NULL) != 0 || setgid(workspace->group) != 0 || setuid(workspace->user) != 0))
        _exit(EXIT_NOT_STARTED);
    prctl(PR_SET_PDEATHSIG, SIGQUIT);
}

Child *workspace_spawn(Workspace *workspace, const Sentences *words, Error *error)
{
    Arena *arena = workspace->arena;
    const char **line = ARENA_ARRAY(arena, const char *, words->count + 1);
    const char *environment[] = {"PATH=/usr/bin:/bin",
                                 "LC_ALL=C",
                                 "PGUSER=" WORKSPACE_ROLE,
                                 "PGDATABASE=" WORKSPACE_DATABASE,
                                 arena_printf(arena, "PGHOST=%s", workspace->folder),
                                 NULL};
    Child *child = ARENA_NEW(arena, Child);
    g_autoptr(GError) failure = NULL;

    memcpy(line, words->items, words->count * sizeof *line);
    child->program = arena_copy_text(arena, basename(line[0]));
    child->log = arena_printf(arena, "%s/%d.out", workspace->folder, workspace->children.count);

    int log = open(child->log, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0) {
        error_failure(error, "cannot create %s: %s", child->log, strerror(errno));
        return NULL;
    }
    g_spawn_async_with_fds(workspace->folder, (char **)line, (char **)environment,
                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH_FROM_ENVP, prepare_child,
                           workspace, &child->pid, -1, log, log, &failure);
    close(log);
    if (failure) {
        error_failure(error, "%s%s", failure->message,
                      workspace->drops_root ? "; it runs as \"" UNPRIVILEGED_USER "\", who must be "
                                              "able to reach it, or run pgsim as another user"
                                            : "");
        return NULL;
    }
    VECTOR_ADD(arena, workspace->children) = child;
    return child;
}

bool workspace_run(Workspace *workspace, const Sentences *words, Error *error)
{
    Child *child = workspace_spawn(workspace, words, error);

    return child && child_wait(child, error);
}

bool child_is_running(Child *child)
{
    int status = -1;
    struct rusage usage = {0};

    if (child->pid && wait4(child->pid, &status, WNOHANG, &usage) != 0) {
        child->pid = 0;
        child->succeeded = status == 0;
        child->cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                             (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    }
    return child->pid != 0;
}

bool child_wait(Child *child, Error *error)
{
    while (child_is_running(child)) {
        if (!interrupt_sleep(POLL_INTERVAL, error)) {
            child_stop(child);
            return false;
        }
    }
    return child->succeeded || child_blame(child, "failed", error);
}

void child_stop(Child *child)
{
    for (Time waited = 0; child && child_is_running(child); waited += POLL_INTERVAL) {
        if (waited == 0 || waited == PATIENCE)
            kill(-child->pid, waited ? SIGKILL : SIGQUIT);
        g_usleep(POLL_INTERVAL / MICROSECOND);
    }
}

bool child_blame(const Child *child, const char *what, Error *error)
{
    g_autofree char *output = NULL;
    size_t length = 0;

    if (!g_file_get_contents(child->log, &output, &length, NULL) || length == 0)
        return error_failure(error, "%s %s, and printed nothing", child->program, what);

    const char *tail = g_strchomp(output) + (length > QUOTED_BYTES ? length - QUOTED_BYTES : 0);
    if (tail > output && strchr(tail, '\n'))
        tail = strchr(tail, '\n') + 1;
    return error_failure(error, "%s %s:\n%s", child->program, what, tail);
}
