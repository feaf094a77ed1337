#include "tools/cli/simulate.h"

#include "tools/cli/output.h"
#include "tools/cli/progress_bar.h"
#include "tools/cli/trace_file.h"
#include "tools/input/scenario/secrets.h"
#include "tools/input/text.h"

#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

static atomic_bool interrupted;

/* Stands between the runner and the caller's callbacks, to keep the bar out of their way. */
typedef struct Console {
    const Arguments *arguments;
    const RunnerOptions *caller;
    ProgressBar bar;
} Console;

typedef struct Printer {
    const SimulateExtras *extras;
    Format format;
    Writer *writer; /* made for the first run, so that bad input prints nothing */
} Printer;

bool simulate_overrides(const Arguments *arguments, Overrides *overrides, Error *error)
{
    foreach (const GivenOption, given, arguments->given) {
        if (strcmp(given->option->name, "seed") == 0)
            overrides_add_text(arguments->arena, overrides, "run.seed", given->value, given->place);
        else if (strcmp(given->option->name, "set") == 0 &&
                 !overrides_add(arguments->arena, overrides, given->value, error))
            return false;
    }
    return true;
}

bool simulate_shard(const Arguments *arguments, int *shard, int *shards, Error *error)
{
    const GivenOption *given = arguments_find(arguments, "shard");
    if (!given)
        return true;

    g_auto(GStrv) parts = g_strsplit(given->value, "/", 2);
    gint64 number, count;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_signed(parts[1], 10, 1, MAX_SWEEP_POINTS, &count, NULL) ||
        !g_ascii_string_to_signed(parts[0], 10, 1, count, &number, NULL))
        return error_input(error, given->place,
                           "\"%s\" is not a shard; write I/N with I from 1 to N, such as 2/8",
                           given->value);
    *shard = (int)number - 1;
    *shards = (int)count;
    return true;
}

const char *shell_word(Arena *arena, const char *word)
{
    bool plain = *word != '\0';

    for (const char *letter = word; *letter; letter++)
        plain = plain && (g_ascii_isalnum(*letter) || strchr("-_=./:@%+,", *letter));

    g_autofree char *quoted = plain ? NULL : g_shell_quote(word);
    return arena_copy_text(arena, plain ? word : quoted);
}

const char *simulate_words(const Subcommand *command, const Arguments *arguments)
{
    /* These change no result, and those for a connection may also hold a password. */
    static const char left_out[] =
        "db|no-store|workers|format|shard|slurm|slurm-jobs|slurm-option|slurm-merge-option|"
        "output|trace|trace-start|trace-length|host|port|username|dbname";
    Arena *arena = arguments->arena;
    g_autoptr(GString) line = g_string_new(command->name);

    for (int i = 0; i < smaller(command->min_operands, arguments->operands.count); i++) {
        const char *operand = arguments->operands.items[i];
        bool like_option = operand[0] == '-' && operand[1];
        g_string_append_printf(line, " %s%s", like_option ? "./" : "", shell_word(arena, operand));
    }
    foreach (const GivenOption, given, arguments->given) {
        if (choices_find(left_out, given->option->name) >= 0)
            continue;
        g_string_append_printf(line, " %s", shell_word(arena, given->place.file));
        const char *value = g_str_equal(given->option->name, "set")
                                ? secrets_hide_in_assignment(arena, given->value)
                                : given->value;
        if (given->option->value)
            g_string_append_printf(line, " %s", shell_word(arena, value));
    }
    return arena_copy_text(arena, line->str);
}

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = true;
}

static bool console_progress(void *context, const RunnerProgress *progress)
{
    progress_bar_show(&((Console *)context)->bar, progress);
    return !interrupted;
}

static void console_deliver(void *context, Run *run)
{
    Console *console = context;

    progress_bar_clear(&console->bar);
    console->caller->deliver(console->caller->context, run);
}

static void console_fail(void *context, int position, const Error *error)
{
    Console *console = context;

    progress_bar_clear(&console->bar);
    command_note_setback(console->arguments, error);
    if (console->caller->fail)
        console->caller->fail(console->caller->context, position, error);
}

bool simulate_with(const Subcommand *command, const Arguments *arguments, Plan *plan,
                   RunnerOptions *options, Error *error)
{
    if (!outputs_check(arguments, error) ||
        !simulate_shard(arguments, &options->shard, &options->shards, error))
        return false;

    Console console = {arguments, options, progress_bar_start()};
    RunnerOptions full = *options;
    full.workers = arguments->workers;
    full.db = arguments->no_store ? NULL : arguments->db;
    full.command = arena_printf(arguments->arena, "pgsim %s%s", simulate_words(command, arguments),
                                options->command ? options->command : "");
    full.context = &console;
    full.deliver = console_deliver;
    full.fail = options->is_search || sweep_size(&plan->sweep) > 1 ? console_fail : NULL;
    full.progress = console_progress;

    /* A second Ctrl-C kills at once, which the database survives too. */
    struct sigaction stop = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);

    bool done = runner_run(plan, &full, error);
    progress_bar_clear(&console.bar);
    return done;
}

static Writer *printer_writer(Printer *printer)
{
    if (!printer->writer)
        printer->writer = writer_create(printer->format, stdout, stderr);
    return printer->writer;
}

static void print_run(void *context, Run *run)
{
    Printer *printer = context;

    VECTOR_ADD_ALL(run->arena, run->notes, printer->extras->notes);
    run->progress_epoch = (double)printer->extras->epoch_seconds;
    writer_add(printer_writer(printer), run);
    run_destroy(run);
}

bool simulate_and_print(const Subcommand *command, const Arguments *arguments, Plan *plan,
                        const SimulateExtras *extras, Error *error)
{
    TraceFile *trace;
    if (!trace_file_create(arguments, plan, &trace, error))
        return false;

    Printer printer = {extras, arguments->format, NULL};
    RunnerOptions options = {.command = extras->arguments,
                             .context = &printer,
                             .deliver = print_run,
                             .transaction = extras->transaction,
                             .transaction_context = extras->context,
                             .tracer = trace_file_tracer(trace)};

    bool done = simulate_with(command, arguments, plan, &options, error);

    /* The points that came before a failure are results all the same. */
    Error secondary;
    if (printer.writer || (done && arguments->setbacks->count == 0))
        done = writer_finish(printer_writer(&printer), done ? error : &secondary) && done;
    return trace_file_close(trace, done, error);
}
