name: routine-toast
description: values of many lengths, of which some are compressed and some out of line, read, replaced and deleted
postgres:
  version: 17
  settings: {shared_buffers: 32MB, autovacuum: off, fsync: off, jit: off, enable_seqscan: off, enable_bitmapscan: off, max_parallel_workers_per_gather: 0, bgwriter_lru_maxpages: 0, checkpoint_timeout: 1h, max_wal_size: 64GB }
run: {start: cold}
database:
  setup: |
    CREATE TABLE pages (id int PRIMARY KEY, hits int, markup text, image bytea) WITH (fillfactor = 70);
    ALTER TABLE pages ALTER image SET STORAGE EXTERNAL;
    INSERT INTO pages SELECT g, 0, repeat(md5(g::text), 200), repeat('z', 500 + g % 50 * 300)::bytea FROM generate_series(1, 4000) g;
workload:
  - name: main
    clients: 1
    transactions: 2000
    protocol: prepared
    scripts:
      - sql: |
          \set a random(1, 4000)
          \set b random(1, 4000)
          \set c random(1, 4000)
          \set n random(500, 15000)
          SELECT * FROM pages WHERE id = :a;
          SELECT hits, image IS NULL FROM pages WHERE id = :b;
          UPDATE pages SET hits = hits + 1 WHERE id = :b;
          DELETE FROM pages WHERE id = :c;
          INSERT INTO pages VALUES (:c, 0, repeat(md5(random()::text), 200), repeat('y', :n)::bytea);
