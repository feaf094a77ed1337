-- Each division fails unless the query before it gave what PostgreSQL 17 gives.

-- Joins
SELECT sum(p.score * u.karma) AS x FROM users u JOIN posts p ON p.user_id = u.id \gset
\set held 1 / case when :x = 192342 then 1 else 0 end
SELECT count(*) * 10000 + count(p.id) AS x FROM users u LEFT JOIN posts p ON p.user_id = u.id AND
  p.score > 20 \gset
\set held 1 / case when :x = 2140103 then 1 else 0 end
SELECT count(*) * 10000 + count(u.id) AS x FROM users u RIGHT JOIN posts p ON p.user_id = u.id \gset
\set held 1 / case when :x = 15001208 then 1 else 0 end
SELECT count(*) * 1000 + count(u.id) + sum(team) AS x FROM users u FULL JOIN teams USING (team)
  \gset
\set held 1 / case when :x = 203822 then 1 else 0 end
SELECT count(*) AS x FROM users u LEFT JOIN posts p ON p.user_id = u.id WHERE p.user_id IS NULL
  \gset
\set held 1 / case when :x = 99 then 1 else 0 end
SELECT count(*) AS x FROM users u LEFT JOIN posts p ON p.user_id = u.id WHERE p.id IS NULL OR
  p.score = 3 \gset
\set held 1 / case when :x = 152 then 1 else 0 end
SELECT count(*) AS x FROM users u LEFT JOIN posts p ON p.user_id = u.id WHERE p.score = 3 \gset
\set held 1 / case when :x = 53 then 1 else 0 end
SELECT count(*) + sum(t.size) AS x FROM posts p LEFT JOIN (users u JOIN teams t ON t.team = u.team)
  ON u.id = p.user_id \gset
\set held 1 / case when :x = 29780 then 1 else 0 end
SELECT sum(coalesce(t.size, 1)) AS x FROM posts p LEFT JOIN users u ON u.id = p.user_id LEFT JOIN
  teams t ON t.team = u.team \gset
\set held 1 / case when :x = 29145 then 1 else 0 end
SELECT count(*) AS x FROM posts p LEFT JOIN users u ON u.id = p.user_id \gset
\set held 1 / case when :x = 1500 then 1 else 0 end
SELECT count(*) AS x FROM users a JOIN users b ON a.name = b.name AND a.id < b.id \gset
\set held 1 / case when :x = 300 then 1 else 0 end
SELECT sum(a.id) AS x FROM users a, users b WHERE a.team = b.team AND a.karma = b.karma \gset
\set held 1 / case when :x = 17258 then 1 else 0 end
SELECT count(*) AS x FROM teams a, teams b WHERE a.size < b.size \gset
\set held 1 / case when :x = 21 then 1 else 0 end
SELECT count(s.one) AS x FROM users u LEFT JOIN (SELECT team, 1 AS one FROM teams WHERE size > 40) s
  ON s.team = u.team \gset
\set held 1 / case when :x = 56 then 1 else 0 end
SELECT sum(u.karma * v.n) AS x FROM users u JOIN (VALUES (1, 2), (5, 3), (900, 4)) v (id, n) USING
  (id) \gset
\set held 1 / case when :x = 35 then 1 else 0 end
SELECT sum(karma) AS x FROM unnest(ARRAY[3, 4, 4]) n JOIN users ON id = n \gset
\set held 1 / case when :x = 50 then 1 else 0 end
SELECT sum(a * b) AS x FROM generate_series(1, 9) a, generate_series(a, 10, 2) b \gset
\set held 1 / case when :x = 855 then 1 else 0 end

-- Sublinks
SELECT count(*) AS x FROM users u WHERE EXISTS (SELECT 1 FROM posts WHERE user_id = u.id AND score >
  u.karma) \gset
\set held 1 / case when :x = 74 then 1 else 0 end
SELECT count(*) AS x FROM users u WHERE NOT EXISTS (SELECT 1 FROM posts WHERE user_id = u.id AND
  score < 9) \gset
