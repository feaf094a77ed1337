name: snapshot-scalability
description: Workloads that write, with snapshots from PGXACT and from dense arrays
postgres:
  version: 13
  mechanisms: {txid_epoch_lock: on} # the mail describes this lock, which 13 lost before its release
  settings:
    max_connections: 1200
    shared_buffers: 8GB
    max_prepared_transactions: 1000
    synchronous_commit: local
    huge_pages: on
    autovacuum: off
    max_wal_size: 1TB
machine: xeon-5215
database:
  setup: CREATE TABLE numbers (a int, b int, c int, d int);
run: {age: 0} # unless a row gives one
workload:
  - name: main
    threads: 1024 # one for each client
    protocol: prepared
sweep:
  # One value for each row of the mail. A window (run.duration) stands for each run.
  row:
    txid/fsync-off/prepared/c1:
      <<: &txid
        workload.main.scripts: [{sql: SELECT txid_current();}]
      workload.main: {clients: 1}
      machine: &one-core {sockets: 1, cores: 1, threads: 1}
      fsync: off
      run.duration: 1s
    txid/fsync-off/prepared/c16:
      <<: *txid
      workload.main: {clients: 16}
      fsync: off
      run.duration: 200ms
      run.repeats: 10
    txid/fsync-off/prepared/c40:
      <<: *txid
      workload.main: {clients: 40}
      fsync: off
      run.duration: 1500ms
    txid/fsync-off/prepared/c198:
      <<: *txid
      workload.main: {clients: 198}
      fsync: off
      run.duration: 5s
    insert/fsync-on/prepared/c1:
      <<: &insert
        workload.main.scripts: [{sql: 'INSERT INTO numbers VALUES (1, 2, 3, 4);'}]
      workload.main: {clients: 1}
      machine: *one-core
      fsync: on
      run.duration: 10s
    insert/fsync-on/prepared/c16:
      <<: *insert
      workload.main: {clients: 16}
      fsync: on
      run.duration: 10s
    insert/fsync-on/prepared/c40:
      <<: *insert
      workload.main: {clients: 40}
      fsync: on
      run.duration: 5s
    insert/fsync-on/prepared/c198:
      <<: *insert
      workload.main: {clients: 198}
      fsync: on
      run.duration: 3s
    insert/fsync-off/prepared/c1:
      <<: *insert
      workload.main: {clients: 1}
      machine: *one-core
      fsync: off
      run.duration: 1s
    insert/fsync-off/prepared/c16:
      <<: *insert
      workload.main: {clients: 16}
      fsync: off
      run.duration: 200ms
      run.repeats: 10
    insert/fsync-off/prepared/c40:
      <<: *insert
      workload.main: {clients: 40}
      fsync: off
      run.duration: 1500ms
    insert/fsync-off/prepared/c198:
      <<: *insert
      workload.main: {clients: 198}
      fsync: off
      run.duration: 1500ms
    insert/fsync-off/prepared/c1024:
      <<: *insert
      workload.main: {clients: 1024}
      fsync: off
      run.duration: 10s
    insert/fsync-off/simple/c40:
      <<: *insert
      workload.main: {clients: 40, protocol: simple}
      fsync: off
      run.duration: 1500ms
    insert/fsync-off/simple/c198:
      <<: *insert
      workload.main: {clients: 198, protocol: simple}
      fsync: off
      run.duration: 2s
    tpcb/s100/fsync-on/prepared/c1:
      <<: &tpcb
        workload.main.scripts: [{builtin: tpcb-like}]
        database.scale: 100
        run.age: 350s
      workload.main: {clients: 1}
      machine: *one-core
      fsync: on
      run.duration: 10s
    tpcb/s100/fsync-on/prepared/c16:
      <<: *tpcb
      workload.main: {clients: 16}
      fsync: on
      run.duration: 10s
    tpcb/s100/fsync-on/prepared/c40:
      <<: *tpcb
      workload.main: {clients: 40}
      fsync: on
      run.duration: 5s
    tpcb/s100/fsync-on/prepared/c198:
      <<: *tpcb
      workload.main: {clients: 198}
      fsync: on
      run.duration: 3s
    tpcb/s100/fsync-on/prepared/c1024:
      <<: *tpcb
      workload.main: {clients: 1024}
      fsync: on
      run.duration: 3s
    tpcb/s100/fsync-off/prepared/c1:
      <<: *tpcb
      workload.main: {clients: 1}
      machine: *one-core
      fsync: off
      run.duration: 1s
    tpcb/s100/fsync-off/prepared/c16:
      <<: *tpcb
      workload.main: {clients: 16}
      fsync: off
      run.duration: 500ms
      run.repeats: 6
    tpcb/s100/fsync-off/prepared/c40:
      <<: *tpcb
      workload.main: {clients: 40}
      fsync: off
      run.duration: 500ms
      run.repeats: 6
    tpcb/s100/fsync-off/prepared/c198:
      <<: *tpcb
      workload.main: {clients: 198}
      fsync: off
      run.duration: 1s
      run.repeats: 3
    tpcb/s100/fsync-off/prepared/c1024:
      <<: *tpcb
      workload.main: {clients: 1024}
      fsync: off
      run.duration: 2s
    tpcb-selects/s100/fsync-on/prepared/c1:
      <<: &tpcb-selects
        workload.main.scripts: [{file: tpcb-selects.sql}]
        database.scale: 100
        run.age: 350s
      workload.main: {clients: 1}
      machine: *one-core
      fsync: on
      run.duration: 10s
    tpcb-selects/s100/fsync-on/prepared/c198:
      <<: *tpcb-selects
      workload.main: {clients: 198}
      fsync: on
      run.duration: 3s
    tpcb-selects/s1000/fsync-on/prepared/c16:
      <<: *tpcb-selects
      workload.main: {clients: 16}
      database.scale: 1000
      fsync: on
      run.duration: 20s
    tpcb-selects/s1000/fsync-on/prepared/c40:
      <<: *tpcb-selects
      workload.main: {clients: 40}
      database.scale: 1000
      fsync: on
      run.duration: 15s
    tpcb-selects/s1000/fsync-on/prepared/c198:
      <<: *tpcb-selects
      workload.main: {clients: 198}
      database.scale: 1000
      fsync: on
      run.duration: 8s
    tpcb-selects/s1000/fsync-on/prepared/c1024:
      <<: *tpcb-selects
      workload.main: {clients: 1024}
      database.scale: 1000
      fsync: on
      run.duration: 3s
    select9-tpcb1/s100/fsync-on/prepared/c16:
      <<: &select9-tpcb1
        workload.main.scripts: [{builtin: select-only, weight: 9}, {builtin: tpcb-like}]
        database.scale: 100
        run.age: 50s
      workload.main: {clients: 16}
      fsync: on
      run.duration: 5s
    select9-tpcb1/s100/fsync-on/prepared/c40:
      <<: *select9-tpcb1
      workload.main: {clients: 40}
      fsync: on
      run.duration: 3s
    select9-tpcb1/s100/fsync-on/prepared/c198:
      <<: *select9-tpcb1
      workload.main: {clients: 198}
      fsync: on
      run.duration: 1500ms
    select9-tpcb1/s100/fsync-on/prepared/c1024:
      <<: *select9-tpcb1
      workload.main: {clients: 1024}
      fsync: on
      run.duration: 1500ms
    2pc/s100/fsync-on/simple/c1:
      <<: &2pc
        workload.main.scripts: [{file: 2pc.sql}]
        database.scale: 100
        run.age: 350s
      workload.main: {clients: 1, protocol: simple}
      machine: *one-core
      fsync: on
      run.duration: 10s
    2pc/s100/fsync-on/simple/c16:
      <<: *2pc
      workload.main: {clients: 16, protocol: simple}
      fsync: on
      run.duration: 10s
    2pc/s100/fsync-on/simple/c40:
      <<: *2pc
      workload.main: {clients: 40, protocol: simple}
      fsync: on
      run.duration: 5s
    2pc/s100/fsync-on/simple/c198:
      <<: *2pc
      workload.main: {clients: 198, protocol: simple}
      fsync: on
      run.duration: 3s
    2pc/s100/fsync-on/simple/c1024:
      <<: *2pc
      workload.main: {clients: 1024, protocol: simple}
      fsync: on
      run.duration: 3s
    tpcb9-2pc1/s100/fsync-on/prepared/c198:
      <<: &tpcb9-2pc1
        workload.main.scripts: [{builtin: tpcb-like, weight: 9}, {file: 2pc.sql}]
        database.scale: 100
        run.age: 50s
      workload.main: {clients: 198, protocol: simple}
      fsync: on
      run.duration: 3s
    select9-2pc1/s100/fsync-on/prepared/c198:
      <<: &select9-2pc1
        workload.main.scripts: [{builtin: select-only, weight: 9}, {file: 2pc.sql}]
        database.scale: 100
        run.age: 50s
      workload.main: {clients: 198, protocol: simple}
      fsync: on
      run.duration: 1500ms
    connect/fsync-off/simple/c1:
      <<: &connect
        workload.main.scripts: [{sql: SELECT 1;}]
        workload.main.connect: on
      workload.main: {clients: 1, protocol: simple}
      machine: *one-core
      fsync: off
      run.duration: 2s
    connect/fsync-off/simple/c16:
      <<: *connect
      workload.main: {clients: 16, protocol: simple}
      fsync: off
      run.duration: 2s
    connect/fsync-off/simple/c40:
      <<: *connect
      workload.main: {clients: 40, protocol: simple}
      fsync: off
      run.duration: 2s
    connect/fsync-off/simple/c198:
      <<: *connect
      workload.main: {clients: 198, protocol: simple}
      fsync: off
      run.duration: 2s
    connect/fsync-off/simple/c1024:
      <<: *connect
      workload.main: {clients: 1024, protocol: simple}
      fsync: off
      run.duration: 2s
  build:
    master: {}
    pgxact: {postgres.mechanisms.snapshot: dense}
