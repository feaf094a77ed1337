title: Multixact cache sizes under FOR UPDATE on hot rows
credit: Dmitry Vasiliev, "MultiXact\SLRU buffers configuration", pgsql-hackers, 14 June 2021.
caveat: The table is nearly flat, so matching it proves little. The script creates no multixact, here
  or on a real server, so no size of these caches can matter.
assumptions:
  - The mail gives no client count, and that decides the level. It is the one fitted parameter.
  - Simple protocol, 96 pgbench threads on the same machine, default settings but for max_connections.
  - The machine has two sockets, no hardware threads and 256GB.
  - The patch "v17" searches banks of 8 slots under a single lock.
  - The mean of six windows of 10 s, each on a fresh database, stands for each run of an hour.
tables:
  - {title: "tps, by the size of the member cache"}
findings:
  - says: Throughput is flat across sizes, to within 0.7%.
    cells: [128kB, 192kB, 256kB, 320kB, 448kB, 512kB]
    against: {128kB: 64kB, 192kB: 64kB, 256kB: 64kB, 320kB: 64kB, 448kB: 64kB, 512kB: 64kB}
    from: 0.993
    to: 1.007
  - says: The patched builds' 2.5% over vanilla is no effect of these caches, which are never used.
    cells: 128kB
    against: {128kB: vanilla}
    from: 0.993
    to: 1.007
fit:
  - parameters:
      - {assumption: workload.main.clients, start: 200, from: 8, to: 1900}
