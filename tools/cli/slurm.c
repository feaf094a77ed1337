#include "tools/cli/slurm.h"

#include "results/store/selection.h"
#include "tools/cli/output.h"
#include "tools/cli/simulate.h"
#include "tools/runner/host.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    DEFAULT_JOBS = 100,
    /* Few clusters give a job less than this, so a smaller need is not worth asking for. */
    ORDINARY_MEMORY_MB = 1024,
};

typedef struct Submission {
    Arena *arena;
    const Arguments *arguments;
    const char *sbatch, *pgsim; /* the programs' paths */
    const char *folder;         /* of the scripts, the logs and the shards' databases */
    const char *indices;        /* of the array, as sbatch takes them */
    int shards, workers;
    Error *error;
} Submission;

static bool check_request(const Arguments *arguments, Error *error)
{
    const char *scenario = arguments->operands.items[0];
    const GivenOption *format = arguments_find(arguments, "format");

    if (arguments->no_store)
        return error_input(error, (Place){"--no-store", 0},
                           "jobs hand back their results through --db; leave this out");
    if (format)
        return error_input(error, format->place, "jobs print nothing here; give it to pgsim show");
    if (g_str_equal(scenario, "-") || g_str_has_prefix(scenario, "/dev/") ||
        !g_file_test(scenario, G_FILE_TEST_IS_REGULAR))
        return error_input(
            error, (Place){scenario, 0},
            "each job reads the scenario again; save it in a file that they can see");
    if (!outputs_check(arguments, error))
        return false;
    if (!g_file_test(arguments->db, G_FILE_TEST_EXISTS))
        return true;

    g_autoptr(Store) store = store_open(arguments->db, STORE_WRITE, error);
    return store != NULL;
}

static bool choose_shards(Submission *submission, const Plan *plan)
{
    const Arguments *arguments = submission->arguments;
    int64_t jobs = DEFAULT_JOBS;
    int shard = 0;

    if (!arguments_integer(arguments, "slurm-jobs", 1, MAX_SWEEP_POINTS, &jobs,
                           submission->error) ||
        !simulate_shard(arguments, &shard, &submission->shards, submission->error))
        return false;
    if (submission->shards && arguments_find(arguments, "slurm-jobs"))
        return error_input(submission->error, (Place){"--slurm-jobs", 0},
                           "--shard already says how many shards there are; leave this out");

    if (submission->shards) {
        submission->indices = arena_printf(submission->arena, "%d", shard + 1);
    } else {
        submission->shards = (int)smaller(jobs, sweep_size(&plan->sweep));
        submission->indices = arena_printf(submission->arena, "1-%d", submission->shards);
    }
    submission->workers = arguments_find(arguments, "workers") ? arguments->workers : 1;
    return true;
}

/* The same sweep gets the same folder, so that submitting it again resumes each shard. */
static bool make_folder(Submission *submission, const Plan *plan)
{
    g_autofree char *db = g_canonicalize_filename(submission->arguments->db, NULL);

    if (strchr(db, '\\'))
        return error_input(submission->error, (Place){db, 0},
                           "Slurm cannot name its logs under a path with a backslash; choose "
                           "another --db");
    submission->folder = arena_printf(submission->arena, "%s.shards/%.8s-%.8s", db,
                                      plan_checksum(plan), host_build_id(submission->arena));
    return g_mkdir_with_parents(submission->folder, 0777) == 0 ||
           error_input(submission->error, (Place){submission->folder, 0},
                       "cannot create this folder: %s; choose another --db", strerror(errno));
}

/*
 * Users' text reaches a script only in quotes, and after its first command, where sbatch has
 * stopped looking for directives.
 */
static const char *write_script(const Submission *submission, const char *name, const char *words)
{
    Arena *arena = submission->arena;
    g_autofree char *here = g_get_current_dir();
    g_autoptr(GError) cause = NULL;
    const char *path = arena_printf(arena, "%s/%s", submission->folder, name);
    const char *text = arena_printf(arena, "#!/bin/sh\nset -e\ncd %s\nshards=%s\nexec %s %s\n",
                                    shell_word(arena, here), shell_word(arena, submission->folder),
                                    shell_word(arena, submission->pgsim), words);

    if (g_file_set_contents(path, text, -1, &cause))
        return path;
    error_failure(submission->error, "%s", cause->message);
    return NULL;
}

/* Slurm expands patterns in the whole of a log's path, its folder included. */
static const char *log_option(const Submission *submission, const char *pattern)
{
    g_autoptr(GString) folder = g_string_new(submission->folder);

    g_string_replace(folder, "%", "%%", 0);
    return arena_printf(submission->arena, "--output=%s/%s", folder->str, pattern);
}

/* Whether a word for sbatch is one of these options, with or without its value. */
static bool is_one_of(const char *word, const char *names)
{
    g_autofree char *name =
        g_strndup(word, g_str_has_prefix(word, "--") ? strcspn(word, "=") : strlen("-x"));

    return matches_any(names, name);
}

/* Adds the values of one of pgsim's options: all of them, or else those among `only`. */
static void add_given(const Submission *submission, const char *option, const char *only,
                      Sentences *words)
{
    const Arguments *arguments = submission->arguments;
    bool wanted = !only;

    foreach (const GivenOption, given, arguments->given) {
        if (!g_str_equal(given->option->name, option))
            continue;
        /* Any other word is the value of the one before. */
        if (only && given->value[0] == '-')
            wanted = is_one_of(given->value, only);
        if (wanted)
            VECTOR_ADD(submission->arena, *words) = given->value;
    }
}

