#include "tools/cli/manual.h"

#include "results/record/embedded.h"
#include "tools/cli/command.h"

#include <glib.h>

void manual_print_markdown(FILE *out, Arena *arena)
{
    for (const Subcommand *const *command = commands; *command; command++) {
        fprintf(out, "%s### %s\n```\n", command == commands ? "" : "\n", (*command)->name);
        command_print_help(out, arena, *command);
        fputs("```\n", out);
    }
}

/* Whole lines of text, so that roff prints each character as it is. */
static void print_lines(FILE *out, const char *text)
{
    bool line_start = true;

    for (; *text; line_start = *text++ == '\n') {
        if (line_start && *text == '\n')
            fputs(".PP", out);
        if (line_start && *text == '.')
            fputs("\\&", out);
        if (*text == '\\')
            fputs("\\e", out);
        else if (*text == '-')
            fputs("\\-", out);
        else if (*text == '\'' || *text == '`')
            fputs(*text == '`' ? "\\(ga" : "\\(aq", out);
        else
            fputc(*text, out);
    }
    if (!line_start)
        fputc('\n', out);
}

static void print_option(FILE *out, Arena *arena, const Option *option)
{
    if (!option->help)
        return;

    const char *letter = option->letter ? arena_printf(arena, "-%c, ", option->letter) : "";
    fputs(".TP\n.B\n", out);
    print_lines(out, arena_printf(arena, "%s--%s%s%s", letter, option->name,
                                  option->value ? " " : "", option->value ? option->value : ""));
    print_lines(out, option->help);
}

static void print_command(FILE *out, Arena *arena, const Subcommand *command)
{
    fputs(".SS\n", out);
    print_lines(out, arena_printf(arena, "pgsim %s %s", command->name, command->usage));
    print_lines(out, arena_printf(arena, "%c%s.\n%s", g_ascii_toupper(*command->summary),
                                  command->summary + 1, command->details ? command->details : ""));
    Options options = command_options(arena, command);
    for (int i = 0; i < options.count; i++)
        print_option(out, arena, options.items[i]);
    fputs(".PP\n.EX\n", out);
    print_lines(out, command->example);
    fputs(".EE\n", out);
}

void manual_print_roff(FILE *out, Arena *arena)
{
    g_auto(GStrv) halves = g_strsplit(embedded_text("tools/cli/manual.roff"), "@COMMANDS@\n", 2);

    fprintf(out, ".TH PGSIM 1 \"\" \"pgsim %s\" \"User Commands\"\n%s", PGSIM_VERSION, halves[0]);
    for (const Subcommand *const *command = commands; *command; command++)
        print_command(out, arena, *command);
    fputs(halves[1], out);
}
