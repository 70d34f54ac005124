-- Rollouts, proofs and drops, where one tenant or a hypertable stands for other tables.
\i sql/include/setup.sql
SET client_min_messages = warning;
SET pg_idxadvise.tenant_schemas = 'shop_';
SELECT format('CREATE SCHEMA shop%s', n),
       format('CREATE TABLE shop%s.orders AS SELECT g AS id, g %% 500 AS customer, md5(g::text) AS note
               FROM generate_series(1, 9000) g', n),
       format('CREATE TABLE shop%s.log (a int, b int) PARTITION BY LIST (a)', n),
       format('CREATE TABLE shop%s.log1 PARTITION OF shop%1$s.log DEFAULT', n),
       format('ANALYZE shop%s.orders', n)
FROM generate_series(1, 3) n \set ECHO none \gexec
\set ECHO all

-- The steps for all tenants are whole, however far the one that is named has come.
CREATE INDEX log_b_idx ON ONLY shop1.log (b);
CREATE TABLE steps AS SELECT * FROM idx_advice_tenant_rollout('CREATE INDEX log_b_idx ON shop1.log (b)');
SELECT action, undo_sql IS NOT NULL FROM steps ORDER BY step;
SELECT unnest(ARRAY['SET search_path = ' || tenant] || rerun_sql)
FROM unnest('{shop1, shop2}'::text[]) tenant, steps ORDER BY tenant, step \set ECHO none \gexec
\set ECHO all
SET search_path = app, public;
SELECT indexrelid::regclass::text, indisvalid FROM pg_index WHERE indexrelid::regclass::text ~ '^shop' ORDER BY 1;
CREATE TABLE elsewhere PARTITION OF shop3.log FOR VALUES IN (1);
SELECT FROM idx_advice_tenant_rollout('CREATE INDEX ON shop3.log (b)');

-- A proof builds one tenant's index.  The size stays that of all, and an index that the example
-- cannot meet is not said to add nothing.
CREATE VIEW proved AS
SELECT brief(ddl), proof_summary, running_bytes = est_bytes AS size_of_all
FROM jsonb_to_record(idx_advice_document(prove => true) #> '{advice, 0}')
     AS a (ddl text, proof_summary text, running_bytes int, est_bytes int);
SELECT count(*) FROM shop2.orders WHERE customer = 7;
TABLE proved;
CREATE INDEX ON shop2.orders (customer);
TABLE proved;
CREATE INDEX ON shop1.orders (customer);
TABLE proved;
DROP SCHEMA shop1, shop2, shop3 CASCADE;

-- Dropped chunks take their counts along, so an index is unused only since the others began.
-- Inheritance and a small catalog stand in for TimescaleDB.
SET pg_idxadvise.unused_after = 0;
CREATE SCHEMA _timescaledb_catalog;
CREATE TABLE _timescaledb_catalog.hypertable AS SELECT 'app'::name AS schema_name, 'readings'::name AS table_name;
ALTER EXTENSION pg_idxadvise ADD TABLE _timescaledb_catalog.hypertable;
CREATE TABLE readings (device int);
CREATE INDEX ON readings (device);
SELECT pg_sleep(0.02);
SELECT now() AS before_chunk \gset
SELECT pg_sleep(0.02);
CREATE TABLE chunk () INHERITS (readings);
CREATE INDEX ON chunk (device);
-- Without rows there is nothing to scan.
SELECT count(*) FROM idx_advice_drops();
INSERT INTO chunk SELECT generate_series(1, 1000);
SELECT index_name, unused_since > :'before_chunk' FROM idx_advice_drops();

ALTER EXTENSION pg_idxadvise DROP TABLE _timescaledb_catalog.hypertable;
DROP SCHEMA _timescaledb_catalog CASCADE;
\i sql/include/teardown.sql
