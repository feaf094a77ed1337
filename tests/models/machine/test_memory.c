/* Chiplets, memory, the network card and the device, against times worked by hand. */
#include "models/kernel/device.h"
#include "models/machine/network.h"
#include "tests/support/rig.h"
#include "tests/support/unit.h"

#define MEGABYTE 0x1p20

static Machine *start_two_sockets(Rig *rig)
{
    Costs *costs = &rig->profile.costs;

    rig->profile.sockets = 2;
    costs->cache_cores = 4;
    costs->line_transfer = 20;
    costs->line_transfer_chiplet = 100;
    costs->line_transfer_remote = 200;
    costs->core_cache_size = MEGABYTE;
    costs->cache_size = 16 * MEGABYTE;
    costs->cache_access = 16;
    costs->memory_access = 100;
    costs->memory_remote = 56;
    costs->tlb_reach = 8 * MEGABYTE;
    costs->tlb_miss = 10;
    return rig_start(rig)->machine;
}

TEST(a_line_takes_longer_to_another_chiplet_and_longer_still_to_another_socket)
{
    Rig rig;
    rig_init(&rig, "18");
    const Machine *machine = start_two_sockets(&rig);
    const int others[] = {0, 3, 4, 8};
    const double expected[] = {0, 20, 100, 200};

    assert_int_equal(machine->domains, 4);
    for (int i = 0; i < LENGTH_OF(others); i++)
        assert_true(machine_transfer_ns(machine, machine->cpus[0].core,
                                        machine->cpus[others[i]].core) == expected[i]);
    assert_within(machine->foreign_line_ns, (20 + 100 + 2 * 200) / 4.0, 1e-9);
    assert_within(machine->far_line_ns, (100 + 2 * 200) / 3.0, 1e-9);
    rig_destroy(&rig);
}

/* Half of the memory is the other socket's, so a read of it takes 128 ns. */
TEST(a_read_costs_more_as_its_structure_outgrows_each_cache_and_the_tlb)
{
    Rig rig;
    rig_init(&rig, "18");
    const Machine *machine = start_two_sockets(&rig);

    assert_true(machine_random_access_ns(machine, MEGABYTE) == 0);
    assert_within(machine_random_access_ns(machine, 4 * MEGABYTE), 0.75 * 16, 1e-9);
    assert_within(machine_random_access_ns(machine, 64 * MEGABYTE), 15 / 64.0 * 16 + 0.75 * 128,
                  1e-9);

    /* 512 MB have 1 MB of page tables in each process, and four domains share the processes out. */
    double walking = 1 - 8 / 512.0;
    assert_within(memory_translation_ns(machine, (Region){512 * MEGABYTE, 4, false}), walking * 10,
                  1e-9);
    assert_within(memory_translation_ns(machine, (Region){512 * MEGABYTE, 16, false}),
                  walking * (10 + 0.75 * 16), 1e-9);
    assert_true(memory_translation_ns(machine, (Region){512 * MEGABYTE, 16, true}) == 0);

    /* 64 kB have 1,024 lines, which come from memory once. */
    Region small = {65536, 1, false};
    assert_within(memory_burst_read_ns(machine, small, 1, 1e15), 128, 0.001);
    assert_within(memory_burst_read_ns(machine, small, 102400, 1e15), 1.28, 0.001);
    rig_destroy(&rig);
}

TEST(a_network_card_has_a_greatest_rate_and_holds_packets_back_as_it_nears_it)
{
    Rig rig;
    rig_init(&rig, "18");
    rig.profile.costs.network_packet = 500;
    rig.profile.costs.interrupt_delay = 40 * MICROSECOND;
    Machine *machine = rig_start(&rig)->machine;
    Time now = 0, took = 0;

    for (; now < 20 * MILLISECOND; now += 2000)
        took = network_arrival(machine, now, 100 * MICROSECOND) - now;
    assert_within(took, 100 * MICROSECOND + 500 + 10 * MICROSECOND, 0.001);
    for (int i = 0; i < 100000; i++)
        took = network_arrival(machine, now, 0) - now;
    assert_within(took, 100000 * 500 + 40 * MICROSECOND, 1e-6);
    rig_destroy(&rig);
}

TEST(a_device_keeps_to_its_quota_and_flushes_longer_after_more_writing)
{
    Rig rig;
    Device device;
    Costs *costs = &rig.profile.costs;
    rig_init(&rig, "18");
    costs->device_queue_depth = costs->writeback_requests = 64;
    costs->device_iops = 1000;
    costs->device_flush = MILLISECOND;
    costs->device_flush_rate = 8192 * 1000;
    device_init(&device, rig_start(&rig)->machine);

    Time end = 0;
    for (int i = 0; i < 11; i++)
        end = i % 2 ? device_write(&device, 0, 8192) : device_read(&device, 0, 8192);
    assert_int_equal(end, 10 * MILLISECOND);
    assert_int_equal(device_flush(&device, SECOND), SECOND + (1 + 5) * MILLISECOND);
    assert_int_equal(device_flush(&device, 2 * SECOND), 2 * SECOND + MILLISECOND);
    rig_destroy(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_takes_longer_to_another_chiplet_and_longer_still_to_another_socket),
        cmocka_unit_test(a_read_costs_more_as_its_structure_outgrows_each_cache_and_the_tlb),
        cmocka_unit_test(a_network_card_has_a_greatest_rate_and_holds_packets_back_as_it_nears_it),
        cmocka_unit_test(a_device_keeps_to_its_quota_and_flushes_longer_after_more_writing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
