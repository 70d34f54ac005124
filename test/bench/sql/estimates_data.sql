-- The tables of the estimates benchmark.  Unlike the tests' data they are uneven:
-- skewed, partly null, with related columns and values of varying width.

SELECT setseed(0.5) \gset
CREATE EXTENSION pg_trgm;
CREATE TYPE stage AS ENUM ('new', 'packed', 'lost', 'delivered');

-- From 1 to n; low values are far more common.
CREATE FUNCTION skewed(n int) RETURNS int VOLATILE RETURN 1 + floor(n * random() ^ 3);
CREATE FUNCTION even(n int) RETURNS int VOLATILE RETURN 1 + floor(n * random());

CREATE TABLE users AS
SELECT n AS id, md5('user' || n)::uuid AS token,
       left(md5(n::text), 5 + even(20)) || '@Example.org' AS email,
       'name' || skewed(8000) AS surname, city, city / 20 AS country,
       date '1950-01-01' + even(20000) AS born,
       CASE WHEN random() < 0.3 THEN even(5000) END AS referrer_id,
       CASE WHEN random() < 0.02 THEN md5('reset' || n) END AS reset_code,
       repeat('.', even(300)) AS profile
FROM (SELECT n, skewed(2000) FROM generate_series(1, 60000) n) cities (n, city);

CREATE TABLE orders AS
SELECT n::bigint AS id, skewed(60000) AS user_id, skewed(300)::smallint AS shop_id,
       n / 400 AS batch_id, n / 50 + even(100) AS truck_id,
       (CASE WHEN n > 198500 AND random() < 0.5 THEN 'new' WHEN random() < 0.002 THEN 'lost'
             WHEN random() < 0.01 THEN 'packed' ELSE 'delivered' END)::stage AS stage,
       round((random() ^ 2 * 900)::numeric, 2) AS total, random() AS risk,
       timestamptz '2023-01-01 UTC' + n * interval '2 minutes' AS placed_at,
       CASE WHEN random() > 0.003 THEN date '2023-01-01' + n / 720 + even(9) END AS paid_on,
       random() < 0.004 AS disputed, 'INV-' || even(9000000) AS invoice,
       repeat('.', even(120)) AS notes
FROM generate_series(1, 200000) n;

CREATE TABLE lines AS
SELECT n / 3 + 1 AS order_id, skewed(20000) AS product_id, even(5) AS quantity
FROM generate_series(0, 299999) n;

CREATE TABLE events (day date, tenant_id int, device uuid, kind text, value float8)
PARTITION BY RANGE (day);
SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES FROM (%L) TO (%L)',
              n, date '2024-01-01' + 10 * n, date '2024-01-11' + 10 * n)
FROM generate_series(0, 11) n \gexec
INSERT INTO events
SELECT date '2024-01-01' + n / 1250, skewed(200), md5(even(9000)::text)::uuid, 'kind' || skewed(30), random()
FROM generate_series(0, 149999) n;

CREATE TABLE articles AS
SELECT n AS id, format('w%s w%s w%s w%s', skewed(9000), skewed(9000), even(9000), even(9000)) AS title,
       ARRAY[skewed(3000), skewed(3000), even(3000)] AS tags,
       jsonb_build_object('author', even(4000), 'ref', md5(n::text), 'lang', skewed(9)) AS meta,
       repeat('.', even(600)) AS body
FROM generate_series(1, 30000) n;

ALTER TABLE users ADD PRIMARY KEY (id);
ALTER TABLE orders ADD PRIMARY KEY (id);
ALTER TABLE articles ADD PRIMARY KEY (id);
VACUUM ANALYZE;

