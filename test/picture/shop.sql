-- A small shop, and the traffic of an application with four slow statements.  The data is synthetic.

CREATE TABLE customers AS
SELECT n AS id, format('Customer%s@example.com', n) AS email, md5(n::text) AS name
FROM generate_series(1, 50000) n;

CREATE TABLE orders AS
SELECT n AS id, (n * 7919::bigint % 50000 + 1)::int AS customer_id,
       CASE WHEN n % 1000 = 0 THEN 'pending' ELSE 'shipped' END AS status,
       timestamp '2025-01-01' + n * interval '2 minutes' AS placed_at, md5(n::text) AS note
FROM generate_series(1, 300000) n;

CREATE TABLE payments AS
SELECT n AS id, n AS order_id, timestamp '2025-01-01' + n * interval '2 minutes' AS paid_at,
       n % 9000 AS cents
FROM generate_series(1, 300000) n;

ALTER TABLE customers ADD PRIMARY KEY (id);
ALTER TABLE orders ADD PRIMARY KEY (id);
ALTER TABLE payments ADD PRIMARY KEY (id);
CREATE INDEX ON payments (paid_at);
VACUUM ANALYZE;

CREATE EXTENSION pg_idxadvise;
SELECT idx_advice_watch() \g /dev/null

\o /dev/null
SELECT format('SELECT * FROM orders WHERE customer_id = %s ORDER BY placed_at DESC LIMIT 10', n * 431)
FROM generate_series(1, 60) n \gexec
SELECT format($$SELECT * FROM customers WHERE lower(email) = 'customer%s@example.com'$$, n * 977)
FROM generate_series(1, 40) n \gexec
SELECT $$SELECT * FROM orders WHERE status = 'pending' ORDER BY id LIMIT 50$$
FROM generate_series(1, 20) \gexec
SELECT format($$SELECT sum(cents) FROM payments WHERE paid_at::date = '2025-03-0%s'$$, n)
FROM generate_series(1, 5) n \gexec
