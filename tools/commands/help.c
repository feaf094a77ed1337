#include "tools/cli/command.h"
#include "tools/cli/reference.h"
#include "tools/input/suggest.h"

#include <string.h>

static bool help(const Arguments *arguments, Error *error)
{
    if (arguments->operands.count == 0) {
        command_print_overview(stdout);
        return true;
    }

    const char *name = arguments->operands.items[0];
    Suggestion suggestion = {.word = name};
    for (const Topic *topic = topics; topic->name; topic++) {
        if (strcmp(topic->name, name) == 0) {
            topic->print(stdout, arguments->arena);
            return true;
        }
        suggestion_offer(&suggestion, topic->name);
    }

    const Subcommand *command = command_find(name, error);
    if (command)
        command_print_help(stdout, arguments->arena, command);
    else if (suggestion.best)
        error_input(error, (Place){0}, "there is no topic \"%s\"; %s", name,
                    suggestion_text(&suggestion, ""));
    return command != NULL;
}

const Subcommand command_help = {
    .name = "help",
    .summary = "explain a command, or print a reference table",
    .usage = "[COMMAND|TOPIC]",
    .details = "Topics:\n"
               "  commands options man-page scenario-keys settings mechanisms\n"
               "  machines machine-keys costs\n",
    .example = "pgsim help run\npgsim help mechanisms",
    .max_operands = 1,
    .run = help,
};
