-- Advice must build, and must mean what the statement meant.
\i sql/include/setup.sql
CREATE TABLE things AS
SELECT n AS id, n % 5000 AS amount, ('c' || n % 4000)::char(8) AS code,
       CASE WHEN n % 2 = 0 THEN 'number' ELSE 'word' END AS kind,
       CASE WHEN n % 2 = 0 THEN n::text ELSE 'w' || n END AS value,
       'a' || n % 140 AS first, 'b' || n % 141 AS second,
       CASE WHEN n % 2000 = 0 THEN ARRAY['1'::json] END AS documents, repeat('.', 100) AS padding
FROM generate_series(1, 20000) n;
INSERT INTO things (first, second)
SELECT string_agg(md5('a' || n), ''), string_agg(md5('b' || n), '') FROM generate_series(1, 50) n;
VACUUM ANALYZE things;

-- The cast that the parser adds is part of the key.
SELECT advise($$SELECT * FROM things WHERE code = 'c77'::text$$);
SELECT advise($$SELECT * FROM things WHERE amount = 5.0$$);

-- A cast that fails on the other rows.
SELECT advise($$SELECT * FROM things WHERE kind = 'number' AND value::int = 78$$);

-- Each value fits an entry, but one row's two do not.
SELECT advise($$SELECT * FROM things WHERE first = 'a7' AND second = 'b7'$$);

-- Arrays of json cannot be compared.
SELECT advise($$SELECT * FROM things WHERE documents IS NOT NULL$$);

-- An index on the whole row does not keep its table from advice.
CREATE TABLE pairs AS SELECT n AS a, n % 1000 AS b FROM generate_series(1, 20000) n;
CREATE INDEX ON pairs ((pairs.*));
ANALYZE pairs;
SELECT advise('SELECT * FROM pairs WHERE b = 7');

-- Predicates that differ only in what a term's parts leave out are no duplicates.
CREATE INDEX ON pairs (a) WHERE (a, b) > (1, 900);
CREATE INDEX ON pairs (a) WHERE (a, b) > (1, 2);
CREATE INDEX ON pairs (b) WHERE a > ANY ('{1,9}');
CREATE INDEX ON pairs (b) WHERE a > ALL ('{1,9}');
CREATE INDEX ON pairs (b) WHERE a <> ANY ('{1,9}');
CREATE INDEX ON pairs (b) WHERE a <> ALL ('{1,9}');
SET pg_idxadvise.unused_after = 0;
SELECT count(*) FROM idx_advice_drops() WHERE reason <> 'unused';

-- A function that raises the code of a cancel fails only its own statement's planning.
CREATE FUNCTION seven() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 7; END';
CALL forget();
CALL run('SELECT * FROM pairs WHERE b = seven()');
CREATE OR REPLACE FUNCTION seven() RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RAISE query_canceled; END';
SELECT index_columns FROM idx_advice();

-- An imported term that names no key gets a verdict.
CALL forget();
SELECT idx_advice_import(jsonb_set('{"format": 1, "records": [{"id": 1, "database": "d", "calls": 1,
    "statement": {"statement_id": 1, "query": "", "scans": [{"schema": "app", "table": "pairs",
    "terms": [{"obstacle": "trigrams", "operator": "=(integer,integer)"}]}]}}]}',
    '{records,0,statement,role}', to_jsonb(current_user)));
SELECT count(verdict) FROM idx_advice_why();

