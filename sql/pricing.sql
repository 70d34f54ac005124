-- The plan that the planner would run decides, priced from a sample of the table.
\i sql/include/setup.sql

-- Account 1 is a tenth of the table, and went quiet long ago.  The planner takes its rows
-- to be spread through time, so an index on time alone would draw it into a long walk.
CREATE TABLE events WITH (autovacuum_enabled = off) AS
SELECT n AS id, CASE WHEN n <= 2800 THEN 1 ELSE 2 + n % 500 END AS account_id,
       CASE WHEN n <= 2800 THEN n ELSE 3000 + n * 1009 % 25211 END AS at,
       n * 7919 % 5003 AS a, n * 104729::bigint % 4999 AS b, 1 AS firm_id, n % 700 AS tag, repeat('.', 150) AS body
FROM generate_series(1, 28000) n;
CREATE INDEX ON events (account_id);
VACUUM ANALYZE events;
\set latest '''SELECT * FROM events ORDER BY at DESC LIMIT 10'''
\set quiet '''SELECT * FROM events WHERE account_id = 1 ORDER BY at DESC LIMIT 10'''

CREATE FUNCTION pages_of(statement text, VARIADIC indexes text[]) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    SET LOCAL pg_idxadvise.enabled = off;
    EXECUTE replace(array_to_string(indexes, ';'), 'CONCURRENTLY', '');
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || statement INTO plan;
    RAISE SQLSTATE 'UNDO2';
