-- Chunks count for their hypertable.  Inheritance and a small catalog stand in for TimescaleDB.
\i sql/include/setup.sql
SET client_min_messages = warning;
SET pg_idxadvise.unused_after = 0;
CREATE SCHEMA _timescaledb_catalog;
CREATE TABLE _timescaledb_catalog.hypertable (id int, schema_name name, table_name name, compression_state int2);
CREATE TABLE _timescaledb_catalog.chunk (id int, hypertable_id int, schema_name name, table_name name, status int);
INSERT INTO _timescaledb_catalog.hypertable VALUES (1, 'app', 'readings', 1), (2, 'app', 'gone', 2), (3, NULL, NULL, 0);
INSERT INTO _timescaledb_catalog.chunk
VALUES (1, 1, 'app', 'chunk1', 0), (2, 1, 'app', 'chunk2', 0), (3, 2, 'app', 'packed', 0);
CREATE TABLE readings (id int, device int, site int, note text);
CREATE TABLE chunk1 () INHERITS (readings);
CREATE TABLE chunk2 () INHERITS (readings);
INSERT INTO chunk1 SELECT g, g % 1000, g % 997, md5(g::text) FROM generate_series(1, 10000) g;
INSERT INTO chunk2 SELECT g, g % 1000, g % 997, md5(g::text) FROM generate_series(10001, 20000) g;
CREATE TABLE packed AS TABLE chunk1;
ANALYZE readings, chunk1, chunk2, packed;

-- The catalog means nothing until it belongs to an extension.
CALL run('SELECT * FROM readings WHERE device = 7');
SELECT table_name FROM idx_advice() ORDER BY table_name::text;
ALTER EXTENSION pg_idxadvise ADD TABLE _timescaledb_catalog.hypertable;
ALTER EXTENSION pg_idxadvise ADD TABLE _timescaledb_catalog.chunk;
CALL forget();
CALL run('SELECT * FROM readings WHERE device = 7', 'SELECT * FROM packed WHERE device = 7');
SELECT table_name, ddl, caveat FROM idx_advice();
SELECT verdict, detail FROM idx_advice_why() ORDER BY 1;
SELECT sql, undo_sql FROM idx_advice_rollout((SELECT ddl FROM idx_advice()));
SELECT sql FROM idx_advice_rollout('CREATE UNIQUE INDEX ON readings (id) WITH (fillfactor = 80)');
SELECT idx_advice_document(prove => true) #>> '{advice, 0, proof_summary}';
SELECT FROM idx_advice_prove('CREATE INDEX ON readings (device)');

-- Compressed chunks do not count towards its size.
SELECT est_bytes AS whole FROM idx_advice() \gset
UPDATE _timescaledb_catalog.chunk SET status = 1 WHERE id = 1;
SELECT est_bytes < 0.7 * :whole FROM idx_advice();

-- A scan of one chunk's index keeps the hypertable's.
CREATE INDEX by_site ON readings (site);
CREATE INDEX ON chunk1 (site);
CREATE INDEX ON chunk2 (site);
SELECT index_name, reason, bytes > pg_relation_size(index_name), ddl ~ 'CONCURRENTLY', restore_ddl FROM idx_advice_drops();
SELECT count(*) FROM chunk2 WHERE site = 7;
SELECT index_name FROM idx_advice_drops();

-- A chunk's index is known by its definition, though the chunk numbers its columns differently.
CREATE TABLE chunk3 (note text, site int, device int, id int);
INSERT INTO chunk3 SELECT note, site, device, id FROM chunk2;
ALTER TABLE chunk3 INHERIT readings;
CREATE INDEX by_note ON readings (lower(note)) WHERE device > 0;
CREATE INDEX ON chunk3 (lower(note)) WHERE device > 0;
CREATE INDEX other_column ON chunk3 (lower(note)) WHERE site > 0;
CALL forget();
CALL run('SELECT * FROM chunk3 WHERE id = 7');
SELECT jsonb_path_query(idx_advice_export(), '$.records[*].statement.scans[*].indexes');

-- Tenants can differ in having made their table a hypertable.
CREATE SCHEMA other;
CREATE TABLE other.readings (LIKE readings);
SET pg_idxadvise.tenant_schemas = 'app, other';
SELECT ddl FROM idx_advice();
RESET pg_idxadvise.tenant_schemas;
DROP SCHEMA other CASCADE;

ALTER EXTENSION pg_idxadvise DROP TABLE _timescaledb_catalog.hypertable;
ALTER EXTENSION pg_idxadvise DROP TABLE _timescaledb_catalog.chunk;
DROP SCHEMA _timescaledb_catalog CASCADE;
\i sql/include/teardown.sql
