/* Machines from their data sheets. With all factors at 1, costs follow from the catalogue. */
#include "tests/support/command.h"
#include "tests/support/unit.h"
#include "tools/input/machine/machine.h"

#include <math.h>
#include <string.h>

#define LSCPU(indent)                                                                          \
    indent "Architecture:            x86_64\n" indent "CPU(s):  192\n" indent                  \
           "Vendor ID:               AuthenticAMD\n" indent                                    \
           "  Model name:            AMD EPYC 9454 48-Core Processor\n" indent                 \
           "    CPU family:          25\n" indent "    Model:   17\n" indent                   \
           "    Thread(s) per core:  2\n" indent "    Core(s) per socket:  48\n" indent        \
           "    Socket(s):           2\n" indent "    CPU max MHz:         3810,7910\n" indent \
           "Vulnerability Spectre v2: Mitigation; IBPB: conditional\n"

static bool try_read(const char *yaml, MachineProfile *machine, Error *error)
{
    g_autoptr(Arena) arena = arena_create();
    Files *files = files_create();
    const Node *node = tree_parse(arena, yaml, "machine.yaml", error);
    bool read = node && machine_read(arena, files, node, machine, &(Sentences){0}, error);

    files_destroy(files);
    return read;
}

static MachineProfile machine_of(const char *yaml)
{
    MachineProfile machine = {0};
    Error error = {0};

    if (!try_read(yaml, &machine, &error))
        fail_msg("%s: %s", yaml, error.message);
    return machine;
}

/* Of a profile with these keys, where every factor but that of planning is 1. */
static Costs unfitted(const char *keys, const char *planning)
{
    Files *files = files_create();
    g_autoptr(GString) yaml = g_string_new(NULL);

    g_string_printf(yaml, "{%s, factors: {", keys);
    foreach_entry (parameter, hardware_parts(files, PART_PARAMETER))
        g_string_append_printf(yaml, "%s: %s, ", parameter->key,
                               g_str_equal(parameter->key, "planning") ? planning : "1");
    files_destroy(files);
    return machine_of(g_string_append(yaml, "}}")->str).costs;
}

TEST(every_family_with_every_class_gives_every_cost_within_its_range)
{
    Files *files = files_create();

    foreach_entry (family, hardware_parts(files, PART_PROCESSOR)) {
        foreach_entry (class, hardware_parts(files, PART_STORAGE)) {
            g_autofree char *yaml =
                g_strdup_printf("{base: %s, storage: %s, draw: 3}", family->key, class->key);
            MachineProfile machine = machine_of(yaml);

            foreach_cost (cost)
                assert_between(*cost_field(&machine.costs, cost), cost->range.low,
                               cost->range.high);
            assert_int_equal(machine.tmpfs, g_str_equal(class->key, "tmpfs"));
        }
    }
    files_destroy(files);
}

TEST(work_follows_the_clock_and_the_family_and_a_stated_cost_wins)
{
    Costs reference = unfitted("base: skylake, clock: 3GHz", "1");
    Costs genoa = unfitted("base: genoa, clock: 1500MHz, costs: {message: 9us}", "3");

    assert_within(reference.spin_poll, 140 / 3.0, 0.001);
    assert_within(genoa.scan_start, reference.scan_start * 2 / 1.38, 0.001);
    assert_within(genoa.plan, reference.plan * 2 / 1.38 * 3, 0.001);
    assert_true(genoa.message == 9000 && genoa.cache_size == 32 << 20 && genoa.cache_cores == 8);
    assert_true(
        machine_of("{base: broadwell, sockets: 2, cores: 16, threads: 32}").costs.cache_size ==
        20 << 20);
    assert_within(
        unfitted("base: westmere, sockets: 8, cores: 64, threads: 128", "1").line_transfer_remote,
        185 * 1.35 * 1.35, 0.001);
}

TEST(a_class_of_storage_replaces_the_bases_device_and_a_quota_limits_it)
{
    Costs quota = unfitted("storage: {base: cloud-block, iops: 3000, bandwidth: 125MB/s}", "1");
    Costs bare = unfitted("storage: cloud-block, virtual: off", "1");

    assert_true(quota.device_iops == 3000 && quota.device_write_rate == 125 << 20);
    assert_true(quota.device_flush == 50000 &&
                machine_of("{storage: {iops: 50}}").costs.device_flush == 200000);
    assert_true(quota.wakeup_latency == bare.wakeup_latency + 4000);
    assert_false(machine_of("{base: generic-96, storage: sata-ssd}").tmpfs);
}

