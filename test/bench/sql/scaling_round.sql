-- For scaling.sql and scaling_wide.sql: records the statements of the first :choices choices, and times both tasks thrice.

SELECT count(*) AS statements, idx_advice_reset() FROM statements WHERE choice <= :choices \gset
\o /dev/null
SELECT sql FROM statements WHERE choice <= :choices \gexec
\o
INSERT INTO timings SELECT :statements, 'record', NULL, count(*) FROM idx_advice_statements WHERE query ~ 'FROM t[0-9]';
\ir scaling_trial.sql
\ir scaling_trial.sql
\ir scaling_trial.sql
