-- Advises 300 and then 3,000 distinct statements on one table of 40 columns.  Ten
-- times the evidence must not take much more than ten times as long, and must not
-- give worse advice: both sets of indexes are built, and meet all 3,000 statements.

SET client_min_messages = warning;
SET max_parallel_workers_per_gather = 0;

-- The columns have from 4 to some 7,000 values, in no order.
SELECT format('CREATE TABLE t1 AS SELECT n AS id, %s FROM generate_series(1, 20000) n',
              string_agg(format('abs(hashint4(n * 64 + %s) %% %s) AS c%1$s', c, round(4 * 1.22 ^ (c - 1))), ', '))
FROM generate_series(1, 39) c \gexec
ALTER TABLE t1 ADD PRIMARY KEY (id);
SELECT pg_stat_force_next_flush() \gset
VACUUM (FREEZE, ANALYZE) t1;

-- The first 300, which have choice 1, are a random tenth.
CREATE TABLE statements AS
WITH shapes (shape) AS (VALUES
    ('SELECT id, c%2$s FROM t1 WHERE c%1$s = 3'),
    ('SELECT * FROM t1 WHERE c%s = 3 AND c%s = 2'),
    ('SELECT * FROM t1 WHERE c%s = 3 AND c%s < 2'),
    ('SELECT * FROM t1 WHERE c%s = 3 ORDER BY c%s DESC LIMIT 10'),
    ('SELECT count(*) FROM t1 WHERE c%s IN (1, 3) AND c%s > 2'))
SELECT sql, 1 + (row_number() OVER (ORDER BY md5(sql)) - 1) / 300 AS choice
FROM shapes, generate_series(1, 39) x, generate_series(1, 39) y, format(shape, x, y) sql
WHERE x <> y ORDER BY md5(sql) LIMIT 3000;

CREATE TABLE timings (statements int, task text, ms numeric, outcome text);
CREATE TABLE advice (statements int, ddl text);
CREATE EXTENSION pg_idxadvise;

\set choices 1
\ir scaling_round.sql
INSERT INTO advice SELECT :statements, ddl FROM idx_advice() WHERE ready;
\set choices 10
\ir scaling_round.sql
INSERT INTO advice SELECT :statements, ddl FROM idx_advice() WHERE ready;

-- Builds the advice from so many statements, runs all of them, and rolls back.
CREATE FUNCTION try_advice(evidence int, OUT indexes int, OUT bytes bigint, OUT pages bigint)
LANGUAGE plpgsql SET pg_idxadvise.enabled = off SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    command text;
    plan jsonb;
BEGIN
    indexes := 0;
    pages := 0;
    FOR command IN SELECT ddl FROM advice WHERE statements = evidence LOOP
        EXECUTE replace(command, ' CONCURRENTLY', '');
        indexes := indexes + 1;
    END LOOP;
    bytes := pg_indexes_size('t1') - pg_relation_size('t1_pkey');
    FOR command IN SELECT sql FROM statements LOOP
        EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || command INTO plan;
        pages := pages + (plan #> '{0,Plan,Shared Hit Blocks}')::bigint + (plan #> '{0,Plan,Shared Read Blocks}')::bigint;
    END LOOP;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;

CREATE TABLE best AS
SELECT * FROM (SELECT statements, min(outcome) FILTER (WHERE task = 'record') AS recorded,
                      min(ms) FILTER (WHERE task = 'advice') AS ms
               FROM timings GROUP BY statements) times, try_advice(statements);

SELECT statements, recorded, round(ms) AS "idx_advice() ms", indexes, pg_size_pretty(bytes) AS size,
       pages AS "pages of all 3,000"
FROM best ORDER BY statements;

SELECT ratio, round(measured, 2) AS measured, "at most"
FROM best few JOIN best many ON many.statements > few.statements,
     LATERAL (VALUES ('idx_advice(), 3,000 statements on one table to 300', many.ms / few.ms, 12),
                     ('Pages left by the advice from 3,000 to that from 300', many.pages::numeric / few.pages, 1))
         ratios (ratio, measured, "at most");
