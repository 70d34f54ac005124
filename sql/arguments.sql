-- A bad argument gets an error that names it, with a hint.
\i sql/include/setup.sql

SELECT idx_advice(-1);
SELECT idx_advice_why(max_indexes => -1);
SELECT idx_advice(max_size => 'plenty');
SELECT idx_advice(max_size => '');
SELECT idx_advice(max_size => '-1 MB');
SELECT idx_advice(max_size => '5 parsecs');
SELECT idx_advice_report(max_size => '1e99 TB');
SELECT idx_advice_for(NULL);
SELECT idx_advice_explain(NULL);

-- These are fine.
SET client_min_messages = warning;
SELECT count(*) FROM idx_advice(NULL, NULL);
SELECT count(*) FROM idx_advice(2147483647, '9223372036854775807');
SELECT count(*) FROM idx_advice(max_size => ' 1.5 gb ');
SELECT count(*) FROM idx_advice_missing('infinity');
SELECT count(*) FROM idx_advice_missing('-infinity');

\i sql/include/teardown.sql
