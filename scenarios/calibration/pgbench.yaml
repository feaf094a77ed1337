# The real runs to which `pgsim calibrate` fits the costs of statements, on two cores.
# Most have one client on its backend's CPU, so that a transaction's time is the plain sum of its
# costs, and add one cost to an earlier run. The rest show what sharing and waking cost.
name: calibration
description: short runs that each bring out one or two costs
postgres:
  settings: {shared_buffers: 256MB, fsync: off, autovacuum: off, max_wal_size: 8GB, jit: off}
database:
  scale: 5
  setup: |
    CREATE TABLE parents (id int PRIMARY KEY, val int);
    INSERT INTO parents SELECT g, 0 FROM generate_series(1, 10000) g;
    CREATE TABLE children (parent int REFERENCES parents, val int);
run: {age: 0, duration: 500ms}
workload:
  - {name: main, clients: 1, pin: on, protocol: prepared}
sweep:
  case:
    begin-end:
      workload.main: {protocol: simple, scripts: [{sql: "BEGIN;\nEND;"}]}
    constant:
      workload.main: {scripts: [{sql: SELECT 1;}]}
    constant-simple:
      workload.main: {protocol: simple, scripts: [{sql: SELECT 1;}]}
    variables:
      workload.main.scripts:
        - sql: |
            \set a random(1, 1000)
            \set b random(1, 1000 * :scale)
            \set c :a + :b
            \set d random(-5000, 5000)
            \set e :c * 2 + :d
            \set f random(1, 10 * :scale)
            \set g :e % 7
            \set h random(:a, 2000)
            SELECT 1;
    read: &read
      workload.main.scripts: [{builtin: select-only}]
    read-simple:
      <<: *read
      workload.main.protocol: simple
    read-own-core:
      <<: *read
      workload.main.pin: off
    read-4-clients:
      <<: *read
      workload.main: {pin: off, clients: 4, threads: 2}
    read-40-clients:
      <<: *read
      workload.main: {pin: off, clients: 40, threads: 2}
    read-12-clients-simple:
      <<: *read
      workload.main: {pin: off, clients: 12, threads: 2, protocol: simple}
    read-60-clients-simple:
      <<: *read
      workload.main: {pin: off, clients: 60, threads: 2, protocol: simple}
    connect:
      workload.main: {pin: off, connect: on, protocol: simple, scripts: [{sql: SELECT 1;}]}
    rows-scanned:
      workload.main.scripts: [{sql: SELECT sum(val) FROM parents;}]
    rows-few:
      workload.main.scripts:
        - sql: |
            \set aid random(1, 100000 * :scale - 5)
            SELECT abalance FROM pgbench_accounts WHERE aid BETWEEN :aid AND :aid::int + 4;
    rows-summed: &summed
      workload.main.scripts:
        - sql: |
            \set aid random(1, 100000 * :scale - 500)
            SELECT sum(abalance) FROM pgbench_accounts WHERE aid BETWEEN :aid AND :aid::int + 499;
    rows-summed-6-clients:
      <<: *summed
      workload.main: {pin: off, clients: 6, threads: 2}
    rows-sent:
      workload.main.scripts:
        - sql: |
            \set aid random(1, 100000 * :scale - 500)
            SELECT aid, abalance FROM pgbench_accounts WHERE aid BETWEEN :aid AND :aid::int + 499;
    rows-sorted:
      workload.main.scripts:
        - sql: |
            \set aid random(1, 100000 * :scale - 500)
            SELECT aid, abalance FROM pgbench_accounts WHERE aid BETWEEN :aid AND :aid::int + 499
            ORDER BY -aid;
    insert: &insert
      workload.main.scripts:
        - sql: INSERT INTO pgbench_history (tid, bid, aid, delta) VALUES (1, 2, 3, 4);
    insert-simple:
      <<: *insert
      workload.main.protocol: simple
    insert-synced:
      <<: *insert
      fsync: on
    insert-rows:
      workload.main.scripts:
        - sql: INSERT INTO pgbench_history (tid, bid, aid, delta) SELECT 1, 2, g, 4 FROM generate_series(1, 200) g;
    insert-child:
      workload.main.scripts:
        - sql: |
            \set id random(1, 10000)
            INSERT INTO children VALUES (:id, 0);
    update: &update
      workload.main.scripts:
        - sql: |
            \set id random(1, 10000)
            UPDATE parents SET val = val + 1 WHERE id = :id;
    update-simple:
      <<: *update
      workload.main.protocol: simple
    update-own-core-simple:
      <<: *update
      workload.main: {pin: off, protocol: simple}
    update-3-clients-synced:
      <<: *update
      fsync: on
      workload.main: {pin: off, clients: 3, threads: 2}
    update-20-clients-synced:
      <<: *update
      fsync: on
      workload.main: {pin: off, clients: 20, threads: 2}
    transfer-20-clients:
      fsync: on
      workload.main:
        pin: off
        clients: 20
        threads: 2
        scripts:
          - sql: |
              \set aid random(1, 100000 * :scale)
              \set id random(1, 8)
              BEGIN;
              UPDATE pgbench_accounts SET abalance = abalance - 1 WHERE aid = :aid;
              UPDATE parents SET val = val + 1 WHERE id = :id;
              END;
    order-5-clients: &order
      workload.main:
        pin: off
        clients: 5
        threads: 2
        scripts:
          - sql: |
              \set aid random(1, 100000 * :scale)
              \set id random(1, 10000)
              BEGIN;
              SELECT val FROM parents WHERE id = :id;
              INSERT INTO pgbench_history (tid, bid, aid, delta) VALUES (1, 2, :aid, 4);
              UPDATE parents SET val = val + 1 WHERE id = :id;
              END;
    order-10-clients-synced:
      <<: *order
      fsync: on
      workload.main.clients: 10
      workload.main.protocol: simple
