-- Export and import.  The fixture is frozen: every later release must read it.
\i sql/include/setup.sql
SET pg_idxadvise.max_age = 0;
\set fixture `cat test/data/evidence-format-1.json`
CREATE TABLE fixture AS SELECT :'fixture'::jsonb AS evidence;
CREATE TABLE orders AS
SELECT g AS id, g % 2000 AS customer, g * 7 % 1999 AS shop, md5(g::text) AS code
FROM generate_series(1, 20000) g;
ALTER TABLE orders ADD PRIMARY KEY (id);
ANALYZE orders;
CALL forget();

-- Format 1 gives advice in another database.  An expression is SQL, and needs its role.
SELECT idx_advice_import(evidence) FROM fixture;
SELECT statement_id, role, calls, query, callers, parent_query FROM idx_advice_statements ORDER BY 1;
SELECT conditions, order_by, rows_kept, rows_removed, pages FROM idx_advice_scans ORDER BY 1;
SELECT brief(ddl) ~ '^orders \(customer' AS by_customer, brief(ddl) ~ 'lower\(code\)' AS by_code
FROM idx_advice() ORDER BY 1;

-- Nothing is lost or added on the way out, and importing again changes nothing
SELECT array_agg(exported - 'database' ORDER BY exported -> 'id') =
       (SELECT array_agg(r - 'database' ORDER BY r -> 'id')
        FROM fixture, jsonb_array_elements(evidence -> 'records') r)
FROM jsonb_array_elements(idx_advice_export() -> 'records') exported;
SELECT idx_advice_import(evidence), idx_advice_import(idx_advice_export()) FROM fixture;

-- The same statement here has the same id, whatever its spelling and values
select ID from orders where customer=8 order by shop desc limit 1 \g /dev/null
SELECT statement_id, count(*) FROM idx_advice_statements GROUP BY 1 ORDER BY 1;

-- Imports the fixture with one value replaced, or removed; returns the result or the error
CREATE FUNCTION import_with(path text[], value jsonb) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN idx_advice_import(jsonb_set_lax(evidence, path, value, true, 'delete_key')) FROM fixture;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLERRM;
END $$;
CREATE VIEW calls AS SELECT coalesce(sum(calls), 0) FROM idx_advice_statements WHERE query ~ 'lower';

-- Of two records with one id the one with more calls stays; records with other ids add up
SELECT import_with('{records,2,calls}', '5');
SELECT import_with('{records,2,calls}', '4');
TABLE calls;
SELECT import_with('{records,2,id}', '1');
TABLE calls;

-- A field that this release does not know is passed over
CALL forget();
SELECT import_with('{records,2,statement,later}', '[1]');

-- A join that matched nothing does not hide the next one's matches
CALL forget();
SELECT import_with('{records,2,statement,scans,0,matches}', '[0, 5, 0]');
SELECT jsonb_path_query(idx_advice_export(), 'strict $.**.matches', silent => true);

-- All 64 bits of a queryid come back
CALL forget();
SELECT import_with('{records,2,statement,queryid}', '"-9223372036854775807"');
SELECT jsonb_path_query(idx_advice_export(), '$.records.statement.queryid');

-- A table's record has its columns of today
CREATE TABLE altered AS SELECT 1 AS gone, 2 AS kept, 3 AS changed;
ALTER TABLE altered DROP gone;
UPDATE altered SET changed = 4;
SELECT jsonb_path_query(idx_advice_export(), '$.records.table ? (@.name == "altered").columns');

-- A document is refused whole, with the cause
CALL forget();
SELECT import_with(path::text[], value::jsonb) FROM (VALUES
    ('{format}', '2'), ('{format}', '0'), ('{format}', '"1"'), ('{format}', NULL),
    ('{records}', NULL), ('{records}', '{}'), ('{records,2}', '7'), ('{records,2}', '[]'),
    ('{records,2,id}', NULL), ('{records,2,calls}', '-1'), ('{records,2,calls}', '1.5'),
    ('{records,2,calls}', '1e30'), ('{records,2,calls}', 'null'), ('{records,2,database}', '""'),
    ('{records,2,statement}', NULL), ('{records,2,table}', '{"schema": "a", "name": "b"}'),
    ('{records,0,table,indexes,0,keys}', '[]')) changes (path, value);
