#include "results/record/text.h"
#include "tools/cli/output.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>

static bool dispatch(Arena *arena, int count, char **words, Error *error)
{
    if (matches_any("--version -V", words[0])) {
        puts("pgsim " PGSIM_VERSION);
        return true;
    }
    if (matches_any("--help -h", words[0]) || strcmp(words[0], "-?") == 0) {
        command_print_overview(stdout);
        return true;
    }

    const Subcommand *command = command_find(words[0], error);
    Arguments arguments;
    if (!command || !arguments_parse(arena, command, count, words, &arguments, error))
        return false;
    if (arguments.help) {
        command_print_help(stdout, arena, command);
        return true;
    }
    bool done = outputs_check(&arguments, error) && command->run(&arguments, error);
    if (arguments.setbacks->count == 0)
        return done;
    if (done)
        error_failure(error, "pgsim %s: the results leave out what failed (%d in all, named above)",
                      command->name, arguments.setbacks->count);
    error->kind = arguments.setbacks->kind;
    return false;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        command_print_overview(stderr);
        return ERROR_INPUT;
    }
    /* A write past a limit on file size then fails, as on a full disk, and is reported. */
    signal(SIGXFSZ, SIG_IGN);
    /* Workers hardly use malloc, which would set 64 MB aside for each, against ulimit -v. */
    mallopt(M_ARENA_MAX, 1);

    Arena *arena = arena_create();
    Error error = {0};
    bool done = dispatch(arena, argc - 1, argv + 1, &error);
    arena_destroy(arena);

    if (done && (fflush(stdout) != 0 || ferror(stdout)))
        done = error_failure(&error, "could not write the output: %s", strerror(errno));
    if (done)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return error.kind == ERROR_INPUT ? ERROR_INPUT : ERROR_FAILURE;
}
