-- Expression and covering indexes, operator classes and collations.
\i sql/include/setup.sql

CREATE TABLE jobs AS
SELECT n AS id, v AS cost, 'User' || v AS login, ('User' || v)::varchar(40) AS alias,
       timestamp '2020-01-01' + v * interval '5 hours' AS started_at,
       jsonb_build_object('ref', 'r' || v, 'size', v) AS meta
FROM generate_series(1, 5000) n, LATERAL (SELECT n * 1999 % 5003) scattered (v);
VACUUM ANALYZE jobs;

-- Expressions.
SELECT advise($$SELECT * FROM jobs WHERE lower(login) = 'user7'$$);
SELECT advise($$SELECT * FROM jobs WHERE lower(login) = 'user7' LIMIT 1$$);
SELECT advise($$SELECT * FROM jobs WHERE upper(alias::text) = upper('user7')$$);
SELECT advise($$SELECT * FROM jobs WHERE cost::text = '7'$$);
SELECT advise($$SELECT * FROM jobs WHERE started_at::date = '2020-02-02'$$);
SELECT advise($$SELECT * FROM jobs WHERE meta ->> 'ref' = 'r7'$$);
SELECT advise($$SELECT * FROM jobs WHERE meta -> 'size' = '7'$$);
SELECT advise($$SELECT * FROM jobs WHERE (meta ->> 'size')::int < 7$$);
SELECT caveat FROM idx_advice();
SELECT advise('SELECT * FROM jobs WHERE coalesce(cost, 0) = 7');
SELECT advise('SELECT * FROM jobs ORDER BY lower(login) LIMIT 5');
SELECT advise('SELECT * FROM jobs WHERE CASE WHEN cost IS NULL OR cost > id THEN id ELSE cost END = 7');
SELECT advise($$SELECT * FROM jobs WHERE CASE login WHEN 'root' THEN id ELSE cost END = 7$$);
SELECT advise($$SELECT * FROM jobs WHERE ARRAY[cost, id]::bigint[] = '{7,7}'$$);
SELECT advise($$SELECT * FROM jobs WHERE string_to_array(cost::text, ',')::int[] = '{7}'$$);

-- A number may be scaled, unless that fails on some row.  A difference from a point is a distance.
SELECT advise('SELECT * FROM jobs WHERE cost / 10 = 7');
SELECT advise('SELECT * FROM jobs ORDER BY cost * 2 + id LIMIT 5');
SELECT advise('SELECT * FROM jobs WHERE id < 2000 AND id * 1000000 = 7000000');
SELECT advise('SELECT * FROM jobs WHERE abs(cost - 500) < 3');
SELECT advise(VARIADIC ARRAY(SELECT format('SELECT * FROM jobs WHERE cost / %s = 7', n) FROM generate_series(2, 20) n));

-- An expression that is joined on.
CREATE TABLE wanted AS SELECT 'user' || n AS login, 'r' || n AS ref FROM generate_series(1, 3) n;
ANALYZE wanted;
SELECT advise('SELECT * FROM wanted w JOIN jobs j ON lower(j.login) = w.login');
SELECT advise($$SELECT * FROM wanted w LEFT JOIN jobs j ON w.ref = j.meta ->> 'ref'$$);

-- A CASE that tests for a value holds for that value alone.
SELECT advise('SELECT * FROM jobs WHERE CASE WHEN id = 5 THEN id ELSE cost END = 7');

-- The place searched for is no part of a key.
SELECT advise('SELECT * FROM jobs ORDER BY point(cost, id) <-> point(1, 1) LIMIT 3');
SELECT advise('SELECT * FROM jobs ORDER BY (cost - 1) ^ 2 + (id - 1) ^ 2 LIMIT 3');

-- Covering, but only while the visibility map spares the visits to the table.
CREATE TABLE charges (account_id int, amount int, notes text) WITH (autovacuum_enabled = off);
INSERT INTO charges SELECT n % 100, n, repeat('.', 200) FROM generate_series(1, 20000) n;
ANALYZE charges;
SELECT advise('SELECT sum(amount) FROM charges WHERE account_id = 7');
VACUUM charges;
SELECT advise('SELECT sum(amount) FROM charges WHERE account_id = 7');

-- A wide column is not worth copying.
SELECT advise('SELECT notes FROM charges WHERE account_id = 7');

-- A narrow copy of a wide table, for a count or a few columns: in the order of the groups, if any.
SELECT advise('SELECT count(*) FROM charges');
SELECT advise('SELECT DISTINCT account_id FROM charges');
SELECT advise('SELECT account_id, sum(amount) FROM charges GROUP BY 1');
SELECT advise('SELECT count(*) FROM charges WHERE account_id > 10');

-- The first groups, or the first row of each of the first groups.
SELECT advise('SELECT amount, max(notes) FROM charges GROUP BY 1 ORDER BY 1 LIMIT 5');
SELECT advise('SELECT DISTINCT ON (account_id) * FROM charges ORDER BY account_id, amount DESC LIMIT 1');
SELECT advise('SELECT * FROM (SELECT *, row_number() OVER (ORDER BY amount DESC) AS n FROM charges) c WHERE n <= 5');

-- A prefix needs no operator class in the C locale, and needs one in any other, even C.UTF-8.
SELECT advise($$SELECT * FROM jobs WHERE login LIKE 'User1234%'$$);
CREATE COLLATION other (locale = 'C.UTF-8');
CREATE TABLE people AS SELECT login COLLATE other AS name, meta FROM jobs;
VACUUM ANALYZE people;
SELECT advise($$SELECT * FROM people WHERE name LIKE 'User1234%'$$);
SELECT advise($$SELECT * FROM people WHERE name ~ '^User1234'$$);
SELECT advise($$SELECT * FROM people WHERE name LIKE 'User1234%'$$, $$SELECT * FROM people WHERE name = 'User7'$$);

-- An index serves only its own collation.
CREATE INDEX ON people (name);
SELECT advise('SELECT * FROM people ORDER BY name COLLATE "C" LIMIT 5');
SELECT advise($$SELECT * FROM people WHERE name COLLATE "C" < 'User10'$$);

-- An index on citext cannot serve a comparison as text.
CREATE EXTENSION citext;
CREATE TABLE accounts AS SELECT login::citext AS email, meta FROM jobs;
VACUUM ANALYZE accounts;
SELECT advise($$SELECT * FROM accounts WHERE email = 'user7'$$);
CREATE INDEX ON accounts (email);
SELECT advise($$SELECT * FROM accounts WHERE email = 'User7'::text$$);

\i sql/include/teardown.sql
