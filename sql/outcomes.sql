-- What real traffic shows of an index, and how old evidence fades.
\i sql/include/setup.sql
SET max_parallel_workers_per_gather = 0;

-- The jobs of queue 0 are the last, which the planner cannot know.
CREATE TABLE jobs AS
SELECT n AS id, n * 7 % 2000 AS owner, CASE WHEN n > 19000 THEN 0 ELSE 1 + n % 19 END AS queue,
       n AS due, n * 13 % 3000 AS c1, n * 17 % 3000 AS c2, repeat('.', 200) AS payload
FROM generate_series(1, 20000) n;
ALTER TABLE jobs ADD PRIMARY KEY (id);
CREATE INDEX ON jobs (queue);
VACUUM ANALYZE jobs;

CREATE PROCEDURE repeat(times int, statement text) LANGUAGE plpgsql AS $$
BEGIN
    FOR n IN 1 .. times LOOP
        EXECUTE replace(statement, '&', n::text);
    END LOOP;
END $$;
CREATE VIEW outcomes AS
SELECT index_name, query, status, index_used, calls_before, calls_after, index_status, index_state
FROM idx_advice_outcomes() ORDER BY 1, 2;
\set by_owner 'SELECT * FROM jobs WHERE owner = &'
\set next_job 'SELECT * FROM jobs WHERE queue = 0 ORDER BY due LIMIT 1'
CALL forget();

-- An index is not_run until its statement runs, whoever built it.  Then all calls count.
CALL repeat(4, :'by_owner');
TABLE outcomes;
CREATE INDEX by_owner ON jobs (owner);
TABLE outcomes;
SELECT pages_after, ms_after, first_seen, drop_ddl FROM idx_advice_outcomes();
CALL repeat(3, :'by_owner');
TABLE outcomes;
SELECT round(pages_before) = (SELECT relpages FROM pg_class WHERE oid = 'jobs'::regclass),
       pages_after BETWEEN 10 AND 15, pages_saved > 1500, ms_after > 0,
       statement_id = (SELECT statement_id FROM idx_advice_statements), indexrelid::regclass, ddl
FROM idx_advice_outcomes();

-- A new name changes nothing.  An index that helped and is gone has vanished, and is advised again.
ALTER INDEX by_owner RENAME TO of_owner;
CALL repeat(1, :'by_owner');
TABLE outcomes;
DROP INDEX of_owner;
SELECT index_state, ddl LIKE '%(owner)', drop_ddl FROM idx_advice_outcomes();
SELECT index_columns FROM idx_advice();

-- Not if another has taken its place.
CREATE INDEX wider ON jobs (owner, due);
CALL repeat(3, :'by_owner');
SELECT index_name, index_state FROM outcomes;
DROP INDEX wider;

-- Statements that differ in one digit are told apart, and each index answers for its own.
CALL forget();
CALL repeat(3, 'SELECT * FROM jobs WHERE c1 = &');
CALL repeat(5, 'SELECT * FROM jobs WHERE c2 = &');
CREATE INDEX by_c1 ON jobs (c1);
CREATE INDEX by_c2 ON jobs (c2);
CALL repeat(3, 'SELECT * FROM jobs WHERE c1 = &');
CALL repeat(5, 'SELECT * FROM jobs WHERE c2 = &');
TABLE outcomes;
DROP INDEX by_c1, by_c2;

-- So are those that differ in one sign, after a comment with an apostrophe.
CALL forget();
CALL repeat(2, E'SELECT id -- the job''s\nFROM jobs WHERE c1 = & AND due != 0');
CALL repeat(3, E'SELECT id -- the job''s\nFROM jobs WHERE c1 = & AND due = 0');
CREATE INDEX by_c1 ON jobs (c1);
TABLE outcomes;
DROP INDEX by_c1;

-- An index does not answer for what another's drop costs.
CREATE INDEX by_c1 ON jobs (c1);
CALL forget();
\set both 'SELECT * FROM jobs WHERE c1 = & AND owner < 20'
CALL repeat(3, :'both');
CALL repeat(1, :'by_owner');
CREATE INDEX by_owner ON jobs (owner);
DROP INDEX by_c1;
CALL repeat(9, :'both');
SELECT count(*) FROM outcomes WHERE status = 'slower';
DROP INDEX by_owner;

-- An index that is rolled back leaves no measure, even of a statement that does not search it.
CALL forget();
CALL repeat(1, :'by_owner');
BEGIN;
CREATE INDEX by_owner ON jobs (owner);
CALL repeat(1, 'SELECT * FROM jobs WHERE c1 = &');
ROLLBACK;
CREATE INDEX by_owner ON jobs (owner);
SELECT DISTINCT first_seen IS NULL FROM idx_advice_outcomes();
DROP INDEX by_owner;

