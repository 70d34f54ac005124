\echo Use "ALTER EXTENSION pg_idxadvise UPDATE TO '1.1'" to load this file. \quit

-- Columns are added last and functions are replaced, never dropped, so that
-- users' views and grants survive the update.  CASCADE gives the columns to
-- their typed tables, which would otherwise stop it.

-- Advice

ALTER TYPE idx_advice_index
    ADD ATTRIBUTE est_own_pages pg_catalog.int8 CASCADE,
    ADD ATTRIBUTE needs pg_catalog.text[] CASCADE,
    ADD ATTRIBUTE advice_id pg_catalog.text CASCADE;

CREATE FUNCTION idx_advice_document(max_indexes pg_catalog.int4 DEFAULT NULL,
                                    max_size pg_catalog.text DEFAULT NULL,
                                    prove pg_catalog.bool DEFAULT false,
                                    only_ids pg_catalog.text[] DEFAULT NULL,
                                    skip_ids pg_catalog.text[] DEFAULT NULL,
                                    prove_not_ready pg_catalog.bool DEFAULT true,
                                    prove_remedies pg_catalog.bool DEFAULT true)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME', 'idx_advice_document_1_1' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_document IS
    'One run of the advice with its statements, figures and verdicts; proofs block writes meanwhile';

-- Dismissals

CREATE FUNCTION idx_advice_dismiss(ddl pg_catalog.text, reason pg_catalog.text DEFAULT NULL)
RETURNS pg_catalog.void
AS 'MODULE_PATHNAME', 'idx_advice_dismiss_1_1' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_dismiss IS 'Keeps an index out of the advice for good';

CREATE FUNCTION idx_advice_undismiss(ddl pg_catalog.text)
RETURNS pg_catalog.void
AS 'MODULE_PATHNAME', 'idx_advice_undismiss_1_1' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_undismiss IS 'Lets a dismissed index be advised again';

CREATE TYPE idx_advice_dismissal AS (
    table_name pg_catalog.text,
    ddl pg_catalog.text,
    reason pg_catalog.text,
    dismissed_by pg_catalog.text,
    dismissed_at pg_catalog.timestamptz
);

CREATE FUNCTION idx_advice_dismissals()
RETURNS SETOF idx_advice_dismissal
AS 'MODULE_PATHNAME', 'idx_advice_dismissals_1_1' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice_dismissals IS 'The indexes that are dismissed in this database';

-- Remedies

CREATE TYPE idx_advice_remedy AS (
    kind pg_catalog.text,
    table_name pg_catalog.regclass,
    statements pg_catalog.int8[],
    reason pg_catalog.text,
    commands pg_catalog.text[],
    query pg_catalog.text,
    condition_before pg_catalog.text,
    condition_after pg_catalog.text,
    est_speedup pg_catalog.numeric,
    blocks pg_catalog.bool
);

CREATE FUNCTION idx_advice_remedies()
RETURNS SETOF idx_advice_remedy
AS 'MODULE_PATHNAME', 'idx_advice_remedies_1_1' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice_remedies IS
    'The upkeep, settings and rewrites that would cure slow statements, best first';

-- Proofs

ALTER TYPE idx_advice_proof
    ADD ATTRIBUTE statement_text pg_catalog.text CASCADE,
    ADD ATTRIBUTE index_ddl pg_catalog.text CASCADE,
    ADD ATTRIBUTE index_verdict pg_catalog.text CASCADE;

CREATE FUNCTION idx_advice_prove_set(ddl pg_catalog.text[], writes pg_catalog.bool DEFAULT false)
RETURNS SETOF idx_advice_proof
AS 'MODULE_PATHNAME', 'idx_advice_prove_set_1_1' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice_prove_set IS
    'Builds the indexes together, measures what each adds, and rolls back; blocks writes meanwhile';

-- Rollouts

-- No column takes a name that idx_advice() has: programs join the two without qualifying it.
ALTER TYPE idx_advice_step
    ADD ATTRIBUTE action pg_catalog.text CASCADE,
    ADD ATTRIBUTE on_table pg_catalog.regclass CASCADE,
    ADD ATTRIBUTE on_index pg_catalog.text CASCADE,
    ADD ATTRIBUTE undo_sql pg_catalog.text CASCADE,
    ADD ATTRIBUTE rerun_sql pg_catalog.text[] CASCADE;

CREATE FUNCTION idx_advice_tenant_rollout(ddl pg_catalog.text, batches pg_catalog.int4 DEFAULT 1)
RETURNS SETOF idx_advice_step
AS 'MODULE_PATHNAME', 'idx_advice_tenant_rollout_1_1' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION idx_advice_tenant_rollout IS
    'The steps that build an index, without the schema of its table, to be run once for each tenant';

-- Outcomes

CREATE TYPE idx_advice_outcome AS (
    table_name pg_catalog.text,
    index_name pg_catalog.text,
    statement_id pg_catalog.int8,
    status pg_catalog.text,
    index_used pg_catalog.bool,
    calls_before pg_catalog.int8,
    calls_after pg_catalog.int8,
    pages_before pg_catalog.float8,
    pages_after pg_catalog.float8,
    ms_before pg_catalog.float8,
    ms_after pg_catalog.float8,
    pages_saved pg_catalog.float8,
    ms_saved pg_catalog.float8,
    index_status pg_catalog.text,
    index_state pg_catalog.text,
    first_seen pg_catalog.timestamptz,
    indexrelid pg_catalog.oid,
    ddl pg_catalog.text,
    drop_ddl pg_catalog.text,
    query pg_catalog.text
);

CREATE FUNCTION idx_advice_outcomes()
RETURNS SETOF idx_advice_outcome
AS 'MODULE_PATHNAME', 'idx_advice_outcomes_1_1' LANGUAGE C ROWS 100;
COMMENT ON FUNCTION idx_advice_outcomes IS
    'What real traffic cost before and after each index that was built on a table with recorded statements';

-- Drops

ALTER TYPE idx_advice_drop ADD ATTRIBUTE restore_steps pg_catalog.text[] CASCADE;

CREATE FUNCTION idx_advice_drop_report(others pg_catalog.jsonb DEFAULT NULL)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME', 'idx_advice_drop_report_1_1' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_drop_report IS
    'The indexes that can go on all the nodes given, with what to know before dropping them';

-- Workloads from elsewhere.  For superusers, unless granted.

CREATE TYPE idx_advice_workload_entry AS (
    entry pg_catalog.int4,
    origin pg_catalog.text,
    problem pg_catalog.text
);

CREATE FUNCTION idx_advice_import_workload(workload pg_catalog.jsonb)
RETURNS SETOF idx_advice_workload_entry
AS 'MODULE_PATHNAME', 'idx_advice_import_workload_1_1' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_import_workload IS
    'Makes evidence of logged plans, logged statements and rows of pg_stat_statements';
REVOKE ALL ON FUNCTION idx_advice_import_workload FROM PUBLIC;

-- Citus

CREATE FUNCTION idx_advice_shards(subject pg_catalog.text)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME', 'idx_advice_shards_1_1' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_shards IS
    'What a Citus worker tells its coordinator of its shards; not for other callers';
