-- A rewrite returns the same rows as its statement, for any data that the schema allows.
-- Each is found on tame rows, and then run beside its statement on wild ones: random,
-- with nulls, duplicates and boundary values, around the days on which clocks changed.
\i sql/include/setup.sql
\i sql/include/wild.sql

-- The comparison does catch the rewrites that are tempting and wrong.
SELECT compare('SELECT id FROM t WHERE ' || before, 'SELECT id FROM t WHERE ' || after, types::regtype[])
       ~ '^other rows'
FROM (VALUES
    ('tz::date = $1', 'tz >= $1 AND tz < $1 + 1', '{date}'),
    ($$date_trunc('month', tz) >= $1$$, 'tz >= $1', '{timestamptz}'),
    ($$ts + interval '1 month' <= $1$$, $$ts <= $1 - interval '1 month'$$, '{timestamp}'),
    ($$tz + interval '1 day' >= $1$$, $$tz >= $1 - interval '1 day'$$, '{timestamptz}'),
    ('i / 10 = $1', 'i BETWEEN $1 * 10.0 AND $1 * 10.0 + 9', '{int}'),
    ('n > $1 OR (n = $2 AND id > $3)', '(n, id) > ($1, $3)', '{int,int,int}'),
    ($$doc->>'k' = $1$$, $$doc @> jsonb_build_object('k', $1)$$, '{text}'),
    ('date_trunc($1, ts) <= $2', $$ts <= $2 + interval '1 day' AND date_trunc($1, ts) <= $2$$, '{varchar,timestamp}'),
    ('doc #>> ARRAY[$1, $2] IS NOT NULL', $$doc -> $1 ->> $2 IS NOT NULL$$, '{varchar,varchar}'),
    ('big::text = ANY ($1)', $$big::text IN (SELECT ltrim(unnest($1), '0'))$$, '{text[]}'),
    ('id < $1 AND n NOT IN (SELECT i FROM u)', 'id < $1 AND NOT EXISTS (SELECT FROM u WHERE u.i = t.n)', '{int}')
) wrong (before, after, types);

