-- 5 and then 500 tenants, with two small tables each, all run the same 100 wasteful statements.
-- Each call of idx_advice() is timed in a new connection.  Only the ratio means anything elsewhere.

SET client_min_messages = warning;
CREATE EXTENSION pg_idxadvise;
ALTER DATABASE postgres SET pg_idxadvise.tenant_schemas = 'tenant%';
ALTER DATABASE postgres SET client_min_messages = warning;

CREATE TABLE statements AS
WITH columns AS (SELECT unnest('{a,b,c,d,e}'::text[]) AS name),
shapes (shape) AS (VALUES
    ('SELECT id, %3$I FROM t%1$s WHERE %2$I = 7'),
    ('SELECT * FROM t%1$s WHERE %2$I = 7 AND %3$I = 7'),
    ('SELECT * FROM t%1$s WHERE %2$I = 7 AND %3$I < 20'),
    ('SELECT * FROM t%1$s WHERE %2$I = 7 ORDER BY %3$I DESC LIMIT 5'),
    ('SELECT * FROM t%1$s x JOIN t%4$s y ON y.id = x.%3$I WHERE x.%2$I IN (7, 8)'))
SELECT format(shape, t, x.name, y.name, 3 - t) AS sql
FROM generate_series(1, 2) t, shapes, columns x, columns y WHERE x.name < y.name;

CREATE PROCEDURE add_tenants(first int, last int) LANGUAGE plpgsql AS $$
BEGIN
    FOR tenant IN first..last LOOP
        EXECUTE format('CREATE SCHEMA tenant%s', tenant);
        FOR t IN 1..2 LOOP
            EXECUTE format($sql$
                CREATE TABLE tenant%1$s.t%2$s AS
                SELECT n AS id, n * 7 %% 1009 AS a, n * 11 %% 503 AS b, n * 13 %% 251 AS c,
                       n * 23 %% 1999 AS d, n * 31 %% 757 AS e, repeat('.', 100) AS notes
                FROM generate_series(1, 1200) n;
                ALTER TABLE tenant%1$s.t%2$s ADD PRIMARY KEY (id);
                ANALYZE tenant%1$s.t%2$s$sql$, tenant, t);
        END LOOP;
        COMMIT;
    END LOOP;
END $$;

CREATE TABLE timings (tenants int, ms numeric, indexes int, rows int, records int, evictions int);

CREATE PROCEDURE time_advice(tenants int) LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz := clock_timestamp();
    advice record;
BEGIN
    SELECT count(DISTINCT advice_id) AS indexes, count(*) AS rows INTO advice FROM idx_advice();
    INSERT INTO timings VALUES (tenants, 1000 * extract(epoch FROM clock_timestamp() - started),
                                advice.indexes, advice.rows);
END $$;

\set first 1
\set tenants 5
\ir tenants_round.sql
\set first 6
\set tenants 500
\ir tenants_round.sql

SELECT tenants, max(records) AS "statement records", max(evictions) AS evictions, max(indexes) AS indexes,
       max(rows) AS rows, round(min(ms)) AS "idx_advice() ms"
FROM timings GROUP BY tenants ORDER BY tenants;

SELECT 'idx_advice(), 500 tenants to 5' AS ratio,
       round(min(ms) FILTER (WHERE tenants = 500) / min(ms) FILTER (WHERE tenants = 5), 1) AS measured,
       3 AS "at most"
FROM timings;
