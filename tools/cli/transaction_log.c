#include "tools/cli/transaction_log.h"

#include "sim/random.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* In microseconds. */
typedef struct Summary {
    int64_t count;
    double sum, sum_of_squares, least, most;
} Summary;

typedef struct Interval {
    int64_t index;
    Summary latency, lag;
    int64_t skipped;
} Interval;

typedef struct ThreadLog {
    const char *path;
    FILE *file;
    Interval interval;
} ThreadLog;

struct TransactionLog {
    LogOptions options;
    bool throttled;
    Random sampler;
    int thread_count;
    ThreadLog *threads;
    Error error;
};

TransactionLog *transaction_log_create(const Arguments *arguments, const LogOptions *options,
                                       const Scenario *scenario, Error *error)
{
    Arena *arena = arguments->arena;
    const Group *group = &scenario->groups.items[0];
    TransactionLog *log = ARENA_NEW(arena, TransactionLog);

    *log = (TransactionLog){.options = *options,
                            .throttled = group->rate > 0,
                            .sampler = random_stream(scenario->run.seed, UINT64_MAX, 0),
                            .thread_count = group->threads,
                            .threads = ARENA_ARRAY(arena, ThreadLog, group->threads)};
    log->threads[0].path = arena_printf(arena, "%s.%d", options->prefix, (int)getpid());
    for (int i = 1; i < group->threads; i++)
        log->threads[i].path = arena_printf(arena, "%s.%d", log->threads[0].path, i);
    for (int i = 0; i < group->threads; i++)
        if (!output_check(arguments, log->threads[i].path, (Place){"--log-prefix", 0}, error))
            return NULL;
    return log;
}

static void note_failure(TransactionLog *log, const ThreadLog *thread)
{
    if (!log->error.kind)
        error_failure(&log->error, "cannot write the log %s: %s; choose another --log-prefix",
                      thread->path, strerror(errno));
}

static void summary_add(Summary *summary, Time time)
{
    int64_t microseconds = time / MICROSECOND;
    double value = (double)microseconds;

    if (summary->count++ == 0 || value < summary->least)
        summary->least = value;
    if (value > summary->most)
        summary->most = value;
    summary->sum += value;
    summary->sum_of_squares += value * value;
}

static void print_summary(FILE *file, const Summary *summary)
{
    fprintf(file, " %.0f %.0f %.0f %.0f", summary->sum, summary->sum_of_squares, summary->least,
            summary->most);
}

/* pgbench fills in the last four columns only under --max-tries and --failures-detailed. */
static void end_interval(const TransactionLog *log, ThreadLog *thread)
{
    const Interval *interval = &thread->interval;

    fprintf(thread->file, "%" PRId64 " %" PRId64,
            log->options.epoch_seconds + interval->index * log->options.aggregate_seconds,
            interval->latency.count);
    print_summary(thread->file, &interval->latency);
    print_summary(thread->file, &interval->lag);
    fprintf(thread->file, " %" PRId64 " 0 0 0 0\n", interval->skipped);
    thread->interval = (Interval){.index = interval->index + 1};
}

static void aggregate(const TransactionLog *log, ThreadLog *thread, const TransactionRecord *record)
{
    while (record->end / SECOND / log->options.aggregate_seconds > thread->interval.index)
        end_interval(log, thread);
    if (record->result == TRANSACTION_SKIPPED)
        thread->interval.skipped++;
    if (record->result != TRANSACTION_DONE)
        return;
    summary_add(&thread->interval.latency, record->latency);
    if (log->throttled)
        summary_add(&thread->interval.lag, record->lag);
}

void transaction_log_add(void *context, const TransactionRecord *record)
{
    TransactionLog *log = context;
    if (record->group != 0 || log->error.kind)
        return;

    ThreadLog *thread = &log->threads[record->thread];
    if (!thread->file)
        thread->file = fopen(thread->path, "w");
    if (!thread->file)
        note_failure(log, thread);
    else if (log->options.aggregate_seconds)
        aggregate(log, thread, record);
    else if (random_unit(&log->sampler) < log->options.sampling_rate) {
        fprintf(thread->file, "%d %" PRId64 " ", record->client, record->number);
        if (record->result == TRANSACTION_DONE)
            fprintf(thread->file, "%" PRId64, record->latency / MICROSECOND);
        else
            fputs(record->result == TRANSACTION_SKIPPED ? "skipped" : "failed", thread->file);
        fprintf(thread->file, " %d %" PRId64 " %" PRId64, record->script,
                log->options.epoch_seconds + record->end / SECOND,
                record->end % SECOND / MICROSECOND);
        if (log->throttled)
            fprintf(thread->file, " %" PRId64, record->lag / MICROSECOND);
        fputc('\n', thread->file);
    }
}

bool transaction_log_close(TransactionLog *log, Error *error)
{
    for (int i = 0; i < log->thread_count; i++) {
        ThreadLog *thread = &log->threads[i];
        if (!thread->file)
            continue;
        if (log->options.aggregate_seconds)
            end_interval(log, thread);

        bool damaged = ferror(thread->file);
        if (fclose(thread->file) != 0 || damaged)
            note_failure(log, thread);
    }
    if (log->error.kind)
        *error = log->error;
    return !log->error.kind;
}