-- Dates and times.
SELECT condition, check_rewrite('SELECT id FROM t WHERE ' || condition, types::regtype[], example::text[])
FROM (VALUES
    ('tz::date = $1', '{date}', '{2000-01-09}'),
    ('$1 < date(tz)', '{date}', '{2000-12-30}'),
    ('CAST(tz AS date) BETWEEN $1 AND $2', '{timestamptz,timestamp}', '{2000-01-09,2000-01-10}'),
    ('ts::date IN ($1, $2)', '{date,date}', '{2000-01-09,2000-01-19}'),
    ('ts::date >= $1', '{timestamptz}', '{2000-12-30}'),
    ('ts::date < $1', '{date}', '{2000-01-03}'),
    ($$(tz AT TIME ZONE 'America/St_Johns')::date = $1$$, '{date}', '{2000-01-09}'),
    ($$tz AT TIME ZONE 'UTC' > $1$$, '{timestamptz}', '{2000-12-30}'),
    ($$ts AT TIME ZONE 'UTC' AT TIME ZONE 'America/Havana' >= $1$$, '{timestamp}', '{2000-12-30}'),
    ('ts::timestamptz >= $1', '{timestamptz}', '{2000-12-30}'),
    ($$date_trunc('day', tz) = $1$$, '{timestamptz}', '{2000-01-09}'),
    ($$date_trunc('day', tz) > $1$$, '{timestamptz}', '{2000-12-30}'),
    ($$date_trunc('week', tz, 'America/Havana') < $1$$, '{date}', '{2000-01-09}'),
    ($$date_trunc('month', tz) >= $1$$, '{timestamptz}', '{2001-01-01}'),
    ($$date_trunc('month', d) <= $1$$, '{date}', '{1999-12-09}'),
    ($$date_trunc('hour', tz) = $1$$, '{timestamptz}', '{2000-01-09}'),
    ($$date_trunc('month', ts) > $1$$, '{timestamp}', '{2000-12-30}'),
    ($$date_trunc('day', ts)::date = $1$$, '{date}', '{2000-01-09}'),
    ('extract(epoch FROM tz) < extract(epoch FROM $1)', '{timestamptz}', '{2000-01-03}'),
    ('extract(epoch FROM tz) < $1', '{int8}', '{946900000}'),
    ('extract(year FROM ts) - 2011 < $1', '{numeric}', '{-12}'),
    ('isfinite(d) AND date ''2020-11-01'' - d < $1', '{int}', '{7245}'),
    ('isfinite(d) AND d - date ''2020-11-01'' < $1', '{int}', '{-7605}'),
    ($$isfinite(tz) AND tz - $1 < interval '1 day'$$, '{timestamptz}', '{2000-01-01}'),
    ('isfinite(ts) AND CAST(extract(year FROM ts) AS integer) = 2012', '{}', '{}'),
    ('isfinite(tz) AND extract(epoch FROM tz)::int8 <= extract(epoch FROM $1)', '{timestamptz}', '{2000-01-03}'),
    ('extract(year FROM tz) = 2012', '{}', '{}'),
    ($$date_part('year', ts) > 2011$$, '{}', '{}'),
    ($$ts + interval '1 day 90 minutes' < $1$$, '{timestamp}', '{2000-01-03}'),
    ($$ts + interval '1 month' <= $1$$, '{timestamp}', '{2000-02-02}'),
    ($$tz + interval '1 day' <= $1$$, '{timestamptz}', '{2000-01-03}'),
    ($$tz - interval '1 day' > $1$$, '{timestamptz}', '{2000-12-30}'),
    ('tz + $2 < $1', '{timestamptz,interval}', '{2000-01-03,1 day}'),
    ($$isfinite(tz) AND $1 - tz > interval '1 day'$$, '{timestamptz}', '{2000-01-03}'),
    ('d + 1 = $1', '{timestamptz}', '{2000-01-09}'),
    ('isfinite(d) AND $1 - d > 1', '{date}', '{2000-01-03}')
) cases (condition, types, example);

-- Numbers, and values of the wrong type.
SELECT condition, check_rewrite('SELECT id FROM t WHERE ' || condition, types::regtype[], example::text[])
FROM (VALUES
    ('i = $1', '{numeric}', '{7}'),
    ('i < $1', '{numeric}', '{7.5}'),
    ('big >= $1', '{float8}', '{5990}'),
    ('num <= $1', '{float8}', '{7}'),
    ('i = ANY (ARRAY[$1, $2])', '{numeric,numeric}', '{7,8}'),
    ($$i = ANY ('{7, 8.5, NULL}'::numeric[])$$, '{}', '{}'),
    ('i + $2 < $1', '{int,int}', '{20,5}'),
    ('$2 - big > $1', '{int8,int8}', '{5,20}'),
    ('num - 2.5 > $1', '{numeric}', '{5990}'),
    ('i * 3 <= $1', '{int}', '{20}'),
    ('i / 10 = $1', '{int}', '{2}'),
    ('(i + 1) / 4.0 < $1', '{numeric}', '{2}'),
    ('big::text = $1', '{text}', '{7}'),
    ('uid::varchar IN ($1, $2)', '{text,text}', '{00000000-0000-0000-0000-000000000007,00000000-0000-0000-0000-000000000008}'),
    ('mood::text = $1', '{text}', '{a}'),
    ('padded = $1', '{text}', '{7}'),
    ('COALESCE(i, n) = $1', '{int}', '{7}'),
    ('COALESCE(big, i, 0) BETWEEN $1 AND $2', '{int,int}', '{7,9}'),
    ('$1 = COALESCE(word, $2)', '{text,text}', '{7,8}')
) cases (condition, types, example);

