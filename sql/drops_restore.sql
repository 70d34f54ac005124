-- restore_steps brings back all that was dropped with an index.
\pset format unaligned
\pset tuples_only on
CREATE EXTENSION pg_idxadvise;
CREATE SCHEMA back;
SET search_path = back, public;
SET pg_idxadvise.unused_after = 0;
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE regress_back LOCATION '';

CREATE TABLE t AS SELECT 1 AS a;
CREATE INDEX plain ON t (a) WITH (fillfactor = 50) TABLESPACE regress_back;
COMMENT ON INDEX plain IS E'it''s\non two \\ lines';
CREATE TABLE p (k int, a int) PARTITION BY LIST (k);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p DEFAULT PARTITION BY LIST (a);
CREATE TABLE p21 PARTITION OF p2 DEFAULT;
INSERT INTO p VALUES (1, 1);
CREATE INDEX "First" ON p1 (a) WITH (fillfactor = 60);
CREATE INDEX lowest ON p21 (a) TABLESPACE regress_back;
CREATE INDEX middle ON p2 (a);
CREATE INDEX whole ON p (a) WITH (fillfactor = 70);
COMMENT ON INDEX lowest IS 'a part';

-- No name is looked up on the search path of whoever runs the steps.
CREATE TABLE e AS SELECT 1 AS a, ARRAY[1] AS list, 'x'::text AS "Odd (, where", ''::tsvector AS words;
CREATE INDEX named ON e (cardinality(list) DESC NULLS LAST, (a + 1),
    "Odd (, where" COLLATE "POSIX" text_pattern_ops) INCLUDE (a) WITH (fillfactor = 80)
    WHERE list <> '{}' AND "Odd (, where" LIKE E'\\_%';
CREATE INDEX with_options ON e USING gist (words tsvector_ops (siglen = 4));
CREATE INDEX implicit ON e (nullif(a, 0), (CASE WHEN a > 0 THEN 1 END));

CREATE VIEW indexes AS
SELECT relname, pg_get_indexdef(c.oid), reltablespace, indisvalid, obj_description(c.oid, 'pg_class'),
       pg_partition_root(c.oid)::text
FROM pg_class c JOIN pg_index ON indexrelid = c.oid WHERE relnamespace = 'back'::regnamespace;
CREATE TABLE before AS TABLE indexes;
CREATE TABLE saved AS
SELECT index_name::text, ddl, restore_steps FROM idx_advice_drops() WHERE ddl ~ ' back\.';
SELECT ddl FROM saved ORDER BY index_name \gexec
SELECT count(*) FROM indexes;
CREATE FUNCTION cardinality(int[]) RETURNS int IMMUTABLE RETURN 0;
CREATE FUNCTION differ(int[], int[]) RETURNS boolean IMMUTABLE RETURN true;
CREATE OPERATOR <> (FUNCTION = differ, LEFTARG = int[], RIGHTARG = int[]);
CREATE COLLATION "POSIX" FROM "C";
SET search_path = back, pg_catalog;
SELECT unnest(restore_steps) FROM (TABLE saved ORDER BY index_name) s \gexec
SET search_path = back, public;
DROP FUNCTION back.cardinality, differ CASCADE;
DROP COLLATION back."POSIX";
SELECT count(*) FROM indexes;
TABLE before EXCEPT TABLE indexes;

SET client_min_messages = warning;
DROP SCHEMA back CASCADE;
DROP TABLESPACE regress_back;
DROP EXTENSION pg_idxadvise;
