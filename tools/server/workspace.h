/*
 * A private temporary folder, and the programs that run in it. They get a bare environment, their
 * own process group (so that only pgsim sees Ctrl-C), and the account `nobody` if pgsim is root.
 * If pgsim is killed outright they quit too, though the folder then stays.
 */
#pragma once

#include "models/observe/outcome.h"
#include "sim/error.h"

#include <sys/types.h>

/* The superuser and the database of every throw-away cluster. */
#define WORKSPACE_ROLE "pgsim"
#define WORKSPACE_DATABASE "postgres"

typedef struct Child {
    const char *program;
    const char *log; /* the file that has its output */
    pid_t pid;       /* 0 once it has ended */
    bool succeeded;
    double cpu_seconds; /* once it has ended */
} Child;

typedef struct Workspace {
    Arena *arena;
    const char *folder;
    bool drops_root;
    uid_t user;
    gid_t group;
    VECTOR(Child *) children;
} Workspace;

/* Under $TMPDIR. Interrupts are deferred for as long as it exists. */
Workspace *workspace_create(Error *error);
/* Ends the children that still run, and removes the folder. NULL is allowed. */
void workspace_destroy(Workspace *workspace);

/* `name` is within the folder, as for all that follow. */
const char *workspace_path(const Workspace *workspace, const char *name);
bool workspace_write(const Workspace *workspace, const char *name, const char *text, Error *error);
/* With all that it holds. It need not exist. */
void workspace_remove(const Workspace *workspace, const char *name);

/* A command line: the program and its arguments. */
#define WORDS(...)                               \
    (&(Sentences){(const char *[]){__VA_ARGS__}, \
                  .count = LENGTH_OF(((const char *[]){__VA_ARGS__}))})

/* The child lasts as long as the workspace. libpq's defaults lead it to the folder's socket. */
Child *workspace_spawn(Workspace *workspace, const Sentences *words, Error *error);
/* Waits for it too, and fails if it does. */
bool workspace_run(Workspace *workspace, const Sentences *words, Error *error);

bool child_is_running(Child *child);
/* Fails if the child does, or at an interrupt, which also stops it. */
bool child_wait(Child *child, Error *error);
/* Sends SIGQUIT, which is a server's immediate shutdown, and waits. NULL is allowed. */
void child_stop(Child *child);
/* Says what happened, with the end of the child's output. Returns false. */
bool child_blame(const Child *child, const char *what, Error *error);
