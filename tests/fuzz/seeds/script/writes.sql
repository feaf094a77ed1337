\set k CASE WHEN hash(:scale) & 1 = 0 OR NOT true THEN abs(-2.5e0) ELSE least(1, 2) << 3 END
BEGIN ISOLATION LEVEL REPEATABLE READ;
SET LOCAL synchronous_commit = off; LOCK stock IN SHARE MODE NOWAIT;
\if :k >= 2
INSERT INTO stock AS s (shop, item) VALUES (1, nextval('tickets')), (2, :k)
  ON CONFLICT (shop, item) DO UPDATE SET amount = s.amount + excluded.amount WHERE s.item <> 0;
\elif :k IS NULL
UPDATE stock SET (amount, note) = (coalesce(amount, 0) * 1.05, 'c_:client_id') WHERE shop = 1 RETURNING item \gset
\else
SAVEPOINT a; DELETE FROM stock WHERE seen > now() - (:k || ' s')::interval; ROLLBACK TO a;
\endif
\sleep :k ms
PREPARE TRANSACTION 'x:client_id'; COMMIT PREPARED 'x:client_id';
CREATE TABLE u_:client_id (LIKE t_0, w int UNIQUE); COPY u_:client_id FROM 'rows.csv';
INSERT INTO t_:client_id (v) SELECT g FROM generate_series(1, :k) g; VACUUM t_0; TRUNCATE t_0; DROP TABLE u_:client_id;
