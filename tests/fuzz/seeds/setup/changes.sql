BEGIN;
DROP TABLE IF EXISTS a, b CASCADE;
CREATE TABLE a (id bigserial, u uuid DEFAULT gen_random_uuid(), r float8, ok bool CHECK (ok));
INSERT INTO a (r, ok) VALUES (1.5, true), (random(), 'f'), (DEFAULT, NULL);
ALTER TABLE a ADD CONSTRAINT a_key UNIQUE (id), SET (autovacuum_enabled = off), ALTER r SET DEFAULT 2;
CREATE TABLE b (LIKE a INCLUDING ALL, FOREIGN KEY (id) REFERENCES a (id));
SELECT format('CREATE TABLE %I (k int PRIMARY KEY)', 'p_' || g) FROM generate_series(1, 3) g \gexec
COPY p_1 FROM 'rows.csv' (FORMAT csv);
SELECT setval('a_id_seq', 100);
CREATE INDEX i ON b (r DESC, ok); DROP INDEX i;
TRUNCATE a RESTART IDENTITY CASCADE;
COMMIT; VACUUM ANALYZE a;
