-- idx_advice_explain() plans the recorded statements with an index imagined.
\i sql/include/setup.sql
\i sql/include/shop.sql

SELECT * FROM idx_advice_explain('CREATE INDEX ON orders (total)');
CALL run('SELECT * FROM orders WHERE total = 7', 'SELECT * FROM orders WHERE shop_id = 7 ORDER BY due LIMIT 5',
         'SELECT * FROM customers WHERE lower(email) = ''user7@example.org''');

SELECT query, index_used, cost_after < cost_before, regexp_replace(concat_ws(E'\n', '', plan_before, plan_after), ' +\(cost.*?\)', '', 'gn')
FROM idx_advice_explain('CREATE INDEX mine ON orders (total)') WHERE query ~ 'total';

-- It composes with the advice.
SELECT a.index_columns, e.query
FROM idx_advice() a, idx_advice_explain(a.ddl) e WHERE e.index_used ORDER BY 1;

-- Any one CREATE INDEX, as people paste it; and how many statements would use it.
SELECT n, (SELECT count(*) FILTER (WHERE index_used) FROM idx_advice_explain(ddl))
FROM unnest(ARRAY[
    E'-- try;\r\ncreate index on ORDERS (TOTAL);\r\n',
    'CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS mine ON ONLY app.orders (total DESC) WITH (fillfactor = 80)',
    'CREATE INDEX ON orders (total) INCLUDE (due)',
    'CREATE INDEX ON orders USING hash (total)',
    'CREATE INDEX ON orders (total) WHERE total < 100',
    'CREATE INDEX ON customers (lower(email) text_pattern_ops)',
    'CREATE INDEX ON orders (total) WHERE total > 100',
    'CREATE INDEX ON orders (courier_id)',
    'CREATE INDEX ON customers (upper(email))'
]) WITH ORDINALITY pasted (ddl, n);

-- Methods that read their own index to price it.
SELECT query, index_used, plan_after ~ '^(Limit|Seq Scan)' FROM idx_advice_explain('CREATE INDEX ON orders USING brin (total)') ORDER BY 1;
SELECT index_used, plan_after ~ 'customers_lower_email_idx' FROM idx_advice_explain('CREATE INDEX ON customers USING spgist (lower(email))');

-- An extension's method may open its index to price it, so it gets the planner's generic estimate.
-- BRIN's own estimate, which refuses the scattered column above, shows whether it was asked.
CREATE ACCESS METHOD other TYPE INDEX HANDLER brinhandler;
CREATE OPERATOR CLASS other_ops DEFAULT FOR TYPE int USING other AS OPERATOR 3 =;
SELECT query, index_used FROM idx_advice_explain('CREATE INDEX ON orders USING other (total)') ORDER BY 1;
DROP OPERATOR FAMILY other_ops USING other;
DROP ACCESS METHOD other;

-- Nothing is built, and later plans do not see what was imagined.
SELECT count(*) FROM pg_index WHERE indrelid = 'orders'::regclass;
EXPLAIN (COSTS OFF) SELECT * FROM orders WHERE total = 7;

-- A plan that cannot be printed costs only its own row, and leaves nothing imagined.
SET client_min_messages = warning;
CREATE TYPE mute;
CREATE FUNCTION mute_in(cstring) RETURNS mute IMMUTABLE STRICT LANGUAGE internal AS 'int4in';
CREATE FUNCTION mute_out(mute) RETURNS cstring IMMUTABLE STRICT LANGUAGE internal AS 'trigger_out';
CREATE TYPE mute (INPUT = mute_in, OUTPUT = mute_out, LIKE = int4);
CREATE FUNCTION one(mute) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
RESET client_min_messages;
CALL forget();
CALL run($$SELECT * FROM customers WHERE city_id = 7 LIMIT 100 * one('1')$$,
         $$SELECT (SELECT count(*) FROM customers WHERE city_id = 7) WHERE one('1') = 1$$);
SELECT index_used, CASE WHEN index_used IS NULL THEN plan_before END
FROM idx_advice_explain('CREATE INDEX ON customers (city_id)') ORDER BY 1;
EXPLAIN (COSTS OFF) SELECT * FROM customers WHERE city_id = 7;

-- Predicates of every form, and one on a partitioned table whose columns have moved.
CALL forget();
CREATE TABLE parted (LIKE customers) PARTITION BY RANGE (id);
CREATE TABLE parted_all (notes text, city_id int, email text, id int NOT NULL);
ALTER TABLE parted ATTACH PARTITION parted_all DEFAULT;
INSERT INTO parted TABLE customers;
ANALYZE parted;
CALL run('SELECT * FROM parted WHERE city_id = 7 AND id > 10 AND id > city_id');
SELECT predicate, index_used
FROM unnest(ARRAY['city_id = 7', 'id > city_id', 'id > 5 AND (id > 6 AND id > 7)', 'id > 20']) predicate,
     idx_advice_explain('CREATE INDEX ON parted (city_id) WHERE ' || predicate);

-- Refusals.
CREATE VIEW sales AS TABLE orders;
SELECT idx_advice_explain('');
SELECT idx_advice_explain('DROP INDEX orders_pkey');
SELECT idx_advice_explain('CREATE INDEX ON orders (total); DROP TABLE orders');
SELECT idx_advice_explain('CREATE INDEX ON orders total');
SELECT idx_advice_explain('CREATE INDEX ON ordres (total)');
SELECT idx_advice_explain('CREATE INDEX ON sales (total)');
SELECT idx_advice_explain('CREATE INDEX ON orders (totl)');
SELECT idx_advice_explain('CREATE INDEX ON orders (ctid)');
SELECT idx_advice_explain('CREATE INDEX ON orders USING tree (total)');
SELECT idx_advice_explain('CREATE INDEX ON orders (total text_ops)');
SELECT idx_advice_explain('CREATE INDEX ON orders (total COLLATE "C")');
SELECT idx_advice_explain('CREATE INDEX ON orders ((total + random()))');
SELECT idx_advice_explain('CREATE INDEX ON orders (total) WHERE placed_at > now()');
SELECT idx_advice_explain('CREATE INDEX ON orders (total) INCLUDE ((id + 1))');
SELECT idx_advice_explain('CREATE INDEX ON orders USING hash (total DESC)');
SELECT idx_advice_explain('CREATE INDEX ON orders USING hash (total, id)');
SELECT idx_advice_explain('CREATE INDEX ON orders USING hash (total) INCLUDE (id)');
SELECT idx_advice_explain('CREATE UNIQUE INDEX ON orders USING hash (total)');
SELECT idx_advice_explain('CREATE INDEX ON orders (' || repeat('id, ', 32) || 'id)');

\i sql/include/teardown.sql
