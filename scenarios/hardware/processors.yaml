# The families of processors. docs/machines.md credits the sources, and says which are estimates.
#
#   clock, per_clock  the usual clock under load, and one thread's work in a cycle (Skylake is 1)
#   shape             a typical machine, for what a profile leaves out
#   cache_per_core    each core's share of the last-level cache
#   lscpu             a pattern for "VENDOR FAMILY MODEL STEPPING NAME"; the first that matches counts
#   with_many_sockets the family that machines of more than two sockets have in its place
#   cycles            costs that follow the clock
#   costs             those between sockets are for two of them. Where every request is snooped, or an
#                     atomic is a reservation and a store, transfers of one line do not overlap.

westmere:
  description: Intel Xeon 5600
  clock: 2.9GHz
  per_clock: 0.7
  shape: {sockets: 1, cores: 6, threads: 12, memory: 48GB}
  cache_per_core: 2MB
  lscpu: "GenuineIntel 6 (26|44) "
  with_many_sockets: westmere-ex
  cycles: {atomic_local: 20, spin_poll: 9}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 256kB, cache_access: 14ns, memory_access: 82ns, memory_remote: 38ns,
     line_transfer: 37ns, line_transfer_remote: 74ns, tlb_reach: 2MB,
     deep_idle_after: 800us, deep_wakeup: 80us, line_occupancy: 1}

westmere-ex:
  description: Intel Xeon E7-4800 and E7-8800
  clock: 2.4GHz
  per_clock: 0.65
  shape: {sockets: 4, cores: 40, threads: 80, memory: 256GB}
  cache_per_core: 3MB
  lscpu: "GenuineIntel 6 (46|47) "
  cycles: {atomic_local: 20, spin_poll: 9}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 256kB, cache_access: 25ns, memory_access: 130ns, memory_remote: 80ns,
     line_transfer: 50ns, line_transfer_remote: 185ns, tlb_reach: 2MB,
     deep_idle_after: 800us, deep_wakeup: 80us, line_occupancy: 1}

sandy-bridge:
  description: Intel Xeon E5 and E5 v2
  clock: 2.9GHz
  per_clock: 0.81
  shape: {sockets: 1, cores: 8, threads: 16, memory: 64GB}
  cache_per_core: 2.5MB
  lscpu: "GenuineIntel 6 (45|62) "
  cycles: {atomic_local: 20, spin_poll: 11}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 256kB, cache_access: 14ns, memory_access: 85ns, memory_remote: 50ns,
     line_transfer: 32ns, line_transfer_remote: 114ns, tlb_reach: 2MB,
     deep_idle_after: 345us, deep_wakeup: 45us}

haswell:
  description: Intel Xeon E5 v3
  clock: 2.8GHz
  per_clock: 0.9
  shape: {sockets: 1, cores: 18, threads: 36, memory: 128GB}
  cache_per_core: 2.5MB
  lscpu: "GenuineIntel 6 63 "
  cycles: {atomic_local: 20, spin_poll: 9}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 256kB, cache_access: 20ns, memory_access: 100ns, memory_remote: 37ns,
     line_transfer: 47ns, line_transfer_remote: 107ns, tlb_reach: 4MB,
     deep_idle_after: 400us, deep_wakeup: 50us}

broadwell:
  description: Intel Xeon E5 v4
  clock: 2.8GHz
  per_clock: 0.94
  shape: {sockets: 1, cores: 22, threads: 44, memory: 128GB}
  cache_per_core: 2.5MB
  lscpu: "GenuineIntel 6 (79|86) "
  cycles: {atomic_local: 20, spin_poll: 9.5}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 256kB, cache_access: 18ns, memory_access: 85ns, memory_remote: 52ns,
     line_transfer: 42ns, line_transfer_remote: 122ns, tlb_reach: 4MB,
     deep_idle_after: 400us, deep_wakeup: 50us}

skylake:
  description: Intel Xeon Scalable, first generation
  clock: 2.8GHz
  per_clock: 1
  shape: {sockets: 1, cores: 24, threads: 48, memory: 192GB}
  cache_per_core: 1408kB
  lscpu: "GenuineIntel 6 85 [0-4] "
  cycles: {atomic_local: 20, spin_poll: 140}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 1MB, cache_access: 24ns, memory_access: 81ns, memory_remote: 50ns,
     line_transfer: 50ns, line_transfer_remote: 140ns, tlb_reach: 6MB,
     deep_idle_after: 600us, deep_wakeup: 50us}

cascade-lake:
  description: Intel Xeon Scalable, second generation
  clock: 3.1GHz
  per_clock: 1
  shape: {sockets: 1, cores: 24, threads: 48, memory: 192GB}
  cache_per_core: 1408kB
  lscpu: "GenuineIntel 6 85 "
  cycles: {atomic_local: 20, spin_poll: 40}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 1MB, cache_access: 24ns, memory_access: 81ns, memory_remote: 55ns,
     line_transfer: 48ns, line_transfer_remote: 138ns, tlb_reach: 6MB,
     deep_idle_after: 600us, deep_wakeup: 50us}

