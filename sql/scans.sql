-- What is recorded of a scan, and what tells one scan from another.
\i sql/include/setup.sql
CREATE TABLE things AS
SELECT n AS id, n % 500 AS kind, md5(n::text) AS code, n % 1000 = 0 AS rare, point(n, n) AS place
FROM generate_series(1, 5000) n;
ANALYZE things;
CREATE FUNCTION scans(VARIADIC statements text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    CALL forget();
    CALL run(VARIADIC statements);
    RETURN QUERY SELECT concat_ws(' ', nullif(conditions, ''), 'by ' || order_by) || ': ' || loops
                 FROM idx_advice_scans ORDER BY 1;
END $$;
CREATE FUNCTION exported(path jsonpath) RETURNS jsonb
RETURN jsonb_path_query_array(idx_advice_export(), path);

-- Scans of one statement differ in any function, test or direction, but not in their values.
SELECT scans($$SELECT FROM things WHERE lower(code) = 'a' UNION ALL SELECT FROM things WHERE upper(code) = 'a'
               UNION ALL SELECT FROM things WHERE upper(code) = 'b'$$);
SELECT scans('SELECT FROM things WHERE rare IS TRUE AND id < 0', 'SELECT FROM things WHERE rare IS FALSE AND id < 0');
SELECT scans('SELECT FROM things WHERE code IS NULL AND id < 0
              UNION ALL SELECT FROM things WHERE code IS NOT NULL AND id < 0');
SELECT scans('SELECT FROM things WHERE least(id, kind) = 7 UNION ALL SELECT FROM things WHERE greatest(id, kind) = 7');
SELECT scans($$SELECT FROM things WHERE code = 'a' UNION ALL SELECT FROM things WHERE code = 'a' COLLATE "C"$$);
SELECT scans('(SELECT id FROM things ORDER BY id LIMIT 1) UNION ALL (SELECT id FROM things ORDER BY id DESC LIMIT 1)');
SELECT scans('SELECT FROM things WHERE kind IN (1)', 'SELECT FROM things WHERE kind IN (1, 2)');

-- Of too many scans, those that waste most are kept.
SELECT count(*), count(*) FILTER (WHERE scans ~ 'kind') AS of_the_least_wasteful
FROM scans('SELECT FROM things WHERE kind < 100' || (
    SELECT string_agg(format(' UNION ALL SELECT FROM things WHERE code || %L = %L', n, ''), '')
    FROM generate_series(1, 64) n));

-- A statement keeps the comments that it came with.
SELECT scans('SELECT FROM things WHERE kind = 1 /* one */', 'SELECT FROM things WHERE kind = 1 /* two */');
SELECT callers FROM idx_advice_statements;

-- A scan has its partial index's condition, and as much of its order as was asked for.
SET enable_seqscan = off;
SET enable_bitmapscan = off;
CREATE INDEX by_id ON things (id, kind) WHERE NOT rare;
SELECT scans($$SELECT * FROM things WHERE NOT rare AND code = '' ORDER BY id LIMIT 1$$);

-- An index scan starts itself again to compute its keys, and that is no loop.
SELECT scans('SELECT FROM things WHERE NOT rare AND id > (SELECT 0) AND kind + 0 = 7');
DROP INDEX by_id;

-- A later key's condition wastes the entries of the leaves, however often the index is searched.
CREATE TABLE grid AS SELECT n % 50 AS x, n % 7 AS y, n AS z FROM generate_series(1, 5000) n;
CREATE INDEX ON grid (x, y, z);
VACUUM ANALYZE grid;
CALL forget();
CALL run('SELECT FROM grid WHERE x = ANY (ARRAY(SELECT generate_series(0, 49))) AND z = 7',
         'SELECT FROM grid WHERE y = 3 AND z = 7');
SELECT rows_kept + rows_removed BETWEEN 1000 AND 5000 FROM idx_advice_scans;
RESET enable_seqscan;
RESET enable_bitmapscan;

-- A lookup by a value that has no equality gives the other side no condition.
CREATE TABLE areas AS SELECT box(point(-n, -n), point(-n, -n)) AS area FROM generate_series(1, 5000) n;
CREATE INDEX ON areas USING gist (area);
ANALYZE areas;
SELECT scans('SELECT FROM things JOIN areas ON area && box(place, place) WHERE kind < 499');

-- A join's condition reaches a scan through a subquery that stays in the plan.
CREATE VIEW guarded WITH (security_barrier) AS SELECT id, kind FROM things WHERE id > 0;
SELECT scans('SELECT FROM guarded JOIN (VALUES (1), (2)) wanted (kind) USING (kind) WHERE id::text <> $$0$$');

-- A statement that is not run counts a subplan once for each row.
SELECT index_columns, reason
FROM idx_advice_for('SELECT (SELECT sum(id) FROM things WHERE kind = n) FROM generate_series(1, 10) n');

-- A large parameter is not even read.
CREATE TABLE blobs (body text);
ALTER TABLE blobs ALTER body SET STORAGE EXTERNAL;
INSERT INTO blobs VALUES (repeat('x', 40000));
SELECT reltoastrelid AS toast FROM pg_class WHERE oid = 'blobs'::regclass \gset
CALL forget();
BEGIN;
SET LOCAL plan_cache_mode = force_generic_plan;
SELECT pg_stat_get_xact_blocks_fetched(:toast) AS before \gset
DO $$
DECLARE
    large text := body FROM blobs;
BEGIN
    PERFORM FROM things WHERE kind = 7 AND large IS NOT NULL;
END $$;
SELECT pg_stat_get_xact_blocks_fetched(:toast) - :before;
COMMIT;
SELECT conditions FROM idx_advice_scans;

-- Row security is that of the table that was named, for the role that it is read as.
CREATE ROLE regress_reader;
GRANT USAGE ON SCHEMA app TO regress_reader;
CREATE TABLE parted (id int, code text) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF parted DEFAULT;
CREATE TABLE parent (id int, code text);
CREATE TABLE child () INHERITS (parent);
INSERT INTO parted SELECT id, code FROM things;
INSERT INTO child SELECT id, code FROM things;
ALTER TABLE parted ENABLE ROW LEVEL SECURITY;
ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
CREATE POLICY everyone ON parted USING (id > 0);
CREATE POLICY everyone ON parent USING (id > 0);
CREATE VIEW as_owner AS TABLE parted;
GRANT SELECT ON parted, part, parent, as_owner TO regress_reader;
CREATE FUNCTION obstacles(source text) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    CALL forget();
    CALL run('SET ROLE regress_reader', format($q$SELECT FROM %I WHERE lower(code) = 'a'$q$, source));
    RETURN exported('$.records.statement.scans.terms.obstacle');
END $$;
SELECT source, obstacles(source) FROM unnest('{parted,part,as_owner,parent}'::text[]) source;

-- An index can search a policy's own condition, leakproof or not.
CREATE INDEX ON parted (lower(code));
ALTER POLICY everyone ON parted USING (lower(code) > '0');
SET enable_seqscan = off;
SELECT obstacles('parted'), exported('$.records.statement.scans.terms ? (@.indexed == true).kind');
RESET enable_seqscan;
DROP OWNED BY regress_reader;
DROP ROLE regress_reader;

\i sql/include/teardown.sql
