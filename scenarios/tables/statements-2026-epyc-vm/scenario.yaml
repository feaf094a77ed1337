name: statements-2026-epyc-vm
description: The runs of pgsim calibrate that need no device, which tell the kinds of statement apart
postgres:
  version: 15
  settings: {shared_buffers: 256MB, fsync: off, autovacuum: off, max_wal_size: 8GB, jit: off}
machine: {base: milan, sockets: 1, cores: 2, threads: 2, memory: 23GB, clock: 2.45GHz, virtual: on}
database:
  scale: 5
  setup: |
    CREATE TABLE parents (id int PRIMARY KEY, val int);
    INSERT INTO parents SELECT g, 0 FROM generate_series(1, 10000) g;
    CREATE TABLE children (parent int REFERENCES parents, val int);
run: {age: 0, duration: 200ms}
workload:
  - {name: main, clients: 1, pin: on, protocol: prepared}
