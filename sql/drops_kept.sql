-- Indexes that have no scan here, and must stay all the same.
\pset format unaligned
\pset tuples_only on
CREATE EXTENSION pg_idxadvise;
CREATE SCHEMA kept;
SET search_path = kept, public;
SET pg_idxadvise.unused_after = 0;
CREATE VIEW listed AS
SELECT index_name, reason FROM idx_advice_drops() JOIN pg_class c ON c.oid = table_name
WHERE relnamespace::regnamespace::text IN ('kept', 'internal') ORDER BY index_name::text;
CREATE PROCEDURE indexed(name text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %s AS SELECT 1 AS a', name);
    EXECUTE format('CREATE INDEX ON %s (a)', name);
END $$;

-- A view or a function names the index, or one part of it.
CALL indexed('t');
CREATE INDEX sized ON t (a);
CREATE VIEW sizes AS SELECT pg_relation_size('sized');
CREATE TABLE p (a int) PARTITION BY LIST (a);
CREATE TABLE p1 PARTITION OF p DEFAULT;
INSERT INTO p VALUES (1);
CREATE INDEX ON p (a);
CREATE FUNCTION size() RETURNS bigint RETURN pg_relation_size('p1_a_idx');

-- Someone has asked for an expression's statistics.
CREATE INDEX untuned ON t (abs(a));
CREATE INDEX tuned ON t (abs(a));
ALTER INDEX tuned ALTER 1 SET STATISTICS 2000;
TABLE listed;
SET client_min_messages = warning;
DROP TABLE t, p CASCADE;
RESET client_min_messages;

-- An empty table and a parent are patterns for others.  A duplicate is one even so.
CREATE TABLE pattern (a int);
CREATE INDEX ON pattern (a);
CREATE INDEX pattern_again ON pattern (a);
CREATE INDEX ON pattern (abs(a));
CREATE TABLE no_partitions (a int) PARTITION BY LIST (a);
CREATE INDEX ON no_partitions (a);
CALL indexed('parent');
CALL indexed('child');
ALTER TABLE child INHERIT parent;
TABLE listed;
DROP TABLE pattern, no_partitions, child, parent;

-- Stand-ins for the catalogs of TimescaleDB and pg_partman, and tables that they name.
CREATE SCHEMA _timescaledb_catalog;
CREATE TABLE _timescaledb_catalog.hypertable (id int, schema_name name, table_name name);
CALL indexed('metrics');
CREATE INDEX metrics_again ON metrics (a);
CALL indexed('chunk');
ALTER TABLE chunk INHERIT metrics;
CREATE SCHEMA internal;
CALL indexed('internal.compressed');
INSERT INTO _timescaledb_catalog.hypertable VALUES (1, 'kept', 'metrics'), (2, 'gone', 'gone'), (3, NULL, NULL);
CREATE TABLE part_config (template_table text);
CREATE TABLE part_config_sub (sub_template_table text);
CALL indexed('"Template"');
CALL indexed('sub_template');
INSERT INTO part_config VALUES ('kept.Template'), ('no dot'), (NULL);
INSERT INTO part_config_sub VALUES ('kept.sub_template');
CALL indexed('tied');

-- They mean nothing until they belong to an extension.  A hypertable's own indexes are still judged.
SELECT count(*) FROM listed;
ALTER EXTENSION pg_idxadvise ADD TABLE _timescaledb_catalog.hypertable;
ALTER EXTENSION pg_idxadvise ADD TABLE part_config;
ALTER EXTENSION pg_idxadvise ADD TABLE part_config_sub;
ALTER EXTENSION pg_idxadvise ADD SCHEMA internal;
ALTER INDEX tied_a_idx DEPENDS ON EXTENSION pg_idxadvise;
TABLE listed;

-- The same for a role that may not read those catalogs.
CREATE ROLE regress_kept;
GRANT USAGE ON SCHEMA kept TO regress_kept;
GRANT SELECT ON listed TO regress_kept;
SET ROLE regress_kept;
TABLE listed;
RESET ROLE;

-- A catalog of another shape names nothing.
ALTER TABLE part_config_sub ALTER sub_template_table TYPE int USING 1;
TABLE listed;

SET client_min_messages = warning;
DROP EXTENSION pg_idxadvise CASCADE;
DROP SCHEMA kept, _timescaledb_catalog CASCADE;
DROP ROLE regress_kept;
