/* Parses a command line by a command's table of options. */
#include "tools/commands/command.h"
#include "tools/input/suggest.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_WORKERS = 4096 };

const Option common_options[] = {
    {"set", 0, "KEY=VALUE", "override a scenario key; a bare name is a PostgreSQL setting"},
    {"seed", 0, "N", "the random seed (default: 1)"},
    {"workers", 0, "N", "simulations to run at once (default: all cores)"},
    {"db", 0, "FILE", "the results database (default: pgsim.db)"},
    {"no-store", 0, NULL, "neither read nor write the results database"},
    {"format", 0, "text|csv|json", "the form of the output (default: text)"},
    {0},
};

static const Option help_option = {"help", '?', NULL, NULL};

typedef struct Parser {
    const Subcommand *command;
    VECTOR(const Option *) options;
    char *const *words;
    int count, next;
    Arguments *arguments;
    Error *error;
} Parser;

static void collect_options(Parser *parser)
{
    Arena *arena = parser->arguments->arena;

    for (const Option *option = parser->command->options; option && option->name; option++)
        VECTOR_ADD(arena, parser->options) = option;
    for (int i = 0; common_options[i].name; i++)
        if (parser->command->takes & (1U << i))
            VECTOR_ADD(arena, parser->options) = &common_options[i];
    VECTOR_ADD(arena, parser->options) = &help_option;
}

static const char *see_help(const Parser *parser)
{
    return arena_printf(parser->arguments->arena, "see pgsim %s --help", parser->command->name);
}

/* `attached` is the value that stood in the option's own word, if any. */
static bool record(Parser *parser, const Option *option, const char *attached, Place place)
{
    const char *value = option->value ? attached : "";

    if (attached && !option->value)
        return error_input(parser->error, place, "this option takes no value; leave out \"=%s\"",
                           attached);
    if (!value && option->value[0] == '[' &&
        (parser->next == parser->count || parser->words[parser->next][0] == '-'))
        value = "";
    if (!value && parser->next == parser->count)
        return error_input(parser->error, place, "the value is missing; write %s %s", place.file,
                           option->value);
    if (!value)
        value = parser->words[parser->next++];
    VECTOR_ADD(parser->arguments->arena, parser->arguments->given) =
        (GivenOption){option, value, place};
    return true;
}

static const Option *find_long(const Parser *parser, const char *name, Place place)
{
    Arena *arena = parser->arguments->arena;
    Suggestion suggestion = {.word = place.file};
    const Option *longer = NULL, *rival = NULL;

    for (int i = 0; i < parser->options.count; i++) {
        const Option *option = parser->options.items[i];
        if (strcmp(option->name, name) == 0)
            return option;
        if (g_str_has_prefix(option->name, name)) {
            rival = longer;
            longer = option;
        }
        suggestion_offer(&suggestion, arena_printf(arena, "--%s", option->name));
    }
    if (rival)
        error_input(parser->error, place, "this could be --%s or --%s; write it in full",
                    rival->name, longer->name);
    else if (!longer)
        error_input(parser->error, place, "pgsim %s has no such option; %s", parser->command->name,
                    suggestion_text(&suggestion, see_help(parser)));
    return rival ? NULL : longer;
}

static bool parse_long(Parser *parser, const char *word)
{
    const char *equals = strchr(word, '=');
    Place place = {
        .file = arena_printf(parser->arguments->arena, "%.*s", (int)strcspn(word, "="), word)};
    const Option *option = find_long(parser, place.file + 2, place);

    return option && record(parser, option, equals ? equals + 1 : NULL, place);
}

static bool parse_letters(Parser *parser, const char *word)
{
    for (const char *letter = word + 1; *letter; letter++) {
        Place place = {.file = arena_printf(parser->arguments->arena, "-%c", *letter)};
        const Option *option = NULL;

        for (int i = 0; i < parser->options.count && !option; i++)
            if (parser->options.items[i]->letter == *letter)
                option = parser->options.items[i];
        if (!option && *letter == 'h')
            option = &help_option;
        if (!option)
            return error_input(parser->error, g_ascii_isgraph(*letter) ? place : (Place){word, 0},
                               "pgsim %s has no such option; %s", parser->command->name,
                               see_help(parser));
        if (option->value)
            return record(parser, option, letter[1] ? letter + 1 : NULL, place);
        record(parser, option, NULL, place);
    }
    return true;
}

static bool read_format(Arguments *arguments, Error *error)
{
    static const char *const names[] = {
        [FORMAT_TEXT] = "text", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    const GivenOption *given = arguments_find(arguments, "format");

    if (!given)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(given->value, names[i]) == 0) {
            arguments->format = (Format)i;
            return true;
        }
    }
    return error_input(error, given->place, "\"%s\" is not a format; use text, csv or json",
                       given->value);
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
    return !(command->takes & TAKES_FORMAT) || read_format(arguments, error);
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
    Parser parser = {
        .command = command, .words = words, .count = count, .arguments = arguments, .error = error};
    bool only_operands = false;

    *arguments = (Arguments){.arena = arena, .setbacks = ARENA_NEW(arena, Setbacks)};
    collect_options(&parser);
    while (parser.next < count) {
        const char *word = words[parser.next++];

        if (only_operands || word[0] != '-' || !word[1])
            VECTOR_ADD(arena, arguments->operands) = word;
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else if (!(word[1] == '-' ? parse_long : parse_letters)(&parser, word))
            return false;
    }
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