CREATE TABLE cases (name, statement) AS VALUES
('unique uuid', $$SELECT * FROM users WHERE token = md5('user7')::uuid$$),
('unique text', $$SELECT * FROM users WHERE email = 'c4ca4238@Example.org'$$),
('common text', $$SELECT * FROM users WHERE surname = 'name9'$$),
('rare text', $$SELECT * FROM users WHERE surname = 'name7000'$$),
('text prefix', $$SELECT * FROM orders WHERE invoice LIKE 'INV-12345%'$$),
('lower()', $$SELECT * FROM users WHERE lower(email) = 'c4ca4238@example.org'$$),
('short expression', $$SELECT * FROM users WHERE extract(doy FROM born) = 100$$),
('70% null', $$SELECT * FROM users WHERE referrer_id = 77$$),
('98% null', $$SELECT * FROM users WHERE reset_code = md5('reset7')$$),
('related columns', $$SELECT * FROM users WHERE country = 20 AND city = 410$$),
('date range', $$SELECT * FROM users WHERE born BETWEEN '1980-01-01' AND '1980-02-01'$$),
('equal and range', $$SELECT * FROM users WHERE country = 1 AND born < '1951-01-01'$$),
('text order', $$SELECT * FROM users ORDER BY surname, email LIMIT 25$$),
('skewed key, common', $$SELECT * FROM orders WHERE user_id = 9$$),
('skewed key, rare', $$SELECT * FROM orders WHERE user_id = 41000$$),
('list', $$SELECT * FROM orders WHERE user_id IN (900, 1900, 2900, 3900, 4900, 5900)$$),
('clustered key', $$SELECT * FROM orders WHERE batch_id = 321$$),
('nearly clustered key', $$SELECT * FROM orders WHERE truck_id = 2000$$),
('time range', $$SELECT * FROM orders WHERE placed_at BETWEEN '2023-05-01 UTC' AND '2023-05-03 UTC'$$),
('numeric range', $$SELECT * FROM orders WHERE total > 899$$),
('newest of a shop', $$SELECT * FROM orders WHERE shop_id = 40 ORDER BY placed_at DESC LIMIT 20$$),
('late batch', $$SELECT * FROM orders WHERE stage = 'new' ORDER BY id LIMIT 50$$),
('deep page', $$SELECT * FROM orders ORDER BY total DESC LIMIT 20 OFFSET 200$$),
('mixed directions', $$SELECT * FROM orders ORDER BY shop_id, risk DESC LIMIT 10$$),
('max', $$SELECT max(risk) FROM orders$$),
('min of a group', $$SELECT min(total) FROM orders WHERE shop_id = 3$$),
('three columns', $$SELECT * FROM orders WHERE shop_id = 1 AND stage = 'packed' AND total < 50$$),
('rare state', $$SELECT * FROM orders WHERE stage = 'lost' ORDER BY total LIMIT 10$$),
('rare flag', $$SELECT * FROM orders WHERE disputed AND shop_id = 2$$),
('rare null', $$SELECT * FROM orders WHERE paid_on IS NULL ORDER BY placed_at LIMIT 30$$),
('count', $$SELECT count(*) FROM orders WHERE shop_id = 5$$),
('covered sum', $$SELECT sum(total) FROM orders WHERE shop_id = 5$$),
('OR', $$SELECT * FROM orders WHERE invoice = 'INV-7' OR user_id = 5000$$),
('children', $$SELECT * FROM lines WHERE order_id = 777$$),
('join', $$SELECT * FROM orders o JOIN lines l ON l.order_id = o.id WHERE o.id BETWEEN 500 AND 540$$),
('join, both sides', $$SELECT * FROM users u JOIN orders o ON o.user_id = u.id WHERE u.referrer_id = 77$$),
('join to keys', $$SELECT * FROM lines l JOIN orders o ON l.order_id = o.id WHERE product_id = 900$$),
('subquery', $$SELECT (SELECT max(placed_at) FROM orders WHERE user_id = u.id) FROM users u WHERE id BETWEEN 70 AND 79$$),
('anti join', $$SELECT * FROM users u WHERE id BETWEEN 50000 AND 50020 AND NOT EXISTS (SELECT FROM orders WHERE user_id = u.id)$$),
('all partitions', $$SELECT * FROM events WHERE device = md5('7')::uuid$$),
('one partition', $$SELECT * FROM events WHERE day = '2024-02-02' AND tenant_id = 9$$),
('partitions, two keys', $$SELECT * FROM events WHERE tenant_id = 4 AND kind = 'kind7'$$),
('partitions, merged order', $$SELECT * FROM events ORDER BY value LIMIT 40$$),
('JSON field', $$SELECT * FROM articles WHERE meta ->> 'ref' = md5('7')$$),
('JSON number', $$SELECT * FROM articles WHERE (meta ->> 'author')::int = 7$$),
('JSON containment', $$SELECT * FROM articles WHERE meta @> '{"author": 7}'$$),
('array', $$SELECT * FROM articles WHERE tags @> '{700}'$$),
('text search', $$SELECT * FROM articles WHERE to_tsvector('simple', title) @@ 'w700'$$),
('trigrams', $$SELECT * FROM users WHERE email LIKE '%4238a%'$$);
