-- GIN and GiST, found through the catalogs, so that the types of extensions work too.
\i sql/include/setup.sql

CREATE EXTENSION hstore;
CREATE TABLE posts AS
SELECT n AS id, jsonb_build_object('author', n % 2003, 'k' || n % 1999, true) AS meta,
       ARRAY[n % 2003, 3000 + n % 1999] AS tags, 'about w' || n % 2003 AS title,
       to_tsvector('simple', 'about w' || n % 2003) AS words, hstore('author', (n % 2003)::text) AS labels,
       int4range(n, n + 3) AS shown, left(md5(n::text), 12) AS slug, repeat('.', 300) AS body
FROM generate_series(1, 6000) n;
VACUUM ANALYZE posts;

SELECT condition, advise('SELECT * FROM posts WHERE ' || condition)
FROM unnest(ARRAY[
    $$meta @> '{"author": 7}'$$, $$'{"author": 7}' <@ meta$$, $$meta ? 'k7'$$, $$meta ?| '{k7,k8}'$$,
    $$meta @@ '$.author == 7'$$, $$tags @> '{7}'$$, $$tags && '{7,8}'$$,
    $$words @@ to_tsquery('simple', 'w7')$$, $$to_tsvector('simple', title) @@ to_tsquery('simple', 'w7')$$,
    $$labels @> 'author=>7'$$, 'shown && int4range(7, 9)', 'shown @> 7'
]) condition;

-- One index serves both operators.
SELECT advise($$SELECT * FROM posts WHERE meta @> '{"author": 7}'$$, $$SELECT * FROM posts WHERE meta ? 'k7'$$);

-- Without a named configuration the words depend on a setting.
SELECT advise($$SELECT * FROM posts WHERE to_tsvector(title) @@ to_tsquery('w7')$$);

-- Without pg_trgm there is no advice, and the verdict gives the command.
SELECT advise($$SELECT * FROM posts WHERE slug LIKE '%e45fce%'$$);
SELECT detail FROM idx_advice_why();

-- Asking again is enough.
CREATE EXTENSION pg_trgm;
SELECT ddl FROM idx_advice();
SELECT condition, advise('SELECT * FROM posts WHERE ' || condition)
FROM unnest(ARRAY[
    $$slug LIKE '%e45fce%'$$, $$slug ILIKE '%E45FCE%'$$, $$slug ~ 'e45fce'$$, $$slug % '8f14e45fceea'$$,
    $$upper(slug) LIKE '%E45FCE%'$$, $$slug LIKE '%e45fce%' OR title LIKE '%w1234%'$$,
    $$slug LIKE '8f14e%'$$, $$slug = '8f14e45fceea'$$
]) condition;

-- A pattern with no three letters in a row has no trigram to search for.
SELECT advise($$SELECT * FROM posts WHERE slug LIKE '%z%'$$);

\i sql/include/teardown.sql
