-- Looking for values that would fail a build reads a table once, and only part of a large one.
\i sql/include/setup.sql

CREATE FUNCTION pages_of_advice() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    PERFORM FROM idx_advice(); -- fills the catalog caches
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT FROM idx_advice()' INTO plan;
    RETURN (plan #>> '{0,Plan,Shared Hit Blocks}')::bigint + (plan #>> '{0,Plan,Shared Read Blocks}')::bigint;
END $$;
CREATE FUNCTION wide() RETURNS text RETURN (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 200) n);

CREATE TABLE forms WITH (fillfactor = 10, autovacuum_enabled = off) AS
SELECT n AS id, n::text AS a, n::text AS b, n::text AS c, n::text AS d, n::text AS e, repeat('.', 400) AS body
FROM generate_series(1, 1000) n;
INSERT INTO forms (c, d) VALUES (wide(), 'none');
ANALYZE forms;
CALL run($$SELECT * FROM forms WHERE a = '7'$$, $$SELECT * FROM forms WHERE b::int = 7$$,
         $$SELECT * FROM forms WHERE c = '7'$$, $$SELECT * FROM forms WHERE id = 7 AND d::int = 7$$,
         $$SELECT * FROM forms WHERE e = '7'$$, $$SELECT * FROM forms WHERE lower(a) = '7'$$);
SELECT brief(ddl), coalesce(caveat ~ 'not all', false) FROM idx_advice() ORDER BY 1;
SELECT verdict, detail FROM idx_advice_why() WHERE verdict <> 'advised';
SELECT pages_of_advice() BETWEEN 1000 AND 2000, relpages BETWEEN 1000 AND 1100 FROM pg_class WHERE oid = 'forms'::regclass;

-- The sample has the newest pages, and the advice says which keys may yet fail.
INSERT INTO forms SELECT n, n, n, n, n, n, repeat('.', 400) FROM generate_series(1001, 7000) n;
INSERT INTO forms (e, body) VALUES (wide(), repeat('.', 700));
ANALYZE forms;
SELECT brief(ddl), coalesce(caveat ~ 'not all', false) FROM idx_advice() ORDER BY 1;
SELECT pages_of_advice() BETWEEN 4000 AND 5500, relpages > 6900 FROM pg_class WHERE oid = 'forms'::regclass;

-- One key's error does not hide what a later row, in a later partition, does to another.
CREATE TABLE parts (k int, a text, b text, body text) PARTITION BY RANGE (k);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES FROM (0) TO (2000);
CREATE TABLE parts_2 (body text, b text, a text, k int);
ALTER TABLE parts ATTACH PARTITION parts_2 DEFAULT;
INSERT INTO parts VALUES (0, 'none', '0');
INSERT INTO parts SELECT n, n, n, repeat('.', 200) FROM generate_series(1, 4000) n;
INSERT INTO parts VALUES (4001, '0', wide());
ANALYZE parts;
SELECT advise('SELECT * FROM parts WHERE k > 0 AND a::int = 7', $$SELECT * FROM parts WHERE b = '7'$$);

-- A table can be told to keep a wide value in its row.
CREATE TABLE roomy WITH (toast_tuple_target = 8000) AS
SELECT n::text AS a, repeat('.', 200) AS body FROM generate_series(1, 3000) n;
INSERT INTO roomy VALUES (wide());
ANALYZE roomy;
SELECT advise($$SELECT * FROM roomy WHERE a = '7'$$);

\i sql/include/teardown.sql
