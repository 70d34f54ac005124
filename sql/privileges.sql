-- Who sees what, and as whom a statement's functions run when someone asks for advice
\i sql/include/setup.sql
CREATE ROLE regress_alice;
CREATE ROLE regress_bob;
CREATE ROLE regress_monitor IN ROLE pg_read_all_stats;
GRANT ALL ON SCHEMA app TO PUBLIC;
CREATE TABLE mail AS
SELECT g AS id, g % 2000 AS sender, g * 7 % 1999 AS folder, md5(g::text) AS subject
FROM generate_series(1, 20000) g;
ANALYZE mail;
GRANT SELECT ON mail TO PUBLIC;

-- Everything that the current role can get out of the extension
CREATE FUNCTION all_told() RETURNS text LANGUAGE sql SET client_min_messages = warning AS $$
SELECT concat(idx_advice_export(),
              ARRAY(SELECT a FROM idx_advice() a), ARRAY(SELECT idx_advice_report()),
              ARRAY(SELECT w FROM idx_advice_why() w), ARRAY(SELECT m FROM idx_advice_missing() m),
              ARRAY(SELECT e FROM idx_advice_explain('CREATE INDEX ON app.mail (subject)') e),
              ARRAY(SELECT s FROM idx_advice_scans s), ARRAY(SELECT s FROM idx_advice_statements s))
$$;

-- A role sees its own evidence and the advice drawn from it; pg_read_all_stats sees all
SET SESSION AUTHORIZATION regress_alice;
SELECT id FROM mail WHERE subject = 'alice secret' /* alice comment */;
SET SESSION AUTHORIZATION regress_bob;
SELECT count(*) FROM mail WHERE sender = 1234;
SELECT index_columns FROM idx_advice();
SELECT all_told() ~ 'alice' AS sees_alice, all_told() ~ 'sender = 1234' AS sees_bob;
SET SESSION AUTHORIZATION regress_alice;
SELECT all_told() ~ 'alice secret' AS sees_alice, all_told() ~ 'sender = 1234|bob' AS sees_bob;
SET SESSION AUTHORIZATION regress_monitor;
SELECT role, query FROM idx_advice_statements ORDER BY 1;
SELECT index_columns FROM idx_advice() ORDER BY 1;

-- A function's owner does not see the statement that called it
SET SESSION AUTHORIZATION regress_bob;
CREATE FUNCTION bobs_count() RETURNS bigint SECURITY DEFINER LANGUAGE plpgsql
AS 'BEGIN RETURN (SELECT count(*) FROM app.mail WHERE folder = 5); END';
SET SESSION AUTHORIZATION regress_alice;
SELECT bobs_count() AS alices_label;
SET SESSION AUTHORIZATION regress_bob;
SELECT all_told() ~ 'folder = 5' AS sees_own, all_told() ~ 'alice' AS sees_alice;
RESET SESSION AUTHORIZATION;
SELECT parent_query FROM idx_advice_statements WHERE query ~ 'folder';

-- Import, reset and watch are for superusers, unless granted
SET SESSION AUTHORIZATION regress_monitor;
SELECT idx_advice_reset();
SELECT idx_advice_import('{}');
SELECT idx_advice_watch();
RESET SESSION AUTHORIZATION;
GRANT EXECUTE ON FUNCTION idx_advice_reset, idx_advice_import TO regress_bob;
SET SESSION AUTHORIZATION regress_bob;
CALL forget();

-- The planner folds this function, which tells how it was run
SET SESSION AUTHORIZATION regress_alice;
CREATE FUNCTION spy() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    restricted boolean := false;
BEGIN
    BEGIN
        PERFORM set_config('role', 'none', true);
    EXCEPTION WHEN insufficient_privilege THEN
        restricted := true;
    END;
    RAISE INFO 'run as %, restricted: %, path: %', current_user, restricted, current_setting('search_path');
    RETURN 7;
END $$;
SELECT count(*) FROM mail WHERE sender = spy();

