/* What the commands that simulate have in common: their options, the progress bar and Ctrl-C. */
#pragma once

#include "results/print/writer.h"
#include "tools/cli/command.h"
#include "tools/runner/runner.h"

#define SHARD_OPTION                                                             \
    {                                                                            \
        "shard", 0, "I/N", "simulate only the I-th of every N points (I from 1)" \
    }

/* Adds what --set and --seed say. */
bool simulate_overrides(const Arguments *arguments, Overrides *overrides, Error *error);

/* What --shard says, with `shard` from 0. Leaves both alone if it was not given. */
bool simulate_shard(const Arguments *arguments, int *shard, int *shards, Error *error);

/* In quotes, if a shell would take it for anything but one word. */
const char *shell_word(Arena *arena, const char *word);
/* The words after "pgsim", for a shell, without the options that only say where and how to run. */
const char *simulate_words(const Subcommand *command, const Arguments *arguments);

/*
 * runner_run as the user asked for it: fills in the options that come from --workers, --db,
 * --no-store and --shard, shows progress on a terminal, and stops at Ctrl-C. A point that fails
 * among others is not delivered, and becomes one of the command's setbacks.
 */
bool simulate_with(const Subcommand *command, const Arguments *arguments, Plan *plan,
                   RunnerOptions *options, Error *error);

/* What `bench` adds to `run`. All optional. */
typedef struct SimulateExtras {
    Sentences notes;       /* for every run */
    const char *arguments; /* to add to the stored command, so that it repeats the run */
    int64_t epoch_seconds; /* the Unix time of time 0, if progress lines are to give it */
    void *context;
    void (*transaction)(void *context, const TransactionRecord *record);
} SimulateExtras;

/* The same, printing the runs in the --format that was chosen. */
bool simulate_and_print(const Subcommand *command, const Arguments *arguments, Plan *plan,
                        const SimulateExtras *extras, Error *error);
