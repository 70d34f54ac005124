-- B-trees over many types and operators.
\i sql/include/setup.sql

CREATE TYPE grade AS ENUM ('a', 'b', 'c');
CREATE DOMAIN code AS text CHECK (VALUE <> '');
CREATE TYPE pair AS (x int, y int);
CREATE TABLE things AS
SELECT v::smallint AS small, v::bigint AS big, v / 4.0 AS exact, v::float8 AS inexact, v::oid AS object,
       'w' || v AS word, ('w' || v)::varchar(20) AS varying, ('w' || v)::char(8) AS padded,
       ('w' || v)::name COLLATE "C" AS named, ('w' || v)::code AS coded, int4send(v) AS bytes, md5(v::text)::uuid AS uuid,
       date '2020-01-01' + v AS day, timestamptz '2020-01-01 UTC' + v * interval '1 hour' AS moment,
       time '00:00' + v * interval '1 second' AS clock, v * interval '1 minute' AS lapse,
       inet '10.0.0.0' + v AS address, v::bit(16) AS bits, ARRAY[v, 1] AS list, (v, 1)::pair AS pair,
       jsonb_build_object('v', v) AS document, point(v, v) AS spot
FROM (SELECT n * 7919 % 2003 FROM generate_series(1, 4000) n) numbers (v);
VACUUM ANALYZE things;

SELECT condition, advise('SELECT * FROM things WHERE ' || condition)
FROM unnest(ARRAY[
    'small = 7', 'small = 7::bigint', 'big = 7', 'big IN (7, 8)', 'big BETWEEN 7 AND 9', 'big <= 3',
    'NOT big > 3', 'exact = 1.75', 'exact = 2', 'inexact > 2000', 'object = 7',
    $$word = 'w7'$$, $$word = ANY ('{w7,w8}')$$, $$word >= 'w998'$$, $$word = 'W' || 7$$,
    $$varying = 'w7'$$, $$varying IN ('w7', 'w8')$$, $$padded = 'w7'$$, $$named = 'w7'$$, $$coded = 'w7'$$,
    'bytes = int4send(7)', $$uuid = md5('7')::uuid$$,
    $$day = '2020-01-08'$$, $$day < timestamp '2020-01-03 12:00'$$, $$day < timestamptz '2020-01-03'$$,
    $$moment < timestamptz '2020-01-02 UTC' - interval '20 hours'$$, $$moment > now() + interval '99 years'$$,
    $$clock = '00:00:07'$$, $$lapse < '3 minutes'$$, $$address = '10.0.0.7'$$, $$address << '10.0.0.0/30'$$,
    'bits = 7::bit(16)', $$list = '{7,1}'$$, 'pair = (7, 1)::pair', $$document = '{"v": 7}'$$,
    $$spot <@ box '(0,0),(2,2)'$$
]) condition;

-- No index can search these.
SELECT condition, advise('SELECT * FROM things WHERE ' || condition)
FROM unnest(ARRAY[
    'small > big', 'big IS NOT DISTINCT FROM 7', 'big = 7 + (random() * 0)::int',
    $$big = ALL ('{7,7}')$$, '7 = ANY (list)', $$moment::date = '2020-01-01'$$, $$xmax = '7'$$
]) condition;

-- Orders under another collation or operator class, and ones that no index has.
SELECT sort, advise('SELECT * FROM things ORDER BY ' || sort || ' LIMIT 3')
FROM unnest(ARRAY['word COLLATE "POSIX"', 'word USING ~<~', 'ROW(big, small)', 'moment::date']) sort;

-- A list of parameters, and a parameter inside the key.
PREPARE listed(bigint, bigint) AS SELECT * FROM things WHERE big IN ($1, $2);
PREPARE shortened(int, text) AS SELECT * FROM things WHERE left(word, $1) = $2;
SELECT advise($$EXECUTE shortened(3, 'w77')$$);
SET plan_cache_mode = force_generic_plan;
SELECT advise('EXECUTE listed(7, 8)');
RESET plan_cache_mode;

-- Without its values, a list still says whether any or all of it is meant.
SET pg_idxadvise.keep_values = off;
CALL forget();
CALL run($$SELECT * FROM things WHERE big > ANY ('{2000,2001}') AND small > ALL ('{1,2}')$$);
SELECT conditions FROM idx_advice_scans;
RESET pg_idxadvise.keep_values;

-- A value that is too long to keep still leaves its term.
SELECT advise($$SELECT * FROM things WHERE word = repeat('w', 2000)$$);
SELECT conditions FROM idx_advice_scans;

\i sql/include/teardown.sql