-- The calls before include those that wasted nothing, so an idle index gets no credit.
CALL forget();
CALL repeat(1, 'SELECT * FROM jobs WHERE due = 20000 LIMIT 1');
CALL repeat(9, 'SELECT * FROM jobs WHERE due = & LIMIT 1');
CREATE INDEX idle ON jobs (c1);
CALL repeat(9, 'SELECT * FROM jobs WHERE due = & LIMIT 1');
TABLE outcomes;
SELECT pages_before BETWEEN 55 AND 75, pages_saved FROM idx_advice_outcomes();
DROP INDEX idle;

-- An index that draws a statement to a worse plan does harm.  Once dropped, it is not advised.
CALL forget();
SET random_page_cost = 1.1;
CALL repeat(2, :'next_job');
CALL repeat(1, 'SELECT * FROM jobs WHERE due = &');
CREATE INDEX by_due ON jobs (due);
CALL repeat(60, :'next_job');
CALL repeat(1, 'SELECT * FROM jobs WHERE due = &');
SELECT query, status, index_status, pages_saved < 0 FROM idx_advice_outcomes();
DROP INDEX by_due;
SELECT DISTINCT index_state FROM outcomes;
SELECT verdict, detail FROM idx_advice_why() WHERE query LIKE '%due = %';

-- A loss that begins with a later index is not the earlier one's, though the plan searches both.
CREATE TABLE owners AS SELECT n AS id, repeat('.', 200) AS notes FROM generate_series(0, 3999) n;
VACUUM ANALYZE owners;
\set next_owner 'SELECT (SELECT notes FROM owners WHERE id = &), * FROM jobs WHERE queue = 0 ORDER BY due LIMIT 1'
CALL repeat(3, :'next_owner');
CREATE INDEX owners_by_id ON owners (id);
CALL repeat(3, :'next_owner');
CREATE INDEX by_due ON jobs (due);
CALL repeat(3, :'next_owner');
SELECT index_name, status FROM outcomes WHERE query ~ 'owners';
DROP INDEX by_due;
DROP TABLE owners;

-- A role sees only its own statements, and measures stay out of exports and imports.
CREATE ROLE regress_outsider;
SET ROLE regress_outsider;
SELECT count(*) FROM public.idx_advice_outcomes();
RESET ROLE;
GRANT pg_read_all_stats TO regress_outsider;
SET ROLE regress_outsider;
SELECT count(*) FROM public.idx_advice_outcomes();
RESET ROLE;
DROP ROLE regress_outsider;
SELECT idx_advice_export() ? 'measures';
CALL forget();
SELECT idx_advice_import('{"format": 1, "records": [], "measures": [{"id": 1, "database": "d", "calls": 1,
  "measure": {"harmful": true, "tables": [{"schema": "app", "name": "jobs", "indexes": [
    {"id": 1, "name": "i", "ddl": "CREATE INDEX i ON app.jobs (due)"}]}]}}]}');
CALL repeat(1, 'SELECT * FROM jobs WHERE due = &');
SELECT index_columns FROM idx_advice();

-- The cost to writes does not condemn an index whose own statement has yet to run.
CALL forget();
CREATE TABLE log AS SELECT n AS id FROM generate_series(1, 20000) n;
ANALYZE log;
\set write 'INSERT INTO log SELECT generate_series(1, 500)'
CALL repeat(1, 'SELECT * FROM log WHERE id = 9000');
CALL repeat(2, :'write');
CREATE INDEX by_id ON log (id);
CALL repeat(3, :'write');
TABLE outcomes;

-- An update's loss goes to the index on the column that it assigns.
CALL forget();
CREATE TABLE counters (id int PRIMARY KEY, hits int, owner int, note text) WITH (fillfactor = 40);
INSERT INTO counters SELECT n, n, n, md5(n::text) FROM generate_series(1, 6000) n;
ANALYZE counters;
\set count 'UPDATE counters SET hits = hits + 1 WHERE id BETWEEN & * 30 AND & * 30 + 30'
\set by_hits 'SELECT * FROM counters WHERE hits = &'
\set nightly 'SELECT * FROM counters WHERE owner = &'
CREATE VIEW verdicts AS SELECT DISTINCT index_name, index_status FROM idx_advice_outcomes() ORDER BY 1;
CALL repeat(2, :'count');
CALL repeat(2, :'by_hits');
CALL repeat(100, :'nightly');
CREATE INDEX of_hits ON counters (hits);
CREATE INDEX of_owner ON counters (owner);
CALL repeat(1, :'by_hits');
SELECT index_name, status FROM outcomes WHERE query LIKE 'update%';
CALL repeat(30, :'count');
SELECT index_name, status FROM outcomes WHERE query LIKE 'update%';

