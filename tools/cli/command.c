/* The table of commands, and their --help. */
#include "tools/cli/command.h"
#include "tools/input/suggest.h"

#include <glib.h>
#include <string.h>

enum { OPTION_COLUMN = 30 };

#define X(name) &command_##name,
const Subcommand *const commands[] = {COMMANDS(X) NULL};
#undef X

const Subcommand *command_find(const char *name, Error *error)
{
    Suggestion suggestion = {.word = name};

    for (const Subcommand *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        suggestion_offer(&suggestion, (*command)->name);
    }
    error_input(error, (Place){0}, "there is no command \"%s\"; %s", name,
                suggestion_text(&suggestion, "see pgsim --help"));
    return NULL;
}

void command_note_setback(const Arguments *arguments, const Error *error)
{
    if (arguments->setbacks->count++ == 0)
        arguments->setbacks->kind = error->kind;
    fprintf(stderr, "%s\n", error->message);
}

static void print_option(FILE *out, const Option *option)
{
    if (!option->help)
        return;

    int width = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    width += fprintf(out, "--%s", option->name);
    if (option->value)
        width += fprintf(out, " %s", option->value);
    fprintf(out, "%*s%s\n", MAX(OPTION_COLUMN - width, 2), "", option->help);
}

void command_print_help(FILE *out, Arena *arena, const Subcommand *command)
{
    g_auto(GStrv) examples = g_strsplit(command->example, "\n", -1);
    Options options = command_options(arena, command);
    bool has_options = options.count > 0;

    fprintf(out, "pgsim %s: %s\n\n", command->name, command->summary);
    fprintf(out, "Usage: pgsim %s%s%s%s\n", command->name, has_options ? " [OPTION...]" : "",
            *command->usage ? " " : "", command->usage);
    if (command->details)
        fprintf(out, "\n%s", command->details);
    if (has_options)
        fputs("\nOptions:\n", out);
    for (int i = 0; i < options.count; i++)
        print_option(out, options.items[i]);
    fputs("\nExample:\n", out);
    for (char **example = examples; *example; example++)
        fprintf(out, "  %s\n", *example);
}

void command_print_overview(FILE *out)
{
    fputs("pgsim simulates PostgreSQL's buffer manager, SLRUs and locks, and the machine around "
          "them.\n\nUsage: pgsim COMMAND [OPTION...]\n\nCommands:\n",
          out);
    for (const Subcommand *const *command = commands; *command; command++)
        fprintf(out, "  %-11s%s\n", (*command)->name, (*command)->summary);
    fputs("\nExample:\n  pgsim bench -S -s 100 -c 16 -j 4 -T 5 --set shared_buffers=1GB\n\n"
          "`pgsim COMMAND --help` gives a command's options, and `pgsim --version` the version.\n",
          out);
}
