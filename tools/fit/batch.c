#include "tools/fit/batch.h"

Batch *batch_create(void)
{
    Arena *arena = arena_create();
    Batch *batch = ARENA_NEW(arena, Batch);

    *batch = (Batch){.arena = arena,
                     .axis = node_create(arena, NODE_MAP, (Place){0}),
                     .seen = g_hash_table_new(g_str_hash, g_str_equal)};
    return batch;
}

void batch_destroy(Batch *batch)
{
    for (int i = 0; i < batch->outcomes.count; i++)
        outcome_destroy(batch->outcomes.items[i]);
    g_hash_table_unref(batch->seen);
    arena_destroy(batch->arena);
}

int batch_add(Batch *batch, const char *name, const Node *scenario)
{
    const char *text = tree_write(batch->arena, scenario);
    int number = GPOINTER_TO_INT(g_hash_table_lookup(batch->seen, text));

    if (number == 0) {
        number = batch->axis->entries.count + 1;
        node_add(batch->arena, batch->axis, arena_printf(batch->arena, "%s #%d", name, number),
                 scenario);
        g_hash_table_insert(batch->seen, (char *)text, GINT_TO_POINTER(number));
    }
    return number - 1;
}

static void keep_outcome(void *context, Run *run)
{
    Batch *batch = context;

    batch->outcomes.items[run->position] = g_steal_pointer(&run->outcome);
    run_destroy(run);
}

bool batch_run(Batch *batch, int workers, PlanRunner runner, Error *error)
{
    if (batch->axis->entries.count == 0)
        return true;

    const Node *sweep = node_with(batch->arena, NULL, "cell", batch->axis);
    g_autoptr(Plan) plan =
        plan_from_tree(node_with(batch->arena, NULL, "sweep", sweep), NULL, error);
    RunnerOptions options = {
        .workers = MAX(workers, 1), .is_search = true, .context = batch, .deliver = keep_outcome};
    if (!plan)
        return false;

    plan->sweep.name = "fit";
    while (batch->outcomes.count < batch->axis->entries.count)
        VECTOR_ADD(batch->arena, batch->outcomes) = NULL;
    return runner.run ? runner.run(runner.context, plan, &options, error)
                      : runner_run(plan, &options, error);
}