EXCEPTION WHEN SQLSTATE 'UNDO2' THEN
    RETURN (plan #>> '{0,Plan,Shared Hit Blocks}')::bigint + (plan #>> '{0,Plan,Shared Read Blocks}')::bigint;
END $$;

SELECT pages_of(:quiet, 'CREATE INDEX ON events (at)') > 5 * pages_of(:quiet, 'SELECT');

-- It wastes too few rows to be recorded for itself, but it is at risk: its companion is advised.
SET pg_idxadvise.min_rows = 10000;
CALL run(:latest, :quiet);
SELECT count(*) FROM idx_advice_statements;
SELECT index_columns, ready, needs, caveat FROM idx_advice() ORDER BY 1;
SELECT pages_of(:quiet, VARIADIC ARRAY(SELECT ddl FROM idx_advice())) <= pages_of(:quiet, 'SELECT');

-- Without a snapshot as new as the statement, the sample is copied row by row.  It is the same.
SELECT array_agg((ddl, est_speedup) ORDER BY ddl) AS by_pages FROM idx_advice() \gset
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT array_agg((ddl, est_speedup) ORDER BY ddl)::text = :'by_pages' FROM idx_advice();
COMMIT;

-- With room for one index, it does without.
SELECT count(*) FROM idx_advice(1);
RESET pg_idxadvise.min_rows;

-- A cursor written with OR stays a filter, so the promise is no more than the build gives.
\set cursor '''SELECT * FROM events WHERE a > 10 OR (a = 10 AND id > 9) ORDER BY a, id LIMIT 10'''
CALL forget();
CALL run(:cursor);
SELECT est_speedup * pages_of(:cursor, ddl) / pages_of(:cursor, 'SELECT') BETWEEN 0.5 AND 2 FROM idx_advice();

-- Deep into the table, the walk would touch more pages than today's scan.
SELECT advise('SELECT * FROM events WHERE a > 2500 OR (a = 2500 AND id > 9) ORDER BY a, id LIMIT 10');

-- The indexes for the arms of an OR work only together, and say so.
CALL forget();
CALL run('SELECT * FROM events WHERE a = 7 OR b = 7');
SELECT index_columns, needs, est_own_pages > 0 FROM idx_advice() ORDER BY 1;

-- An expression has few values here, so the sort key after it stays.  A key with one value never leads.
SELECT advise('SELECT * FROM events WHERE tag % 7 = 3 ORDER BY b LIMIT 5');
SELECT advise('SELECT * FROM events WHERE firm_id = 1 AND a = 7');

-- Nearly all rows tie on the first sort key, and a join under the sort runs for each of them.
CREATE TABLE cards WITH (autovacuum_enabled = off) AS
SELECT n AS id, n / 1500 AS batch, CASE n % 97 WHEN 0 THEN n ELSE 0 END AS rank, repeat('.', 150) AS body
FROM generate_series(1, 28000) n;
CREATE TABLE labels WITH (autovacuum_enabled = off) AS
SELECT n * 7919 % 28000 AS card_id, repeat('.', 100) AS body FROM generate_series(1, 28000, 2) n;
CREATE INDEX ON labels (card_id);
VACUUM ANALYZE cards, labels;
\set labelled '''SELECT * FROM cards WHERE batch = 7 AND EXISTS (SELECT FROM labels WHERE card_id = id) ORDER BY rank, random() LIMIT 5'''
CALL forget();
CALL run(:labelled, 'SELECT * FROM cards WHERE batch = 7 AND rank = 10670');
SELECT pages_of(:labelled, 'CREATE INDEX ON cards (batch, rank)') > 3 * pages_of(:labelled, 'SELECT');
SELECT brief(ddl), pages_of(:labelled, ddl) < pages_of(:labelled, 'SELECT') FROM idx_advice();

-- Under FOR UPDATE a sort of ties reads 32 rows to return one, so the last key is worth having.
SELECT advise(VARIADIC array_fill('SELECT * FROM events ORDER BY at, id LIMIT 1 FOR UPDATE'::text, ARRAY[3]));

-- Once the small side has its index, the other table's own quals add nothing.
CREATE TABLE accounts AS SELECT n AS id, n AS code, repeat('.', 200) AS notes FROM generate_series(1, 20000) n;
ALTER TABLE accounts ADD PRIMARY KEY (id);
VACUUM ANALYZE accounts;
SELECT advise('SELECT * FROM accounts c JOIN events e ON e.account_id = c.id WHERE c.code = 77 AND e.tag < 100');

-- ANALYZE is suggested only where the statistics are stale.
CREATE TABLE tasks WITH (autovacuum_enabled = off) AS
SELECT n AS id, 0 AS state, repeat('.', 200) AS notes FROM generate_series(1, 5000) n;
CREATE INDEX ON tasks (state);
ANALYZE tasks;
TRUNCATE tasks;
INSERT INTO tasks SELECT n, (n > 5)::int, repeat('.', 200) FROM generate_series(1, 20000) n;
CALL run('TABLE tasks'); -- from PostgreSQL 19, the first read of new rows touches more pages
CALL forget();
CALL run('SELECT * FROM tasks WHERE state = 0');
SELECT verdict, detail ~ 'stale statistics.*kind analyze' FROM idx_advice_why();
ANALYZE tasks;
CALL forget();
SET enable_indexscan = off;
SET enable_bitmapscan = off;
CALL run('SELECT * FROM tasks WHERE state = 0');
RESET enable_indexscan;
RESET enable_bitmapscan;
SELECT verdict, detail ~ 'stale statistics.*kind analyze' FROM idx_advice_why();

-- A window that must count its rows reads them all, whatever the LIMIT.  In an index's order that hurts.
\set lowest '''SELECT * FROM events ORDER BY b LIMIT 10'''
\set ranked '''SELECT *, percent_rank() OVER (ORDER BY b) FROM events ORDER BY b LIMIT 10'''
SET work_mem = '64MB';
SELECT pages_of(:ranked, 'CREATE INDEX ON events (b)') > 5 * pages_of(:ranked, 'SELECT');
CALL forget();
CALL run(:lowest, :ranked, :ranked, :ranked);
SELECT count(*) FROM idx_advice() WHERE ready;

-- The plan is priced after the planner has removed joins.
SELECT advise('SELECT e.* FROM events e LEFT JOIN accounts c ON c.id = e.a LEFT JOIN accounts d ON d.id = e.b WHERE e.a = 7');

-- A subquery that gives a join its key runs for each row.
\set keyed '''SELECT * FROM accounts c JOIN accounts d ON d.id = (SELECT sum(id) FROM events WHERE a = c.id) WHERE c.id < 4'''
CALL forget();
CALL run(:keyed);
SELECT brief(ddl), est_speedup * pages_of(:keyed, ddl) / pages_of(:keyed, 'SELECT') BETWEEN 0.3 AND 2 FROM idx_advice();

-- A lookup searches every partition, unless the join gives it the partition's key.
CREATE TABLE visits (day date, account_id int, notes text) PARTITION BY RANGE (day);
DO $$ BEGIN
    FOR n IN 0 .. 19 LOOP
        EXECUTE format('CREATE TABLE visits_%s PARTITION OF visits FOR VALUES FROM (%L) TO (%L)',
                       n, date '2020-01-01' + n, date '2020-01-02' + n);
    END LOOP;
END $$;
INSERT INTO visits SELECT date '2020-01-01' + n % 20, n, repeat('.', 400) FROM generate_series(1, 28000) n;
VACUUM ANALYZE visits;
\set visited '''SELECT * FROM accounts c JOIN visits v ON v.account_id = c.id WHERE c.id < 3 AND day < current_date'''
CALL forget();
CALL run(:visited);
SELECT brief(ddl), est_speedup * pages_of(:visited, ddl) / pages_of(:visited, 'SELECT') BETWEEN 0.3 AND 2 FROM idx_advice();

-- An index that is ready claims nothing for a statement that would need a lower random_page_cost.
CREATE TABLE readings AS
SELECT n AS id, n % 20 AS probe, n * 7919 % 20011 AS taken, repeat('.', 300) AS notes FROM generate_series(1, 20000) n;
VACUUM ANALYZE readings;
SET work_mem = '64MB';
CALL forget();
CALL run('SELECT * FROM readings WHERE taken = 7',
         'WITH sorted AS MATERIALIZED (SELECT * FROM readings ORDER BY taken) SELECT * FROM sorted LIMIT 1');
SELECT ready, calls, cardinality(statements), substring(caveat FROM '^for some statements') FROM idx_advice();
SELECT verdict FROM idx_advice_why() ORDER BY 1;

-- The pages that parallel workers read as they start go with the workers.
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
CALL forget();
SELECT taken FROM readings WHERE probe = 7 ORDER BY taken LIMIT 1;
SELECT est_speedup > 50 FROM idx_advice();
COMMIT;

\i sql/include/teardown.sql
