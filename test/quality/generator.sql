-- Makes tables and workloads from a seed.
--
-- Chance comes from a hash, so a seed gives the same rows on every machine.  No
-- table has more than 30,000 rows, so ANALYZE reads all and its statistics repeat.

CREATE EXTENSION pg_idxadvise;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION btree_gist;

-- From 0 up to 1.  Each topic is a sequence of its own.
CREATE FUNCTION chance(n bigint, topic bigint) RETURNS float8 IMMUTABLE
RETURN (hashint8extended(n, topic) & 1073741823)::float8 / 1073741824;

CREATE FUNCTION pick(n bigint, topic text, VARIADIC choices anyarray) RETURNS anyelement IMMUTABLE
LANGUAGE sql AS 'SELECT choices[1 + floor(chance(n, hashtext(topic)) * cardinality(choices))]';

-- An expression of the row number n with so many values, spread in one of five ways.
CREATE FUNCTION spread(seed int, name text, distinct_values int, nrows int) RETURNS text
RETURN format('1 + floor(%s * %s)::int', distinct_values, format(pick(seed, name,
    'chance(n, %1$s)',                        -- evenly
    'chance(n, %1$s)',
    'chance(n, %1$s) ^ 4',                    -- a few values have most rows
    '(n - 1.0) / %2$s',                       -- in the table's order
    'chance(n / 40, %1$s)'::text),            -- in runs, but in no order
    hashtext(name || seed), nrows));

CREATE PROCEDURE make_tables(seed int) LANGUAGE plpgsql AS $$
DECLARE
    nrows int := pick(seed, 'rows', 9000, 14000, 20000, 28000);
    naccounts int := pick(seed, 'accounts', 400, 1500, 4000);
    -- Open events are rare.  In a queue they are also the newest.
    openness text := format(pick(seed, 'queue', 'chance(n, %s)', '1 - n / %2$s.0'::text), seed, nrows);
BEGIN
    DROP TABLE IF EXISTS events, accounts, notes;
    EXECUTE format($sql$
        CREATE TABLE events AS
        SELECT id, account_id, tenant, kind, code, code / 8 AS zone, batch,
               CASE WHEN openness < %7$s THEN 'new' WHEN openness < 3 * %7$s THEN 'held' ELSE 'done' END AS state,
               chance(id, %1$s + 1) < %8$s AS urgent,
               created, CASE WHEN openness >= 3 * %7$s THEN created + interval '1 day' END AS closed,
               floor(chance(id, %1$s + 2) * 100000)::int AS score,
               (chance(id, %1$s + 3) ^ 3 * 5000)::numeric(8, 2) AS amount,
               CASE WHEN chance(id, %1$s + 4) < 0.03 THEN 1 + id %% 7 END AS retries,
               'User' || floor(chance(id, %1$s + 5) * 8000) || '@example.org' AS email,
               left(md5((id + %1$s)::text), 12) AS token,
               ARRAY[code, 10000 + kind] AS labels,
               jsonb_build_object('source', 's' || batch) AS details,
               int4range(id * 10, id * 10 + 30) AS during,
               point(chance(id, %1$s + 6) * 100, chance(id, %1$s + 7) * 100) AS place,
               repeat('.', %9$s) AS payload
        FROM (SELECT n AS id, %2$s AS account_id, %3$s AS tenant, %4$s AS kind, %5$s AS code, %6$s AS batch,
                     %10$s AS openness,
                     timestamp '2024-01-01' + floor(n + chance(n, %1$s) * %11$s) * interval '20 min' AS created
              FROM generate_series(1, %12$s) n OFFSET 0) columns$sql$,
        seed * 100, spread(seed, 'account_id', naccounts, nrows),
        spread(seed, 'tenant', pick(seed, 'tenants', 1, 8, 40, 150), nrows),
        spread(seed, 'kind', pick(seed, 'kinds', 3, 6, 20), nrows),
        spread(seed, 'code', pick(seed, 'codes', 200, 900, 5000), nrows),
        spread(seed, 'batch', pick(seed, 'batches', 30, 120, 600), nrows),
        pick(seed, 'open', 0.002, 0.01, 0.05), pick(seed, 'urgent', 0.005, 0.04, 0.3),
        pick(seed, 'width', 0, 60, 300), openness, pick(seed, 'disorder', 0, 200, 100000), nrows);
    EXECUTE format($sql$
        CREATE TABLE accounts AS
        SELECT n AS id, %s AS region, 1 + n %% 3 AS tier, 'user' || n || '@example.org' AS login,
               repeat('.', 120) AS profile
        FROM generate_series(1, %s) n$sql$, spread(seed, 'region', 60, naccounts), naccounts);
    EXECUTE format($sql$
        CREATE TABLE notes AS
        SELECT n AS id, %s AS event_id, %s AS author, floor(chance(n, %s) * 100000)::int AS votes,
               repeat('.', 100) AS body
        FROM generate_series(1, 12000) n$sql$,
        spread(seed, 'event_id', nrows, 12000), spread(seed, 'author', 300, 12000), seed);
    ALTER TABLE events ADD PRIMARY KEY (id);
    ALTER TABLE accounts ADD PRIMARY KEY (id);
    ALTER TABLE notes ADD PRIMARY KEY (id);
