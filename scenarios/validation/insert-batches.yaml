description: twenty rows at a time into an indexed table
postgres:
  settings: {shared_buffers: 128MB, synchronous_commit: off}
database:
  setup: CREATE TABLE events (id bigserial PRIMARY KEY, kind int, amount int);
run: {age: 0, duration: 2s}
workload:
  - clients: 2
    threads: 2
    scripts:
      - sql: |
          \set kind random(1, 100)
          INSERT INTO events (kind, amount) SELECT :kind, g FROM generate_series(1, 20) g;
