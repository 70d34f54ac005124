\echo Use "CREATE EXTENSION pg_idxadvise" to load this file. \quit

-- Results are named composite types, which can gain a column under a user's
-- view.  Every function is volatile and parallel unsafe: they read shared
-- memory and start subtransactions.

-- Advice

CREATE TYPE idx_advice_index AS (
    table_name regclass,
    index_columns text,
    reason text,
    calls bigint,
    rows_removed bigint,
    last_seen timestamptz,
    est_speedup numeric,
    est_saved_ms numeric,
    est_bytes bigint,
    replaces regclass[],
    ready boolean,
    caveat text,
    statements bigint[],
    ddl text
);

CREATE FUNCTION idx_advice(max_indexes int DEFAULT NULL, max_size text DEFAULT NULL)
RETURNS SETOF idx_advice_index
AS 'MODULE_PATHNAME', 'idx_advice_1_0' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice IS
    'The indexes that would end the waste measured in this database, best first';

CREATE FUNCTION idx_advice_report(max_indexes int DEFAULT NULL, max_size text DEFAULT NULL)
RETURNS SETOF text
AS 'MODULE_PATHNAME', 'idx_advice_report_1_0' LANGUAGE C ROWS 100;
COMMENT ON FUNCTION idx_advice_report IS
    'The advice as lines of text for an 80-column terminal';

CREATE TYPE idx_advice_verdict AS (
    statement_id bigint,
    query text,
    verdict text,
    detail text
);

CREATE FUNCTION idx_advice_why(max_indexes int DEFAULT NULL, max_size text DEFAULT NULL)
RETURNS SETOF idx_advice_verdict
AS 'MODULE_PATHNAME', 'idx_advice_why_1_0' LANGUAGE C ROWS 100;
COMMENT ON FUNCTION idx_advice_why IS
    'For each recorded statement, which index serves it or why none is advised';

CREATE TYPE idx_advice_missing_index AS (
    database text,
    table_name text,
    index_columns text,
    statements bigint[],
    ddl text
);

CREATE FUNCTION idx_advice_missing(since timestamptz DEFAULT NULL)
RETURNS SETOF idx_advice_missing_index
AS 'MODULE_PATHNAME', 'idx_advice_missing_1_0' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice_missing IS
    'Recorded scans that no index could serve, however small the table, in any database';

CREATE FUNCTION idx_advice_for(query text)
RETURNS SETOF idx_advice_index
AS 'MODULE_PATHNAME', 'idx_advice_for_1_0' LANGUAGE C ROWS 2;
COMMENT ON FUNCTION idx_advice_for IS
    'Advice for one statement, which is planned and not run';

CREATE TYPE idx_advice_plan AS (
    statement_id bigint,
    query text,
    index_used boolean,
    cost_before float8,
    cost_after float8,
    plan_before text,
    plan_after text
);

CREATE FUNCTION idx_advice_explain(ddl text)
RETURNS SETOF idx_advice_plan
AS 'MODULE_PATHNAME', 'idx_advice_explain_1_0' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice_explain IS
    'The plan of each affected statement now, and with the index imagined';

-- Acting on advice

CREATE TYPE idx_advice_proof AS (
    statement_id bigint,
    status text,
    index_used boolean,
    pages_before bigint,
    pages_after bigint,
    ms_before float8,
    ms_after float8,
    index_bytes bigint,
    detail text
);

CREATE FUNCTION idx_advice_prove(ddl text, writes boolean DEFAULT false)
RETURNS SETOF idx_advice_proof
AS 'MODULE_PATHNAME', 'idx_advice_prove_1_0' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice_prove IS
    'Builds the index, replays the affected statements before and after, and rolls back; blocks writes meanwhile';

CREATE TYPE idx_advice_step AS (
    batch int,
    step int,
    sql text
);

CREATE FUNCTION idx_advice_rollout(ddl text, batches int DEFAULT 1)
RETURNS SETOF idx_advice_step
AS 'MODULE_PATHNAME', 'idx_advice_rollout_1_0' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice_rollout IS
    'The statements still needed to build the index without blocking writes; run them in order, outside a transaction';

