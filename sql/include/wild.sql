\set ECHO none
-- Tables t and u twice, with the same constraints: in "app" with tame rows, on which a
-- rewrite gains, and in "wild" with random ones, on which it is checked.

SET client_min_messages = warning;
SET timezone = 'UTC';
SET datestyle = 'ISO';
SELECT FROM setseed(0.16);
CREATE SCHEMA wild;
CREATE TYPE mood AS ENUM ('a', '7', 'z');

CREATE TABLE t (
    id int PRIMARY KEY, n int NOT NULL, i int, big int8, num numeric, d date, ts timestamp, tz timestamptz,
    word text, padded char(6), uid uuid, mood mood, tags varchar(4)[], list int8[], doc jsonb, filler text
) WITH (autovacuum_enabled = off);
CREATE TABLE u (id int PRIMARY KEY, n int NOT NULL, i int, filler text) WITH (autovacuum_enabled = off);
INSERT INTO t
SELECT g, g, g, g, g, moment, moment, moment, g, g, lpad(g::text, 32, '0')::uuid, CASE WHEN g < 5 THEN 'a' ELSE 'z' END::mood,
       ARRAY[g], ARRAY[g], jsonb_build_object('k', g, 'o', jsonb_build_object('k', g)), repeat('.', 150)
FROM generate_series(1, 6000) g, LATERAL (SELECT timestamp '2000-01-01' + g * interval '88 minutes') m (moment);
INSERT INTO u SELECT g, g, g, repeat('.', 400) FROM generate_series(1, 6000) g;
SELECT format('CREATE INDEX ON %s', unnest('{"t (n, id) INCLUDE (filler)", "t (i, id) INCLUDE (filler)",
    t (big), t (num), t (d), t (ts), t (tz), t (word), t (padded),
    t (uid), t (mood), t USING gin (tags), t USING gin (list), t USING gin (doc), "u (n) INCLUDE (filler)",
    "u (i) INCLUDE (filler)"}'::text[])) \gexec
VACUUM ANALYZE t, u;

-- Days on which midnight came twice or never, a whole day did, or a month was short.
CREATE TABLE wild.places (zone, day) AS VALUES
    ('America/Havana', date '2020-11-01'), ('America/Havana', '2023-03-12'), ('America/St_Johns', '2006-10-29'),
    ('America/Sao_Paulo', '2018-02-18'), ('America/Toronto', '1919-03-31'), ('America/Juneau', '1867-10-19'),
    ('Pacific/Apia', '2011-12-31'), ('Australia/Lord_Howe', '2023-04-02'), ('Asia/Kathmandu', '2024-01-30'),
    ('UTC', '2024-02-29');

CREATE FUNCTION one_of(VARIADIC choices text[]) RETURNS text
RETURN choices[1 + floor(random() * cardinality(choices))];

-- A random value, as text.  Times lie near the day, in the connection's zone.
CREATE FUNCTION wild_value(type regtype, day date) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    small text := floor(random() * 50 - 25);
    step interval := one_of('0', '0', '0', '0', '0', '0', '-1 hour', '-30 minutes', '30 minutes', '1 hour', '-1 microsecond');
BEGIN
    day := day + one_of('0', '0', '0', '-1', '1')::int;
    IF random() < 0.04 THEN
        RETURN NULL;
    ELSIF type::text LIKE '%[]' THEN
        RETURN ARRAY(SELECT wild_value(rtrim(type::text, '[]')::regtype, day) FROM generate_series(1, one_of('0', '2', '2', '2', '5')::int));
    ELSIF type IN ('date'::regtype, 'timestamp', 'timestamptz') AND random() < 0.06 THEN
        RETURN one_of('infinity', '-infinity');
    END IF;
    RETURN CASE type
        WHEN 'date'::regtype THEN day::text
        WHEN 'timestamp'::regtype THEN (day + step)::text
        WHEN 'timestamptz'::regtype THEN (day::timestamptz + step)::text
        WHEN 'interval'::regtype THEN one_of('1 day', '-1 month', '1 month -30 days', '-2 hours', '1 year -12 months 1 day')
        WHEN 'int'::regtype THEN CASE WHEN random() < 0.9 THEN small ELSE one_of('2147483647', '-2147483648') END
        WHEN 'int8'::regtype THEN CASE WHEN random() < 0.9 THEN small ELSE one_of('9223372036854775807', '-9223372036854775808') END
        WHEN 'varchar'::regtype THEN one_of('k', 'o', 'o', '0', 'day', 'month')
        WHEN 'text'::regtype THEN one_of(small, small, '7', '07', '7.0', '7 ', '-0', 'a', '', 'true', 'null', '[7]', '{"k": 7}', '"7"',
                                         'it''s \', '99999999999999999999', '9223372036854775807', '00000000-0000-0000-0000-00000000000a',
                                         '00000000-0000-0000-0000-00000000000A')
        ELSE one_of(small, small, small || '.5', small || '.25', small || '.0000000000000000001', 'NaN', 'Infinity', '-Infinity',
                    '1e30', '-1e30', '9007199254740992')
    END;
END $$;

-- Sums must not overflow in the statements themselves, so the wild integers stop short of the limits.
CREATE TABLE wild.t (LIKE t INCLUDING ALL);
CREATE TABLE wild.u (LIKE u INCLUDING ALL);
INSERT INTO wild.t (id, n, i, big, num, word, padded, uid, mood, tags, list, doc)
SELECT g - 30, floor(random() * 50 - 25), wild_value('int', NULL)::int8 % 100000000,
       CASE WHEN random() < 0.9 THEN wild_value('int', NULL) ELSE one_of('9007199254740993', '9007199254740991') END::int8,
       wild_value('numeric', NULL)::numeric, wild_value('text', NULL), left(wild_value('text', NULL), 6),
       lpad(one_of('a', '7', NULL), 32, '0')::uuid, one_of('a', '7', 'z', NULL)::mood,
       one_of('{}', '{{7},{a}}', NULL, ARRAY[left(wild_value('text', NULL), 4), NULL]::text)::varchar(4)[],
       one_of('{}', NULL, ARRAY[wild_value('int', NULL), wild_value('int', NULL)]::text)::int8[],
       one_of(NULL, '[]', '7', format('[{"k": %s}]', field), format('{"k": %1$s, "o": {"k": %1$s}}', field),
              format('{"k": %1$s, "o": {"k": %1$s}}', field), format('{"k": [%1$s], "o": [{"k": %1$s}]}', field))::jsonb
FROM generate_series(1, 500) g,
     LATERAL (SELECT one_of('7', '7.0', 'true', 'null', '[7]', '[7, 8]', '{"k": 7}', (g % 50 - 25)::text,
                            coalesce(to_jsonb(wild_value('text', NULL)), 'null')::text)) f (field);
INSERT INTO wild.t (id, n, d, ts, tz)
SELECT 1000 + row_number() OVER (), 0, moment, moment, moment AT TIME ZONE 'UTC'
FROM (SELECT day + half * interval '30 minutes' - one_of('0', '0', '1 microsecond')::interval
      FROM wild.places, generate_series(-70, 70) half
      UNION ALL SELECT unnest('{infinity,-infinity,2012-01-01 00:00,2011-12-31 23:59:59.999999}'::timestamp[])) moments (moment);
INSERT INTO wild.u SELECT g, floor(random() * 30 - 25), nullif(g % 17, 3) - 10 FROM generate_series(-20, 20) g;
UPDATE wild.u SET i = 0 WHERE i IS NULL AND n > -10;
ANALYZE wild.t, wild.u;

CREATE FUNCTION arguments(given text[]) RETURNS text
RETURN coalesce((SELECT '(' || string_agg(quote_nullable(v), ', ') || ')' FROM unnest(given) v), '');

CREATE FUNCTION prepared(name text, types regtype[], statement text) RETURNS text
RETURN format('PREPARE %s %s AS %s', name, '(' || nullif(array_to_string(types, ', '), '') || ')', statement);

-- Runs both on the wild rows, with random parameters in each place's zone.  A value for
-- which the statement itself fails tells nothing.  A word, or a parameter for whose other
-- values the new condition is lifted, often keeps the example's value.
CREATE FUNCTION compare(statement text, rewritten text, types regtype[], example text[] DEFAULT '{}') RETURNS text
LANGUAGE plpgsql SET search_path = wild, app, public SET timezone = 'UTC' SET pg_idxadvise.enabled = off AS $$
DECLARE
    ids text := CASE WHEN statement ~ 'LIMIT|FETCH' THEN 'SELECT ARRAY(%s)' ELSE 'SELECT ARRAY(%s ORDER BY id)' END;
    place record;
    given text;
    before int[];
    after int[];
    verdict text := 'no rows';
BEGIN
    EXECUTE prepared('before', types, format(ids, statement));
    EXECUTE prepared('after', types, format(ids, rewritten));
    FOR place IN SELECT * FROM places, generate_series(1, CASE WHEN types = '{}' THEN 1 ELSE 6 END) LOOP
        PERFORM set_config('timezone', place.zone, true);
        given := arguments(ARRAY(SELECT CASE WHEN kept AND value IS NOT NULL AND random() < 0.5 THEN value ELSE wild_value(type, place.day) END
                                 FROM unnest(types, example) WITH ORDINALITY p (type, value, number),
                                      LATERAL (SELECT rewritten ~ format('\$%s::[a-z \[\]]+ IS DISTINCT FROM ', number) OR type = 'varchar'::regtype) k (kept)));
        BEGIN
            EXECUTE 'EXECUTE before' || given INTO before;
        EXCEPTION WHEN data_exception THEN
            CONTINUE;
        END;
        EXECUTE 'EXECUTE after' || given INTO after;
        IF before <> after THEN
            verdict := format('other rows for %s in %s: %s', given, place.zone, rewritten);
            EXIT;
        END IF;
        verdict := CASE WHEN before = '{}' THEN verdict ELSE 'same rows' END;
    END LOOP;
    DEALLOCATE before;
    DEALLOCATE after;
    RETURN verdict;
END $$;

CREATE FUNCTION remedy_for(statement text, types regtype[], example text[]) RETURNS idx_advice_remedy LANGUAGE plpgsql AS $$
BEGIN
    CALL forget();
    EXECUTE prepared('tame', types, statement);
    EXECUTE 'EXECUTE tame' || arguments(example);
    DEALLOCATE tame;
    RETURN (SELECT r FROM idx_advice_remedies() r WHERE query IS NOT NULL);
END $$;

-- Checks the statement's rewrite, and then that of the statement with a random constant for each parameter.
CREATE FUNCTION check_rewrite(statement text, types regtype[], example text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    remedy idx_advice_remedy := remedy_for(statement, types, example);
    verdict text;
    day date := (SELECT day FROM wild.places ORDER BY random() LIMIT 1);
BEGIN
    IF remedy.query IS NULL THEN
        RETURN 'FAILED: no rewrite';
    END IF;
    IF EXISTS (SELECT FROM generate_subscripts(types, 1) p WHERE strpos(remedy.query, '$' || p) = 0) THEN
        RETURN 'FAILED: a parameter is gone';
    END IF;
    verdict := remedy.kind || ', ' || compare(statement, remedy.query, types, example);
    FOR p IN 1 .. cardinality(types) LOOP
        statement := replace(statement, '$' || p, format('%L::%s', wild_value(types[p], day), types[p]));
    END LOOP;
    BEGIN
        remedy := remedy_for(statement, '{}', '{}');
    EXCEPTION WHEN data_exception THEN
        DEALLOCATE ALL;
        RETURN verdict;
    END;
    RETURN verdict || coalesce(', FAILED: ' || substring(compare(statement, coalesce(remedy.query, statement), '{}') FROM '^other.*'), '');
END $$;
\set ECHO all
