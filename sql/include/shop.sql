\set ECHO none
-- A shop with primary keys and no other index.  Multiplying by a prime scatters a
-- column's values over its table.

CREATE TABLE customers AS
SELECT n AS id, 'user' || n || '@example.org' AS email, n * 7 % 500 AS city_id,
       repeat('.', 100) AS notes
FROM generate_series(1, 4000) n;

CREATE TABLE orders AS
SELECT n AS id,
       n * 7919 % 4000 + 1 AS customer_id,  -- 5 orders each
       n * 13 % 40 AS shop_id,              -- 500 each
       n / 7 * 31 % 50 AS courier_id,       -- 400 each, 10 for each shop
       n * 4999 % 20011 AS total,           -- all different
       date '2020-01-01' + n * 613 % 1999 AS due,
       timestamp '2020-01-01' + n * interval '1 hour' AS placed_at,
       repeat('.', 100) AS notes
FROM generate_series(1, 20000) n;

ALTER TABLE customers ADD PRIMARY KEY (id);
ALTER TABLE orders ADD PRIMARY KEY (id);
VACUUM ANALYZE customers, orders;
CALL forget();
\set ECHO all
