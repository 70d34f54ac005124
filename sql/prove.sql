-- idx_advice_prove(): what it measures, what it skips, and that it leaves nothing.
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
CREATE EXTENSION pg_idxadvise;
CREATE SCHEMA proof;
SET search_path = proof, public;
SET random_page_cost = 1.1;
CREATE TABLE t (id int PRIMARY KEY, batch int, owner int, name text) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT g, g / 100, g * 7 % 2003, 'Name ' || g FROM generate_series(1, 20000) g;
VACUUM ANALYZE t;

-- On a busy machine a proof may take long enough to report its progress.
CREATE FUNCTION proved(ddl text, writes boolean DEFAULT false) RETURNS SETOF text
SET client_min_messages = warning LANGUAGE sql AS $$
    SELECT concat_ws(' | ', query, status, 'used: ' || index_used, detail)
    FROM idx_advice_prove(ddl, writes) JOIN idx_advice_statements USING (statement_id)
    ORDER BY query
$$;
SELECT idx_advice_reset();
SELECT * FROM idx_advice_prove('CREATE INDEX ON t (owner)');
SET client_min_messages = warning;

-- The figures are those of EXPLAIN and of a real build.
CREATE FUNCTION pages(query text) RETURNS bigint SET pg_idxadvise.enabled = off LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE query;
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || query INTO plan;
    RETURN (plan #>> '{0,Plan,Shared Hit Blocks}')::bigint + (plan #>> '{0,Plan,Shared Read Blocks}')::bigint;
END $$;
SELECT sum(id) FROM t WHERE owner = 7;
SELECT p.* FROM idx_advice() a, idx_advice_prove(a.ddl) p \gset
SELECT :'status', :'index_used', :ms_before > 0 AND :ms_after > 0,
       :pages_before = pages('SELECT sum(id) FROM t WHERE owner = 7');
CREATE INDEX built ON t (owner);
SELECT :pages_after = pages('SELECT sum(id) FROM t WHERE owner = 7'), :index_bytes = pg_relation_size('built');
DROP INDEX built;

-- DDL as people paste it, even under a name that is taken; and an index that does not help.
SELECT proved(E'/* try */ create index Concurrently if not exists t_pkey\r\non T (Owner); -- ok\r\n');
SELECT proved('CREATE INDEX ON t (name)');

-- Parameters and generic plans, expressions, subplans and parallel plans.
SELECT idx_advice_reset();
SET plan_cache_mode = force_generic_plan;
PREPARE by_name (text) AS SELECT id FROM t WHERE lower(name) = $1 ORDER BY id LIMIT 1;
EXECUTE by_name('name 19000');
RESET plan_cache_mode;
SELECT (SELECT id FROM t WHERE lower(name) = 'name 5');
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT count(*) FROM t WHERE lower(name) = 'name 6';
RESET parallel_setup_cost;
RESET min_parallel_table_scan_size;
SELECT proved('CREATE INDEX ON t (lower(name))');

-- An expression that is immutable only once it is inlined.
SELECT idx_advice_reset();
SELECT id FROM t WHERE name || id = 'Name 55';
SELECT proved('CREATE INDEX ON t ((name || id))');
SELECT index_used FROM idx_advice_explain('CREATE INDEX ON t ((name || id))');

-- An index that tempts the planner into a worse plan.
SELECT idx_advice_reset();
SELECT id FROM t WHERE batch + 0 > id ORDER BY owner LIMIT 1;
SELECT pages_after > 10 * pages_before, index_used, status FROM idx_advice_prove('CREATE INDEX ON t (owner)');

-- What a rollback might not undo is replayed only on request.
SELECT idx_advice_reset();
CREATE SEQUENCE tickets;
CREATE VIEW ticketed AS SELECT nextval('tickets') FROM t WHERE owner = 1;
UPDATE t SET name = name || '!' WHERE owner = 2;
WITH gone AS (DELETE FROM t WHERE owner = 3 RETURNING 1) SELECT count(*) FROM gone;
SELECT count(*) FROM (SELECT FROM t WHERE owner = 4 FOR UPDATE) locked;
SELECT count(*) FROM ticketed;
CREATE VIEW state AS
SELECT (SELECT md5(string_agg(t::text, '' ORDER BY id)) FROM t) AS contents,
       (SELECT count(*) FROM pg_class) AS relations,
       (SELECT count(*) FROM pg_statistic) AS statistics,
       (SELECT sum(calls) FROM idx_advice_statements WHERE query LIKE '%owner%') AS calls;
SELECT state::text AS before FROM state \gset
SELECT proved('CREATE INDEX ON t (owner)');
SELECT last_value FROM tickets;
SELECT proved('CREATE INDEX ON t (owner, lower(name))', writes => true);

-- A build that fails is an error.  Neither leaves a trace, nor a lock in an open transaction.
SELECT proved('CREATE INDEX ON t ((1 / owner))', true);
BEGIN;
SELECT count(*) FROM proved('CREATE INDEX ON t (owner)', true);
SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND pid = pg_backend_pid();
SHOW lock_timeout;
COMMIT;
SELECT state::text = :'before' FROM state;

-- A statement that fails costs only its own row, whichever side it fails on.
SELECT idx_advice_reset();
ALTER TABLE t ADD COLUMN doomed int;
SELECT count(doomed) FROM t WHERE owner = 5;
ALTER TABLE t DROP COLUMN doomed;
SELECT count(*) FROM t WHERE owner = 6;
BEGIN;
UPDATE t SET name = 'same' WHERE owner = 8;
ROLLBACK;
SELECT proved('CREATE UNIQUE INDEX ON t (owner, name)', true);

-- Deferred triggers fire inside the replay, and are deferred again afterwards.
SELECT idx_advice_reset();
CREATE TABLE owners AS SELECT generate_series(0, 2002) AS id;
ALTER TABLE owners ADD PRIMARY KEY (id);
ALTER TABLE t ADD CONSTRAINT later FOREIGN KEY (batch) REFERENCES owners INITIALLY DEFERRED NOT VALID;
UPDATE t SET batch = batch + 1 WHERE owner = 9;
BEGIN;
SELECT count(*) FROM (VALUES ('owner'), ('owner, id')) keys (list), proved('CREATE INDEX ON t (' || list || ')', true)
WHERE proved ~ 'faster';
UPDATE t SET batch = -1 WHERE id = 1;
ROLLBACK;

-- Those that the caller has deferred are not fired for it.
CREATE TABLE pending (id int REFERENCES owners INITIALLY DEFERRED);
BEGIN;
INSERT INTO pending VALUES (-1);
SELECT proved('CREATE INDEX ON t (owner)', true);
ROLLBACK;
ALTER TABLE t DROP CONSTRAINT later;

-- A long run is measured once: two runs before the build, and four after.
SELECT idx_advice_reset();
CREATE SEQUENCE runs;
SELECT count(*) >= 0, CASE WHEN nextval('runs') = 3 THEN pg_sleep(0.5) END FROM t WHERE owner = 6;
SELECT count(*) FROM idx_advice_prove('CREATE INDEX ON t (owner)', true);
SELECT last_value - 1 FROM runs;

-- An open cursor keeps the server from building, and is none the worse.
BEGIN;
DECLARE open CURSOR FOR SELECT id FROM t WHERE id = 5;
SAVEPOINT before;
SELECT proved('CREATE INDEX ON t (owner)', true);
ROLLBACK TO before;
FETCH open;
COMMIT;

-- A heap-only update under an older snapshot does not hide the index.
SELECT idx_advice_reset();
SELECT count(*) FROM t WHERE owner = 6;
BEGIN ISOLATION LEVEL REPEATABLE READ;
UPDATE t SET batch = 0 WHERE id = 20000;
SELECT proved('CREATE INDEX ON t (owner)');
CREATE INDEX hidden ON t (owner);
SELECT indcheckxmin FROM pg_index WHERE indexrelid = 'hidden'::regclass;
ROLLBACK;

-- A partitioned table.
CREATE TABLE p (k int, v int) PARTITION BY HASH (k);
CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO p SELECT g, g FROM generate_series(1, 20000) g;
ANALYZE p;
SELECT k FROM p WHERE v = 9;
SELECT status, index_used, index_bytes FROM idx_advice_prove('CREATE INDEX ON ONLY p (v)') \gset
CREATE INDEX ON p (v);
SELECT :'status', :'index_used', :index_bytes = pg_relation_size('p0_v_idx') + pg_relation_size('p1_v_idx');
DROP INDEX p_v_idx;
SELECT proved('CREATE INDEX ON p0 (v)');

-- The server would take a partition's invalid index over, and the proof would miss it.
CREATE INDEX CONCURRENTLY leftover ON p0 ((1 / (v - 1)));
DELETE FROM p WHERE k = 1;
SELECT proved('CREATE INDEX ON p ((1 / (v - 1)))');

-- A statement runs as its own role, and only for a caller who could become it.
SELECT idx_advice_reset();
CREATE ROLE regress_prove_owner IN ROLE pg_read_all_stats;
CREATE ROLE regress_prove_reader;
GRANT ALL ON SCHEMA proof TO regress_prove_owner, regress_prove_reader;
ALTER TABLE t OWNER TO regress_prove_owner;
GRANT SELECT ON t TO regress_prove_reader;
SET ROLE regress_prove_reader;
SELECT 1 / (current_user = 'regress_prove_reader')::int FROM t WHERE owner = 6 AND batch < 20;
SELECT proved('CREATE INDEX ON t (owner)');
SET ROLE regress_prove_owner;
SELECT proved('CREATE INDEX ON t (owner)');
RESET ROLE;
GRANT regress_prove_reader TO regress_prove_owner;
SET ROLE regress_prove_owner;
SELECT proved('CREATE INDEX ON t (owner)');
REVOKE SELECT ON t FROM regress_prove_reader;
SELECT proved('CREATE INDEX ON t (owner)');
RESET ROLE;

-- Refusals.
SELECT idx_advice_prove(NULL);
SELECT idx_advice_prove('CREATE INDEX ON t (owner)', NULL);
SELECT idx_advice_prove('TRUNCATE t');
SELECT idx_advice_prove('CREATE INDEX ON t (owner); TRUNCATE t');
SELECT idx_advice_prove('CREATE INDEX ON t (absent)');
BEGIN READ ONLY;
SELECT idx_advice_prove('CREATE INDEX ON t (owner)');
ROLLBACK;

SELECT idx_advice_reset();
DROP SCHEMA proof CASCADE;
DROP ROLE regress_prove_owner, regress_prove_reader;
DROP EXTENSION pg_idxadvise;
