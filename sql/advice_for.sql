-- idx_advice_for() takes SQL as people paste it, and runs nothing.
\i sql/include/setup.sql
\i sql/include/shop.sql

SELECT table_name, index_columns, reason, calls, rows_removed, last_seen, est_speedup > 10, est_saved_ms,
       est_bytes > 0, replaces, ready, caveat, cardinality(statements), ddl
FROM idx_advice_for('SELECT * FROM orders WHERE customer_id = 7');

SELECT n, (SELECT string_agg(brief(ddl), '; ' ORDER BY ddl) FROM idx_advice_for(query))
FROM unnest(ARRAY[
    'select * from ORDERS where TOTAL = 7 ; ',
    E'-- slow;\r\nSELECT *\r\n\tFROM orders /* ; */\r\nWHERE total = 7;\r\n-- since Monday\r\n',
    ';; SELECT * FROM orders WHERE total = 7;;',
    'EXPLAIN SELECT * FROM orders WHERE total = 7',
    'explain analyze verbose SELECT * FROM orders WHERE total = 7',
    '/* plan */ EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) (SELECT * FROM orders WHERE total = 7);',
    'SELECT * FROM orders WHERE total = $1',
    'SELECT $1, * FROM orders WHERE total = $2',
    'SELECT * FROM orders WHERE total = ANY ($1)',
    'SELECT * FROM orders ORDER BY total LIMIT 10',
    'SELECT max(total) FROM orders',
    'WITH o AS (SELECT * FROM orders WHERE total = 7) TABLE o',
    'UPDATE orders SET notes = $1 WHERE total = $2',
    'DELETE FROM orders WHERE total = 7',
    'INSERT INTO customers SELECT -id FROM orders WHERE total = 4999',
    'MERGE INTO orders USING (VALUES (7), (8)) v (t) ON total = t WHEN MATCHED THEN DELETE'
]) WITH ORDINALITY pasted (query, n);

SELECT brief(ddl) FROM idx_advice_for('SELECT * FROM orders WHERE shop_id = $1 ORDER BY total DESC LIMIT 5');
SELECT brief(ddl) FROM idx_advice_for('SELECT * FROM customers c JOIN orders o ON o.customer_id = c.id WHERE c.id = $1');
SELECT brief(ddl) FROM idx_advice_for('SELECT * FROM customers c JOIN orders o ON o.customer_id = c.id WHERE email = $1') ORDER BY 1;
SELECT brief(ddl) FROM idx_advice_for('SELECT * FROM customers WHERE lower(email) = $1');

-- Nothing is run or recorded.
CREATE SEQUENCE runs;
SELECT count(*) FROM idx_advice_for($$EXPLAIN ANALYZE DELETE FROM orders WHERE total = 4999 RETURNING nextval('runs')$$);
SELECT is_called, (SELECT count(*) FROM orders), (SELECT count(*) FROM idx_advice_statements) FROM runs;

-- Silence has a reason.
SELECT ddl FROM idx_advice_for('SELECT * FROM orders WHERE id = 7');
SELECT ddl FROM idx_advice_for('SELECT * FROM orders');
SELECT ddl FROM idx_advice_for('SELECT 1');
SELECT ddl FROM idx_advice_for('SELECT * FROM orders WHERE total = ANY (ARRAY[id])');

-- The advice is used, and then goes away.
\set lookup 'SELECT * FROM orders WHERE total = 7'
SELECT ddl FROM idx_advice_for(:'lookup') \gexec
SELECT plan_uses(:'lookup', 'orders_total_idx');
SELECT ddl FROM idx_advice_for(:'lookup');

-- Refusals.
SELECT idx_advice_for('');
SELECT idx_advice_for('-- only this;');
SELECT idx_advice_for('SELECT 1; DROP TABLE orders');
SELECT idx_advice_for('DROP TABLE orders');
SELECT idx_advice_for('SELECT * INTO copied FROM orders');
SELECT idx_advice_for('EXPLAIN ANALYZE CREATE TABLE copied AS TABLE orders');
SELECT idx_advice_for('CALL forget()');
SELECT idx_advice_for('SELEC * FROM orders');
SELECT idx_advice_for('SELECT * FROM orders WHERE notes = ''open');
SELECT idx_advice_for('SELECT * FROM ordres');
SELECT idx_advice_for('SELECT * FROM orders WHERE totl = 7');
SELECT to_regclass('orders'), to_regclass('copied');

\i sql/include/teardown.sql
