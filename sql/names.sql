-- Names and values stay text in the DDL, whatever they hold.
\i sql/include/setup.sql

CREATE SCHEMA "Odd; schema";
CREATE TABLE "Odd; schema"."it's a ""table""" AS
SELECT v AS "select", v AS "Mixed Case", v AS "a, b) --", v AS "größe", v AS "%s %n", v AS U&"two\000Alines",
       v AS "back\slash", v AS ":variable", jsonb_build_object(E'it''s\n\\', v) AS "user"
FROM (SELECT n * 7 % 1009 FROM generate_series(1, 3000) n) numbers (v);
VACUUM ANALYZE "Odd; schema"."it's a ""table""";
SELECT advise(format('SELECT * FROM %s WHERE %I = 7', attrelid::regclass, attname))
FROM pg_attribute WHERE attrelid = '"Odd; schema"."it''s a ""table"""'::regclass AND attnum BETWEEN 1 AND 8
ORDER BY attnum;
SELECT advise($$SELECT * FROM "Odd; schema"."it's a ""table""" WHERE "user" ->> E'it''s\n\\' = '7'$$);
SELECT ddl FROM idx_advice() \gexec
DROP TABLE "Odd; schema"."it's a ""table""";
DROP SCHEMA "Odd; schema";

-- Index names that would be too long are cut between characters, and stay distinct.
SELECT repeat('é', 31) AS long \gset
CREATE TABLE :long AS
SELECT n * 7 % 1009 AS first, n * 11 % 1009 AS second, repeat('.', 100) AS notes FROM generate_series(1, 3000) n;
VACUUM ANALYZE :long;
SELECT advise(format('SELECT * FROM %I WHERE first = 7', :'long'), format('SELECT * FROM %I WHERE second = 7', :'long'));
SELECT count(DISTINCT split_part(ddl, ' ', 4)), max(octet_length(btrim(split_part(ddl, ' ', 4), '"'))) <= 63
FROM idx_advice();

-- Two pieces of advice that would have one name, which a table has taken as well.
CREATE TABLE a AS SELECT first AS b_c, notes FROM :long;
CREATE TABLE a_b AS SELECT first AS c, notes FROM :long;
CREATE TABLE a_b_c_idx ();
VACUUM ANALYZE a, a_b;
SELECT advise('SELECT * FROM a WHERE b_c = 7', 'SELECT * FROM a_b WHERE c = 7');

-- One text, and a table of that name in each of two schemas.
CREATE TABLE public.a AS TABLE a;
VACUUM ANALYZE public.a;
CALL forget();
SELECT count(*) FROM a WHERE b_c = 7;
SET search_path = public;
SELECT count(*) FROM a WHERE b_c = 7;
SET search_path = app, public;
SELECT ddl FROM idx_advice() ORDER BY 1 \gexec
SELECT verdict FROM idx_advice_why();
DROP TABLE public.a;

\i sql/include/teardown.sql
