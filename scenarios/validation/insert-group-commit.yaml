description: single inserts whose commits share fsyncs
postgres:
  settings: {shared_buffers: 256MB}
database: {scale: 10}
run: {age: 0, duration: 2s}
workload:
  - clients: 16
    threads: 2
    protocol: prepared
    scripts:
      - sql: |
          \set aid random(1, 100000 * :scale)
          INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES (1, 1, :aid, 0, now());
