-- What is recorded of the rows and columns that a statement wanted from a scan.
\i sql/include/setup.sql
\i sql/include/shop.sql
CREATE VIEW recorded AS
SELECT concat_ws(' ', scan ->> 'table', coalesce(scan ->> 'type', 'sequential'),
                 CASE WHEN scan ? 'limited' THEN 'limited' END, CASE WHEN scan ? 'grouped' THEN 'grouped' END,
                 'by ' || nullif(jsonb_path_query_array(scan, '$.order.name'), '[]')::text,
                 'on ' || nullif(jsonb_path_query_array(scan, '$.terms ? (@.join > 0).name'), '[]')::text,
                 'reads ' || (scan ->> 'columns')) AS what,
       scan -> 'rows_read' AS rows_read, coalesce(scan -> 'rows_kept', '0') AS rows_kept, scan
FROM jsonb_path_query(idx_advice_export(), '$.records.statement.scans[*]') scan;
CREATE FUNCTION seen(VARIADIC statements text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    CALL forget();
    CALL run(VARIADIC statements);
    RETURN QUERY SELECT format('%s: %s of %s', what, rows_kept, rows_read) FROM recorded ORDER BY 1;
END $$;

-- Whatever stops a sort early limits its scan.
SELECT seen('WITH c AS MATERIALIZED (SELECT id FROM orders ORDER BY total) SELECT * FROM c LIMIT 5');
SELECT seen('SELECT id FROM (SELECT id, row_number() OVER (ORDER BY total DESC) n FROM orders) s WHERE n <= 10');
SELECT seen('SELECT id FROM (SELECT id, rank() OVER (PARTITION BY shop_id ORDER BY total) n FROM orders) s WHERE n <= 2');
SELECT seen('SELECT DISTINCT ON (shop_id) id FROM orders ORDER BY shop_id, total DESC');
SELECT seen('DECLARE c CURSOR FOR SELECT id FROM orders ORDER BY total', 'FETCH 4 FROM c', 'FETCH 3 FROM c', 'CLOSE c');
SELECT jsonb_path_query(idx_advice_export(), '$.records.statement.example.rows_fetched');

-- Read to their ends, they waste nothing.
SELECT seen('WITH c AS MATERIALIZED (SELECT * FROM orders ORDER BY total) SELECT * FROM c');
SELECT seen('DECLARE c CURSOR FOR SELECT * FROM orders ORDER BY total', 'MOVE ALL FROM c', 'CLOSE c');

-- A cursor that walks an index has its order too.
SELECT seen('DECLARE c CURSOR FOR SELECT due FROM orders WHERE shop_id = 7 ORDER BY id', 'FETCH 50 FROM c', 'CLOSE c');

-- The first groups, whether they are hashed or sorted.
SET enable_sort = off;
SELECT seen('SELECT courier_id, count(*) FROM orders GROUP BY 1 LIMIT 5');
RESET enable_sort;
SELECT seen('SELECT shop_id, courier_id, count(*) FROM orders GROUP BY 1, 2 ORDER BY 2 DESC LIMIT 20');
SET enable_hashagg = off;
SELECT seen('SELECT shop_id, count(*) FROM orders GROUP BY 1 ORDER BY 1 LIMIT 2');
SELECT seen('SELECT shop_id, sum(total) FROM orders GROUP BY 1');
RESET enable_hashagg;

-- All rows are wanted, but grouped; and only a few columns of them.
SELECT seen('SELECT shop_id FROM orders GROUP BY 1 ORDER BY sum(total) LIMIT 1');
SELECT seen('SELECT DISTINCT shop_id FROM orders');
SELECT seen('SELECT sum(total) OVER (PARTITION BY shop_id ORDER BY due) FROM orders');
SELECT seen('SELECT count(*) FROM orders GROUP BY GROUPING SETS (shop_id, courier_id)');
SELECT seen('SELECT count(due) FROM orders');
SELECT seen('SELECT shop_id FROM orders UNION SELECT city_id + length(notes) FROM customers');
SELECT seen('SELECT sum(total) FROM orders WHERE due > ''2020-02-01''');
SELECT seen('SELECT count(notes) FROM orders');
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT seen('SELECT sum(total) FROM orders WHERE id <= 15000');
RESET enable_seqscan;
RESET enable_bitmapscan;

-- That takes many pages, and columns that an index can hold.
SELECT seen('SELECT count(*) FROM customers', 'SELECT max(ctid), count(*) FROM orders', 'SELECT id FROM orders LIMIT 10');

-- Workers are not asked for their counts of a scan that keeps every row.
SELECT seen('SET parallel_setup_cost = 0', 'SET min_parallel_table_scan_size = 0', 'CREATE TEMP TABLE c AS SELECT count(due) FROM orders');

-- Few of a hashed subplan's rows are looked up.
SELECT seen('SELECT FROM customers WHERE id <= 30 AND (city_id = 7 OR id IN (SELECT customer_id FROM orders WHERE notes > ''''))');
SELECT scan -> 'probes' -> 0, scan -> 'semi_joins' FROM recorded;

-- The filter of a left join removes rows, but is for no index.
SELECT seen('SELECT o.notes FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.due IS NULL');
SELECT jsonb_path_query(scan, '$.terms[*]') FROM recorded;

-- A join on an expression, in a hash join and in the outer side of a nested loop.
SELECT seen('SELECT notes FROM customers JOIN (VALUES (''A''), (''B'')) v (wanted) ON upper(email) = wanted');
CREATE TABLE blocked (email text PRIMARY KEY);
INSERT INTO blocked VALUES ('USER7@EXAMPLE.ORG');
SELECT seen('SET enable_hashjoin = off', 'SET enable_mergejoin = off', 'SET enable_material = off', 'SET enable_seqscan = off',
            'SELECT notes FROM customers c WHERE EXISTS (SELECT FROM blocked b WHERE b.email = upper(c.email) AND b.ctid IS NOT NULL)');

-- A sort by distance, on either side of the operator and from any number of points.
CREATE TABLE places AS SELECT n AS id, point(n % 100, n / 100) AS spot FROM generate_series(1, 5000) n;
ANALYZE places;
\set nearest 'SELECT n ->> ''name'', n ->> ''operator'', n ->> ''method'', n ->> ''family'', n -> ''indexed'', scan -> ''calls'' FROM recorded, jsonb_path_query(scan, ''$.nearest'') n'
SELECT seen(VARIADIC ARRAY(SELECT format('SELECT id FROM places ORDER BY point(%s, 5) <-> spot LIMIT 3', n) FROM generate_series(1, 12) n));
:nearest;
SELECT seen('SELECT id FROM places ORDER BY spot <-> point(5, 5) DESC LIMIT 3');
:nearest;
CREATE INDEX ON places USING gist (spot);
SELECT seen('SELECT id FROM places WHERE id + 0 > 4000 ORDER BY spot <-> point(0, 0) LIMIT 3') ~ '^places index ';
:nearest;
SELECT seen('SET pg_idxadvise.keep_values = off', 'SELECT id FROM places WHERE id + 0 > 4000 ORDER BY spot <-> point(0, 0.125) LIMIT 3') IS NOT NULL;
SELECT idx_advice_export()::text ~ '0\.125', scan ? 'nearest' FROM recorded;

\i sql/include/teardown.sql
