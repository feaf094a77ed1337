description: inserts only, whose index gains a level
database:
  setup: CREATE TABLE events (id bigserial PRIMARY KEY, at timestamptz DEFAULT now(), note text)
workload:
  - name: main
    clients: 4
    protocol: prepared
    rate: 1000
    scripts:
      - sql: INSERT INTO events (note) VALUES (repeat('x', 100));
