-- idx_advice_rollout() on partitioned tables.
\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse
CREATE EXTENSION pg_idxadvise;
CREATE SCHEMA roll;
CREATE SCHEMA "Far Away";
SET search_path = roll, public;

-- The steps without their guards, and a way to run the steps unprinted.
CREATE FUNCTION outline(ddl text, batches int DEFAULT 1) RETURNS SETOF text LANGUAGE sql AS $f$
    SELECT batch || ' ' || CASE
        WHEN sql NOT LIKE 'DO %' THEN sql
        WHEN sql NOT LIKE '%SET LOCAL lock_timeout%' THEN '(verify)'
        ELSE '(briefly) ' || substring(sql FROM '; ((?:CREATE|ALTER|DROP) [^;]*);') END
    FROM idx_advice_rollout(ddl, batches) ORDER BY step
$f$;
CREATE VIEW tree AS
SELECT root::regclass, count(*) AS indexes, count(*) FILTER (WHERE indisvalid) AS valid
FROM pg_index, pg_partition_root(indexrelid) root WHERE root IS NOT NULL GROUP BY 1 ORDER BY root::text;
\set run '\\set ECHO none \\\\ SELECT sql FROM idx_advice_rollout(:''ddl'') \\gexec \\set ECHO all'

-- Sub-partitions, one of them empty; a default partition; another schema; another column order.
CREATE TABLE p (k int, v int, note text) PARTITION BY LIST (k);
CREATE TABLE big PARTITION OF p FOR VALUES IN (1);
CREATE TABLE sub PARTITION OF p FOR VALUES IN (2, 3) PARTITION BY LIST (k);
CREATE TABLE sub2 PARTITION OF sub FOR VALUES IN (2);
CREATE TABLE "Far Away".sub3 (note text, v int, k int);
ALTER TABLE sub ATTACH PARTITION "Far Away".sub3 FOR VALUES IN (3);
CREATE TABLE bare PARTITION OF p FOR VALUES IN (4) PARTITION BY HASH (v);
CREATE TABLE rest PARTITION OF p DEFAULT;
INSERT INTO p SELECT CASE WHEN g > 3000 THEN 1 ELSE 2 + g % 2 END, g, 'n' FROM generate_series(1, 8000) g;

-- The largest partition has a batch to itself, and no batch is empty.
SELECT outline('CREATE INDEX CONCURRENTLY by_v ON p (v)', 2);
SELECT array_agg(DISTINCT batch), max(step) = count(*) FROM idx_advice_rollout('CREATE INDEX ON p (v)', 2147483647);
SET lock_timeout = '77s';
SELECT sql FROM idx_advice_rollout('CREATE INDEX by_v ON p (v)', 2) \gexec
SHOW lock_timeout;
RESET lock_timeout;
TABLE tree;
SELECT outline(pg_get_indexdef('by_v'::regclass));
DROP INDEX by_v;

-- Stopped after any step, it has the remaining steps left.
\set ddl 'CREATE INDEX ON p (lower(note)) WHERE v > 5'
SELECT count(*) FROM idx_advice_rollout(:'ddl');
CREATE TABLE lengths (n bigint);
\set ECHO none
\set one 'INSERT INTO lengths SELECT count(*) FROM idx_advice_rollout(:''ddl''); SELECT sql FROM idx_advice_rollout(:''ddl'') LIMIT 1 \\gexec'
\set four ':one \\\\ :one \\\\ :one \\\\ :one'
:four
:four
:four
\set ECHO all
SELECT array_agg(n) FROM lengths;
:run
TABLE tree;
SELECT format('DROP INDEX %s', root) FROM tree \gexec

-- A partition added after the first step is indexed by the server.  One added
-- before it fails the last step, and asking again finishes.
\set ddl 'CREATE INDEX by_v ON p (v)'
CREATE TABLE steps AS SELECT * FROM idx_advice_rollout(:'ddl');
CREATE TABLE early PARTITION OF p FOR VALUES IN (5);
\set ECHO none
SELECT sql FROM steps WHERE step = 1 \gexec
CREATE TABLE late PARTITION OF p FOR VALUES IN (6);
SELECT sql FROM steps WHERE step > 1 ORDER BY step \gexec
\set ECHO all
SELECT outline(:'ddl');
:run
TABLE tree;
DROP INDEX by_v;
DROP TABLE early, late, bare, sub, steps;

-- A failed build is not attached, and its leftover is dropped first.
\set ddl 'CREATE UNIQUE INDEX once ON p (k, v)'
INSERT INTO p VALUES (9, 1), (9, 1);
:run
SELECT outline(:'ddl');

-- Attached by hand, it can only be rebuilt.
ALTER INDEX once ATTACH PARTITION rest_k_v_idx;
DELETE FROM rest;
SELECT outline(:'ddl');
:run
TABLE tree;
DROP INDEX once;

-- The one partition that lacked its index is dropped.
\set ddl 'CREATE INDEX by_v ON p (v)'
CREATE TABLE brief PARTITION OF p FOR VALUES IN (5);
\set ECHO none
SELECT sql FROM idx_advice_rollout(:'ddl') WHERE sql !~ 'brief_v_idx' \gexec
\set ECHO all
DROP TABLE brief;
:run
TABLE tree;
DROP INDEX by_v;

