-- The order and directions of keys, and which statements share an index.
\i sql/include/setup.sql
\i sql/include/shop.sql

-- Equalities come before a range or an order, however the statement is written.
SELECT advise($$SELECT * FROM orders WHERE due < '2020-03-01' AND shop_id = 7$$);
SELECT advise($$SELECT * FROM orders WHERE '2020-03-01' > due AND 7 = shop_id$$);
SELECT advise('SELECT * FROM orders WHERE shop_id = 7 ORDER BY total LIMIT 5');
SELECT advise('SELECT * FROM orders WHERE shop_id = 7 AND total > 900 ORDER BY total LIMIT 5');
SELECT advise('SELECT * FROM orders WHERE shop_id = 7 AND courier_id = 7');

-- A key that would save nothing is left out.
SELECT advise('SELECT * FROM orders WHERE total = 4999 AND shop_id = 13');
SELECT advise('SELECT * FROM orders WHERE customer_id = 7 AND total > 10');
SELECT advise('SELECT * FROM orders WHERE customer_id = 7 ORDER BY total');

-- Of two ranges, the narrow one.
SELECT advise($$SELECT * FROM orders WHERE due > '2020-02-01' AND total < 20$$);

-- A narrow range beats the order; a wide one does not.
SELECT advise('SELECT * FROM orders WHERE total < 20 ORDER BY due LIMIT 10');
SELECT advise('SELECT * FROM orders WHERE total > 20 ORDER BY due LIMIT 10');

-- A B-tree reads backwards too, so only mixed directions and unusual nulls are spelt out.
SELECT advise('SELECT * FROM orders WHERE shop_id = 7 ORDER BY total DESC LIMIT 5');
SELECT advise('SELECT * FROM orders ORDER BY shop_id DESC, total DESC LIMIT 5');
SELECT advise('SELECT * FROM orders ORDER BY shop_id, total DESC LIMIT 5');
SELECT advise('SELECT * FROM orders ORDER BY total DESC NULLS LAST LIMIT 5');
SELECT advise('SELECT * FROM orders ORDER BY total NULLS FIRST LIMIT 5');

-- Paging by a row of keys.
SELECT advise('SELECT * FROM orders WHERE (shop_id, total) > (7, 900) ORDER BY shop_id, total LIMIT 5');
SELECT advise('SELECT * FROM orders WHERE (shop_id, total) >= (7, 900) AND (shop_id, total) < (7, 1900)');

-- Written with OR, the cursor is a filter: a walk in order would fetch every row before it.
SELECT advise('SELECT * FROM orders WHERE total > 9000 OR (total = 9000 AND id > 5) ORDER BY total, id LIMIT 5');

-- Lists and ORs.  Each arm of an OR needs a way in.
SELECT advise('SELECT * FROM orders WHERE customer_id IN (7, 8, 9)');
SELECT advise('SELECT * FROM orders WHERE customer_id = 7 OR customer_id = 8');
SELECT advise('SELECT * FROM orders WHERE shop_id IN (7, 8) AND total < 400');
SELECT advise('SELECT * FROM orders WHERE customer_id = 7 OR total = 7');
SELECT advise('SELECT * FROM orders WHERE id = 7 OR total = 7');
SELECT advise('SELECT * FROM orders WHERE customer_id = 7 OR total + id = shop_id');

-- One index for the statements that can share it, led by the column that they share.
SELECT advise('SELECT * FROM orders WHERE customer_id = 7',
              'SELECT count(*) FROM orders WHERE customer_id IN (7, 8)',
              'DELETE FROM orders WHERE customer_id = 9');
SELECT advise($$SELECT * FROM orders WHERE shop_id = 7 AND due < '2020-03-01'$$,
              'SELECT * FROM orders WHERE shop_id = 7 ORDER BY due DESC LIMIT 5');
SELECT advise('SELECT * FROM orders WHERE shop_id = 7 AND courier_id = 7',
              'SELECT * FROM orders WHERE courier_id = 7');
SELECT advise('SELECT * FROM orders ORDER BY shop_id, total DESC LIMIT 5',
              'SELECT * FROM orders ORDER BY shop_id DESC, total LIMIT 5');
