/* Parses a command line by a command's table of options. */
#include "tools/cli/command.h"
#include "tools/input/suggest.h"
#include "tools/input/text.h"

#include <getopt.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>

/* getopt_long returns an option's letter, or FIRST_LONG plus its index if it was spelt out. */
enum { MAX_WORKERS = 4096, OPERAND = 1, FIRST_LONG = 256 };

/* In the order of their TAKES_ bits. */
static const Option common_options[] = {
    {"set", 0, "KEY=VALUE", "override a scenario key; a bare name is a PostgreSQL setting"},
    {"seed", 0, "N", "the random seed (default: 1)"},
    {"workers", 0, "N", "simulations to run at once (default: all cores)"},
    {"db", 0, "FILE", "the results database (default: pgsim.db)"},
    {"no-store", 0, NULL, "neither read nor write the results database"},
    {"format", 0, "text|csv|json", "the form of the output (default: text)"},
    {0},
};

Options command_options(Arena *arena, const Subcommand *command)
{
    Options options = {0};

    for (const Option *option = command->options; option && option->name; option++)
        VECTOR_ADD(arena, options) = option;
    for (int i = 0; common_options[i].name; i++)
        if (command->takes & (1U << i))
            VECTOR_ADD(arena, options) = &common_options[i];
    return options;
}

static bool refuse_unknown(Arena *arena, const Subcommand *command, const Options *options,
                           const char *word, Error *error)
{
    Suggestion suggestion = {.word = word};
    const char *longer = NULL;

    for (int i = 0; word[1] == '-' && i < options->count; i++) {
        const char *name = arena_printf(arena, "--%s", options->items[i]->name);
        if (longer && g_str_has_prefix(name, word))
            return error_input(error, (Place){word, 0}, "this could be %s or %s; write it in full",
                               longer, name);
        if (g_str_has_prefix(name, word))
            longer = name;
        suggestion_offer(&suggestion, name);
    }
    return error_input(
        error, (Place){word, 0}, "pgsim %s has no such option; %s", command->name,
        suggestion_text(&suggestion, arena_printf(arena, "see pgsim %s --help", command->name)));
}

static bool read_common(const Subcommand *command, Arguments *arguments, Error *error)
{
    const GivenOption *db = arguments_find(arguments, "db");
    int64_t workers = g_get_num_processors();

    if (db && !*db->value)
        return error_input(error, db->place, "the file name is empty; name a file");
    if (!arguments_integer(arguments, "workers", 1, MAX_WORKERS, &workers, error))
        return false;
    arguments->workers = (int)workers;
    arguments->db = db ? db->value : "pgsim.db";
    arguments->no_store = arguments_find(arguments, "no-store") != NULL;
    arguments->stores = (command->takes & TAKES_NO_STORE) && !arguments->no_store;
    return arguments_choice(arguments, "format", "text|csv|json", (int *)&arguments->format, error);
}

static bool check_operands(const Subcommand *command, const Arguments *arguments, Error *error)
{
    if (arguments->operands.count < command->min_operands)
        return error_input(error, (Place){0}, "an argument is missing; write pgsim %s %s",
                           command->name, command->usage);
    if (arguments->operands.count <= command->max_operands)
        return true;

    /* The rest of a pasted connection string may hold a password. */
    const char *extra = arguments->operands.items[command->max_operands];
    return error_input(error, (Place){0},
                       "\"%.*s\" is one argument too many; write pgsim %s [OPTION...] %s",
                       (int)strcspn(extra, "=:"), extra, command->name, command->usage);
}

