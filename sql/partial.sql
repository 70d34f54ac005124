-- Partial indexes: only for a few rows of a large table, and only where any plan can prove them.
\i sql/include/setup.sql

-- The target makes ANALYZE read all 90,000 rows.
SET default_statistics_target = 300;
CREATE TYPE state AS ENUM ('queued', 'failed', 'done');
CREATE TABLE jobs WITH (autovacuum_enabled = off) AS
SELECT n * 7919 % 18013 AS owner_id, n * 13 % 40 AS queue_id, n * 4999 % 90001 AS cost,
       (CASE n % 499 WHEN 0 THEN 'queued' WHEN 1 THEN 'failed' ELSE 'done' END)::state AS state,
       CASE n % 499 WHEN 2 THEN 'held' ELSE 'free' END AS status, n % 499 = 3 AS urgent,
       CASE WHEN n % 499 <> 4 THEN date '2020-01-01' + n % 1000 END AS finished_on,
       CASE WHEN n % 499 = 5 THEN n END AS error
FROM generate_series(1, 90000) n;
VACUUM ANALYZE jobs;

-- A few rows that a flag or a status marks.
SELECT advise('SELECT * FROM jobs WHERE finished_on IS NULL ORDER BY cost LIMIT 5');
SELECT advise('SELECT * FROM jobs WHERE error IS NOT NULL ORDER BY cost LIMIT 5');
SELECT advise('SELECT * FROM jobs WHERE urgent ORDER BY cost LIMIT 5');
SELECT advise($$SELECT * FROM jobs WHERE state = 'queued' ORDER BY cost LIMIT 5$$);
SELECT advise($$SELECT * FROM jobs WHERE state IN ('queued', 'failed') ORDER BY cost LIMIT 5$$);
SELECT advise($$SELECT * FROM jobs WHERE state <> 'done' ORDER BY cost LIMIT 5$$);
SELECT advise($$SELECT * FROM jobs WHERE status = 'held' ORDER BY cost LIMIT 5$$);

-- A range of an enum's states, but not of numbers.
SELECT advise($$SELECT * FROM jobs WHERE state < 'done' ORDER BY cost LIMIT 5$$);
SELECT advise($$SELECT * FROM jobs WHERE state BETWEEN 'queued' AND 'failed' ORDER BY cost LIMIT 5$$);
SELECT advise('SELECT * FROM jobs WHERE owner_id < 10 ORDER BY cost LIMIT 5');

-- Two columns that are compared.  An operator from outside pg_catalog keeps its schema.
SELECT advise('SELECT * FROM jobs WHERE cost < queue_id ORDER BY owner_id LIMIT 5');
CREATE EXTENSION citext;
CREATE TABLE mails AS
SELECT n AS id, ('a' || n)::citext AS sender, ('A' || n + sign(n % 500))::citext AS recipient, repeat('.', 100) AS body
FROM generate_series(1, 10000) n;
VACUUM ANALYZE mails;
SELECT advise('SELECT * FROM mails WHERE sender = recipient ORDER BY id LIMIT 5');

-- Not one with a string that is searched for.
SELECT advise($$SELECT * FROM mails WHERE body = md5('secret' || body)$$);

-- Not one that fails on a row which the statement's other conditions keep from it.
SELECT advise('SELECT * FROM mails WHERE id < 2000 AND id * 1000000 < id');

-- A state that came after the last ANALYZE is not rare for being missing from the statistics.
CREATE TABLE entries WITH (autovacuum_enabled = off) AS
SELECT 'b' || n % 3 AS batch, n % 4001 AS customer, repeat('.', 30) AS notes FROM generate_series(1, 40000) n;
ANALYZE entries;
INSERT INTO entries SELECT 'today', n % 4001, repeat('.', 30) FROM generate_series(1, 60000) n;
CALL run('TABLE entries'); -- from PostgreSQL 19, the first read of new rows touches more pages
SELECT advise($$SELECT * FROM entries WHERE batch = 'today' AND customer = 7$$);

-- In a small table too, only a predicate can find the rows that are not in a state.
CREATE TABLE few AS SELECT state, cost, repeat('.', 100) AS notes FROM jobs LIMIT 10000;
VACUUM ANALYZE few;
SELECT advise($$SELECT * FROM few WHERE state <> 'done' ORDER BY cost LIMIT 5$$);

-- A boolean's other tests, where the nulls count too.
CREATE TABLE checks AS
SELECT cost, CASE cost % 499 WHEN 0 THEN false WHEN 1 THEN NULL ELSE true END AS passed,
       repeat('.', 100) AS notes
FROM jobs LIMIT 10000;
VACUUM ANALYZE checks;
SELECT test, advise('SELECT * FROM checks WHERE ' || test || ' ORDER BY cost LIMIT 5')
FROM unnest(ARRAY['NOT passed', 'passed = false', 'passed IS FALSE', 'passed IS NOT TRUE']) test;
SELECT advise('SELECT * FROM checks WHERE passed IS UNKNOWN');

-- No comparison finds a null.
SELECT advise('SELECT * FROM jobs WHERE error = 504');

-- Not for a predicate that nearly all rows pass, a value that varies, or a parameter.
SELECT advise('SELECT * FROM jobs WHERE owner_id = 7 AND error IS NULL');
SELECT advise($$SELECT * FROM jobs WHERE state = 'queued' ORDER BY cost LIMIT 5$$,
              $$SELECT * FROM jobs WHERE state = 'failed' ORDER BY cost LIMIT 5$$);
PREPARE in_state(state) AS SELECT * FROM jobs WHERE state = $1 ORDER BY cost LIMIT 5;
SELECT advise($$EXECUTE in_state('queued')$$);
PREPARE by_urgency(boolean) AS SELECT * FROM jobs WHERE urgent = $1 ORDER BY cost LIMIT 5;
SELECT advise('EXECUTE by_urgency(true)');

-- A literal beside a parameter is provable in a generic plan.
PREPARE queued(int) AS SELECT * FROM jobs WHERE state = 'queued' AND queue_id = $1;
SET plan_cache_mode = force_generic_plan;
SELECT advise('EXECUTE queued(1)');
RESET plan_cache_mode;

-- So is a view's, which stands nowhere in the statement.  One computed from a parameter is not.
CREATE VIEW waiting AS SELECT * FROM jobs WHERE state = 'queued';
PREPARE waiting(int) AS SELECT * FROM waiting ORDER BY cost LIMIT $1;
SELECT advise('EXECUTE waiting(5)');
PREPARE in_status(text) AS SELECT * FROM jobs WHERE status = lower($1) ORDER BY cost LIMIT 5;
SELECT advise($$EXECUTE in_status('HELD')$$);

\i sql/include/teardown.sql
