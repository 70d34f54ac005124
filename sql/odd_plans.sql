-- Plans and lifetimes that observing must come through without an error
CREATE EXTENSION pg_idxadvise;
SELECT idx_advice_reset();
CREATE TABLE odd AS SELECT g AS id, g % 1000 AS k, md5(g::text) AS t FROM generate_series(1, 5000) g;
CREATE TABLE plain AS TABLE odd;
ANALYZE odd, plain;
CREATE TEMP VIEW seen AS
SELECT table_name, rows_kept, rows_removed FROM idx_advice_scans ORDER BY 1, 2, 3;

-- Workers' rows are counted, and a second Gather has nothing to count
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT (SELECT count(*) FROM odd WHERE k = 1) AS few, (SELECT count(*) FROM plain) AS every;
COMMIT;
TABLE seen;
SELECT idx_advice_reset();

-- The same without the leader's help, under a parallel hash join
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SELECT count(*) FROM odd JOIN plain USING (id) WHERE odd.k = 2;
COMMIT;
SELECT * FROM seen WHERE table_name ~ 'odd';
SELECT idx_advice_reset();

-- Workers report no pages, so an index scan gets its statement's
CREATE INDEX odd_id ON odd (id);
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL min_parallel_index_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT count(*) FROM odd WHERE id > 0 AND k = 2;
COMMIT;
SELECT scan_type, rows_removed, pages > 40 AS has_pages FROM idx_advice_scans;
DROP INDEX odd_id;
SELECT idx_advice_reset();

-- A function that the leader runs in parallel mode is recorded afterwards, up to 16 times
CREATE FUNCTION odd_count(int) RETURNS bigint STABLE PARALLEL RESTRICTED LANGUAGE plpgsql
AS 'BEGIN RETURN (SELECT count(*) FROM odd WHERE k = $1); END';
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT sum(odd_count(n)) FROM generate_series(1, 20) n WHERE (SELECT count(*) FROM plain) > 0;
COMMIT;
TABLE seen;
SELECT idx_advice_reset();

-- A set-returning function that is left unfinished ends after its argument was freed
CREATE FUNCTION odd_ids(text) RETURNS SETOF int STABLE STRICT LANGUAGE sql
AS 'SELECT id FROM odd WHERE t = $1 OR id = 5000';
SELECT odd_ids(t) FROM (SELECT t FROM plain WHERE id > 0 ORDER BY id DESC OFFSET 0) s LIMIT 1;
SELECT strpos(idx_advice_export()::text, '"parameters"') > 0 AS read_the_argument;
TABLE seen;
SELECT idx_advice_reset();

-- A cursor outlives its transaction
BEGIN;
DECLARE held CURSOR WITH HOLD FOR SELECT id FROM odd WHERE k = 3;
COMMIT;
FETCH 1 FROM held;
CLOSE held;
TABLE seen;
SELECT idx_advice_reset();

-- A cursor outlives a table that its plan names and never opens
CREATE TABLE unopened (id int PRIMARY KEY);
BEGIN;
SET LOCAL pg_idxadvise.min_rows = 0;
DECLARE open CURSOR FOR SELECT odd.id FROM odd LEFT JOIN unopened USING (id);
DROP TABLE unopened;
COMMIT;

-- Cursors end by rollback, whole or to a savepoint
BEGIN;
DECLARE outer_one CURSOR FOR SELECT id FROM odd WHERE k = 4;
SAVEPOINT s;
DECLARE inner_one CURSOR FOR SELECT id FROM odd WHERE k = 5;
MOVE ALL IN inner_one;
SELECT 1 / (id - id) FROM odd WHERE k = 6;
ROLLBACK TO s;
MOVE ALL IN outer_one;
COMMIT;
TABLE seen;
SELECT idx_advice_reset();

-- Waste counts though its transaction fails; a table that went with it gets no advice
BEGIN;
SELECT count(*) FROM odd WHERE k = 7;
CREATE TABLE never AS TABLE odd;
SELECT count(*) FROM never WHERE k = 7;
SELECT 1 / 0;
ROLLBACK;
TABLE seen;
SELECT table_name, index_columns FROM idx_advice();

-- A statement is not charged with the pages of a watched statement that runs under it
SELECT idx_advice_reset();
SELECT odd_count(k) FROM plain WHERE id = 1;
SELECT table_name, s.pages < 1.5 * c.pages AS own_pages_only
FROM idx_advice_statements s JOIN idx_advice_scans c USING (statement_id) ORDER BY 1;

-- Temporary tables and the catalog are not watched
SELECT idx_advice_reset();
CREATE TEMP TABLE scratch AS TABLE odd;
SELECT count(*) FROM scratch WHERE k = 1;
SELECT count(*) FROM pg_proc WHERE prosrc = 'no such source';
TABLE seen;

-- Recording a statement leaves the transaction's snapshot of the statistics alone
BEGIN;
SET LOCAL stats_fetch_consistency = snapshot;
SELECT pg_stat_get_db_xact_commit(0) AS commits, pg_stat_get_snapshot_timestamp() AS taken \gset
SELECT count(*) FROM odd WHERE k + 0 = 1;
SELECT pg_stat_get_snapshot_timestamp() = :'taken' AS same_snapshot;
COMMIT;

-- Only statements seen with min_rows = 0 count as checked
SELECT statements_checked AS before FROM idx_advice_info \gset
SELECT count(*) FROM plain;
SET pg_idxadvise.min_rows = 0;
SELECT count(*) FROM plain;
RESET pg_idxadvise.min_rows;
SELECT statements_checked - :before AS checked FROM idx_advice_info;

SELECT idx_advice_reset();
DROP VIEW seen;
DROP FUNCTION odd_count, odd_ids;
DROP TABLE odd, plain;
DROP EXTENSION pg_idxadvise;