bool arguments_parse(Arena *arena, const Subcommand *command, int count, char *const *words,
                     Arguments *arguments, Error *error)
{
    static const Option help = {"help", 'h', NULL, NULL};
    Options options = command_options(arena, command);
    VECTOR_ADD(arena, options) = &help;

    /* The first option with a letter has it, so pgbench's -h is the host. */
    struct option *longs = ARENA_ARRAY(arena, struct option, options.count + 1);
    const Option *by_letter[FIRST_LONG] = {0};
    g_autoptr(GString) letters = g_string_new("-:");
    for (int i = 0; i < options.count; i++) {
        const Option *option = options.items[i];
        int colons = !option->value ? 0 : option->value[0] == '[' ? 2 : 1;
        longs[i] = (struct option){option->name, colons, NULL, FIRST_LONG + i};
        if (option->letter && !by_letter[(int)option->letter]) {
            by_letter[(int)option->letter] = option;
            g_string_append_printf(letters, "%c%.*s", option->letter, colons, "::");
        }
    }

    *arguments = (Arguments){.arena = arena, .setbacks = ARENA_NEW(arena, Setbacks)};
    optind = 0;
    for (int found; (found = getopt_long(count, words, letters->str, longs, NULL)) != -1;) {
        if (found == OPERAND) {
            VECTOR_ADD(arena, arguments->operands) = optarg;
            continue;
        }

        int code = found == '?' || found == ':' ? optopt : found;
        bool is_letter = code != 0 && code < FIRST_LONG;
        const Option *option = code == '?'          ? &help
                               : code >= FIRST_LONG ? options.items[code - FIRST_LONG]
                                                    : by_letter[(unsigned char)code];
        const char *word = words[optind - 1];
        Place place = {.file = is_letter ? arena_printf(arena, "-%c", code > 0 ? code : '?')
                               : option
                                   ? arena_printf(arena, "--%s", option->name)
                                   : arena_printf(arena, "%.*s", (int)strcspn(word, "="), word)};
        if (!option)
            return refuse_unknown(arena, command, &options, place.file, error);
        if (found == ':')
            return error_input(error, place, "the value is missing; write %s %s", place.file,
                               option->value);
        if (found == '?' && !is_letter)
            return error_input(error, place, "this option takes no value; leave out \"%s\"",
                               strchr(word, '='));

        /* getopt_long takes an optional value only from the option's own word. */
        const char *value = optarg ? optarg : "";
        if (option->value && !optarg && optind < count && words[optind][0] != '-')
            value = words[optind++];
        VECTOR_ADD(arena, arguments->given) = (GivenOption){option, value, place};
    }
    while (optind < count)
        VECTOR_ADD(arena, arguments->operands) = words[optind++];
    arguments->help = arguments_find(arguments, "help") != NULL;
    return arguments->help ||
           (check_operands(command, arguments, error) && read_common(command, arguments, error));
}

const GivenOption *arguments_find(const Arguments *arguments, const char *name)
{
    for (int i = arguments->given.count - 1; i >= 0; i--)
        if (strcmp(arguments->given.items[i].option->name, name) == 0)
            return &arguments->given.items[i];
    return NULL;
}

const char *arguments_value(const Arguments *arguments, const char *name)
{
    const GivenOption *given = arguments_find(arguments, name);

    return given ? given->value : NULL;
}

bool arguments_integer(const Arguments *arguments, const char *name, int64_t low, int64_t high,
                       int64_t *number, Error *error)
{
    const GivenOption *given = arguments_find(arguments, name);
    gint64 value;

    if (!given)
        return true;
    if (!g_ascii_string_to_signed(given->value, 10, low, high, &value, NULL))
        return error_input(error, given->place,
                           "\"%s\" will not do; give a whole number from %" PRId64 " to %" PRId64,
                           given->value, low, high);
    *number = value;
    return true;
}

bool arguments_quantity(const Arguments *arguments, const char *name, const char *what, Range range,
                        double *value, Error *error)
{
    const GivenOption *given = arguments_find(arguments, name);
    Arena *arena = arguments->arena;

    return !given || node_quantity(arena, node_text(arena, given->value, given->place), what, range,
                                   value, error);
}

bool arguments_choice(const Arguments *arguments, const char *name, const char *choices,
                      int *choice, Error *error)
{
    const GivenOption *given = arguments_find(arguments, name);

    *choice = given ? choices_find(choices, given->value) : 0;
    return *choice >= 0 || error_input(error, given->place, "\"%s\" is not a choice; use %s",
                                       given->value, choices_list(arguments->arena, choices));
}
