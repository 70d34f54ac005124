-- The end of the demo: back in the first database, what the two indexes have paid.

\connect :first_database
LOAD 'pg_idxadvise';
\o /dev/null
SELECT lookup FROM unnest(ARRAY[:'workspaces_lookup', :'tags_lookup']) lookup, generate_series(1, 20) \gexec
\o

\echo
\echo '8. Run the two lookups 20 times more, and see what their indexes paid in real calls'
\echo
\set ECHO queries
SELECT table_name, status, calls_after, round(pages_before) AS pages_before,
       round(pages_after) AS pages_after, round(ms_saved) AS ms_saved
FROM idx_advice_outcomes() WHERE index_used;
