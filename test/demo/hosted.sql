-- A database as on a managed host: it has pg_stat_statements, a login that can
-- only read, and nothing of ours.

\set ECHO none
CREATE DATABASE shop;
CREATE ROLE reader LOGIN IN ROLE pg_monitor, pg_read_all_data;
\set first_database :DBNAME
\connect shop
CREATE EXTENSION pg_stat_statements;
CREATE TABLE orders AS
SELECT n AS id, n * 7919::bigint % 20000 AS customer_id, md5(n::text) AS note
FROM generate_series(1, 200000) n;
ALTER TABLE orders ADD PRIMARY KEY (id);
ANALYZE orders;
\o /dev/null
SELECT 'SELECT * FROM orders WHERE customer_id = ' || n FROM generate_series(1, 20) n \gexec
\o

\echo '7. Advise a database where nothing can be installed, through a read-only login'
\echo
\echo '$ pg_idxadvise report --username reader shop'
\echo
\! pg_idxadvise report --username reader shop