\set held 1 / case when :x = 99 then 1 else 0 end
SELECT count(*) AS x FROM users u WHERE karma = 1 OR EXISTS (SELECT 1 FROM posts WHERE user_id =
  u.id) \gset
\set held 1 / case when :x = 104 then 1 else 0 end
SELECT sum(id) AS x FROM users WHERE id IN (SELECT user_id FROM posts WHERE score = 5) \gset
\set held 1 / case when :x = 5172 then 1 else 0 end
SELECT sum(id) AS x FROM users WHERE (id, karma) IN (SELECT user_id, score FROM posts) \gset
\set held 1 / case when :x = 2925 then 1 else 0 end
SELECT count(*) AS x FROM users WHERE id NOT IN (SELECT user_id FROM posts) \gset
\set held 1 / case when :x = 0 then 1 else 0 end
SELECT count(*) AS x FROM users WHERE team NOT IN (SELECT team FROM teams) \gset
\set held 1 / case when :x = 58 then 1 else 0 end
SELECT count(*) AS x FROM users WHERE karma >= ALL (SELECT score FROM posts WHERE user_id =
  users.id) \gset
\set held 1 / case when :x = 126 then 1 else 0 end
SELECT count(*) AS x FROM users WHERE id IN (SELECT user_id FROM posts GROUP BY user_id HAVING
  sum(score) > 140) \gset
\set held 1 / case when :x = 0 then 1 else 0 end
SELECT count(*) AS x FROM teams t WHERE EXISTS (SELECT 1 FROM users u WHERE u.team = t.team AND NOT
  EXISTS (SELECT 1 FROM posts WHERE user_id = u.id)) \gset
\set held 1 / case when :x = 4 then 1 else 0 end
SELECT sum((SELECT max(score) FROM posts WHERE user_id = u.id)) AS x FROM users u \gset
\set held 1 / case when :x = 2148 then 1 else 0 end
SELECT count(*) AS x FROM posts WHERE score > (SELECT avg(score) FROM posts) \gset
\set held 1 / case when :x = 718 then 1 else 0 end
SELECT sum((SELECT count(*) FROM users WHERE karma > (SELECT avg(karma) FROM users WHERE team =
  t.team))) AS x FROM teams t \gset
\set held 1 / case when :x = 400 then 1 else 0 end
SELECT coalesce((SELECT id FROM users WHERE id = 0), -1) AS x \gset
\set held 1 / case when :x = -1 then 1 else 0 end
SELECT sum(p.id) AS x FROM users u, LATERAL (SELECT id FROM posts WHERE user_id = u.id ORDER BY
  score DESC, id LIMIT 2) p \gset
\set held 1 / case when :x = 138677 then 1 else 0 end
SELECT count(*) + sum(p.n) AS x FROM users u LEFT JOIN LATERAL (SELECT count(*) AS n FROM posts
  WHERE user_id = u.id HAVING count(*) > 6) p ON true \gset
\set held 1 / case when :x = 1408 then 1 else 0 end
SELECT n AS x FROM users u JOIN (SELECT user_id, count(*) AS n FROM posts GROUP BY 1) p ON p.user_id
  = u.id WHERE u.id = 9 \gset
\set held 1 / case when :x = 11 then 1 else 0 end

-- Groups and sorts
SELECT sum(n * team) AS x FROM (SELECT team, count(*) AS n FROM users GROUP BY team HAVING
  min(karma) < 1) s \gset
\set held 1 / case when :x = 598 then 1 else 0 end
SELECT count(*) AS x FROM (SELECT DISTINCT team, karma FROM users) s \gset
\set held 1 / case when :x = 200 then 1 else 0 end
SELECT count(DISTINCT name) * 100 + count(DISTINCT team) AS x FROM users \gset
\set held 1 / case when :x = 5006 then 1 else 0 end
SELECT sum(n) AS x FROM (SELECT count(DISTINCT p.score) AS n FROM users u JOIN posts p ON p.user_id
  = u.id GROUP BY u.name) s \gset