CREATE TYPE idx_advice_drop AS (
    table_name regclass,
    index_name regclass,
    reason text,
    bytes bigint,
    unused_since timestamptz,
    ddl text,
    restore_ddl text,
    covered_by regclass
);

CREATE FUNCTION idx_advice_drops()
RETURNS SETOF idx_advice_drop
AS 'MODULE_PATHNAME', 'idx_advice_drops_1_0' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice_drops IS
    'Duplicate, redundant, invalid and unused indexes';

-- Evidence

CREATE TYPE idx_advice_scan AS (
    statement_id bigint,
    table_name text,
    scan_type text,
    index_name text,
    conditions text,
    order_by text,
    loops bigint,
    rows_kept bigint,
    rows_removed bigint,
    pages bigint
);

CREATE FUNCTION idx_advice_scans()
RETURNS SETOF idx_advice_scan
AS 'MODULE_PATHNAME', 'idx_advice_scans_1_0' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_scans IS 'The rows of the view idx_advice_scans';

CREATE VIEW idx_advice_scans AS SELECT * FROM idx_advice_scans();
COMMENT ON VIEW idx_advice_scans IS 'The wasteful scans recorded in this database';

CREATE TYPE idx_advice_statement AS (
    statement_id bigint,
    query text,
    queryid bigint,
    role text,
    calls bigint,
    cancelled bigint,
    total_ms float8,
    pages bigint,
    first_seen timestamptz,
    last_seen timestamptz,
    parent_query text,
    callers text[]
);

CREATE FUNCTION idx_advice_statements()
RETURNS SETOF idx_advice_statement
AS 'MODULE_PATHNAME', 'idx_advice_statements_1_0' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_statements IS 'The rows of the view idx_advice_statements';

CREATE VIEW idx_advice_statements AS SELECT * FROM idx_advice_statements();
COMMENT ON VIEW idx_advice_statements IS
    'The statements that had a wasteful scan in this database';

CREATE TYPE idx_advice_state AS (
    library_version text,
    loaded_by text,
    enabled boolean,
    database_watched boolean,
    watched_roles text[],
    unwatched_roles text[],
    watched_connections int,
    unwatched_connections int,
    statements_seen bigint,
    entries bigint,
    evictions bigint,
    used_bytes bigint,
    store_bytes bigint,
    saving text,
    since timestamptz,
    statements_checked bigint
);

CREATE FUNCTION idx_advice_info()
RETURNS SETOF idx_advice_state
AS 'MODULE_PATHNAME', 'idx_advice_info_1_0' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idx_advice_info IS 'The row of the view idx_advice_info';

CREATE VIEW idx_advice_info AS SELECT * FROM idx_advice_info();
COMMENT ON VIEW idx_advice_info IS
    'How pg_idxadvise is loaded, who is watched, and how full its store is';

GRANT SELECT ON idx_advice_scans, idx_advice_statements, idx_advice_info TO PUBLIC;

CREATE FUNCTION idx_advice_export(database text DEFAULT NULL)
RETURNS jsonb
AS 'MODULE_PATHNAME', 'idx_advice_export_1_0' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_export IS 'The evidence of a database, as versioned JSON';

-- For superusers, unless granted

CREATE FUNCTION idx_advice_import(evidence jsonb, database text DEFAULT NULL)
RETURNS bigint
AS 'MODULE_PATHNAME', 'idx_advice_import_1_0' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_import IS
    'Merges exported evidence into that of a database; returns how many records were new or newer';

CREATE FUNCTION idx_advice_reset(database text DEFAULT NULL)
RETURNS void
AS 'MODULE_PATHNAME', 'idx_advice_reset_1_0' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_reset IS 'Forgets the evidence of a database';

CREATE FUNCTION idx_advice_watch(enable boolean DEFAULT true, role regrole DEFAULT NULL)
RETURNS text
AS 'MODULE_PATHNAME', 'idx_advice_watch_1_0' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_watch IS
    'Starts or stops watching new connections to this database, or those of one role everywhere';

REVOKE ALL ON FUNCTION idx_advice_import, idx_advice_reset, idx_advice_watch FROM PUBLIC;
