-- What a proof builds and runs, and what it leaves alone.
\i sql/include/setup.sql
SET client_min_messages = warning;
CREATE TABLE a WITH (autovacuum_enabled = off) AS
SELECT g AS id, g % 1000 AS owner, md5(g::text) AS note FROM generate_series(1, 20000) g;
VACUUM ANALYZE a;
\set VERBOSITY terse

-- With nothing to replay, nothing is built: this index could not be.
UPDATE a SET note = 'x' WHERE id = 5;
SELECT status, index_bytes, detail FROM idx_advice_prove('CREATE UNIQUE INDEX ON a (owner)');
SELECT status FROM idx_advice_prove('CREATE UNIQUE INDEX ON a (owner)', writes => true);

-- A remedy with an index is not proved if it has a VACUUM too.
CREATE TABLE unvacuumed WITH (autovacuum_enabled = off) AS
SELECT g AS id, g % 2 AS kind, md5(g::text) AS note FROM generate_series(1, 20000) g;
CREATE INDEX ON unvacuumed (kind, id);
ANALYZE unvacuumed;
CALL forget();
SELECT (SELECT count(*) FROM a WHERE id + 1 = 8), (SELECT count(id) FROM unvacuumed WHERE kind = 1 AND id < 18000);
SELECT commands FROM idx_advice_remedies();
SELECT idx_advice_document(prove => true) #>> '{remedies, 0, proof_summary}';

-- The rewrite of a function's statement is what is replayed.
CREATE INDEX ON a (id);
CREATE FUNCTION following(v int) RETURNS bigint LANGUAGE plpgsql
AS 'BEGIN RETURN (SELECT count(*) FROM a WHERE id + 1 = v); END';
CALL forget();
SELECT following(8);
SELECT idx_advice_document(prove => true) #>> '{remedies, 0, proof_summary}';

-- A rewrite is not ready until the application has it.
SELECT idx_advice_document(prove => true, prove_not_ready => false) #>> '{remedies, 0, proof_summary}';
SELECT idx_advice_document(prove => true, prove_remedies => false) #>> '{remedies, 0, proof_summary}';
\i sql/include/teardown.sql
