#include "models/config/release.h"

#include <assert.h>
#include <string.h>

/*
 * A switch that no row has named yet is at its first choice, which is what 9.4 does.
 * statement_work is from counts of instructions (docs/machines.md); 9.4 is taken to be as 9.5.
 */
/* clang-format off */
const Release releases[] = {
    {"9.4", 90400, {{"known_xids_spinlock", "on"}, {"vacuum_redo_cleanup", "on"},
                    {"buffer_partitions", "16"}, {"max_usage_count", "5"},
                    {"drop_buffers_divisor", "32"}, {"slru_bank_size", "16"},
                    {"slru_eviction_fsync", "on"}, {"txid_epoch_lock", "on"},
                    {"wal_insert_locks", "8"}, {"lock_partitions", "16"},
                    {"hash_free_lists", "1"}, {"statement_work", "107"}}},
    {"9.5", 90500, {{"lwlock", "atomic"}, {"buffer_partitions", "128"}, {"clock_sweep", "atomic"},
                    {"checkpoint_trigger", "two_cycles"}, {"wal_format", "compact"},
                    {"wal_crc", "instruction"}}},
    {"9.6", 90600, {{"statement_work", "111"},
                    {"buffer_pin", "atomic"}, {"extension", "waiters"},
                    {"checkpoint_order", "sorted"}, {"slru_auto_size", "up_to_128"},
                    {"group_clear", "on"}, {"unhinted_check", "snapshot"},
                    {"prepared_state", "wal"}, {"all_frozen_bit", "on"},
                    {"hash_free_lists", "32"}}},
    {"10", 100000, {{"statement_work", "117"},
                    {"prefetch", "truncation"}}},
    {"11", 110000, {{"statement_work", "109"},
                    {"known_xids_compress", "often"},
                    {"checkpoint_trigger", "one_cycle"}, {"group_xact_update", "on"},
                    {"btree_fastpath", "on"}, {"index_cleanup", "if_needed"}}},
    {"12", 120000, {{"statement_work", "106"},
                    {"cte_inlining", "on"}, {"prefetch", "deletion"}}},
    {"13", 130000, {{"statement_work", "100"},
                    {"truncate_scan", "once"}, {"btree_deduplicate", "on"}, {"wait_names", "13"},
                    {"wal_skip", "all"}, {"txid_epoch_lock", "off"}}},
    {"14", 140000, {{"statement_work", "97"},
                    {"recovery_size_cache", "on"}, {"vacuum_redo_cleanup", "off"},
                    {"buffer_io_wait", "condition_variable"}, {"drop_buffers", "threshold"},
                    {"slru_eviction_fsync", "off"}, {"snapshot", "reuse"},
                    {"update_refetch", "on"}, {"prune_order", "offset"}, {"btree_bottom_up", "on"},
                    {"unknown_size", "never_vacuumed"}, {"index_bypass", "on"},
                    {"btree_early_reuse", "on"}, {"prefetch", "analyze"}}},
    {"15", 150000, {{"statement_work", "100"},
                    {"prune_trims", "on"}, {"frozen_xid", "oldest"}, {"pgbench_freezes", "on"}}},
    {"16", 160000, {{"statement_work", "98"},
                    {"partitioned_index_locks", "on"},
                    {"right_joins", "anti"},
                    {"lwlock_dequeue", "constant"}, {"buffer_miss", "one_partition"},
                    {"extension", "batch"}, {"snapshot_search", "vector"}, {"freeze", "pages"}}},
    {"17", 170000, {{"statement_work", "95"},
                    {"known_xids_spinlock", "off"}, {"walsender_buffers", "on"},
                    {"index_lists", "stay"}, {"read_streams", "scans"},
                    {"wal_progress", "atomic"},
                    {"slru_lookup", "banks"}, {"slru_lock", "bank"},
                    {"slru_auto_size", "up_to_1024"}, {"multixact_gap_wait", "condition_variable"},
                    {"walwriter_wake", "flush_after"}, {"wait_names", "17"},
                    {"freeze", "while_pruning"}}},
    {"18", 180000, {{"statement_work", "93"},
                    {"index_lists", "skip"}, {"right_joins", "semi"},
                    {"read_streams", "all"}, {"async_reads", "on"},
                    {"bulk_read_ring", "io_sized"}, {"fast_path", "scaled"},
                    {"insert_threshold_unfrozen", "on"}}},
    {0},
};
/* clang-format on */

const Release *release_find(const char *name)
{
    for (const Release *release = releases; release->name; release++)
        if (strcmp(release->name, name) == 0)
            return release;
    return NULL;
}

const Release *release_newest(void)
{
    return &releases[LENGTH_OF(releases) - 2];
}

Mechanisms release_mechanisms(const Release *release)
{
    Mechanisms mechanisms = {0};
    for (const Release *row = releases; row <= release; row++) {
        for (const SwitchChange *change = row->changes; change->name; change++) {
            const MechanismSwitch *which = mechanism_find(change->name);
            bool valid = which && mechanism_set(&mechanisms, which, change->value);
            assert(valid);
            (void)valid;
        }
    }
    return mechanisms;
}
