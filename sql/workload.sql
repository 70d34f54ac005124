-- The choice for a whole workload: ranking, budgets, replaced indexes and writes.
\i sql/include/setup.sql
\i sql/include/shop.sql

-- Three indexes, best first: the more often a scan ran, the more its index saves.
CALL run('SELECT * FROM customers WHERE city_id = 7');
CALL run(VARIADIC array_fill('SELECT * FROM orders WHERE total = 7'::text, ARRAY[5]));
CALL run(VARIADIC array_fill('SELECT * FROM orders WHERE customer_id = 7'::text, ARRAY[4]));
SELECT table_name, index_columns, calls FROM idx_advice();

-- Asking changes nothing: the same evidence gives the same rows.
SELECT ARRAY(SELECT a FROM idx_advice() a) = ARRAY(SELECT a FROM idx_advice() a);

-- A count keeps those that save most.
SELECT index_columns FROM idx_advice(max_indexes => 1);
SELECT index_columns FROM idx_advice(max_indexes => 2);
SELECT count(*) FROM idx_advice(max_indexes => 99);
SELECT count(*) FROM idx_advice(max_indexes => 0);

-- A size keeps those that save most for their bytes.  They take about 60, 250 and 450 kB.
SELECT index_columns FROM idx_advice(max_size => '100 kB');
SELECT index_columns FROM idx_advice(max_size => '400kB');
SELECT index_columns FROM idx_advice(1, '400 kB');
SELECT count(*) FROM idx_advice(max_size => '1 TB');
SELECT count(*) FROM idx_advice(max_size => '0');
SELECT bool_and((SELECT sum(est_bytes) FROM idx_advice(max_size => size::text)) <= size)
FROM generate_series(100000, 900000, 10000) size;

-- The advice that is built stays within the size.
SELECT ddl FROM idx_advice(max_size => '400 kB') \gexec
SELECT sum(pg_relation_size(indexrelid)) <= 400 * 1024 FROM pg_index
WHERE indrelid IN ('orders'::regclass, 'customers'::regclass) AND NOT indisprimary;
SELECT index_columns FROM idx_advice();

-- Dropping an index brings its advice back.
DROP INDEX orders_customer_id_idx, customers_city_id_idx;
SELECT count(*) FROM idx_advice();

-- A longer key replaces the indexes that it starts with, and no others.
CREATE INDEX by_shop ON orders (shop_id);
CREATE INDEX by_shop_backwards ON orders (shop_id DESC);
CREATE INDEX by_shop_clustered ON orders (shop_id);
ALTER TABLE orders CLUSTER ON by_shop_clustered;
CREATE INDEX by_shop_hashed ON orders USING hash (shop_id);
CREATE INDEX by_shop_covering ON orders (shop_id) INCLUDE (due);
CREATE INDEX by_shop_partial ON orders (shop_id) WHERE notes IS NULL;
CREATE INDEX by_shop_and_courier ON orders (shop_id, courier_id);
SET pg_idxadvise.min_rows = 100;
SELECT advise('SELECT * FROM orders WHERE shop_id = 7 ORDER BY total LIMIT 5');
RESET pg_idxadvise.min_rows;
DROP INDEX by_shop, by_shop_backwards, by_shop_clustered, by_shop_hashed, by_shop_covering, by_shop_partial,
           by_shop_and_courier;

-- An index that failed to build serves nothing, and keeps its name.
\set VERBOSITY terse
CREATE UNIQUE INDEX CONCURRENTLY orders_customer_id_idx ON orders (customer_id);
SELECT advise('SELECT * FROM orders WHERE customer_id = 7');
DROP INDEX orders_customer_id_idx;

-- A partial index does not serve the rows that it leaves out.
CREATE INDEX early ON orders (customer_id) WHERE id < 100;
SELECT advise('SELECT * FROM orders WHERE customer_id = 7');

-- An index on a busy counter would end its heap-only updates, to speed up one rare read.
CREATE TABLE pages (id int PRIMARY KEY, hits int, site_id int, notes text) WITH (fillfactor = 70);
INSERT INTO pages SELECT n, n * 1999 % 5003, n * 7 % 1009, repeat('.', 100) FROM generate_series(1, 5000) n;
VACUUM ANALYZE pages;
CALL forget();
CALL run('SELECT * FROM pages ORDER BY hits DESC LIMIT 5', 'SELECT * FROM pages WHERE site_id = 7');
SELECT index_columns FROM idx_advice() ORDER BY 1;
DO $$ BEGIN FOR n IN 1..500 LOOP UPDATE pages SET hits = hits + 1 WHERE id = n; END LOOP; END $$;
SELECT index_columns FROM idx_advice();
SELECT verdict FROM idx_advice_why() WHERE query ~ 'hits';

-- Writes in a WITH count as well, whether or not their rows are read.
CALL forget();
CALL run('SELECT * FROM pages ORDER BY hits DESC LIMIT 5', 'SELECT * FROM pages WHERE site_id = 7');
SELECT verdict FROM idx_advice_why() WHERE query ~ 'hits';
CALL run(VARIADIC array_fill('WITH hit AS (UPDATE pages SET hits = hits + 1 WHERE id <= 5) SELECT'::text, ARRAY[100]));
SELECT verdict FROM idx_advice_why() WHERE query ~ 'hits';

-- Enough reads pay for it.
CALL run(VARIADIC array_fill('SELECT * FROM pages ORDER BY hits DESC LIMIT 5'::text, ARRAY[100]));
SELECT index_columns FROM idx_advice() ORDER BY 1;

-- Every index pays for a stream of inserts, but one load is not a workload.
CALL forget();
INSERT INTO pages SELECT n FROM generate_series(5001, 7000) n;
CALL run('SELECT * FROM pages WHERE site_id = 7');
SELECT verdict FROM idx_advice_why();
DO $$ BEGIN FOR n IN 7001..7500 LOOP INSERT INTO pages VALUES (n); END LOOP; END $$;
SELECT verdict FROM idx_advice_why();

-- However many larger gains the planner declines, a budget still buys the next.
CALL forget();
SET enable_indexscan = off;
SET enable_bitmapscan = off;
SELECT format('CREATE TABLE declined_%s AS TABLE customers', n), format('ANALYZE declined_%s', n),
       format('CALL run(%1$L, %1$L)', format('SELECT * FROM declined_%s WHERE city_id = 7', n))
FROM generate_series(1, 14) n \set ECHO none \gexec
\set ECHO all
RESET enable_indexscan;
RESET enable_bitmapscan;
CALL run('SELECT * FROM customers WHERE city_id = 7');
SELECT table_name, index_columns FROM idx_advice(max_indexes => 1);
SELECT verdict, count(*) FROM idx_advice_why(max_indexes => 1) GROUP BY 1 ORDER BY 1;

\i sql/include/teardown.sql
