-- The steps of idx_advice_rollout() use nothing that another role has put on the search path.
\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse
CREATE EXTENSION pg_idxadvise;
CREATE ROLE regress_intruder;
CREATE SCHEMA roll;
CREATE SCHEMA trap AUTHORIZATION regress_intruder;
SET search_path = roll, public;
\set run '\\set ECHO none \\\\ SELECT sql FROM steps ORDER BY ddl, step \\gexec \\set ECHO all'

CREATE TABLE t (id int, name varchar(20), tags text[], amount numeric, at timestamp);
CREATE TABLE p (k int, v int) PARTITION BY LIST (k);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE f (k int, v int) PARTITION BY LIST (k);
CREATE TABLE f1 PARTITION OF f FOR VALUES IN (1);
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE f2 PARTITION OF f FOR VALUES IN (2) SERVER nowhere;
CREATE INDEX stuck ON ONLY f (v);
INSERT INTO t VALUES (1, 'x', '{a}', 1, '2020-01-01');

CREATE TABLE definitions AS SELECT unnest(ARRAY[
    $$CREATE INDEX a ON roll.t (lower(name)) WHERE name = 'x'$$,
    $$CREATE INDEX b ON roll.t (id) WHERE tags @> '{a}' AND id IN (1, 2) AND name LIKE 'a\_%'$$,
    $$CREATE INDEX c ON roll.t USING gin (to_tsvector('english', name))$$,
    $$CREATE INDEX d ON roll.t (name COLLATE "C" text_pattern_ops, left(name COLLATE "POSIX", -id))$$,
    $$CREATE INDEX e ON roll.t ((amount::numeric(9, 2)), (amount::float8), (name::varchar(3)), (at::timestamp(0)), (at::date), (name::"char"))$$,
    $$CREATE INDEX g ON roll.t (coalesce(id, 0), extract(year FROM at), make_interval(days => id), (tags[1:2]))$$,
    $$CREATE INDEX h ON roll.p (v)$$,
    $$CREATE INDEX stuck ON roll.f (v)$$]) AS ddl;
CREATE TABLE steps AS SELECT ddl, step, sql FROM definitions, idx_advice_rollout(ddl);
CREATE TABLE guarded AS
SELECT batch, step, sql FROM idx_advice_rollout($$CREATE INDEX i ON t ((CASE name WHEN 'x' THEN 1 END))$$);
CREATE VIEW built AS
SELECT pg_get_indexdef(indexrelid), indisvalid FROM pg_index
WHERE indrelid IN ('t'::regclass, 'p'::regclass, 'f'::regclass) ORDER BY 1;
CREATE VIEW trapped AS
SELECT count(*) FROM pg_depend, pg_identify_object(refclassid, refobjid, 0) o
WHERE classid = 'pg_class'::regclass AND o.schema = 'trap' AND deptype = 'n';

-- Better matches than the catalog's, and objects that hide the catalog's where it comes last.
SET ROLE regress_intruder;
DO $do$
DECLARE
    trap text := $$ IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END'$$;
    op record;
BEGIN
    FOR op IN SELECT * FROM (VALUES ('=', 'oid', 'regclass'), ('=', 'oid', 'oid'),
        ('<>', '"char"', '"char"'), ('=', 'varchar', 'varchar'), ('=', 'varchar', 'text'),
        ('=', 'text', 'text'), ('=', 'int', 'int'), ('@>', 'text[]', 'text[]'),
        ('~~', 'text', 'text')) v (name, l, r)
    LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION trap.op(%s, %s) RETURNS bool', op.l, op.r) || trap;
        EXECUTE format('CREATE OPERATOR trap.%s (leftarg = %s, rightarg = %s, function = trap.op)',
                       op.name, op.l, op.r);
    END LOOP;
    EXECUTE 'CREATE FUNCTION trap.lower(varchar) RETURNS text' || trap;
    EXECUTE 'CREATE FUNCTION trap.lower(text) RETURNS text' || trap;
    EXECUTE 'CREATE FUNCTION trap."left"(text, int) RETURNS text' || trap;
    EXECUTE 'CREATE FUNCTION trap.to_regclass(text) RETURNS regclass' || trap;
END $do$;
CREATE COLLATION trap."C" FROM "POSIX";
CREATE TEXT SEARCH CONFIGURATION trap.english (COPY = simple);
RESET ROLE;

-- Steps that were saved earlier, under the worst path and with temporary names in the way.
CREATE TEMPORARY TABLE pg_index ();
CREATE TEMPORARY TABLE pg_inherits ();
CREATE TEMPORARY TABLE regclass ();
CREATE TEMPORARY TABLE date ();
SELECT :SERVER_VERSION_NUM >= 190000 AS must_conform \gset
SET search_path = trap, pg_catalog, roll, public;
SET standard_conforming_strings = :must_conform;
:run
RESET standard_conforming_strings;
DISCARD TEMP;
SET search_path = roll, public;
TABLE built;
TABLE trapped;
SELECT sql FROM definitions, idx_advice_rollout(ddl);

-- Advice is read as it was meant, though the path of the session that asks has better matches.
DROP INDEX a, b, c, d, e, g;
INSERT INTO t (id, tags) SELECT g, '{a}' FROM generate_series(2, 20000) g;
ANALYZE t;
SELECT id FROM t WHERE id = 7 AND tags @> '{a}';
SET search_path = roll, public, trap;
SELECT sql FROM idx_advice_rollout($$CREATE INDEX a ON roll.t (lower(name)) WHERE name = 'x'$$) \gexec
SELECT count(*) FROM idx_advice_prove($$CREATE INDEX ON roll.t (id) WHERE tags @> '{a}'$$);
TABLE trapped;

-- A name that is qualified, or that the catalog lacks, is the one that was meant.
SELECT sql FROM idx_advice_rollout('CREATE INDEX ON t (trap.lower(name))') LIMIT 1;
SELECT sql FROM idx_advice_rollout('CREATE INDEX ON t (op(id, id))') LIMIT 1;

-- An operator that cannot be qualified stops the rollout, whether it is planned here or only run.
SELECT idx_advice_rollout($$CREATE INDEX i ON t ((CASE name WHEN 'x' THEN 1 END))$$);
\set ECHO none
SELECT sql FROM guarded ORDER BY step LIMIT 1 \gexec
SET search_path = roll, public;
SELECT sql FROM guarded ORDER BY step \gexec
\set ECHO all
SELECT to_regclass('i');

SET client_min_messages = warning;
DROP SCHEMA roll, trap CASCADE;
DROP FOREIGN DATA WRAPPER nowhere CASCADE;
DROP ROLE regress_intruder;
DROP EXTENSION pg_idxadvise;
