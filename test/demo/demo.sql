-- The demo: two slow lookups, the advice on them, its proof, its rollout, and what can go.
-- outcome.sql goes on from here.

\pset footer off

-- On a slow machine the proofs would report their progress between the tables.
SET client_min_messages = warning;

\echo
\echo '1. Two lookups that were slow in production'
\echo
\echo 'Loading 640,720 workspaces, and 300,000 tags in 64 partitions...'
\ir workspaces.sql
\ir tags.sql
VACUUM ANALYZE;

-- The server's own measure of a statement, once its pages are in the cache.
CREATE FUNCTION measure(statement text, OUT pages bigint, OUT ms numeric)
LANGUAGE plpgsql AS $$
DECLARE
    run jsonb;
BEGIN
    EXECUTE statement;
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || statement INTO run;
    pages := (run #>> '{0,Plan,Shared Hit Blocks}')::bigint
           + (run #>> '{0,Plan,Shared Read Blocks}')::bigint;
    ms := round((run #>> '{0,Execution Time}')::numeric, 2);
END $$;

CREATE TEMPORARY TABLE before AS
SELECT * FROM (VALUES ('workspaces', :'workspaces_lookup'), ('tags', :'tags_lookup'))
    AS lookups (lookup, statement), measure(statement);

\echo
SELECT lookup, pages, ms FROM before;

\echo '2. Create the extension, and run each lookup once'
\echo
\set ECHO queries
CREATE EXTENSION pg_idxadvise;
\echo
:workspaces_lookup \g /dev/null
\echo
:tags_lookup \g /dev/null

\echo
\echo '3. Ask for advice'
\echo
SELECT * FROM idx_advice_report() \g (format=unaligned tuples_only)

\echo
\echo '4. Prove it: build each index, replay its statements, and roll back'
\echo
SELECT a.table_name, p.status, p.pages_before, p.pages_after,
       pg_size_pretty(p.index_bytes) AS size
FROM idx_advice() a, idx_advice_prove(a.ddl) p;

\echo 'The fix first shipped for the workspaces had the same columns in reverse:'
\echo
SELECT status, pages_before, pages_after
FROM idx_advice_prove('CREATE INDEX ON batch_spec_workspaces (id, batch_spec_id)');

\echo '5. Roll it out in four batches, without blocking writes'
\echo
CREATE TEMPORARY TABLE rollout AS
SELECT a.table_name::text, r.* FROM idx_advice() a, idx_advice_rollout(a.ddl, 4) r;
\set ECHO none
\echo
SELECT table_name, batch, count(*) AS statements,
       count(*) FILTER (WHERE sql LIKE 'CREATE INDEX CONCURRENTLY %') AS concurrent_builds
FROM rollout GROUP BY 1, 2 ORDER BY 1, 2;

\echo 'Builds are spread by bytes, and half of all tags lie in one partition.'
\echo
\echo 'SELECT sql FROM rollout ORDER BY table_name, batch, step \\gexec'
SELECT sql FROM rollout ORDER BY table_name, batch, step \gexec

\echo
\echo 'The same lookups, with the indexes built:'
\echo
SELECT lookup, before.pages AS pages_before, after.pages AS pages_after,
       before.ms AS ms_before, after.ms AS ms_after
FROM before, measure(statement) after;

\echo '6. Find the index that is no longer needed'
\echo
\set ECHO queries
SELECT index_name, reason, pg_size_pretty(bytes) AS size FROM idx_advice_drops();
