-- Why a statement gets no advice.  workspaces.sql has planner_refuses, inverted.sql has
-- needs_extension, and table_locked takes two connections, so it is a TAP test.
\i sql/include/setup.sql
\i sql/include/shop.sql
\set why 'SELECT verdict, detail FROM idx_advice_why()'

-- Silence says what to do next.
SELECT * FROM idx_advice();
SET pg_idxadvise.enabled = off;
CALL run('SELECT * FROM orders WHERE customer_id = 7');
SELECT * FROM idx_advice();
RESET pg_idxadvise.enabled;

CALL run('SELECT * FROM orders WHERE customer_id = 7');
:why;
SELECT verdict, detail FROM idx_advice_why(max_indexes => 0);
SELECT verdict FROM idx_advice_why(max_size => '8 kB');
CREATE INDEX mine ON orders (customer_id, due);
:why;
SELECT * FROM idx_advice();
DROP INDEX mine;

-- The connection that ran it had switched indexes off.
CALL forget();
BEGIN;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_bitmapscan = off;
CALL run('SELECT * FROM orders WHERE customer_id = 7');
COMMIT;
:why;

-- It declines more candidates than it is asked about, and the table's other statement keeps its index.
CALL forget();
CALL run('SELECT * FROM orders WHERE total = 7');
BEGIN;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_bitmapscan = off;
CALL run($$SELECT * FROM orders WHERE customer_id = 7 AND shop_id = 2 AND courier_id = 3 AND due = '2020-02-02'$$,
         $$SELECT * FROM orders WHERE customer_id = 7 AND placed_at < '2020-02-02' AND due > '2025-02-02'$$,
         $$SELECT * FROM orders WHERE shop_id = 2 AND due = '2020-02-02' AND placed_at < '2020-02-02'$$);
COMMIT;
SELECT verdict, count(*) FROM idx_advice_why() GROUP BY 1 ORDER BY 1;

-- A fifth of the rows, some on every page.
CALL forget();
CALL run('SELECT * FROM orders WHERE total < 4000');
:why;

CALL forget();
CALL run('SELECT * FROM orders WHERE total = ANY (ARRAY[id])');
:why;
CALL forget();
CALL run('SELECT * FROM orders WHERE total = (random() * 0)::int');
:why;

-- Expecting an early match, the planner would walk an index on total for the second
-- statement, and visit the table once for every row.
SELECT advise('SELECT * FROM orders ORDER BY total LIMIT 10');
SELECT advise('SELECT * FROM orders ORDER BY total LIMIT 10',
              'SELECT * FROM orders WHERE shop_id > ANY (ARRAY[id]) ORDER BY total LIMIT 10');
SELECT advise('SELECT * FROM orders ORDER BY total LIMIT 10',
              'SELECT * FROM orders WHERE shop_id > ANY (ARRAY[id + 40]) ORDER BY total LIMIT 10');
SELECT detail LIKE '%slow statement ' || (SELECT statement_id FROM idx_advice_statements WHERE query ~ 'shop_id')
FROM idx_advice_why() WHERE verdict = 'slows_others';

CALL forget();
CREATE TABLE digits AS SELECT n FROM generate_series(1, 1500) n;
ANALYZE digits;
CALL run('SELECT * FROM digits WHERE n = 7');
:why;

-- One value in 3,000 would make CREATE INDEX fail, and the statistics do not show it.
CREATE TABLE links AS
SELECT CASE n WHEN 2999 THEN (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 200) i)
              ELSE md5(n::text) END AS url, repeat('.', 100) AS notes
FROM generate_series(1, 3000) n;
VACUUM ANALYZE links;
CALL forget();
CALL run($$SELECT * FROM links WHERE url > 'x'$$);
:why;
DELETE FROM links WHERE length(url) > 32;
VACUUM links;
SELECT advise($$SELECT * FROM links WHERE url = 'x'$$);
DROP TABLE links;
:why;

-- Nobody can index a catalog, or another connection's temporary table.
CREATE TEMPORARY TABLE scratch AS SELECT * FROM customers;
SELECT advise('SELECT * FROM scratch WHERE city_id = 7');
SELECT advise('SELECT * FROM pg_proc WHERE procost = 7');

-- A statement that cannot be planned again is advised from its scan alone.
SELECT advise('SELECT * FROM scratch s, orders o WHERE s.id = 1 AND o.total = 4999');
DROP TABLE scratch;
:why;
SELECT index_columns, ready FROM idx_advice();

-- That takes a clear gain.
CREATE FUNCTION due_before(day date) RETURNS bigint
    BEGIN ATOMIC SELECT count(notes) FROM orders WHERE due < day; END;
SELECT advise($$SELECT due_before('2020-01-02')$$);
:why;
SELECT advise($$SELECT due_before('2020-02-05')$$);
:why;

-- A scan that is a small part of its statement earns no index, whatever the budget.
CALL forget();
CALL run('SELECT (SELECT count(notes) FROM (TABLE orders UNION ALL TABLE orders UNION ALL TABLE orders) o),
                 (SELECT email FROM customers WHERE email = ''user1@example.org'')');
SELECT verdict, detail FROM idx_advice_why(max_indexes => 5);

-- The index exists, and the connection that ran the statement could not use it.
CREATE INDEX unwanted ON orders (total);
CALL forget();
SET enable_indexscan = off;
SET enable_bitmapscan = off;
CALL run('SELECT * FROM orders WHERE total = 7');
RESET enable_indexscan;
RESET enable_bitmapscan;
:why;

CREATE TABLE parted (LIKE customers) PARTITION BY RANGE (id);
CREATE TABLE parted_all PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE customers;
CALL forget();
CALL run('SELECT * FROM parted WHERE city_id = 7');
DROP TABLE parted_all;
:why;

\i sql/include/teardown.sql
