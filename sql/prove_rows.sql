-- idx_advice_prove() compares a statement's rows without and with the index.
\i sql/include/setup.sql
SET client_min_messages = warning;
SET random_page_cost = 1.1;

CREATE TABLE t WITH (autovacuum_enabled = off) AS
SELECT n AS id, n % 500 AS owner, -n AS rank, n / 500 % 2 AS side, 1 / n::float8 AS share,
       round(1, n / 500) AS one, repeat('.', 200) AS notes
FROM generate_series(1, 5000) n;
VACUUM ANALYZE t;

CREATE FUNCTION proved(ddl text, statement text) RETURNS text LANGUAGE sql AS $$
    CALL forget();
    CALL run(statement);
    SELECT string_agg(DISTINCT concat_ws(', ', replace(status, 'unchanged', 'faster'), index_used, detail), '; ')
    FROM idx_advice_prove(ddl, true);
$$;

-- An index is built as its table's owner, so this one holds other values than a statement computes.
CREATE ROLE regress_builder;
GRANT ALL ON SCHEMA app TO regress_builder;
ALTER TABLE t OWNER TO regress_builder;
CREATE FUNCTION shifted(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS $$BEGIN RETURN n + (current_user = 'regress_builder')::int; END$$;
SELECT statement, proved('CREATE INDEX ON t (shifted(owner))', statement)
FROM unnest(ARRAY[
    'SELECT id FROM t WHERE shifted(owner) = 0',
    'SELECT count(*) FROM t WHERE shifted(owner) = 0',
    'SELECT id FROM t WHERE shifted(owner) = 7',
    'SELECT sum(id), sum(share), array_agg(id) FROM t WHERE shifted(owner) = 7',
    'SELECT array_agg(id ORDER BY id) FROM t WHERE shifted(owner) = 7',
    'SELECT notes FROM t WHERE shifted(owner) = 7 ORDER BY id LIMIT 3',
    'SELECT EXISTS (SELECT FROM t WHERE shifted(owner) = 0 AND id > 4500 LIMIT 1)',
    'UPDATE t SET side = 2 WHERE shifted(owner) = 0',
    'DELETE FROM t WHERE shifted(owner) = 0'
]) statement;

-- This index is right, and gives the rows in the opposite order.
SET enable_bitmapscan = off;
CREATE FUNCTION any_id() RETURNS int STABLE LANGUAGE sql
    AS 'SELECT (array_agg(id))[1] FROM t WHERE owner = 7';
SELECT statement, proved('CREATE INDEX ON t (owner, rank)', statement)
FROM unnest(ARRAY[
    'SELECT * FROM t WHERE owner = 7',
    'SELECT id FROM t WHERE owner = 7 LIMIT 4',
    'SELECT id FROM t WHERE owner = 7 OFFSET 4',
    'SELECT id FROM t WHERE owner = 7 ORDER BY side LIMIT 2',
    'SELECT DISTINCT ON (side) id FROM t WHERE owner = 7 ORDER BY side',
    'SELECT sum(id) FROM (SELECT id FROM t WHERE owner = 7 LIMIT 4) few',
    'SELECT array_agg(id), sum(share), string_agg(id::text, '''' ORDER BY side), max(one) FROM t WHERE owner = 7',
    'SELECT one, count(*) FROM t WHERE owner = 7 GROUP BY one',
    'SELECT one FROM t WHERE owner = 7 UNION SELECT 2',
    'SELECT side FROM t WHERE owner = 7 GROUP BY side HAVING (array_agg(id))[1] < 1000',
    'SELECT id, row_number() OVER () FROM t WHERE owner = 7',
    'SELECT ARRAY(SELECT id FROM t WHERE owner = 7)',
    'SELECT id, random() FROM t WHERE owner = 7',
    'SELECT id, any_id() FROM t WHERE owner = 7',
    'SELECT id, (SELECT count(*) FROM pg_index) FROM t WHERE owner = 7',
    'UPDATE t SET side = 2 WHERE owner = 7 RETURNING ctid'
]) statement;

DROP OWNED BY regress_builder;
DROP ROLE regress_builder;
\i sql/include/teardown.sql