\set held 1 / case when :x = 766 then 1 else 0 end
SELECT sum(id) AS x FROM (SELECT DISTINCT ON (user_id) id FROM posts ORDER BY user_id, score DESC,
  id) s \gset
\set held 1 / case when :x = 80302 then 1 else 0 end
SELECT id AS x FROM users ORDER BY team NULLS FIRST, name DESC, id OFFSET 40 LIMIT 1 \gset
\set held 1 / case when :x = 85 then 1 else 0 end
SELECT id AS x FROM posts ORDER BY user_id DESC, score, id DESC OFFSET 70 LIMIT 1 \gset
\set held 1 / case when :x = 95 then 1 else 0 end
SELECT p.id AS x FROM users u JOIN posts p ON p.user_id = u.id ORDER BY u.id, p.score, p.id OFFSET
  100 LIMIT 1 \gset
\set held 1 / case when :x = 498 then 1 else 0 end
SELECT user_id AS x FROM posts GROUP BY user_id ORDER BY sum(score) DESC, 1 LIMIT 1 \gset
\set held 1 / case when :x = 5 then 1 else 0 end
SELECT max(id) - min(id) AS x FROM posts WHERE user_id = 9 \gset
\set held 1 / case when :x = 1255 then 1 else 0 end
SELECT count(*) AS x FROM users WHERE id < 0 \gset
\set held 1 / case when :x = 0 then 1 else 0 end

-- Set operations and CTEs
SELECT count(*) AS x FROM (SELECT id FROM users UNION SELECT user_id FROM posts) s \gset
\set held 1 / case when :x = 225 then 1 else 0 end
SELECT sum(id) AS x FROM (SELECT id FROM users UNION ALL SELECT id FROM posts UNION ALL SELECT 7) s
  WHERE id < 9 \gset
\set held 1 / case when :x = 79 then 1 else 0 end
SELECT team AS x FROM users UNION SELECT size FROM teams ORDER BY 1 DESC NULLS LAST OFFSET 7 LIMIT 1
  \gset
\set held 1 / case when :x = 6 then 1 else 0 end
SELECT count(*) AS x FROM (SELECT karma FROM users EXCEPT SELECT score FROM posts) s \gset
\set held 1 / case when :x = 8 then 1 else 0 end
SELECT count(*) AS x FROM (SELECT karma FROM users INTERSECT SELECT size FROM teams) s \gset
\set held 1 / case when :x = 1 then 1 else 0 end
WITH t AS (SELECT team, sum(karma) AS k FROM users GROUP BY team) SELECT count(*) AS x FROM t a JOIN
  t b ON a.k < b.k \gset
\set held 1 / case when :x = 21 then 1 else 0 end
WITH a (n) AS (SELECT karma FROM users), b AS (SELECT n FROM a WHERE n > 20) SELECT sum(n) AS x FROM
  b \gset
\set held 1 / case when :x = 1657 then 1 else 0 end
WITH RECURSIVE t AS (SELECT id, 1 AS depth FROM posts WHERE id = 5 UNION ALL SELECT p.id, depth + 1
  FROM posts p JOIN t ON p.parent = t.id) SELECT sum(id * depth) AS x FROM t \gset
\set held 1 / case when :x = 2145521 then 1 else 0 end
WITH RECURSIVE t (n) AS (VALUES (1) UNION SELECT n * 3 % 17 FROM t) SELECT count(*) AS x FROM t
  \gset
\set held 1 / case when :x = 16 then 1 else 0 end

-- Windows
SELECT sum(id) AS x FROM (SELECT id, row_number() OVER (PARTITION BY user_id ORDER BY score DESC,
  id) AS n FROM posts) s WHERE n <= 2 \gset
\set held 1 / case when :x = 176695 then 1 else 0 end
SELECT sum(r * 100 + d) AS x FROM (SELECT rank() OVER w AS r, dense_rank() OVER w AS d FROM users
  WINDOW w AS (ORDER BY karma)) s \gset
