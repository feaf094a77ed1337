/* Runs the pgsim that $PGSIM names, as a user would, in a temporary folder. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What one command did. It lasts as long as its sandbox. */
typedef struct Result {
    int status; /* 128 plus the signal's number if one killed it */
    const char *out, *err;
} Result;

typedef struct Sandbox Sandbox;

/* Declare it as `g_autoptr(Sandbox) box = sandbox_create();` to have the folder removed. */
Sandbox *sandbox_create(void);
void sandbox_destroy(Sandbox *box);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_destroy)

/* Each takes a name within the folder. Writing makes the folders that the name needs. */
const char *sandbox_path(Sandbox *box, const char *name);
void sandbox_write(Sandbox *box, const char *name, const char *text);
void sandbox_write_bytes(Sandbox *box, const char *name, const char *bytes, size_t length);
const char *sandbox_read(Sandbox *box, const char *name);
bool sandbox_has(Sandbox *box, const char *name);

/* Runs a shell command in the folder, with $PGSIM the binary and $TREE the top of the source tree.
 */
Result sandbox_shell(Sandbox *box, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same for pgsim itself: sandbox_pgsim(box, "run $TREE/scenarios/x.yaml --seed %d", 2). */
Result sandbox_pgsim(Sandbox *box, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As sandbox_pgsim, but fails the test unless the exit status is 0. Returns the standard output. */
const char *sandbox_output(Sandbox *box, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * A value from JSON text, by keys and positions with slashes between: "runs/0/metrics/tps". Each
 * fails the test if it is not there. A list or an object gives its JSON, and a boolean 0 or 1.
 */
const char *json_text_at(Sandbox *box, const char *json, const char *path);
double json_number_at(Sandbox *box, const char *json, const char *path);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);
