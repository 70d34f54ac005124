-- Each type of scan, and each way in which a plan throws rows away.
\i sql/include/setup.sql
\i sql/include/shop.sql
\set scans 'SELECT scan_type, index_name, conditions, order_by, loops, rows_kept, rows_removed FROM idx_advice_scans WHERE table_name ~ ''orders'''

-- A filter, under each type of scan.
SELECT advise('SELECT * FROM orders WHERE customer_id = 7');
:scans;
SELECT advise('SELECT * FROM orders WHERE id <= 5000 AND total = 4999');
:scans;
CREATE INDEX by_due ON orders (due);
SELECT advise($$SELECT * FROM orders WHERE due < '2020-06-01' AND total = 7$$);
:scans;
DROP INDEX by_due;
-- Here the second key is free: it fills padding, and spares the visit to the table.
CREATE INDEX by_due ON orders (due) INCLUDE (total);
SELECT advise($$SELECT due FROM orders WHERE due < '2024-01-01' AND total = 7$$);
:scans;
DROP INDEX by_due;

-- The recheck of a lossy index.
CREATE INDEX lossy ON orders USING brin (total);
SET enable_seqscan = off;
SELECT advise('SELECT * FROM orders WHERE total = 4999');
:scans;
RESET enable_seqscan;
DROP INDEX lossy;

-- A BitmapAnd of two large sets with little in common.
CREATE TABLE seats AS
SELECT n % 14 AS hall, n / 14 % 14 AS night, repeat('.', 100) AS notes FROM generate_series(1, 28000) n
WHERE n % 14 <> 3 OR n / 14 % 14 <> 5 OR n < 400;
CREATE INDEX by_hall ON seats (hall);
CREATE INDEX by_night ON seats (night);
VACUUM ANALYZE seats;
SELECT advise('SELECT * FROM seats WHERE hall = 3 AND night = 5');
SELECT scan_type, rows_kept, rows_removed > 1000 FROM idx_advice_scans;

-- A condition on a later key: the whole index is walked, and no filter shows it.
CREATE INDEX total_first ON orders (total, customer_id);
SELECT advise('SELECT total FROM orders WHERE customer_id = 7');
SELECT scan_type, index_name, conditions FROM idx_advice_scans;
DROP INDEX total_first;

-- Joins throw away the rows that find no partner.
\set join 'SELECT o.* FROM customers c JOIN orders o ON o.customer_id = c.id WHERE c.id BETWEEN 7 AND 9'
SELECT advise(:'join');
:scans;
SET enable_hashjoin = off;
SELECT advise(:'join');
SET enable_mergejoin = off;
SELECT advise(:'join');
RESET enable_hashjoin;
RESET enable_mergejoin;
SELECT advise('SELECT * FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE c.id < 4');
SELECT advise('SELECT * FROM customers c WHERE id < 4 AND EXISTS (SELECT FROM orders WHERE customer_id = c.id)');
SELECT advise('SELECT * FROM customers c WHERE id < 4 AND NOT EXISTS (SELECT FROM orders WHERE customer_id = c.id)');
SELECT advise('SELECT * FROM (VALUES (7), (8), (9)) v (id) JOIN orders o ON o.customer_id = v.id');
SELECT advise($$SELECT * FROM customers c JOIN orders o ON o.customer_id = c.id WHERE email = 'user7@example.org'$$);
SELECT advise('SELECT * FROM orders a JOIN orders b ON b.total BETWEEN a.total AND a.total + 3 WHERE a.id = 7');
SELECT advise('SELECT * FROM orders WHERE customer_id IN (SELECT id FROM customers WHERE id < 4)');
SELECT advise('SELECT * FROM unnest(ARRAY[7, 8]) wanted JOIN orders ON total = wanted');
SELECT advise('SELECT c.id, count(o.id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE c.id < 4 GROUP BY 1');

-- A sort for a few rows, and a whole table read for one.
SELECT advise('SELECT * FROM orders ORDER BY total DESC LIMIT 10');
:scans;
SELECT advise('SELECT * FROM orders ORDER BY total LIMIT 10 OFFSET 20');
SELECT advise('SELECT * FROM orders ORDER BY due FETCH FIRST 3 ROWS WITH TIES');
SELECT advise('SELECT o.* FROM orders o JOIN customers c ON c.id = o.customer_id ORDER BY total LIMIT 5');
SELECT advise('SELECT total FROM orders UNION ALL SELECT city_id FROM customers ORDER BY 1 LIMIT 5');
SELECT advise('SELECT min(total) FROM orders');
SELECT advise('SELECT min(total), max(total) FROM orders');
SELECT advise('SELECT max(total) FROM orders WHERE shop_id = 7');

-- Counts are totals over all loops: none of these loops wastes 1,000 rows alone.
CALL forget();
CALL run('SELECT (SELECT count(notes) FROM orders WHERE id <= 800 AND total = c.id) FROM customers c WHERE id <= 20');
SELECT loops, rows_kept + rows_removed FROM idx_advice_scans;

-- The leader of a parallel plan has its workers' counts.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
EXPLAIN (COSTS OFF) SELECT * FROM orders WHERE customer_id = 7;
CALL forget();
SELECT * FROM orders WHERE customer_id = 7 \g /dev/null
SELECT index_columns, rows_removed, reason FROM idx_advice();
RESET parallel_setup_cost;
RESET parallel_tuple_cost;
RESET min_parallel_table_scan_size;

-- These need what they read.
SELECT advise('SELECT * FROM orders WHERE id = 7');
SELECT advise('SELECT * FROM orders WHERE total > 100');
SELECT advise('SELECT * FROM orders ORDER BY total');
SELECT advise('SELECT * FROM orders LIMIT 10');
SELECT advise('SELECT max(total), count(notes) FROM orders');
SELECT advise('SELECT shop_id FROM orders GROUP BY 1 HAVING count(notes) < 0');
SELECT advise('SELECT shop_id FROM orders GROUP BY 1 ORDER BY count(notes) LIMIT 1');
SELECT advise('SELECT * FROM orders o JOIN customers c ON c.id = o.customer_id');
SELECT advise('SELECT * FROM generate_series(1, 5000) n WHERE n = 7');

\i sql/include/teardown.sql
