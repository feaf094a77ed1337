#include "results/record/meaning.h"
#include "tools/cli/stored.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { MOST_POINTS_NAMED = 20 };

typedef struct Merge {
    const Arguments *arguments;
    Store *target;
    GHashTable *keys; /* of the sweeps that the sources hold */
} Merge;

/* A shard that never started left no file, or an empty one. Its points are named at the end. */
static bool is_lost(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 || status.st_size == 0;
}

static void pass_over(const Arguments *arguments, Error *damage)
{
    /* The store's remedy is for a file that --db names. */
    char *remedy = g_strrstr(damage->message, "; ");
    if (remedy)
        *remedy = '\0';
    g_strlcat(damage->message, "; the merge goes on without it", sizeof damage->message);
    damage->kind = ERROR_FAILURE;
    command_note_setback(arguments, damage);
}

/* Before the target is created, so that a mistyped command leaves nothing behind. */
static bool check_sources(const Arguments *arguments, Sentences *sources, Error *error)
{
    foreach_ptr (const char, path, arguments->operands) {
        if (is_lost(path)) {
            fprintf(stderr, "note: %s is missing or empty\n", path);
            continue;
        }
        g_autoptr(Store) source = store_open(path, STORE_READ, error);
        if (source)
            VECTOR_ADD(arguments->arena, *sources) = path;
        else if (arguments->operands.count == 1)
            return false;
        else
            pass_over(arguments, error);
    }
    return sources->count || error_input(error, (Place){arguments->operands.items[0], 0},
                                         "there is nothing to merge; name the shards' databases");
}

/* Takes every point that can still be read. Fails only if the target does. */
static bool copy_source(Merge *merge, const char *path, Error *error)
{
    Error damage = {0};
    g_autoptr(Store) source = store_open(path, STORE_READ, &damage);
    StoredSweeps sweeps;
    if (!source || !store_read_sweeps(source, merge->arguments->arena, &sweeps, &damage))
        sweeps.count = 0;
    foreach (const StoredSweep, stored, sweeps) {
        g_hash_table_add(merge->keys, (char *)stored->sweep.key);
        for (int j = 0; j < stored->positions.count; j++) {
            g_autoptr(Run) run =
                store_read_run(source, stored, stored->positions.items[j], &damage);
            if (run && !store_add(merge->target, run, error))
                return false;
        }
    }
    if (damage.kind)
        pass_over(merge->arguments, &damage);
    return true;
}

/* Returns how many points it lacks. */
static int describe(Arena *arena, const StoredSweep *stored)
{
    const Sweep *sweep = &stored->sweep;
    printf("sweep %" PRId64 ", %s: %d of %d points\n", stored->id,
           text_printable(arena, sweep->name), stored->positions.count, sweep_size(sweep));
    Positions missing = stored_sweep_missing(arena, stored);
    if (missing.count)
        printf("  missing: %s\n", positions_label(arena, &missing));
    for (int i = 0; i < smaller(missing.count, MOST_POINTS_NAMED); i++)
        printf("  point %d: %s\n", missing.items[i] + 1,
               text_printable(arena, point_label(arena, sweep, missing.items[i])));
    if (missing.count > MOST_POINTS_NAMED)
        printf("  and %d more\n", missing.count - MOST_POINTS_NAMED);
    if (missing.count && sweep->shards > 0) {
        bool *lost = ARENA_ARRAY(arena, bool, sweep_size(sweep));
        Positions shards = {0};

        for (int i = 0; i < missing.count; i++)
            lost[missing.items[i] % sweep->shards] = true;
        for (int shard = 0; shard < sweep_size(sweep); shard++)
            if (lost[shard])
                VECTOR_ADD(arena, shards) = shard;
        printf("  lost shards: %s (of %d)\n", positions_label(arena, &shards), sweep->shards);
        for (int i = 0; i < smaller(shards.count, MOST_POINTS_NAMED); i++)
            printf("  to run it again: %s --shard %d/%d\n", text_printable(arena, sweep->command),
                   shards.items[i] + 1, sweep->shards);
    }
    return missing.count;
}

static bool merge(const Arguments *arguments, Error *error)
{
    Sentences sources = {0};
    if (!check_sources(arguments, &sources, error))
        return false;
    g_autoptr(Store) target = store_open(arguments->db, STORE_WRITE, error);
    if (!target)
        return false;
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < sources.count; i++)
        if (!copy_source(&(Merge){arguments, target, keys}, sources.items[i], error))
            return false;

    StoredSweeps sweeps;
    if (!store_read_sweeps(target, arguments->arena, &sweeps, error))
        return false;
    int missing = 0;
    for (int i = 0; i < sweeps.count; i++)
        if (g_hash_table_contains(keys, sweeps.items[i].sweep.key))
            missing += describe(arguments->arena, &sweeps.items[i]);
    fflush(stdout);
    return !missing ||
           error_failure(
               error,
               "%s: %d point%s missing; run the lost shards again, with the same scenario "
               "and build of pgsim, and merge them too",
               arguments->db, missing, missing == 1 ? " is" : "s are");
}

const Subcommand command_merge = {
    .name = "merge",
    .summary = "add the results of other databases, such as shards', to one",
    .usage = "DATABASE...",
    .details = "If a sweep then lacks points, they and their shards are named, and the exit status "
               "is 1.\n",
    .example = "pgsim merge --db all.db shard-1.db shard-2.db",
    .takes = TAKES_DB,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = merge,
};