TEST(a_factor_replaces_only_itself)
{
    Costs fitted = machine_of("genoa").costs;
    Costs changed = machine_of("{base: genoa, factors: {planning: 50}}").costs;

    assert_true(changed.plan > fitted.plan && changed.tcp_message == fitted.tcp_message);
}

TEST(a_family_keeps_its_proportions)
{
    MachineProfile small = machine_of("{base: genoa, cores: 48}");
    MachineProfile large = machine_of("{base: genoa, sockets: 2}");

    assert_true(small.sockets == 1 && small.threads == 96);
    assert_true(large.cores == 192 && large.threads == 384);
    assert_int_equal(machine_of("{base: genoa, threads: 96}").cores, 48);
}

TEST(lscpu_may_count_clusters_or_a_hypervisors_sockets)
{
    MachineProfile guest =
        machine_of("base: skylake\nlscpu: |\n  Socket(s): 16\n  Core(s) per socket: 1\n"
                   "  Thread(s) per core: 1\n  NUMA node(s): 1\n  Hypervisor vendor: VMware");
    MachineProfile arm =
        machine_of("lscpu: |\n  Model name: Neoverse-V1\n  Socket(s): -\n  Cluster(s): 1\n"
                   "  Core(s) per cluster: 32\n  Thread(s) per core: 1");

    assert_true(guest.sockets == 1 && guest.cores == 16 && guest.threads == 16);
    assert_true(arm.sockets == 1 && arm.cores == 32);
}

TEST(draws_come_in_mirrored_pairs)
{
    double middle = machine_of("{costs: {plan: 10us}}").costs.plan;
    double one = machine_of("{costs: {plan: 10us}, draw: 1}").costs.plan;
    double other = machine_of("{costs: {plan: 10us}, draw: 2}").costs.plan;

    assert_true(one != middle);
    assert_within(sqrt(one * other), middle, 0.001);
}

TEST(lscpu_gives_the_family_the_shape_and_the_clock)
{
    g_autoptr(Sandbox) box = sandbox_create();
    MachineProfile pasted = machine_of("memory: 1TB\nlscpu: |\n" LSCPU("  > "));
    MachineProfile typed =
        machine_of("{base: genoa, sockets: 2, cores: 96, threads: 192, clock: 3810MHz}");

    assert_true(pasted.sockets == 2 && pasted.cores == 96 && pasted.threads == 192);
    assert_memory_equal(&pasted.costs, &typed.costs, sizeof typed.costs);

    sandbox_write(box, "lscpu.txt", LSCPU(""));
    Result result = sandbox_pgsim(box, "bench -S -t 1 --no-store --machine lscpu.txt");
    assert_int_equal(result.status, 0);
    assert_contains(result.err, "lscpu does not show the memory");
}

TEST(faulty_sheets_are_refused_with_a_remedy)
{
    static const char *const cases[][2] = {
        {"base: genova", "did you mean genoa"},
        {"storage: nvme", "there is no class of storage \"nvme\""},
        {"storage: {base: tmpfs, iops: 5}", "tmpfs has no device"},
        {"storage: {bandwidth: 125}", "write a number with the unit"},
        {"clock: 3", "write a number with the unit MHz or GHz"},
        {"{clock: 3GHz, costs: {message: 1us, plan: 1us, context_switch: 1us}}", "remove `clock`"},
        {"factors: {planing: 2}", "did you mean planning"},
        {"lscpu: 'CPU(s): 4'", "LC_ALL=C lscpu"},
        {"lscpu: \"Socket(s): 1\\nCore(s) per socket: 1\\nThread(s) per core: 1\"", "no family"},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        MachineProfile machine;
        Error error = {0};

        assert_false(try_read(cases[i][0], &machine, &error));
        assert_contains(error.message, "machine.yaml:1: ");
        assert_contains(error.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_with_every_class_gives_every_cost_within_its_range),
        cmocka_unit_test(work_follows_the_clock_and_the_family_and_a_stated_cost_wins),
        cmocka_unit_test(a_class_of_storage_replaces_the_bases_device_and_a_quota_limits_it),
        cmocka_unit_test(a_factor_replaces_only_itself),
        cmocka_unit_test(a_family_keeps_its_proportions),
        cmocka_unit_test(lscpu_may_count_clusters_or_a_hypervisors_sockets),
        cmocka_unit_test(draws_come_in_mirrored_pairs),
        cmocka_unit_test(lscpu_gives_the_family_the_shape_and_the_clock),
        cmocka_unit_test(faulty_sheets_are_refused_with_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
