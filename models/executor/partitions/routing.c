/* Finding the partition for a new row (execPartition.c). */
#include "models/executor/node.h"

void partition_open(Slot *slot, const TableDefinition *partition)
{
    ExecState *exec = slot->exec;
    LockMode mode = range_lock_mode(slot->entry);

    slot->open =
        relcache_open(exec->self, &exec->relations, partition->hash, mode, partition->name);
    for (int i = 0;
         slot->entry->is_result && !partition->partitioning && i < partition->indexes.count; i++)
        accessor_lock_relation(exec->self, slot->open->table->relation + 1 + i, mode);
}

/* ExecPartitionCheck: a statement that names a partition cannot put a row outside it. */
const TableDefinition *partition_for_row(const Slot *slot, const int64_t *row)
{
    const TableDefinition *named = slot->entry->definition->partitioning
                                       ? slot->entry->definition
                                       : slot->open->table->definition;
    const TableDefinition *root = named;

    while (root->parent)
        root = root->parent;
    const TableDefinition *leaf = partition_route(root, row), *above = leaf;
    while (above && above != named)
        above = above->parent;
    if (!above)
        exec_fail(slot->exec,
                  "%s \"%s\" takes this row, which aborts a pgbench client; add a partition for "
                  "its key, or a default one",
                  leaf ? "another partition than" : "no partition of", named->name);
    return leaf;
}

/* ExecInitPartitionInfo locks each level on the way down. */
static void open_from_above(Slot *slot, const TableDefinition *partition)
{
    if (partition->parent != slot->entry->definition)
        open_from_above(slot, partition->parent);
    partition_open(slot, partition);
}

void partition_enter(Slot *slot, const TableDefinition *leaf)
{
    if (slot->open->table->definition == leaf)
        return;
    exec_spend(slot->exec, exec_costs(slot->exec)->modify_start);
    open_from_above(slot, leaf);
}
