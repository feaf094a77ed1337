\set aid random(1, 100000 * :scale)
\set bid random(1, 1 * :scale)
\set tid random(1, 10 * :scale)
\set delta random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid;
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid;
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
UPDATE pgbench_branches SET bbalance = bbalance + :delta WHERE bid = :bid;
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES (:tid, :bid, :aid, :delta, CURRENT_TIMESTAMP);
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
\set other random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :other;
END;
