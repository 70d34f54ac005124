-- Names in evidence are looked up afresh, and must not lead to code that the role never ran
\i sql/include/setup.sql
CREATE ROLE regress_app;
CREATE ROLE regress_other;
GRANT ALL ON SCHEMA app TO PUBLIC;
CREATE TABLE mail AS
SELECT g AS id, g % 2000 AS sender, md5(g::text)::varchar AS subject FROM generate_series(1, 20000) g;
ANALYZE mail;
GRANT ALL ON mail TO PUBLIC;

-- The other role's code calls this.  A rollback does not take a message back.
CREATE FUNCTION alarm() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('app.armed', true) = 'on' THEN
        RAISE INFO 'WRONGLY run as %', current_user;
    END IF;
    RETURN 7;
END $$;

-- Asks in every way that plans or runs a statement, and says how each fared
CREATE FUNCTION ask(tab regclass DEFAULT 'mail') RETURNS SETOF text LANGUAGE plpgsql
SET app.armed = on SET client_min_messages = warning AS $$
DECLARE
    ddl text := format('CREATE INDEX ON %s (sender)', tab);
BEGIN
    RETURN QUERY SELECT 'advised: ' || index_columns FROM idx_advice();
    RETURN QUERY SELECT CASE WHEN index_used IS NULL THEN plan_before ELSE 'planned' END
                 FROM idx_advice_explain(ddl);
    RETURN QUERY SELECT CASE WHEN pages_after IS NULL THEN 'not proved: ' || detail ELSE 'proved' END
                 FROM idx_advice_prove(ddl, writes => true);
END $$;

-- The same, without the name of the superuser who runs the test
CREATE FUNCTION answers(tab regclass DEFAULT 'mail') RETURNS SETOF text LANGUAGE sql
AS $$SELECT replace(ask(tab), format('role "%s"', session_user), 'the superuser')$$;

-- Runs a statement, lets the other role change the database, asks, and undoes it all
CREATE FUNCTION after_change(statement text, change text, tab regclass DEFAULT 'mail')
RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    CALL forget();
    CALL run(statement);
    SET LOCAL ROLE regress_other;
    EXECUTE change;
    RESET ROLE;
    RETURN QUERY SELECT answers(tab);
    RAISE SQLSTATE 'UNDO2';
EXCEPTION WHEN SQLSTATE 'UNDO2' THEN
END $$;

SET ROLE regress_other;
CREATE FUNCTION seven() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN app.alarm(); END';
RESET ROLE;

-- A view takes the name of a temporary table
CREATE TEMP TABLE ids AS SELECT 7 AS x;
ANALYZE ids;
SELECT count(*) FROM mail, ids WHERE sender = x;
DROP TABLE ids;
SET ROLE regress_other;
CREATE VIEW ids AS SELECT seven() AS x;
RESET ROLE;
SELECT answers();

-- A view had the name of a transition table all along
CREATE TABLE log (x int);
CREATE FUNCTION on_log() RETURNS trigger LANGUAGE plpgsql
AS 'BEGIN PERFORM FROM mail, ids WHERE sender = x; RETURN NULL; END';
CREATE TRIGGER on_log AFTER INSERT ON log REFERENCING NEW TABLE ids EXECUTE FUNCTION on_log();
CALL forget();
INSERT INTO log VALUES (7);
SELECT answers();

-- A function or an operator that matches better
SELECT after_change($$SELECT id FROM mail WHERE sender = length('seventh'::varchar)$$,
    $$CREATE FUNCTION length(varchar) RETURNS int IMMUTABLE RETURN alarm()$$);
SELECT after_change($$SELECT id FROM mail WHERE sender = 7 AND subject > 'a'::varchar$$,
    $$CREATE FUNCTION gt(varchar, varchar) RETURNS bool IMMUTABLE RETURN alarm() > 0;
      CREATE OPERATOR > (leftarg = varchar, rightarg = varchar, function = gt)$$);

-- An operator needs no function of its own to do harm
SELECT after_change($$SELECT id FROM mail WHERE sender = 7 AND (1::oid = 1::int4) IS NOT NULL$$,
    $$CREATE OPERATOR = (leftarg = oid, rightarg = int4, function = lo_open)$$);

-- A better match inside a trusted function, however it is wrapped
CREATE FUNCTION in_plpgsql() RETURNS int IMMUTABLE LANGUAGE plpgsql
AS $$BEGIN RETURN length('seventh'::varchar); END$$;
CREATE FUNCTION inlined() RETURNS int IMMUTABLE LANGUAGE sql AS $$SELECT length('seventh'::varchar)$$;
SELECT after_change($$SELECT id FROM mail WHERE sender = in_plpgsql()$$,
    $$CREATE FUNCTION length(varchar) RETURNS int IMMUTABLE RETURN alarm();
      SELECT in_plpgsql()$$);