SELECT import_with('{records,2,statement}' || path::text[], value::jsonb) FROM (VALUES
    ('{query}', '1'), ('{queryid}', '"x"'), ('{queryid}', '""'), ('{queryid}', '"9223372036854775808"'),
    ('{inert}', '1'), ('{callers}', '[1]'), ('{callers}', to_jsonb(array_fill('x'::text, '{9}'))::text),
    ('{role}', '"' || repeat('r', 300) || '"'), ('{example}', '[]'), ('{example,settings,0}', '{}'),
    ('{scans}', '[]'), ('{scans,0,table}', NULL), ('{scans,0,type}', '"magic"'),
    ('{scans,0,probes}', '[1, 2, 3, 4]'), ('{scans,0,order}', '[{}]'),
    ('{scans,0,terms}', '[' || repeat('{}, ', 60) || '{}]'),
    ('{scans,0,terms,0,method}', NULL), ('{scans,0,terms,0,join}', '4'),
    ('{scans,0,terms,0,name}', '"id)); SELECT ((1"'),
    ('{scans,0,terms,0,opclass}', '"text_ops) WHERE (true"')) changes (path, value);
SELECT import_with('{records,2,statement,query}', to_jsonb(repeat('x', 7000000)));
SELECT idx_advice_import('[]');
SELECT idx_advice_import(NULL);
SELECT jsonb_array_length(idx_advice_export() -> 'records');

-- Text that is not one query is never run
SELECT import_with('{records,2,statement}',
                   evidence #> '{records,2,statement}'
                   || jsonb_build_object('role', current_user, 'query', 'DROP TABLE orders'))
FROM fixture;
SELECT plan_before FROM idx_advice_explain('CREATE INDEX ON orders (lower(code))') WHERE query ~ 'DROP';

-- Whatever field is missing or extreme, a document is refused or can be advised from
CREATE FUNCTION paths(value jsonb) RETURNS SETOF text[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
        SELECT key || rest
        FROM (SELECT * FROM jsonb_each(CASE jsonb_typeof(value) WHEN 'object' THEN value END)
              UNION ALL SELECT (n - 1)::text, item
              FROM jsonb_array_elements(CASE jsonb_typeof(value) WHEN 'array' THEN value END)
                   WITH ORDINALITY items (item, n) WHERE n <= 3) parts (key, part),
             LATERAL (SELECT '{}'::text[] UNION ALL SELECT paths(part)) rests (rest);
END $$;
SET client_min_messages = warning;
DO $$
DECLARE
    own jsonb := replace(evidence::text, 'regress_clerk', current_user) FROM fixture;
    path text[];
    value jsonb;
    accepted int := 0;
BEGIN
    UPDATE fixture SET evidence = own;
    FOR path IN SELECT paths(own) LOOP
        FOREACH value IN ARRAY ARRAY[NULL, '9007199254740992', '"?"']::jsonb[] LOOP
            CALL forget();
            CONTINUE WHEN import_with(path, value) ~ '^evidence is';
            accepted := accepted + 1;
            PERFORM ARRAY(SELECT idx_advice_report()), ARRAY(SELECT idx_advice_missing()),
                    ARRAY(SELECT idx_advice_why()), ARRAY(SELECT idx_advice_scans()),
                    ARRAY(SELECT idx_advice_statements()::text);
        END LOOP;
    END LOOP;
    ASSERT accepted > 100;
END $$;

-- Evidence goes to the database that is named, and is forgotten by database
CALL forget();
SELECT idx_advice_import(evidence, 'template1') FROM fixture;
SELECT jsonb_array_length(idx_advice_export() -> 'records') AS here,
       jsonb_array_length(idx_advice_export('template1') -> 'records') AS there;
SELECT idx_advice_reset('template1');
SELECT idx_advice_export('template1');
SELECT idx_advice_export('no such database');

-- A result type that was changed by hand
BEGIN;
ALTER TYPE idx_advice_state ADD ATTRIBUTE more text;
SELECT * FROM idx_advice_info();
ROLLBACK;

DROP SCHEMA app CASCADE;
DROP EXTENSION pg_idxadvise;
