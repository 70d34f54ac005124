-- Measures the most memory that a new connection holds while it advises 5,000
-- statements over 2,500 tables.  That includes the server's caches of the catalog.

SET client_min_messages = warning;

SELECT format($$CREATE TABLE t%s AS
                SELECT n AS id, n * 7 %% 1009 AS a, n * 11 %% 53 AS b, n * 13 %% 251 AS c, repeat('.', 150) AS notes
                FROM generate_series(1, 1500) n$$, t),
       format('ALTER TABLE t%s ADD PRIMARY KEY (id)', t)
FROM generate_series(1, 2500) t \gexec
-- Otherwise the load is counted after ANALYZE, and the statistics seem stale.
SELECT pg_stat_force_next_flush() \gset
VACUUM ANALYZE;

CREATE EXTENSION pg_idxadvise;
SELECT idx_advice_reset() \gset
\o /dev/null
SELECT format(shape, t)
FROM generate_series(1, 2500) t,
     unnest(ARRAY['SELECT * FROM t%s WHERE a = 7', 'SELECT * FROM t%s WHERE b = 7 ORDER BY c LIMIT 3']) shape \gexec
\o

-- Linux keeps a peak only of all resident pages.  Those of shared memory and of
-- programs are never given back, so taking them off leaves the process's own.
CREATE FUNCTION own_peak_kb() RETURNS bigint
RETURN (SELECT sum(CASE field[1] WHEN 'VmHWM' THEN 1 ELSE -1 END * field[2]::bigint)
        FROM regexp_matches(pg_read_file('/proc/self/status'), '(VmHWM|RssFile|RssShmem):\s*(\d+)', 'g') field);

\connect
SELECT own_peak_kb() AS idle \gset
SELECT count(*) AS indexes FROM idx_advice() \gset
SELECT own_peak_kb() AS peak \gset
SELECT count(*) AS "statements recorded", :indexes AS "indexes advised",
       (:peak - :idle) / 1024 AS "peak MB", 100 AS "under"
FROM idx_advice_statements WHERE query ~ 'FROM t[0-9]';