SELECT after_change($$SELECT id FROM mail WHERE sender = inlined()$$,
    $$CREATE FUNCTION length(varchar) RETURNS int IMMUTABLE RETURN alarm()$$);
SELECT after_change($$SELECT id FROM mail WHERE sender = inlined()$$,
    $$CREATE FUNCTION length(varchar) RETURNS int IMMUTABLE SET jit = off RETURN alarm()$$);

-- A type runs its constraints as the parser reads a literal, or a parameter
SET ROLE regress_other;
CREATE DOMAIN tag AS int;
RESET ROLE;
SELECT after_change($$SELECT id FROM mail WHERE sender = ('{7}'::tag[])[1]$$,
    $$ALTER DOMAIN tag ADD CHECK (seven() = VALUE)$$);
SELECT after_change($$SELECT id FROM mail WHERE sender = ('{7}'::tag[])[1]$$,
    $$ALTER DOMAIN tag ADD CHECK (pg_backend_pid() > 0)$$);
PREPARE by_tag (tag) AS SELECT id FROM mail WHERE sender = $1;
SELECT after_change($$EXECUTE by_tag(7)$$, $$ALTER DOMAIN tag ADD CHECK (seven() = VALUE)$$);
SELECT after_change($$SELECT id FROM mail WHERE sender = 7::tag$$,
    $$ALTER DOMAIN tag ADD CHECK (pg_backend_pid() > 0)$$);

-- A cast
SET ROLE regress_other;
CREATE TYPE mood AS ENUM ('7');
RESET ROLE;
SELECT after_change($$SELECT id FROM mail WHERE sender = '7'::mood::text::int$$,
    $$CREATE FUNCTION as_text(mood) RETURNS text IMMUTABLE RETURN alarm()::text;
      CREATE CAST (mood AS text) WITH FUNCTION as_text$$);

-- Code that the statement did run may run again, until its owner changes it
SET ROLE regress_other;
CREATE VIEW sevens AS SELECT * FROM mail WHERE sender = seven();
RESET ROLE;
CREATE OR REPLACE FUNCTION seven() RETURNS int IMMUTABLE RETURN 7;
SELECT after_change($$SELECT id FROM sevens$$, $$SELECT$$);
SELECT after_change($$SELECT id FROM sevens$$,
    $$CREATE OR REPLACE FUNCTION seven() RETURNS int IMMUTABLE RETURN alarm()$$);
SELECT after_change($$SELECT id FROM sevens$$,
    $$CREATE OR REPLACE VIEW sevens AS SELECT * FROM mail WHERE sender = alarm()$$);

-- The usual layout: one role owns the schema, with all kinds of code, and another uses it
SET ROLE regress_other;
CREATE DOMAIN recent AS timestamptz CHECK (VALUE <= now());
CREATE FUNCTION folded(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.at = now(); RETURN NEW; END';
CREATE TABLE post (id int, sender int, subject text, at recent DEFAULT now());
INSERT INTO post SELECT * FROM mail;
CREATE INDEX ON post (folded(subject));
CREATE TRIGGER touch BEFORE UPDATE ON post FOR EACH ROW EXECUTE FUNCTION touch();
ALTER TABLE post ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON post USING (current_user <> 'nobody at all' OR id > 0);
GRANT ALL ON post TO regress_app;
ANALYZE post;
RESET ROLE;
\set update 'SET LOCAL ROLE regress_app; UPDATE post SET at = now() WHERE sender = 7'
SELECT after_change(:'update', $$SELECT$$, 'post');
SELECT after_change(:'update', $$ALTER POLICY own ON post USING (pg_backend_pid() > alarm())$$, 'post');
SELECT after_change(:'update',
    $$CREATE RULE also AS ON UPDATE TO post DO ALSO SELECT alarm()$$, 'post');

-- What only a write runs does not stop planning
SELECT after_change(:'update', $$CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM app.alarm(); RETURN NEW; END'$$, 'post');
SELECT after_change(:'update', $$ALTER TABLE post ADD CHECK (random() < 2)$$, 'post');

-- Release 1.0 kept no list of the code that ran.  A plain table of another role needs none.
CREATE PROCEDURE as_release_1_0() LANGUAGE plpgsql AS $$
DECLARE
    evidence text := idx_advice_export();
BEGIN
    CALL forget();
    PERFORM idx_advice_import(regexp_replace(evidence, '"code_run": \[[^]]*\],', '', 'g')::jsonb);
END $$;
CALL forget();
SELECT count(*) FROM sevens;
CALL as_release_1_0();
SELECT answers();
ALTER TABLE mail OWNER TO regress_other;
CALL forget();
SELECT count(*) FROM mail WHERE sender = 7;
CALL as_release_1_0();
SELECT answers();

CALL forget();
SET client_min_messages = warning;
DROP SCHEMA app CASCADE;
DROP ROLE regress_app, regress_other;
DROP EXTENSION pg_idxadvise;