-- A partition's own index is taken over if it is the same, and only then.
CREATE INDEX same ON big (v);
CREATE INDEX reversed ON rest (v DESC);
SELECT outline('CREATE INDEX ON p (v)');
DROP INDEX same, reversed;

-- A cast of a column is not the column, and the server would not attach it.
CREATE INDEX as_varchar ON big ((note::varchar));
\set ddl 'CREATE INDEX by_note ON p (note)'
:run
TABLE tree;
DROP INDEX as_varchar, by_note;

-- Rollouts on one column, all planned before any is run, do not share names.
\set ECHO none
SELECT sql FROM unnest(ARRAY['a ON p (note)', 'b ON p (note DESC)', 'c ON p USING hash (note)',
    'd ON p (note text_pattern_ops)', 'e ON p (note) INCLUDE (v)']) tail,
    idx_advice_rollout('CREATE INDEX ' || tail) \gexec
\set ECHO all
TABLE tree;
DROP INDEX a, b, c, d, e;

-- A foreign partition, here added to a rollout that has begun, rules out attaching.
\set ddl 'CREATE INDEX by_v ON p (v)'
CREATE INDEX by_v ON ONLY p (v);
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE remote PARTITION OF p FOR VALUES IN (7) SERVER nowhere;
SELECT outline(:'ddl');

-- The last step does not build a new partition's index with writes blocked.
CREATE TABLE steps AS SELECT * FROM idx_advice_rollout(:'ddl');
CREATE TABLE late PARTITION OF p FOR VALUES IN (6);
\set ECHO none
SELECT sql FROM steps ORDER BY step \gexec
\set ECHO all
SELECT outline(:'ddl');
:run
TABLE tree;
SELECT outline('CREATE UNIQUE INDEX ON p (k)');
DROP FOREIGN TABLE remote;
SELECT outline('CREATE UNIQUE INDEX ON p (v)');
DROP INDEX by_v;

-- The same one level down.
CREATE TABLE mixed PARTITION OF p FOR VALUES IN (7, 8) PARTITION BY LIST (k);
CREATE FOREIGN TABLE remote PARTITION OF mixed FOR VALUES IN (7) SERVER nowhere;
CREATE TABLE near PARTITION OF mixed FOR VALUES IN (8);
:run
TABLE tree;

-- A dump restores such an index invalid, with valid parts.  They serve until their
-- successors are built, and stay if a build fails.
DROP INDEX by_v;
DROP TABLE late;
CREATE INDEX by_v ON ONLY p (v);
CREATE INDEX mixed_v ON ONLY mixed (v);
CREATE INDEX big_v ON big (v);
CREATE INDEX near_v ON near (v);
CREATE INDEX rest_v ON rest (v);
ALTER INDEX mixed_v ATTACH PARTITION near_v;
ALTER INDEX by_v ATTACH PARTITION big_v;
ALTER INDEX by_v ATTACH PARTITION mixed_v;
ALTER INDEX by_v ATTACH PARTITION rest_v;
SELECT outline(:'ddl');
\set ECHO none
SELECT sql FROM idx_advice_rollout(:'ddl') WHERE sql !~ '^CREATE.*rest' \gexec
\set ECHO all
SELECT to_regclass('rest_v');
SELECT sql AS last FROM idx_advice_rollout(:'ddl') WHERE sql ~ 'DROP' \gset
:run
TABLE tree;

-- Run twice, the step that replaces it leaves the new one alone.
\set ECHO none
:last;
\set ECHO all
TABLE tree;
DROP TABLE p;

-- The table's index may have the name that a part would get.
CREATE TABLE n (k int, x int) PARTITION BY LIST (k);
CREATE TABLE n1 PARTITION OF n DEFAULT;
SELECT outline('CREATE INDEX n1_x_idx ON n (x)');

-- Names that agree in the bytes that fit, and names that would end a quotation.
CREATE TABLE q (k int, "$$'; \" int, a_column_name_long_enough_to_be_cut_1 int,
                a_column_name_long_enough_to_be_cut_2 int) PARTITION BY LIST (k);
CREATE TABLE "ééééééééééééééééééééééééééééééé1" PARTITION OF q FOR VALUES IN (1);
CREATE TABLE "ééééééééééééééééééééééééééééééé2" PARTITION OF q FOR VALUES IN (2);
CREATE TABLE U&"$$ $q1$'\000A\\" PARTITION OF q FOR VALUES IN (3);
\set ECHO none
SELECT sql FROM pg_attribute, idx_advice_rollout(format('CREATE INDEX ON q (%I)', attname))
WHERE attrelid = 'q'::regclass AND attnum > 1 \gexec
\set ECHO all
TABLE tree;

SET client_min_messages = warning;
DROP SCHEMA roll, "Far Away" CASCADE;
DROP FOREIGN DATA WRAPPER nowhere CASCADE;
DROP EXTENSION pg_idxadvise;