/* sbatch refuses a job that asks for a thing in two ways, so pgsim's way must yield. */
static bool user_asks(const Submission *submission, const char *names)
{
    Sentences words = {0};

    add_given(submission, "slurm-option", names, &words);
    return words.count > 0;
}

/* Returns the job's number. Of two options that say the same thing, the later wins. */
static const char *submit(const Submission *submission, const char *script, Sentences options)
{
    Arena *arena = submission->arena;
    Sentences words = {0};

    VECTOR_ADD(arena, words) = submission->sbatch;
    VECTOR_ADD(arena, words) = "--parsable";
    VECTOR_ADD_ALL(arena, words, options);
    VECTOR_ADD(arena, words) = script;
    VECTOR_ADD(arena, words) = NULL;

    g_autoptr(GError) cause = NULL;
    g_autofree char *answer = NULL;
    int status;
    if (g_spawn_sync(NULL, (char **)words.items, NULL, G_SPAWN_DEFAULT, NULL, NULL, &answer, NULL,
                     &status, &cause) &&
        g_spawn_check_wait_status(status, &cause) && g_ascii_isdigit(*answer))
        return arena_printf(arena, "%.*s", (int)strspn(answer, "0123456789"), answer);
    error_failure(
        submission->error,
        "sbatch did not take %s (%s); give it what the cluster needs with --slurm-option, "
        "or the merge with --slurm-merge-option",
        script, cause ? cause->message : "it printed no job number");
    return NULL;
}

static const char *submit_shards(const Submission *submission, const Plan *plan)
{
    Arena *arena = submission->arena;
    const char *script =
        write_script(submission, "shard.sh",
                     arena_printf(arena,
                                  "%s \\\n    --workers %d --shard \"$SLURM_ARRAY_TASK_ID/%d\" "
                                  "--db \"$shards/$SLURM_ARRAY_TASK_ID-of-%d.db\"",
                                  simulate_words(&command_run, submission->arguments),
                                  submission->workers, submission->shards, submission->shards));
    /* Twice the estimate, which leaves out the rows that a run writes. */
    int64_t memory_mb = (int64_t)(plan->largest_bytes >> 20) * 2 * submission->workers;
    Sentences options = {0};

    VECTOR_ADD(arena, options) = "--job-name=pgsim";
    VECTOR_ADD(arena, options) = log_option(submission, "shard-%a.log");
    VECTOR_ADD(arena, options) = arena_printf(arena, "--array=%s", submission->indices);
    if (!user_asks(submission, "--cpus-per-gpu") && !g_getenv("SBATCH_CPUS_PER_GPU"))
        VECTOR_ADD(arena, options) = arena_printf(arena, "--cpus-per-task=%d", submission->workers);
    if (memory_mb > ORDINARY_MEMORY_MB &&
        !user_asks(submission, "--mem --mem-per-cpu --mem-per-gpu") &&
        !g_getenv("SBATCH_MEM_PER_NODE") && !g_getenv("SBATCH_MEM_PER_CPU") &&
        !g_getenv("SBATCH_MEM_PER_GPU"))
        VECTOR_ADD(arena, options) = arena_printf(arena, "--mem=%" PRId64 "M", memory_mb);
    add_given(submission, "slurm-option", NULL, &options);
    return script ? submit(submission, script, options) : NULL;
}

/* It runs however the shards end, since it is what names the lost ones. */
static const char *submit_merge(const Submission *submission, const char *array)
{
    Arena *arena = submission->arena;
    const char *script = write_script(submission, "merge.sh",
                                      arena_printf(arena, "merge --db %s \"$shards\"/*-of-%d.db",
                                                   shell_word(arena, submission->arguments->db),
                                                   submission->shards));
    Sentences options = {0};

    VECTOR_ADD(arena, options) = "--job-name=pgsim-merge";
    VECTOR_ADD(arena, options) = log_option(submission, "merge.log");
    VECTOR_ADD(arena, options) = arena_printf(arena, "--dependency=afterany:%s", array);
    /* A cluster may refuse a job without these. What the shards need is no concern of this one. */
    add_given(submission, "slurm-option",
              "--account -A --partition -p --qos -q --clusters -M --reservation --wckey", &options);
    add_given(submission, "slurm-merge-option", NULL, &options);
    return script ? submit(submission, script, options) : NULL;
}

bool slurm_submit(const Arguments *arguments, Plan *plan, Error *error)
{
    g_autofree char *sbatch = g_find_program_in_path("sbatch");
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    Submission submission = {.arena = arguments->arena,
                             .arguments = arguments,
                             .sbatch = sbatch,
                             .pgsim = self ? self : "pgsim",
                             .error = error};

    if (!check_request(arguments, error) || !choose_shards(&submission, plan))
        return false;
    if (!sbatch)
        return error_failure(error,
                             "--slurm needs sbatch, which is not on the PATH; run this on "
                             "the cluster's login node, or install the package slurm-client");

    const char *array = make_folder(&submission, plan) ? submit_shards(&submission, plan) : NULL;
    if (!array)
        return false;
    printf("job %s: shards %s of %d\n", array, submission.indices, submission.shards);

    const char *merge = submit_merge(&submission, array);
    if (merge)
        printf("job %s: merges them into %s, and names any lost shard in %s/merge.log\n", merge,
               arguments->db, submission.folder);
    return merge != NULL;
}