-- An estimate does not show a table's values to the operator of a role that cannot read them.
CREATE ROLE regress_stranger;
GRANT USAGE ON SCHEMA app TO regress_stranger;
SET ROLE regress_stranger;
SELECT count(*) FROM idx_advice_explain($$CREATE INDEX ON things (id) WHERE kind LIKE 'wo_\'$$);

-- It is told why it sees nothing.
SELECT * FROM idx_advice();
SELECT * FROM idx_advice_report();
RESET ROLE;
-- Nor is an expression tried on rows that the role could not read; the advice says so.
CREATE TABLE notes AS SELECT n::text AS number, repeat('.', 100) AS body FROM generate_series(1, 5000) n;
ANALYZE notes;
GRANT SELECT (number) ON notes TO regress_stranger;
CALL forget();
SET ROLE regress_stranger;
CALL run('SELECT number FROM notes WHERE number::int = 7');
SELECT index_columns, caveat FROM idx_advice();
RESET ROLE;

-- Row security keeps a function that may leak from reaching an index.
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY not_empty ON notes USING (body <> '');
CALL forget();
SET ROLE regress_stranger;
CALL run($$SELECT number FROM notes WHERE lower(number) = '7'$$);
SELECT verdict, detail FROM idx_advice_why();
RESET ROLE;

-- The table's owner may not use the operator class that the index would need.
CREATE SCHEMA closed;
CREATE EXTENSION pg_trgm SCHEMA closed;
ALTER TABLE things OWNER TO regress_stranger;
CALL forget();
CALL run($$SELECT * FROM things WHERE value LIKE '%7777%'$$);
SELECT verdict, detail FROM idx_advice_why();
DROP EXTENSION pg_trgm;
DROP SCHEMA closed;

-- Nor would the owner trust another role's operator.
CREATE FUNCTION same(text, text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 = $2; END';
CREATE OPERATOR === (FUNCTION = same, LEFTARG = text, RIGHTARG = text);
ALTER OPERATOR === (text, text) OWNER TO regress_stranger;
CALL forget();
CALL run($$SELECT * FROM notes WHERE number === '7'$$);
SELECT verdict, detail FROM idx_advice_why();

-- The functions in a pasted index run as its table's owner, even for a superuser.
CREATE FUNCTION who() RETURNS text IMMUTABLE LANGUAGE plpgsql
    AS $$BEGIN RAISE 'runs as %', current_user; END$$;
CREATE FUNCTION inlined(text) RETURNS text STABLE LANGUAGE sql AS 'SELECT $1 || app.who()';
SELECT idx_advice_rollout('CREATE INDEX ON things (inlined(kind))');
SELECT idx_advice_prove('CREATE INDEX ON things (inlined(kind))');
SELECT idx_advice_explain('CREATE INDEX ON things ((kind || who()))');

-- But nobody gets to run them as an owner that they could not become.
SET ROLE regress_stranger;
SELECT idx_advice_explain('CREATE INDEX ON notes ((number || who()))');
RESET ROLE;

DROP OWNED BY regress_stranger;
DROP ROLE regress_stranger;
-- A statement's backslashes mean what they meant to it, whoever asks.
CREATE TABLE paths AS
SELECT jsonb_build_object('a\b', n) AS j, repeat('.', 100) AS body FROM generate_series(1, 5000) n;
ANALYZE paths;
CALL forget();
CALL run($$SELECT * FROM paths WHERE j ->> 'a\b' = '7'$$);
-- From PostgreSQL 19 they are never escapes.
SELECT must_conform, format($$SELECT * FROM paths WHERE j ->> 'a%sb' = '7'$$,
                            CASE WHEN must_conform THEN '\' ELSE '\\' END) AS by_path
FROM (SELECT :SERVER_VERSION_NUM >= 190000) server (must_conform) \gset
SET standard_conforming_strings = :must_conform;
SET client_min_messages = error;
SELECT index_columns FROM idx_advice();
SELECT index_columns FROM idx_advice_for(:'by_path');
CALL forget();
CALL run(:'by_path');
RESET standard_conforming_strings;
RESET client_min_messages;
SELECT index_columns FROM idx_advice();

-- A huge constant is no part of a key.
SELECT advise($$SELECT * FROM paths WHERE replace(j::text, repeat('x', 100), '') = '7'$$) ~ 'replace';
SELECT advise($$SELECT * FROM paths WHERE replace(j::text, repeat('x', 100000), '') = '7'$$);

\i sql/include/teardown.sql
