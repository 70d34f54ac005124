-- A table or role that changes after its scan costs at most its own advice.
\i sql/include/setup.sql

CREATE TABLE steady AS SELECT n AS id, n * 7 % 1009 AS owner_id, repeat('.', 100) AS notes FROM generate_series(1, 3000) n;
CREATE TABLE moving AS TABLE steady;
VACUUM ANALYZE steady, moving;
CALL forget();
CALL run('SELECT * FROM steady WHERE owner_id = 7', 'SELECT * FROM moving WHERE owner_id = 7');

-- What is advised after a change, which is then undone.
CREATE FUNCTION after(change text, OUT advice text, OUT verdict text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE change;
    SELECT string_agg(brief(ddl), '; ' ORDER BY brief(ddl)) INTO advice FROM idx_advice();
    SELECT w.verdict INTO verdict FROM idx_advice_why() w WHERE query ~ 'moving';
    PERFORM FROM idx_advice_report(), idx_advice_missing(), idx_advice_scans;
    RAISE SQLSTATE 'UNDO2';
EXCEPTION WHEN SQLSTATE 'UNDO2' THEN
END $$;

SELECT * FROM after('DROP TABLE moving');
SELECT * FROM after('ALTER TABLE moving RENAME TO moved');
SELECT * FROM after('ALTER TABLE moving SET SCHEMA public');
SELECT * FROM after('ALTER TABLE moving DROP owner_id');
SELECT * FROM after('ALTER TABLE moving RENAME owner_id TO user_id');
SELECT * FROM after('ALTER TABLE moving ALTER owner_id TYPE point USING point(owner_id, 0)');
SELECT * FROM after('ALTER TABLE moving ALTER owner_id TYPE text');
SELECT * FROM after('DROP TABLE moving; CREATE VIEW moving AS TABLE steady');
SELECT * FROM after('DROP TABLE moving; CREATE SEQUENCE moving');
SELECT * FROM after('TRUNCATE moving');

-- Evidence goes by name, so it survives these.
SELECT * FROM after('ALTER TABLE moving DROP id');
SELECT * FROM after('DROP TABLE moving; CREATE TABLE moving AS SELECT notes, owner_id FROM steady');
SELECT * FROM after($$DROP TABLE moving; CREATE TABLE moving (LIKE steady) PARTITION BY RANGE (id);
    CREATE TABLE moving_all PARTITION OF moving DEFAULT; INSERT INTO moving TABLE steady; ANALYZE moving$$);

-- The function in an expression is gone.
CREATE FUNCTION twice(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 2 * $1; END';
CALL forget();
CALL run('SELECT * FROM steady WHERE owner_id = 7', 'SELECT * FROM moving WHERE twice(owner_id) = 14');
SELECT * FROM after('SELECT');
SELECT * FROM after('DROP FUNCTION twice');
SELECT * FROM after('ALTER FUNCTION twice VOLATILE');

-- The role that ran it has lost its rights, or is gone.  The scan alone still advises.
CREATE ROLE regress_advice_reader;
GRANT USAGE ON SCHEMA app TO regress_advice_reader;
GRANT SELECT ON moving TO regress_advice_reader;
CALL forget();
SET ROLE regress_advice_reader;
CALL run('SELECT * FROM moving WHERE owner_id = 7');
RESET ROLE;
CALL run('SELECT * FROM steady WHERE owner_id = 7');
SELECT * FROM after('REVOKE ALL ON moving FROM regress_advice_reader');
DROP OWNED BY regress_advice_reader;
DROP ROLE regress_advice_reader;
SELECT * FROM after('SELECT');

\i sql/include/teardown.sql
