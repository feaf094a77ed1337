description: random keys in three indexes, which outgrow the pool
postgres:
  settings: {shared_buffers: 16MB}
database:
  setup: |
    CREATE TABLE events (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), owner int, at timestamptz);
    CREATE INDEX ON events (owner);
    CREATE INDEX ON events (at);
workload:
  - name: main
    clients: 4
    protocol: prepared
    rate: 1000
    scripts:
      - sql: |
          \set owner random(1, 20000)
          INSERT INTO events (owner, at) VALUES (:owner, now());
