# The primary's backends scan its pool side by side, but one process replays all their drops.
# docs/standby.md has the results.
name: standby-drops
description: many small drops make a standby with a large pool fall behind on 13, and not on 14
postgres:
  settings: {shared_buffers: 32GB, autovacuum: off}
machine: {base: default, memory: 128GB}
standby: on
run: {duration: 3s, progress: 100ms, start: cold}
workload:
  - name: jobs
    clients: 8
    rate: 150
    scripts:
      - sql: |
          CREATE TABLE scratch_:client_id (id int, note text);
          INSERT INTO scratch_:client_id SELECT g, 'x' FROM generate_series(1, 500) g;
          DROP TABLE scratch_:client_id;
sweep:
  postgres.version: [13, 14]