\set held 1 / case when :x = 1958308 then 1 else 0 end
SELECT count(*) OVER () AS x FROM users WHERE team = 2 ORDER BY id LIMIT 1 \gset
\set held 1 / case when :x = 29 then 1 else 0 end
SELECT sum(a + b) AS x FROM (SELECT sum(karma) OVER (PARTITION BY team ORDER BY name) AS a, max(id)
  OVER (PARTITION BY name) AS b FROM users) s \gset
\set held 1 / case when :x = 80134 then 1 else 0 end
SELECT sum(r * team) AS x FROM (SELECT team, rank() OVER (ORDER BY sum(karma)) AS r FROM users GROUP
  BY team) s \gset
\set held 1 / case when :x = 71 then 1 else 0 end

-- Writes
WITH u AS (UPDATE users SET karma = karma + size FROM teams t WHERE t.team = users.team RETURNING
  karma) SELECT sum(karma) AS x FROM u \gset
\set held 1 / case when :x = 6819 then 1 else 0 end
WITH u AS (UPDATE users SET karma = karma + 1 FROM posts p WHERE p.user_id = users.id RETURNING 1)
  SELECT count(*) AS x FROM u \gset
\set held 1 / case when :x = 101 then 1 else 0 end
WITH gone AS (DELETE FROM posts USING users u WHERE u.id = user_id AND u.team = 1 RETURNING
  posts.id, score), kept AS (INSERT INTO archive SELECT * FROM gone) SELECT count(*) AS x FROM posts
  \gset
\set held 1 / case when :x = 1500 then 1 else 0 end
SELECT count(*) * 100000 + sum(score) + (SELECT count(*) FROM posts) AS x FROM archive \gset
\set held 1 / case when :x = 15503072 then 1 else 0 end
WITH i AS (INSERT INTO archive SELECT user_id, count(*) FROM posts WHERE user_id > 0 GROUP BY 1 ON
  CONFLICT (id) DO UPDATE SET score = archive.score + excluded.score RETURNING score) SELECT
  sum(score) AS x FROM i \gset
\set held 1 / case when :x = 1468 then 1 else 0 end
UPDATE teams SET size = (SELECT sum(karma) FROM users WHERE team = teams.team) WHERE team = 4
  RETURNING size AS x \gset
\set held 1 / case when :x = 1587 then 1 else 0 end
DELETE FROM posts WHERE id = (SELECT id FROM posts WHERE score = 2 ORDER BY id LIMIT 1 FOR UPDATE
  SKIP LOCKED) RETURNING id AS x \gset
\set held 1 / case when :x = 20 then 1 else 0 end
SELECT p.id AS x FROM posts p JOIN users u ON u.id = p.user_id WHERE u.team = 2 ORDER BY p.id LIMIT
  1 FOR UPDATE OF p \gset
\set held 1 / case when :x = 3 then 1 else 0 end
SELECT sum(karma) AS x FROM users \gset
\set held 1 / case when :x = 8219 then 1 else 0 end
UPDATE teams SET (team, size) = (SELECT max(id), count(*) FROM users WHERE team = teams.team) WHERE
  team = 5 RETURNING team * 100 + size AS x \gset
\set held 1 / case when :x = 19428 then 1 else 0 end

-- Functions
SELECT sum(id * n) AS x FROM unnest(ARRAY[4, 9]) WITH ORDINALITY t (id, n) \gset
\set held 1 / case when :x = 22 then 1 else 0 end
SELECT extract(epoch FROM make_interval(0, 0, 1, mins => id, secs => 2))::int AS x FROM users WHERE
  id = 3 \gset
\set held 1 / case when :x = 604982 then 1 else 0 end
SELECT count(*) AS x FROM users WHERE name = format('u%s%s', to_hex(id), NULL) \gset
\set held 1 / case when :x = 9 then 1 else 0 end
