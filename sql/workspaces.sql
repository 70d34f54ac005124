-- The first founding incident, in small: a LIMIT that walks the primary key to a late batch.
\i sql/include/setup.sql

CREATE TABLE repo AS
SELECT n AS id, 'service-' || n AS name, CASE WHEN n % 250 = 0 THEN date '2021-06-01' END AS deleted_at
FROM generate_series(1, 900) n;
CREATE TABLE workspaces AS
SELECT n::bigint AS id, CASE WHEN n > 26000 THEN 101 ELSE n / 261 + 1 END AS batch_spec_id,
       n * 31 % 900 + 1 AS repo_id, repeat('.', 240) AS steps
FROM generate_series(1, 29000) n;
ALTER TABLE repo ADD PRIMARY KEY (id);
ALTER TABLE workspaces ADD PRIMARY KEY (id);
VACUUM ANALYZE repo, workspaces;
CALL forget();
\set lookup 'SELECT w.*, r.name FROM workspaces w JOIN repo r ON r.id = w.repo_id WHERE w.batch_spec_id = 101 AND r.deleted_at IS NULL ORDER BY w.id LIMIT 50'

-- One run is enough.
SET random_page_cost = 1.1;
:lookup \g /dev/null
SELECT table_name, index_columns, reason, calls, rows_removed, est_speedup > 5, ready, caveat
FROM idx_advice();

-- The DDL runs as it is, the plan takes the index, and the advice goes away.
SELECT ddl FROM idx_advice() \gexec
SELECT plan_uses(:'lookup', 'workspaces_batch_spec_id_id_idx');
SELECT ddl FROM idx_advice();
SELECT verdict, detail FROM idx_advice_why();
DROP INDEX workspaces_batch_spec_id_id_idx;

-- The same columns in the wrong order remove no row by filter, and still walk the index.
CREATE INDEX wrong_order ON workspaces (id, batch_spec_id);
SELECT advise(:'lookup');
SELECT index_name, conditions FROM idx_advice_scans;
DROP INDEX wrong_order;

-- When batches do not follow the table's order, the planner prices the right index as
-- random reads, and refuses it.
TRUNCATE workspaces;
INSERT INTO workspaces
SELECT n, CASE WHEN n > 26000 THEN 101 ELSE n * 37 % 100 * 2 END, 1, repeat('.', 240)
FROM generate_series(1, 29000) n;
VACUUM ANALYZE workspaces;
\set lookup 'SELECT * FROM workspaces WHERE batch_spec_id = 101 ORDER BY id LIMIT 50'
CALL forget();
SET random_page_cost = 4;
:lookup \g /dev/null
SELECT index_columns, ready, regexp_replace(caveat, '<= [0-9.]+', '<= N') FROM idx_advice();
SELECT verdict FROM idx_advice_why();
SELECT substring(caveat FROM '<= ([0-9.]+)') AS page_cost, ddl FROM idx_advice() \gset
:ddl;

-- Once it exists it is not advised again, and the verdict names the same setting.
:lookup \g /dev/null
SELECT plan_uses(:'lookup', 'workspaces_batch_spec_id_id_idx');
SELECT ddl FROM idx_advice();
SELECT verdict, replace(split_part(detail, ';', 1), '<= ' || :'page_cost', '<= N') FROM idx_advice_why();

-- The setting does what the caveat promised.
SET random_page_cost = :page_cost;
SELECT plan_uses(:'lookup', 'workspaces_batch_spec_id_id_idx');

\i sql/include/teardown.sql
