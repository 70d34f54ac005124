-- A scan is found wherever it stands, and whatever runs it.
\i sql/include/setup.sql
\i sql/include/shop.sql

-- Views, CTEs and subplans.
CREATE VIEW sales AS SELECT id, customer_id AS buyer, total FROM orders;
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM orders WHERE total >= 0;
CREATE MATERIALIZED VIEW archive AS SELECT * FROM orders WHERE id <= 8000;
VACUUM ANALYZE archive;
SELECT advise('SELECT * FROM sales WHERE buyer = 7');
SELECT advise('SELECT * FROM guarded WHERE customer_id = 7');
SELECT advise('SELECT * FROM archive WHERE customer_id = 7');
SELECT advise('WITH o AS MATERIALIZED (SELECT * FROM orders WHERE customer_id = 7) SELECT * FROM o, o p');
SELECT loops, rows_removed FROM idx_advice_scans;
SELECT advise('WITH o AS MATERIALIZED (SELECT * FROM orders) SELECT * FROM o WHERE customer_id = 7');
SELECT advise($$WITH RECURSIVE chain AS (SELECT id, 0 AS depth FROM orders WHERE id = 4999
    UNION ALL SELECT o.id, depth + 1 FROM chain c JOIN orders o ON o.total = c.id WHERE depth < 3)
    SELECT * FROM chain$$);
SELECT advise('SELECT (SELECT sum(total) FROM orders WHERE customer_id = c.id) FROM customers c WHERE id < 4');
SELECT advise('SELECT * FROM orders WHERE customer_id = (SELECT id FROM customers WHERE id = 7)');
SELECT advise('SELECT * FROM customers WHERE id < 4 AND id NOT IN (SELECT customer_id FROM orders WHERE total = 7)');
SELECT advise('SELECT * FROM customers c, LATERAL (SELECT * FROM orders WHERE shop_id = c.id ORDER BY total LIMIT 1) o WHERE c.id < 4');
SELECT advise('SELECT id FROM orders WHERE total = 7 UNION SELECT id FROM customers WHERE city_id = 7');

-- Statements that write or lock.
SELECT advise('UPDATE orders SET notes = NULL WHERE customer_id = 7');
SELECT advise('UPDATE orders o SET notes = c.email FROM customers c WHERE c.id = o.customer_id AND c.id < 3');
SELECT advise('DELETE FROM orders WHERE customer_id = 7 RETURNING id');
SELECT advise('WITH gone AS (DELETE FROM orders WHERE customer_id = 7) SELECT 1');
SELECT advise('INSERT INTO customers SELECT -id FROM orders WHERE customer_id = 7');
SELECT advise($$MERGE INTO orders o USING (VALUES (7), (8)) v (total) ON o.total = v.total
    WHEN MATCHED THEN UPDATE SET notes = NULL WHEN NOT MATCHED THEN INSERT (id) VALUES (-v.total)$$);
SELECT advise('SELECT * FROM orders WHERE shop_id = 7 ORDER BY total LIMIT 1 FOR UPDATE SKIP LOCKED');

-- Functions and triggers.
CREATE FUNCTION in_sql(who int) RETURNS bigint LANGUAGE sql
AS 'SELECT sum(total) FROM orders WHERE customer_id = who';
CREATE FUNCTION in_body(who int) RETURNS bigint
RETURN (SELECT sum(total) FROM orders WHERE customer_id = who);
CREATE FUNCTION inlined(int) RETURNS SETOF orders LANGUAGE sql STABLE
AS 'SELECT * FROM orders WHERE customer_id = $1';
CREATE FUNCTION in_plpgsql(who int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    spent bigint;
BEGIN
    SELECT sum(total) INTO spent FROM orders WHERE customer_id = who;
    RETURN spent;
END $$;
SELECT advise('SELECT in_sql(7)');
SELECT advise('SELECT in_body(7)');
SELECT advise('SELECT * FROM inlined(7)');
SELECT advise('SELECT in_plpgsql(7)');
CALL forget();
SELECT in_plpgsql(n) > 0 FROM generate_series(7, 8) n;
SELECT calls, query, parent_query ~ 'in_plpgsql' FROM idx_advice_statements;

-- Deleting a parent searches its children.
ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers ON DELETE CASCADE;
SELECT advise('DELETE FROM customers WHERE id = 7');
INSERT INTO customers VALUES (0);
SELECT advise('UPDATE customers SET id = -1 WHERE id = 0');

-- However it is wrapped, and whatever its values, this is one statement.
CALL forget();
SELECT id FROM orders WHERE total = 4999;
select ID from ORDERS /* again */ where TOTAL=9998;
PREPARE by_total(int) AS SELECT id FROM orders WHERE total = $1;
EXECUTE by_total(4999);
BEGIN;
DECLARE first CURSOR FOR SELECT id FROM orders WHERE total = 4999;
DECLARE second CURSOR WITH HOLD FOR SELECT id FROM orders WHERE total = 9998;
FETCH ALL first;
COMMIT;
CLOSE second;
COPY (SELECT id FROM orders WHERE total = 4999) TO STDOUT;
CREATE TABLE copied AS SELECT id FROM orders WHERE total = 4999;
EXPLAIN ANALYZE SELECT id FROM orders WHERE total = 4999 \g /dev/null
SELECT 1 \; SELECT id FROM orders WHERE total = 4999 \; SELECT 3;
SELECT calls FROM idx_advice_statements;
SELECT index_columns, calls, cardinality(statements) FROM idx_advice();

-- A plan that is only explained wastes nothing.
SELECT advise('EXPLAIN SELECT id FROM orders WHERE total = 4999');

-- Custom and generic plans get the same advice.
PREPARE newest(int, int) AS SELECT * FROM orders WHERE shop_id = $1 ORDER BY total LIMIT $2;
SET plan_cache_mode = force_custom_plan;
SELECT advise('EXECUTE newest(7, 5)');
SET plan_cache_mode = force_generic_plan;
SELECT advise('EXECUTE newest(7, 5)');
PREPARE among(int[]) AS SELECT * FROM orders WHERE customer_id = ANY ($1);
SELECT advise($$EXECUTE among('{7,8}')$$);

\i sql/include/teardown.sql