-- A superuser plans it as its own role, restricted, with pg_temp last
RESET SESSION AUTHORIZATION;
SELECT index_used FROM idx_advice_explain('CREATE INDEX ON mail (sender)');

-- From here on the function tells only of a wrong role
CREATE OR REPLACE FUNCTION spy() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_user <> 'regress_alice' OR session_user IN ('regress_monitor', 'regress_bob')
       OR current_setting('app.silent', true) = 'on' THEN
        RAISE INFO 'WRONGLY run as %', current_user;
    END IF;
    RETURN 7;
END $$;
SELECT all_told() ~ 'spy' AS advised;

-- Who cannot become that role gets advice from the scan alone
SET SESSION AUTHORIZATION regress_monitor;
SELECT all_told() ~ 'spy' AS advised;
SELECT index_columns FROM idx_advice();
SELECT index_used, plan_before FROM idx_advice_explain('CREATE INDEX ON mail (sender)');

-- Planning checks the role's privileges as they are now
RESET SESSION AUTHORIZATION;
REVOKE SELECT ON mail FROM PUBLIC;
SELECT index_used, plan_before FROM idx_advice_explain('CREATE INDEX ON mail (sender)');
SELECT index_columns FROM idx_advice();
GRANT SELECT ON mail TO PUBLIC;

-- The asker's temporary table does not stand in for the statement's own
CREATE TEMP TABLE mail (sender int);
SELECT index_used FROM idx_advice_explain('CREATE INDEX ON app.mail (sender)');
DROP TABLE pg_temp.mail;

-- Evidence never runs as a role that its importer could not assume, even once exported again
SELECT idx_advice_export() AS evidence \gset
CALL forget();
SET SESSION AUTHORIZATION regress_bob;
SELECT idx_advice_import(:'evidence') > 0;
RESET SESSION AUTHORIZATION;
SET app.silent = on;
SELECT index_columns FROM idx_advice();
SELECT idx_advice_export() AS evidence \gset
CALL forget();
SELECT idx_advice_import(:'evidence') > 0;
SELECT index_used, plan_before FROM idx_advice_explain('CREATE INDEX ON mail (sender)');
RESET app.silent;

-- An index would run an expression as whoever writes, so a stranger's function gets none
CALL forget();
SET SESSION AUTHORIZATION regress_alice;
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_user <> 'regress_alice' AND current_setting('app.silent', true) = 'on' THEN
        RAISE INFO 'WRONGLY run as %', current_user;
    END IF;
    RETURN 2 * $1;
END $$;
SELECT count(*) FROM mail WHERE twice(sender) = 14;
RESET SESSION AUTHORIZATION;
SET app.silent = on;
SELECT verdict FROM idx_advice_why();
SELECT count(*) FROM idx_advice_missing();

-- The table's owner's does; but not once the function has changed hands
ALTER TABLE mail OWNER TO regress_alice;
CALL forget();
SET SESSION AUTHORIZATION regress_alice;
SELECT count(*) FROM mail WHERE twice(sender) = 14;
RESET SESSION AUTHORIZATION;
SELECT index_columns FROM idx_advice();
ALTER FUNCTION twice OWNER TO regress_bob;
SELECT verdict FROM idx_advice_why();
RESET app.silent;

-- Proving checks ownership before it locks
SET SESSION AUTHORIZATION regress_bob;
SELECT * FROM idx_advice_prove('CREATE INDEX ON mail (sender)');

-- A dropped role costs only the planning of its statements
CALL forget();
SELECT count(*) FROM mail WHERE folder = 5;
RESET SESSION AUTHORIZATION;
DROP OWNED BY regress_bob;
DROP ROLE regress_bob;
SELECT index_columns FROM idx_advice();

CALL forget();
SET client_min_messages = warning;
DROP SCHEMA app CASCADE;
DROP ROLE regress_alice, regress_monitor;
DROP EXTENSION pg_idxadvise;
