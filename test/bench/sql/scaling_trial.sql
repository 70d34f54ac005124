-- For scaling.sql and scaling_wide.sql: times each task once, in a new connection, so that both start with cold caches.

\connect
\o /dev/null
SELECT clock_timestamp() AS started \gset
SELECT 'EXPLAIN ' || sql FROM statements WHERE choice <= :choices \gexec
INSERT INTO timings VALUES (:statements, 'explain', 1000 * extract(epoch FROM clock_timestamp() - :'started'));
\o

\connect
SELECT clock_timestamp() AS started \gset
SELECT md5(string_agg(ddl, ';')) AS advice FROM idx_advice() \gset
INSERT INTO timings VALUES (:statements, 'advice', 1000 * extract(epoch FROM clock_timestamp() - :'started'), :'advice');
