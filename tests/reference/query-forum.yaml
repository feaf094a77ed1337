name: query-forum
description: a forum's pages, in the SQL that ORMs write
postgres:
  version: 17
  settings:
    shared_buffers: 8MB
    autovacuum: off
    fsync: off
    jit: off
    max_parallel_workers_per_gather: 0
    bgwriter_lru_maxpages: 0
    checkpoint_timeout: 1h
database:
  setup: |
    CREATE TABLE users (id bigint PRIMARY KEY, name char(40) NOT NULL DEFAULT '');
    CREATE TABLE topics (id bigint PRIMARY KEY, user_id bigint NOT NULL, board int NOT NULL, title char(80) NOT NULL DEFAULT '');
    CREATE TABLE posts (id bigint PRIMARY KEY, topic_id bigint NOT NULL, user_id bigint NOT NULL, parent bigint, body char(120) NOT NULL DEFAULT '');
    CREATE TABLE likes (post_id bigint, user_id bigint, PRIMARY KEY (post_id, user_id));
    INSERT INTO users SELECT g FROM generate_series(1, 8000) g;
    INSERT INTO topics SELECT g, 1 + g * 37 % 8000, g % 40 FROM generate_series(1, 10000) g;
    INSERT INTO posts SELECT g, 1 + g % 10000, 1 + g * 53 % 8000, CASE WHEN g > 10000 THEN g - 10000 END FROM generate_series(1, 60000) g;
    INSERT INTO likes SELECT 1 + g / 2 * 3, 1 + g * 7 % 8000 FROM generate_series(0, 39999) g;
    CREATE INDEX ON topics (board, id);
    CREATE INDEX ON topics (user_id);
    CREATE INDEX ON posts (topic_id);
run:
  start: cold
workload:
- name: main
  clients: 1
  transactions: 600
  protocol: extended
  scripts:
  - sql: |
      \set u random(1, 8000)
      \set t random(1, 10000)
      \set b random(0, 39)
      SELECT t.*, u.name, (SELECT count(*) FROM posts p WHERE p.topic_id = t.id) AS replies
        FROM topics t INNER JOIN users u ON u.id = t.user_id WHERE t.board = :b ORDER BY t.id DESC LIMIT 5;
      SELECT p.id, p.body, u.name, count(l.user_id) FROM posts p JOIN users u ON u.id = p.user_id
        LEFT OUTER JOIN likes l ON l.post_id = p.id WHERE p.topic_id = :t GROUP BY p.id, u.name ORDER BY p.id;
      SELECT count(*) FROM (SELECT DISTINCT t.id FROM topics t LEFT JOIN users u ON u.id = t.user_id WHERE t.user_id = :u) s;
      SELECT * FROM topics t WHERE user_id = :u AND EXISTS (SELECT 1 FROM posts p WHERE p.topic_id = t.id
        AND NOT EXISTS (SELECT 1 FROM likes WHERE post_id = p.id));
      SELECT * FROM users WHERE id IN (SELECT user_id FROM posts WHERE topic_id = :t);
      SELECT t.id, (SELECT coalesce(json_agg(r), '[]') FROM (SELECT id, body FROM posts WHERE topic_id = t.id ORDER BY id LIMIT 2) r)
        FROM topics t WHERE t.id = :t;
      SELECT * FROM (SELECT p.*, row_number() OVER (PARTITION BY topic_id ORDER BY id DESC) AS n
        FROM posts p WHERE topic_id IN (:t, :u)) s WHERE n <= 2;
      WITH RECURSIVE up AS (SELECT id, parent FROM posts WHERE id = 50000 + :t
        UNION ALL SELECT p.id, p.parent FROM posts p JOIN up ON p.id = up.parent) SELECT * FROM up;
      SELECT id FROM topics WHERE user_id = :u UNION SELECT topic_id FROM posts WHERE id = :t;