-- Containment, subqueries and cursors.
SELECT statement, check_rewrite('SELECT id FROM t ' || statement, types::regtype[], example::text[])
FROM (VALUES
    ('WHERE $1 = ANY (tags)', '{text}', '{7}'),
    ('WHERE $1 = ANY (list)', '{int}', '{7}'),
    ($$WHERE doc->>'k' = $1$$, '{text}', '{7}'),
    ($$WHERE doc #>> '{o,k}' IN ($1, $2)$$, '{text,text}', '{7,8}'),
    ($$WHERE doc->'o'->'k' = to_jsonb($1)$$, '{int}', '{7}'),
    ('WHERE n = $1 OR i IN (SELECT i FROM u WHERE n = $2)', '{int,int}', '{7,8}'),
    ('WHERE id < $1 AND NOT (i IN (SELECT i FROM u WHERE n > $2))', '{int,int}', '{3,0}'),
    ('WHERE id < $1 AND NOT (i IN (SELECT i FROM u WHERE n > $2) AND i IS NOT NULL)', '{int,int}', '{3,0}'),
    ('WHERE n > $1 OR (n = $1 AND id > $2) OR (n IS NULL AND id > $3) ORDER BY n, id LIMIT 9', '{int,int,int}', '{3000,3000,1}'),
    ('WHERE id > $1 AND i <> ALL (SELECT i FROM u WHERE i > $2)', '{int,int}', '{5997,0}'),
    ('WHERE n > $1 OR (n = $1 AND id > $2) ORDER BY n, id LIMIT 9', '{int,int}', '{3000,3000}'),
    ('WHERE n > $1 OR (n = $2 AND id > $3) ORDER BY n, id LIMIT 9', '{int,int,int}', '{3000,3000,3000}'),
    ('WHERE (i = $1 AND id <= $2) OR $1 > i ORDER BY i DESC, id DESC LIMIT 9', '{int,int}', '{3000,3000}'),
    ('WHERE i < $1 OR (i = $1 AND id > $2) ORDER BY i DESC, id LIMIT 9', '{int,int}', '{3000,3000}'),
    ('WHERE n > $1 OR n IS NULL OR (n = $1 AND (i > $2 OR i IS NULL)) ORDER BY n, i, id LIMIT 9', '{int,int}', '{3000,3000}'),
    ('WHERE n > $1 OR n = $1 AND (i > $2 OR i = $2 AND id > $3) ORDER BY n, i, id LIMIT 9', '{int,int,int}', '{3000,3000,3000}'),
    ('WHERE n > $1 OR (n = $1 AND id > $2 AND i < 5) ORDER BY n, id LIMIT 9', '{int,int}', '{3000,3000}'),
    ('ORDER BY n DESC NULLS LAST, id DESC NULLS LAST LIMIT 9', '{}', '{}'),
    ('WHERE i IS NOT NULL ORDER BY i NULLS FIRST, id LIMIT 9', '{}', '{}'),
    ('WHERE n > $1 ORDER BY id LIMIT 1', '{int}', '{5850}')
) cases (statement, types, example);

-- As ORMs write them: with a parameter even for a unit, a key or a factor.  A varchar is given such words.
SELECT condition, check_rewrite('SELECT id FROM t WHERE ' || condition, types::regtype[], example::text[])
FROM (VALUES
    ('date_trunc($1, ts) <= $2', '{varchar,timestamp}', '{day,2000-01-03}'),
    ($$DATE_TRUNC($1::text, "t"."tz" AT TIME ZONE 'America/Havana') = $2$$, '{varchar,timestamp}', '{day,2000-01-09}'),
    ('extract(epoch FROM tz) * 1000 < extract(epoch FROM $1) * 1000', '{timestamptz}', '{2000-01-03}'),
    ('extract(epoch FROM tz) * $1 < extract(epoch FROM $2) * 7', '{int,timestamptz}', '{7,2000-01-03}'),
    ($$floor(date_part('epoch', ts) / 3600) = floor(date_part('epoch', $1) / 3600)$$, '{timestamp}', '{2000-01-03 21:00}'),
    ($$isfinite(tz) AND (extract(epoch FROM tz) * 1000)::int8 < $1$$, '{numeric}', '{946900000000}'),
    ($$date_trunc(COALESCE($1, 'year'), ts) = date_trunc(COALESCE($1, 'year'), $2)$$, '{varchar,timestamp}', '{day,2000-01-09}'),
    ($$doc ->> COALESCE($1, 'k') = '7'$$, '{varchar}', '{k}'),
    ('ceil(num) = $1', '{numeric}', '{7}'),
    ('round(num) <= $1', '{float8}', '{7}'),
    ('i / $1 = $2', '{int,int}', '{7,2}'),
    ('(doc ->> $1::text) = $2', '{varchar,text}', '{k,7}'),
    ($$doc -> $1 ->> 'k' = '7'$$, '{varchar}', '{o}'),
    ('(doc #> ARRAY[$1, $2]::text[])::jsonb = to_jsonb(7)', '{varchar,varchar}', '{o,k}'),
    ($$doc #>> $1 = '7'$$, '{varchar[]}', '{"{o,k}"}'),
    ($$jsonb_extract_path_text(doc, $1, 'k') = $2$$, '{varchar,text}', '{o,7}'),
    ($$doc[$1]['k'] = '7'$$, '{varchar}', '{o}'),
    ('big::text = ANY ($1)', '{text[]}', '{"{7,8}"}'),
    ('uid::text = ANY ($1)', '{text[]}', '{"{00000000-0000-0000-0000-000000000007,x}"}'),
    ('padded = ANY ($1)', '{text[]}', '{"{7,8}"}'),
    ('i = ANY ($1)', '{numeric[]}', '{"{7,8}"}'),
    ('i::int8 = ANY ($1)', '{int8[]}', '{"{7,8}"}')
) cases (condition, types, example);
SELECT statement, check_rewrite(statement, types::regtype[], example::text[])
FROM (VALUES
    ('SELECT id FROM t WHERE n > $1 ORDER BY id FETCH FIRST ROW ONLY', '{int}', '{5850}'),
    ('WITH c AS (SELECT id, ts AS at FROM t) SELECT id FROM c WHERE at::date = $1', '{date}', '{2000-01-09}'),
    ('WITH c AS (SELECT * FROM t) SELECT id FROM c ORDER BY n DESC NULLS LAST, id DESC LIMIT 9', '{}', '{}'),
    ('WITH c AS NOT MATERIALIZED (SELECT i AS n FROM u WHERE n > $2) SELECT id FROM t WHERE id < $1 AND n NOT IN (SELECT n FROM c)', '{int,int}', '{3,0}')
) cases (statement, types, example);

-- These look like statements that are rewritten, but the same change would give other rows.
CREATE TABLE page_sizes (id int PRIMARY KEY, size int);
INSERT INTO page_sizes VALUES (1, 9);
SELECT (remedy_for(statement, '{}', '{}')).query IS NULL
FROM unnest(ARRAY[
    $$SELECT id FROM t WHERE d::timestamptz = ANY ('{2000-01-05 12:00, 2000-01-06}'::timestamp[])$$,
    'SELECT (t).* FROM t WHERE n > 5850 ORDER BY ts LIMIT 1',
    'SELECT id FROM t ORDER BY i DESC NULLS LAST LIMIT (SELECT size FROM page_sizes ORDER BY id DESC NULLS LAST LIMIT 1)'
]) statement;

-- On columns that cannot be null, PostgreSQL 19 makes these rewrites by itself.
SELECT condition, check_rewrite('SELECT id FROM t WHERE ' || condition, types::regtype[], example::text[])
       ~ CASE WHEN :SERVER_VERSION_NUM < 190000 THEN '^' || kind || ', same rows$' ELSE 'no rewrite$' END
FROM (VALUES
    ('COALESCE(n, $2) = $1', '{int,int}', '{7,0}', 'coalesce'),
    ('id < $1 AND n NOT IN (SELECT n FROM u)', '{int}', '{3}', 'not_in'),
    ('id < $1 AND (n, id) NOT IN (SELECT n, id FROM u)', '{int}', '{3}', 'not_in')
) cases (condition, types, example, kind);

DROP SCHEMA wild CASCADE;
\i sql/include/teardown.sql
