-- Times idx_advice() for 1,000 and for 10,000 distinct wasteful statements over 200
-- tables, against psql's EXPLAIN of each.  Only the ratios mean anything elsewhere.

SET client_min_messages = warning;

SELECT format($$CREATE TABLE t%s AS
                SELECT n AS id, n * 7 %% 1009 AS a, n * 11 %% 503 AS b, n * 13 %% 251 AS c,
                       n * 17 %% 127 AS d, n * 19 %% 61 AS e, n * 23 %% 1999 AS f,
                       n * 29 %% 31 AS g, n * 31 %% 757 AS h, repeat('.', 150) AS notes
                FROM generate_series(1, 2000) n$$, t),
       format('ALTER TABLE t%s ADD PRIMARY KEY (id)', t)
FROM generate_series(1, 200) t \gexec
-- Otherwise the load is counted after ANALYZE, and the statistics seem stale.
SELECT pg_stat_force_next_flush() \gset
VACUUM ANALYZE;

-- Each table gets 50 different statements: five shapes, with ten choices of columns each.
CREATE TABLE statements AS
WITH columns AS (SELECT unnest('{a,b,c,d,e,f,g,h}'::text[]) AS name),
shapes (shape) AS (VALUES
    ('SELECT id, %3$I FROM t%1$s WHERE %2$I = 7'),
    ('SELECT * FROM t%1$s WHERE %2$I = 7 AND %3$I = 7'),
    ('SELECT * FROM t%1$s WHERE %2$I = 7 AND %3$I < 20'),
    ('SELECT * FROM t%1$s WHERE %2$I = 7 ORDER BY %3$I DESC LIMIT 5'),
    ('SELECT * FROM t%1$s x JOIN t%4$s y ON y.id = x.%3$I WHERE x.%2$I IN (7, 8)'))
SELECT format(shape, t, x.name, y.name, t % 200 + 1) AS sql,
       row_number() OVER (PARTITION BY t, shape ORDER BY md5(t || shape || x.name || y.name)) AS choice
FROM generate_series(1, 200) t, shapes, columns x, columns y WHERE x.name <> y.name;

CREATE TABLE timings (statements int, task text, ms numeric, outcome text);
CREATE EXTENSION pg_idxadvise;

\set choices 1
\ir scaling_round.sql
\set choices 10
\ir scaling_round.sql

CREATE VIEW best AS
SELECT statements, min(ms) FILTER (WHERE task = 'explain') AS explain, min(ms) FILTER (WHERE task = 'advice') AS advice,
       min(outcome) FILTER (WHERE task = 'record') AS recorded, count(DISTINCT outcome) FILTER (WHERE task = 'advice') = 1 AS same
FROM timings GROUP BY statements;

SELECT statements, recorded, round(explain) AS "EXPLAIN ms", round(advice) AS "idx_advice() ms",
       same AS "same advice each time"
FROM best ORDER BY statements;

SELECT ratio, round(measured, 1) AS measured, "at most"
FROM best few JOIN best many ON many.statements > few.statements,
     LATERAL (VALUES ('idx_advice() to EXPLAIN, 1,000 statements', few.advice / few.explain, 3),
                     ('idx_advice(), 10,000 statements to 1,000', many.advice / few.advice, 12))
         ratios (ratio, measured, "at most");
