-- What the columns of the advice and of the views hold.
\i sql/include/setup.sql
\i sql/include/shop.sql

SELECT clock_timestamp() AS started, pg_relation_size('orders') / 8192 AS table_pages \gset
SET compute_query_id = on;
SELECT count(*) FROM orders WHERE customer_id = 7 /* controller='orders' */;
SELECT count(*) FROM orders WHERE customer_id = 8 /* job='mailer' */;
RESET compute_query_id;
\pset tuples_only off
\x on

-- The id is the same on every server.
SELECT statement_id, query ~ '^SELECT count\(\*\) FROM orders WHERE customer_id = [78]' AS query,
       queryid <> 0 AS queryid, role = current_user AS role, calls, cancelled, total_ms > 0 AS total_ms,
       pages::numeric / :table_pages BETWEEN 2 AND 2.2 AS pages, first_seen >= :'started' AS first_seen,
       last_seen > first_seen AS last_seen, parent_query, ARRAY(SELECT unnest(callers) ORDER BY 1) AS callers
FROM idx_advice_statements;

SELECT statement_id, table_name, scan_type, index_name, conditions ~ '^customer_id = ' AS conditions, order_by,
       loops, rows_kept, rows_removed, pages = 2 * :table_pages AS pages
FROM idx_advice_scans;

-- With the index, a call reads 3 pages of it.
SELECT table_name, index_columns, reason, calls, rows_removed, a.last_seen = s.last_seen AS last_seen,
       est_speedup BETWEEN :table_pages / 9 AND :table_pages AS est_speedup,
       est_saved_ms BETWEEN 0.8 * total_ms AND 1.1 * total_ms AS est_saved_ms,
       replaces, ready, caveat, statements, ddl
FROM idx_advice() a, (SELECT last_seen, total_ms FROM idx_advice_statements) s;
\x off
\pset tuples_only on

-- Sizes are within half of the truth, with deduplication and without.
CALL run('SELECT * FROM orders WHERE shop_id = 7 ORDER BY total LIMIT 5', 'SELECT * FROM orders WHERE due = ''2020-02-02''',
         'SELECT * FROM customers WHERE email = ''''');
CREATE TABLE advised AS SELECT * FROM idx_advice();
SELECT ddl FROM advised ORDER BY 1 \gexec
SELECT index_columns, est_bytes::numeric / pg_relation_size(split_part(ddl, ' ', 4)) BETWEEN 1 / 1.5 AND 1.5
FROM advised ORDER BY 1;

-- Every function and view says what it is for.
SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_idxadvise') AND deptype = 'e'
  AND (classid = 'pg_proc'::regclass OR objid IN (SELECT oid FROM pg_class WHERE relkind = 'v'))
  AND obj_description(objid, classid::regclass::name) IS NULL;

\i sql/include/teardown.sql