-- It decides nothing while a statement that has yet to run may make up for it,
TABLE verdicts;
CALL repeat(1, :'nightly');
ALTER INDEX of_owner SET (fillfactor = 80);
TABLE verdicts;
-- or one that is new and searches the index.
CALL repeat(100, 'SELECT note FROM counters WHERE hits = &');
TABLE verdicts;

-- Of a larger batch, the index answers only for what it adds to each row.
CALL forget();
DROP INDEX of_hits, of_owner;
\set batch 'INSERT INTO counters SELECT n, n, n FROM generate_series(& * 10000, & * 10000 + size) n'
CALL repeat(1, :'nightly');
CALL repeat(2, replace(:'batch', 'size', '0'));
CREATE INDEX of_owner ON counters (owner);
CALL repeat(3, replace(replace(:'batch', 'size', '300'), '10000', '100000'));
SELECT -pages_saved / calls_after / 301 BETWEEN 0 AND 2.5, pages_after / 301 > 4
FROM idx_advice_outcomes() WHERE query LIKE 'insert%';

-- A refresh runs as the view's owner, who must not see the other statements of its script.
CALL forget();
CREATE MATERIALIZED VIEW few AS SELECT id FROM jobs WHERE c2 = 7 WITH NO DATA;
SET application_name = 'secret' \; CREATE VIEW secret AS SELECT 1 \; REFRESH MATERIALIZED VIEW few;
CREATE INDEX by_c2 ON jobs (c2);
SELECT count(*), count(*) FILTER (WHERE query LIKE '%secret%') FROM idx_advice_statements;
SELECT count(*) FROM outcomes WHERE query ~ 'secret|application';

-- Partitions count as their table, and a prepared statement that is sampled keeps its figures.
CALL forget();
CREATE TABLE parts (part int, id int) PARTITION BY LIST (part);
CREATE TABLE part_0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE part_1 PARTITION OF parts FOR VALUES IN (1);
INSERT INTO parts SELECT n % 2, n FROM generate_series(1, 20000) n;
VACUUM ANALYZE parts;
PREPARE one (int) AS SELECT * FROM parts WHERE id = $1;
CALL repeat(3, 'EXECUTE one(&)');
CREATE INDEX parts_by_id ON parts (id);
CALL repeat(500, 'EXECUTE one(&)');
SELECT table_name, index_name, status, calls_after BETWEEN 470 AND 500, round(pages_after), ddl
FROM idx_advice_outcomes();

-- The calls on a partition with an index of its own are not compared with those on another.
DROP INDEX parts_by_id;
CREATE INDEX ON part_1 (id);
CALL forget();
CALL repeat(3, 'SELECT * FROM parts WHERE part = 0 AND id = &');
CALL repeat(3, 'SELECT * FROM parts WHERE part = 1 AND id = &');
SELECT count(*) FROM idx_advice_outcomes();

-- Evidence that was last seen 40 days ago is in the views, and in no advice.
CALL forget();
CALL repeat(100, :'by_owner');
SELECT r AS record FROM jsonb_array_elements(idx_advice_export() -> 'records') r WHERE r ? 'statement' \gset
SELECT sum(calls::int) FROM jsonb_array_elements_text(:'record'::jsonb -> 'daily_calls') calls;
CREATE FUNCTION days_ago(days int) RETURNS bigint
RETURN extract(epoch FROM now() - timestamptz '2000-01-01 UTC') * 1000000 - days * 86400000000;
CREATE FUNCTION import_aged(record jsonb, changes jsonb) RETURNS bigint BEGIN ATOMIC
    SELECT idx_advice_reset();
    SELECT idx_advice_import(jsonb_build_object('format', 1, 'records',
        jsonb_build_array(record - 'daily_calls' - 'last_day' || changes)));
END;
SELECT import_aged(:'record', jsonb_build_object('first_seen', days_ago(50), 'last_seen', days_ago(40)));
SELECT (SELECT calls FROM idx_advice_statements), (SELECT calls FROM idx_advice());
SET pg_idxadvise.max_age = 0;
SELECT calls FROM idx_advice();
RESET pg_idxadvise.max_age;

-- Of a statement that still runs, the calls of the period count: by day, or else evenly spread.
SELECT import_aged(:'record', jsonb_build_object('first_seen', days_ago(59), 'last_seen', days_ago(0),
    'last_day', days_ago(0) / 86400000000, 'daily_calls', '[2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 20]'::jsonb));
SELECT calls, rows_removed FROM idx_advice();
SET pg_idxadvise.max_age = '7d';
SELECT calls, rows_removed FROM idx_advice();
RESET pg_idxadvise.max_age;
SELECT import_aged(:'record', jsonb_build_object('first_seen', days_ago(59), 'last_seen', days_ago(0)));
SELECT calls FROM idx_advice();

\i sql/include/teardown.sql