ice-lake:
  description: Intel Xeon Scalable, third generation
  clock: 3.1GHz
  per_clock: 1.15
  shape: {sockets: 1, cores: 36, threads: 72, memory: 256GB}
  cache_per_core: 1.5MB
  lscpu: "GenuineIntel 6 (106|108) "
  cycles: {atomic_local: 20, spin_poll: 34}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 1280kB, cache_access: 26ns, memory_access: 92ns, memory_remote: 53ns,
     line_transfer: 51ns, line_transfer_remote: 108ns, tlb_reach: 8MB,
     deep_idle_after: 600us, deep_wakeup: 65us}

sapphire-rapids:
  description: Intel Xeon Scalable, fourth and fifth generations
  clock: 3GHz
  per_clock: 1.3
  shape: {sockets: 1, cores: 36, threads: 72, memory: 256GB}
  cache_per_core: 2MB
  lscpu: "GenuineIntel 6 (143|207) "
  cycles: {atomic_local: 20, spin_poll: 100}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 2MB, cache_access: 32ns, memory_access: 117ns, memory_remote: 85ns,
     line_transfer: 62ns, line_transfer_remote: 145ns, tlb_reach: 8MB,
     deep_idle_after: 800us, deep_wakeup: 100us, wakeup_granularity: 200us, sleeper_credit: 200us}

rome:
  description: AMD EPYC 7002
  clock: 3GHz
  per_clock: 1.03
  shape: {sockets: 1, cores: 64, threads: 128, memory: 256GB}
  cache_per_core: 4MB
  lscpu: "AuthenticAMD 23 "
  cycles: {atomic_local: 20, spin_poll: 65}
  costs:
    {smt_slowdown: 1.54, core_cache_size: 512kB, cache_access: 15ns, memory_access: 125ns, memory_remote: 100ns,
     line_transfer: 25ns, line_transfer_remote: 267ns, cache_cores: 4, line_transfer_chiplet: 132ns,
     tlb_reach: 8MB,
     deep_idle_after: 800us, deep_wakeup: 60us}

milan:
  description: AMD EPYC 7003
  clock: 3.1GHz
  per_clock: 1.22
  shape: {sockets: 1, cores: 64, threads: 128, memory: 256GB}
  cache_per_core: 4MB
  lscpu: "AuthenticAMD 25 ([0-9]|3[2-9]|[4-8][0-9]|9[0-5]) "
  cycles: {atomic_local: 7, spin_poll: 65}
  costs:
    {smt_slowdown: 1.54, core_cache_size: 512kB, cache_access: 15ns, memory_access: 110ns, memory_remote: 100ns,
     line_transfer: 25ns, line_transfer_remote: 198ns, cache_cores: 8, line_transfer_chiplet: 112ns,
     tlb_reach: 8MB,
     deep_idle_after: 800us, deep_wakeup: 60us}

genoa:
  description: AMD EPYC 9004
  clock: 3.5GHz
  per_clock: 1.38
  shape: {sockets: 1, cores: 96, threads: 192, memory: 384GB}
  cache_per_core: 4MB
  lscpu: "AuthenticAMD 25 "
  cycles: {atomic_local: 7, spin_poll: 65}
  costs:
    {smt_slowdown: 1.54, core_cache_size: 1MB, cache_access: 15ns, memory_access: 120ns, memory_remote: 100ns,
     line_transfer: 25ns, line_transfer_remote: 230ns, cache_cores: 8, line_transfer_chiplet: 120ns,
     tlb_reach: 12MB,
     deep_idle_after: 800us, deep_wakeup: 60us, wakeup_granularity: 200us, sleeper_credit: 200us}

graviton3:
  description: AWS Graviton3
  clock: 2.6GHz
  per_clock: 1.3
  shape: {sockets: 1, cores: 64, threads: 64, memory: 256GB}
  cache_per_core: 512kB
  lscpu: ".*Neoverse-V1"
  cycles: {atomic_local: 20, spin_poll: 35}
  costs:
    {smt_slowdown: 1.6, core_cache_size: 1MB, cache_access: 30ns, memory_access: 117ns, memory_remote: 100ns,
     line_transfer: 46ns, line_transfer_remote: 200ns, tlb_reach: 8MB,
     deep_idle_after: 0us, deep_wakeup: 0us}

power7:
  description: IBM POWER7
  clock: 3.5GHz
  per_clock: 0.6
  shape: {sockets: 2, cores: 16, threads: 64, memory: 64GB}
  cache_per_core: 4MB
  lscpu: ".*POWER7"
  cycles: {atomic_local: 60, spin_poll: 10}
  costs:
    {smt_slowdown: 1.41, core_cache_size: 256kB, cache_access: 25ns, memory_access: 115ns, memory_remote: 160ns,
     line_transfer: 120ns, line_transfer_remote: 330ns, tlb_reach: 32MB,
     deep_idle_after: 800us, deep_wakeup: 50us, line_occupancy: 1}

power8:
  description: IBM POWER8
  clock: 3.5GHz
  per_clock: 0.82
  shape: {sockets: 4, cores: 24, threads: 192, memory: 492GB}
  cache_per_core: 8MB
  lscpu: ".*POWER8"
  cycles: {atomic_local: 60, spin_poll: 10}
  costs:
    {smt_slowdown: 1.4, core_cache_size: 512kB, cache_access: 25ns, memory_access: 97ns, memory_remote: 130ns,
     line_transfer: 100ns, line_transfer_remote: 300ns, tlb_reach: 128MB,
     deep_idle_after: 800us, deep_wakeup: 50us, line_occupancy: 1}
