-- Autovacuum and restores run an index's functions with only pg_catalog on the search path.
\i sql/include/setup.sql

CREATE EXTENSION hstore;
CREATE EXTENSION unaccent;
CREATE EXTENSION pg_trgm;
CREATE TABLE people AS SELECT n AS id, 'Name ' || n AS name, repeat('.', 200) AS notes FROM generate_series(1, 3000) n;
VACUUM ANALYZE people;
CREATE FUNCTION tidy(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN lower($1); END';
CREATE OPERATOR !! (FUNCTION = tidy, RIGHTARG = text);
CREATE DOMAIN word AS text;
CREATE TEXT SEARCH CONFIGURATION own (COPY = simple);

-- No row reaches the branch that holds each of these.
CREATE FUNCTION with_branch(code text, declarations text DEFAULT '') RETURNS SETOF text LANGUAGE plpgsql AS $outer$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION norm(people text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS %L',
                   format('DECLARE %s BEGIN IF $1 = '''' THEN %s; END IF; RETURN $1; END', declarations, code));
    RETURN QUERY SELECT advise($$SELECT * FROM people WHERE norm(name) = 'Name 7'$$);
END $outer$;
CREATE FUNCTION nested(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN tidy($1); END';
CREATE OPERATOR ## (FUNCTION = nested, RIGHTARG = text);
CREATE FUNCTION pinned(text) RETURNS text IMMUTABLE LANGUAGE sql SET search_path = app AS 'SELECT nested($1)';
SELECT code, with_branch(code)
FROM unnest(ARRAY[
    'RETURN tidy($1)', 'RETURN "tidy"($1)', 'RETURN !! $1', $$RETURN people % 'a'$$,
    'RETURN $1::word', 'RETURN CAST($1 AS word)',
    'RETURN app.nested($1)', 'RETURN OPERATOR(app.##) $1', $$RETURN $1::app.hstore -> 'a'$$,
    $$RETURN to_tsvector('own', $1)$$, $$RETURN app.unaccent('unaccent', $1)$$, $$RETURN 'own'::regconfig$$,
    $$EXECUTE 'SELECT tidy($1)' USING $1$$,
    -- These are safe.
    'RETURN app.tidy($1)', 'RETURN app.pinned($1)', 'RETURN OPERATOR(app.!!) $1', 'RETURN $1::app.word',
    $$RETURN to_tsvector('simple', 'tidy($1)') /* tidy($1) */$$, 'RETURN length($1) % 10 || substring($1 FROM people)'
]) code;
SELECT with_branch('NULL', 'w word;');
SELECT with_branch('NULL', 'word text; w app.word;');

-- The verdict gives the remedy, and the remedy works.
CREATE FUNCTION plain(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT unaccent($1)';
SELECT advise($$SELECT * FROM people WHERE plain(name) = 'Name 7'$$);
SELECT detail FROM idx_advice_why();
SELECT advise('SELECT * FROM people ORDER BY plain(name) LIMIT 3');
SELECT substring(detail FROM 'ALTER .*pg_temp') FROM idx_advice_why() \gexec
SELECT advise($$SELECT * FROM people WHERE plain(name) = 'Name 7'$$);

-- A body that is stored parsed has its names already, but what it calls may not.
CREATE FUNCTION parsed(text) RETURNS text IMMUTABLE RETURN unaccent($1);
CREATE FUNCTION atomic(text) RETURNS text IMMUTABLE BEGIN ATOMIC SELECT 1; SELECT nested($1); END;
SELECT key, advise(format($$SELECT * FROM people WHERE %s = 'name 7'$$, key))
FROM unnest(ARRAY['parsed(name)', 'atomic(name)', '(## name)']) key;

-- A name that only running the function reveals.
CREATE FUNCTION computed(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT %I($1)', 'tidy') INTO result USING $1;
    RETURN result;
END $$;
SELECT advise($$SELECT * FROM people WHERE computed(name) = 'name 7'$$);
SELECT detail FROM idx_advice_why();

-- The operator of a predicate.
CREATE TABLE tasks AS
SELECT n AS id, CASE WHEN n % 1000 = 0 THEN 'open' ELSE 'done' END AS state, repeat('.', 100) AS notes
FROM generate_series(1, 20000) n;
VACUUM ANALYZE tasks;
CREATE FUNCTION differs(text, text) RETURNS boolean IMMUTABLE STRICT LANGUAGE plpgsql AS 'BEGIN RETURN tidy($1) <> $2; END';
CREATE OPERATOR <~> (FUNCTION = differs, LEFTARG = text, RIGHTARG = text, RESTRICT = neqsel);
UPDATE pg_operator SET oprnegate = '=(text,text)'::regoperator WHERE oprname = '<~>';
SELECT advise($$SELECT * FROM tasks WHERE state <~> 'done'$$);
SELECT detail FROM idx_advice_why();
ALTER FUNCTION differs SET search_path = app;
SELECT advise($$SELECT * FROM tasks WHERE state <~> 'done'$$);
SELECT advise($$SELECT * FROM tasks WHERE state <~> ALL ('{done,"it''s \"gone\""}')$$);

\i sql/include/teardown.sql
