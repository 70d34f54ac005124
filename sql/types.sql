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

\i sql/include/teardown.sql
