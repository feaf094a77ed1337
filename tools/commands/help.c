#include "tools/commands/command.h"

static bool help(const Arguments *arguments, Error *error)
{
    if (arguments->operands.count == 0) {
        command_print_overview(stdout);
        return true;
    }

    const Subcommand *command = command_find(arguments->operands.items[0], error);
    if (command)
        command_print_help(stdout, command);
    return command != NULL;
}

const Subcommand command_help = {
    .name = "help",
    .summary = "explain a command",
    .usage = "[COMMAND]",
    .example = "pgsim help run",
    .max_operands = 1,
    .run = help,
};
