-- What idx_advice_missing() counts as a scan without an index.
\i sql/include/setup.sql

CREATE TABLE teams (id int PRIMARY KEY);
CREATE TABLE notes (id int PRIMARY KEY, team_id int REFERENCES teams, author int, day date, title text,
                    done boolean, tags int[]);
CREATE INDEX ON notes (author, day);
INSERT INTO teams VALUES (1), (2);
INSERT INTO notes VALUES (1, 1, 1, '2020-01-01', 'a', true, '{1}'), (2, 1, 2, '2020-01-02', 'b', false, '{2}');
CREATE TABLE empty (LIKE notes);
ANALYZE teams, notes;
SET pg_idxadvise.min_rows = 0;

CREATE VIEW missing AS SELECT * FROM idx_advice_missing() WHERE database = current_database();
CREATE FUNCTION lacks(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL forget();
    CALL run(statement);
    RETURN (SELECT coalesce(string_agg(brief(ddl), '; ' ORDER BY ddl), 'nothing') FROM missing);
END $$;

SELECT lacks('SELECT * FROM notes WHERE team_id = 1');
SELECT lacks('SELECT * FROM empty WHERE team_id = 1');
SELECT lacks($$SELECT * FROM notes WHERE day = '2020-01-01'$$);
SELECT lacks($$SELECT * FROM notes WHERE day > '2020-01-01' AND team_id = 1$$);
SELECT lacks('SELECT * FROM notes WHERE team_id = 1 ORDER BY day DESC LIMIT 1');
SELECT lacks($$SELECT * FROM notes WHERE lower(title) = 'a'$$);
SELECT lacks($$SELECT * FROM notes WHERE tags @> '{1}'$$);
SELECT lacks($$SELECT * FROM notes WHERE author = 1 OR title = 'a'$$);
SELECT lacks('SELECT * FROM teams t JOIN notes n ON n.team_id = t.id WHERE t.id = 1');
SELECT lacks('DELETE FROM teams WHERE id = 2');

-- One way in is enough, and a flag needs none.
SELECT lacks('SELECT * FROM notes WHERE author = 1 AND team_id = 1');
SELECT lacks('SELECT * FROM notes WHERE author = 1 OR id = 2');
SELECT lacks('SELECT * FROM notes n JOIN teams t ON n.team_id = t.id WHERE n.id = 1');
SELECT lacks('SELECT * FROM notes WHERE done AND title IS NULL');
SELECT lacks('SELECT * FROM notes WHERE team_id <> 1');
SELECT lacks('SELECT * FROM notes WHERE team_id = author');
SELECT lacks('SELECT * FROM notes');

-- Statements share a row, "since" leaves out older ones, and the table need not exist.
SELECT lacks('SELECT * FROM empty WHERE author = 1');
SELECT clock_timestamp() AS since \gset
CALL run('SELECT id FROM empty WHERE team_id = 1', 'DELETE FROM empty WHERE team_id = 1');
DROP TABLE empty;
SELECT table_name, index_columns, cardinality(statements) FROM missing ORDER BY 2;
SELECT index_columns FROM idx_advice_missing(:'since') WHERE database = current_database();

-- By default, a scan this small is not recorded.
RESET pg_idxadvise.min_rows;
SELECT lacks('SELECT * FROM notes WHERE team_id = 1');

\i sql/include/teardown.sql
