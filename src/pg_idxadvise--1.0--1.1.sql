\echo Use "ALTER EXTENSION pg_idxadvise UPDATE TO '1.1'" to load this file. \quit

-- Columns are added last and functions are replaced, never dropped, so that
-- users' views and grants survive the update.

-- Drops

ALTER TYPE idx_advice_drop ADD ATTRIBUTE restore_steps pg_catalog.text[];

CREATE FUNCTION idx_advice_drop_report(others pg_catalog.jsonb DEFAULT NULL)
RETURNS pg_catalog.jsonb
AS 'MODULE_PATHNAME', 'idx_advice_drop_report_1_1' LANGUAGE C;
COMMENT ON FUNCTION idx_advice_drop_report IS
    'The indexes that can go on all the nodes given, with what to know before dropping them';
