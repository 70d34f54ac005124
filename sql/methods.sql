-- What an existing index of each method is credited with.
\i sql/include/setup.sql

CREATE EXTENSION bloom;
CREATE TABLE visits WITH (autovacuum_enabled = off) AS
SELECT n AS id, n * 7919 % 2003 AS owner, point(n * 13 % 1009, n * 29 % 997) AS place, repeat('.', 400) AS notes
FROM generate_series(1, 25000) n;
VACUUM ANALYZE visits;

-- Builds an index after the statement has run, and tells what is then advised and missing.
CREATE FUNCTION after_building(ddl text, statement text, OUT advised text, OUT missing text)
LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
    CALL forget();
    CALL run(statement);
    EXECUTE ddl;
    advised := coalesce((SELECT string_agg(brief(a.ddl), '; ') FROM idx_advice() a),
                        (SELECT verdict FROM idx_advice_why()));
    missing := coalesce((SELECT string_agg(brief(m.ddl), '; ') FROM idx_advice_missing() m
                         WHERE database = current_database()), 'nothing');
    RAISE SQLSTATE 'UNDO2';
EXCEPTION WHEN SQLSTATE 'UNDO2' THEN
END $$;

-- BRIN finds nothing on a scattered column, and nothing is known of what bloom finds.
SELECT method, a.* FROM unnest(ARRAY['btree', 'hash', 'brin', 'bloom']) method,
       after_building(format('CREATE INDEX ON visits USING %s (owner)', method),
                      'SELECT * FROM visits WHERE owner = 7') a;
SELECT * FROM after_building('CREATE INDEX ON visits USING brin (id)',
                             'SELECT * FROM visits WHERE id BETWEEN 10000 AND 14000');
SELECT * FROM after_building('CREATE INDEX ON visits USING spgist (place)',
                             $$SELECT * FROM visits WHERE place <@ box '(0,0),(20,20)'$$);

\i sql/include/teardown.sql
