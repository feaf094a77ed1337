/* The host's processors, with hwloc told to describe a made-up host. */
#include "tests/support/unit.h"
#include "tools/server/topology.h"

#include <stdlib.h>

/* Linux numbers the first threads of all cores before their second ones. */
TEST(cpus_are_found_in_each_relation_to_the_first)
{
    Arena *arena = arena_create();

    setenv("HWLOC_SYNTHETIC",
           "pack:2 l3:1(size=8388608) l2:2(size=1048576) core:1 pu:2(indexes=0,4,1,5,2,6,3,7)", 1);
    Topology topology = topology_read(arena);
    unsetenv("HWLOC_SYNTHETIC");

    assert_int_equal(topology.sockets, 2);
    assert_int_equal(topology.cores, 4);
    assert_int_equal(topology.threads, 8);
    assert_int_equal(topology.cache_bytes, 8 << 20);
    assert_int_equal(topology.same_core, 4);
    assert_int_equal(topology.same_socket, 1);
    assert_int_equal(topology.other_socket, 2);
    for (int cpu = 0; cpu < 8; cpu++)
        assert_int_equal(CPU_ISSET(cpu, &topology.other_cores) != 0, cpu >= 1 && cpu <= 3);
    arena_destroy(arena);
}

TEST(only_the_allowed_cpus_count)
{
    Arena *arena = arena_create();
    int cpu = topology_allowed_cpu(1);

    assert_true(topology_pin(0, cpu));
    Topology topology = topology_read(arena);
    assert_int_equal(topology.threads, 1);
    assert_int_equal(topology.home, cpu);
    assert_int_equal(topology.same_socket, -1);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpus_are_found_in_each_relation_to_the_first),
        cmocka_unit_test(only_the_allowed_cpus_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