END $$;

-- shapes.sql fills this.
CREATE TABLE shapes (number serial, query text, reference text[]);

-- Puts columns in the place of $a, $b and $o, and a limit in the place of $n.  Most
-- statements of a workload share each column, so that one index can serve several.
CREATE FUNCTION with_columns(template text, workload int, statement int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    own int := workload * 10 + statement;
    keys text[] := '{account_id,tenant,kind,code,zone,batch}';
    a text := pick(pick(own, 'share a', workload, workload, own), 'a', VARIADIC keys);
    b text := pick(pick(own, 'share b', workload, own), 'b', VARIADIC array_remove(keys, a));
    o text := pick(pick(own, 'share o', workload, own), 'o', 'created'::text, 'created', 'score', 'amount', 'id');
BEGIN
    RETURN replace(replace(replace(replace(template, '$a', a), '$b', b), '$o', o),
                   '$n', pick(own, 'n', 1, 10, 25, 100)::text);
END $$;

-- Puts the value that one random event has in the place of each {name}.  A value is
-- thus searched for as often as it occurs.
CREATE FUNCTION with_values(template text, n int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    event int := 1 + floor(chance(n, 0) * (SELECT max(id) FROM events));
    field record;
BEGIN
    FOR field IN
        SELECT key, value
        FROM events e JOIN accounts a ON a.id = e.account_id,
             jsonb_each_text(to_jsonb(a) || to_jsonb(e) || jsonb_build_object('author', 1 + e.id % 300))
        WHERE e.id = event
    LOOP
        template := replace(template, '{' || field.key || '}', quote_nullable(field.value));
    END LOOP;
    RETURN template;
END $$;

-- A workload's statements, of different shapes.  Each is run once, or with three sets of values.
CREATE FUNCTION statements_of(workload int) RETURNS TABLE (number int, calls text[], reference text[])
LANGUAGE sql AS $$
    SELECT place::int,
           ARRAY(SELECT with_values(with_columns(query, workload, place::int), workload * 100 + place::int * 10 + call)
                 FROM generate_series(1, pick(workload * 10 + place, 'calls', 1, 1, 3)) call),
           ARRAY(SELECT with_columns(definition, workload, place::int) FROM unnest(reference) definition)
    FROM (SELECT query, reference, row_number() OVER (ORDER BY chance(workload, number)) AS place FROM shapes) shuffled
    WHERE place <= pick(workload, 'statements', 1, 2, 3, 4, 6, 8)
$$;

-- The indexes that a workload starts with: some help, and some lure the planner.
CREATE FUNCTION existing_indexes_of(workload int) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT DISTINCT with_columns(definition, workload, 1)
    FROM unnest(ARRAY['events ($a)', 'events ($b)', 'events ($o)', 'events ($o, $a)', 'events ($b, $a)',
                      'events (state)', 'events USING brin ($a)', 'events (account_id)', 'notes (event_id)'])
         WITH ORDINALITY choices (definition, number)
    WHERE chance(workload, -number) < 0.13 ORDER BY 1
$$;