SELECT advise('SELECT * FROM orders WHERE customer_id = 7', 'SELECT * FROM orders WHERE total = 7');

-- A key with a few very common values is no substitute for one that is always rare, though
-- the example's own value is rare and its index would be smaller.
CREATE TABLE posts AS
SELECT CASE WHEN n % 4 = 0 THEN 0 ELSE n END AS author_id, md5(n::text)::uuid AS token,
       repeat('.', 100) AS body
FROM generate_series(1, 20000) n;
VACUUM ANALYZE posts;
SELECT advise($$SELECT * FROM posts WHERE author_id = 7 AND token = md5('7')::uuid$$,
              $$SELECT * FROM posts WHERE author_id = 0 AND token = md5('8')::uuid$$);

-- A key with one value does not lead, though an existing index starts with it.
CREATE TABLE bills AS
SELECT 1 AS firm_id, n % 50 <> 0 AS active, n * 7919 % 4001 AS client_id, repeat('.', 100) AS notes
FROM generate_series(1, 20000) n;
CREATE INDEX ON bills (firm_id);
VACUUM ANALYZE bills;
SELECT advise('SELECT * FROM bills WHERE firm_id = 1 AND active AND client_id = 7');

-- Evenly spread values all get one plan, and this one cannot use an index's order.
SET enable_indexscan = off;
SELECT advise('SELECT * FROM orders WHERE customer_id = 7 ORDER BY due LIMIT 1',
              'SELECT * FROM orders WHERE customer_id = 8 ORDER BY due LIMIT 1');
RESET enable_indexscan;

-- A twentieth of the rows is worth an index where they lie together, even in no order.
CREATE TABLE imports AS
SELECT n AS id, md5((n / 1000)::text)::uuid AS batch, md5((n % 20)::text)::uuid AS worker,
       repeat('.', 100) AS notes
FROM generate_series(0, 19999) n;
ALTER TABLE imports ADD PRIMARY KEY (id);
VACUUM ANALYZE imports;
SELECT advise($$SELECT * FROM imports WHERE batch = md5('7')::uuid$$);
SELECT advise($$SELECT * FROM imports WHERE worker = md5('7')::uuid$$);

-- One reading of the pages serves both columns, and tells them apart.
SELECT advise($$SELECT * FROM imports WHERE worker = md5('7')::uuid$$,
              $$SELECT * FROM imports WHERE batch = md5('7')::uuid$$);

-- The index that a scan walked for so long is not the one that it needs.
CREATE TABLE tasks AS
SELECT n AS id, n % 2 AS tenant, CASE WHEN n > 16000 THEN 3 ELSE n % 3 * 2 END AS kind, repeat('.', 100) AS notes
FROM generate_series(1, 20000) n;
CREATE INDEX by_id ON tasks (id);
VACUUM ANALYZE tasks;
SET random_page_cost = 1.1;
SELECT advise('SELECT * FROM tasks WHERE kind = 3 ORDER BY id LIMIT 1');
DROP INDEX by_id;
CREATE INDEX by_tenant ON tasks (tenant, id);
SELECT advise('SELECT * FROM tasks WHERE tenant = 1 AND kind = 3 ORDER BY id LIMIT 1');
RESET random_page_cost;

-- Uneven values may get other plans, but none of them can take this order from an index.
CREATE TABLE tickets AS
SELECT CASE WHEN n % 4 = 0 THEN 0 ELSE n * 7 % 499 + 1 END AS queue, n * 4999 % 20011 AS rank,
       repeat('.', 100) AS notes
FROM generate_series(1, 20000) n;
VACUUM ANALYZE tickets;
SELECT advise('SELECT * FROM tickets WHERE queue = 7 ORDER BY rank LIMIT 1',
              'SELECT * FROM tickets WHERE queue = 8 ORDER BY rank LIMIT 1');
SET enable_indexscan = off;
SELECT advise('SELECT * FROM tickets WHERE queue = 7 ORDER BY rank LIMIT 1',
              'SELECT * FROM tickets WHERE queue = 8 ORDER BY rank LIMIT 1');
RESET enable_indexscan;

\i sql/include/teardown.sql
