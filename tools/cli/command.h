/*
 * pgsim's commands. To add one, define `const Subcommand command_NAME` in a file of tools/commands
 * and add a line to COMMANDS. Parsing, --help and "did you mean" follow from its tables.
 */
#pragma once

#include "results/print/writer.h"
#include "tools/input/keys.h"

#include <stdio.h>

/* In the order of `pgsim --help`. */
/* clang-format off */
#define COMMANDS(X) \
    X(run) \
    X(bench) \
    X(explain) \
    X(capacity) \
    X(tune) \
    X(size) \
    X(threshold) \
    X(reproduce) \
    X(fit) \
    X(measure) \
    X(calibrate) \
    X(validate) \
    X(capture) \
    X(list) \
    X(show) \
    X(compare) \
    X(plot) \
    X(report) \
    X(merge) \
    X(help)
/* clang-format on */

typedef struct Option {
    const char *name;  /* without the dashes */
    char letter;       /* of the short form; 0 if there is none */
    const char *value; /* what --help calls its value, in [] if optional; NULL if it has none */
    const char *help;  /* NULL hides it from --help */
} Option;

/* The options that several commands share. */
enum {
    TAKES_SET = 1 << 0,
    TAKES_SEED = 1 << 1,
    TAKES_WORKERS = 1 << 2,
    TAKES_DB = 1 << 3,
    TAKES_NO_STORE = 1 << 4,
    TAKES_FORMAT = 1 << 5,
    TAKES_ALL = (1 << 6) - 1,
};

typedef struct GivenOption {
    const Option *option;
    const char *value; /* "" if it takes none */
    Place place;       /* the option as it was spelt, such as "-c" */
} GivenOption;

/* The points or shards that failed while the command went on with the others. */
typedef struct Setbacks {
    int count;
    ErrorKind kind; /* of the first, which becomes the exit status */
} Setbacks;

typedef struct Arguments {
    Arena *arena;              /* lasts as long as the command */
    VECTOR(GivenOption) given; /* every option, the common ones too, in the user's order */
    VECTOR(const char *) operands;
    bool help;

    int workers; /* all cores unless given */
    const char *db;
    bool no_store;
    bool stores; /* the command simulates or measures, and is to keep its runs */
    Format format;
    Setbacks *setbacks;
} Arguments;

/* Prints the error of a part that the command will go on without. */
void command_note_setback(const Arguments *arguments, const Error *error);

enum { ANY_NUMBER = INT32_MAX };

typedef struct Subcommand {
    const char *name;
    const char *summary;   /* one line, in lower case, without a full stop */
    const char *usage;     /* the operands, such as "SCENARIO.yaml"; "" if there are none */
    const char *details;   /* optional paragraphs for its --help, each line ended by \n */
    const char *example;   /* whole command lines, separated by \n */
    const Option *options; /* ends with a NULL name; may be NULL */
    unsigned takes;        /* TAKES_... */
    int min_operands, max_operands;
    /* Prints results to stdout and notes to stderr. main prints the error. */
    bool (*run)(const Arguments *arguments, Error *error);
} Subcommand;

#define X(name) extern const Subcommand command_##name;
COMMANDS(X)
#undef X

/* Ends with NULL. */
extern const Subcommand *const commands[];

const Subcommand *command_find(const char *name, Error *error);
void command_print_help(FILE *out, Arena *arena, const Subcommand *command);
void command_print_overview(FILE *out);

typedef VECTOR(const Option *) Options;

/* Its own, and then the common ones that it takes. */
Options command_options(Arena *arena, const Subcommand *command);

/* Reads the words with getopt_long. The first of them is the command's name. */
bool arguments_parse(Arena *arena, const Subcommand *command, int count, char *const *words,
                     Arguments *arguments, Error *error);

/* The last use of the option with this long name, or NULL. */
const GivenOption *arguments_find(const Arguments *arguments, const char *name);

/* Its value ("" if it takes none), or NULL if it was not given. */
const char *arguments_value(const Arguments *arguments, const char *name);

/* Leaves `*number` alone if the option was not given. */
bool arguments_integer(const Arguments *arguments, const char *name, int64_t low, int64_t high,
                       int64_t *number, Error *error);

/* The same for a number that may have a unit. `what` names it in errors. */
bool arguments_quantity(const Arguments *arguments, const char *name, const char *what, Range range,
                        double *value, Error *error);

/* The position of its value among choices that '|' separates; 0 if it was not given. */
bool arguments_choice(const Arguments *arguments, const char *name, const char *choices,
                      int *choice, Error *error);
