#include "results/print/compare.h"
#include "tools/cli/stored.h"

static bool compare(const Arguments *arguments, Error *error)
{
    const char *names[] = {"previous", "latest"};
    for (int i = 0; i < arguments->operands.count; i++)
        names[i] = arguments->operands.items[i];

    g_autoptr(Store) store = store_open(arguments->db, STORE_READ, error);
    Selection a, b;
    if (!store || !selection_find(arguments->arena, store, names[0], &a, error) ||
        !selection_find(arguments->arena, store, names[1], &b, error))
        return false;

    g_autoptr(Digest) digest_a = selection_digest(&a, error);
    g_autoptr(Digest) digest_b = digest_a ? selection_digest(&b, error) : NULL;
    Sentences metrics = {0}, notes = {0};
    if (!digest_b || !stored_metrics(arguments, digest_a, digest_b, &metrics, error))
        return false;
    g_autofree char *text =
        compare_sides((ComparedSide){&a, digest_a}, (ComparedSide){&b, digest_b}, &metrics,
                      arguments->format, &notes, error);
    if (!text)
        return false;
    for (int i = 0; i < notes.count; i++)
        fprintf(stderr, "note: %s\n", text_printable(arguments->arena, notes.items[i]));
    fputs(text, stdout);
    return true;
}

const Subcommand command_compare = {
    .name = "compare",
    .summary = "set two runs or sweeps side by side, and tell changes from noise",
    .usage = "[RUNS [RUNS]]",
    .details = "The first is the baseline (default previous), the second what changed (default "
               "latest).\n\n" RUNS_HELP,
    .example = "pgsim compare\npgsim compare :build=master :build=patched --metric tps",
    .options =
        (const Option[]){
            {"metric", 0, "NAME,...", "compare these (default: those that matter)"},
            {0},
        },
    .takes = TAKES_DB | TAKES_FORMAT,
    .max_operands = 2,
    .run = compare,
};
