#include "tools/capacity/recall.h"
#include "tools/cli/stored.h"

#include <string.h>

static bool report(const Arguments *arguments, Error *error)
{
    const char *path = arguments_value(arguments, "output");
    bool html = path && (stored_has_extension(path, ".html") || stored_has_extension(path, ".htm"));
    if (path && !html && !stored_has_extension(path, ".txt"))
        return error_input(error, (Place){"--output", 0},
                           "\"%s\" names no format; end it with .html or .txt", path);

    Selection selection;
    g_autoptr(Store) store = stored_open(arguments, &selection, error);
    if (!store)
        return false;
    g_autofree char *text = recall_report(arguments->arena, &selection, html, error);
    if (!text)
        return false;
    if (path)
        return output_write(arguments, path, text, strlen(text), error);
    fputs(text, stdout);
    return true;
}

const Subcommand command_report = {
    .name = "report",
    .summary = "write up stored results as one HTML page, or as text for a mail",
    .usage = "[RUNS]",
    .details = RUNS_HELP,
    .example = "pgsim report --output study.html\npgsim report > mail.txt",
    .options =
        (const Option[]){
            {"output", 'o', "FILE", "a .html page with plots, or .txt (default: print the text)"},
            {0},
        },
    .takes = TAKES_DB,
    .max_operands = 1,
    .run = report,
};
