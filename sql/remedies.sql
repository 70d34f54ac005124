-- Remedies: what is offered, that it works when it is done, and where there is none.
\i sql/include/setup.sql
SET timezone = 'UTC';
SET max_parallel_workers_per_gather = 0;

CREATE FUNCTION pages_of(statement text) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || statement INTO plan;
    RETURN (plan #>> '{0,Plan,Shared Hit Blocks}')::int8 + (plan #>> '{0,Plan,Shared Read Blocks}')::int8;
END $$;

-- Runs a statement from a clean slate, and keeps its remedy in "found".
CREATE TABLE found (statement text, pages int8, remedy idx_advice_remedy);
CREATE FUNCTION remedy(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    pages int8;
BEGIN
    CALL forget();
    pages := pages_of(statement);
    DELETE FROM found;
    INSERT INTO found SELECT statement, pages, r FROM idx_advice_remedies() r;
    RETURN coalesce((SELECT concat_ws(' | ', kind, table_name, nullif(array_to_string(commands, '; '), ''),
                                      condition_before, condition_after, CASE WHEN blocks THEN 'blocks' END)
                     FROM found, LATERAL (SELECT (remedy).*) r), 'none');
END $$;
CREATE VIEW commands AS SELECT unnest((remedy).commands) FROM found;
CREATE VIEW cured AS
SELECT CASE WHEN 2 * pages_of(coalesce((remedy).query, statement)) <= pages THEN 'cured' ELSE 'not cured' END FROM found;

CREATE PROCEDURE make(name text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$
        CREATE TABLE %1$I (id int PRIMARY KEY, kind int NOT NULL, "At" timestamp NOT NULL, code int, notes text NOT NULL)
        WITH (autovacuum_enabled = off);
        INSERT INTO %1$I SELECT n, n %% 40, timestamp '2024-01-01' + n * interval '1 hour', n, repeat('.', 150)
        FROM generate_series(1, 12000) n$sql$, name);
END $$;

-- Only the condition changes.  Names, parentheses, comments and the rest stay as they were written.
CALL make('Orders');
CREATE INDEX ON "Orders" ("At");
CREATE INDEX ON "Orders" (code);
VACUUM ANALYZE "Orders";
SELECT remedy($$SELECT "o"."notes" /* é */ FROM app."Orders" AS "o" WHERE((CAST(("o"."At") AS date)) -- the day
    = ('2024-03-05'::timestamp without time zone)::date)AND kind >= 0$$);
SELECT (remedy).query, (remedy).reason, (remedy).est_speedup > 10, cardinality((remedy).statements) FROM found;
TABLE cured;
SELECT verdict, substring(detail FROM 'idx_advice_remedies.*') FROM idx_advice_why();

-- A rewrite leaves the index in the advice, for those who cannot change the statement.
SELECT substring(caveat FROM 'a remedy[^;]*') FROM idx_advice();

-- Parameters stay, and keep the types that they would be given.
PREPARE by_day AS SELECT notes FROM "Orders" WHERE "At"::date = $1 LIMIT $2;
CALL forget();
\o /dev/null
EXECUTE by_day('2025-03-05', 100);
\o
SELECT query FROM idx_advice_remedies() \gset
\echo :query
PREPARE rewritten AS :query;
SELECT DISTINCT parameter_types FROM pg_prepared_statements;

-- A unit that is a parameter is taken at its recorded value, and the bounds are lifted for any other.
PREPARE by_unit AS SELECT notes FROM "Orders" WHERE date_trunc($1, "At", 'UTC') < $2;
SELECT remedy($$EXECUTE by_unit('hour', '2024-01-02')$$);
SELECT (remedy).reason FROM found;

-- The elements of an array are converted one by one.  A long one could not be priced.
PREPARE by_codes AS SELECT notes FROM "Orders" WHERE code::text = ANY ($1);
SELECT remedy($$EXECUTE by_codes('{7, 07, seven}')$$);
SELECT remedy(format('EXECUTE by_codes(%L)', ARRAY(SELECT generate_series(1, 50))));

-- A WITH query is seen through, but not one of the same name at another level.
SELECT remedy(statement) FROM unnest(ARRAY[
    $$WITH o AS (SELECT id AS key, notes FROM "Orders") SELECT * FROM o ORDER BY key DESC NULLS LAST FETCH FIRST ROW ONLY$$,
    $$WITH o AS (SELECT id AS key FROM "Orders")
      SELECT * FROM (WITH o AS (SELECT code AS key, notes FROM "Orders") SELECT * FROM o ORDER BY key DESC NULLS LAST LIMIT 1) first, o
      WHERE o.key = 1$$
]) statement;

-- Two changes that work only together; one that is not needed is left out; and a write.
SELECT remedy($$SELECT * FROM "Orders" WHERE ("At", kind) = ("At", kind) AND (id < 3000 OR id = 3000 AND kind > 2)
                AND kind + 1 > 0 ORDER BY (id) DESC NULLS LAST LIMIT 5$$);
TABLE cured;
SELECT remedy($$UPDATE "Orders" SET kind = kind WHERE code = 7.0$$);

-- The index that a rewrite needs comes with it.
CALL make('plain');
VACUUM ANALYZE plain;
SELECT remedy($$SELECT * FROM plain WHERE code::text = '77'$$);
TABLE commands \gexec
TABLE cured;

-- No rewrite where it could change the rows, nor of a view's text.
CREATE VIEW by_text AS SELECT * FROM "Orders" WHERE code::text = '77';
SELECT remedy(statement) FROM unnest(ARRAY[
    $$SELECT * FROM by_text$$,
    $$SELECT * FROM "Orders" WHERE (code::text <> '77') IS NOT TRUE$$,
    $$SELECT * FROM "Orders" WHERE code + 1 = 7 + (random() * 0)::int$$,
    $$SELECT * FROM "Orders" WHERE code::text = 'seven'$$,
    $$SELECT * FROM "Orders" ORDER BY code DESC NULLS LAST LIMIT 5$$,
    $$SELECT * FROM plain p LEFT JOIN "Orders" o USING (id) ORDER BY o."At" DESC NULLS LAST LIMIT 5$$,
    $$SELECT * FROM "Orders" WHERE code > 11990 OR (code = 11990 AND id > 5) OR code IS NULL ORDER BY code, id LIMIT 5$$,
    $$SELECT kind, sum(id), min(notes) FROM "Orders" GROUP BY kind$$
]) statement;

-- Nor of a subquery that could give other rows each time, or of a very deep expression.
SELECT remedy(statement) FROM unnest(ARRAY[
    $$SELECT * FROM "Orders" WHERE code::text = (SELECT max(id)::text FROM plain)$$,
    $$SELECT * FROM "Orders" WHERE code::text = (SELECT id::text FROM plain LIMIT 1)$$,
    $$SELECT * FROM "Orders" WHERE code::text = (SELECT max(id)::text FROM plain TABLESAMPLE SYSTEM (1))$$,
    $$SELECT * FROM "Orders" WHERE $$ || repeat($$date_trunc('day', $$, 14) || '"At"' || repeat(')', 14) || $$ = '2024-03-05'$$
]) statement;

-- Nor where a cast would change the value, or be lost from a sort key.
CREATE DOMAIN short AS varchar(4);
CREATE TABLE lists WITH (autovacuum_enabled = off) AS
SELECT id, code, ARRAY[code::text] AS words, ARRAY[code::text::short] AS shorts,
       ARRAY[('10.0.0.0'::inet + code)::cidr] AS nets, notes FROM plain;
SELECT format('CREATE INDEX ON lists %s', unnest('{USING gin (words), USING gin (shorts), USING gin (nets), (code), ((id::oid))}'::text[])) \gexec
VACUUM ANALYZE lists;
SELECT remedy(statement) FROM unnest(ARRAY[
    $$SELECT * FROM lists WHERE '77' = ANY (words)$$,
    $$SELECT * FROM lists WHERE '77'::text = ANY (shorts)$$,
    $$SELECT * FROM lists WHERE '10.0.0.7'::inet = ANY (nets)$$,
    $$SELECT id::oid AS key, notes FROM lists WHERE code > 11800 ORDER BY key LIMIT 1$$
]) statement;

-- A child by inheritance can have nulls that its parent cannot.
SELECT remedy($$SELECT * FROM "Orders" ORDER BY "At" DESC NULLS LAST LIMIT 5$$);
CREATE TABLE heir () INHERITS ("Orders");
CREATE INDEX ON heir ("At");
SELECT remedy($$SELECT * FROM "Orders" ORDER BY "At" DESC NULLS LAST LIMIT 5$$);
DROP TABLE heir;
ANALYZE "Orders";

-- A generic plan.
SET plan_cache_mode = force_generic_plan;
PREPARE since (int) AS SELECT notes FROM "Orders" WHERE code > $1 ORDER BY id LIMIT 1;
SELECT regexp_replace(remedy('EXECUTE since (11995)'), 'ROLE .* SET', 'ROLE ... SET');
SET plan_cache_mode = force_custom_plan;
TABLE cured;

-- The settings of a role that cannot log in would never apply.
CREATE ROLE regress_remedies SUPERUSER;
SET ROLE regress_remedies;
SET plan_cache_mode = force_generic_plan;
SELECT regexp_replace(remedy('EXECUTE since (11995)'), 'DATABASE .* SET', 'DATABASE ... SET');
RESET ROLE;
DROP ROLE regress_remedies;
RESET plan_cache_mode;

-- Cures that are only named.
SELECT remedy('SELECT * FROM plain ORDER BY id LIMIT 5 OFFSET 9000');
SELECT remedy('SELECT * FROM plain p JOIN "Orders" o USING (id) WHERE p.code = 5 OR o.code = 9');

-- They are left out where an advised index does as well, so here the planner may use none.
CREATE TABLE few WITH (autovacuum_enabled = off) AS SELECT id, kind % 3 AS kind, "At", notes FROM plain;
VACUUM ANALYZE few;
SET enable_indexscan = off;
SELECT remedy(statement) FROM unnest(ARRAY[
    'SELECT DISTINCT kind FROM few',
    'SELECT DISTINCT ON (kind) * FROM few ORDER BY kind, "At" DESC',
    'SELECT kind, max("At") FROM few GROUP BY kind',
    'SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY kind ORDER BY id) FROM few) f WHERE row_number = 1'
]) statement;
SET work_mem = '64kB';
SELECT remedy('SELECT * FROM few ORDER BY "At" LIMIT 1 FOR UPDATE');
SELECT (remedy).est_speedup, (remedy).query, (remedy).commands FROM found;
RESET enable_indexscan;
SELECT remedy('SELECT * FROM few ORDER BY "At" LIMIT 1 FOR UPDATE');
RESET work_mem;

-- Stale statistics.
CREATE INDEX ON plain (kind);
INSERT INTO plain SELECT n, 99, now(), n % 12000, repeat('.', 150) FROM generate_series(12001, 24000) n;
SET enable_bitmapscan = off;
SELECT remedy('SELECT * FROM plain WHERE kind = 99 AND code BETWEEN 7 AND 9');
TABLE commands \gexec
TABLE cured;
RESET enable_bitmapscan;
SELECT count(*) FROM idx_advice_remedies();

-- An expression without statistics.
CREATE INDEX ON "Orders" ((code % 12000));
SELECT remedy('SELECT * FROM "Orders" WHERE code % 12000 > 11998 ORDER BY id LIMIT 1');
TABLE commands \gexec
TABLE cured;

-- A partitioned table without statistics of its own.
CREATE TABLE visits (order_id int, day int) PARTITION BY LIST (day);
CREATE TABLE visits_0 PARTITION OF visits FOR VALUES IN (0) WITH (autovacuum_enabled = off);
CREATE TABLE visits_1 PARTITION OF visits FOR VALUES IN (1) WITH (autovacuum_enabled = off);
INSERT INTO visits SELECT n, n % 2 FROM generate_series(1, 12000) n;
VACUUM ANALYZE visits_0, visits_1, plain;
SET random_page_cost = 1.1;
SELECT remedy('SELECT max(notes) FROM plain WHERE id IN (SELECT order_id FROM visits)');
TABLE commands \gexec
TABLE cured;
RESET random_page_cost;

-- Columns that go together.
CREATE TABLE houses WITH (autovacuum_enabled = off) AS
SELECT n AS id, n % 20 AS town, n % 20 AS "Post code", n % 10 AS county FROM generate_series(1, 24000) n;
VACUUM ANALYZE houses;
SELECT remedy('SELECT max(notes) FROM houses h JOIN plain USING (id) WHERE town = 4 AND "Post code" = 4 AND county IN (4, 5)');
TABLE commands \gexec
TABLE cured;

-- Where their values are too many to be listed, only the dependency tells the planner.
CREATE TABLE berths WITH (autovacuum_enabled = off) AS
SELECT n AS id, n % 600 AS port, n % 600 AS berth FROM generate_series(1, 24000) n;
CREATE INDEX ON berths (port, berth);
VACUUM ANALYZE berths;
SELECT remedy('SELECT max(notes) FROM berths b JOIN plain p ON p.kind = b.id / 600 WHERE port = 5 AND berth = 5');
TABLE commands \gexec
TABLE cured;

\i sql/include/teardown.sql
