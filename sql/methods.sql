-- What an existing index of each method is credited with, and when BRIN, hash or GiST is advised.
\i sql/include/setup.sql

CREATE EXTENSION bloom;
CREATE TABLE visits WITH (autovacuum_enabled = off) AS
SELECT n AS id, n * 7919 % 2003 AS owner, point(n * 13 % 1009, n * 29 % 997) AS place, repeat('.', 400) AS notes
FROM generate_series(1, 25000) n;
VACUUM ANALYZE visits;

-- Builds an index after the statement has run, and tells what is then advised and missing.
CREATE FUNCTION after_building(ddl text, statement text, OUT advised text, OUT missing text)
LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
    CALL forget();
    CALL run(statement);
    EXECUTE ddl;
    advised := coalesce((SELECT string_agg(brief(a.ddl), '; ') FROM idx_advice() a),
                        (SELECT verdict FROM idx_advice_why()));
    missing := coalesce((SELECT string_agg(brief(m.ddl), '; ') FROM idx_advice_missing() m
                         WHERE database = current_database()), 'nothing');
    RAISE SQLSTATE 'UNDO2';
EXCEPTION WHEN SQLSTATE 'UNDO2' THEN
END $$;

-- BRIN finds nothing on a scattered column, and nothing is known of what bloom finds.
SELECT method, a.* FROM unnest(ARRAY['btree', 'hash', 'brin', 'bloom']) method,
       after_building(format('CREATE INDEX ON visits USING %s (owner)', method),
                      'SELECT * FROM visits WHERE owner = 7') a;
SELECT * FROM after_building('CREATE INDEX ON visits USING brin (id)',
                             'SELECT * FROM visits WHERE id BETWEEN 10000 AND 14000');
SELECT * FROM after_building('CREATE INDEX ON visits USING spgist (place)',
                             $$SELECT * FROM visits WHERE place <@ box '(0,0),(20,20)'$$);

-- BRIN, for wide windows on a large log.  Not for a narrow one, an order, or a log that is updated.
CREATE TABLE log WITH (autovacuum_enabled = off) AS
SELECT timestamp '2020-01-01' + n * interval '1 minute' AS at, n % 100 AS status, repeat('.', 100) AS line
FROM generate_series(1, 200000) n;
ANALYZE log;
\set month 'SELECT * FROM log WHERE at >= ''2020-02-01'' AND at < ''2020-03-01'''
SELECT advise(:'month');
SELECT caveat FROM idx_advice();
SELECT advise($$SELECT * FROM log WHERE at >= '2020-02-01' AND at < '2020-02-01 01:00'$$);
SELECT advise(:'month' || ' ORDER BY at LIMIT 10');
SELECT advise(:'month', $$UPDATE log SET status = 0 WHERE ctid = '(7,7)'$$);

-- A BRIN is priced even if the sample cannot test one of its quals, which keeps every row.
CREATE TABLE sales AS
SELECT 1 AS shop, n AS at, n % 1000 AS item, repeat('.', 200) AS notes FROM generate_series(1, 10000) n;
CREATE INDEX ON sales USING brin (shop, at) WITH (pages_per_range = 4);
ANALYZE sales;
SELECT advise('SELECT * FROM sales a, sales b WHERE a.shop = (SELECT 1) AND a.at < 3 AND b.item = 5');

-- Hash, only where a value is too wide for a B-tree, and only for equality.
CREATE TABLE files AS SELECT n AS id, repeat(md5(n::text), 4) AS content FROM generate_series(1, 5000) n;
VACUUM ANALYZE files;
SELECT advise($$SELECT * FROM files WHERE content = 'x'$$);
INSERT INTO files SELECT 0, string_agg(md5(n::text), '') FROM generate_series(1, 200) n;
SELECT advise($$SELECT * FROM files WHERE content = 'x'$$);
SELECT advise($$SELECT * FROM files WHERE content IN ('x', 'y')$$);
SELECT advise($$SELECT * FROM files WHERE content > 'x'$$);

-- An equality joins an overlap in one GiST index, once there is a class for it.
CREATE TABLE bookings AS
SELECT n % 20 AS room, int4range(n * 7919 % 20011, n * 7919 % 20011 + 200) AS during, repeat('.', 200) AS notes
FROM generate_series(1, 20000) n;
VACUUM ANALYZE bookings;
\set clash 'SELECT * FROM bookings WHERE room = 7 AND during && int4range(5000, 5050)'
SELECT advise(:'clash');
CREATE EXTENSION btree_gist;
SELECT advise(:'clash');

-- The nearest rows: by a point, within one kind, and by a word.
CREATE TABLE shops AS
SELECT n % 200 AS kind, point(n * 7919 % 20011, n * 4999 % 20021) AS place, left(md5(n::text), 8) AS name,
       repeat('.', 400) AS notes
FROM generate_series(1, 20000) n;
VACUUM ANALYZE shops;
SELECT advise('SELECT * FROM shops ORDER BY place <-> point(5000, 5000) LIMIT 5');
SELECT advise('SELECT * FROM shops ORDER BY point(5000, 5000) <-> place LIMIT 5');
SELECT advise('SELECT * FROM shops WHERE kind = 7 ORDER BY place <-> point(5000, 5000) LIMIT 5');
SELECT advise('SELECT * FROM shops ORDER BY place <-> point(5000, 5000) DESC LIMIT 5');
CREATE EXTENSION pg_trgm;
SELECT advise($$SELECT * FROM shops ORDER BY name <-> '8f14e45f' LIMIT 5$$);

-- A B-tree finds the subnets of a constant, but not those of another row.
-- Before PostgreSQL 19 the GiST index cannot be built without naming its class.
CREATE TABLE subnets AS
SELECT format('10.%s.%s.0/24', n / 200, n % 200)::cidr AS net, repeat('.', 100) AS notes FROM generate_series(0, 19999) n;
CREATE TABLE blocks AS SELECT format('10.%s.0.0/22', n)::cidr AS net FROM generate_series(1, 5) n;
VACUUM ANALYZE subnets, blocks;
SELECT advise($$SELECT * FROM subnets WHERE net << '10.7.0.0/22'$$);
SELECT replace(advise('SELECT (SELECT max(notes) FROM subnets s WHERE s.net << b.net) FROM blocks b'), ' inet_ops', '');
SELECT replace(advise('SELECT * FROM blocks b JOIN subnets s ON s.net << b.net'), ' inet_ops', '');

\i sql/include/teardown.sql
